/* Opcodes that are timed alike, or take alike operands, are often wrong alike. Turned as one, they
 * pool their evidence, so that the rare ones among them are mended too. */
#ifndef MCA_SWEEP_FIT_FAMILY_H
#define MCA_SWEEP_FIT_FAMILY_H

#include "fit/knob.h"

/* Adds a knob with kin for each such set of the opcodes' knobs. They go first, so that one opcode's
 * own value overrides its family's. */
void add_families(GArray *knobs, const GPtrArray *kernels);

#endif
