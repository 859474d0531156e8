/* Parameters that other ones keep from acting. */
#ifndef MCA_SWEEP_MODEL_PREREQUISITES_H
#define MCA_SWEEP_MODEL_PREREQUISITES_H

#include "model/apply.h"

/* Adds a warning if the machine or its other values keep the parameter from acting. `varies` is
 * NULL, or tells for each ParameterKind whether points change it. */
void warn_of_prerequisite(const Parameter *parameter, const Machine *machine, const bool *varies,
                          GPtrArray *warnings);

/* Why a parameter of the caches or the branches has nothing to act on, or NULL. */
const char *lack_of_misses(const Parameter *parameter, const Machine *machine, const bool *varies);

/* Adds a warning if a generated setting, such as a model's or calibrate's, takes precedence over
 * the parameter. */
void warn_if_overruled(const Parameter *parameter, const Machine *machine, const Setting *settings,
                       int setting_count, const Kernel *const *kernels, int kernel_count,
                       GPtrArray *warnings);

#endif
