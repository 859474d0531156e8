/* Renaming for the fast build, where the order of the ops is not known in advance. Registers that
 * the kernel always writes together share a slot, so an op reads and writes only a few. The rules
 * are those of rename.h, which is asked what each op does. */
#ifndef MCA_SWEEP_SIM_REPLAY_SLOTS_H
#define MCA_SWEEP_SIM_REPLAY_SLOTS_H

#include "sim/plan.h"

typedef struct {
    const Write *write;
    int32_t lag; /* of its result from the op's completion */
    uint16_t slot;
    bool is_early;
} SlotWrite;

/* The last write of a slot. */
typedef struct {
    int64_t writer; /* its sequence number */
    SlotWrite write;
} SlotValue;

typedef struct {
    const Read *read; /* NULL if the advance is the same for every write */
    int32_t advance;
    uint16_t slot;
    uint8_t siblings; /* the slots before this one that the same operand reads */
    bool is_plain;    /* its advance is the same for every write and not negative, and it has no
                         siblings */
} SlotRead;

typedef struct {
    const SlotRead *reads;
    const SlotRead *reads_end;
    const SlotWrite *writes;
    const SlotWrite *writes_end;
} SlotUses;

typedef struct {
    SlotUses *uses; /* by op */
    SlotValue *values;
    int count;
} Slots;

/* No op may be a move that the scheduling model eliminates. */
Slots slots_load(Plan *plan, Arena *arena);

#endif
