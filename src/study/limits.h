/* Names what limits each kernel at the baseline. That takes a run's critical path, which no
 * statistic holds, so it is found before the sweep and stored with the study's description. */
#ifndef MCA_SWEEP_STUDY_LIMITS_H
#define MCA_SWEEP_STUDY_LIMITS_H

#include "sweep/sweep.h"

/* Whether its file holds them: for the top-down table, or to rank its variants or CPUs. */
bool needs_limits(const Sweep *sweep);

/* A text for each kernel, which is empty if the kernel does not run. Free with g_strfreev. */
GStrv baseline_limits(const Sweep *sweep, int threads);

#endif
