#include "study/limits.h"

#include "model/variable.h"
#include "sweep/evaluator.h"
#include "views/limit.h"
#include "views/misses.h"

enum {
    LEAST_ITERATIONS = 8,
    STEADY_ITERATIONS = 100,
    STEADY_WINDOWS = 3,
    MOST_INSTRUCTIONS = 1 << 13,
    MOST_RANKED_KERNELS = 2000 /* more are a corpus, which nobody reads row by row */
};

/* A steady state shows once the reorder buffer has been filled several times. */
static int64_t traced_iterations(const Study *study, const Kernel *kernel)
{
    int64_t windows = (int64_t)STEADY_WINDOWS * study->baseline.sizes[SIZE_ROB] / kernel->count;
    int64_t wanted = study->iterations ? study->iterations : MAX(windows, STEADY_ITERATIONS);
    if (!study->iterations && study->baseline.mechanisms.footprint) /* to pass over many lines */
        wanted = MOST_INSTRUCTIONS;
    return MIN(wanted, MAX(MOST_INSTRUCTIONS / kernel->count, LEAST_ITERATIONS));
}

static bool is_slowed_by_footprint(const Study *study, const Kernel *kernel)
{
    const double least_slowdown = 1.02;
    const Column footprint = {parameter_of(study->stock, MECHANISM_KIND(footprint), 0),
                              .baseline = (double)study->baseline.mechanisms.footprint};
    if (footprint.baseline == 0 || study->stock->in_order)
        return false;
    Experiment experiment = study_experiment(study, kernel);
    experiment.columns = &footprint;
    experiment.column_count = 1;
    g_autoptr(Evaluator) evaluator = evaluator_new();
    const double hitting = outcome_cycles_per_iteration(
        evaluate_point(evaluator, &experiment, &(double){0}, &STEADY_CYCLES));
    return outcome_cycles_per_iteration(evaluate_point(evaluator, &experiment, NULL,
                                                       &STEADY_CYCLES)) > least_slowdown * hitting;
}

/* The report finds a recording's limit in its results. */
static char *limit_of(const Study *study, const Kernel *kernel, const GArray *settings)
{
    if (kernel->program)
        return g_strdup("");
    if (is_slowed_by_footprint(study, kernel))
        return g_strdup(memory_limit_text(footprint_level(&study->baseline)));
    g_auto(Scenario) scenario =
        scenario_of(study->stock, kernel, settings, traced_iterations(study, kernel), true);
    g_auto(Trace) trace = {0};
    if (!trace_run(&trace, &scenario, NULL))
        return g_strdup("");
    Chain chain = follow_chain(&trace);
    char *limit = limiting_resource(&trace, &chain);
    g_free(chain.instructions);
    return limit;
}

bool needs_limits(const Sweep *sweep)
{
    const Config *config = sweep->study->config;
    g_auto(GStrv) cpus = entry_items(config_entry(config, "machine", "cpu"));
    bool is_ranked = g_strv_length(cpus) > 1;
    for (guint i = 0; i < config->entries->len; i++)
        is_ranked |= variant_of_key(((const Entry *)config->entries->pdata[i])->key) != NULL;
    return sweep->description->top_down ||
           (is_ranked && sweep->kernel_count <= MOST_RANKED_KERNELS);
}

GStrv baseline_limits(const Sweep *sweep, int threads)
{
    const Study *study = sweep->study;
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(Setting));
    g_array_append_vals(settings, study->settings, study->setting_count);
    GStrv limits = g_new0(char *, sweep->kernel_count + 1);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int k = 0; k < sweep->kernel_count; k++)
        limits[k] = limit_of(study, sweep->kernels[k], settings);
    return limits;
}
