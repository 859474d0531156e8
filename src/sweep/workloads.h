/* The kernels' work and roles, as a results file holds them. */
#ifndef MCA_SWEEP_SWEEP_WORKLOADS_H
#define MCA_SWEEP_SWEEP_WORKLOADS_H

#include "sweep/sweep.h"

/* Fills nothing if the work of no kernel was counted. */
void describe_workloads(const Sweep *sweep, Description *description);

#endif
