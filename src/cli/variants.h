/* The option --variant NAME=FLAGS, for the commands that load kernels without a config. */
#ifndef MCA_SWEEP_CLI_VARIANTS_H
#define MCA_SWEEP_CLI_VARIANTS_H

#include "kernel/load.h"

/* Cuts each word in two, and appends a Variant that points into it. `words` may be NULL. */
bool read_variants(char **words, GArray *variants, GError **error);

#endif
