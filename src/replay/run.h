/* Runs any kernel on a loaded simulator: a recording or a loop with a footprint through windows,
 * and every other as it is. A runner serves one thread. */
#ifndef MCA_SWEEP_REPLAY_RUN_H
#define MCA_SWEEP_REPLAY_RUN_H

#include "replay/pass.h"

typedef struct {
    Simulator *simulator;
    const Machine *machine; /* that it has loaded */
    const Kernel *kernel;   /* as it was lowered for the stock machine */
    const int32_t *sizes;
    const char *identity; /* for a program: equal only for points that are the same; or NULL */
} Loaded;

/* By site of a program. The cycles are those for which it was the oldest instruction, or followed
 * a front end that had stopped; they are estimates unless the whole program is simulated. */
typedef struct SiteProfile {
    SiteEvents *events;
    double *cycles;
} SiteProfile;

typedef struct KernelRunner KernelRunner;

KernelRunner *kernel_runner_new(void);
void kernel_runner_free(KernelRunner *runner);

/* `profile` is only for a program, starts as zeros, and may be NULL. The outcome is valid until the
 * next call on the runner or the simulator. */
const Outcome *run_kernel(KernelRunner *runner, const Loaded *loaded, const RunOptions *options,
                          const SiteProfile *profile);

#endif
