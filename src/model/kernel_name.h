/* The shorter names by which people ask for a kernel. */
#ifndef MCA_SWEEP_MODEL_KERNEL_NAME_H
#define MCA_SWEEP_MODEL_KERNEL_NAME_H

#include <glib.h>

/* The indices of the kernels that the word fits best: as their whole name, then as a pattern or as
 * some parts of it, then in any letter case. `symbol_names` may be NULL. */
GArray *kernels_named(const char *word, const char *const *names, const char *const *symbol_names,
                      int count);

#endif
