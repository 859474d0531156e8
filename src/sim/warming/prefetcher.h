/* Finds streams among the lines that the first-level data cache misses. */
#ifndef MCA_SWEEP_SIM_WARMING_PREFETCHER_H
#define MCA_SWEEP_SIM_WARMING_PREFETCHER_H

#include <stdint.h>

enum { PREFETCH_STREAMS = 32 };

typedef struct {
    uint64_t line;  /* the latest */
    int32_t stride; /* to that one, in lines; 0 for a new stream */
    int32_t lead;   /* from it to the furthest that was prefetched */
} PrefetchStream;

typedef struct {
    PrefetchStream streams[PREFETCH_STREAMS]; /* the most recent first */
} Prefetcher;

typedef struct {
    uint64_t first;
    int64_t stride;
    int count;
} Prefetches;

Prefetches prefetcher_train(Prefetcher *prefetcher, uint64_t line, int64_t distance);

#endif
