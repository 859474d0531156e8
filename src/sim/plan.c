#include "sim/plan.h"

static void add_lane(Plan *plan, SizeIndex size, Stall check)
{
    const int lane = plan->lane_count++;
    plan->lane_size[lane] = size;
    plan->lane_check[lane] = check;
    if (lane >= NARROW_LANES)
        return;
    uint8_t *checks = plan->checks_of_lanes[lane / 8];
    const int without = 1 << lane % 8;
    for (int set = 0; set < without; set++)
        checks[without + set] = (uint8_t)(checks[set] | bit(check));
}

static void assign_lanes(Plan *plan, const Kernel *kernel)
{
    ResourceMask buffers = 0;
    for (int i = 0; i < kernel->count; i++)
        buffers |= kernel->instructions[i].buffers;

    add_lane(plan, SIZE_ROB, STALL_ROB);
    for (int file = 0; file < plan->machine->file_count; file++)
        add_lane(plan, SIZE_REGISTER_FILE + file, STALL_REGISTER_FILE);
    plan->first_buffer_lane = plan->lane_count;
    FOR_EACH_BIT (resource, buffers)
        add_lane(plan, SIZE_BUFFER + resource, STALL_SCHEDULER);
    plan->load_queue_lane = plan->lane_count;
    add_lane(plan, SIZE_LOAD_QUEUE, STALL_LOAD_QUEUE);
    add_lane(plan, SIZE_STORE_QUEUE, STALL_STORE_QUEUE);
}

/* An instruction takes one entry of each of its buffers until it issues, and its registers and
 * queue entries until it retires. An eliminated move passes the same checks and takes none of
 * them. What it takes of the reorder buffer depends on the size, and is set for each run. */
static void fill_lanes(const Plan *plan, Op *op, Arena *arena)
{
    const Instruction *instruction = op->instruction;
    for (int table = 0; table < LANE_TABLES; table++)
        op->wide[table] = ARENA_ARRAY(arena, int32_t, plan->lane_count);

    int32_t *demand = op->wide[LANES_DEMAND];
    demand[ROB_LANE] = (int32_t)larger(op->uops, 1);
    count_demand(plan->machine, instruction, demand + FIRST_FILE_LANE);
    demand[plan->load_queue_lane] = instruction->may_load;
    demand[plan->load_queue_lane + 1] = instruction->may_store;
    for (int lane = plan->first_buffer_lane; lane < plan->load_queue_lane; lane++)
        demand[lane] = (instruction->buffers & bit(plan->lane_size[lane] - SIZE_BUFFER)) != 0;

    for (int lane = FIRST_FILE_LANE; lane < plan->lane_count && !op->eliminated; lane++) {
        const bool file = lane < plan->first_buffer_lane;
        const bool buffer = !file && lane < plan->load_queue_lane;
        const int32_t taken = file ? op->registers[lane - FIRST_FILE_LANE] : demand[lane];
        op->wide[LANES_TAKEN][lane] = taken;
        op->wide[buffer ? LANES_FREED_AT_ISSUE : LANES_FREED_AT_RETIRE][lane] = taken;
    }
    for (int table = 0; table < LANE_TABLES; table++)
        for (int lane = 0; lane < plan->lane_count && lane < NARROW_LANES; lane++)
            op->narrow[table][lane] = (int16_t)smaller(op->wide[table][lane], NARROW_LIMIT + 1);
}

static Op describe_op(const Plan *plan, const Kernel *kernel, int index)
{
    const Instruction *instruction = &kernel->instructions[index];
    Op op = {.index = index,
             .instruction = instruction,
             .uops = instruction->uops,
             .begins_group = instruction->begins_group,
             .ends_group = instruction->ends_group};
    FOR_EACH_BIT (resource, instruction->buffers)
        if (plan->machine->sizes[SIZE_BUFFER + resource] == 0)
            op.holds |= bit(resource);
    return op;
}

static void describe_execution(const Plan *plan, Op *op, Units *units, Arena *arena)
{
    const Instruction *instruction = op->instruction;
    op->latency = instruction->latency;
    op->unit_class = units_classify(units, instruction);
    op->class_bit = bit(op->unit_class % 64);
    op->claims = units_claims(units, arena, instruction);
    op->issues_at_dispatch =
        instruction->issues_immediately || (op->latency == 0 && instruction->use_count == 0);
    op->queue_entries = (uint64_t)instruction->may_load | (uint64_t)instruction->may_store << 32;
    count_allocation(plan->machine, instruction, op->registers);
}

static void measure_horizon(Plan *plan)
{
    int64_t longest = 1;
    for (int i = 0; i < plan->count; i++) {
        const Instruction *instruction = plan->ops[i].instruction;
        longest = larger(longest, instruction->latency);
        for (int w = 0; w < instruction->write_count; w++)
            longest = larger(longest, instruction->writes[w].latency);
        for (int u = 0; u < instruction->use_count; u++)
            longest = larger(longest, instruction->uses[u].cycles);
        for (int r = 0; r < instruction->read_count; r++)
            for (int a = 0; a < instruction->reads[r].advance_count; a++)
                plan->early_cycles =
                    (int)larger(plan->early_cycles, -instruction->reads[r].advances[a].cycles);
    }
    plan->horizon = (int)longest + plan->early_cycles;
}

void plan_load(Plan *plan, Units *units, Arena *arena, const Kernel *kernel)
{
    const Machine *machine = units->machine;
    *plan = (Plan){.machine = machine, .count = kernel->count, .op_count = kernel->count};
    assign_lanes(plan, kernel);

    bool has_hazards = false;
    int moves = 0;
    for (int i = 0; i < kernel->count; i++)
        moves += move_file(machine, &kernel->instructions[i]) >= 0;
    plan->ops = ARENA_ARRAY(arena, Op, kernel->count + moves);
    for (int i = 0; i < kernel->count; i++) {
        Op *op = &plan->ops[i];
        *op = describe_op(plan, kernel, i);
        if (move_file(machine, op->instruction) >= 0) {
            Op *eliminated = &plan->ops[plan->op_count++];
            *eliminated = *op;
            eliminated->eliminated = true;
            eliminated->issues_at_dispatch = true;
            eliminated->claims = units_claims(units, arena, &(Instruction){0});
            fill_lanes(plan, eliminated, arena);
            op->when_eliminated = eliminated;
        }
        describe_execution(plan, op, units, arena);
        fill_lanes(plan, op, arena);
        plan->uops += op->uops;
        has_hazards |= op->holds || op->instruction->issues_immediately;
    }
    units_make_cache(units, arena);
    measure_horizon(plan);
    renamer_load(&plan->renamer, arena, machine, kernel);
    plan_steps(plan, arena);
    plan->is_plain = plan->has_edges && !has_hazards && plan->lane_count <= NARROW_LANES &&
                     units->class_words == 1;
}
