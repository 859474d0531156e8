#include "views/chain.h"

#include "views/misses.h"

typedef enum { AT_DISPATCH, AT_ISSUE, AT_RETIREMENT } Stage;

typedef struct {
    const Trace *trace;
    Chain chain;
    int64_t sequence; /* NO_SEQUENCE at the end of the walk */
    Stage stage;
    GArray **distances; /* by instruction, once needed: how far back its producers are */
} Walk;

static int index_of(const Walk *walk, int64_t sequence)
{
    return (int)(sequence % walk->trace->kernel->count);
}

static void charge(Walk *walk, int64_t sequence, Spent kind, int64_t cycles)
{
    walk->chain.instructions[index_of(walk, sequence)].cycles[kind] += cycles;
    walk->chain.total.cycles[kind] += cycles;
}

static void go_to(Walk *walk, int64_t sequence, Stage stage)
{
    walk->sequence = sequence;
    walk->stage = stage;
}

static bool contains(const Register *outer, RegisterId inner)
{
    for (int i = 0; i < outer->below_count; i++)
        if (outer->below[i] == inner)
            return true;
    return false;
}

static bool writes_to(const Machine *machine, const Instruction *instruction, RegisterId reg)
{
    for (int i = 0; i < instruction->write_count; i++) {
        RegisterId written = instruction->writes[i].reg;
        if (written == reg || contains(&machine->registers[written], reg) ||
            contains(&machine->registers[reg], written))
            return true;
    }
    return false;
}

static const GArray *producer_distances(Walk *walk, int index)
{
    if (walk->distances[index])
        return walk->distances[index];
    const Scenario *scenario = walk->trace->scenario;
    const Instruction *instructions = walk->trace->kernel->instructions;
    int count = walk->trace->kernel->count;
    walk->distances[index] = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < instructions[index].read_count; i++) {
        const Read *read = &instructions[index].reads[i];
        if (read->reg == NO_REGISTER || (read->independent && !scenario->machine->in_order))
            continue;
        int distance = 1;
        while (distance <= count &&
               !writes_to(scenario->machine, &instructions[(index + count - distance) % count],
                          read->reg))
            distance++;
        if (distance <= count)
            g_array_append_val(walk->distances[index], distance);
    }
    return walk->distances[index];
}

static int64_t slower_producer(const Walk *walk, int64_t best, int64_t candidate)
{
    const Lifetime *lifetimes = walk->trace->lifetimes;
    if (candidate < 0 || candidate >= walk->sequence ||
        lifetimes[candidate].issued > lifetimes[walk->sequence].ready)
        return best;
    return best < 0 || lifetimes[candidate].executed > lifetimes[best].executed ? candidate : best;
}

/* The events name one producer of each kind, which need not be the slowest. A store is over long
 * before a load can use its data, and a split instruction's load does not wait for the operands of
 * its computation, so a store that was waited for yields only to the register that was. */
static int64_t slowest_producer(Walk *walk)
{
    const WaitCause *wait_cause = &walk->trace->wait_causes[walk->sequence];
    int64_t best = slower_producer(walk, NO_SEQUENCE, wait_cause->register_producer);
    const Lifetime *lifetimes = walk->trace->lifetimes, *lifetime = &lifetimes[walk->sequence];
    if (lifetime->store_distance &&
        (best == NO_SEQUENCE || lifetimes[best].executed < lifetime->ready))
        return walk->sequence - lifetime->store_distance;
    best = slower_producer(walk, best, wait_cause->memory_producer);
    const GArray *distances = producer_distances(walk, index_of(walk, walk->sequence));
    for (guint i = 0; i < distances->len; i++)
        best = slower_producer(walk, best, walk->sequence - g_array_index(distances, int, i));
    return best;
}

static void charge_units(Walk *walk, int64_t sequence, int64_t cycles)
{
    ResourceMask units = walk->trace->wait_causes[sequence].blocked_by;
    charge(walk, sequence, SPENT_UNIT, cycles);
    if (cycles)
        walk->chain.instructions[index_of(walk, sequence)].units |= units;
    walk->chain.slot_cycles += units ? 0 : cycles;
    for (; units; units &= units - 1)
        walk->chain.unit_cycles[__builtin_ctzll(units)] += cycles;
}

/* Between its issue and its completion, the later parts of a split instruction can wait for units.
 */
static void charge_execution(Walk *walk, int64_t sequence, int64_t cycles)
{
    const Trace *trace = walk->trace;
    const Lifetime *lifetime = &trace->lifetimes[sequence];
    int64_t missing = MAX(MIN(lifetime->line_cycles, cycles), 0);
    int64_t excess = lifetime->executed - lifetime->issued - lifetime->line_cycles -
                     trace->kernel->instructions[index_of(walk, sequence)].latency;
    bool was_blocked = trace->views[0]->has_mechanisms && trace->wait_causes[sequence].blocked_by;
    int64_t blocked = was_blocked ? MAX(MIN(excess, cycles - missing), 0) : 0;
    charge_units(walk, sequence, blocked);
    charge(walk, sequence, SPENT_MISS, missing);
    charge(walk, sequence, SPENT_LATENCY, cycles - blocked - missing);
}

static bool is_missing_store(const Walk *walk, int64_t sequence)
{
    return may_miss(walk->trace->scenario->machine) &&
           walk->trace->kernel->instructions[index_of(walk, sequence)].may_store;
}

static void leave_retirement(Walk *walk)
{
    int64_t sequence = walk->sequence;
    const Lifetime *lifetime = &walk->trace->lifetimes[sequence];
    if (sequence > 0 && lifetime->retired > lifetime->executed + 1) {
        int64_t wait = lifetime->retired - lifetime[-1].retired;
        charge(walk, sequence,
               wait > 1 && is_missing_store(walk, sequence) ? SPENT_MISS : SPENT_RETIRE, wait);
        go_to(walk, sequence - 1, AT_RETIREMENT);
        return;
    }
    charge(walk, sequence, SPENT_TRANSIT, lifetime->retired - lifetime->executed);
    charge_execution(walk, sequence, lifetime->executed - lifetime->issued);
    go_to(walk, sequence, AT_ISSUE);
}

static void note_forwarding(Walk *walk, int64_t store)
{
    Charges *load = &walk->chain.instructions[index_of(walk, walk->sequence)];
    load->forwardings++;
    load->forwarding = *find_forwarding(walk->trace->views[0], walk->sequence, store);
}

static void leave_issue(Walk *walk)
{
    const Lifetime *lifetimes = walk->trace->lifetimes;
    const Lifetime *lifetime = &lifetimes[walk->sequence];
    int64_t earliest = MIN(lifetime->dispatched + 1, lifetime->issued);
    charge_units(walk, walk->sequence, lifetime->issued - MAX(lifetime->ready, earliest));

    bool waited = lifetime->ready > earliest ||
                  (walk->trace->scenario->machine->in_order &&
                   walk->trace->wait_causes[walk->sequence].stall == STALL_REGISTER_FILE);
    int64_t producer = waited ? slowest_producer(walk) : NO_SEQUENCE;
    if (producer != NO_SEQUENCE) {
        if (producer == walk->sequence - lifetime->store_distance)
            note_forwarding(walk, producer);
        charge_execution(walk, producer, lifetime->ready - lifetimes[producer].issued);
        go_to(walk, producer, AT_ISSUE);
        return;
    }
    charge(walk, walk->sequence, SPENT_TRANSIT,
           MAX(lifetime->ready, earliest) - lifetime->dispatched);
    go_to(walk, walk->sequence, AT_DISPATCH);
}

/* False if the unblocker is split and only a part of it had issued by then. */
static bool pass_to_unblocker(Walk *walk, const WaitCause *wait_cause)
{
    const Lifetime *lifetime = &walk->trace->lifetimes[walk->sequence];
    const Lifetime *unblocker = &walk->trace->lifetimes[wait_cause->unblocker];
    bool by_issue = wait_cause->stall == STALL_SCHEDULER;
    int64_t wait = lifetime->dispatched - (by_issue ? unblocker->issued : unblocker->retired);
    if (wait < 0)
        return false;
    charge(walk, walk->sequence, SPENT_STALLED, wait);
    go_to(walk, wait_cause->unblocker, by_issue ? AT_ISSUE : AT_RETIREMENT);
    return true;
}

/* A store that has retired stays in its queue for want of a line, so room comes with no retirement.
 */
static bool waited_for_commit(const Walk *walk, const WaitCause *wait_cause)
{
    const Lifetime *lifetimes = walk->trace->lifetimes;
    const int64_t unblocker = wait_cause->unblocker;
    return wait_cause->stall == STALL_STORE_QUEUE && may_miss(walk->trace->scenario->machine) &&
           (unblocker == NO_SEQUENCE || !is_missing_store(walk, unblocker) ||
            lifetimes[unblocker].retired < lifetimes[walk->sequence].dispatched);
}

static void leave_dispatch(Walk *walk)
{
    int64_t sequence = walk->sequence;
    const Lifetime *lifetime = &walk->trace->lifetimes[sequence];
    const WaitCause *wait_cause = &walk->trace->wait_causes[sequence];
    if (wait_cause->stall != NO_STALL)
        walk->chain.stalls[wait_cause->stall]++;
    const bool is_miss = waited_for_commit(walk, wait_cause);
    if (!is_miss && wait_cause->unblocker != NO_SEQUENCE && pass_to_unblocker(walk, wait_cause))
        return;
    Spent kind = is_miss                            ? SPENT_MISS
                 : wait_cause->stall != NO_STALL    ? SPENT_STALLED
                 : lifetime->starved_by != NO_LIMIT ? SPENT_FRONT_END
                                                    : SPENT_DISPATCH;
    /* Where a store's later part stalls, the stall is that of the next instruction. */
    const bool follows_store = is_miss && sequence && !is_missing_store(walk, sequence);
    charge(walk, sequence - follows_store, kind,
           lifetime->dispatched - (sequence ? lifetime[-1].dispatched : 0));
    /* An in-order core issues as it dispatches, so the one before may have waited for operands. */
    go_to(walk, sequence - 1, walk->trace->scenario->machine->in_order ? AT_ISSUE : AT_DISPATCH);
}

Chain follow_chain(const Trace *trace)
{
    int count = trace->scenario->kernel->count;
    Walk walk = {.trace = trace,
                 .chain.instructions = g_new0(Charges, count),
                 .stage = AT_RETIREMENT,
                 .distances = g_new0(GArray *, count)};
    for (int64_t sequence = 0; sequence < trace->count; sequence++)
        if (trace->lifetimes[sequence].retired >= trace->lifetimes[walk.sequence].retired)
            walk.sequence = sequence;

    while (walk.sequence != NO_SEQUENCE) {
        if (walk.stage == AT_RETIREMENT)
            leave_retirement(&walk);
        else if (walk.stage == AT_ISSUE)
            leave_issue(&walk);
        else
            leave_dispatch(&walk);
    }
    for (int i = 0; i < count; i++)
        g_clear_pointer(&walk.distances[i], g_array_unref);
    g_free(walk.distances);
    return walk.chain;
}
