/* Finds what the model cannot see in a kernel, or only guesses, and adds it to Kernel.doubts. */
#ifndef MCA_SWEEP_KERNEL_INSPECT_H
#define MCA_SWEEP_KERNEL_INSPECT_H

#include "llvm/bridge.h"

/* For a kernel from restore_kernel. Its source is gone, so nothing is learnt of its path or of
 * RISC-V's vector state. */
void inspect_restored_kernel(Target *target, Kernel *kernel);

/* For a recording, once its runs are counted. */
void inspect_recorded_kernel(const Target *target, Kernel *kernel);

/* The sentences of those two doubts. */
extern const char GUESSED_PATH[], GUESSED_VECTOR_STATE[];

#endif
