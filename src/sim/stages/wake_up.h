/* Wake-up: units come free, and instances whose inputs are due join the ready queues. */
#ifndef MCA_SWEEP_SIM_STAGES_WAKE_UP_H
#define MCA_SWEEP_SIM_STAGES_WAKE_UP_H

#include "sim/announce.h"
#include "sim/builds/build.h"
#include "sim/dependences.h"

HOT uint64_t *ready_word(Window *window, int64_t word)
{
    return GENERAL ? &window->ready_classes[word] : &window->only_ready_word;
}

HOT void make_ready(Simulator *simulator, RobEntry *entry)
{
    Window *window = &simulator->window;
    const Op *op = entry->op;
    *ready_word(window, op->unit_class / 64) |= op->class_bit;
    join_queue(entry, op->ready_queue->previous);
    if (OBSERVED)
        announce_ready(simulator, entry);
}

/* For an instance whose producers have all issued. `next_issue` is the first cycle in which it
 * could issue. It is ready now if its inputs are due by then, and otherwise waits on the timing
 * wheel. */
HOT void schedule(Simulator *simulator, RobEntry *entry, int64_t next_issue, Features features)
{
    if (entry->due <= next_issue) {
        make_ready(simulator, entry);
        return;
    }
    const int64_t furthest = simulator->now + simulator->horizon;
    INVARIANT(features.replays || entry->due <= furthest);
    Bucket *bucket = bucket_at(&simulator->window,
                               features.replays ? smaller(entry->due, furthest) : entry->due);
    entry->next = bucket->woken;
    bucket->woken = entry;
}

/* For an instance that has just issued, and so knows when it completes. */
HOT void tell_consumers(Simulator *simulator, const RobEntry *entry, Features features)
{
    const int64_t done = entry->done;
    for (Link *link = entry->consumers, *next; link; link = next) {
        RobEntry *consumer = link->consumer;
        if (GENERAL)
            resolve_link(simulator, entry, link);
        else if (features.replays && RARELY(link->is_early))
            consumer->due = larger(consumer->due, done - entry->delay + link->lag);
        else
            consumer->due = larger(consumer->due, done + link->lag);
        if (--consumer->waiting == 0)
            schedule(simulator, consumer, simulator->now, features);
        next = link->next;
        link->next = simulator->window.free_links;
        simulator->window.free_links = link;
    }
}

/* Frees the units and wakes the instances that are due in this cycle. As in LLVM, each release of a
 * unit toggles the hold on its resource's buffer, if that has size 0. */
HOT void wake_up(Simulator *simulator, Features features)
{
    Bucket *current = bucket_at(&simulator->window, simulator->now);
    const Bucket due = *current;
    *current = (Bucket){0};
    const UnitMask released = units_release(&simulator->units, due.released);
    if (features.counts_queues)
        simulator->counters.queue_levels -= due.queue_entries;
    if (GENERAL)
        FOR_EACH_BIT (unit, released & simulator->units.hazards)
            simulator->state.held ^= bit(simulator->units.units[unit].resource);
    if (OBSERVED)
        announce_completions(simulator, due.finished);
    for (RobEntry *entry = due.woken, *next; entry; entry = next) {
        next = entry->next;
        if (features.replays)
            schedule(simulator, entry, simulator->now, features);
        else
            make_ready(simulator, entry);
    }
}

#endif
