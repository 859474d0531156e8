#include "sweep/evaluator.h"

#include <math.h>
#include <string.h>

#include "replay/run.h"

/* Loading a simulator costs about as much as a short run, so the last few stay loaded. */
enum { KEPT_LOWERINGS = 8 };

typedef struct {
    Experiment experiment;
    Simulator *simulator;
    Machine machine;
    Kernel *kernel;  /* a changeable copy of the experiment's */
    double *classes; /* the lowering_class of each value of the point */
    char *retimings; /* for a program, the settings that Machine does not show */
    int class_count; /* 0 for the baseline */
} Lowering;

struct Evaluator {
    GArray *settings; /* the baseline's, then one for each column */
    GArray *classes;  /* of the point in hand */
    KernelRunner *runner;
    Lowering lowerings[KEPT_LOWERINGS];
    int oldest;
};

const RunOptions STEADY_CYCLES = {ITERATIONS_STEADY, LEVEL_SUMMARY, .histogram_bins = 2,
                                  .extrapolate = true};

Experiment study_experiment(const Study *study, const Kernel *kernel)
{
    return (Experiment){study->stock,         kernel,         study->settings,
                        study->setting_count, study->columns, study->column_count};
}

Evaluator *evaluator_new(void)
{
    Evaluator *evaluator = g_new0(Evaluator, 1);
    evaluator->settings = g_array_new(false, false, sizeof(Setting));
    evaluator->classes = g_array_new(false, false, sizeof(double));
    evaluator->runner = kernel_runner_new();
    return evaluator;
}

void evaluator_free(Evaluator *evaluator)
{
    for (int i = 0; i < KEPT_LOWERINGS; i++) {
        g_clear_pointer(&evaluator->lowerings[i].simulator, simulator_free);
        g_free(evaluator->lowerings[i].kernel);
        g_free(evaluator->lowerings[i].classes);
        g_free(evaluator->lowerings[i].retimings);
    }
    kernel_runner_free(evaluator->runner);
    g_array_unref(evaluator->settings);
    g_array_unref(evaluator->classes);
    g_free(evaluator);
}

static char *list_retimings(const GArray *settings)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = &g_array_index(settings, Setting, i);
        if (parameter_row(&setting->parameter)->subject == OF_INSTRUCTIONS)
            g_string_append_printf(text, "%s=%a\n", setting->parameter.name, setting->value);
    }
    return g_string_free(text, false);
}

/* The baseline, a point and a value on a curve are often the same, and a program's run is long. */
static char *identity_of(const Lowering *lowering, const int32_t sizes[SIZE_COUNT],
                         const RunOptions *options)
{
    const int asked[] = {options->histogram_bins, options->top_down};
    Machine machine;
    memcpy(&machine, &lowering->machine, sizeof machine);
    memcpy(machine.sizes, sizes, sizeof machine.sizes);
    GString *identity = g_string_new_len((const char *)&machine, sizeof machine);
    g_string_append_len(identity, (const char *)asked, sizeof asked);
    g_autoptr(GBytes) whole =
        g_string_free_to_bytes(g_string_append(identity, lowering->retimings));
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, whole);
}

static void load(Evaluator *evaluator, Lowering *lowering, const Experiment *experiment,
                 const double *point)
{
    GArray *all = g_array_set_size(evaluator->settings, 0);
    g_array_append_vals(all, experiment->settings, experiment->setting_count);
    for (int i = 0; point && i < experiment->column_count; i++)
        g_array_append_vals(all, &(Setting){experiment->columns[i].parameter, point[i]}, 1);
    const Setting *settings = (const Setting *)all->data;
    if (lowering->experiment.kernel != experiment->kernel) {
        g_free(lowering->kernel);
        lowering->kernel = changeable_kernel(experiment->kernel);
    }
    lowering->experiment = *experiment;
    lowering->machine = changed_machine(experiment->stock, settings, (int)all->len);
    apply_to_kernel(lowering->kernel, experiment->kernel, &lowering->machine, settings,
                    (int)all->len);
    g_free(lowering->retimings);
    lowering->retimings = experiment->kernel->program ? list_retimings(all) : NULL;
    simulator_load(lowering->simulator, &lowering->machine, lowering->kernel);
}

static bool same_experiment(const Experiment *a, const Experiment *b)
{
    return a->kernel == b->kernel && a->stock == b->stock && a->settings == b->settings &&
           a->setting_count == b->setting_count && a->columns == b->columns;
}

/* NULL if memory runs out. */
static Lowering *find_lowering(Evaluator *evaluator, const Experiment *experiment,
                               const double *point)
{
    int count = point ? experiment->column_count : 0;
    double *classes = (double *)g_array_set_size(evaluator->classes, count)->data;
    size_t bytes = count * sizeof *classes;
    for (int i = 0; i < count; i++)
        classes[i] = lowering_class(&experiment->columns[i].parameter, point[i]);

    Lowering *spare = NULL;
    for (int i = KEPT_LOWERINGS - 1; i >= 0; i--) {
        Lowering *lowering = &evaluator->lowerings[i];
        if (!same_experiment(&lowering->experiment, experiment))
            spare = lowering;
        else if (lowering->class_count == count &&
                 (count == 0 || memcmp(lowering->classes, classes, bytes) == 0))
            return lowering;
    }
    /* A program's lowering is large, and costs little beside its run. */
    if (experiment->kernel->program) {
        spare = &evaluator->lowerings[0];
    } else if (!spare) {
        spare = &evaluator->lowerings[evaluator->oldest];
        evaluator->oldest = (evaluator->oldest + 1) % KEPT_LOWERINGS;
    }
    if (!spare->simulator)
        spare->simulator = simulator_new();
    if (!spare->simulator)
        return NULL;
    g_free(spare->classes);
    spare->classes = g_memdup2(classes, bytes);
    spare->class_count = count;
    load(evaluator, spare, experiment, point);
    return spare;
}

const Outcome *evaluate_point(Evaluator *evaluator, const Experiment *experiment,
                              const double *point, const RunOptions *options)
{
    return profile_point(evaluator, experiment, point, options, NULL);
}

const Outcome *profile_point(Evaluator *evaluator, const Experiment *experiment,
                             const double *point, const RunOptions *options,
                             const SiteProfile *profile)
{
    static const Outcome out_of_memory = {.statistics.status = STATUS_INVALID,
                                          .failure = FAILURE_OUT_OF_MEMORY,
                                          .failed_instruction = -1};
    Lowering *lowering = find_lowering(evaluator, experiment, point);
    if (!lowering)
        return &out_of_memory;
    int32_t sizes[SIZE_COUNT];
    memcpy(sizes, lowering->machine.sizes, sizeof sizes);
    for (int i = 0; point && i < experiment->column_count; i++) {
        int size = parameter_size_index(&experiment->columns[i].parameter);
        if (size >= 0)
            sizes[size] = size_from_value(point[i]);
    }
    g_autofree char *identity = experiment->kernel->program && options->extrapolate && !profile
                                    ? identity_of(lowering, sizes, options)
                                    : NULL;
    const Loaded loaded = {lowering->simulator, &lowering->machine, experiment->kernel, sizes,
                           identity};
    return run_kernel(evaluator->runner, &loaded, options, profile);
}

double outcome_cycles_per_iteration(const Outcome *outcome)
{
    const Statistics *statistics = &outcome->statistics;
    return outcome->failure ? NAN : (double)statistics->cycles / (double)statistics->iterations;
}

bool fail_for_good(const Kernel *kernel, Failure failure, GError **error)
{
    if (failure != FAILURE_OUT_OF_MEMORY)
        return fail(error, ERROR_JOB, "%s: %s", kernel->file, failure_text(failure));
    return fail(error, ERROR_JOB, "%s: out of memory; use fewer threads or smaller sizes",
                kernel->name);
}
