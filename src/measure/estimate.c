#include "measure/estimate.h"

#include <math.h>
#include <stdlib.h>

#include "support/order.h"

enum { QUIET_FRAMES = 12 }; /* the fewest that an estimate rests on */

/* One timing of the canary may be off by the clock's grain, which is 10 ns on AMD's cores. Their
 * mean is finer. A neighbour on the core slows it by 40% or more. */
static const double SAME_CANARY = 1.13;
static const double LONE_CANARY = 1.06;

/* The median of more estimates may rest on a wider spread, but not without bound, since what
 * scatters them may also drift. */
static const double WIDEST_ALLOWANCE = 2;

/* Of all but the outer fifths. A mean, unlike a quantile, is finer than the clock's grain. */
static double middle_mean(double *values, int count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    int first = count / 5;
    int end = count - first;
    double sum = 0;
    for (int i = first; i < end; i++)
        sum += values[i];
    return sum / (end - first);
}

static double slower_canary(const Frame *frame)
{
    return fmaxf(frame->canaries[0], frame->canaries[1]);
}

/* The length of a cycle comes from the same frames, since a neighbour may slow the chains too. */
Estimate quietest_estimate(const Frames *frames)
{
    if (frames->count == 0)
        return (Estimate){NAN, NAN};
    g_autofree double *runs = g_new(double, frames->count);
    g_autofree double *chains = g_new(double, frames->count);
    g_autofree double *sorted = g_new(double, frames->count);
    for (int i = 0; i < frames->count; i++)
        sorted[i] = slower_canary(&frames->frames[i]);
    qsort(sorted, frames->count, sizeof *sorted, compare_doubles);
    double limit = SAME_CANARY * sorted[MIN(QUIET_FRAMES, (frames->count + 1) / 2) - 1];
    double canaries = 0;
    int count = 0;
    for (const Frame *frame = frames->frames; frame < frames->frames + frames->count; frame++) {
        if (slower_canary(frame) > limit)
            continue;
        canaries += (frame->canaries[0] + frame->canaries[1]) / 2;
        runs[count] = frame->runs[1] - frame->runs[0];
        chains[count++] = frame->chains[1] - frame->chains[0];
    }
    if (count == 0)
        return (Estimate){NAN, NAN};
    double cycle = frames->chain_cycles ? middle_mean(chains, count) / frames->chain_cycles : 1;
    return (Estimate){middle_mean(runs, count) / cycle / frames->extra_work,
                      canaries / count / cycle};
}

/* Not the very least, which among many is one whose clock was misjudged. */
double lone_canary(GArray *canaries)
{
    g_array_sort(canaries, compare_doubles);
    return canaries->len ? g_array_index(canaries, double, (int)sqrt(canaries->len / 32.0)) : NAN;
}

static double quantile(const double *sorted, int count, double share)
{
    double place = share * (count - 1);
    int below = (int)place;
    return sorted[below] + (place - below) * (sorted[MIN(below + 1, count - 1)] - sorted[below]);
}

Figure figure_of(double *values, int count, double tolerance)
{
    if (count == 0)
        return (Figure){NAN, NAN, UNSTEADY_SCATTERED};
    qsort(values, count, sizeof *values, compare_doubles);
    double median = quantile(values, count, 0.5);
    double spread = (quantile(values, count, 0.75) - quantile(values, count, 0.25)) / median;
    return (Figure){median, spread,
                    median > 0 && spread <= tolerance ? STEADY : UNSTEADY_SCATTERED};
}

static int compare_canaries(const void *a, const void *b)
{
    return compare_doubles(&((const Estimate *)a)->canary, &((const Estimate *)b)->canary);
}

/* Moves the later values that are near `center` up behind the first `kept`, and counts them in. */
static int add_agreeing(double *values, int kept, int count, double center, double tolerance)
{
    for (int i = kept; i < count; i++) {
        const double value = values[i];
        if (fabs(value / center - 1) <= tolerance) {
            values[i] = values[kept];
            values[kept++] = value;
        }
    }
    return kept;
}

Figure combine_estimates(const Estimate *estimates, int count, double lone, Agreement wanted)
{
    if (count == 0)
        return (Figure){NAN, NAN, UNSTEADY_SHARED};
    g_autofree Estimate *sorted = g_memdup2(estimates, count * sizeof *estimates);
    g_autofree double *values = g_new(double, count);
    qsort(sorted, count, sizeof *sorted, compare_canaries);
    int quiet = 0;
    for (int i = 0; i < count; i++) {
        values[i] = sorted[i].cycles;
        quiet += sorted[i].canary <= lone * LONE_CANARY;
    }
    if (quiet < wanted.count && 3 * quiet >= wanted.count && count >= wanted.count) {
        Figure figure = figure_of(values, quiet, wanted.spread);
        if (figure.steadiness == STEADY &&
            add_agreeing(values, quiet, count, figure.cycles, wanted.spread) >= wanted.count)
            return figure_of(values, wanted.count, 2 * wanted.spread);
    }
    double allowance = fmin(sqrt((double)quiet / wanted.count), WIDEST_ALLOWANCE);
    Figure figure = figure_of(values, MAX(quiet, MIN(count, 3)), wanted.spread * allowance);
    if (quiet < wanted.count)
        figure.steadiness = UNSTEADY_SHARED;
    return figure;
}

const char *unsteadiness_text(Steadiness steadiness)
{
    return steadiness == UNSTEADY_SHARED      ? "too few timings had the core to themselves"
           : steadiness == UNSTEADY_SCATTERED ? "repeated timings disagree"
                                              : NULL;
}
