/* The mechanisms that change how values pass through registers. */
#include <limits.h>

#include "sim/lowering/draft.h"

/* No scheduling model has a write resource with this number. */
#define LOADED_POINTER UINT_MAX

/* An eliminated move still takes a dispatch slot, and passes its source on with no delay. This
 * replaces whatever elimination the scheduling model has. */
void eliminate_moves(Lowering *lowering)
{
    for (Draft *draft = lowering->drafts; draft < lowering->drafts + lowering->count; draft++) {
        Instruction *whole = &draft->whole;
        whole->optimizable_move = false;
        if (whole->operation != OPERATION_MOVE && whole->operation != OPERATION_ZERO_IDIOM)
            continue;
        draft->is_eliminated = true;
        if (whole->operation == OPERATION_ZERO_IDIOM)
            whole->read_count = 0;
        if (!whole->has_given_uops)
            whole->uops = 1;
        whole->use_count = 0;
        lower_edited_ports(whole, lowering->machine);
        shorten(whole, MAX_CYCLES);
    }
}

/* The whole register that a write keeps the rest of, or NO_REGISTER. A model that renames the part
 * as the whole has this dependence already. */
static RegisterId merged_register(const Machine *machine, const Write *write)
{
    const Register *part = &machine->registers[write->reg];
    if (!part->is_narrow_part || (part->root && part->root != write->reg))
        return NO_REGISTER;
    for (int a = 0; a < part->above_count; a++)
        if (!machine->registers[part->above[a]].above_count)
            return part->above[a];
    return NO_REGISTER;
}

/* A write of 8 or 16 bits reads the rest of its register. After a load, that takes an ALU. */
void merge_partial_writes(Lowering *lowering)
{
    const Machine *machine = lowering->machine;
    for (Draft *draft = lowering->drafts; draft < lowering->drafts + lowering->count; draft++) {
        Instruction *whole = &draft->whole;
        const int plain_reads = whole->read_count;
        for (int w = 0; w < whole->write_count; w++) {
            const RegisterId merged = merged_register(machine, &whole->writes[w]);
            if (merged != NO_REGISTER)
                whole->reads[whole->read_count++] = (Read){.reg = merged};
        }
        if (whole->read_count == plain_reads || whole->operation != OPERATION_TRANSFER ||
            !whole->may_load)
            continue;
        whole->operation = OPERATION_OTHER;
        whole->encoding.is_two_operand = true;
        const bool model_only_loads =
            __builtin_popcountll(origins_of(whole)) == __builtin_popcountll(machine->basics.load);
        if (model_only_loads) {
            add_alu_use(whole, machine);
            lower_edited_ports(whole, machine);
            whole->uops += !whole->has_given_uops && !machine->basics.counts_fused_uops;
            shorten(whole, -1);
        }
    }
}

/* A load whose base comes straight from another load, with a small displacement and no index,
 * starts to translate the address a cycle early. */
void speed_up_pointer_chases(Lowering *lowering)
{
    static const ReadAdvance one_cycle = {.write_resource = LOADED_POINTER, .cycles = 1};
    for (Draft *draft = lowering->drafts; draft < lowering->drafts + lowering->count; draft++) {
        Instruction *whole = &draft->whole;
        const MemoryOperand *load = find_access(whole, false);
        if (!load)
            continue;
        if (whole->operation == OPERATION_TRANSFER || whole->operation == OPERATION_POP)
            for (int w = 0; w < whole->write_count; w++)
                if (whole->writes[w].latency >= lowering->machine->basics.load_latency)
                    whole->writes[w].write_resource = LOADED_POINTER;
        if (load->index || !has_small_displacement(load))
            continue;
        for (Read *read = whole->reads; read < whole->reads + whole->read_count; read++) {
            if (read->is_address && read->reg == load->base) {
                read->advances = &one_cycle;
                read->advance_count = 1;
            }
        }
    }
}

/* Adding three numbers takes longer than one cycle, so it is done where the other slow integer
 * operations are. */
void slow_down_complex_leas(Lowering *lowering)
{
    const Machine *machine = lowering->machine;
    for (Draft *draft = lowering->drafts; draft < lowering->drafts + lowering->count; draft++) {
        Instruction *whole = &draft->whole;
        if (whole->operation != OPERATION_COMPLEX_LEA)
            continue;
        shorten(whole, whole->latency - machine->mechanisms.complex_lea_latency);
        whole->use_count = 0;
        add_use(whole, machine->basics.multiplier, 1);
        lower_edited_ports(whole, machine);
    }
}
