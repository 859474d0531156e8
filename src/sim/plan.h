/* The ops of a kernel on a machine, and all that follows from them before the first cycle. */
#ifndef MCA_SWEEP_SIM_PLAN_H
#define MCA_SWEEP_SIM_PLAN_H

#include "sim/op.h"
#include "sim/rename.h"

typedef struct {
    const Machine *machine;
    const Kernel *kernel;
    Parts parts;
    Op *ops;
    int count;    /* of ops, one for each part */
    int op_count; /* with the eliminated moves, which follow those */

    int structure_count;
    SizeIndex size_of[MAX_STRUCTURES];
    Stall stall_of[MAX_STRUCTURES];
    int first_buffer; /* the buffers end at the load queue, and the store queue follows that */
    int load_queue;
    int scheduler; /* the pooled one is last; structure_count if it has no limit */
    /* For each half of a set of narrow structures, a bit for each of their Stalls. */
    uint8_t stalls_of_set[2][256];

    Renamer renamer;
    int longest_latency; /* or hold of a unit */
    int early_cycles;    /* the most negative read-advance, negated */
    int most_uses;       /* of resources, by one op */
    int ops_per_entry;   /* the most that share one entry of the reorder buffer */
    bool has_hazards;    /* some op meets a buffer of size 0 */
    bool has_barriers;
    bool orders_memory; /* loads and stores keep LLVM's order, which knows no addresses */
    bool noalias;
} Plan;

/* False if the kernel can touch more than MAX_UNITS. */
bool plan_load(Plan *plan, Units *units, Arena *arena, const Machine *machine,
               const Kernel *kernel);

#endif
