/* A loop's renaming repeats within a few iterations. So those are renamed once for all runs, on the
 * assumption that no budget of moves runs out, and the last one leads back to an earlier one. */
#include "sim/loop.h"

#include <limits.h>
#include <string.h>

enum { MAX_ROUNDS = 8 };

static Instance instance_of(const Op *op, const Instance *next)
{
    return (Instance){.op = op,
                      .next = next,
                      .latency = op->eliminated ? 0 : op->work->latency,
                      .dependences = op->part->dependences,
                      .dependence_count = op->part->dependence_count};
}

static Instance *rename_round(Plan *plan, Arena *arena, int round, Input *scratch)
{
    Instance *instances = ARENA_RAW_ARRAY(arena, Instance, plan->count);
    for (int i = 0; i < plan->count; i++) {
        const Op *op = &plan->ops[i];
        Renaming renaming = rename_instruction(&plan->renamer, op->work,
                                               (int64_t)round * plan->count + i, true, scratch);
        const size_t bytes = sizeof(Input) * (size_t)renaming.input_count;
        renaming.inputs = memcpy(arena_take(arena, bytes), scratch, bytes);
        instances[i] =
            instance_of(renaming.eliminated ? op->when_eliminated : op, &instances[i + 1]);
        instances[i].renaming = renaming;
    }
    return instances;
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

/* Returns the number of iterations that were renamed, or 0 if the mappings never repeated. */
static int rename_until_repeat(InstructionSource *source, Plan *plan, Arena *arena,
                               Instance *rounds[MAX_ROUNDS])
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
                source->lead_in = (int64_t)(earlier + 1) * plan->count;
                return round + 1;
            }
        }
    }
    return 0;
}

static const Instruction *work_before(const Plan *plan, int64_t sequence, int64_t distance)
{
    return plan->ops[(sequence - distance) % plan->count].work;
}

/* Without aliasing and barriers, the load/store unit's groups come down to this: a store issues no
 * earlier than the store before it and all loads since. Returns how far back those reach. */
static int store_reach(const Plan *plan, int64_t sequence)
{
    if (!plan->orders_memory || !work_before(plan, sequence, 0)->may_store)
        return 0;
    int distance = 1;
    while (distance < sequence && !work_before(plan, sequence, distance)->may_store)
        distance++;
    return (int)smaller(distance, sequence);
}

/* Merges the edge with any of the first `searched` that leads to the same instance. */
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

static void make_edges(InstructionSource *source, const Plan *plan, Arena *arena,
                       Instance *instance, int64_t sequence)
{
    const Renaming *renaming = &instance->renaming;
    const int reach = store_reach(plan, sequence);
    Edge *edges =
        ARENA_ARRAY(arena, Edge, renaming->input_count + instance->dependence_count + reach);
    int count = 0;
    for (int i = 0; i < renaming->input_count; i++) {
        const Input *input = &renaming->inputs[i];
        const int64_t lag = larger(input->write->latency - input->advance, 0) -
                            work_before(plan, sequence, input->distance)->latency;
        /* What is still due after completion depends on when the writer retires. */
        if (lag > 0 || input->advance < 0)
            source->has_edges = false;
        count = add_edge(edges, count, count, (Edge){input->distance, USERS_MASK, .lag = lag});
        source->max_distance = larger(source->max_distance, input->distance);
    }
    for (int d = 0; d < instance->dependence_count; d++)
        count = add_edge(edges, count, count, edge_of_dependence(&instance->dependences[d]));
    const int data_edges = count;
    for (int distance = 1; distance <= reach; distance++) {
        const Instruction *earlier = work_before(plan, sequence, distance);
        if (earlier->may_load || earlier->may_store)
            count = add_edge(edges, count, data_edges, (Edge){distance, .lag = -earlier->latency});
    }
    instance->edges = edges;
    instance->edges_end = edges + count;
}

/* The fewest dispatch slots that hold more moves, from this one on, than the file's budget. */
static int64_t slots_to_exceed_budget(const Plan *plan, int first, int file)
{
    const int budget = plan->machine->files[file].moves_per_cycle;
    int moves = plan->ops[first].work->write_count;
    if (moves > budget)
        return 0;
    int64_t slots = plan->ops[first].slots;
    for (int i = first;;) {
        i = (i + 1) % plan->count;
        const Op *op = &plan->ops[i];
        if (move_file(plan->machine, op->work) == file)
            moves += op->work->write_count;
        if (moves > budget)
            return slots + (op->straddles ? 1 : op->slots);
        slots += op->slots;
    }
}

static int widest_within_budgets(const Plan *plan)
{
    int64_t width = INT_MAX;
    for (int i = 0; i < plan->count; i++) {
        const int file = move_file(plan->machine, plan->ops[i].work);
        if (file >= 0 && plan->machine->files[file].moves_per_cycle != UNLIMITED)
            width = smaller(width, slots_to_exceed_budget(plan, i, file) - 1);
    }
    return (int)width;
}

static void describe_iteration(InstructionSource *source, const Plan *plan, Arena *arena)
{
    Instance *instances = ARENA_RAW_ARRAY(arena, Instance, plan->count);
    int64_t *instances_of = ARENA_RAW_ARRAY(arena, int64_t, plan->count);
    for (int i = 0; i < plan->count; i++) {
        const Part *part = plan->ops[i].part;
        instances[i] = instance_of(&plan->ops[i], &instances[i + 1 < plan->count ? i + 1 : 0]);
        instances_of[i] = 1;
        source->slots += part->slots;
        source->max_dependences = (int)larger(source->max_dependences, part->dependence_count);
        for (int d = 0; d < part->dependence_count; d++) {
            const Dependence *dependence = &part->dependences[d];
            source->max_distance = larger(source->max_distance, dependence->distance);
            source->looks_before = larger(source->looks_before, dependence->distance - i);
            source->max_lag = (int)larger(source->max_lag, dependence->lag);
        }
    }
    source->first_unrenamed = instances;
    source->instances_of = instances_of;
}

/* A kernel is one path through the code, so a conditional branch is taken only if it closes the
 * loop. */
static bool is_taken_branch(const Kernel *kernel, int index)
{
    const Operation operation = kernel->instructions[index].operation;
    return (kernel->is_loop && index == kernel->count - 1) || operation == OPERATION_JUMP ||
           operation == OPERATION_CALL || operation == OPERATION_RETURN;
}

/* Straight code is laid end to end and never runs twice, so only a loop can stay in the cache. */
Fetch *describe_fetches(const Plan *plan, Arena *arena)
{
    const Kernel *kernel = plan->kernel;
    const Mechanisms *mechanisms = &plan->machine->mechanisms;
    Fetch *fetches = ARENA_RAW_ARRAY(arena, Fetch, kernel->count);
    int64_t uops = 0;
    for (int i = 0; i < kernel->count; i++) {
        const Encoding *encoding = &kernel->instructions[i].encoding;
        const Decoding *decoding = &plan->parts.decodings[i];
        fetches[i] = (Fetch){
            .next = &fetches[i + 1 < kernel->count ? i + 1 : 0],
            .bytes = mechanisms->fetch_bytes == UNLIMITED ? 0 : encoding->bytes,
            .prefix_bytes = encoding->prefix_bytes,
            .prefix_penalty = encoding->prefix_changes_length * mechanisms->length_prefix_penalty,
            .decoded_uops = decoding->decoded_uops,
            .queued_uops = decoding->queued_uops,
            .instances = decoding->part_count,
            .needs_complex_decoder = decoding->decoded_uops > 1 || encoding->resembles_complex,
            .avoids_last_decoder = decoding->avoids_last_decoder,
            .is_taken_branch = is_taken_branch(kernel, i)};
        /* Microcode stays in its own memory, and the cache holds only the way there. */
        uops += smaller(decoding->decoded_uops, mechanisms->decoder_uops);
    }
    for (int i = 0; i < kernel->count; i++)
        fetches[i].is_in_uop_cache = kernel->is_loop && uops <= mechanisms->uop_cache_size;
    return fetches;
}

static bool has_more_blocks_than_jumps(const Plan *plan, const Fetch *fetches)
{
    int64_t bytes = 0, jumps = 0;
    for (int i = 0; i < plan->kernel->count; i++) {
        bytes += fetches[i].bytes;
        jumps += fetches[i].is_taken_branch;
    }
    return bytes > jumps * plan->machine->mechanisms.fetch_bytes;
}

InstructionSource loop_source(Plan *plan, Arena *arena)
{
    InstructionSource source = {.instances = plan->count,
                                .instructions = plan->kernel->count,
                                .max_distance = plan->count,
                                .unbudgeted_width = widest_within_budgets(plan)};
    describe_iteration(&source, plan, arena);
    source.first_fetch = describe_fetches(plan, arena);
    source.has_more_blocks_than_jumps = has_more_blocks_than_jumps(plan, source.first_fetch);

    Instance *rounds[MAX_ROUNDS];
    const int round_count = rename_until_repeat(&source, plan, arena, rounds);
    source.first = round_count ? rounds[0] : NULL;
    source.has_edges = round_count && plan->noalias && !plan->has_barriers;
    for (int round = 0; round < round_count; round++)
        for (int i = 0; i < plan->count; i++)
            make_edges(&source, plan, arena, &rounds[round][i], (int64_t)round * plan->count + i);
    return source;
}
