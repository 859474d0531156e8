/* An op is what the pipeline moves: a whole instruction, or a part that issues on its own. It is
 * described once, and any number of instances of it can be in flight. */
#ifndef MCA_SWEEP_SIM_OP_H
#define MCA_SWEEP_SIM_OP_H

#include "sim/lowering/parts.h"
#include "sim/units.h"

/* The structures that ops can fill are numbered, so that all are checked at once, as a vector.
 * The reorder buffer comes first, then the register files, the buffers, the two queues and the
 * pooled scheduler. */
enum {
    ROB_STRUCTURE = 0,
    FIRST_FILE_STRUCTURE = 1,
    MAX_STRUCTURES = 80,
    NARROW_STRUCTURES = 16, /* the fast build counts this many, in 16 bits each */
    NARROW_LIMIT = 16383    /* and is exact up to here */
};

/* An op has one number for each structure in each of these tables. */
typedef enum {
    CAPACITY_DEMAND,
    CAPACITY_ROOM, /* the most that may be in use for it to dispatch; depends on the sizes */
    CAPACITY_TAKEN,
    CAPACITY_FREED_AT_ISSUE,
    CAPACITY_FREED_AT_RETIRE,
    CAPACITY_TABLES
} CapacityTable;

typedef struct Op {
    _Alignas(64) int16_t narrow[CAPACITY_TABLES][NARROW_STRUCTURES];
    int64_t slots;       /* that it takes to dispatch */
    int64_t plain_slots; /* the same, but one that begins or ends a group never plainly fits */
    int64_t uops;        /* that it issues */
    int64_t index;       /* in the plan */
    int64_t unit_class;
    uint64_t class_bit;           /* in its word of a set of classes */
    struct RobEntry *ready_queue; /* that of its class */
    Claims claims;
    bool eliminated;
    bool begins_group;
    bool ends_group;
    bool straddles; /* its slots may be spread over two cycles although one could hold them */
    bool issues_at_dispatch;
    bool accesses_memory;
    bool ends_instruction;
    int32_t retire_slots;
    int32_t queued_uops;    /* that leave the micro-op queue with it */
    uint64_t queue_entries; /* 1 for a load, 1 << 32 for a store */
    int32_t *wide[CAPACITY_TABLES];
    ResourceMask holds; /* its buffers of size 0 */
    int registers[MAX_REGISTER_FILES];
    const Instruction *work;  /* its registers, ports and latency */
    const Write *early_write; /* the moving on of a load's base, which no miss delays; or NULL */
    const Part *part;
    struct Op *when_eliminated; /* a move has a second description, for when it vanishes */
} Op;

static inline bool units_suit(Units *units, const Op *op)
{
    return units_issuable_classes(units, units->class_words)[op->unit_class / 64] & op->class_bit;
}

#endif
