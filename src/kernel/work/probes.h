/* The instructions with which a CPU does the most floating-point operations. */
#ifndef MCA_SWEEP_KERNEL_WORK_PROBES_H
#define MCA_SWEEP_KERNEL_WORK_PROBES_H

#include "llvm/bridge.h"

/* A Kernel with its workload for each kind of multiply-add that the CPU has, on numbers of so many
 * bytes. The array frees them, and may be empty. */
GPtrArray *lower_flop_probes(Target *target, int number_bytes);

#endif
