#include "replay/run.h"

#include "replay/footprint.h"
#include "replay/program_run.h"
#include "replay/streams.h"
#include "replay/weights.h"
#include "sim/warming/branch_predictor.h"

enum { MOST_HEARD_INSTRUCTIONS = 4 << 20, STEADY_HEARD_INSTRUCTIONS = 1 << 17 };

struct KernelRunner {
    WarmingStore *loops;
    ProgramRun *program_run; /* the latest, which its outcome points into */
    Outcome outcome;
};

KernelRunner *kernel_runner_new(void)
{
    KernelRunner *runner = g_new0(KernelRunner, 1);
    runner->loops = warming_store_new(false);
    return runner;
}

void kernel_runner_free(KernelRunner *runner)
{
    warming_store_free(runner->loops);
    g_clear_pointer(&runner->program_run, program_run_release);
    g_free(runner);
}

typedef struct {
    const GArray *windows;
    guint next;
    int64_t *cycles; /* by window */
} Feed;

static bool next_stretch(void *context, Stretch *stretch)
{
    Feed *feed = context;
    if (feed->next == feed->windows->len)
        return false;
    const DetailedWindow *window = &g_array_index(feed->windows, DetailedWindow, feed->next);
    *stretch = (Stretch){&window->path, &window->misses, 1, .cycles = &feed->cycles[feed->next++]};
    return true;
}

/* A run of few iterations also pays for filling the pipeline, as it does when every access hits. */
static void add_first_iteration(Outcome *outcome, const Outcome *first, int64_t width)
{
    Statistics *statistics = &outcome->statistics;
    const int64_t idle =
        MAX(first->statistics.cycles - statistics->cycles / statistics->iterations, 0);
    statistics->cycles += idle;
    statistics->dispatch_histogram[0] += idle;
    statistics->issue_histogram[0] += idle;
    statistics->retire_histogram[0] += idle;
    statistics->slots += (double)(idle * width);
    statistics->top_down[SLOT_CORE] += (double)(idle * width);
    for (int size = 0; size < SIZE_COUNT; size++)
        outcome->needs[size] = MAX(outcome->needs[size], first->needs[size]);
}

/* Listeners hear one unbroken run. Otherwise the steady state is measured, and scaled. */
static Outcome run_missing_loop(const Loaded *loaded, const RunOptions *options,
                                const Warming *warming)
{
    const int64_t measured = warming->events.instructions / loaded->kernel->count;
    const bool is_scaled = options->iterations != ITERATIONS_STEADY && !options->listener_count;
    const int64_t iterations = is_scaled ? options->iterations : measured;
    RunOptions once = {.iterations = 1, .histogram_bins = options->histogram_bins};
    const Outcome first =
        is_scaled ? *simulator_run(loaded->simulator, loaded->sizes, &once) : (Outcome){0};

    g_autofree int64_t *cycles = g_new0(int64_t, warming->windows->len);
    StretchSource source = {.next = next_stretch};
    for (;; source.is_large = true) {
        source.context = &(Feed){warming->windows, .cycles = cycles};
        if (simulator_run_stretches(loaded->simulator, loaded->sizes, options, &source))
            break;
    }
    Outcome outcome = *simulator_weigh(loaded->simulator, iterations, iterations, measured);
    if (outcome.failure)
        return outcome;
    if (is_scaled)
        add_first_iteration(&outcome, &first, loaded->sizes[SIZE_DISPATCH_WIDTH]);
    report_caches(&outcome.statistics, loaded->machine, &warming->events.caches,
                  (double)iterations / (double)measured);
    if (!options->listener_count)
        outcome.statistics.cycles_error =
            (double)outcome.statistics.cycles *
            sampling_error((const DetailedWindow *)warming->windows->data, warming->windows->len,
                           &warming->events, cycles);
    return outcome;
}

static Warming *warming_of_loop(KernelRunner *runner, const Loaded *loaded,
                                const RunOptions *options)
{
    const Kernel *kernel = loaded->kernel;
    const Mechanisms *mechanisms = &loaded->machine->mechanisms;
    if (!options->listener_count)
        return warming_store_get(runner->loops, kernel, mechanisms, warm_loop, options->stop, true);
    const int64_t iterations =
        options->iterations == ITERATIONS_STEADY
            ? STEADY_HEARD_INSTRUCTIONS / kernel->count
            : MIN(options->iterations, MOST_HEARD_INSTRUCTIONS / kernel->count);
    return warm_first_iterations(kernel, mechanisms, MAX(iterations, 1));
}

/* A loop's code is always at hand, and its branches are always predicted. */
static void count_loop_events(Statistics *statistics, const Loaded *loaded)
{
    const Kernel *kernel = loaded->kernel;
    if (loaded->machine->mechanisms.caches[CACHE_L1D].size)
        statistics->cache_accesses[CACHE_L1D] = statistics->iterations * count_accesses(kernel);
    for (int i = 0; i < kernel->count; i++)
        statistics->branches +=
            is_branch(kernel->instructions[i].operation) * statistics->iterations;
}

const Outcome *run_kernel(KernelRunner *runner, const Loaded *loaded, const RunOptions *options,
                          const SiteProfile *profile)
{
    if (loaded->kernel->program) {
        g_clear_pointer(&runner->program_run, program_run_release);
        runner->program_run = run_program(loaded, options, profile);
        return program_run_outcome(runner->program_run);
    }
    const bool has_footprint = loaded->machine->mechanisms.footprint && !loaded->machine->in_order;
    if (!has_footprint && !options->counts_misses)
        return simulator_run(loaded->simulator, loaded->sizes, options);
    g_autoptr(Warming) warming = has_footprint ? warming_of_loop(runner, loaded, options) : NULL;
    if (warming && warming->failure) {
        runner->outcome = failed_outcome(warming->failure);
        return &runner->outcome;
    }
    runner->outcome = warming && warming->windows->len
                          ? run_missing_loop(loaded, options, warming)
                          : *simulator_run(loaded->simulator, loaded->sizes, options);
    count_loop_events(&runner->outcome.statistics, loaded);
    return &runner->outcome;
}
