/* The steps by which mechanisms turn instructions into parts, in the order in which they run. */
#ifndef MCA_SWEEP_SIM_LOWERING_DRAFT_H
#define MCA_SWEEP_SIM_LOWERING_DRAFT_H

#include "model/ports.h"
#include "sim/bits.h"
#include "sim/lowering/parts.h"

/* An instruction before it is split. Its reads, writes and uses are its own to edit, and have room
 * for one more use and one more read for each write. */
typedef struct {
    Instruction whole;
    bool needs_stack_sync;
    bool names_stack_pointer;
    int stack_growth;
    bool is_eliminated;
} Draft;

typedef struct {
    Arena *arena;
    const Machine *machine;
    Draft *drafts;
    int count;
    bool is_program; /* its instructions are not in the order in which they run */
    Parts parts;
} Lowering;

/* These edit the drafts. */
void apply_stack_engine(Lowering *lowering);
void eliminate_moves(Lowering *lowering);
void merge_partial_writes(Lowering *lowering);
void speed_up_pointer_chases(Lowering *lowering);
void slow_down_complex_leas(Lowering *lowering);

/* Makes the parts, with micro-fusion. */
void split_instructions(Lowering *lowering);

/* These edit the parts. */
void fuse_branches(Lowering *lowering);
void forward_stores(Lowering *lowering);
void space_out_atomics(Lowering *lowering);

/* Whether the instruction would fuse with a suitable branch after it. */
bool may_begin_fused_pair(const Machine *machine, const Instruction *instruction);

/* The operand that the instruction loads from or stores to, or NULL. */
const MemoryOperand *find_access(const Instruction *instruction, bool stores);

/* The plain resources that a set of resources stands for. */
ResourceMask all_ports_of(const Machine *machine, ResourceMask resources);

/* Adds cycles on a resource. There must be room for one more use. */
void add_use(Instruction *work, int resource, int cycles);
void add_alu_use(Instruction *work, const Machine *machine);

/* Takes cycles off the latency, and off those of the writes. */
void shorten(Instruction *work, int cycles);

#endif
