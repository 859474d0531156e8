#include <string.h>

#include "sim/loop.h"
#include "sim/state.h"

enum {
    LEAST_BATCH = 128,
    ADDED_DEPENDENCES = 3 /* on a store's address and its data, and on an atomic */
};

InstructionSource program_source(const Plan *plan, Arena *arena)
{
    return (InstructionSource){.first_fetch = describe_fetches(plan, arena),
                               .instances = plan->count,
                               .instances_of = ARENA_ARRAY(arena, int64_t, plan->count),
                               .instructions = plan->kernel->count,
                               .max_distance = RECENT_INSTRUCTIONS - 1,
                               .max_dependences = 1 + ADDED_DEPENDENCES,
                               .max_lag = (int)longest_memory_lag(&plan->machine->mechanisms)};
}

void replay_load(Replay *replay, Plan *plan, Arena *arena)
{
    const bool has_edges = plan->op_count == plan->count && !plan->orders_memory;
    replay->slots = has_edges ? slots_load(plan, arena) : (Slots){0};
    replay->most_edges = 0;
    for (int i = 0, edges = 0; i < plan->count; i++) {
        const Part *part = plan->ops[i].part;
        const SlotUses *uses = has_edges ? &replay->slots.uses[i] : &(SlotUses){0};
        edges = (part->position ? edges : ADDED_DEPENDENCES) + part->dependence_count +
                (int)(uses->reads_end - uses->reads);
        replay->most_edges = (int)larger(replay->most_edges, edges);
    }
}

/* Where the next instruction's records go, and what does not change while a batch is made. */
typedef struct {
    Batch free;
    const Plan *plan;
    const Fetch *fetches; /* by instruction of the kernel */
    int64_t sequence;
    bool makes_edges;
} Maker;

HOT bool is_repeat(const SlotRead *read, const SlotValue *values)
{
    const SlotValue *value = &values[read->slot];
    for (const SlotRead *other = read - read->siblings; other < read; other++)
        if (values[other->slot].writer == value->writer &&
            values[other->slot].write == value->write)
            return true;
    return false;
}

HOT void add_edges(Replay *replay, Maker *maker, Instance *instance, int64_t op)
{
    const SlotUses *uses = &replay->slots.uses[op];
    SlotValue *values = replay->slots.values;
    const int64_t sequence = maker->sequence;
    Edge *edge = maker->free.edges;
    instance->edges = edge;
    for (const SlotRead *read = uses->reads; read < uses->reads_end; read++) {
        const SlotValue *value = &values[read->slot];
        if (sequence - value->writer > replay->reach || is_repeat(read, values))
            continue;
        const int advance = read->read ? read_advance(read->read, value->write) : read->advance;
        *edge++ = (Edge){.distance = sequence - value->writer,
                         .lag = value->lag - advance,
                         .advance = (int16_t)smaller(advance, 0),
                         .is_early = value->is_early,
                         .is_register = true,
                         .gain = USERS_MASK};
    }
    for (int d = 0; d < instance->dependence_count; d++)
        if (instance->dependences[d].distance <= sequence)
            *edge++ = edge_of_dependence(&instance->dependences[d]);
    instance->edges_end = maker->free.edges = edge;
    for (const SlotWrite *write = uses->writes; write < uses->writes_end; write++) {
        values[write->slot] = write->value;
        values[write->slot].writer = sequence;
    }
}

static void add_dependences(Maker *maker, Instance *instance, const Dependence *added, int count)
{
    Dependence *all = maker->free.dependences;
    for (int d = 0; d < instance->dependence_count; d++)
        all[d] = instance->dependences[d];
    for (int d = 0; d < count; d++)
        all[instance->dependence_count++] = added[d];
    instance->dependences = all;
    maker->free.dependences += instance->dependence_count;
}

/* A load that gets all its bytes from a store does not need their line. */
static void wait_for_store(Replay *replay, Maker *maker, Instance *load,
                           const StoreDependence *dependence)
{
    const Plan *plan = maker->plan;
    const int64_t store = dependence->load - dependence->distance;
    const int64_t distance = maker->sequence - replay->last_parts[store % RECENT_INSTRUCTIONS];
    if (!plan->machine->mechanisms.memory_dependences || distance + MAX_PARTS > replay->reach)
        return;
    Dependence added[2];
    add_dependences(maker, load, added,
                    dependences_on_store(plan->machine, &plan->parts,
                                         replay->path->executed[store].instruction, (int)distance,
                                         dependence->forwards, added));
    load->delay =
        -(int32_t)smaller(forwarding_gain(plan->machine, dependence->forwards), load->latency);
    load->waits.kinds &= dependence->forwards ? ~bit(ACCESS_LOAD) : ~0U;
}

static void wait_for_atomic(Replay *replay, Maker *maker, Instance *load)
{
    const int64_t cycles = maker->plan->machine->mechanisms.atomic_latency;
    const int64_t distance = maker->sequence - replay->last_atomic;
    if (distance <= replay->reach)
        add_dependences(maker, load,
                        &(Dependence){(int)distance, (int)(cycles - replay->atomic_latency), true},
                        1);
    replay->last_atomic = maker->sequence;
    replay->atomic_latency = (int)load->latency;
}

HOT LineWaits take_waits(Replay *replay, int64_t place)
{
    LineWaits waits = {.first = replay->next_wait};
    for (const LineWait *wait = replay->misses->waits + waits.first; wait->instruction == place;
         wait++, waits.count++)
        waits.kinds |= bit(wait->kind);
    replay->next_wait += waits.count;
    return waits;
}

HOT LineWaits waits_of_kinds(LineWaits waits, uint64_t kinds)
{
    waits.kinds &= kinds;
    return waits;
}

/* The first of the instruction's parts that this execution has. */
HOT int follow_stack(Replay *replay, const Decoding *decoding)
{
    const bool has_offset = replay->stack_offset != 0;
    replay->stack_offset =
        decoding->names_stack_pointer ? 0 : replay->stack_offset + decoding->stack_growth;
    if (!decoding->may_skip_sync)
        return decoding->first_part;
    replay->syncs[decoding->first_part] += has_offset;
    return decoding->first_part + !has_offset;
}

HOT void add_fetch(const Replay *replay, Maker *maker, int64_t place, int instances,
                   LineWaits waits)
{
    const Executed *executed = &replay->path->executed[place];
    Fetch *fetch = maker->free.fetches++;
    *fetch = maker->fetches[executed->instruction];
    fetch->next = fetch + 1;
    if (!replay->misses->marks)
        return;
    const unsigned marks = replay->misses->marks[place];
    fetch->instances = instances;
    fetch->waits = waits_of_kinds(waits, bit(ACCESS_FETCH));
    fetch->address = executed->address;
    fetch->gates = (marks & ~MARK_DECODED) | (fetch->waits.kinds ? GATE_LINE : 0);
    fetch->is_in_uop_cache = !(marks & MARK_DECODED);
    fetch->is_taken_branch = executed[1].is_target;
}

HOT void add_instruction(Replay *replay, Maker *maker, int64_t place)
{
    const Plan *plan = maker->plan;
    const Decoding *decoding = &plan->parts.decodings[replay->path->executed[place].instruction];
    const LineWaits waits = take_waits(replay, place);
    const int first = follow_stack(replay, decoding);
    const int last = decoding->first_part + decoding->part_count - 1;
    add_fetch(replay, maker, place, last + 1 - first, waits);
    for (int part = first; part <= last; part++, maker->sequence++) {
        const bool loads = part == decoding->load_part;
        Instance *instance = maker->free.instances++;
        instance->op = &plan->ops[part];
        instance->next = instance + 1;
        instance->latency = plan->ops[part].work->latency;
        instance->delay = 0;
        instance->waits =
            waits_of_kinds(waits, (loads ? bit(ACCESS_LOAD) | bit(ACCESS_PREFETCH) : 0) |
                                      (part == last ? bit(ACCESS_STORE) : 0));
        instance->dependences = plan->parts.parts[part].dependences;
        instance->dependence_count = plan->parts.parts[part].dependence_count;
        if (RARELY(replay->next_dependence->load == place) && loads)
            wait_for_store(replay, maker, instance, replay->next_dependence++);
        if (RARELY(decoding->follows_atomics) && loads)
            wait_for_atomic(replay, maker, instance);
        if (maker->makes_edges)
            add_edges(replay, maker, instance, part);
    }
    replay->last_parts[place % RECENT_INSTRUCTIONS] = maker->sequence - 1;
}

static void add_batch(Simulator *simulator)
{
    Replay *replay = &simulator->replay;
    const int64_t first = replay->instructions;
    const int64_t end = smaller(first + replay->batch_size, replay->path->count);
    Maker maker = {.free = replay->batches[replay->turn],
                   .plan = &simulator->plan,
                   .fetches = simulator->source.first_fetch,
                   .sequence = replay->instances,
                   .makes_edges = !simulator->general};
    simulator->period.next_visit_at = replay->instances;
    for (int64_t place = first; place < end; place++)
        add_instruction(replay, &maker, place);
    replay->made_in_all += end - first;
    replay->instructions = end;
    replay->instances = maker.sequence;
    replay->turn ^= 1;
    maker.free.instances[-1].next = replay->batches[replay->turn].instances;
    if (end < replay->path->count) {
        maker.free.fetches[-1].next = replay->batches[replay->turn].fetches;
        return;
    }
    *maker.free.fetches = (Fetch){.gates = GATE_END};
    simulator->total = replay->instances;
    simulator->period.next_visit_at = NEVER;
}

bool replay_refill(Simulator *simulator)
{
    if (simulator->options.stop && *simulator->options.stop)
        stop_run(simulator, FAILURE_STOPPED, NULL);
    if (simulator->outcome.failure)
        return false;
    add_batch(simulator);
    return true;
}

/* The most instructions by which any stage can be ahead of where dispatch began the cycle. The
 * predecoder's queue is as long as the micro-op queue, in which a fused pair takes one entry. */
static int64_t lookahead(const Simulator *simulator)
{
    return simulator->uop_queue_size
               ? 3 * simulator->uop_queue_size + 4
               : (int64_t)simulator->sizes[SIZE_ROB] * simulator->plan.ops_per_entry + 4;
}

void replay_start(Simulator *simulator, Arena *arena, const Stretch *stretch)
{
    Replay *replay = &simulator->replay;
    const int64_t size = smaller(larger(lookahead(simulator), LEAST_BATCH), stretch->path->count);
    for (int b = 0; b < 2; b++)
        replay->batches[b] = (Batch){
            .fetches = ARENA_RAW_ARRAY(arena, Fetch, size + 1),
            .instances = ARENA_RAW_ARRAY(arena, Instance, size * MAX_PARTS),
            .edges = ARENA_RAW_ARRAY(arena, Edge, size * replay->most_edges),
            .dependences = ARENA_RAW_ARRAY(arena, Dependence, size * 2 * replay->most_edges)};
    replay->batch_size = size;
    replay->path = stretch->path;
    replay->misses = stretch->misses;
    replay->retire_cycles = stretch->retire_cycles;
    replay->turn = 0;
    replay->instructions = replay->instances = replay->retired = replay->stack_offset = 0;
    replay->next_dependence = stretch->path->dependences;
    replay->next_wait = 0;
    replay->last_atomic = -NEVER;
    for (int slot = 0; slot < replay->slots.count; slot++)
        replay->slots.values[slot].writer = -NEVER;

    FrontEnd *front = &simulator->state.front_end;
    simulator->state.next = replay->batches[0].instances;
    front->to_predecode = front->to_decode = replay->batches[0].fetches;
    add_batch(simulator);
    if (replay->instructions < replay->path->count)
        add_batch(simulator);
}
