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
    const Slot *slot = slot_at(window, first);
    if (first == window->tail || slot->done >= now)
        return;
    const int64_t end = smaller(window->tail, first + simulator->retire_width);
    int64_t head = first;
    do {
        const Op *op = slot->op;
        capacity_free(simulator, op, LANES_FREED_AT_RETIRE);
        count_retired(&simulator->counters, op);
        if (DETAILED) {
            count_wait(&simulator->counters, op, WAIT_RETIRE,
                       now - 1 - detail_of(window, slot)->done_since);
            NOTIFY(simulator, retired, event_for(simulator, op, head), op->registers);
        }
        slot = slot_at(window, ++head);
    } while (head < end && slot->done < now);
    window->head = head;
    count_traffic(&simulator->counters, HISTOGRAM_RETIRE, head - first);
    simulator->most_retired = larger(simulator->most_retired, head - first);
}

/* Dispatch comes last, and so sees all that was freed in the same cycle. */
HOT Halt run_cycle(Simulator *simulator, bool watches_queues)
{
    Counters *counters = &simulator->counters;
    const bool samples = DETAILED && simulator->samples;
    if (DETAILED)
        memset(simulator->moves, 0, sizeof simulator->moves);
    simulator->issued_uops = 0;
    retire_all(simulator);
    open_day(simulator, watches_queues);
    issue_all(simulator, watches_queues);
    const ResourceMask blocked = samples ? note_blocked_instructions(simulator) : 0;

    const int64_t first = simulator->window.tail;
    if (has_uop_queue(simulator))
        fill_uop_queue(simulator);
    const Halt halt = dispatch_all(simulator, watches_queues);

    if (samples) {
        int64_t entered = -simulator->issued_uops;
        for (int64_t sequence = first; sequence < simulator->window.tail; sequence++)
            entered += slot_at(&simulator->window, sequence)->op->uops;
        sample_pressure(simulator, blocked, entered);
    }
    capacity_note_peaks(simulator);
    count_dispatched(counters, halt.uops);
    count_traffic(counters, HISTOGRAM_ISSUE, simulator->issued_uops);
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
    int64_t cycle = simulator->now + 1;
    for (; cycle < retirement; cycle++) {
        const Day *day = day_at(&simulator->window, cycle);
        if (day->released | (uintptr_t)day->woken)
            break;
        if (RARELY(cycle - simulator->now > simulator->plan.horizon))
            return smaller(retirement, NEVER);
    }
    return cycle;
}

/* Loads and stores complete in idle cycles too. */
HOT void drain_queues(Simulator *simulator, int64_t event)
{
    for (int64_t cycle = simulator->now + 1; cycle < event; cycle++) {
        Day *day = day_at(&simulator->window, cycle);
        simulator->counters.queue_levels -= day->queue_entries;
        day->queue_entries = 0;
        count_queues(&simulator->counters);
    }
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

/* The next cycle that is not idle. In those before it, dispatch stalls as it just did and nothing
 * else happens. */
HOT int64_t next_cycle(Simulator *simulator, Halt halt)
{
    const bool queue_ran_dry =
        has_uop_queue(simulator) && !halt.failed && simulator->window.tail < simulator->total;
    if (halt.out_of_slots || queue_ran_dry)
        return simulator->now + 1;
    const int64_t event = next_event(simulator);
    if (event == simulator->now + 1 || can_issue(simulator))
        return simulator->now + 1;
    if (RARELY(event == NEVER)) {
        report_stuck(simulator);
        return simulator->now + 1;
    }
    const bool reports_every_cycle = DETAILED && (simulator->options.listener_count ||
                                                  simulator->samples || has_uop_queue(simulator));
    return reports_every_cycle ? simulator->now + 1 : event;
}

HOT void run_cycles(Simulator *simulator, bool watches_queues)
{
    const Window *window = &simulator->window;
    for (;; simulator->now++) {
        const Halt halt = run_cycle(simulator, watches_queues);
        if (RARELY(window->head == simulator->total)) {
            count_cycles(&simulator->counters, 1, 0);
            return;
        }
        const int64_t next = next_cycle(simulator, halt);
        count_cycles(&simulator->counters, next - simulator->now, halt.failed);
        if (watches_queues)
            drain_queues(simulator, next);
        simulator->now = next - 1;
        if (RARELY(window->tail >= simulator->period.next_visit_at) &&
            (simulator->outcome.failure || !period_visit(simulator, state_hash(simulator))))
            return;
    }
}

void RUN_OUT_OF_ORDER(Simulator *simulator)
{
    const Machine *machine = simulator->plan.machine;
    capacity_start(simulator);
    if (DETAILED || machine->load_queue_resource != NO_RESOURCE ||
        machine->store_queue_resource != NO_RESOURCE)
        run_cycles(simulator, true);
    else
        run_cycles(simulator, false);
}

#endif
