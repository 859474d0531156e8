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
    const unsigned unit_class = (unsigned)slot->op->unit_class;
    ReadyQueue *queue = &window->queues[unit_class];
    slot->ready = true;
    queue_settle(window, queue, queue->end++, slot->priority);
    window->ready_classes[DETAILED ? unit_class / 64 : 0] |= bit(unit_class % 64);
    announce_ready(simulator, slot);
}

/* For an instruction whose producers have all issued. If it is due already, it competes in this
 * very cycle. */
HOT void schedule(Simulator *simulator, Slot *slot)
{
    if (slot->due <= simulator->now) {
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
    slot->ready = false;
    capacity_free(simulator, op, LANES_FREED_AT_ISSUE);
    count_issued(counters, op);
    count_wait(counters, op, WAIT_QUEUED, simulator->now - slot->queued_since);
    if (watches_queues && op->latency)
        day_at(&simulator->window, slot->done)->queue_entries += op->queue_entries;
    else if (watches_queues)
        counters->queue_levels -= op->queue_entries;

    UnitUses taken;
    occupy_units(simulator, op, DETAILED ? &taken : NULL);
    if (DETAILED) {
        memory_order_issued(&simulator->memory, op, sequence_of(slot->priority));
        announce_issue(simulator, slot, &taken);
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
            schedule(simulator, consumer);
    }
}

HOT bool can_issue(Simulator *simulator)
{
    const uint64_t *issuable = units_issuable_classes(&simulator->units, class_words(simulator));
    uint64_t candidates = 0;
    for (int word = 0; word < class_words(simulator); word++)
        candidates |= simulator->window.ready_classes[word] & issuable[word];
    return candidates != 0;
}

/* Of the ready instructions whose units are available, takes the one of lowest priority. */
HOT Slot *take_next(Simulator *simulator)
{
    Window *window = &simulator->window;
    const uint64_t *issuable = units_issuable_classes(&simulator->units, class_words(simulator));
    int64_t best = INT64_MAX;
    uint64_t best_class = 0;
    for (int word = 0; word < class_words(simulator); word++) {
        FOR_EACH_BIT (place, window->ready_classes[word] & issuable[word]) {
            const uint64_t unit_class = 64 * (uint64_t)word + place;
            const ReadyQueue *queue = &window->queues[unit_class];
            const int64_t priority = queue->priorities[queue->first & window->mask];
            best_class = priority < best ? unit_class : best_class;
            best = smaller(priority, best);
        }
    }
    if (best == INT64_MAX)
        return NULL;
    ReadyQueue *queue = &window->queues[best_class];
    const uint64_t emptied = ++queue->first == queue->end;
    window->ready_classes[DETAILED ? best_class / 64 : 0] ^= emptied << best_class % 64;
    return slot_at(window, sequence_of(best));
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
HOT void open_day(Simulator *simulator)
{
    Day *today = day_at(&simulator->window, simulator->now);
    const Day day = *today;
    *today = (Day){0};
    simulator->units.free |= day.released;
    simulator->counters.queue_levels -= day.queue_entries;
    if (DETAILED) {
        FOR_EACH_BIT (unit, day.released & simulator->units.hazards)
            simulator->held ^= bit(simulator->units.units[unit].resource);
        for (const Slot *slot = day.finished; slot; slot = slot->next)
            NOTIFY(simulator, executed, slot_event(simulator, slot));
    }
    for (Slot *slot = day.woken; slot; slot = slot->next)
        make_ready(simulator, slot);
}

#endif
