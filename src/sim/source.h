/* An instruction source hands the pipeline instances, in program order. The stages only follow
 * `next`, and never ask where in a kernel they are. See loop.h and replay/replay.h. */
#ifndef MCA_SWEEP_SIM_SOURCE_H
#define MCA_SWEEP_SIM_SOURCE_H

#include "sim/op.h"
#include "sim/rename.h"
#include "sim/stretch.h"

/* A priority is (sequence - users) << RANK_SHIFT | users: the lowest rank issues first, and of
 * equal ranks the older, which is the one with fewer users. */
enum { RANK_SHIFT = 22, USERS_MASK = (1 << RANK_SHIFT) - 1 };

/* All that an instance needs from one earlier instance. */
typedef struct {
    int32_t distance;
    int32_t gain; /* by which that one's priority rises: USERS_MASK for each operand that uses it */
    int32_t lag;  /* from that one's completion to the first cycle in which this may issue */

    /* Only in a replay. */
    int16_t advance; /* if it is negative */
    bool is_register;
    bool is_early; /* see Op.early_write */
} Edge;

static inline Edge edge_of_dependence(const Dependence *dependence)
{
    return (Edge){.distance = dependence->distance,
                  .gain = dependence->through_memory ? 0 : USERS_MASK,
                  .lag = dependence->lag};
}

/* Some of an instruction's entries in Misses.waits. */
typedef struct {
    uint32_t first;
    uint16_t count;
    uint16_t kinds; /* a bit for each AccessKind among them that is meant */
} LineWaits;

/* One execution of an op. */
typedef struct Instance {
    const Op *op;
    const struct Instance *next;
    int64_t latency;

    /* The fast build waits on the edges alone. The general one works them out as it goes, from the
     * renaming, the dependences and the order of loads and stores. */
    const Edge *edges;
    const Edge *edges_end;
    Renaming renaming;
    const Dependence *dependences;
    int dependence_count;

    /* Only in a replay. */
    int32_t delay; /* negative if a store hands it the data sooner than the cache would */
    LineWaits waits;
} Instance;

/* One execution of an instruction, as the front end meets it. */
typedef struct Fetch {
    const struct Fetch *next;
    int32_t bytes; /* 0 if fetch has no limit */
    int32_t prefix_bytes;
    int32_t prefix_penalty;
    int32_t decoded_uops;
    int32_t queued_uops;
    int32_t instances; /* that it becomes */
    bool needs_complex_decoder;
    bool avoids_last_decoder;
    bool is_taken_branch;
    bool is_in_uop_cache;

    /* Only in the replay of a program. */
    uint8_t address; /* the lowest bits */
    uint8_t gates;   /* that are still to be passed */
    LineWaits waits;
} Fetch;

typedef struct {
    const Instance *first;           /* NULL if they cannot be renamed in advance */
    const Instance *first_unrenamed; /* the same instances, for runs that rename as they go */
    const Fetch *first_fetch;
    bool has_more_blocks_than_jumps; /* so the fetch limits it before taken_branches does */

    /* What one iteration holds. */
    int64_t instances;
    int64_t instructions;
    int64_t slots;
    const int64_t *instances_of; /* by op */

    int64_t lead_in;      /* instances before the chain starts to repeat */
    int64_t max_distance; /* back to anything that an instance waits for */
    int64_t looks_before; /* how far dependences reach to before the first instance */
    int max_dependences;  /* of one instance */
    int max_lag;          /* of any dependence, or 0 */
    int unbudgeted_width; /* up to this dispatch width, no budget of moves can run out */
    bool has_edges;       /* every wait is a fixed delay after a fixed instance */
} InstructionSource;

#endif
