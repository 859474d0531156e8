/* The stack engine keeps the stack pointer as a register plus an offset, so that pushes and pops
 * change only the offset and do not wait for each other. */
#include "sim/lowering/draft.h"

static bool is_stack_pointer(const Machine *machine, RegisterId reg)
{
    const Register *whole = &machine->registers[machine->stack_pointer];
    for (int b = 0; b < whole->below_count; b++)
        if (whole->below[b] == reg)
            return true;
    return reg == machine->stack_pointer;
}

/* In words. In a loop, a call's push is undone by a return that is not simulated. */
static int stack_growth(const Lowering *lowering, const Instruction *instruction)
{
    if (instruction->operation == OPERATION_CALL)
        return lowering->is_program && instruction->may_store;
    const bool pops =
        instruction->operation == OPERATION_POP ||
        (instruction->operation == OPERATION_RETURN && find_access(instruction, false));
    return instruction->operation == OPERATION_PUSH ? 1 : -pops;
}

/* Drops the write of the stack pointer, and the addition that made it. */
static void leave_to_engine(const Machine *machine, Instruction *whole)
{
    int kept = 0;
    for (int w = 0; w < whole->write_count; w++)
        if (!is_stack_pointer(machine, whole->writes[w].reg))
            whole->writes[kept++] = whole->writes[w];
    whole->write_count = kept;

    for (ResourceUse *use = whole->uses; use < whole->uses + whole->use_count; use++) {
        if (origin_of(use) != machine->basics.alu)
            continue;
        if (--use->cycles == 0)
            *use = whole->uses[--whole->use_count];
        if (!whole->has_given_uops)
            whole->uops = (int)larger(whole->uops - 1, 1);
        shorten(whole, whole->latency > 1);
        lower_edited_ports(whole, machine);
        return;
    }
}

/* An instruction that names the stack pointer needs its true value, so an extra micro-op first adds
 * the offset, unless that is 0. Returns the offset after the instruction. */
static int meet_stack_pointer(const Lowering *lowering, Draft *draft, int offset)
{
    const Instruction *whole = &draft->whole;
    draft->stack_growth = stack_growth(lowering, whole);
    if (draft->stack_growth || whole->operation == OPERATION_CALL)
        return offset + draft->stack_growth;
    bool reads = false;
    for (int r = 0; r < whole->read_count; r++)
        reads |= is_stack_pointer(lowering->machine, whole->reads[r].reg);
    draft->needs_stack_sync = reads && (offset != 0 || lowering->is_program);
    draft->names_stack_pointer = reads;
    for (int w = 0; w < whole->write_count; w++)
        draft->names_stack_pointer |= is_stack_pointer(lowering->machine, whole->writes[w].reg);
    return draft->names_stack_pointer ? 0 : offset;
}

void apply_stack_engine(Lowering *lowering)
{
    const Machine *machine = lowering->machine;
    if (machine->stack_pointer == NO_REGISTER)
        return;
    /* The first pass finds the offset that one iteration leaves to the next. */
    int offset = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < lowering->count; i++)
            offset = meet_stack_pointer(lowering, &lowering->drafts[i], offset);
    for (int i = 0; i < lowering->count; i++)
        if (lowering->drafts[i].stack_growth)
            leave_to_engine(machine, &lowering->drafts[i].whole);
}
