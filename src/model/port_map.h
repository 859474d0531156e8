/* Moves a kernel's work to other ports, as alu_ports, its like and then runs.PORT.X ask.
 *
 * The result is what a scheduling model with those ports would have listed. So the groups that the
 * model lacks are appended to the machine, which from then on belongs to that kernel. */
#ifndef MCA_SWEEP_MODEL_PORT_MAP_H
#define MCA_SWEEP_MODEL_PORT_MAP_H

#include "model/apply.h"

/* The entries that editing may need in an instruction's `uses`, and in its `model_uses`. */
int room_for_uses(const Instruction *stock);
int room_for_model_uses(const Instruction *stock);

/* `kernel` is a copy of `stock` with that much room, in which only timings have changed. */
void edit_ports(Kernel *kernel, const Kernel *stock, Machine *machine, const Setting *settings,
                int count);

#endif
