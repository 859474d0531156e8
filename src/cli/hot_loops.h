/* The table of a recording's hot loops, for `kernels`. */
#ifndef MCA_SWEEP_CLI_HOT_LOOPS_H
#define MCA_SWEEP_CLI_HOT_LOOPS_H

#include "kernel/load.h"

/* Sets the options for recordings. `share` is the text of --hot-loops, or NULL. If no CPU is given
 * and all the files are recordings, one is chosen just to read them. */
bool prepare_for_recordings(const char *share, const char *const *paths, TargetOptions *target,
                            LoadOptions *options, GError **error);

/* Prints those of the kernels that are hot loops, and returns the others. */
GPtrArray *print_hot_loops(const GPtrArray *kernels, const LoadOptions *options,
                           void (*print_instructions)(const Kernel *));

#endif
