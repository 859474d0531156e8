/* The cyclic paths that a recorded program ran. Whenever control comes back to a place in the same
 * call of a function, what ran since is one trip, and is taken out of the path so far. So an
 * instruction that ran belongs to one trip at most, that of its innermost loop. */
#ifndef MCA_SWEEP_KERNEL_HOT_PATHS_H
#define MCA_SWEEP_KERNEL_HOT_PATHS_H

#include "trace/recording.h"

/* In instructions, with the loops within them taken out. A longer callee is left out of its
 * caller's path, and a longer trip is no loop. */
enum { LONGEST_INLINED_CALL = 500, LONGEST_TRIP = 5000 };

typedef struct {
    int64_t trips;
    uint32_t length; /* in instructions */
    uint32_t block_count;
    uint32_t blocks[]; /* from the lowest address in the loop's own function */
} HotPath;

static inline int64_t path_instructions(const HotPath *path)
{
    return path->trips * path->length;
}

/* Of HotPath, those with the most instructions first. Memory is bounded by forgetting the rarest
 * when there are very many. */
GPtrArray *find_hot_paths(const Recording *recording, GError **error);

/* All that ran, with each step of a `rep` counted once, as in a simulation. */
int64_t executed_instructions(const Recording *recording);

#endif
