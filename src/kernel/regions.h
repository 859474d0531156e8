/* A file cut into code regions exactly as llvm-mca cuts it. Where llvm-mca refuses a file only for
 * the way that it was saved or produced, it is read as a sweep would read it. */
#ifndef MCA_SWEEP_KERNEL_REGIONS_H
#define MCA_SWEEP_KERNEL_REGIONS_H

#include "llvm/bridge.h"

G_BEGIN_DECLS

typedef struct {
    Kernel *kernel; /* never empty; its name is the region's description, or "" */
    Kernel *listed; /* what instruction info shows instead, once some are skipped; or NULL */
    bool marked;    /* by a comment, so that its report has a "[N] Code Region" heading */
} Region;

typedef struct {
    bool skips_parse_failures; /* -skip-unsupported-instructions=parse-failure or any */
    bool skips_unscheduled;    /* -skip-unsupported-instructions=lack-sched or any */
    bool may_alias;            /* -noalias=false */
} RegionOptions;

/* Returns at least one Region, in an array that frees them. The path "-" is standard input.
 * Appends to `warnings`, which takes strings from g_malloc, the target's own warnings included. */
GPtrArray *load_regions(Target *target, const char *path, const RegionOptions *options,
                        GPtrArray *warnings, GError **error);

G_END_DECLS

#endif
