/* Which of the mechanisms that LLVM's pipeline lacks are at work in a machine. */
#ifndef MCA_SWEEP_MODEL_MECHANISMS_H
#define MCA_SWEEP_MODEL_MECHANISMS_H

#include "model/machine.h"

/* The values with which the machine is LLVM's. Its basic timings must be known. */
Mechanisms stock_mechanisms(const Machine *machine);

/* Whether any mechanism differs from those. */
bool has_mechanisms(const Machine *machine);

/* Whether a mechanism counts the slots of the instructions that uops.X does not name anew. */
bool recounts_uops(const Machine *machine);

/* Whether anything can keep instructions from reaching dispatch. */
bool limits_front_end(const Mechanisms *mechanisms);

/* Whether the front end of a recording can be held up by a miss or by a branch. */
bool stops_front_end(const Mechanisms *mechanisms);

/* Whether its kernels have addresses for the caches to act on. */
static inline bool meets_memory(const Machine *machine)
{
    return machine->runs_recordings || machine->mechanisms.footprint;
}

#endif
