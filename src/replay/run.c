#include "replay/run.h"

#include <math.h>

#include "replay/footprint.h"
#include "replay/streams.h"
#include "replay/weights.h"
#include "sim/warming/branch_predictor.h"

enum {
    MOST_KEPT_INSTRUCTIONS =
        8 << 20, /* a longer program that is run whole is read for each point */
    MOST_HEARD_INSTRUCTIONS = 4 << 20,
    STEADY_HEARD_INSTRUCTIONS = 1 << 17
};

struct KernelRunner {
    WarmingStore *loops;
    Outcome outcome;
};

/* Hands the simulator the windows of a warming, or else those of a pass as it goes. */
typedef struct {
    const Loaded *loaded;
    const RunOptions *options;
    const SiteProfile *profile;
    const Warming *warming;
    int64_t *cycles; /* by window of the warming */

    Pass *pass;
    DetailedWindow passing;

    const DetailedWindow *last; /* that was handed out */
    int64_t *retire_cycles;     /* of that one, for a profile */
} Feed;

KernelRunner *kernel_runner_new(void)
{
    KernelRunner *runner = g_new(KernelRunner, 1);
    runner->loops = warming_store_new(false);
    return runner;
}

void kernel_runner_free(KernelRunner *runner)
{
    warming_store_free(runner->loops);
    g_free(runner);
}

static DetailedWindow *windows_of(const Warming *warming)
{
    return (DetailedWindow *)warming->windows->data;
}

/* The wait for the instruction after a branch that stopped the front end is that branch's. */
static void charge_cycles(const Feed *feed)
{
    const DetailedWindow *window = feed->last;
    for (int64_t place = window->path.first; place < window->path.end; place++) {
        const int64_t waited =
            feed->retire_cycles[place] - (place ? feed->retire_cycles[place - 1] : -1);
        const bool follows_stop =
            place && window->misses.marks[place] & (GATE_MISPREDICT | GATE_TARGET);
        feed->profile->cycles[window->sites[place - follows_stop]] +=
            (double)waited * (double)window->weight / WEIGHT_ONE;
    }
}

static void start_over(Feed *feed)
{
    const Kernel *kernel = feed->loaded->kernel;
    if (feed->profile) {
        const Program *program = kernel->program;
        const size_t sites = program->first_sites[program->recording->block_count];
        memset(feed->profile->cycles, 0, sites * sizeof(double));
        if (!feed->warming)
            memset(feed->profile->events, 0, sites * sizeof(SiteEvents));
    }
    g_clear_pointer(&feed->pass, pass_free);
    if (!feed->warming)
        feed->pass = pass_new(kernel, &feed->loaded->machine->mechanisms,
                              feed->profile ? feed->profile->events : NULL, feed->options->stop);
}

static bool stretch_at(void *context, int64_t index, Stretch *stretch)
{
    Feed *feed = context;
    if (index == 0)
        start_over(feed);
    else if (feed->profile)
        charge_cycles(feed);
    window_clear(&feed->passing);
    if (feed->warming ? index == feed->warming->windows->len
                      : !pass_next_window(feed->pass, &feed->passing))
        return false;
    feed->passing.weight = WEIGHT_ONE;
    const DetailedWindow *window =
        feed->warming ? &windows_of(feed->warming)[index] : &feed->passing;
    feed->last = window;
    if (feed->profile)
        feed->retire_cycles = g_renew(int64_t, feed->retire_cycles, window->path.count);
    *stretch = (Stretch){&window->path, &window->misses, window->weight,
                         feed->warming ? &feed->cycles[index] : NULL, feed->retire_cycles};
    return true;
}

static void feed_clear(Feed *feed)
{
    g_clear_pointer(&feed->pass, pass_free);
    window_clear(&feed->passing);
    g_free(feed->cycles);
    g_free(feed->retire_cycles);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Feed, feed_clear)

static Outcome run_feed(Feed *feed, int64_t iterations, int64_t multiplier, int64_t divisor)
{
    const Loaded *loaded = feed->loaded;
    feed->cycles = feed->warming ? g_new0(int64_t, feed->warming->windows->len) : NULL;
    const RunSample sample = {stretch_at, feed, multiplier, divisor, iterations};
    return *simulator_run_sample(loaded->simulator, loaded->sizes, feed->options, &sample);
}

static Outcome failed(Failure failure)
{
    return (Outcome){
        .statistics.status = STATUS_INVALID, .failure = failure, .failed_instruction = -1};
}

/* A level that is absent has no accesses. */
static void report_caches(Statistics *statistics, const Machine *machine, const CacheCounts *counts,
                          double scale)
{
    for (int level = 0; level < CACHE_LEVELS; level++) {
        if (!machine->mechanisms.caches[level].size)
            continue;
        statistics->cache_accesses[level] = llround(scale * (double)counts->accesses[level]);
        statistics->cache_misses[level] = llround(scale * (double)counts->misses[level]);
    }
}

static Warming *warm_for_profile(const Kernel *kernel, const Mechanisms *geometry,
                                 SiteEvents *sites, const StopFlag *stop)
{
    Warming *warming = warming_new();
    g_autoptr(Pass) pass = pass_new(kernel, geometry, sites, stop);
    for (DetailedWindow window; pass_next_window(pass, &window);) {
        window.weight = WEIGHT_ONE;
        g_array_append_val(warming->windows, window);
    }
    warming->events = pass_events(pass);
    warming->failure = pass_failure(pass);
    if (!warming->failure && sampled_windows(kernel->program))
        weigh_windows(windows_of(warming), warming->windows->len, &warming->events);
    return warming;
}

static Warming *warm_program(const Kernel *kernel, const Mechanisms *geometry, const StopFlag *stop)
{
    return warm_for_profile(kernel, geometry, NULL, stop);
}

static WarmingStore *store_of(Program *program)
{
    if (g_once_init_enter(&program->shared)) {
        program->free_shared = (GDestroyNotify)warming_store_free;
        g_once_init_leave(&program->shared, warming_store_new(true));
    }
    return program->shared;
}

static Outcome run_program(const Loaded *loaded, RunOptions options, const SiteProfile *profile)
{
    Program *program = loaded->kernel->program;
    const Mechanisms *mechanisms = &loaded->machine->mechanisms;
    const bool is_sampled = sampled_windows(program);
    g_autoptr(Warming) warming =
        !is_sampled && program->executed > MOST_KEPT_INSTRUCTIONS ? NULL
        : profile ? warm_for_profile(loaded->kernel, mechanisms, profile->events, options.stop)
                  : warming_store_get(store_of(program), loaded->kernel, mechanisms, warm_program,
                                      options.stop);
    if (warming && warming->failure)
        return failed(warming->failure);

    options.iterations = 1;
    options.listener_count = 0;
    g_auto(Feed) feed = {loaded, &options, profile, .warming = warming};
    Outcome outcome = run_feed(&feed, 1, 1, WEIGHT_ONE);
    if (outcome.failure)
        return outcome;
    if (!warming && pass_failure(feed.pass))
        return failed(pass_failure(feed.pass));
    const EventCounts events = warming ? warming->events : pass_events(feed.pass);
    Statistics *statistics = &outcome.statistics;
    report_caches(statistics, loaded->machine, &events.caches, 1);
    statistics->branches = events.branches;
    statistics->mispredicts = events.mispredicts;
    if (is_sampled)
        statistics->cycles_error =
            (double)statistics->cycles *
            sampling_error(windows_of(warming), warming->windows->len, &events, feed.cycles);
    return outcome;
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

    g_auto(Feed) feed = {loaded, options, .warming = warming};
    Outcome outcome = run_feed(&feed, iterations, iterations, measured);
    if (outcome.failure)
        return outcome;
    if (is_scaled)
        add_first_iteration(&outcome, &first, loaded->sizes[SIZE_DISPATCH_WIDTH]);
    report_caches(&outcome.statistics, loaded->machine, &warming->events.caches,
                  (double)iterations / (double)measured);
    if (!options->listener_count)
        outcome.statistics.cycles_error = (double)outcome.statistics.cycles *
                                          sampling_error(windows_of(warming), warming->windows->len,
                                                         &warming->events, feed.cycles);
    return outcome;
}

static Warming *warming_of_loop(KernelRunner *runner, const Loaded *loaded,
                                const RunOptions *options)
{
    const Kernel *kernel = loaded->kernel;
    const Mechanisms *mechanisms = &loaded->machine->mechanisms;
    if (!options->listener_count)
        return warming_store_get(runner->loops, kernel, mechanisms, warm_loop, options->stop);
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
        runner->outcome = run_program(loaded, *options, profile);
        return &runner->outcome;
    }
    const bool has_footprint = loaded->machine->mechanisms.footprint && !loaded->machine->in_order;
    if (!has_footprint && !options->counts_misses)
        return simulator_run(loaded->simulator, loaded->sizes, options);
    g_autoptr(Warming) warming = has_footprint ? warming_of_loop(runner, loaded, options) : NULL;
    runner->outcome = warming && warming->windows->len
                          ? run_missing_loop(loaded, options, warming)
                          : *simulator_run(loaded->simulator, loaded->sizes, options);
    count_loop_events(&runner->outcome.statistics, loaded);
    return &runner->outcome;
}
