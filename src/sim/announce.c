#include "sim/announce.h"

#include <string.h>

#include "sim/dependences.h"

static InstructionEvent event_of(const Simulator *simulator, const RobEntry *entry)
{
    return event_for(simulator, entry->op, detail_of(&simulator->window, entry)->instruction);
}

static InstructionEvent next_event(const Simulator *simulator)
{
    return event_for(simulator, simulator->state.next->op, simulator->announced.instructions);
}

static int part_count(const Simulator *simulator, const RobEntry *entry)
{
    return simulator->plan.parts.decodings[entry->op->part->instruction].part_count;
}

/* The sequence number of the first part of the entry's instruction. */
static int64_t first_part(const RobEntry *entry)
{
    return sequence_of(entry->priority) - entry->op->part->position;
}

void announce_dispatch(Simulator *simulator, const RobEntry *entry, const Renaming *renaming,
                       int slots)
{
    const Op *op = entry->op;
    Announced *announced = &simulator->announced;
    announced->instructions += op->ends_instruction;
    if (!simulator->options.listener_count)
        return;
    announced->dispatch = event_of(simulator, entry);
    announced->details =
        (DispatchDetails){.uops = slots,
                          .carried_over = op->part->position > 0,
                          .registers = op->registers,
                          .move_file = move_file(simulator->plan.machine, op->work),
                          .eliminated = op->eliminated,
                          .moves_zero = renaming->zero_moves};
    NOTIFY(simulator, dispatched, announced->dispatch, &announced->details);
    if (op->work->buffers && !op->eliminated)
        NOTIFY(simulator, buffers_reserved, announced->dispatch, op->work->buffers);
}

void announce_carry(Simulator *simulator, int slots)
{
    static const int no_registers[MAX_REGISTER_FILES];
    InstructionEvent event = simulator->announced.dispatch;
    DispatchDetails details = simulator->announced.details;
    event.cycle = simulator->now;
    details.uops = slots;
    details.carried_over = true;
    details.registers = no_registers;
    NOTIFY(simulator, dispatched, event, &details);
}

void announce_stall(Simulator *simulator, uint64_t failed)
{
    FOR_EACH_BIT (cause, stalls_from_checks(failed))
        NOTIFY(simulator, stalled, next_event(simulator), cause);
}

void announce_ready(Simulator *simulator, const RobEntry *entry)
{
    EntryDetail *detail = detail_of(&simulator->window, entry);
    detail->ready_cycle = detail->ready_since = simulator->now;
    if (simulator->options.listener_count && part_count(simulator, entry) == 1)
        NOTIFY(simulator, ready, event_of(simulator, entry));
}

static UnitUse *unit_uses_of(const Simulator *simulator, const RobEntry *entry)
{
    const Window *window = &simulator->window;
    return window->unit_uses + (entry - window->entries) * simulator->plan.most_uses;
}

/* The part of the entry's instruction that completes last, or NULL until all have issued. */
static RobEntry *slowest_part(const Simulator *simulator, const RobEntry *entry)
{
    const Window *window = &simulator->window;
    const int64_t end = first_part(entry) + part_count(simulator, entry);
    if (end > window->tail)
        return NULL;
    RobEntry *slowest = entry_at(window, end - 1);
    for (int64_t sequence = first_part(entry); sequence < end; sequence++)
        if (entry_at(window, sequence)->done > slowest->done)
            slowest = entry_at(window, sequence);
    return slowest->done == NEVER ? NULL : slowest;
}

/* Follows the waits within an instruction back to the part that waited for something else. */
static const RobEntry *start_of_chain(const Window *window, const RobEntry *entry)
{
    const Part *part = entry->op->part;
    for (int d = 0; d < part->dependence_count; d++) {
        const Dependence *dependence = &part->dependences[d];
        const RobEntry *producer =
            entry_at(window, sequence_of(entry->priority) - dependence->distance);
        if (!dependence->through_memory && producer->done >= entry->due)
            return start_of_chain(window, producer);
    }
    return entry;
}

static void announce_when_done(Simulator *simulator, RobEntry *entry)
{
    if (entry->done <= simulator->now) {
        NOTIFY(simulator, executed, event_of(simulator, entry));
        return;
    }
    Bucket *bucket =
        bucket_at(&simulator->window, smaller(entry->done, simulator->now + simulator->horizon));
    entry->next = bucket->finished;
    bucket->finished = entry;
}

/* An instruction in parts is reported once all have issued. It counts as ready and as issued when
 * the part did that set off the chain to its completion, which can be some cycles ago. */
static void announce_instruction(Simulator *simulator, RobEntry *slowest)
{
    const Window *window = &simulator->window;
    const RobEntry *critical = start_of_chain(window, slowest);
    const EntryDetail *detail = detail_of(window, critical);
    UnitUse units[MAX_PARTS * MAX_RESOURCES];
    IssueDetails details = {.units = units,
                            .register_dependency = detail->critical,
                            .memory_dependency = memory_dependency(detail)};
    for (int p = 0; p < part_count(simulator, slowest); p++) {
        const RobEntry *part = entry_at(window, first_part(slowest) + p);
        const int count = detail_of(window, part)->unit_count;
        memcpy(units + details.unit_count, unit_uses_of(simulator, part), count * sizeof *units);
        details.unit_count += count;
        details.uops += (int)part->op->uops;
        details.blocked_by |= detail_of(window, part)->blocked_by;
    }

    InstructionEvent event = event_of(simulator, slowest);
    event.cycle = detail->ready_cycle;
    if (part_count(simulator, slowest) > 1)
        NOTIFY(simulator, ready, event);
    event.cycle = critical->done - critical->latency - critical->delay;
    NOTIFY(simulator, issued, event, &details);
    announce_when_done(simulator, slowest);
}

void announce_issue(Simulator *simulator, RobEntry *entry, const UnitUses *taken)
{
    const Op *op = entry->op;
    EntryDetail *detail = detail_of(&simulator->window, entry);
    count_wait(&simulator->counters, op, WAIT_READY, simulator->now - detail->ready_since);
    detail->done_since = entry->done;
    if (!simulator->options.listener_count)
        return;
    detail->unit_count = taken->count;
    memcpy(unit_uses_of(simulator, entry), taken->uses, taken->count * sizeof(UnitUse));
    if (op->work->buffers && !op->eliminated)
        NOTIFY(simulator, buffers_released, event_of(simulator, entry), op->work->buffers);
    RobEntry *slowest = slowest_part(simulator, entry);
    if (slowest)
        announce_instruction(simulator, slowest);
}

void announce_completions(Simulator *simulator, RobEntry *list)
{
    for (RobEntry *next; list; list = next) {
        next = list->next;
        announce_when_done(simulator, list);
    }
}

void announce_retirement(Simulator *simulator, const RobEntry *entry)
{
    const Window *window = &simulator->window;
    count_wait(&simulator->counters, entry->op, WAIT_RETIRE,
               simulator->now - 1 - detail_of(window, entry)->done_since);
    if (!simulator->options.listener_count || !entry->op->ends_instruction)
        return;
    int freed[MAX_REGISTER_FILES] = {0};
    for (int p = 0; p < part_count(simulator, entry); p++)
        for (int file = 0; file < MAX_REGISTER_FILES; file++)
            freed[file] += entry_at(window, first_part(entry) + p)->op->registers[file];
    NOTIFY(simulator, retired, event_of(simulator, entry), freed);
}

void announce_cycle_end(Simulator *simulator, FrontEndLimit starved_by)
{
    if (starved_by != NO_LIMIT)
        NOTIFY(simulator, starved, next_event(simulator), starved_by);
    NOTIFY(simulator, cycle_ended, simulator->now);
}
