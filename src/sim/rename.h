/* Renaming: which earlier writes each operand waits for, and which moves vanish.
 * None of it depends on time, except for the budget of moves in a cycle. */
#ifndef MCA_SWEEP_SIM_RENAME_H
#define MCA_SWEEP_SIM_RENAME_H

#include "model/kernel.h"
#include "sim/arena.h"

/* One write that an operand waits for. */
typedef struct {
    int64_t distance; /* in instructions, back to the writer */
    const Write *write;
    int advance;
    int operand; /* partial writes count before reads */
    bool partial;
} Input;

typedef struct {
    Input *inputs; /* those of one operand are adjacent */
    int input_count;
    bool eliminated;
    int zero_moves;
} Renaming;

typedef struct {
    int64_t writer; /* its sequence number */
    const Write *write;
    RegisterId alias;
    bool zero;
} Mapping;

typedef struct {
    const Machine *machine;
    Mapping *mappings;    /* by register */
    RegisterId *observed; /* those whose mappings the kernel ever looks at */
    int observed_count;
    int max_inputs; /* of one instruction */
} Renamer;

void renamer_load(Renamer *renamer, Arena *arena, const Machine *machine, const Kernel *kernel);
void renamer_reset(Renamer *renamer);

/* `inputs` has room for max_inputs. */
Renaming rename_instruction(Renamer *renamer, const Instruction *instruction, int64_t sequence,
                            bool within_budget, Input *inputs);

static inline int read_advance(const Read *read, const Write *write)
{
    for (int a = 0; a < read->advance_count; a++)
        if (!read->advances[a].write_resource ||
            read->advances[a].write_resource == write->write_resource)
            return read->advances[a].cycles;
    return 0;
}

/* The file in which the instruction is a candidate for move elimination, or -1. */
int move_file(const Machine *machine, const Instruction *instruction);

/* Add, by file, the registers that must be free for dispatch, and those that it then takes. */
void count_demand(const Machine *machine, const Instruction *instruction, int *by_file);
void count_allocation(const Machine *machine, const Instruction *instruction, int *by_file);

#endif
