/* The flags that `run` and `submit` share. */
#ifndef MCA_SWEEP_CLI_RUN_FLAGS_H
#define MCA_SWEEP_CLI_RUN_FLAGS_H

#include "study/run.h"

enum { MAX_SHARDS = 1000000 };

typedef struct {
    char *config;
    GStrv overrides;
    RunRequest request;
} RunFlags;

/* parse_options() with the shared flags and the one operand, the config. Fills in the request. */
bool run_flags_parse(RunFlags *flags, int argc, char **argv, const char *operands,
                     const char *summary, const GOptionEntry *own_options, GError **error);

/* The command that repeats the run, quoted for a shell, without --shard. `program` is already
 * quoted. Free with g_free. */
char *run_flags_command(const RunFlags *flags, const char *program);

/* Reads the config, and makes the recordings that it asks for. If a dry run lacks some, it says so
 * and returns NULL with no error. */
Config *run_flags_config(const RunFlags *flags, GError **error);

#endif
