/* Once its edges are made, an op's registers no longer matter. So the fast build lets one op stand
 * for all that differ in nothing else, and a large program's then fit in the host's cache. */
#ifndef MCA_SWEEP_SIM_REPLAY_TWINS_H
#define MCA_SWEEP_SIM_REPLAY_TWINS_H

#include "sim/plan.h"

/* For each op, the first that is like it. */
const Op **find_twins(const Plan *plan, Arena *arena);

#endif
