/* What the model makes of code under the conditions in which it is timed. */
#ifndef MCA_SWEEP_MEASURE_PREDICTION_H
#define MCA_SWEEP_MEASURE_PREDICTION_H

#include "model/apply.h"

/* A copy of the Settings without those of instructions that the kernel lacks. */
GArray *settings_for_kernel(const GArray *settings, const Kernel *kernel);

/* Steady cycles per iteration with these Settings, or NAN if the run fails. */
double predict_as_timed(const Machine *stock, const Kernel *kernel, const GArray *settings);

#endif
