/* The cycle of the out-of-order pipeline. See builds/build.h for why this is a header. */
#ifndef MCA_SWEEP_SIM_OUT_OF_ORDER_H
#define MCA_SWEEP_SIM_OUT_OF_ORDER_H

#include "sim/invariants.h"
#include "sim/pressure.h"
#include "sim/shortcuts/idle.h"
#include "sim/stages/dispatch.h"
#include "sim/stages/retire.h"

#include <string.h>

typedef struct {
    Dispatched dispatched;
    FrontEndLimit starved_by; /* if dispatch found the micro-op queue empty; else NO_LIMIT */
    bool goes_on;             /* issue, dispatch or the front end has work in the next cycle */
} CycleEnd;

/* The back end runs from its far end, so that each stage sees what the later ones freed in the same
 * cycle. */
HOT CycleEnd run_cycle(Simulator *simulator, Features features)
{
    const Window *window = &simulator->window;
    const bool samples = OBSERVED && simulator->samples;
    const bool decodes = has_front_end(simulator, features);
    const int64_t first_new = window->tail;
    simulator->cycle.issued_uops = 0;
    if (GENERAL)
        memset(simulator->cycle.moves, 0, sizeof simulator->cycle.moves);

    retire(simulator, features);
    wake_up(simulator, features);
    issue(simulator, features);
    const ResourceMask blocked = samples ? note_blocked_instances(simulator) : 0;
    const FrontEndStep decoded =
        decodes ? run_front_end(simulator, features) : (FrontEndStep){NO_LIMIT, false};
    const Dispatched dispatched = dispatch(simulator, features);
    if (samples)
        sample_pressure(simulator, blocked, first_new);

    const bool starved = decodes && !dispatched.failed && !dispatched.out_of_slots &&
                         window->tail < simulator->total;
    const bool delivers_soon = starved && !(features.replays && is_stopped(simulator));
    return (CycleEnd){.dispatched = dispatched,
                      .starved_by = starved ? decoded.limit : NO_LIMIT,
                      .goes_on = dispatched.out_of_slots || delivers_soon || decoded.moved ||
                                 (decodes && window->tail != first_new) ||
                                 (features.mechanisms && simulator->state.issue_carry)};
}

/* A mispredicted branch that is not resolved while the oldest instance waits for a miss is
 * memory's fault, since the wrong path would have filled the window by then. */
HOT bool waits_behind_miss(const Simulator *simulator, const CycleEnd *end)
{
    const Window *window = &simulator->window;
    return end->starved_by == AWAITING_BRANCH &&
           simulator->state.front_end.to_decode->gates & GATE_MISPREDICT &&
           window->head < window->tail && entry_at(window, window->head)->delay > 0;
}

/* A dispatch slot that stays empty is the front end's fault if there was nothing to dispatch. Else
 * it is memory's, if a load or store queue is full or the oldest instance is a load or a store. */
HOT void count_top_down(Simulator *simulator, const CycleEnd *end, int64_t cycles,
                        Features features)
{
    const Window *window = &simulator->window;
    Tallies *tallies = simulator->counters.tallies;
    const int64_t lost = cycles * simulator->width - end->dispatched.slots;
    const bool is_behind_miss = features.replays && waits_behind_miss(simulator, end);
    if (end->starved_by != NO_LIMIT && !is_behind_miss)
        tallies->lost_to_front_end[end->starved_by] += lost;
    else if (is_behind_miss ||
             end->dispatched.failed & (bit(STALL_LOAD_QUEUE) | bit(STALL_STORE_QUEUE)) ||
             (window->head < window->tail && entry_at(window, window->head)->op->accesses_memory))
        tallies->lost_to_memory += lost;
    else
        tallies->lost_to_core += lost;
    for (int queue = 0; queue < 2; queue++)
        tallies->held_until_retired[queue] +=
            cycles * FILLS(simulator->used)[simulator->plan.load_queue + queue];
}

/* Counts the cycle that has just run, and the idle ones that follow it up to `next`. */
HOT void count_cycle(Simulator *simulator, const CycleEnd *end, int64_t next, Features features)
{
    Counters *counters = &simulator->counters;
    capacity_note_peaks(simulator);
    count_dispatched(counters, end->dispatched.slots);
    count_traffic(counters, HISTOGRAM_ISSUE, simulator->cycle.issued_uops);
    count_cycles(counters, next - simulator->now, end->dispatched.failed);
    if (features.counts_queues) {
        count_queues(counters);
        drain_queues(simulator, next);
    }
    if (features.mechanisms && simulator->options.top_down)
        count_top_down(simulator, end, next - simulator->now, features);
    if (OBSERVED)
        announce_cycle_end(simulator, end->starved_by);
}

HOT void run_cycles(Simulator *simulator, Features features)
{
    const Window *window = &simulator->window;
    for (;; simulator->now++) {
        const CycleEnd end = run_cycle(simulator, features);
        const bool is_over = features.replays ? simulator->replay.retired >= simulator->replay.until
                                              : window->head == simulator->total;
        const int64_t next = end.goes_on || RARELY(is_over) ? simulator->now + 1
                                                            : next_busy_cycle(simulator, features);
        count_cycle(simulator, &end, next, features);
        if (CHECKS_INVARIANTS)
            check_invariants(simulator);
        if (features.replays && RARELY(window->tail >= simulator->period.next_visit_at) &&
            !replay_refill(simulator))
            return;
        if (RARELY(is_over))
            return;
        simulator->now = next - 1;
        if (!features.replays && RARELY(window->tail >= simulator->period.next_visit_at) &&
            (simulator->outcome.failure ||
             !period_visit(simulator, state_hash(simulator, features))))
            return;
    }
}

void RUN_OUT_OF_ORDER(Simulator *simulator)
{
    const Machine *machine = simulator->plan.machine;
    const bool counts_queues =
        machine->load_queue_resource != NO_RESOURCE || machine->store_queue_resource != NO_RESOURCE;
    const bool mechanisms = !simulator->plan.parts.are_instructions || simulator->uop_queue_size ||
                            simulator->options.top_down ||
                            simulator->sizes[SIZE_ISSUE_WIDTH] != UNLIMITED;
    if (!simulator->has_rooms)
        capacity_start(simulator);
    simulator->has_rooms = true;
    if (simulator->replays && (GENERAL || counts_queues))
        run_cycles(simulator, (Features){true, true, .replays = true});
    else if (simulator->replays)
        run_cycles(simulator, (Features){.mechanisms = true, .replays = true});
    else if (GENERAL || (counts_queues && mechanisms))
        run_cycles(simulator, (Features){.counts_queues = true, .mechanisms = true});
    else if (mechanisms)
        run_cycles(simulator, (Features){.mechanisms = true});
    else if (counts_queues)
        run_cycles(simulator, (Features){.counts_queues = true});
    else
        run_cycles(simulator, (Features){0});
}

#endif
