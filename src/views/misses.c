#include "views/misses.h"

#include "model/variable.h"
#include "views/limit.h"

/* A shorter delay is one between the parts of a split instruction. */
enum { SHORTEST_MISS = 3 };

static const double NOTABLE_SHARE = 0.02; /* of the chain */

bool may_miss(const Machine *machine)
{
    const Mechanisms *mechanisms = &machine->mechanisms;
    const int64_t size = mechanisms->caches[CACHE_L1D].size;
    return mechanisms->footprint && !machine->in_order && size != UNLIMITED &&
           mechanisms->footprint >= size;
}

CacheLevel footprint_level(const Machine *machine)
{
    const Mechanisms *mechanisms = &machine->mechanisms;
    for (CacheLevel level = CACHE_L2; level < CACHE_LEVELS; level++)
        if (mechanisms->caches[level].size >= mechanisms->footprint ||
            mechanisms->caches[level].size == UNLIMITED)
            return level;
    return CACHE_LEVELS;
}

const char *footprint_level_name(const Machine *machine)
{
    const CacheLevel level = footprint_level(machine);
    return level < CACHE_LEVELS ? cache_names[level] : "memory";
}

int64_t cycles_for_line(const View *view, int index, int64_t executing)
{
    const Instruction *instruction = &view->kernel->instructions[index];
    const int64_t excess = executing - instruction->latency;
    return may_miss(view->machine) && instruction->may_load && excess >= SHORTEST_MISS ? excess : 0;
}

int critical_miss(const Trace *trace, const Chain *chain)
{
    int worst = 0;
    for (int i = 1; i < trace->kernel->count; i++)
        if (chain->instructions[i].cycles[SPENT_MISS] >
            chain->instructions[worst].cycles[SPENT_MISS])
            worst = i;
    const double length = (double)trace->lifetimes[trace->count - 1].retired;
    return (double)chain->total.cycles[SPENT_MISS] > NOTABLE_SHARE * length ? worst : NO_LOAD;
}

static bool is_there(const View *view, CacheLevel level)
{
    return view->machine->mechanisms.caches[level].size != 0;
}

void print_misses(const View *view, GString *out)
{
    const Statistics *totals = &view->totals;
    put(out, "\nData caches, for an iteration:  accesses    misses\n");
    for (CacheLevel level = CACHE_L1D; level < CACHE_LEVELS; level++)
        if (is_there(view, level))
            putf(out, "  %-28s %9.3f %9.3f\n", cache_names[level],
                 (double)totals->cache_accesses[level] / (double)totals->iterations,
                 (double)totals->cache_misses[level] / (double)totals->iterations);
    if (view->machine->mechanisms.prefetch_distance && may_miss(view->machine))
        put(out, "A line that the prefetcher has asked for is no miss, even if it comes late.\n");
}

json_t *misses_by_level_json(const View *view)
{
    json_t *levels = json_object();
    for (CacheLevel level = CACHE_L1D; level < CACHE_LEVELS; level++)
        if (is_there(view, level))
            json_object_set_new(levels, cache_names[level],
                                json_pack("{sIsI}", "Accesses",
                                          (json_int_t)view->totals.cache_accesses[level], "Misses",
                                          (json_int_t)view->totals.cache_misses[level]));
    return levels;
}
