#include "replay/program_run.h"

#include <string.h>

#include "replay/program_windows.h"
#include "replay/weights.h"

enum { MOST_KEPT_RUNS = 4096 }; /* then all are forgotten */

/* Windows run a little fast, as their lead-in does not build up every backlog. With ten times the
 * windows, that is still about half of this. */
static const double LEAD_IN_ERROR = 0.002;

/* What Program.shared holds. */
typedef struct {
    WarmingStore *warmings;
    GMutex lock;
    GHashTable *runs; /* by Loaded.identity */
} Shared;

struct ProgramRun {
    GMutex lock;
    GCond ended;
    bool is_over;
    int workers;        /* that are still simulating */
    GPtrArray *waiting; /* the simulators of the others */
    bool is_large;      /* as in StretchSource */
    bool must_be_large;

    int64_t next;    /* window */
    int64_t *cycles; /* by window, if they are kept */
    Pass *pass;      /* if they are not */

    Outcome outcome; /* it owns the histograms */
};

/* One thread's part in a run. */
typedef struct {
    ProgramRun *run;
    const Loaded *loaded;
    const RunOptions *options;
    const SiteProfile *profile;
    ProgramWindows kept;
    DetailedWindow passing;
    const DetailedWindow *last; /* that it took */
    int64_t *retire_cycles;     /* of that one, for a profile */
} Worker;

static ProgramRun *run_new(void)
{
    ProgramRun *run = g_atomic_rc_box_new0(ProgramRun);
    g_mutex_init(&run->lock);
    g_cond_init(&run->ended);
    run->waiting = g_ptr_array_new();
    return run;
}

static void run_clear(void *pointer)
{
    ProgramRun *run = pointer;
    g_free(run->outcome.statistics.dispatch_histogram);
    g_free(run->outcome.statistics.issue_histogram);
    g_free(run->outcome.statistics.retire_histogram);
    g_ptr_array_unref(run->waiting);
    g_cond_clear(&run->ended);
    g_mutex_clear(&run->lock);
}

void program_run_release(ProgramRun *run)
{
    g_atomic_rc_box_release_full(run, run_clear);
}

const Outcome *program_run_outcome(const ProgramRun *run)
{
    return &run->outcome;
}

static void shared_free(void *pointer)
{
    Shared *shared = pointer;
    g_hash_table_unref(shared->runs);
    warming_store_free(shared->warmings);
    g_mutex_clear(&shared->lock);
    g_free(shared);
}

static Shared *shared_of(Program *program)
{
    if (g_once_init_enter(&program->shared)) {
        Shared *shared = g_new(Shared, 1);
        shared->warmings = warming_store_new(true);
        g_mutex_init(&shared->lock);
        shared->runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                             (GDestroyNotify)program_run_release);
        program->free_shared = shared_free;
        g_once_init_leave(&program->shared, shared);
    }
    return program->shared;
}

/* The wait for the instruction after a branch that stopped the front end is that branch's. */
static void charge_cycles(const Worker *worker)
{
    const DetailedWindow *window = worker->last;
    for (int64_t place = window->path.first; place < window->path.end; place++) {
        const int64_t waited =
            worker->retire_cycles[place] - (place ? worker->retire_cycles[place - 1] : -1);
        const bool follows_stop =
            place && window->misses.marks[place] & (GATE_MISPREDICT | GATE_TARGET);
        worker->profile->cycles[window->sites[place - follows_stop]] +=
            (double)waited * (double)window->weight / WEIGHT_ONE;
    }
}

/* NULL if there are no more. */
static const DetailedWindow *take_window(Worker *worker, int64_t **cycles)
{
    ProgramRun *run = worker->run;
    const Loaded *loaded = worker->loaded;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    if (keeps_windows(loaded->kernel->program)) {
        if (run->next >= worker->kept.count)
            return NULL;
        run->cycles = run->cycles ? run->cycles : g_new0(int64_t, worker->kept.count);
        *cycles = &run->cycles[run->next];
        return &worker->kept.windows[run->next++];
    }
    if (!run->pass)
        run->pass =
            pass_new(loaded->kernel, &loaded->machine->mechanisms, PASS_BOTH,
                     worker->profile ? worker->profile->events : NULL, worker->options->stop);
    if (!pass_next_window(run->pass, &worker->passing))
        return NULL;
    worker->passing.weight = WEIGHT_ONE;
    return &worker->passing;
}

static bool next_stretch(void *context, Stretch *stretch)
{
    Worker *worker = context;
    if (worker->profile && worker->last)
        charge_cycles(worker);
    window_clear(&worker->passing);
    int64_t *cycles = NULL;
    const DetailedWindow *window = worker->last = take_window(worker, &cycles);
    if (!window)
        return false;
    if (worker->profile)
        worker->retire_cycles = g_renew(int64_t, worker->retire_cycles, window->path.count);
    *stretch =
        (Stretch){&window->path, &window->misses, window->weight, cycles, worker->retire_cycles};
    return true;
}

static Outcome weigh(const Worker *worker)
{
    const ProgramRun *run = worker->run;
    const Loaded *loaded = worker->loaded;
    const Failure failure = run->pass ? pass_failure(run->pass) : worker->kept.failure;
    if (failure)
        return failed_outcome(failure);
    for (guint i = 0; i < run->waiting->len; i++)
        simulator_merge(loaded->simulator, run->waiting->pdata[i]);
    Outcome outcome = *simulator_weigh(loaded->simulator, 1, 1, WEIGHT_ONE);
    Statistics *statistics = &outcome.statistics;
    int64_t **histograms[] = {&statistics->dispatch_histogram, &statistics->issue_histogram,
                              &statistics->retire_histogram};
    for (size_t h = 0; h < G_N_ELEMENTS(histograms); h++)
        *histograms[h] = g_memdup2(*histograms[h], statistics->histogram_bins * sizeof(int64_t));
    if (outcome.failure)
        return outcome;

    const EventCounts events = run->pass ? pass_events(run->pass) : worker->kept.events;
    report_caches(statistics, loaded->machine, &events.caches, 1);
    statistics->branches = events.branches;
    statistics->mispredicts = events.mispredicts;
    if (sampled_windows(loaded->kernel->program))
        statistics->cycles_error =
            (double)statistics->cycles *
            (sampling_error(worker->kept.windows, worker->kept.count, &events, run->cycles) +
             LEAD_IN_ERROR);
    return outcome;
}

/* The last thread to run out of windows ends the run, and the others wait for it. */
static void take_part(ProgramRun *run, const Loaded *loaded, const RunOptions *options,
                      const SiteProfile *profile)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    if (run->is_over)
        return;
    run->workers++;
    g_mutex_unlock(&run->lock);
    Program *program = loaded->kernel->program;
    Worker worker = {run, loaded, options, .profile = profile};
    if (keeps_windows(program))
        worker.kept = program_windows(shared_of(program)->warmings, loaded->kernel,
                                      &loaded->machine->mechanisms,
                                      profile ? profile->events : NULL, options->stop);
    const bool fits =
        simulator_run_stretches(loaded->simulator, loaded->sizes, options,
                                &(StretchSource){next_stretch, &worker, run->is_large});
    g_mutex_lock(&run->lock);
    run->must_be_large |= !fits;
    if (--run->workers > 0) {
        g_ptr_array_add(run->waiting, loaded->simulator);
    } else {
        run->outcome = weigh(&worker);
        run->is_over = true;
        g_clear_pointer(&run->pass, pass_free);
        g_clear_pointer(&run->cycles, g_free);
        g_cond_broadcast(&run->ended);
    }
    while (!run->is_over)
        g_cond_wait(&run->ended, &run->lock);
    program_windows_clear(&worker.kept);
    window_clear(&worker.passing);
    g_free(worker.retire_cycles);
}

static ProgramRun *find_run(Shared *shared, const char *identity)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
    ProgramRun *run = g_hash_table_lookup(shared->runs, identity);
    if (!run) {
        if (g_hash_table_size(shared->runs) == MOST_KEPT_RUNS)
            g_hash_table_remove_all(shared->runs);
        run = run_new();
        g_hash_table_insert(shared->runs, g_strdup(identity), run);
    }
    return g_atomic_rc_box_acquire(run);
}

static void clear_profile(const Program *program, const SiteProfile *profile)
{
    const size_t sites = program->first_sites[program->recording->block_count];
    memset(profile->cycles, 0, sites * sizeof *profile->cycles);
    memset(profile->events, 0, sites * sizeof *profile->events);
}

ProgramRun *run_program(const Loaded *loaded, const RunOptions *options, const SiteProfile *profile)
{
    Shared *shared = shared_of(loaded->kernel->program);
    RunOptions once = *options;
    once.iterations = 1;
    once.listener_count = 0;
    ProgramRun *run = loaded->identity ? find_run(shared, loaded->identity) : run_new();
    take_part(run, loaded, &once, profile);
    if (run->outcome.failure && loaded->identity) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
        g_hash_table_remove(shared->runs, loaded->identity);
    }
    if (!run->must_be_large)
        return run;
    program_run_release(run);
    if (profile)
        clear_profile(loaded->kernel->program, profile);
    run = run_new();
    run->is_large = true;
    take_part(run, loaded, &once, profile);
    return run;
}
