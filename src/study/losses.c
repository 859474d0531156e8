#include "study/losses.h"

#include "model/program.h"
#include "model/variable.h"
#include "sweep/evaluator.h"

/* Of a longer recording, a sample is enough to name the loss, even with windows = all. */
enum { MOST_REPLAYED_INSTRUCTIONS = 8 << 20 };

static const double LEAST_SLOWDOWN = 1.02, LEAST_LOST_SHARE = 0.05;

static const RunOptions COUNTING = {.iterations = ITERATIONS_STEADY,
                                    .histogram_bins = 2,
                                    .extrapolate = true,
                                    .top_down = true,
                                    .counts_misses = true};

/* CACHE_LEVELS stands for memory. */
static char *level_text(CacheLevel level)
{
    return g_strconcat("memory: ", level < CACHE_LEVELS ? cache_names[level] : "main memory", NULL);
}

/* The level whose lines are waited for longest, by their number and its latency. */
static CacheLevel costliest_level(const Statistics *counts, const Mechanisms *machine)
{
    CacheLevel costliest = CACHE_L1D;
    int64_t greatest = 0, arriving = counts->instructions;
    arriving = counts->cache_accesses[CACHE_L1D] ? counts->cache_accesses[CACHE_L1D] : arriving;
    for (CacheLevel level = CACHE_L1D; level <= CACHE_LEVELS; level++) {
        if (level < CACHE_LEVELS && !machine->caches[level].size)
            continue;
        int64_t missing = level < CACHE_LEVELS ? counts->cache_misses[level] : 0;
        int64_t latency = level == CACHE_L1D     ? 1 /* most of a hit's latency is hidden */
                          : level < CACHE_LEVELS ? machine->caches[level].latency
                                                 : machine->memory_latency;
        if ((arriving - missing) * latency > greatest) {
            greatest = (arriving - missing) * latency;
            costliest = level;
        }
        arriving = missing;
    }
    return costliest;
}

static int index_of_largest(const double *values, int first, int end)
{
    int largest = first;
    for (int i = first; i < end; i++)
        largest = values[i] > values[largest] ? i : largest;
    return largest;
}

static char *front_end_loss(const Statistics *counts)
{
    int limit = index_of_largest(counts->front_end_slots, 0, FRONT_END_LIMITS);
    int miss = index_of_largest(counts->fetch_slots, 0, G_N_ELEMENTS(counts->fetch_slots));
    return counts->fetch_slots[miss] > counts->front_end_slots[limit]
               ? g_strdup_printf("front end: %s misses", fetch_miss_names[miss])
               : g_strdup(front_end_limit_text(limit));
}

static char *loss_of_counts(const Statistics *counts, const Mechanisms *machine)
{
    SlotUse use = index_of_largest(counts->top_down, SLOT_RETIRING + 1, SLOT_USES);
    if (counts->top_down[use] < LEAST_LOST_SHARE * counts->slots)
        return g_strdup("dispatch width");
    if (use == SLOT_FRONT_END)
        return front_end_loss(counts);
    if (use == SLOT_MEMORY)
        return level_text(costliest_level(counts, machine));
    return g_strdup(use == SLOT_CORE ? "core: dependences or ports" : "mispredicts");
}

static char *loss_of_program(const Study *study, const Kernel *kernel)
{
    g_autofree Kernel *copy = changed_kernel(kernel, study->stock, NULL, 0);
    Program sampled = *kernel->program;
    sampled.windows = WINDOWS_AUTO;
    sampled.shared = NULL;
    bool is_long = kernel->program->windows == WINDOWS_ALL &&
                   kernel->program->executed > MOST_REPLAYED_INSTRUCTIONS;
    copy->program = &sampled;
    Evaluator *evaluator = evaluator_new();
    Experiment experiment = study_experiment(study, is_long ? copy : kernel);
    const Outcome *outcome = evaluate_point(evaluator, &experiment, NULL, &COUNTING);
    char *loss = outcome->failure
                     ? g_strdup("")
                     : loss_of_counts(&outcome->statistics, &study->baseline.mechanisms);
    evaluator_free(evaluator);
    if (sampled.shared)
        sampled.free_shared(sampled.shared);
    return loss;
}

/* The prefetcher hides a stream's misses, so the level is told by its size too. */
static char *loss_of_loop(const Study *study, const Kernel *kernel)
{
    const Mechanisms *machine = &study->baseline.mechanisms;
    Column footprint = {.parameter = parameter_of(study->stock, MECHANISM_KIND(footprint), 0),
                        .baseline = (double)machine->footprint};
    Experiment experiment = study_experiment(study, kernel);
    experiment.columns = &footprint;
    experiment.column_count = 1;
    g_autoptr(Evaluator) evaluator = evaluator_new();
    double hitting = outcome_cycles_per_iteration(
        evaluate_point(evaluator, &experiment, &(double){0}, &COUNTING));
    const Outcome *outcome = evaluate_point(evaluator, &experiment, NULL, &COUNTING);
    if (!(outcome_cycles_per_iteration(outcome) > LEAST_SLOWDOWN * hitting))
        return NULL;
    CacheLevel level = CACHE_L2;
    while (level < CACHE_LEVELS && machine->caches[level].size != UNLIMITED &&
           machine->caches[level].size < machine->footprint)
        level++;
    return level_text(MAX(level, costliest_level(&outcome->statistics, machine)));
}

char *largest_loss(const Study *study, const Kernel *kernel)
{
    if (kernel->program)
        return loss_of_program(study, kernel);
    return study->baseline.mechanisms.footprint && !study->stock->in_order
               ? loss_of_loop(study, kernel)
               : NULL;
}
