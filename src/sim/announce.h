/* What the observed build tells listeners. They hear of instructions, not of their parts. */
#ifndef MCA_SWEEP_SIM_ANNOUNCE_H
#define MCA_SWEEP_SIM_ANNOUNCE_H

#include "sim/execution.h"

void announce_dispatch(Simulator *simulator, const RobEntry *entry, const Renaming *renaming,
                       int slots);
void announce_carry(Simulator *simulator, int slots);

/* `failed` has a bit for each Stall whose check did. */
void announce_stall(Simulator *simulator, uint64_t failed);
void announce_ready(Simulator *simulator, const RobEntry *entry);
void announce_issue(Simulator *simulator, RobEntry *entry, const UnitUses *taken);
void announce_completions(Simulator *simulator, RobEntry *list);
void announce_retirement(Simulator *simulator, const RobEntry *entry);
void announce_cycle_end(Simulator *simulator, FrontEndLimit starved_by);

#endif
