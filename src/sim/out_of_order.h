/* The cycle of the out-of-order pipeline. See build.h for why this is a header. */
#ifndef MCA_SWEEP_SIM_OUT_OF_ORDER_H
#define MCA_SWEEP_SIM_OUT_OF_ORDER_H

#include "sim/dispatch.h"
#include "sim/pressure.h"

#include <string.h>

/* In program order, from the cycle after completion, up to the retire width in instructions. */
HOT void retire_all(Simulator *simulator)
{
    Window *window = &simulator->window;
    const int64_t now = simulator->now;
    const int64_t first = window->head;
    const int64_t end = smaller(window->tail, first + simulator->sizes[SIZE_RETIRE_WIDTH]);
    int64_t head = first;
    for (; head < end && slot_at(window, head)->done < now; head++) {
        const Slot *slot = slot_at(window, head);
        capacity_free(simulator, slot->op, LANES_FREED_AT_RETIRE);
        count_retired(&simulator->counters, slot->op);
        if (DETAILED) {
            count_wait(&simulator->counters, slot->op, WAIT_RETIRE,
                       now - 1 - detail_of(window, slot)->done_since);
            NOTIFY(simulator, retired, event_for(simulator, slot->op, head), slot->op->registers);
        }
    }
    window->head = head;
    simulator->most_retired = larger(simulator->most_retired, head - first);
}

/* Dispatch comes last, and so sees all that was freed in the same cycle. */
HOT Halt run_cycle(Simulator *simulator, bool watches_queues)
{
    Counters *counters = &simulator->counters;
    const bool samples = DETAILED && simulator->samples;
    if (DETAILED)
        memset(simulator->moves, 0, sizeof simulator->moves);
    retire_all(simulator);
    open_day(simulator);
    issue_all(simulator, watches_queues);
    const ResourceMask blocked = samples ? note_blocked_instructions(simulator) : 0;

    const int64_t width = simulator->sizes[SIZE_DISPATCH_WIDTH];
    const int64_t slots = RARELY(simulator->carry) ? pay_carry(simulator, width) : width;
    const int64_t first = simulator->window.tail;
    if (has_uop_queue(simulator))
        fill_uop_queue(simulator);
    const Halt halt = dispatch_all(simulator, slots, watches_queues);

    if (samples) {
        int64_t entered = -counters->this_cycle[HISTOGRAM_ISSUE];
        for (int64_t sequence = first; sequence < simulator->window.tail; sequence++)
            entered += slot_at(&simulator->window, sequence)->op->uops;
        sample_pressure(simulator, blocked, entered);
    }
    capacity_note_peaks(simulator);
    count_stalls(counters, halt.stalls, 1);
    count_cycle_end(counters);
    if (watches_queues)
        count_queues(counters);
    if (DETAILED)
        NOTIFY(simulator, cycle_ended, simulator->now);
    return halt;
}

HOT int64_t next_retirement(const Simulator *simulator)
{
    const Window *window = &simulator->window;
    return window->head < window->tail ? slot_at(window, window->head)->done + 1 : NEVER;
}

/* The next cycle in which something retires or wakes, or a unit comes free; NEVER if none does. */
HOT int64_t next_event(const Simulator *simulator)
{
    const int64_t retirement = next_retirement(simulator);
    const int64_t end = smaller(retirement, simulator->now + simulator->plan.horizon + 1);
    for (int64_t cycle = simulator->now + 1; cycle < end; cycle++) {
        const Day *day = day_at(&simulator->window, cycle);
        if (day->released | (uintptr_t)day->woken)
            return cycle;
    }
    return larger(smaller(retirement, NEVER), simulator->now + 1);
}

/* In the cycles before `event`, dispatch stalls as it just did and nothing else happens. */
HOT void skip_to(Simulator *simulator, int64_t event, Halt halt, bool watches_queues)
{
    Counters *counters = &simulator->counters;
    const int64_t idle = event - simulator->now - 1;
    count_stalls(counters, halt.stalls, idle);
    count_cycles(counters, idle);
    for (int64_t cycle = simulator->now + 1; watches_queues && cycle < event; cycle++) {
        Day *day = day_at(&simulator->window, cycle);
        counters->queue_levels -= day->queue_entries;
        day->queue_entries = 0;
        count_queues(counters);
    }
    simulator->now = event - 1;
}

static inline void report_stuck(Simulator *simulator)
{
    const Window *window = &simulator->window;
    if (window->head < window->tail)
        stop_run(simulator, FAILURE_NEVER_ISSUES, slot_at(window, window->head)->op);
    else
        stop_run(simulator, FAILURE_NEVER_DISPATCHES, simulator->step->op);
}

HOT uint64_t state_hash(const Simulator *simulator)
{
    const int64_t retirement = next_retirement(simulator);
    const int64_t wait = retirement < NEVER ? larger(retirement - simulator->now, 1) : 0;
    return capacity_hash(simulator, mix((uint64_t)wait, units_open(&simulator->units)));
}

HOT void run_out_of_order(Simulator *simulator, bool watches_queues)
{
    const Window *window = &simulator->window;
    const bool every_cycle = DETAILED && (simulator->options.listener_count || simulator->samples ||
                                          has_uop_queue(simulator));
    capacity_start(simulator);
    for (;; simulator->now++) {
        const Halt halt = run_cycle(simulator, watches_queues);
        if (RARELY(window->head == simulator->total || simulator->outcome.failure))
            return;
        if (window->tail >= simulator->period.next_visit_at &&
            !period_visit(simulator, state_hash(simulator)))
            return;
        const bool queue_ran_dry =
            has_uop_queue(simulator) && !halt.stalls && window->tail < simulator->total;
        if (halt.out_of_slots || queue_ran_dry || can_issue(simulator))
            continue;
        const int64_t event = next_event(simulator);
        if (RARELY(event == NEVER)) {
            report_stuck(simulator);
            return;
        }
        if (!every_cycle && event > simulator->now + 1)
            skip_to(simulator, event, halt, watches_queues);
    }
}

#endif
