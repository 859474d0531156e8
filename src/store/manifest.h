/* The file beside the parts that tells `merge` of their study: a results file's header, and how the
 * work was started. */
#ifndef MCA_SWEEP_STORE_MANIFEST_H
#define MCA_SWEEP_STORE_MANIFEST_H

#include "store/output.h"

/* Sets errno if it fails. */
bool manifest_write(const char *path, const Description *description, const Launch *launch);

/* The caller frees launch->command. */
Description *manifest_read(const char *path, Launch *launch, GError **error);

#endif
