/* The one way from a point to its statistics: apply the settings, load the simulator, and run.
 * Sweeps, searches, fits, views and measurements all come through here. An evaluator serves one
 * thread; pool.h adds threads and reuse. */
#ifndef MCA_SWEEP_SWEEP_EVALUATOR_H
#define MCA_SWEEP_SWEEP_EVALUATOR_H

#include "config/study.h"
#include "sim/simulator.h"

/* A kernel on a baseline machine, and the parameters that points set. It owns nothing, and what it
 * points to must stay unchanged for as long as an evaluator that has seen it lives. */
typedef struct {
    const Machine *stock;
    const Kernel *kernel;    /* lowered for the stock machine */
    const Setting *settings; /* these make the baseline of the stock machine */
    int setting_count;
    const Column *columns;
    int column_count;
} Experiment;

Experiment study_experiment(const Study *study, const Kernel *kernel);

/* The options of a run of which only the steady cycles per iteration are wanted. */
extern const RunOptions STEADY_CYCLES;

typedef struct Evaluator Evaluator;

Evaluator *evaluator_new(void);
void evaluator_free(Evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluator, evaluator_free)

/* A point has a value for each column, and NULL is the baseline. The outcome is valid until the
 * next call. */
const Outcome *evaluate_point(Evaluator *evaluator, const Experiment *experiment,
                              const double *point, const RunOptions *options);

typedef struct SiteProfile SiteProfile; /* see replay/run.h */

/* The same for a recording, with what befell each of its sites. */
const Outcome *profile_point(Evaluator *evaluator, const Experiment *experiment,
                             const double *point, const RunOptions *options,
                             const SiteProfile *profile);

/* NAN if the run failed. */
double outcome_cycles_per_iteration(const Outcome *outcome);

/* Running out of memory or losing a recording is no property of a point, so it must never be
 * stored as one. */
static inline bool ends_the_work(Failure failure)
{
    return failure == FAILURE_OUT_OF_MEMORY || failure == FAILURE_UNREADABLE;
}

/* For such a failure. Sets the error and returns false. */
bool fail_for_good(const Kernel *kernel, Failure failure, GError **error);

#endif
