/* What the curves through the baseline say: knees, limits, and odd shapes. */
#include <math.h>

#include "report/knee_causes.h"
#include "report/sampling.h"
#include "report/stages.h"

/* Smaller gains and rises come from where warm-up and drain fall, and would only be noise. */
static const double least_notable = 0.01;

static const Knee no_knee = {NOWHERE, NOWHERE, NOWHERE, NOWHERE, NOWHERE, NAN, NOWHERE,
                             NAN,     NULL,    false,   NOWHERE, NOWHERE, 0};

/* What the kernels that have been read make of one axis's curve, for a goal on their mean. */
typedef struct {
    Suite sound;      /* of the kernels that are not in doubt */
    int *heaviest;    /* at each value, the kernel that adds most to the mean's loss */
    double *burden;   /* what it adds; infinite if it fails */
    double *variance; /* the sum of the squares of the kernels' weighted sampling errors */
    double weight;    /* the sum of their weights */
} MeanCurve;

static KernelCurves trace_along(const KernelCurves *all, const Axis *axis)
{
    size_t start = axis->curve_start;
    return (KernelCurves){all->cycles + start,
                          all->iterations + start,
                          all->statuses + start,
                          all->errors + start,
                          all->stalls + start * STALL_KINDS,
                          all->front_end + start * FRONT_END_LIMITS,
                          all->misses + start * CACHE_LEVELS};
}

static bool read_trace(const Answers *answers, int kernel, const KernelCurves *all, GError **error)
{
    Results *results = answers->results;
    int count = answers->study->curve_count;
    return results_read(results, "curve_cycles_per_iteration", kernel, 0, count, all->cycles,
                        error) &&
           results_read(results, "curve_iterations", kernel, 0, count, all->iterations, error) &&
           results_read(results, "curve_status", kernel, 0, count, all->statuses, error) &&
           results_read(results, "curve_stalls", kernel, 0, count, all->stalls, error) &&
           (!answers->study->top_down || results_read(results, "curve_topdown_front_end", kernel, 0,
                                                      count, all->front_end, error)) &&
           (!answers->study->has_misses ||
            (results_read(results, "curve_sampling_error", kernel, 0, count, all->errors, error) &&
             results_read(results, "curve_cache_misses", kernel, 0, count, all->misses, error)));
}

/* The places alone, without their cause. */
static Knee find_places(const Axis *axis, const double *cycles, double baseline, double max_loss)
{
    int count = axis->curve_count, best = curve_best(cycles, count);
    Knee knee = no_knee;
    knee.smallest_safe = curve_knee(cycles, count, baseline, max_loss);
    if (best != NOWHERE)
        knee.saturates_at = curve_knee(cycles, count, cycles[best], max_loss);
    if (axis->has_ceiling)
        knee.largest_safe = curve_ceiling(cycles, count, baseline, max_loss);
    int safe = place_of_reading(axis, &knee, READING_SAFE);
    int unsafe = axis->has_ceiling ? safe + 1 : safe == NOWHERE ? count - 1 : safe - 1;
    if (!isnan(baseline) && unsafe >= 0 && unsafe < count)
        knee.fails_at = unsafe;
    return knee;
}

static int safe_place(const Axis *axis, const double *cycles, double baseline, double max_loss)
{
    Knee knee = find_places(axis, cycles, baseline, max_loss);
    return place_of_reading(axis, &knee, READING_SAFE);
}

/* Finds the knee again with every value that sampling leaves open taken as safe, and as unsafe. One
 * that loses nothing to the baseline on the same windows is not open. */
static void find_bounds(Knee *knee, const Axis *axis, const double *cycles, const double *errors,
                        double baseline, double max_loss)
{
    g_autofree double *least = g_memdup2(cycles, axis->curve_count * sizeof *cycles);
    g_autofree double *most = g_memdup2(cycles, axis->curve_count * sizeof *cycles);
    for (int at = 0; at < axis->curve_count; at++) {
        const double loss = cycles[at] / baseline - 1;
        if ((loss <= 0 && max_loss >= 0) || !is_within_error(loss, max_loss, errors[at]))
            continue;
        least[at] = 0;
        most[at] = NAN;
        knee->error = fmax(knee->error, errors[at]);
        if (isnan(errors[at]))
            knee->error = NAN;
    }
    knee->lenient = safe_place(axis, least, baseline, max_loss);
    knee->strict = safe_place(axis, most, baseline, max_loss);
}

static Knee find_knee(const Axis *axis, const KernelCurves *trace, int kernel, double baseline,
                      double max_loss)
{
    Knee knee = find_places(axis, trace->cycles, baseline, max_loss);
    find_bounds(&knee, axis, trace->cycles, trace->errors, baseline, max_loss);
    if (knee.fails_at != NOWHERE)
        find_cause(&knee, axis, trace, kernel, baseline);
    for (int at = 0; at < axis->curve_count; at++)
        knee.unsteady |= trace->statuses[at] == STATUS_APPROXIMATE;
    return knee;
}

/* Whether a kernel's knee binds the suite more tightly than the one that does so far. */
static bool binds_tighter(const Axis *axis, const Knee *knee, const Knee *suite)
{
    if (knee->fails_at == NOWHERE || suite->fails_at == NOWHERE)
        return knee->fails_at != NOWHERE;
    if (knee->fails_at != suite->fails_at)
        return axis->has_ceiling == (knee->fails_at < suite->fails_at);
    return !isnan(suite->loss) && !(knee->loss <= suite->loss);
}

static int later(int a, int b)
{
    return a == NOWHERE || b == NOWHERE ? NOWHERE : MAX(a, b);
}

static void take_strictest_bounds(const Answers *answers, const Axis *axis, Knee *suite)
{
    suite->lenient = suite->strict = NOWHERE;
    for (int k = 0, counted = 0; k < answers->suite; k++) {
        const Knee *knee = &axis->knees[k];
        if (!decides(answers, k))
            continue;
        if (!counted || demand_at(axis, knee->lenient) > demand_at(axis, suite->lenient))
            suite->lenient = knee->lenient;
        int excess = counted++ ? demand_at(axis, knee->strict) - demand_at(axis, suite->strict) : 1;
        if (excess > 0 || (excess == 0 && knee->error > suite->error)) {
            suite->strict = knee->strict;
            suite->error = knee->error;
        }
    }
}

static Knee strictest_knee(const Answers *answers, const Axis *axis, bool only_sound)
{
    Knee suite = no_knee;
    int smallest = 0, saturation = 0, largest = axis->curve_count - 1, counted = 0;
    for (int k = 0; k < answers->suite; k++) {
        const Knee *knee = &axis->knees[k];
        if (!decides(answers, k) || (only_sound && !is_sound(answers, axis, k)))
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
    suite.unsteady = false;
    return suite;
}

static void note_limit(Answers *answers, int kernel, int a, const double *cycles, double baseline)
{
    const Axis *axis = &answers->axes[a];
    KernelSummary *outcome = &answers->summaries[kernel];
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
    if (axis->is_delay || axis->is_switch || rise.loss < least_notable)
        return;
    axis->rise_count++;
    if (rise.loss > axis->rise.loss) {
        axis->rise = rise;
        axis->rise_kernel = kernel;
    }
}

static void add_to_tally(MeanCurve *tally, const Answers *answers, const Axis *axis, int kernel,
                         const KernelCurves *trace)
{
    const double *cycles = trace->cycles;
    double baseline = answers->summaries[kernel].baseline, weight = answers->study->weights[kernel];
    tally->weight += weight;
    if (is_sound(answers, axis, kernel))
        suite_add(&tally->sound, kernel, cycles, baseline, weight);
    for (int at = 0; at < axis->curve_count; at++) {
        tally->variance[at] += pow(weight * trace->errors[at], 2);
        double burden = isnan(cycles[at]) ? INFINITY : weight * log(cycles[at] / baseline);
        if (burden > tally->burden[at]) {
            tally->burden[at] = burden;
            tally->heaviest[at] = kernel;
        }
    }
}

static void note_kernel(Answers *answers, int kernel, const KernelCurves *all, MeanCurve *tallies)
{
    double baseline = answers->summaries[kernel].baseline;
    for (int at = 0; answers->study->has_misses && at < answers->study->curve_count; at++) {
        answers->curve_error = fmax(answers->curve_error, all->errors[at]);
        all->errors[at] = error_of_loss(answers->study, kernel,
                                        (SampledCycles){baseline, answers->summaries[kernel].error},
                                        (SampledCycles){all->cycles[at], all->errors[at]});
    }
    for (int a = 0; a < answers->study->axis_count; a++) {
        Axis *axis = &answers->axes[a];
        if (!axis->knees)
            continue;
        KernelCurves trace = trace_along(all, axis);
        axis->knees[kernel] = find_knee(axis, &trace, kernel, baseline, answers->study->max_loss);
        note_limit(answers, kernel, a, trace.cycles, baseline);
        note_shape(axis, kernel, trace.cycles, baseline);
        if (!decides(answers, kernel))
            continue;
        axis->has_sound_knee |= is_sound(answers, axis, kernel);
        if (answers->judges_mean)
            add_to_tally(&tallies[a], answers, axis, kernel, &trace);
    }
}

static bool find_knee_of_mean(Answers *answers, Axis *axis, MeanCurve *tally,
                              const KernelCurves *all, GError **error)
{
    double max_loss = answers->study->max_loss;
    double baseline = isnan(answers->summaries[answers->suite].baseline) ? NAN : 1;
    suite_finish(&tally->sound);
    axis->sound_knee = find_places(axis, tally->sound.ratio, 1, max_loss);
    Knee *knee = &axis->knees[answers->suite];
    *knee = find_places(axis, answers->curve_ratio + axis->curve_start, baseline, max_loss);
    g_autofree double *errors = g_new(double, axis->curve_count);
    for (int at = 0; at < axis->curve_count; at++)
        errors[at] = sqrt(tally->variance[at]) / tally->weight;
    find_bounds(knee, axis, answers->curve_ratio + axis->curve_start, errors, baseline, max_loss);
    if (knee->fails_at == NOWHERE)
        return true;
    int kernel = tally->heaviest[knee->fails_at];
    if (!read_trace(answers, kernel, all, error))
        return false;
    KernelCurves trace = trace_along(all, axis);
    find_cause(knee, axis, &trace, kernel, answers->summaries[kernel].baseline);
    return true;
}

static bool finish_suite(Answers *answers, Suite *suite, MeanCurve *tallies,
                         const KernelCurves *all, GError **error)
{
    suite_finish(suite);
    answers->curve_ratio = g_steal_pointer(&suite->ratio);
    answers->curve_worst_ratio = g_steal_pointer(&suite->worst_ratio);
    for (int a = 0; a < answers->study->axis_count; a++) {
        Axis *axis = &answers->axes[a];
        if (!axis->knees)
            continue;
        if (!answers->judges_mean) {
            axis->knees[answers->suite] = strictest_knee(answers, axis, false);
            take_strictest_bounds(answers, axis, &axis->knees[answers->suite]);
            axis->sound_knee = strictest_knee(answers, axis, true);
        } else if (!find_knee_of_mean(answers, axis, &tallies[a], all, error)) {
            return false;
        }
        note_limit(answers, answers->suite, a, answers->curve_ratio + axis->curve_start, 1);
    }
    return true;
}

static MeanCurve tally_new(guint count)
{
    MeanCurve tally = {suite_new(count), g_new0(int, count), g_new(double, count),
                       g_new0(double, count), 0};
    for (guint at = 0; at < count; at++)
        tally.burden[at] = -INFINITY;
    return tally;
}

static void tally_clear(MeanCurve *tally)
{
    suite_clear(&tally->sound);
    g_free(tally->heaviest);
    g_free(tally->burden);
    g_free(tally->variance);
}

bool read_curves(Answers *answers, GError **error)
{
    size_t count = answers->study->curve_count;
    if (count == 0)
        return true;
    g_autofree MeanCurve *tallies = g_new(MeanCurve, answers->study->axis_count);
    for (int a = 0; a < answers->study->axis_count; a++) {
        Axis *axis = &answers->axes[a];
        axis->knees = axis->curve_count > 0 ? g_new(Knee, answers->suite + 1) : NULL;
        axis->is_flat = axis->curve_count > 1;
        tallies[a] = tally_new(axis->curve_count);
    }
    g_autofree double *buffer =
        g_new0(double, (4 + STALL_KINDS + FRONT_END_LIMITS + CACHE_LEVELS) * count);
    KernelCurves all = {buffer,
                        buffer + count,
                        buffer + 2 * count,
                        buffer + 3 * count,
                        buffer + 4 * count,
                        buffer + (4 + STALL_KINDS) * count,
                        buffer + (4 + STALL_KINDS + FRONT_END_LIMITS) * count};
    g_auto(Suite) suite = suite_new(count);
    bool ok = true;
    for (int k = 0; ok && k < answers->suite; k++) {
        ok = read_trace(answers, k, &all, error);
        if (ok)
            note_kernel(answers, k, &all, tallies);
        if (ok && decides(answers, k))
            suite_add(&suite, k, all.cycles, answers->summaries[k].baseline,
                      answers->study->weights[k]);
    }
    ok = ok && finish_suite(answers, &suite, tallies, &all, error);
    for (int a = 0; a < answers->study->axis_count; a++)
        tally_clear(&tallies[a]);
    return ok;
}
