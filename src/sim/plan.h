/* All that can be worked out about a kernel on a machine before the first cycle. */
#ifndef MCA_SWEEP_SIM_PLAN_H
#define MCA_SWEEP_SIM_PLAN_H

#include "sim/rename.h"
#include "sim/units.h"

/* Each structure that the kernel can fill is a lane of a vector, and all are checked at once.
 * The reorder buffer is lane 0, and register file f is lane 1 + f. */
enum {
    ROB_LANE = 0,
    FIRST_FILE_LANE = 1,
    NARROW_LANES = 16,
    NARROW_LIMIT = 16383, /* 16-bit lanes are exact up to here */
    MAX_LANES = 80
};

typedef enum {
    LANES_DEMAND,
    LANES_ROOM, /* the most that may be in use for it to dispatch; depends on the sizes */
    LANES_TAKEN,
    LANES_FREED_AT_ISSUE,
    LANES_FREED_AT_RETIRE,
    LANE_TABLES
} LaneTable;

/* An instruction of the kernel. A move has a second one, for when it is eliminated. */
typedef struct Op {
    _Alignas(64) int16_t narrow[LANE_TABLES][NARROW_LANES];
    int64_t uops;
    int64_t latency;
    int64_t index;
    int64_t unit_class;
    uint64_t class_bit; /* in its word of a set of classes */
    Claims claims;
    bool eliminated;
    bool begins_group;
    bool ends_group;
    bool shapes_slots; /* it begins or ends a group, or is wider than the machine */
    bool issues_at_dispatch;
    uint64_t queue_entries; /* 1 for a load, 1 << 32 for a store */
    int32_t *wide[LANE_TABLES];
    ResourceMask holds; /* its buffers of size 0 */
    int registers[MAX_REGISTER_FILES];
    const Instruction *instruction;
    struct Op *when_eliminated;
} Op;

/* A priority is (sequence - users) << RANK_SHIFT | users: the lowest rank issues first, and of
 * equal ranks the older, which is the one with fewer users. */
enum { RANK_SHIFT = 22, USERS_MASK = (1 << RANK_SHIFT) - 1 };

/* All that an instruction needs from one earlier instruction. */
typedef struct {
    int64_t distance;
    int64_t lag;  /* from that one's completion to the first cycle in which this may issue */
    int64_t gain; /* in that one's priority, from this one's operands as its users */
} Edge;

/* An instruction of one iteration, renamed. Renaming soon repeats, and so the chain is a lasso. */
typedef struct Step {
    const Op *op;
    const struct Step *next;
    const Edge *edges; /* register inputs and memory order, if Plan.has_edges */
    const Edge *edges_end;
    Renaming renaming;
} Step;

typedef struct {
    const Machine *machine;
    int count;
    Op *ops; /* `count` of them, then the eliminated moves */
    int op_count;
    int64_t uops; /* of one iteration */
    int horizon;  /* no event is set further ahead */

    int lane_count;
    SizeIndex lane_size[MAX_LANES];
    int first_buffer_lane; /* the buffers end at the load queue, and the store queue is last */
    int load_queue_lane;
    Stall lane_check[MAX_LANES];
    uint8_t checks_of_lanes[2]
                           [256]; /* for each half of a set of narrow lanes, a bit for each Stall */

    Renamer renamer;
    const Step *steps;           /* NULL if renaming does not repeat soon */
    const Step *unrenamed_steps; /* a ring of the ops, for runs that rename as they go */
    int64_t lead_in;             /* steps before the chain's loop */
    int64_t max_distance;        /* of any input or memory predecessor */
    int early_cycles;            /* the most negative read-advance, negated */
    int unbudgeted_width;        /* up to this dispatch width, no move budget can run out */
    bool has_edges;              /* dependences are fixed delays between fixed instructions */
    bool is_plain;               /* the lean build of the pipeline can run it */
} Plan;

void plan_load(Plan *plan, Units *units, Arena *arena, const Kernel *kernel);

/* Fills in the steps, and what is known from them. */
void plan_steps(Plan *plan, Arena *arena);

#endif
