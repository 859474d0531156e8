/* The instruction source that repeats a kernel without end. */
#ifndef MCA_SWEEP_SIM_LOOP_H
#define MCA_SWEEP_SIM_LOOP_H

#include "sim/plan.h"
#include "sim/source.h"

InstructionSource loop_source(Plan *plan, Arena *arena);

/* One for each of the kernel's instructions, as they follow each other in a loop. */
Fetch *describe_fetches(const Plan *plan, Arena *arena);

#endif
