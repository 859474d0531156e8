/* Talks to Slurm through its commands. Their own errors go to stderr. */
#ifndef MCA_SWEEP_BATCH_SLURM_H
#define MCA_SWEEP_BATCH_SLURM_H

#include "batch/slurm_plan.h"
#include "model/error.h"

enum { SLURM_DEFAULT_ARRAY_LIMIT = 1001 };

/* The most tasks that the cluster allows in one array; 0 and an error if it does not tell. */
int slurm_array_limit(GError **error);

/* The sbatch command of a job, which waits for the jobs `after` ("7:8"), unless that is "". */
GStrv slurm_command(const SlurmJob *job, const char *log_folder, const char *after);

/* Writes the scripts of slurm_plan() to the log folder and submits them, unless jobs submitted from
 * there are still in the queue. Adds the id of each job to `ids`, also when a later one fails. */
bool slurm_submit(const GPtrArray *jobs, const char *log_folder, GPtrArray *ids, GError **error);

#endif
