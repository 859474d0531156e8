/* The steps of a run that the ranks of an MPI launcher take together. Each returns the same on all
 * ranks, and one process on its own passes straight through. */
#ifndef MCA_SWEEP_CLI_LAUNCHER_H
#define MCA_SWEEP_CLI_LAUNCHER_H

#include "batch/ranks.h"
#include "cli/task.h"

bool launcher_join(Ranks *ranks, GError **error);

/* The exit status of the worst error among the ranks, or 0 if all pass NULL. Only one prints. */
int launcher_report(const Ranks *ranks, const GError *error);

/* Refuses ranks whose open tasks are not the same. */
bool launcher_check_tasks(const Ranks *ranks, const GPtrArray *tasks, GError **error);

/* Runs and saves this rank's share of the missing work. If it returns 0, rank 0 knows of all
 * ranks' parts and tallies. If a signal stopped any rank, stop_signal is set. */
int launcher_run_share(const Ranks *ranks, Task *task);

#endif
