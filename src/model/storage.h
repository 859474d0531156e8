/* The bits that a machine's queues, register files, predictors and caches hold, by the formula of
 * docs/designs.md. It is no area: it leaves out logic, wires and ports. */
#ifndef MCA_SWEEP_MODEL_STORAGE_H
#define MCA_SWEEP_MODEL_STORAGE_H

#include "model/parameter.h"

/* `machine` is a changed copy of `stock`. An ideal cache or predictor counts as none. */
double storage_bits(const Machine *machine, const Machine *stock);

/* Whether the formula reads the parameter. */
bool takes_storage(const Parameter *parameter);

/* Whether "unlimited" makes the parameter's structure ideal, which no number of bits would. */
bool can_be_ideal(const Parameter *parameter);

/* Whether the resource's buffer is a scheduler, and not the model's load or store queue. */
bool is_scheduler_buffer(const Machine *machine, int resource);

#endif
