#include "sweep/explore.h"

#include <math.h>
#include <omp.h>

#include "sweep/evaluator.h"
#include "sweep/search.h"

typedef struct {
    const Sweep *sweep;
    const RunSettings *settings;
    RunOptions options;
    GPtrArray *evaluators; /* by thread */
    int64_t done;
} Exploration;

static double cycles_per_iteration(const Exploration *exploration, int kernel, const double *point)
{
    Evaluator *evaluator = exploration->evaluators->pdata[omp_get_thread_num()];
    const Statistics *statistics =
        &evaluate_point(evaluator, kernel, point, &exploration->options)->statistics;
    if (statistics->status >= STATUS_STUCK)
        return NAN;
    return (double)statistics->cycles / (double)statistics->iterations;
}

/* With NULL for the points, runs the baseline. */
static bool evaluate(void *context, const double *points, int count, double *cycles, GError **error)
{
    Exploration *exploration = context;
    const Sweep *sweep = exploration->sweep;
    const RunSettings *settings = exploration->settings;
    int64_t kernels = sweep->kernel_count, width = sweep->study->column_count;
#pragma omp parallel for num_threads(settings->threads) collapse(2) schedule(dynamic)
    for (int kernel = 0; kernel < kernels; kernel++)
        for (int i = 0; i < count; i++)
            if (!*settings->stop)
                cycles[i * kernels + kernel] =
                    cycles_per_iteration(exploration, kernel, points ? points + i * width : NULL);
    exploration->done += count * kernels;
    if (settings->progress)
        settings->progress(settings->context, exploration->done,
                           (search_budget(sweep->study) + 1) * kernels);
    return !*settings->stop || fail(error, ERROR_JOB, "the search was stopped");
}

bool explore(const Sweep *sweep, const RunSettings *settings, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) evaluators =
        g_ptr_array_new_with_free_func((GDestroyNotify)evaluator_free);
    for (int i = 0; i < settings->threads; i++)
        g_ptr_array_add(evaluators, evaluator_new(sweep));
    Exploration exploration = {.sweep = sweep,
                               .settings = settings,
                               .options = {.iterations = sweep->study->iterations,
                                           .level = LEVEL_SUMMARY,
                                           .histogram_bins = 2,
                                           .extrapolate = settings->shortcuts},
                               .evaluators = evaluators};
    g_autofree double *baseline = g_new(double, sweep->kernel_count);
    Evaluation evaluation = {sweep->kernel_count, baseline, sweep->weights, evaluate, &exploration};
    return evaluate(&exploration, NULL, 1, baseline, error) &&
           search_design(sweep->design, sweep->study, &evaluation, warnings, error);
}

void explore_nothing(const Sweep *sweep)
{
    const Study *study = sweep->study;
    double *point = g_new(double, study->column_count);
    for (int i = 0; i < study->column_count; i++)
        point[i] = study->columns[i].baseline;
    design_adopt(sweep->design, point, 1);
}
