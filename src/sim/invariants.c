#include "sim/invariants.h"

/* A prime, so that the checks do not fall in step with a loop. */
enum { CYCLES_BETWEEN_CHECKS = 61 };

static int32_t table_entry(const Simulator *simulator, const Op *op, CapacityTable table,
                           int structure)
{
    return simulator->general ? op->wide[table][structure] : op->narrow[table][structure];
}

/* Each structure holds just what the instances in flight have taken and not yet freed. */
static bool fills_follow_from_window(const Simulator *simulator)
{
    const Window *window = &simulator->window;
    for (int s = 0; s < simulator->plan.structure_count; s++) {
        const bool holds_stores = simulator->replays && s == simulator->plan.load_queue + 1;
        int64_t held = holds_stores ? simulator->memory.retired - simulator->memory.committed : 0;
        for (int64_t sequence = window->head; sequence < window->tail; sequence++) {
            const RobEntry *entry = entry_at(window, sequence);
            held += table_entry(simulator, entry->op, CAPACITY_TAKEN, s);
            if (entry->done != NEVER)
                held -= table_entry(simulator, entry->op, CAPACITY_FREED_AT_ISSUE, s);
        }
        /* A run that outgrows 16 bits is started again in the general build. */
        if (held != fill_of(simulator, &simulator->used, s) && held <= NARROW_LIMIT)
            return false;
    }
    return true;
}

/* An instance that waits has one link for each wait, from an older one that has not issued. */
static bool links_match_waits(const Simulator *simulator)
{
    const Window *window = &simulator->window;
    int64_t unmatched = 0;
    for (int64_t sequence = window->head; sequence < window->tail; sequence++) {
        const RobEntry *entry = entry_at(window, sequence);
        if (sequence_of(entry->priority) != sequence || (entry->waiting && entry->done != NEVER))
            return false;
        unmatched += entry->waiting;
        for (const Link *link = entry->done == NEVER ? entry->consumers : NULL; link;
             link = link->next, unmatched--)
            if (sequence_of(link->consumer->priority) <= sequence)
                return false;
    }
    return unmatched == 0;
}

static bool ready_queues_are_sorted(const Simulator *simulator)
{
    const Window *window = &simulator->window;
    for (int c = 0; c < simulator->units.class_count; c++) {
        const RobEntry *queue = &window->queues[c];
        if ((queue->next != queue) != (window->ready_classes[c / 64] >> c % 64 & 1))
            return false;
        for (const RobEntry *entry = queue->next; entry != queue; entry = entry->next)
            if (entry->previous->priority > entry->priority || entry->waiting ||
                entry->op->unit_class != c)
                return false;
    }
    return true;
}

static bool each_busy_unit_comes_free_once(const Simulator *simulator)
{
    UnitMask accounted = simulator->units.free_next;
    for (int64_t b = 0; b <= simulator->window.wheel_mask; b++) {
        if (accounted & simulator->window.wheel[b].released)
            return false;
        accounted |= simulator->window.wheel[b].released;
    }
    return accounted == simulator->units.all &&
           !(simulator->units.free & ~simulator->units.free_next);
}

static bool front_end_is_within_bounds(const Simulator *simulator)
{
    const FrontEnd *front = &simulator->state.front_end;
    const int64_t size = simulator->uop_queue_size;
    return !size ||
           (front->predecoded >= 0 && front->predecoded <= size && front->uop_queue_used >= 0 &&
            front->uop_queue_used <= size && front->fetched >= simulator->window.tail &&
            front->fetched <= simulator->total);
}

void check_invariants(const Simulator *simulator)
{
    const bool is_over = simulator->window.head == simulator->total;
    if (simulator->outcome.failure || (simulator->now % CYCLES_BETWEEN_CHECKS && !is_over))
        return;
    INVARIANT(fills_follow_from_window(simulator));
    INVARIANT(links_match_waits(simulator));
    INVARIANT(ready_queues_are_sorted(simulator));
    INVARIANT(each_busy_unit_comes_free_once(simulator));
    INVARIANT(front_end_is_within_bounds(simulator));
}
