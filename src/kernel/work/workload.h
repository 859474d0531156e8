/* What an iteration gets done, read from the code on x86, AArch64 and RISC-V. */
#ifndef MCA_SWEEP_KERNEL_WORK_WORKLOAD_H
#define MCA_SWEEP_KERNEL_WORK_WORKLOAD_H

#include "kernel/source.h"

/* Fills the workload of the kernels that lower_fragments() made of `chosen`. Those are some of
 * `fragments`, in the same order; the others are needed to tell which loop is the main one.
 * The way into each loop also serves to find its rows, as in rows.h. */
void count_work(const Source *source, const GPtrArray *fragments, const GPtrArray *chosen,
                const GPtrArray *kernels);

/* For a kernel without its source. The code before the loop is gone, so less is found. */
void count_work_alone(const Target *target, Kernel *kernel);

#endif
