/* When the lines arrive that a stretch's accesses wait for. */
#ifndef MCA_SWEEP_SIM_MEMORY_TIMING_H
#define MCA_SWEEP_SIM_MEMORY_TIMING_H

#include "sim/arena.h"
#include "sim/source.h"

/* The most stores that can have retired and not yet reached the cache, whatever store_queue is. */
enum { STORE_BUFFER = 256 };

typedef struct {
    const Mechanisms *limits;
    const Misses *misses;
    int64_t *arrivals; /* by transfer, as the cycle of a load's result; negative until it starts */
    int64_t *mshrs[CACHE_LEVELS];   /* when each comes free, as a heap; NULL if there is no limit */
    int64_t sent[LEVEL_MEMORY + 1]; /* a level is busy until this, divided by its bandwidth */

    /* When retired stores reach the cache, which they do in order. */
    int64_t commits[STORE_BUFFER];
    int64_t committed;
    int64_t retired;
} MemoryTiming;

void memory_start(MemoryTiming *memory, Arena *arena, const Mechanisms *limits,
                  const Misses *misses);

/* Starts the transfers that these waits of one kind need. Returns when the last of their lines is
 * there, as the cycle in which an integer load would have its result; 0 if there are none. */
int64_t memory_request(MemoryTiming *memory, LineWaits waits, AccessKind kind, int64_t now);

#endif
