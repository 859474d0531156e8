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

/* In words. A call's push is undone by the return of the function, which is not simulated. */
static int stack_growth(const Instruction *instruction)
{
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
static int meet_stack_pointer(const Machine *machine, Draft *draft, int offset)
{
    const Instruction *whole = &draft->whole;
    if (stack_growth(whole) || whole->operation == OPERATION_CALL)
        return offset + stack_growth(whole);
    for (int r = 0; r < whole->read_count; r++) {
        if (is_stack_pointer(machine, whole->reads[r].reg)) {
            draft->needs_stack_sync = offset != 0;
            return 0;
        }
    }
    for (int w = 0; w < whole->write_count; w++)
        if (is_stack_pointer(machine, whole->writes[w].reg))
            return 0;
    return offset;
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
            offset = meet_stack_pointer(machine, &lowering->drafts[i], offset);
    for (int i = 0; i < lowering->count; i++)
        if (stack_growth(&lowering->drafts[i].whole))
            leave_to_engine(machine, &lowering->drafts[i].whole);
}
