/* Answers lists of points in memory, on all threads. The threads share a reuse cache for each
 * experiment, which lasts from one list to the next. */
#ifndef MCA_SWEEP_SWEEP_POOL_H
#define MCA_SWEEP_SWEEP_POOL_H

#include "sweep/evaluator.h"
#include "sweep/settings.h"

typedef struct {
    int experiment;
    const double *point; /* NULL for the baseline */

    /* Cycles per iteration, or NAN where the run is stuck or invalid. It is 0 until the query is
     * answered, and a query that already has a value is passed over. */
    double cycles;
    void *row; /* if the pool records rows; release it with g_atomic_rc_box_release */
} Query;

/* Returns what is to be kept of a run besides its cycles, in a box from g_atomic_rc_box_alloc. */
typedef void *(*RowRecorder)(const void *context, const Query *query, const Statistics *statistics);

typedef struct EvaluatorPool EvaluatorPool;

/* Copies the experiments. `record` may be NULL. Of the options, `extrapolate` and `stop` come from
 * each call's settings. */
EvaluatorPool *pool_new(const Experiment *experiments, int count, RunOptions options,
                        RowRecorder record, const void *context);
EvaluatorPool *pool_of_study(const Study *study, const Kernel *const *kernels, int count,
                             RunOptions options, RowRecorder record, const void *context);

/* Runs recordings with the statistics that a sweep will ask of them, which then finds their runs
 * done. Loops keep the pool's own options. */
void pool_prepare_recordings(EvaluatorPool *pool, int histogram_bins, bool top_down);
void pool_free(EvaluatorPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EvaluatorPool, pool_free)

/* Reuse is best if the queries of one experiment are adjacent. Progress is reported on the calling
 * thread. Fails if memory runs out, or with ERROR_STOPPED; some queries may then have answers. */
bool pool_answer(EvaluatorPool *pool, Query *queries, int64_t count, const RunSettings *settings,
                 GError **error);

/* Of all the queries so far. */
SimulationCounts pool_counts(const EvaluatorPool *pool);

/* About how much memory the reuse caches take. */
size_t pool_bytes(const EvaluatorPool *pool);

#endif
