#include <string.h>

#include "sim/loop.h"
#include "sim/replay/twins.h"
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
    replay->recipes = ARENA_RAW_ARRAY(arena, Recipe, plan->count);
    replay->most_edges = 0;
    const Op **twins = has_edges && plan->kernel->program ? find_twins(plan, arena) : NULL;
    for (int i = 0, edges = 0; i < plan->count; i++) {
        const Part *part = plan->ops[i].part;
        const SlotUses *uses = has_edges ? &replay->slots.uses[i] : &(SlotUses){0};
        replay->recipes[i] = (Recipe){*uses,
                                      &plan->ops[i],
                                      twins ? twins[i] : &plan->ops[i],
                                      part->dependences,
                                      part->dependence_count,
                                      plan->ops[i].work->latency};
        edges = (part->position ? edges : ADDED_DEPENDENCES) + part->dependence_count +
                (int)(uses->reads_end - uses->reads);
        replay->most_edges = (int)larger(replay->most_edges, edges);
    }
}

/* For a read that is not plain. False if another slot of its operand has the same write. */
static bool adjust_edge(Edge *edge, const SlotRead *read, const SlotValue *values)
{
    const SlotValue *value = &values[read->slot];
    for (const SlotRead *other = read - read->siblings; other < read; other++)
        if (values[other->slot].writer == value->writer &&
            values[other->slot].write.write == value->write.write)
            return false;
    const int advance = read->read ? read_advance(read->read, value->write.write) : read->advance;
    edge->lag = value->write.lag - advance;
    edge->advance = (int16_t)smaller(advance, 0);
    return true;
}

/* Returns the end of the edges. */
HOT Edge *rename_slots(const SlotUses *uses, SlotValue *values, int64_t sequence, int64_t reach,
                       Edge *edge)
{
    for (const SlotRead *read = uses->reads; read != uses->reads_end; read++) {
        const SlotValue *value = &values[read->slot];
        if (sequence - value->writer > reach)
            continue;
        *edge = (Edge){(int32_t)(sequence - value->writer), USERS_MASK,
                       value->write.lag - read->advance, .is_register = true,
                       .is_early = value->write.is_early};
        edge += read->is_plain || adjust_edge(edge, read, values);
    }
    for (const SlotWrite *write = uses->writes; write != uses->writes_end; write++)
        values[write->slot] = (SlotValue){sequence, *write};
    return edge;
}

/* A load that gets all its bytes from a store does not need their line. */
static int wait_for_store(Replay *replay, const Plan *plan, Instance *load, int64_t sequence,
                          Dependence *added)
{
    const StoreDependence *dependence = replay->next_dependence++;
    const int64_t store = dependence->load - dependence->distance;
    const int64_t distance = sequence - replay->last_parts[store % RECENT_INSTRUCTIONS];
    if (!plan->machine->mechanisms.memory_dependences)
        return 0;
    load->delay =
        -(int32_t)smaller(forwarding_gain(plan->machine, dependence->forwards), load->latency);
    load->waits.kinds &= dependence->forwards ? ~bit(ACCESS_LOAD) : ~0U;
    if (distance + MAX_PARTS > replay->reach)
        return 0;
    return dependences_on_store(plan->machine, &plan->parts,
                                replay->path->executed[store].instruction, (int)distance,
                                dependence->forwards, added);
}

static int wait_for_atomic(Replay *replay, const Plan *plan, const Instance *load, int64_t sequence,
                           Dependence *added)
{
    const int64_t distance = sequence - replay->last_atomic;
    const int64_t lag = plan->machine->mechanisms.atomic_latency - replay->atomic_latency;
    replay->last_atomic = sequence;
    replay->atomic_latency = (int)load->latency;
    if (distance > replay->reach)
        return 0;
    *added = (Dependence){(int)distance, (int)lag, true};
    return 1;
}

/* Gives the load of the instruction at this place all its dependences, in `all`. */
static int depend_on_memory(Replay *replay, const Plan *plan, Instance *load, int64_t place,
                            int64_t sequence, Dependence *all)
{
    const Decoding *decoding = &plan->parts.decodings[replay->path->executed[place].instruction];
    const Recipe *recipe = &replay->recipes[decoding->load_part];
    int count = 0;
    for (; count < recipe->dependence_count; count++)
        all[count] = recipe->dependences[count];
    if (replay->next_dependence->load == place)
        count += wait_for_store(replay, plan, load, sequence, all + count);
    if (decoding->follows_atomics)
        count += wait_for_atomic(replay, plan, load, sequence, all + count);
    return count;
}

static LineWaits take_waits(Replay *replay, int64_t place)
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

/* Where the next instruction's records go, and copies of what each one needs. */
typedef struct {
    Batch free;
    int64_t sequence;
    const Executed *executed;
    const uint8_t *marks;
    const Decoding *decodings;
    const Fetch *fetches; /* by instruction of the kernel */
} Maker;

/* Whether this execution goes without the instruction's first part. */
HOT bool skips_sync(Replay *replay, const Decoding *decoding)
{
    const bool has_offset = replay->stack_offset != 0;
    replay->stack_offset =
        decoding->names_stack_pointer ? 0 : replay->stack_offset + decoding->stack_growth;
    if (!decoding->may_skip_sync)
        return false;
    replay->syncs[decoding->first_part] += has_offset;
    return !has_offset;
}

HOT Fetch *add_fetch(Maker *maker, int64_t place)
{
    const Executed *executed = &maker->executed[place];
    Fetch *fetch = maker->free.fetches++;
    *fetch = maker->fetches[executed->instruction];
    fetch->next = fetch + 1;
    if (maker->marks) {
        const unsigned marks = maker->marks[place];
        fetch->address = executed->address;
        fetch->gates = marks & ~MARK_DECODED;
        fetch->is_in_uop_cache = !(marks & MARK_DECODED);
        fetch->is_taken_branch = executed[1].is_target;
    }
    return fetch;
}

HOT void add_instruction(Simulator *simulator, Maker *maker, int64_t place, bool makes_edges)
{
    Replay *replay = &simulator->replay;
    const Decoding *decoding = &maker->decodings[maker->executed[place].instruction];
    const Recipe *recipe = &replay->recipes[decoding->first_part];
    const Recipe *end = recipe + decoding->part_count;
    Fetch *fetch = add_fetch(maker, place);
    if ((decoding->stack_growth | decoding->names_stack_pointer) && skips_sync(replay, decoding)) {
        recipe++;
        fetch->instances--;
    }
    LineWaits waits = {0};
    if (RARELY(replay->misses->waits[replay->next_wait].instruction == place)) {
        waits = take_waits(replay, place);
        fetch->waits = waits_of_kinds(waits, bit(ACCESS_FETCH));
        fetch->gates |= fetch->waits.kinds ? GATE_LINE : 0;
    }
    const bool depends = replay->next_dependence->load == place || decoding->follows_atomics;
    const Recipe *load =
        RARELY(waits.count || depends) ? &replay->recipes[decoding->load_part] : NULL;

    for (; recipe != end; recipe++, maker->sequence++) {
        Instance *instance = maker->free.instances++;
        const Dependence *dependences = recipe->dependences;
        int count = recipe->dependence_count;
        instance->op = makes_edges ? recipe->twin : recipe->op;
        instance->next = instance + 1;
        instance->latency = recipe->latency;
        instance->delay = 0;
        instance->waits = (LineWaits){0};
        if (RARELY(load)) {
            instance->waits = waits_of_kinds(
                waits, (recipe == load ? bit(ACCESS_LOAD) | bit(ACCESS_PREFETCH) : 0) |
                           (recipe + 1 == end ? bit(ACCESS_STORE) : 0));
            if (depends && recipe == load) {
                dependences = maker->free.dependences;
                count = depend_on_memory(replay, &simulator->plan, instance, place, maker->sequence,
                                         maker->free.dependences);
                maker->free.dependences += count;
            }
        }
        if (!makes_edges) {
            instance->dependences = dependences;
            instance->dependence_count = count;
            continue;
        }
        instance->edges = maker->free.edges;
        Edge *edge = rename_slots(&recipe->uses, replay->slots.values, maker->sequence,
                                  replay->reach, maker->free.edges);
        for (int d = 0; d < count; d++)
            if (dependences[d].distance <= maker->sequence)
                *edge++ = edge_of_dependence(&dependences[d]);
        instance->edges_end = maker->free.edges = edge;
    }
    replay->last_parts[(uint64_t)place % RECENT_INSTRUCTIONS] = maker->sequence - 1;
}

static void add_batch(Simulator *simulator)
{
    Replay *replay = &simulator->replay;
    const int64_t first = replay->instructions;
    const int64_t end = smaller(first + replay->batch_size, replay->path->count);
    Maker maker = {.free = replay->batches[replay->turn],
                   .sequence = replay->instances,
                   .executed = replay->path->executed,
                   .marks = replay->misses->marks,
                   .decodings = simulator->plan.parts.decodings,
                   .fetches = simulator->source.first_fetch};
    simulator->period.next_visit_at = replay->instances;
    if (simulator->general)
        for (int64_t place = first; place < end; place++)
            add_instruction(simulator, &maker, place, false);
    else
        for (int64_t place = first; place < end; place++)
            add_instruction(simulator, &maker, place, true);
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
        replay->batches[b] =
            (Batch){.fetches = ARENA_RAW_ARRAY(arena, Fetch, size + 1),
                    .instances = ARENA_RAW_ARRAY(arena, Instance, size * MAX_PARTS),
                    .edges = ARENA_RAW_ARRAY(arena, Edge, size * replay->most_edges),
                    .dependences = ARENA_RAW_ARRAY(arena, Dependence, size * replay->most_edges)};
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
