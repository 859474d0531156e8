/* Makes a kernel of a recording. */
#ifndef MCA_SWEEP_KERNEL_RECORDED_H
#define MCA_SWEEP_KERNEL_RECORDED_H

#include "trace/recording.h"
#include "llvm/bridge.h"

/* Whether the file begins as a recording, or is named as one and so is a damaged one. */
bool holds_recording(const char *path);

/* Fails if the machine has another instruction set. */
bool check_recorded_arch(const Recording *recording, const Machine *machine, GError **error);

/* The kernel is unnamed. `windows` is as in Program. `warnings` may be NULL. */
Kernel *load_recorded_kernel(Target *target, const char *path, int64_t windows, GPtrArray *warnings,
                             GError **error);

/* From such a kernel's text, which has the recording's hash, and its layout, which has the path.
 * A recording that has moved is looked for in the working directory. */
Kernel *restore_recorded_kernel(Target *target, const char *text, const char *layout,
                                GError **error);

#endif
