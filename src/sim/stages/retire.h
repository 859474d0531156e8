/* Retire: completed instances leave in program order, and free what they still hold. */
#ifndef MCA_SWEEP_SIM_STAGES_RETIRE_H
#define MCA_SWEEP_SIM_STAGES_RETIRE_H

#include "sim/announce.h"
#include "sim/stages/memory.h"

HOT void count_replayed(Replay *replay, int64_t instructions, int64_t now)
{
    for (int64_t i = 0; RARELY(replay->retire_cycles) && i < instructions; i++)
        replay->retire_cycles[replay->retired + i] = now;
    replay->retired += instructions;
}

/* An instance retires from the cycle after its completion, if any of the retire width is left. */
HOT void retire(Simulator *simulator, Features features)
{
    Window *window = &simulator->window;
    Counters *counters = &simulator->counters;
    const int64_t now = simulator->now;
    const int64_t first = window->head;
    const RobEntry *entry = entry_at(window, first);
    if (features.replays)
        commit_stores(simulator);
    if (first == window->tail || entry->done >= now)
        return;

    const int64_t end =
        features.mechanisms ? window->tail : smaller(window->tail, first + simulator->retire_width);
    int64_t head = first;
    int64_t slots = 0;
    int64_t instructions = 0;
    do {
        const Op *op = entry->op;
        if (features.replays && !buffer_store(simulator, entry))
            break;
        capacity_free(simulator, op, CAPACITY_FREED_AT_RETIRE);
        count_retired(counters, op);
        if (OBSERVED)
            announce_retirement(simulator, entry);
        slots += features.mechanisms ? op->retire_slots : 1;
        instructions += features.mechanisms ? op->ends_instruction : 1;
        entry = entry_at(window, ++head);
    } while (head < end && entry->done < now &&
             (!features.mechanisms || slots < simulator->retire_width));
    window->head = head;
    if (features.replays)
        count_replayed(&simulator->replay, instructions, now);
    count_traffic(counters, HISTOGRAM_RETIRE, instructions);
    counters->most_retired = larger(counters->most_retired, slots);
}

#endif
