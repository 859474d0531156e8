/* Renames the kernel once for all runs, on the assumption that no move budget runs out. */
#include "sim/plan.h"

#include <limits.h>
#include <string.h>

enum { MAX_ROUNDS = 8 };

static Step *rename_round(Plan *plan, Arena *arena, int round, Input *scratch)
{
    Step *steps = ARENA_ARRAY(arena, Step, plan->count);
    for (int i = 0; i < plan->count; i++) {
        const Op *op = &plan->ops[i];
        Renaming renaming = rename_instruction(&plan->renamer, op->instruction,
                                               (int64_t)round * plan->count + i, true, scratch);
        const size_t bytes = sizeof(Input) * (size_t)renaming.input_count;
        renaming.inputs = memcpy(arena_take(arena, bytes), scratch, bytes);
        steps[i] = (Step){.op = renaming.eliminated ? op->when_eliminated : op,
                          .next = &steps[i + 1],
                          .renaming = renaming};
    }
    return steps;
}

static const Mapping *copy_mappings(const Renamer *renamer, Arena *arena, int64_t sequence)
{
    Mapping *copy = ARENA_ARRAY(arena, Mapping, renamer->observed_count);
    for (int o = 0; o < renamer->observed_count; o++) {
        copy[o] = renamer->mappings[renamer->observed[o]];
        copy[o].writer = copy[o].write ? sequence - copy[o].writer : 0;
    }
    return copy;
}

static bool same_mappings(const Mapping *a, const Mapping *b, int count)
{
    for (int o = 0; o < count; o++)
        if (a[o].writer != b[o].writer || a[o].write != b[o].write || a[o].alias != b[o].alias ||
            a[o].zero != b[o].zero)
            return false;
    return true;
}

/* Returns the number of rounds in the lasso, or 0 if it does not close. */
static int rename_until_repeat(Plan *plan, Arena *arena, Step *rounds[MAX_ROUNDS])
{
    Input *scratch = ARENA_ARRAY(arena, Input, plan->renamer.max_inputs);
    const Mapping *after[MAX_ROUNDS];
    for (int round = 0; round < MAX_ROUNDS; round++) {
        rounds[round] = rename_round(plan, arena, round, scratch);
        after[round] = copy_mappings(&plan->renamer, arena, (int64_t)(round + 1) * plan->count);
        if (round > 0)
            rounds[round - 1][plan->count - 1].next = rounds[round];
        for (int earlier = 0; earlier < round; earlier++) {
            if (same_mappings(after[earlier], after[round], plan->renamer.observed_count)) {
                rounds[round][plan->count - 1].next = rounds[earlier + 1];
                plan->lead_in = (int64_t)(earlier + 1) * plan->count;
                return round + 1;
            }
        }
    }
    return 0;
}

static const Op *op_before(const Plan *plan, int64_t sequence, int64_t distance)
{
    return &plan->ops[(sequence - distance) % plan->count];
}

/* Without aliasing and barriers, the load/store unit's groups come down to this: a store issues no
 * earlier than the store before it and all loads since. Returns how far back those reach. */
static int store_reach(const Plan *plan, int64_t sequence)
{
    if (!op_before(plan, sequence, 0)->instruction->may_store)
        return 0;
    int distance = 1;
    while (distance < sequence && !op_before(plan, sequence, distance)->instruction->may_store)
        distance++;
    return (int)smaller(distance, sequence);
}

static int add_edge(Edge *edges, int count, int searched, Edge edge)
{
    for (int e = 0; e < searched; e++) {
        if (edges[e].distance == edge.distance) {
            edges[e].lag = larger(edges[e].lag, edge.lag);
            edges[e].gain += edge.gain;
            return count;
        }
    }
    edges[count] = edge;
    return count + 1;
}

static void make_edges(Plan *plan, Arena *arena, Step *step, int64_t sequence)
{
    const int reach = store_reach(plan, sequence);
    Edge *edges = ARENA_ARRAY(arena, Edge, step->renaming.input_count + reach);
    int count = 0;
    for (int i = 0; i < step->renaming.input_count; i++) {
        const Input *input = &step->renaming.inputs[i];
        const int64_t lag = larger(input->write->latency - input->advance, 0) -
                            op_before(plan, sequence, input->distance)->latency;
        /* What is still due after completion depends on when the writer retires. */
        if (lag > 0 || input->advance < 0)
            plan->has_edges = false;
        count = add_edge(edges, count, count, (Edge){input->distance, lag, USERS_MASK});
        plan->max_distance = larger(plan->max_distance, input->distance);
    }
    const int register_edges = count;
    for (int distance = 1; distance <= reach; distance++) {
        const Op *earlier = op_before(plan, sequence, distance);
        if (earlier->queue_entries)
            count = add_edge(edges, count, register_edges, (Edge){distance, -earlier->latency, 0});
    }
    step->edges = edges;
    step->edges_end = edges + count;
}

/* The fewest dispatch slots that hold more moves, from this one on, than the file's budget. */
static int64_t slots_to_exceed_budget(const Plan *plan, int first, int file)
{
    const int budget = plan->machine->files[file].moves_per_cycle;
    int moves = plan->ops[first].instruction->write_count;
    if (moves > budget)
        return 0;
    int64_t slots = plan->ops[first].uops;
    for (int i = first; moves <= budget;) {
        i = (i + 1) % plan->count;
        slots += plan->ops[i].uops;
        if (move_file(plan->machine, plan->ops[i].instruction) == file)
            moves += plan->ops[i].instruction->write_count;
    }
    return slots;
}

static int widest_within_budgets(const Plan *plan)
{
    int64_t width = INT_MAX;
    for (int i = 0; i < plan->count; i++) {
        const int file = move_file(plan->machine, plan->ops[i].instruction);
        if (file >= 0 && plan->machine->files[file].moves_per_cycle != UNLIMITED)
            width = smaller(width, slots_to_exceed_budget(plan, i, file) - 1);
    }
    return (int)width;
}

static const Step *unrenamed_steps(const Plan *plan, Arena *arena)
{
    Step *steps = ARENA_ARRAY(arena, Step, plan->count);
    for (int i = 0; i < plan->count; i++)
        steps[i] = (Step){.op = &plan->ops[i], .next = &steps[i + 1 < plan->count ? i + 1 : 0]};
    return steps;
}

void plan_steps(Plan *plan, Arena *arena)
{
    Step *rounds[MAX_ROUNDS];
    const int round_count = rename_until_repeat(plan, arena, rounds);
    plan->steps = round_count ? rounds[0] : NULL;
    plan->unrenamed_steps = unrenamed_steps(plan, arena);
    plan->max_distance = plan->count;
    plan->unbudgeted_width = widest_within_budgets(plan);

    plan->has_edges = plan->steps && plan->machine->noalias;
    for (int i = 0; i < plan->count; i++)
        if (plan->ops[i].instruction->load_barrier || plan->ops[i].instruction->store_barrier)
            plan->has_edges = false;
    for (int round = 0; round < round_count; round++)
        for (int i = 0; i < plan->count; i++)
            make_edges(plan, arena, &rounds[round][i], (int64_t)round * plan->count + i);
}
