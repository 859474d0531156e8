/* The run of a program at one point. It is made once for all who ask for that point, and threads
 * that ask while it lasts share its windows. Its sums are whole numbers, so the outcome does not
 * depend on who took which. */
#ifndef MCA_SWEEP_REPLAY_PROGRAM_RUN_H
#define MCA_SWEEP_REPLAY_PROGRAM_RUN_H

#include "replay/run.h"

typedef struct ProgramRun ProgramRun;

/* Returns when it is over. Release it. */
ProgramRun *run_program(const Loaded *loaded, const RunOptions *options,
                        const SiteProfile *profile);
void program_run_release(ProgramRun *run);

const Outcome *program_run_outcome(const ProgramRun *run);

#endif
