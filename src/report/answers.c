#include "report/answers.h"

#include <math.h>
#include <string.h>

#include "model/parameter_row.h"
#include "report/misses.h"
#include "report/sampling.h"
#include "report/stages.h"
#include "report/wording.h"

static double baseline_value(const Description *study, const char *name)
{
    for (int i = 0; i < study->baseline_count; i++)
        if (strcmp(study->baseline_names[i], name) == 0)
            return study->baseline_values[i];
    return NAN;
}

static Axis describe_axis(const Description *study, const char *name)
{
    Axis axis = {
        .name = name, .units = "1", .maximum = INFINITY, .baseline = baseline_value(study, name)};
    const ParameterRow *row = parameter_row_named(name);
    if (row) {
        ParameterKind kind = (ParameterKind)(row - PARAMETER_TABLE);
        axis.units = row->units;
        axis.minimum = row->minimum;
        axis.maximum = (double)row->maximum;
        axis.is_switch = row->is_switch;
        axis.is_delay = row->slows && !axis.is_switch;
        axis.delays_loads = kind == MECHANISM_KIND(memory_dependences) ||
                            kind == MECHANISM_KIND(store_forward_latency) ||
                            kind == MECHANISM_KIND(forward_failure_latency);
        axis.needs_addresses = needs_addresses(&(Parameter){.kind = kind});
    }
    axis.has_ceiling = axis.is_delay || (axis.is_switch && axis.baseline == 0);
    for (int i = 0; i < study->curve_count; i++) {
        if (strcmp(study->curve_parameters[i], name) == 0 && axis.curve_count++ == 0) {
            axis.curve_start = i;
            axis.curve_values = study->curve_values + i;
        }
    }
    return axis;
}

static bool read_baselines(Answers *answers, GError **error)
{
    g_autofree double *cycles =
        results_read_all(answers->results, "baseline_cycles_per_iteration", NULL, error);
    g_autofree double *errors = cycles ? read_baseline_errors(answers->results, error) : NULL;
    if (!errors)
        return false;
    double variance = 0;
    g_auto(Suite) mean = suite_new(1);
    for (int k = 0; k < answers->suite; k++)
        if (cycles[k] > 0 && answers->study->weights[k] > 0) {
            suite_add(&mean, k, &cycles[k], 1, answers->study->weights[k]);
            variance += pow(answers->study->weights[k] * errors[k], 2);
        }
    suite_finish(&mean);
    answers->summaries = g_new(KernelSummary, answers->suite + 1);
    for (int k = 0; k <= answers->suite; k++) {
        double baseline = k == answers->suite ? mean.ratio[0] : cycles[k] > 0 ? cycles[k] : NAN;
        double sampling = isnan(baseline)       ? 0
                          : k == answers->suite ? sqrt(variance) / mean.weight
                                                : errors[k];
        answers->summaries[k] =
            (KernelSummary){baseline, NAN, NAN, NOWHERE, NOWHERE, NOWHERE, NOWHERE, 0, sampling, 1};
    }
    return true;
}

static bool read_top_down(Answers *answers, GError **error)
{
    Results *results = answers->results;
    if (!answers->study->top_down)
        return true;
    answers->top_down = results_read_all(results, "baseline_topdown", NULL, error);
    if (answers->top_down)
        answers->front_end = results_read_all(results, "baseline_topdown_front_end", NULL, error);
    return answers->front_end != NULL;
}

Remarks *doubts_of_summary(const Answers *answers, int kernel)
{
    if (kernel != answers->suite)
        return doubts_of_kernel(answers->doubts, kernel, false);
    Remarks *remarks = NULL;
    Suspects suspects = {0};
    g_auto(Suite) sound = suite_new(1);
    for (int k = 0; k < answers->suite; k++) {
        if (!decides(answers, k))
            continue;
        if (!is_doubted(answers->doubts, k))
            suite_add(&sound, k, &answers->summaries[k].baseline, answers->summaries[k].divisor,
                      answers->study->weights[k]);
        else if (add_suspect(&suspects, answers->study->kernels[k]))
            tell_kernel_doubts(&remarks, answers->doubts, k, false);
    }
    suite_finish(&sound);
    g_autofree char *mean =
        g_strdup_printf("the baseline's mean is %s cycles", cycles_word(sound.ratio[0]).text);
    tell_alternative(&remarks, suspects, sound.weight > 0 ? mean : NULL);
    tell_shared_doubts(&remarks, answers->doubts);
    return remarks;
}

static bool read_row(const Answers *answers, const char *variable, int kernel, double *row,
                     GError **error)
{
    return results_read(answers->results, variable, kernel, 0, answers->study->point_count, row,
                        error);
}

bool read_point_factors(Results *results, char *const *names, int count, Factor *factors,
                        GError **error)
{
    int64_t points = results_description(results)->point_count;
    g_autofree double *row = g_new(double, points);
    for (int p = 0; p < count; p++) {
        if (!results_read(results, names[p], 0, 0, points, row, error))
            return false;
        factors[p] = factor_from_values(row, points);
    }
    return true;
}

static void count_statuses(Answers *answers, int kernel, const double *statuses)
{
    for (int64_t i = 0; i < answers->study->point_count; i++) {
        int status =
            statuses[i] >= 0 && statuses[i] < STATUS_INVALID ? (int)statuses[i] : STATUS_INVALID;
        if (answers->status_counts[status]++ == 0) {
            answers->status_kernels[status] = kernel;
            answers->status_points[status] = i;
        }
    }
}

static void find_extremes(KernelSummary *summary, const double *cycles, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (isnan(cycles[i]))
            continue;
        if (summary->best_point == NOWHERE || cycles[i] < summary->best) {
            summary->best = cycles[i];
            summary->best_point = i;
        }
        if (summary->worst_point == NOWHERE || cycles[i] > summary->worst) {
            summary->worst = cycles[i];
            summary->worst_point = i;
        }
    }
}

static bool read_kernels(Answers *answers, Ranker *ranker, Suite *suite, double *row,
                         GError **error)
{
    for (int k = 0; k < answers->suite; k++) {
        KernelSummary *summary = &answers->summaries[k];
        if (!read_row(answers, "status", k, row, error))
            return false;
        count_statuses(answers, k, row);
        if (!read_row(answers, "cycles_per_iteration", k, row, error) ||
            (ranker && !ranker_rank(ranker, k, row, error)))
            return false;
        find_extremes(summary, row, answers->study->point_count);
        if (!isnan(summary->baseline))
            suite_add(suite, k, row, summary->baseline, answers->study->weights[k]);
    }
    suite_finish(suite);
    return true;
}

static bool read_points(Answers *answers, bool rank_for_kernels, GError **error)
{
    int64_t count = answers->study->point_count;
    if (!read_point_factors(answers->results, answers->study->parameters,
                            answers->study->parameter_count, answers->factors, error))
        return false;
    g_autofree double *row = g_new(double, count + 1);
    g_autoptr(Ranker) ranker = ranker_new(answers);
    Suite suite = suite_new(count);
    bool ok = read_kernels(answers, rank_for_kernels ? ranker : NULL, &suite, row, error) &&
              read_row(answers, "cost", 0, row, error);
    if (ok)
        find_choices(answers, &suite, row);
    ok = ok && doubt_cheapest(answers, row, error);
    KernelSummary *summary = &answers->summaries[answers->suite];
    for (int64_t i = 0; i < count; i++)
        row[i] = suite.ratio[i] * summary->baseline;
    suite_clear(&suite);
    find_extremes(summary, row, count);
    return ok && ranker_rank(ranker, answers->suite, row, error);
}

Answers *answers_read(const char *path, bool rank_for_kernels, GError **error)
{
    Results *results = results_open(path, error);
    if (!results)
        return NULL;
    const Description *study = results_description(results);
    g_autoptr(Answers) answers = g_new(Answers, 1);
    *answers = (Answers){.results = results,
                         .study = study,
                         .suite = study->kernel_count,
                         .judges_mean = g_strcmp0(study->applies_to, "suite") == 0,
                         .axes = g_new(Axis, study->axis_count),
                         .factors = g_new0(Factor, study->parameter_count),
                         .pairs = g_array_new(FALSE, FALSE, sizeof(Pair)),
                         .front = g_array_new(FALSE, FALSE, sizeof(Choice)),
                         .warnings = g_ptr_array_new_with_free_func(g_free)};
    for (int a = 0; a < study->axis_count; a++)
        answers->axes[a] = describe_axis(study, study->parameters[a]);
    answers->doubts = doubts_read(results, error);
    if (!answers->doubts || !read_baselines(answers, error) || !read_top_down(answers, error) ||
        !read_misses(answers, error) || !read_curves(answers, error) ||
        !read_points(answers, rank_for_kernels, error))
        return NULL;
    find_warnings(answers);
    return g_steal_pointer(&answers);
}

void answers_free(Answers *answers)
{
    if (!answers)
        return;
    for (int a = 0; a < answers->study->axis_count; a++) {
        g_free(answers->axes[a].knees);
        g_free(answers->axes[a].shares);
    }
    for (int p = 0; p < answers->study->parameter_count; p++)
        factor_clear(&answers->factors[p]);
    g_free(answers->axes);
    g_free(answers->factors);
    g_free(answers->summaries);
    g_free(answers->top_down);
    g_free(answers->front_end);
    g_free(answers->misses);
    g_free(answers->curve_ratio);
    g_free(answers->curve_worst_ratio);
    g_array_unref(answers->pairs);
    g_array_unref(answers->front);
    g_ptr_array_unref(answers->warnings);
    remarks_free(answers->cheapest_doubts);
    doubts_free(answers->doubts);
    results_close(answers->results);
    g_free(answers);
}
