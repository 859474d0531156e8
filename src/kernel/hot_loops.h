/* A recording's hot paths as ordinary loop kernels. */
#ifndef MCA_SWEEP_KERNEL_HOT_LOOPS_H
#define MCA_SWEEP_KERNEL_HOT_LOOPS_H

#include "kernel/selection.h"

/* What the recording says of such a kernel. */
typedef struct {
    uint64_t address; /* of its first instruction, at run time */
    int length;
    int64_t trips;
    double share;  /* of the recording's instructions */
    double weight; /* likewise of those in its kernels, so a recording's weights sum to 1 */
} HotLoop;

/* For LoadOptions.hot_loops. */
GHashTable *hot_loop_table_new(void);

typedef struct {
    Target *target;
    const LoadOptions *options;
    Selection *selection; /* or NULL, as is the next */
    Selection *exclusion;
    GPtrArray *kernels; /* these three are added to */
    GPtrArray *warnings;
    GPtrArray *barren;
    bool *has_excluded;
} HotLoopRequest;

bool load_hot_loops(const HotLoopRequest *request, const char *path, const char *stem,
                    GError **error);

/* A CPU that decodes nearly all of the recording's instruction set. */
const char *cpu_to_read_recording(const char *path, GError **error);

#endif
