/* From dispatch to completion: waking instructions and issuing them. Part of out_of_order.h. */
#ifndef MCA_SWEEP_SIM_SCHEDULER_H
#define MCA_SWEEP_SIM_SCHEDULER_H

#include "sim/capacity.h"
#include "sim/dependences.h"
#include "sim/execution.h"

HOT int class_words(const Simulator *simulator)
{
    return DETAILED ? simulator->units.class_words : 1;
}

HOT InstructionEvent slot_event(const Simulator *simulator, const Slot *slot)
{
    return event_for(simulator, slot->op, sequence_of(slot->priority));
}

HOT void announce_ready(Simulator *simulator, const Slot *slot)
{
    if (DETAILED) {
        detail_of(&simulator->window, slot)->ready_since = simulator->now;
        NOTIFY(simulator, ready, slot_event(simulator, slot));
    }
}

HOT void make_ready(Simulator *simulator, Slot *slot)
{
    Window *window = &simulator->window;
    const Op *op = slot->op;
    window->ready_classes[DETAILED ? op->unit_class / 64 : 0] |= op->class_bit;
    join_queue(slot, window->queues[op->unit_class].previous);
    announce_ready(simulator, slot);
}

/* For an instruction whose producers have all issued. If it is due by `next_issue`, the next cycle
 * whose issue is not over, it competes in that. */
HOT void schedule(Simulator *simulator, Slot *slot, int64_t next_issue)
{
    if (slot->due <= next_issue) {
        make_ready(simulator, slot);
        return;
    }
    Day *day = day_at(&simulator->window, slot->due);
    slot->next = day->woken;
    day->woken = slot;
}

HOT void announce_issue(Simulator *simulator, Slot *slot, const UnitUses *taken)
{
    const Op *op = slot->op;
    SlotDetail *detail = detail_of(&simulator->window, slot);
    count_wait(&simulator->counters, op, WAIT_READY, simulator->now - detail->ready_since);
    detail->done_since = slot->done;
    if (!simulator->options.listener_count)
        return;
    const InstructionEvent event = slot_event(simulator, slot);
    const IssueDetails details = {.units = taken->uses,
                                  .unit_count = taken->count,
                                  .register_dependency = detail->critical,
                                  .memory_dependency = memory_dependency(detail),
                                  .blocked_by = detail->blocked_by};
    if (op->instruction->buffers && !op->eliminated)
        NOTIFY(simulator, buffers_released, event, op->instruction->buffers);
    NOTIFY(simulator, issued, event, &details);
    if (op->latency) {
        slot->next = day_at(&simulator->window, slot->done)->finished;
        day_at(&simulator->window, slot->done)->finished = slot;
    } else {
        NOTIFY(simulator, executed, event);
    }
}

/* An instruction leaves its buffers, takes its units and completes `latency` cycles later. */
HOT void start(Simulator *simulator, Slot *slot, bool watches_queues)
{
    const Op *op = slot->op;
    Counters *counters = &simulator->counters;
    slot->done = simulator->now + op->latency;

    capacity_free(simulator, op, LANES_FREED_AT_ISSUE);
    simulator->issued_uops += op->uops;
    count_wait(counters, op, WAIT_QUEUED, simulator->now - slot->queued_since);
    if (watches_queues && op->latency)
        day_at(&simulator->window, slot->done)->queue_entries += op->queue_entries;
    else if (watches_queues)
        counters->queue_levels -= op->queue_entries;

    if (DETAILED) {
        UnitUses taken;
        occupy_units(simulator, op, &taken);
        memory_order_issued(&simulator->memory, op, sequence_of(slot->priority));
        announce_issue(simulator, slot, &taken);
    } else {
        occupy_units_quietly(simulator, op);
    }
}

HOT void tell_consumers(Simulator *simulator, const Slot *slot)
{
    const int64_t done = slot->done;
    for (const Link *link = slot->consumers; link; link = link->next) {
        Slot *consumer = link->consumer;
        if (DETAILED)
            resolve_link(simulator, slot, link);
        else
            consumer->due = larger(consumer->due, done + link->lag);
        if (--consumer->waiting == 0)
            schedule(simulator, consumer, simulator->now);
    }
}

HOT bool is_any_ready(const Simulator *simulator)
{
    uint64_t ready = 0;
    for (int word = 0; word < class_words(simulator); word++)
        ready |= simulator->window.ready_classes[word];
    return ready != 0;
}

HOT bool can_issue(Simulator *simulator)
{
    if (!is_any_ready(simulator))
        return false;
    const uint64_t *issuable = units_issuable_classes(&simulator->units, class_words(simulator));
    uint64_t candidates = 0;
    for (int word = 0; word < class_words(simulator); word++)
        candidates |= simulator->window.ready_classes[word] & issuable[word];
    return candidates != 0;
}

/* Of the ready instructions whose units are available, takes the first: see RANK_SHIFT. */
HOT Slot *take_next(Simulator *simulator)
{
    if (!is_any_ready(simulator))
        return NULL;
    Window *window = &simulator->window;
    const uint64_t *issuable = units_issuable_classes(&simulator->units, class_words(simulator));
    Slot *best = NULL;
    for (int word = 0; word < class_words(simulator); word++) {
        FOR_EACH_BIT (place, window->ready_classes[word] & issuable[word]) {
            Slot *first = window->queues[64 * (uint64_t)word + place].next;
            best = !best || first->priority < best->priority ? first : best;
        }
    }
    if (!best)
        return NULL;
    const Op *op = best->op;
    window->ready_classes[DETAILED ? op->unit_class / 64 : 0] ^=
        best->next == best->previous ? op->class_bit : 0;
    leave_queue(best);
    best->previous = NULL;
    return best;
}

/* There is no issue width: issue goes on until nothing more can. */
HOT void issue_all(Simulator *simulator, bool watches_queues)
{
    for (Slot *slot; (slot = take_next(simulator));) {
        start(simulator, slot, watches_queues);
        tell_consumers(simulator, slot);
    }
}

/* Frees units, completes instructions and wakes those whose inputs are due. The hold on a buffer of
 * size 0 is a toggle, which every release of one of the resource's units flips. */
HOT void open_day(Simulator *simulator, bool watches_queues)
{
    Day *today = day_at(&simulator->window, simulator->now);
    const Day day = *today;
    *today = (Day){0};
    simulator->units.free |= day.released;
    if (watches_queues)
        simulator->counters.queue_levels -= day.queue_entries;
    if (DETAILED) {
        FOR_EACH_BIT (unit, day.released & simulator->units.hazards)
            simulator->held ^= bit(simulator->units.units[unit].resource);
        for (const Slot *slot = day.finished; slot; slot = slot->next)
            NOTIFY(simulator, executed, slot_event(simulator, slot));
    }
    for (Slot *slot = day.woken, *next; slot; slot = next) {
        next = slot->next;
        make_ready(simulator, slot);
    }
}

#endif
