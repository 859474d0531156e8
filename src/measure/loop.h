/* Turns the body of a loop back into a loop whose trips the harness can count. */
#ifndef MCA_SWEEP_MEASURE_LOOP_H
#define MCA_SWEEP_MEASURE_LOOP_H

#include "measure/measure.h"

/* Ends the code with a decrement of a register that it leaves unused, and a branch to its start.
 * A last instruction that served only the original branch makes way for them. `body` is the code,
 * lowered for `machine`. False, with nothing changed, if no register is free. */
bool close_loop(HostCode *code, const Kernel *body, const Machine *machine, Looping *looping);

/* The iterations whose data fits in any first-level cache, or 0 if that is not known. */
int trips_within_cache(const Kernel *body);

/* That decrement, of the register with this encoding, and that branch. */
void append_loop_end(GByteArray *bytes, int counter);

#endif
