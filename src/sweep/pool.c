#include "sweep/pool.h"

#include <math.h>
#include <omp.h>
#include <time.h>

#include "sweep/reuse.h"

/* On a busy host, threads take longer to meet than work of fewer microseconds takes alone. */
enum { LEAST_SHARED_TIME = 1000 };

enum {
    CACHE_BYTES = 256 << 20, /* shared out among the experiments */
    ANSWER_BYTES = 80,       /* with the allocator's overhead */
    CHUNKS_PER_THREAD = 32,
    MAX_CHUNK = 256
};

typedef struct {
    double cycles;
    void *row;
} Answer;

typedef struct {
    Experiment experiment;
    GMutex lock;
    ReuseCache *cache;
    GPtrArray *answers; /* that the cache points to */
    size_t answer_bytes;
} SharedCache;

struct EvaluatorPool {
    SharedCache *caches; /* by experiment */
    int count;
    RunOptions options;
    RunOptions recording_options;
    RowRecorder record;
    const void *context;
    GPtrArray *evaluators;  /* by thread */
    double simulation_time; /* a running mean, in microseconds; infinite until it is known */
    _Atomic int64_t simulated, extrapolated, reused;
    _Atomic size_t bytes;
};

static void answer_free(void *pointer)
{
    Answer *answer = pointer;
    g_clear_pointer(&answer->row, g_atomic_rc_box_release);
    g_free(answer);
}

EvaluatorPool *pool_new(const Experiment *experiments, int count, RunOptions options,
                        RowRecorder record, const void *context)
{
    EvaluatorPool *pool = g_new(EvaluatorPool, 1);
    *pool = (EvaluatorPool){.caches = g_new0(SharedCache, count),
                            .count = count,
                            .options = options,
                            .recording_options = options,
                            .record = record,
                            .context = context,
                            .evaluators =
                                g_ptr_array_new_with_free_func((GDestroyNotify)evaluator_free),
                            .simulation_time = INFINITY};
    for (int i = 0; i < count; i++) {
        SharedCache *shared = &pool->caches[i];
        shared->experiment = experiments[i];
        g_mutex_init(&shared->lock);
        shared->cache = reuse_cache_new(experiments[i].columns, experiments[i].column_count, false);
        shared->answers = g_ptr_array_new_with_free_func(answer_free);
    }
    return pool;
}

EvaluatorPool *pool_of_study(const Study *study, const Kernel *const *kernels, int count,
                             RunOptions options, RowRecorder record, const void *context)
{
    g_autofree Experiment *experiments = g_new(Experiment, count);
    for (int i = 0; i < count; i++)
        experiments[i] = study_experiment(study, kernels[i]);
    options.iterations = study->iterations;
    return pool_new(experiments, count, options, record, context);
}

void pool_prepare_recordings(EvaluatorPool *pool, int histogram_bins, bool top_down)
{
    pool->recording_options.histogram_bins = histogram_bins;
    pool->recording_options.top_down = top_down;
}

void pool_free(EvaluatorPool *pool)
{
    for (int i = 0; i < pool->count; i++) {
        g_mutex_clear(&pool->caches[i].lock);
        reuse_cache_free(pool->caches[i].cache);
        g_ptr_array_unref(pool->caches[i].answers);
    }
    g_ptr_array_unref(pool->evaluators);
    g_free(pool->caches);
    g_free(pool);
}

SimulationCounts pool_counts(const EvaluatorPool *pool)
{
    return (SimulationCounts){pool->simulated, pool->extrapolated, pool->reused};
}

size_t pool_bytes(const EvaluatorPool *pool)
{
    return pool->bytes;
}

static void *share_row(void *row)
{
    return row ? g_atomic_rc_box_acquire(row) : NULL;
}

/* Returns whether the query has its answer without a simulation. */
static bool look_up(EvaluatorPool *pool, Query *query, const RunSettings *settings)
{
    if (query->cycles != 0 || !query->point || !settings->shortcuts)
        return query->cycles != 0;
    SharedCache *shared = &pool->caches[query->experiment];
    g_mutex_lock(&shared->lock);
    const Answer *answer = reuse_cache_find(shared->cache, query->point);
    if (answer) {
        query->cycles = answer->cycles;
        query->row = share_row(answer->row);
        pool->reused++;
    }
    g_mutex_unlock(&shared->lock);
    return answer != NULL;
}

static size_t bytes_of(const SharedCache *shared)
{
    return shared->answers->len ? shared->answer_bytes + reuse_cache_bytes(shared->cache) : 0;
}

/* When the pool is full, a cache that has more than its share starts afresh. */
static void keep(EvaluatorPool *pool, const Query *query, const Outcome *outcome)
{
    SharedCache *shared = &pool->caches[query->experiment];
    Answer *answer = g_memdup2(&(Answer){query->cycles, share_row(query->row)}, sizeof *answer);
    g_mutex_lock(&shared->lock);
    size_t before = bytes_of(shared);
    if (pool->bytes > CACHE_BYTES && before > (size_t)(CACHE_BYTES / pool->count)) {
        reuse_cache_clear(shared->cache);
        g_ptr_array_set_size(shared->answers, 0);
        shared->answer_bytes = 0;
    }
    g_ptr_array_add(shared->answers, answer);
    shared->answer_bytes += ANSWER_BYTES + (query->row ? g_atomic_rc_box_get_size(query->row) : 0);
    reuse_cache_add(shared->cache, query->point, outcome->needs, answer);
    pool->bytes += bytes_of(shared) - before;
    g_mutex_unlock(&shared->lock);
}

/* Leaves the query unanswered if the run is stopped or ends the work. */
static Failure simulate(EvaluatorPool *pool, int thread, Query *query, const RunSettings *settings)
{
    const Experiment *experiment = &pool->caches[query->experiment].experiment;
    const Outcome *outcome =
        evaluate_point(pool->evaluators->pdata[thread], experiment, query->point,
                       experiment->kernel->program ? &pool->recording_options : &pool->options);
    if (outcome->failure == FAILURE_STOPPED || ends_the_work(outcome->failure))
        return outcome->failure;
    query->cycles = outcome_cycles_per_iteration(outcome);
    if (pool->record)
        query->row = pool->record(pool->context, query, &outcome->statistics);
    if (!outcome->failure && query->point && settings->shortcuts)
        keep(pool, query, outcome);
    ++*(outcome->extrapolated ? &pool->extrapolated : &pool->simulated);
    return outcome->failure;
}

/* One call of pool_answer. */
typedef struct {
    Query *queries;
    int64_t count;
    const RunSettings *settings;
    int64_t chunk;
    _Atomic int64_t next;
    _Atomic int64_t microseconds; /* of processor time, over all threads */
    const Query *_Atomic failed;
    _Atomic Failure failure;
} Work;

static bool is_stopped(const Work *work)
{
    return work->failed || (work->settings->stop && *work->settings->stop);
}

static int64_t thread_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static void take_part(EvaluatorPool *pool, Work *work, int thread)
{
    const RunSettings *settings = work->settings;
    bool reports = thread == 0 && settings->progress;
    int64_t start = thread_microseconds(), due = g_get_monotonic_time() + PROGRESS_INTERVAL;
    int64_t first;
    while (!is_stopped(work) && (first = atomic_fetch_add(&work->next, work->chunk)) < work->count)
        for (int64_t i = first; i < MIN(first + work->chunk, work->count); i++) {
            Query *query = &work->queries[i];
            if (is_stopped(work) || look_up(pool, query, settings))
                continue;
            const Failure failure = simulate(pool, thread, query, settings);
            if (ends_the_work(failure)) {
                work->failure = failure;
                work->failed = query;
            }
            if (reports && g_get_monotonic_time() >= due) {
                settings->progress(settings->context, i + 1, work->count);
                due = g_get_monotonic_time() + PROGRESS_INTERVAL;
            }
        }
    work->microseconds += thread_microseconds() - start;
}

static void share_out(EvaluatorPool *pool, Work *work)
{
    int64_t left = work->count - work->next, before = pool->simulated + pool->extrapolated;
    bool is_long = (double)left * pool->simulation_time > LEAST_SHARED_TIME;
    int threads = is_long && left > 1 ? MAX(work->settings->threads, 1) : 1;
    work->chunk = CLAMP(left / threads / CHUNKS_PER_THREAD, 1, MAX_CHUNK);
    while (pool->evaluators->len < (guint)threads)
        g_ptr_array_add(pool->evaluators, evaluator_new());
#pragma omp parallel num_threads(threads)
    take_part(pool, work, omp_get_thread_num());
    int64_t runs = pool->simulated + pool->extrapolated - before;
    double mean = (double)work->microseconds / (double)MAX(runs, 1);
    pool->simulation_time =
        isinf(pool->simulation_time) ? mean : (3 * pool->simulation_time + mean) / 4;
}

bool pool_answer(EvaluatorPool *pool, Query *queries, int64_t count, const RunSettings *settings,
                 GError **error)
{
    pool->options.extrapolate = pool->recording_options.extrapolate = settings->shortcuts;
    pool->options.stop = pool->recording_options.stop = settings->stop;
    int64_t first = 0;
    while (first < count && look_up(pool, &queries[first], settings))
        first++;
    Work work = {queries, count, settings, .next = first};
    if (first < count)
        share_out(pool, &work);
    const Query *failed = work.failed;
    if (failed)
        return fail_for_good(pool->caches[failed->experiment].experiment.kernel, work.failure,
                             error);
    return !is_stopped(&work) || fail(error, ERROR_STOPPED, "the simulations were stopped");
}
