/* Simulates points for one thread. It keeps the last few lowerings loaded, since loading one costs
 * about as much as a short run. */
#ifndef MCA_SWEEP_SWEEP_EVALUATOR_H
#define MCA_SWEEP_SWEEP_EVALUATOR_H

#include "sim/simulator.h"
#include "sweep/sweep.h"

typedef struct Evaluator Evaluator;

Evaluator *evaluator_new(const Sweep *sweep);
void evaluator_free(Evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluator, evaluator_free)

/* A NULL point is the baseline. The outcome is valid until the next call. */
const Outcome *evaluate_point(Evaluator *evaluator, int kernel, const double *point,
                              const RunOptions *options);

#endif
