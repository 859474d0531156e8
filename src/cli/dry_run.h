/* --dry-run: what a sweep would do, and about how long it would take. */
#ifndef MCA_SWEEP_CLI_DRY_RUN_H
#define MCA_SWEEP_CLI_DRY_RUN_H

#include "cli/task.h"

/* For a task that is not open yet. Writes no file. */
bool print_dry_run(Task *task, int shard, GError **error);

#endif
