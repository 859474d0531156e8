/* Issue: ready instances take their units, in order of priority. */
#ifndef MCA_SWEEP_SIM_STAGES_ISSUE_H
#define MCA_SWEEP_SIM_STAGES_ISSUE_H

#include "sim/pressure.h"
#include "sim/stages/memory.h"
#include "sim/stages/wake_up.h"

HOT int class_words(const Simulator *simulator)
{
    return GENERAL ? simulator->units.class_words : 1;
}

/* An access that outlasts the timing wheel leaves at its end, and is charged the rest at once. */
HOT void leave_queues_when_done(Simulator *simulator, const RobEntry *entry, Features features)
{
    const Op *op = entry->op;
    int64_t leaves = entry->done;
    if (features.replays && RARELY(leaves > simulator->now + simulator->horizon)) {
        leaves = simulator->now + simulator->horizon;
        int64_t *occupancy = simulator->counters.tallies->queue_occupancy;
        occupancy[0] += (entry->done - leaves) * op->work->may_load;
        occupancy[1] += (entry->done - leaves) * op->work->may_store;
    }
    if (RARELY(leaves <= simulator->now))
        simulator->counters.queue_levels -= op->queue_entries;
    else
        bucket_at(&simulator->window, leaves)->queue_entries += op->queue_entries;
}

/* An instance leaves its buffers, takes its units and completes `latency` cycles later. */
HOT void start(Simulator *simulator, RobEntry *entry, Features features)
{
    const Op *op = entry->op;
    Counters *counters = &simulator->counters;
    entry->done = simulator->now + entry->latency + (features.replays ? entry->delay : 0);
    if (features.replays && RARELY(entry->waits.kinds))
        request_lines(simulator, entry);

    capacity_free(simulator, op, CAPACITY_FREED_AT_ISSUE);
    simulator->cycle.issued_uops += op->uops;
    count_wait(counters, op, WAIT_QUEUED, simulator->now - entry->queued_since);
    if (features.counts_queues)
        leave_queues_when_done(simulator, entry, features);

    if (GENERAL) {
        UnitUses taken;
        occupy_units(simulator, op, OBSERVED ? &taken : NULL);
        memory_order_issued(&simulator->state.memory, op, sequence_of(entry->priority));
        if (OBSERVED)
            announce_issue(simulator, entry, &taken);
    } else {
        occupy_available_units(simulator, op);
    }
}

HOT uint64_t issuable_classes(Simulator *simulator, int word, Features features)
{
    const uint64_t ready = *ready_word(&simulator->window, word);
    if (!ready)
        return 0;
    if (features.replays && word == 0)
        return units_issuable_among(&simulator->units, ready);
    return ready & units_issuable_classes(&simulator->units, class_words(simulator))[word];
}

HOT bool can_issue(Simulator *simulator, Features features)
{
    uint64_t candidates = 0;
    for (int word = 0; word < class_words(simulator); word++)
        candidates |= issuable_classes(simulator, word, features);
    return candidates != 0;
}

/* Of the ready instances whose units are available, takes the first: see RANK_SHIFT. */
HOT RobEntry *select_next(Simulator *simulator, Features features)
{
    Window *window = &simulator->window;
    RobEntry *best = NULL;
    for (int word = 0; word < class_words(simulator); word++) {
        const RobEntry *queues = window->queues + 64 * word;
        uint64_t classes = issuable_classes(simulator, word, features);
        if (classes && !best) {
            best = queues[__builtin_ctzll(classes)].next;
            classes &= classes - 1;
        }
        FOR_EACH_BIT (place, classes)
            best = queues[place].next->priority < best->priority ? queues[place].next : best;
    }
    if (!best)
        return NULL;
    if (OBSERVED && simulator->samples)
        note_passed_over(simulator, best);
    const Op *op = best->op;
    *ready_word(window, op->unit_class / 64) ^=
        op->class_bit & mask_if(best->next == best->previous);
    leave_queue(best);
    best->previous = NULL;
    return best;
}

/* An instance that needs a unit takes a slot for each micro-op. It issues whole if any slot is
 * left, and pays the rest in the next cycles, in which those micro-ops are counted. */
static inline void issue_within_width(Simulator *simulator, Features features)
{
    const int64_t width = simulator->sizes[SIZE_ISSUE_WIDTH];
    int64_t spent = simulator->cycle.issued_uops = simulator->state.issue_carry;
    for (RobEntry *entry; spent < width && (entry = select_next(simulator, features));) {
        spent += entry->op->work->use_count ? entry->op->uops : 0;
        start(simulator, entry, features);
        tell_consumers(simulator, entry, features);
    }
    simulator->state.issue_carry = larger(spent - width, 0);
    simulator->cycle.issued_uops -= simulator->state.issue_carry;
    simulator->counters.most_issued = larger(simulator->counters.most_issued, spent);
}

/* LLVM has no issue width: issue goes on until nothing more can. */
HOT void issue(Simulator *simulator, Features features)
{
    if (features.mechanisms && RARELY(simulator->sizes[SIZE_ISSUE_WIDTH] != UNLIMITED)) {
        issue_within_width(simulator, features);
        return;
    }
    for (RobEntry *entry; (entry = select_next(simulator, features));) {
        start(simulator, entry, features);
        tell_consumers(simulator, entry, features);
    }
}

#endif
