/* The most floating-point operations that a study's baseline can do in a cycle. */
#ifndef MCA_SWEEP_STUDY_PEAK_H
#define MCA_SWEEP_STUDY_PEAK_H

#include "sweep/sweep.h"
#include "llvm/bridge.h"

/* For each kernel, at the precision of most of its own; NaN if it has none. Free with g_free. */
double *find_peak_flops(Target *target, const Sweep *sweep);

#endif
