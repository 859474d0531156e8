#include "sweep/runner.h"

#include <omp.h>

#include "sweep/builder.h"
#include "sweep/queue.h"

enum { BATCH_TIME = 500 }; /* microseconds */

enum {
    MAX_BATCH_ROWS = 1024,
    MAX_UNSAVED_BYTES = 32 << 20,
    CACHE_BYTES = 128 << 20, /* shared out among the threads */
    MIN_CACHE_BYTES = 4 << 20
};

typedef struct {
    const Sweep *sweep;
    Output *output;
    const RunSettings *settings;
    Queue *queue;
    bool has_recordings;
    int64_t total; /* of the rows that count as progress */
    _Atomic int64_t done;

    GMutex housekeeping; /* held by the thread that saves or reports */
    _Atomic int64_t save_due;
    _Atomic int64_t progress_due;

    atomic_bool abandoned;
    GError *error;
} Run;

typedef struct {
    Run *run;
    BlockBuilder *builder;
    int64_t block_due;
    int64_t counts[ROW_STOPPED]; /* by RowSource */
} Worker;

/* Takes the error. */
static void abandon(Run *run, GError *error)
{
    if (atomic_exchange(&run->abandoned, true))
        g_clear_error(&error);
    else
        run->error = error;
}

static bool must_stop(const Run *run)
{
    return *run->settings->stop || run->abandoned;
}

static void save(Run *run)
{
    GError *error = NULL;
    if (output_finished_elsewhere(run->output) || !output_save(run->output, &error))
        abandon(run, error);
    run->save_due = g_get_monotonic_time() + run->settings->save_interval;
}

static void hand_in_block(Worker *worker)
{
    Run *run = worker->run;
    RowBlock block;
    worker->block_due = g_get_monotonic_time() + run->settings->save_interval;
    if (!builder_take(worker->builder, &block) ||
        output_add(run->output, block) < MAX_UNSAVED_BYTES)
        return;
    /* Waiting here keeps memory bounded when the disk is slower than the simulations. */
    g_mutex_lock(&run->housekeeping);
    if (output_unsaved_bytes(run->output) >= MAX_UNSAVED_BYTES && !run->abandoned)
        save(run);
    g_mutex_unlock(&run->housekeeping);
}

static void do_housekeeping(Worker *worker, int64_t now)
{
    Run *run = worker->run;
    if (now >= worker->block_due)
        hand_in_block(worker);
    if (now < MIN(run->progress_due, run->save_due) || !g_mutex_trylock(&run->housekeeping))
        return;
    run->progress_due = now + PROGRESS_INTERVAL;
    if (run->settings->progress)
        run->settings->progress(run->settings->context, run->done, run->total);
    if (now >= run->save_due)
        save(run);
    g_mutex_unlock(&run->housekeeping);
}

/* A recording takes so much longer than a loop that only its rows tell how far a run has come. */
static bool counts_as_progress(const Run *run, int series_index)
{
    const RowSeries *series = &output_layout(run->output)->series[series_index];
    if (!run->has_recordings)
        return series->section == SECTION_POINTS;
    if (series->section == SECTION_CURVES && run->sweep->study->method == METHOD_ONE_AT_A_TIME)
        return false; /* They repeat the points. */
    return series->section != SECTION_DESIGN &&
           description_is_recording(run->sweep->description, series->kernel);
}

static void run_batch(Worker *worker, RowRange batch)
{
    Run *run = worker->run;
    if (!builder_continues(worker->builder, batch.series, batch.first)) {
        hand_in_block(worker);
        builder_start(worker->builder, batch.series, batch.first);
    }
    bool points = output_layout(run->output)->series[batch.series].section == SECTION_POINTS;
    for (int64_t row = batch.first; row < batch.end; row++) {
        GError *error = NULL;
        RowSource source = builder_add(worker->builder, &error);
        if (source == ROW_FAILED)
            abandon(run, error);
        if (source == ROW_FAILED || source == ROW_STOPPED)
            return;
        worker->counts[source] += points;
        if (source == ROW_REUSED)
            continue;
        /* One simulation may be long, so the end of the batch is too late. */
        if (must_stop(run))
            return;
        if (row + 1 < batch.end)
            do_housekeeping(worker, g_get_monotonic_time());
    }
    if (counts_as_progress(run, batch.series))
        run->done += batch.end - batch.first;
}

/* Batches grow until the queue's lock costs nothing, and stay short enough to share the end. */
static void work(Worker *worker)
{
    Run *run = worker->run;
    int rows = 1;
    int64_t start = g_get_monotonic_time();
    RowRange batch;
    while (!must_stop(run) && queue_take(run->queue, omp_get_thread_num(), rows, &batch)) {
        run_batch(worker, batch);
        int64_t now = g_get_monotonic_time();
        do_housekeeping(worker, now);
        rows = now - start < BATCH_TIME ? MIN(2 * rows, MAX_BATCH_ROWS) : MAX(rows / 2, 1);
        start = now;
    }
    hand_in_block(worker);
}

bool run_ranges(const Sweep *sweep, Output *output, const GArray *ranges,
                const RunSettings *settings, SimulationCounts *counts, GError **error)
{
    const RowLayout *layout = output_layout(output);
    g_autoptr(Queue) queue = queue_new(layout, ranges, settings->threads);
    Run run = {.sweep = sweep,
               .output = output,
               .settings = settings,
               .queue = queue,
               .has_recordings = description_has_recordings(sweep->description),
               .save_due = g_get_monotonic_time() + settings->save_interval};
    for (guint i = 0; i < ranges->len; i++) {
        const RowRange *range = &g_array_index(ranges, RowRange, i);
        run.total += counts_as_progress(&run, range->series) ? range->end - range->first : 0;
    }
    g_mutex_init(&run.housekeeping);
    size_t memory = MAX(CACHE_BYTES / settings->threads, MIN_CACHE_BYTES);
#pragma omp parallel num_threads(settings->threads)
    {
        g_autoptr(BlockBuilder) builder =
            builder_new(sweep, layout, settings->shortcuts, memory, settings->stop);
        Worker worker = {.run = &run, .builder = builder};
        work(&worker);
#pragma omp critical(counts)
        {
            counts->simulated += worker.counts[ROW_SIMULATED];
            counts->extrapolated += worker.counts[ROW_EXTRAPOLATED];
            counts->reused += worker.counts[ROW_REUSED];
        }
    }
    g_mutex_clear(&run.housekeeping);
    if (!run.error || output_finished_elsewhere(output)) {
        g_clear_error(&run.error);
        return true;
    }
    g_propagate_error(error, run.error);
    return false;
}
