/* Writes down, for one stretch, the lines that move and the accesses that may have to wait. */
#ifndef MCA_SWEEP_SIM_WARMING_MISS_LOG_H
#define MCA_SWEEP_SIM_WARMING_MISS_LOG_H

#include <glib.h>

#include "sim/stretch.h"

enum { LOG_CHAINS = 4096 };

typedef struct {
    uint32_t place; /* in the path, of the instruction in hand */
    GArray *transfers;
    GArray *waits;
    GArray *origins;             /* of each transfer */
    uint32_t chains[LOG_CHAINS]; /* by a hash of the line: 1 + its latest transfer */
} MissLog;

MissLog *miss_log_new(void);

/* Frees the log. Takes the marks. */
Misses miss_log_finish(MissLog *log, uint8_t *marks);
void misses_clear(Misses *misses);

/* A hit in the first-level data cache, which is a wait if its line came lately. */
void log_hit(MissLog *log, AccessKind kind, uint64_t line);
void log_miss(MissLog *log, AccessKind kind, Transfer transfer, uint64_t line);

/* `earlier` counts the prefetches that the same access has just made. */
void log_prefetch(MissLog *log, Transfer transfer, uint64_t line, int earlier);

#endif
