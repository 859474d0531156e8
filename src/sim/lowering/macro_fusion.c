/* Macro-fusion: an instruction that sets the flags and the conditional branch after it become one
 * micro-op, which runs where the branch would. */
#include "sim/lowering/draft.h"

static bool suits_condition(const Mechanisms *mechanisms, Operation operation, Condition condition)
{
    const bool only_compares = operation == OPERATION_TEST || operation == OPERATION_COMPARE;
    if (condition == CONDITION_NONE || !(only_compares || mechanisms->arithmetic_fusion))
        return false;
    switch (operation) {
    case OPERATION_TEST:
    case OPERATION_AND:
        return true;
    case OPERATION_COMPARE:
    case OPERATION_ADD:
        return condition != CONDITION_OTHER;
    case OPERATION_INCREMENT:
        return condition == CONDITION_SIGNED;
    default:
        return false;
    }
}

/* The micro-op has room for the branch's target only if it holds no more than one other constant.
 */
bool may_begin_fused_pair(const Machine *machine, const Instruction *instruction)
{
    const MemoryOperand *load = find_access(instruction, false);
    if (load && (load->is_pc_relative || instruction->encoding.has_immediate))
        return false;
    return machine->mechanisms.macro_fusion && !instruction->may_store &&
           suits_condition(&machine->mechanisms, instruction->operation, CONDITION_SIGNED);
}

static bool can_fuse(const Machine *machine, const Instruction *first, const Instruction *branch)
{
    return may_begin_fused_pair(machine, first) && branch->operation == OPERATION_BRANCH &&
           !first->has_given_uops && !branch->has_given_uops &&
           suits_condition(&machine->mechanisms, first->operation, branch->condition);
}

static void take_ports_of_branch(const Lowering *lowering, Instruction *first, Instruction *branch)
{
    const Machine *machine = lowering->machine;
    const ResourceMask load_ports = all_ports_of(machine, machine->basics.load);
    const Instruction before = *first;
    first->uses =
        ARENA_RAW_ARRAY(lowering->arena, ResourceUse, before.use_count + branch->use_count);
    first->use_count = 0;
    for (const ResourceUse *use = before.uses; use < before.uses + before.use_count; use++)
        if (before.may_load && !(ports_of(machine, origin_of(use)) & ~load_ports))
            add_resource_use(first, *use);
    for (int u = 0; u < branch->use_count; u++)
        add_resource_use(first, branch->uses[u]);
    branch->use_count = 0;
    lower_edited_ports(first, machine);
    lower_edited_ports(branch, machine);
}

/* The first instruction does the work of both. The branch keeps the dispatch slot, since the last
 * part of a fused group has that, and completes as soon as the flags are there. */
void fuse_branches(Lowering *lowering)
{
    Parts *parts = &lowering->parts;
    for (int i = 1; i < lowering->count; i++) {
        const int place = parts->decodings[i].first_part;
        Part *first = &parts->parts[place - 1];
        if (!first->slots || parts->parts[place].slots != 1 ||
            parts->decodings[i].part_count != 1 ||
            !can_fuse(lowering->machine, &lowering->drafts[i - 1].whole,
                      &lowering->drafts[i].whole))
            continue;
        Instruction *branch = &parts->work.instructions[place];
        take_ports_of_branch(lowering, branch - 1, branch);
        shorten(branch, MAX_CYCLES);
        branch->uops = 0;
        first->is_fused = --first->slots == 0;
        parts->decodings[i - 1].queued_uops--;
        parts->decodings[i].decoded_uops = 0;
    }
}
