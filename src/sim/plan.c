#include "sim/plan.h"

static void add_structure(Plan *plan, SizeIndex size, Stall stall)
{
    const int structure = plan->structure_count++;
    plan->size_of[structure] = size;
    plan->stall_of[structure] = stall;
    if (structure >= NARROW_STRUCTURES)
        return;
    uint8_t *stalls = plan->stalls_of_set[structure / 8];
    const int without = 1 << structure % 8;
    for (int set = 0; set < without; set++)
        stalls[without + set] = (uint8_t)(stalls[set] | bit(stall));
}

static void number_structures(Plan *plan)
{
    ResourceMask buffers = 0;
    for (int i = 0; i < plan->count; i++)
        buffers |= plan->parts.work.instructions[i].buffers;

    add_structure(plan, SIZE_ROB, STALL_ROB);
    for (int file = 0; file < plan->machine->file_count; file++)
        add_structure(plan, SIZE_REGISTER_FILE + file, STALL_REGISTER_FILE);
    plan->first_buffer = plan->structure_count;
    FOR_EACH_BIT (resource, buffers)
        add_structure(plan, SIZE_BUFFER + resource, STALL_SCHEDULER);
    plan->load_queue = plan->structure_count;
    add_structure(plan, SIZE_LOAD_QUEUE, STALL_LOAD_QUEUE);
    add_structure(plan, SIZE_STORE_QUEUE, STALL_STORE_QUEUE);
    plan->scheduler = plan->structure_count;
    if (plan->machine->sizes[SIZE_SCHEDULER] != UNLIMITED)
        add_structure(plan, SIZE_SCHEDULER, STALL_SCHEDULER);
}

/* An op takes one entry of each of its buffers until it issues, and its registers and queue entries
 * until it retires. An eliminated move passes the same checks and takes none of them. What an op
 * takes of the reorder buffer depends on the size, and is set for each run. The pooled scheduler is
 * a buffer of every op that needs a unit. */
static void fill_capacity_tables(const Plan *plan, Op *op, Arena *arena)
{
    const Instruction *work = op->work;
    const int count = plan->structure_count;
    for (int table = 0; table < CAPACITY_TABLES; table++)
        op->wide[table] = ARENA_ARRAY(arena, int32_t, count);

    int32_t *demand = op->wide[CAPACITY_DEMAND];
    demand[ROB_STRUCTURE] = (int32_t)larger(op->slots, 1);
    if (!op->part->takes_no_register)
        count_demand(plan->machine, work, demand + FIRST_FILE_STRUCTURE);
    demand[plan->load_queue] = work->may_load;
    demand[plan->load_queue + 1] = work->may_store;
    for (int s = plan->first_buffer; s < plan->load_queue; s++)
        demand[s] = (work->buffers & bit(plan->size_of[s] - SIZE_BUFFER)) != 0;
    if (plan->scheduler < count)
        demand[plan->scheduler] = work->use_count > 0;

    for (int s = FIRST_FILE_STRUCTURE; s < count && !op->eliminated; s++) {
        const bool is_file = s < plan->first_buffer;
        const bool is_buffer = !is_file && (s < plan->load_queue || s == plan->scheduler);
        const int32_t taken = is_file ? op->registers[s - FIRST_FILE_STRUCTURE] : demand[s];
        op->wide[CAPACITY_TAKEN][s] = taken;
        op->wide[is_buffer ? CAPACITY_FREED_AT_ISSUE : CAPACITY_FREED_AT_RETIRE][s] = taken;
    }
    for (int table = 0; table < CAPACITY_TABLES; table++)
        for (int s = 0; s < count && s < NARROW_STRUCTURES; s++)
            op->narrow[table][s] = (int16_t)smaller(op->wide[table][s], NARROW_LIMIT + 1);
}

/* LLVM retires whole instructions and never spreads a narrow one over two cycles. A core that
 * splits them sees only micro-ops. */
static void describe_dispatch(const Plan *plan, Op *op, int index)
{
    const Instruction *work = &plan->parts.work.instructions[index];
    const Part *part = &plan->parts.parts[index];
    const Decoding *decoding = &plan->parts.decodings[part->instruction];
    const bool sees_uops = !plan->parts.are_instructions && plan->machine->mechanisms.split_uops;
    op->index = index;
    op->work = work;
    op->part = part;
    op->slots = part->slots;
    op->plain_slots = work->begins_group || work->ends_group ? INT64_MAX : part->slots;
    op->uops = work->uops;
    op->begins_group = work->begins_group;
    op->ends_group = work->ends_group;
    op->straddles = sees_uops && part->slots > 1;
    op->accesses_memory = work->may_load || work->may_store || part->kind == PART_STORE_ADDRESS;
    op->ends_instruction = part->position == decoding->part_count - 1;
    op->retire_slots = sees_uops ? part->slots : !part->is_fused;
    op->queued_uops = op->ends_instruction ? decoding->queued_uops : 0;
    FOR_EACH_BIT (resource, work->buffers)
        if (plan->machine->sizes[SIZE_BUFFER + resource] == 0)
            op->holds |= bit(resource);
}

static const Write *early_write_of(const Instruction *work)
{
    for (int w = 0; w < work->write_count; w++) {
        const Write *write = &work->writes[w];
        for (int m = 0; m < work->memory_operand_count; m++)
            if (write->reg == work->memory_operands[m].base && write->latency < work->latency)
                return write;
    }
    return NULL;
}

static void describe_execution(const Plan *plan, Op *op, Units *units, Arena *arena)
{
    const Instruction *work = op->work;
    op->early_write = work->may_load ? early_write_of(work) : NULL;
    op->unit_class = units_classify(units, work);
    op->class_bit = bit(op->unit_class % 64);
    op->claims = units_claims(units, arena, work);
    op->issues_at_dispatch = work->issues_immediately || (!work->latency && !work->use_count);
    op->queue_entries = (uint64_t)work->may_load | (uint64_t)work->may_store << 32;
    if (!op->part->takes_no_register)
        count_allocation(plan->machine, work, op->registers);
    fill_capacity_tables(plan, op, arena);
}

static void describe_elimination(Plan *plan, Op *move, Units *units, Arena *arena)
{
    Op *eliminated = &plan->ops[plan->op_count++];
    *eliminated = *move;
    eliminated->eliminated = true;
    eliminated->issues_at_dispatch = true;
    eliminated->claims = units_claims(units, arena, &(Instruction){0});
    fill_capacity_tables(plan, eliminated, arena);
    move->when_eliminated = eliminated;
}

static void survey_ops(Plan *plan)
{
    int64_t longest = 1;
    int sharing = 0;
    for (const Op *op = plan->ops; op < plan->ops + plan->count; op++) {
        const Instruction *work = op->work;
        longest = larger(longest, work->latency);
        for (int w = 0; w < work->write_count; w++)
            longest = larger(longest, work->writes[w].latency);
        for (int u = 0; u < work->use_count; u++)
            longest = larger(longest, work->uses[u].cycles);
        for (int r = 0; r < work->read_count; r++)
            for (int a = 0; a < work->reads[r].advance_count; a++)
                plan->early_cycles =
                    (int)larger(plan->early_cycles, -work->reads[r].advances[a].cycles);
        plan->most_uses = (int)larger(plan->most_uses, work->use_count);
        plan->ops_per_entry = (int)larger(plan->ops_per_entry, sharing + 1);
        sharing = op->part->is_fused ? sharing + 1 : 0;
        plan->has_hazards |= op->holds || work->issues_immediately;
        plan->has_barriers |= work->load_barrier || work->store_barrier;
    }
    plan->longest_latency = (int)longest;
}

bool plan_load(Plan *plan, Units *units, Arena *arena, const Machine *machine, const Kernel *kernel)
{
    *plan = (Plan){.machine = machine, .kernel = kernel};
    plan->parts = lower_to_parts(arena, machine, kernel);
    const Kernel *work = &plan->parts.work;
    if (!units_load(units, arena, machine, work))
        return false;
    plan->count = plan->op_count = work->count;
    number_structures(plan);

    int moves = 0;
    for (int i = 0; i < plan->count; i++)
        moves += move_file(machine, &work->instructions[i]) >= 0;
    plan->ops = ARENA_ARRAY(arena, Op, plan->count + moves);
    for (int i = 0; i < plan->count; i++) {
        Op *op = &plan->ops[i];
        describe_dispatch(plan, op, i);
        if (move_file(machine, op->work) >= 0)
            describe_elimination(plan, op, units, arena);
        describe_execution(plan, op, units, arena);
    }
    units_make_cache(units, arena);
    survey_ops(plan);
    renamer_load(&plan->renamer, arena, machine, work);

    /* A barrier orders loads and stores whatever their addresses are. */
    const bool knows_addresses = machine->mechanisms.memory_dependences && !machine->in_order;
    plan->orders_memory = !knows_addresses || plan->has_barriers;
    plan->noalias = machine->noalias || knows_addresses;
    return true;
}
