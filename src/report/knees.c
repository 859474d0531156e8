/* What the curves through the baseline say: knees, limits, and odd shapes. */
#include <math.h>

#include "report/stages.h"

/* Smaller gains and rises come from where warm-up and drain fall, and would only be noise. */
static const double least_notable = 0.01;

static const Knee no_knee = {NOWHERE, NOWHERE, NOWHERE, NOWHERE, NOWHERE, NAN, NOWHERE, NAN};

/* One kernel along all curves, or along one. */
typedef struct {
    double *cycles, *iterations;
    double *stalls; /* [value][STALL_KINDS] */
} Trace;

static double stall_rate(const Trace *trace, int at, int stall)
{
    return trace->stalls[at * STALL_KINDS + stall] / trace->iterations[at];
}

static void find_stall(Knee *knee, const Trace *trace, int safe)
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

static Knee find_knee(const Axis *axis, const Trace *trace, int kernel, double baseline,
                      double max_loss)
{
    int count = axis->curve_count, best = curve_best(trace->cycles, count);
    Knee knee = no_knee;
    knee.smallest_safe = curve_knee(trace->cycles, count, baseline, max_loss);
    if (best != NOWHERE)
        knee.saturates_at = curve_knee(trace->cycles, count, trace->cycles[best], max_loss);
    if (axis->is_delay)
        knee.largest_safe = curve_ceiling(trace->cycles, count, baseline, max_loss);
    int safe = axis->is_delay ? knee.largest_safe : knee.smallest_safe;
    int unsafe = axis->is_delay ? safe + 1 : safe == NOWHERE ? count - 1 : safe - 1;
    if (isnan(baseline) || unsafe < 0 || unsafe >= count)
        return knee;
    knee.fails_at = unsafe;
    knee.kernel = kernel;
    knee.loss = trace->cycles[unsafe] / baseline - 1;
    if (safe != NOWHERE && !isnan(knee.loss))
        find_stall(&knee, trace, safe);
    return knee;
}

/* Whether a kernel's knee binds the suite more tightly than the one that does so far. */
static bool binds_tighter(const Axis *axis, const Knee *knee, const Knee *suite)
{
    if (knee->fails_at == NOWHERE || suite->fails_at == NOWHERE)
        return knee->fails_at != NOWHERE;
    if (knee->fails_at != suite->fails_at)
        return axis->is_delay == (knee->fails_at < suite->fails_at);
    return !isnan(suite->loss) && !(knee->loss <= suite->loss);
}

static int later(int a, int b)
{
    return a == NOWHERE || b == NOWHERE ? NOWHERE : MAX(a, b);
}

static Knee suite_knee(const Answers *answers, const Axis *axis)
{
    Knee suite = no_knee;
    int smallest = 0, saturation = 0, largest = axis->curve_count - 1, counted = 0;
    for (int k = 0; k < answers->suite; k++) {
        const Knee *knee = &axis->knees[k];
        if (isnan(answers->outcomes[k].baseline))
            continue;
        counted++;
        smallest = later(smallest, knee->smallest_safe);
        saturation = later(saturation, knee->saturates_at);
        largest = MIN(largest, knee->largest_safe);
        if (binds_tighter(axis, knee, &suite))
            suite = *knee;
    }
    if (counted > 0) {
        suite.smallest_safe = smallest;
        suite.saturates_at = saturation;
        suite.largest_safe = largest;
    }
    return suite;
}

static void note_limit(Answers *answers, int kernel, int a, const double *cycles, double baseline)
{
    const Axis *axis = &answers->axes[a];
    Outcome *outcome = &answers->outcomes[kernel];
    int best = curve_best(cycles, axis->curve_count);
    double loss = best == NOWHERE ? NAN : cycles[best] / baseline - 1;
    if (loss <= -least_notable && loss < outcome->limit_loss) {
        outcome->limit_axis = a;
        outcome->limit_at = best;
        outcome->limit_loss = loss;
    }
}

static void note_shape(Axis *axis, int kernel, const double *cycles, double baseline)
{
    if (!isnan(baseline))
        axis->is_flat = axis->is_flat && curve_is_flat(cycles, axis->curve_count);
    Rise rise = curve_greatest_rise(cycles, axis->curve_count);
    if (axis->is_delay || rise.loss < least_notable)
        return;
    axis->rise_count++;
    if (rise.loss > axis->rise.loss) {
        axis->rise = rise;
        axis->rise_kernel = kernel;
    }
}

static bool read_kernel(Answers *answers, int kernel, const Trace *all, GError **error)
{
    Results *results = answers->results;
    int count = answers->study->curve_count;
    if (!results_read(results, "curve_cycles_per_iteration", kernel, 0, count, all->cycles,
                      error) ||
        !results_read(results, "curve_iterations", kernel, 0, count, all->iterations, error) ||
        !results_read(results, "curve_stalls", kernel, 0, count, all->stalls, error))
        return false;
    double baseline = answers->outcomes[kernel].baseline;
    for (int a = 0; a < answers->study->axis_count; a++) {
        Axis *axis = &answers->axes[a];
        if (!axis->knees)
            continue;
        size_t start = axis->curve_start;
        Trace trace = {all->cycles + start, all->iterations + start,
                       all->stalls + start * STALL_KINDS};
        axis->knees[kernel] = find_knee(axis, &trace, kernel, baseline, answers->study->max_loss);
        note_limit(answers, kernel, a, trace.cycles, baseline);
        note_shape(axis, kernel, trace.cycles, baseline);
    }
    return true;
}

static void finish_suite(Answers *answers, Suite *suite)
{
    suite_finish(suite);
    answers->curve_ratio = g_steal_pointer(&suite->ratio);
    answers->curve_worst_ratio = g_steal_pointer(&suite->worst_ratio);
    for (int a = 0; a < answers->study->axis_count; a++) {
        Axis *axis = &answers->axes[a];
        if (!axis->knees)
            continue;
        axis->knees[answers->suite] = suite_knee(answers, axis);
        note_limit(answers, answers->suite, a, answers->curve_ratio + axis->curve_start, 1);
    }
}

bool read_curves(Answers *answers, GError **error)
{
    size_t count = answers->study->curve_count;
    if (count == 0)
        return true;
    for (int a = 0; a < answers->study->axis_count; a++) {
        Axis *axis = &answers->axes[a];
        axis->knees = axis->curve_count > 0 ? g_new(Knee, answers->suite + 1) : NULL;
        axis->is_flat = axis->curve_count > 1;
    }
    g_autofree double *buffer = g_new(double, (2 + STALL_KINDS) * count);
    Trace all = {buffer, buffer + count, buffer + 2 * count};
    Suite suite = suite_new(count);
    bool ok = true;
    for (int k = 0; ok && k < answers->suite; k++) {
        ok = read_kernel(answers, k, &all, error);
        if (ok && !isnan(answers->outcomes[k].baseline))
            suite_add(&suite, k, all.cycles, answers->outcomes[k].baseline,
                      answers->study->weights[k]);
    }
    if (ok)
        finish_suite(answers, &suite);
    suite_clear(&suite);
    return ok;
}
