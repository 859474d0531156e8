/* The in-order pipeline: one stage, which issues instructions until one must wait.
 *
 * An instruction with more micro-ops than the cycle has room for is carried over into the next
 * ones. LLVM never retires an instruction that finishes meanwhile, and here that one is called
 * lost. An entry's `due` and `done` are the cycle in which it finishes, but a lost one's `done` is
 * NEVER. */
#include "sim/execution.h"

static void retire(Simulator *simulator, const RobEntry *entry)
{
    const Op *op = entry->op;
    const InstructionEvent event = event_for(simulator, op, sequence_of(entry->priority));
    for (int file = 0; file < simulator->plan.machine->file_count; file++)
        simulator->counters.registers[file] -= op->registers[file];
    count_retired(&simulator->counters, op);
    simulator->cycle.retired++;
    NOTIFY(simulator, executed, event);
    NOTIFY(simulator, retired, event, op->registers);
}

/* An instruction retires as it completes. A lost one does neither, so its writes and its group of
 * loads or stores stay unfinished. */
static void finish_due(Simulator *simulator)
{
    Bucket *bucket = bucket_at(&simulator->window, simulator->now);
    units_release(&simulator->units, bucket->released);
    for (RobEntry *entry = bucket->finished; entry; entry = entry->next) {
        if (simulator->state.carry)
            entry->done = NEVER;
        else
            retire(simulator, entry);
    }
    *bucket = (Bucket){0};
}

/* A carried instruction pays the rest of its micro-ops first, and completes no earlier. */
static void pay_carry(Simulator *simulator)
{
    if (!simulator->state.carry)
        return;
    const int64_t paid = smaller(simulator->state.carry, simulator->cycle.bandwidth);
    simulator->state.carry -= paid;
    simulator->cycle.bandwidth -= paid;
    if (simulator->state.carry)
        return;
    RobEntry *entry = entry_at(&simulator->window, simulator->window.tail - 1);
    if (entry->op->ends_group)
        simulator->cycle.bandwidth = 0;
    if (entry->due <= simulator->now) {
        entry->done = entry->due = simulator->now;
        retire(simulator, entry);
    }
}

/* Only the first operand that is not yet due sets the wait; the others are seen on the retry. */
static int64_t register_wait(const Simulator *simulator, const Renaming *renaming)
{
    int64_t wait = 0;
    for (int i = 0; i < renaming->input_count; i++) {
        const Input *input = &renaming->inputs[i];
        if (wait > 0 && input->operand != input[-1].operand)
            break;
        const RobEntry *writer =
            entry_at(&simulator->window, simulator->window.tail - input->distance);
        const int64_t due =
            input_due(input, writer, writer->done <= simulator->now, simulator->now);
        wait = larger(wait, due - simulator->now);
    }
    return wait;
}

/* AMDGPU's wait instructions: while a counter is over its limit, until the soonest of the
 * instructions that it counts is done. */
static int64_t counter_wait(const Simulator *simulator, const Instruction *instruction)
{
    const Window *window = &simulator->window;
    int64_t wait = NEVER;
    for (int counter = 0; counter < WAIT_COUNTERS && instruction->waits; counter++) {
        int executing = 0;
        int64_t soonest = NEVER;
        for (int64_t sequence = window->head; sequence < window->tail; sequence++) {
            const RobEntry *entry = entry_at(window, sequence);
            if (entry->due > simulator->now && entry->op->work->counted_by & bit(counter)) {
                executing++;
                soonest = smaller(soonest, entry->due - simulator->now);
            }
        }
        if (executing > instruction->wait_limits[counter])
            wait = smaller(wait, soonest);
    }
    return wait == NEVER ? 0 : wait;
}

/* Results are written back in program order, except those of instructions that may retire out of
 * order. */
static int64_t write_back_wait(const Simulator *simulator, const Instruction *instruction)
{
    if (instruction->retires_out_of_order)
        return 0;
    int64_t first = instruction->latency;
    for (int w = 0; w < instruction->write_count; w++)
        first = smaller(first, instruction->writes[w].latency);
    return simulator->state.write_back - simulator->now - first;
}

static bool block(Simulator *simulator, int64_t wait, unsigned stalls)
{
    if (wait <= 0)
        return false;
    simulator->state.blocked.retry = simulator->now + wait;
    simulator->state.blocked.stalls = stalls;
    return true;
}

/* The first hazard found sets the wait, and what each cycle of it counts as. */
static bool meets_hazard(Simulator *simulator, const Instance *instance)
{
    Units *units = &simulator->units;
    const Op *op = instance->op;
    return block(simulator, register_wait(simulator, &instance->renaming),
                 bit(STALL_REGISTER_FILE)) ||
           block(simulator, !units_suit(units, op), bit(STALL_DISPATCH_GROUP)) ||
           block(simulator, simulator->state.blocked.memory_due > simulator->now, 0) ||
           block(simulator, counter_wait(simulator, op->work), bit(STALL_CUSTOM)) ||
           block(simulator, write_back_wait(simulator, op->work), 0);
}

static void take_registers(Simulator *simulator, const Op *op)
{
    for (int file = 0; file < simulator->plan.machine->file_count; file++) {
        int64_t *peak = &simulator->counters.peaks.structures[FIRST_FILE_STRUCTURE + file];
        simulator->counters.registers[file] += op->registers[file];
        *peak = larger(*peak, simulator->counters.registers[file]);
    }
}

static void announce_issue(Simulator *simulator, const Op *op, const UnitUses *taken)
{
    const InstructionEvent event = event_for(simulator, op, simulator->window.tail);
    const DispatchDetails dispatch = {.uops = (int)op->uops,
                                      .registers = op->registers,
                                      .move_file = move_file(simulator->plan.machine, op->work)};
    const IssueDetails issue = {
        .units = taken->uses, .unit_count = taken->count, .uops = (int)op->uops};
    simulator->cycle.issued_uops += op->uops;
    NOTIFY(simulator, dispatched, event, &dispatch);
    NOTIFY(simulator, ready, event);
    NOTIFY(simulator, issued, event, &issue);
}

/* Micro-ops beyond the cycle's bandwidth are carried over. An instruction without latency that is
 * not carried retires at once, and holds no later write-back up. */
static void issue(Simulator *simulator, const Op *op)
{
    const int32_t latency = (int32_t)simulator->state.next->latency;
    Window *window = &simulator->window;
    const int64_t done = simulator->now + latency;
    UnitUses taken;
    occupy_units(simulator, op, &taken);
    take_registers(simulator, op);
    announce_issue(simulator, op, &taken);
    memory_order_issued(&simulator->state.memory, op, window->tail);

    RobEntry *entry = entry_at(window, window->tail);
    *entry = (RobEntry){.done = done,
                        .due = done,
                        .priority = window->tail << RANK_SHIFT,
                        .op = op,
                        .latency = latency};
    window->tail++;
    simulator->state.next = simulator->state.next->next;
    simulator->state.blocked.present = false;
    simulator->state.last_issue = simulator->now;
    simulator->state.carry = larger(op->uops - simulator->cycle.bandwidth, 0);
    simulator->cycle.bandwidth =
        op->ends_group ? 0 : larger(simulator->cycle.bandwidth - op->uops, 0);

    if (!latency && !simulator->state.carry) {
        retire(simulator, entry);
        return;
    }
    if (latency) {
        entry->next = bucket_at(window, done)->finished;
        bucket_at(window, done)->finished = entry;
    }
    if (!op->work->retires_out_of_order)
        simulator->state.write_back = done;
}

/* All earlier memory instructions have issued, so only waits for completion remain. No carry-over
 * can begin before this instruction issues, and so none of them can still be lost. */
static void admit(Simulator *simulator, const Op *op)
{
    simulator->state.blocked = (Blocked){.present = true, .retry = simulator->now};
    if (!op->queue_entries)
        return;
    const Placement placement =
        memory_order_place(&simulator->state.memory, &simulator->window, op->work,
                           simulator->plan.noalias, simulator->now);
    for (int p = 0; p < placement.count; p++) {
        const Predecessor *predecessor = &placement.predecessors[p];
        if (predecessor->until_complete)
            simulator->state.blocked.memory_due =
                larger(simulator->state.blocked.memory_due,
                       entry_at(&simulator->window, predecessor->group.last)->done);
    }
}

/* An instruction waits for the next cycle if it would fit in a whole one and not in what is left,
 * or if it begins a group and micro-ops have issued. */
static bool may_admit(const Simulator *simulator, const Op *op)
{
    const bool fits =
        op->uops <= simulator->cycle.bandwidth || op->uops > simulator->sizes[SIZE_DISPATCH_WIDTH];
    return simulator->window.tail < simulator->total && !simulator->state.carry && fits &&
           !(op->begins_group && simulator->cycle.issued_uops);
}

static void announce_stall(Simulator *simulator)
{
    const uint64_t stalls = simulator->state.blocked.stalls;
    const int64_t sequence = simulator->window.tail;

    FOR_EACH_BIT (cause, stalls) {
        NOTIFY(simulator, stalled, event_for(simulator, simulator->state.next->op, sequence),
               cause);
        if (cause == STALL_CUSTOM)
            continue;
        const PressureEvent event = {.cycle = simulator->now,
                                     .cause = cause == STALL_REGISTER_FILE ? PRESSURE_REGISTER
                                                                           : PRESSURE_RESOURCE,
                                     .sequences = &sequence,
                                     .count = 1};
        count_pressure(&simulator->counters, simulator->plan.machine, bit(event.cause), 0);
        NOTIFY(simulator, pressure, &event);
    }
}

static void drop_departed(Simulator *simulator)
{
    Window *window = &simulator->window;
    while (window->head < window->tail && entry_at(window, window->head)->due <= simulator->now)
        window->head++;
}

static void issue_all(Simulator *simulator)
{
    for (int64_t issued = 0; !simulator->outcome.failure; issued++) {
        const Op *op = simulator->state.next->op;
        if (!simulator->state.blocked.present) {
            if (!may_admit(simulator, op))
                return;
            admit(simulator, op);
        }
        if (simulator->state.blocked.retry > simulator->now ||
            meets_hazard(simulator, simulator->state.next)) {
            announce_stall(simulator);
            return;
        }
        if (issued == MAX_IN_ORDER_BURST)
            stop_run(simulator, FAILURE_TAKES_NO_TIME, NULL);
        else if (simulator->window.tail - simulator->window.head > simulator->window.mask)
            stop_run(simulator, FAILURE_OUT_OF_MEMORY, NULL);
        else
            issue(simulator, op);
        drop_departed(simulator);
    }
}

static void end_cycle(Simulator *simulator)
{
    Counters *counters = &simulator->counters;
    count_dispatched(counters, simulator->cycle.issued_uops);
    count_traffic(counters, HISTOGRAM_ISSUE, simulator->cycle.issued_uops);
    count_traffic(counters, HISTOGRAM_RETIRE, simulator->cycle.retired);
    count_cycles(counters, 1,
                 simulator->state.blocked.present ? simulator->state.blocked.stalls : 0);
    simulator->cycle.issued_uops = simulator->cycle.retired = 0;
    NOTIFY(simulator, cycle_ended, simulator->now);
}

void run_in_order(Simulator *simulator)
{
    Window *window = &simulator->window;
    /* Every wait that can end has ended by then, one after the other. */
    const int64_t patience = 4 * (int64_t)simulator->horizon + simulator->source.slots + 4;
    for (;; simulator->now++) {
        simulator->cycle.bandwidth = simulator->sizes[SIZE_DISPATCH_WIDTH];
        finish_due(simulator);
        pay_carry(simulator);
        drop_departed(simulator);
        issue_all(simulator);
        end_cycle(simulator);

        if (simulator->now - simulator->state.last_issue > patience)
            stop_run(simulator, FAILURE_NEVER_ISSUES, simulator->state.next->op);
        if (simulator->outcome.failure ||
            (window->head == simulator->total && !simulator->state.carry))
            return;
        if (window->tail >= simulator->period.next_visit_at &&
            !period_visit(simulator, mix((uint64_t)(window->tail - window->head),
                                         units_open(&simulator->units))))
            return;
    }
}
