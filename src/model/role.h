/* How a loop's role is spelt in results and reports. */
#ifndef MCA_SWEEP_MODEL_ROLE_H
#define MCA_SWEEP_MODEL_ROLE_H

#include "model/kernel.h"

extern const char *const ROLE_NAMES[]; /* by LoopRole */

/* "" unless the kernel is a loop that was found in a function, and whose work was counted. */
const char *role_name(const Kernel *kernel);

#endif
