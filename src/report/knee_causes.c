#include "report/knee_causes.h"

#include <string.h>

static double stall_rate(const KernelCurves *trace, int at, int stall)
{
    return trace->stalls[at * STALL_KINDS + stall] / trace->iterations[at];
}

static void find_stall(Knee *knee, const KernelCurves *trace, int safe)
{
    double greatest = 0;
    for (int stall = 0; stall < STALL_KINDS; stall++) {
        double growth = stall_rate(trace, knee->fails_at, stall) - stall_rate(trace, safe, stall);
        if (growth > greatest) {
            knee->stall = stall;
            knee->stall_growth = greatest = growth;
        }
    }
}

/* The empty slots of an iteration, in cycles. */
static double starvation(const KernelCurves *trace, int at, int limit)
{
    return trace->front_end[at * FRONT_END_LIMITS + limit] * trace->cycles[at];
}

/* The front end is to blame if it loses more on the step than any stall does, and a notable part of
 * all that is lost. */
static void blame_front_end(Knee *knee, const KernelCurves *trace, int safe)
{
    double total = 0, greatest = 0;
    FrontEndLimit culprit = NO_LIMIT;
    for (FrontEndLimit limit = 0; limit < FRONT_END_LIMITS; limit++) {
        double growth = starvation(trace, knee->fails_at, limit) - starvation(trace, safe, limit);
        total += growth;
        if (growth > greatest) {
            greatest = growth;
            culprit = limit;
        }
    }
    double lost = trace->cycles[knee->fails_at] - trace->cycles[safe];
    if (culprit == NO_LIMIT || total <= fmax(knee->stall_growth, lost / 10))
        return;
    knee->limit = front_end_limit_text(culprit);
    knee->stall = NOWHERE;
    knee->stall_growth = NAN;
}

static double miss_growth(const KernelCurves *trace, int from, int to, CacheLevel level)
{
    return trace->misses[to * CACHE_LEVELS + level] / trace->iterations[to] -
           trace->misses[from * CACHE_LEVELS + level] / trace->iterations[from];
}

/* A stall or an empty slot that grows along such an axis only follows from what missed. The level
 * to blame is the last that takes a notable part of the new misses. */
static const char *misses_to_blame(const Axis *axis, const KernelCurves *trace, int from, int to)
{
    static const char *const texts[CACHE_LEVELS] = {"l1i misses", "l1d misses", "l2 misses",
                                                    "l3 misses"};
    if (strstr(axis->name, "predict"))
        return "mispredicts";
    if (g_str_equal(axis->name, "btb_size"))
        return "btb misses";
    if (g_str_has_prefix(axis->name, "l1i."))
        return texts[CACHE_L1I];
    const char *text = "cache misses";
    double greatest = 0;
    for (CacheLevel level = CACHE_L1D; level < CACHE_LEVELS; level++) {
        double growth = miss_growth(trace, from, to, level);
        if (growth > greatest / 10)
            text = texts[level];
        greatest = fmax(greatest, growth);
    }
    return text;
}

void find_cause(Knee *knee, const Axis *axis, const KernelCurves *trace, int kernel,
                double baseline)
{
    int safe = place_of_reading(axis, knee, READING_SAFE);
    knee->kernel = kernel;
    knee->loss = trace->cycles[knee->fails_at] / baseline - 1;
    if (safe == NOWHERE || isnan(knee->loss))
        return;
    if (axis->needs_addresses) {
        knee->limit = misses_to_blame(axis, trace, safe, knee->fails_at);
        return;
    }
    find_stall(knee, trace, safe);
    if (axis->delays_loads && axis->has_ceiling)
        knee->limit = STORE_FORWARDING_LIMIT;
    else
        blame_front_end(knee, trace, safe);
}
