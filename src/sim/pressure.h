/* Bottleneck samples of the out-of-order pipeline. */
#ifndef MCA_SWEEP_SIM_PRESSURE_H
#define MCA_SWEEP_SIM_PRESSURE_H

#include "sim/state.h"

/* Before an instance issues: what keeps those that rank before it. */
void note_passed_over(Simulator *simulator, const RobEntry *chosen);

/* After issue: what keeps the instances that are left ready, or were passed over. */
ResourceMask note_blocked_instances(Simulator *simulator);

/* After dispatch. `first_new` is the sequence number at which it began in this cycle. */
void sample_pressure(Simulator *simulator, ResourceMask blocked, int64_t first_new);

#endif
