#include "report/program_limit.h"

#include <math.h>

static const double LEAST_LOST_SHARE = 0.05;

static int index_of_largest(const double *values, int first, int end)
{
    int largest = first;
    for (int i = first; i < end; i++)
        largest = values[i] > values[largest] ? i : largest;
    return largest;
}

static double latency_of(const Description *study, int level)
{
    g_autofree char *name =
        g_strconcat(level < CACHE_LEVELS ? cache_names[level] : "memory", ".latency", NULL);
    for (int i = 0; i < study->baseline_count; i++)
        if (g_str_equal(study->baseline_names[i], name))
            return study->baseline_values[i];
    return 0;
}

/* The level whose lines are waited for longest, by their number and its latency. Most of a hit's
 * latency is hidden, so that counts as one cycle. */
static CacheLevel costliest_level(const Description *study, const MissRates *misses)
{
    double costs[CACHE_LEVELS + 1] = {0}, arriving = misses->data_accesses;
    for (int level = CACHE_L1D; level <= CACHE_LEVELS; level++) {
        const double missing = level < CACHE_LEVELS ? misses->caches[level] : 0;
        if (isnan(missing))
            continue;
        costs[level] = (arriving - missing) * (level == CACHE_L1D ? 1 : latency_of(study, level));
        arriving = missing;
    }
    return index_of_largest(costs, CACHE_L1D, CACHE_LEVELS + 1);
}

static const char *front_end_loss(const double *limits, const MissRates *misses)
{
    const int limit = index_of_largest(limits, 0, FRONT_END_LIMITS);
    const int miss = index_of_largest(misses->fetch_slots, 0, G_N_ELEMENTS(misses->fetch_slots));
    g_autofree char *text = g_strdup_printf("front end: %s misses", fetch_miss_names[miss]);
    return misses->fetch_slots[miss] > limits[limit] ? g_intern_string(text)
                                                     : front_end_limit_text(limit);
}

const char *program_limit(const Answers *answers, int kernel)
{
    const double *shares = answers->top_down + (size_t)kernel * SLOT_USES;
    const MissRates *misses = &answers->misses[kernel];
    const SlotUse use = index_of_largest(shares, SLOT_RETIRING + 1, SLOT_USES);
    if (isnan(shares[use]))
        return "";
    if (shares[use] < LEAST_LOST_SHARE)
        return "dispatch width";
    if (use == SLOT_FRONT_END)
        return front_end_loss(answers->front_end + (size_t)kernel * FRONT_END_LIMITS, misses);
    if (use == SLOT_MEMORY)
        return memory_limit_text(costliest_level(answers->study, misses));
    return use == SLOT_CORE ? "core: dependences or ports" : "mispredicts";
}
