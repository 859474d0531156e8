/* A kernel's role and work, as results and reports give them. */
#ifndef MCA_SWEEP_MODEL_ROLE_H
#define MCA_SWEEP_MODEL_ROLE_H

#include "model/kernel.h"

extern const char *const ROLE_NAMES[]; /* by LoopRole */

/* "" unless the kernel is a loop that was found in a function, and whose work was counted. */
const char *role_name(const Kernel *kernel);

/* With NaN for every count if its work was not counted. */
const Workload *workload_of(const Kernel *kernel);

#endif
