/* Bottleneck samples of the out-of-order pipeline. */
#ifndef MCA_SWEEP_SIM_PRESSURE_H
#define MCA_SWEEP_SIM_PRESSURE_H

#include "sim/state.h"

/* After issue: what keeps the instructions that are left ready. */
ResourceMask note_blocked_instructions(Simulator *simulator);

/* After dispatch. `entered` counts the micro-ops that entered the scheduler, less those issued. */
void sample_pressure(Simulator *simulator, ResourceMask blocked, int64_t entered);

#endif
