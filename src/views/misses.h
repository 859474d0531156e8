/* What a loop with a footprint loses to the caches. */
#ifndef MCA_SWEEP_VIEWS_MISSES_H
#define MCA_SWEEP_VIEWS_MISSES_H

#include "views/chain.h"

/* Whether the footprint can outgrow the first cache. */
bool may_miss(const Machine *machine);

/* The first level that holds the footprint, where CACHE_LEVELS stands for memory. */
CacheLevel footprint_level(const Machine *machine);
const char *footprint_level_name(const Machine *machine);

/* How much longer than its latency a load took to have its line; 0 for a hit. */
int64_t cycles_for_line(const View *view, int index, int64_t executing);

/* The index of the load or store whose lines the chain waits for longest, or NO_LOAD. */
int critical_miss(const Trace *trace, const Chain *chain);

/* The accesses and misses of each data cache. */
void print_misses(const View *view, GString *out);
json_t *misses_by_level_json(const View *view);

#endif
