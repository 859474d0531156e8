/* Dependences worked out as instructions dispatch, with the detail that listeners and the pressure
 * samples need. The lean build of the pipeline uses the plan's edges instead. */
#ifndef MCA_SWEEP_SIM_DEPENDENCES_H
#define MCA_SWEEP_SIM_DEPENDENCES_H

#include "sim/state.h"

/* For the slot at the tail. */
void bind_dependences(Simulator *simulator, Slot *slot, const Renaming *renaming);

/* For each consumer of an instruction that has just issued. */
void resolve_link(Simulator *simulator, const Slot *producer, const Link *link);

Dependency memory_dependency(const SlotDetail *detail);

#endif
