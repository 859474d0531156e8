/* Steps over the cycles in which nothing can happen, and notices when nothing ever will. */
#ifndef MCA_SWEEP_SIM_SHORTCUTS_IDLE_H
#define MCA_SWEEP_SIM_SHORTCUTS_IDLE_H

#include "sim/stages/issue.h"

HOT int64_t next_retirement(const Simulator *simulator)
{
    const Window *window = &simulator->window;
    return window->head < window->tail ? entry_at(window, window->head)->done + 1 : NEVER;
}

/* The next cycle in which something happens that is not on the timing wheel. */
HOT int64_t next_appointment(const Simulator *simulator, Features features)
{
    const int64_t retirement = next_retirement(simulator);
    if (!features.replays)
        return retirement;
    const int64_t resumes_at = simulator->state.front_end.resumes_at;
    return smaller(smaller(retirement, next_commit(simulator)),
                   resumes_at > simulator->now ? resumes_at : NEVER);
}

/* The next cycle in which something retires or wakes, or a unit comes free; NEVER if none does. */
HOT int64_t next_event(const Simulator *simulator, Features features)
{
    int64_t cycle = simulator->now + 1;
    if (simulator->units.free != simulator->units.free_next)
        return cycle;
    const int64_t appointment = next_appointment(simulator, features);
    for (; cycle < appointment; cycle++) {
        const Bucket *bucket = bucket_at(&simulator->window, cycle);
        if (bucket->released | (uintptr_t)bucket->woken)
            break;
        if (RARELY(cycle - simulator->now > simulator->horizon))
            return smaller(appointment, NEVER);
    }
    return cycle;
}

static inline void report_stuck(Simulator *simulator)
{
    const Window *window = &simulator->window;
    if (window->head < window->tail)
        stop_run(simulator, FAILURE_NEVER_ISSUES, entry_at(window, window->head)->op);
    else
        stop_run(simulator, FAILURE_NEVER_DISPATCHES, simulator->state.next->op);
}

/* For a cycle after which dispatch and the front end wait for the back end. In the cycles before
 * the one returned, dispatch stalls as it just did and nothing else happens. */
HOT int64_t next_busy_cycle(Simulator *simulator, Features features)
{
    const int64_t event = next_event(simulator, features);
    if (event == simulator->now + 1 || can_issue(simulator, features))
        return simulator->now + 1;
    if (RARELY(event == NEVER)) {
        report_stuck(simulator);
        return simulator->now + 1;
    }
    return OBSERVED ? simulator->now + 1 : event;
}

/* Loads and stores complete in idle cycles too. */
HOT void drain_queues(Simulator *simulator, int64_t event)
{
    for (int64_t cycle = simulator->now + 1; cycle < event; cycle++) {
        Bucket *bucket = bucket_at(&simulator->window, cycle);
        simulator->counters.queue_levels -= bucket->queue_entries;
        bucket->queue_entries = 0;
        count_queues(&simulator->counters);
    }
}

/* A cheap summary of the state, by which the search for a period guesses where to look. */
HOT uint64_t state_hash(const Simulator *simulator, Features features)
{
    const FrontEnd *front = &simulator->state.front_end;
    const int64_t retirement = next_retirement(simulator);
    const int64_t wait = retirement < NEVER ? larger(retirement - simulator->now, 1) : 0;
    uint64_t hash = capacity_hash(simulator, mix((uint64_t)wait, units_open(&simulator->units)));
    if (features.mechanisms && simulator->uop_queue_size)
        hash = mix(hash, (uint64_t)(front->block_offset + 4096 * front->predecoded) ^
                             (uint64_t)front->uop_queue_used << 32);
    return hash;
}

#endif
