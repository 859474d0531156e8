/* The instruction source that follows a path. It makes instances a batch at a time, in two buffers
 * that take turns, and stays far enough ahead that the stages never meet the end of one. */
#ifndef MCA_SWEEP_SIM_REPLAY_REPLAY_H
#define MCA_SWEEP_SIM_REPLAY_REPLAY_H

#include "sim/replay/slots.h"
#include "sim/simulator.h"
#include "sim/source.h"

enum { RECENT_INSTRUCTIONS = 2 * STORE_REACH };

typedef struct {
    Fetch *fetches;
    Instance *instances;
    Edge *edges;
    Dependence *dependences;
} Batch;

/* All that making an instance of an op needs, in one cache line. */
typedef struct {
    _Alignas(64) SlotUses uses;
    const Op *op;
    const Op *twin; /* see twins.h */
    const Dependence *dependences;
    int dependence_count;
    int latency;
} Recipe;

typedef struct {
    /* Fixed for the loaded kernel. */
    Slots slots;     /* without uses if the fast build cannot run it */
    Recipe *recipes; /* by op */
    int most_edges;  /* of one instruction */

    /* Fixed for the run. */
    int64_t reach;      /* in instances: anything further back is long complete */
    int64_t batch_size; /* in instructions */
    int64_t *syncs;     /* by op: how often the stack engine added it */
    bool has_begun;
    __int128 *weighted;    /* the sums of the first tallies */
    size_t weighted_count; /* a program's tallies by op are too many to weigh for each stretch */
    int64_t all_cycles;    /* in which those grew, which includes the filling of the pipeline */
    int64_t made_in_all;   /* instructions, over all stretches */

    /* For the stretch in hand. */
    const Path *path;
    const Misses *misses;
    Batch batches[2];
    int turn;
    int64_t instructions; /* made so far, as are the instances */
    int64_t instances;
    const StoreDependence *next_dependence;
    uint32_t next_wait;
    int64_t stack_offset;
    int64_t last_atomic; /* the sequence number of its load, and that one's latency */
    int atomic_latency;
    int64_t last_parts[RECENT_INSTRUCTIONS]; /* sequence numbers, by place in the path */

    int64_t retired;        /* instructions */
    int64_t until;          /* the pipeline stops once so many have retired */
    int64_t *retire_cycles; /* see Stretch */
} Replay;

/* The source of a kernel that holds the distinct instructions of a program. */
InstructionSource program_source(const Plan *plan, Arena *arena);

void replay_load(Replay *replay, Plan *plan, Arena *arena);

/* For a simulator that has just been reset. */
void replay_start(Simulator *simulator, Arena *arena, const Stretch *stretch);

/* For the end of a cycle in which dispatch has reached the latest batch. False ends the run. */
bool replay_refill(Simulator *simulator);

#endif
