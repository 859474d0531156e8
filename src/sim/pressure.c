#include "sim/pressure.h"

/* LLVM adds up the blocking resources over all the choices of a cycle. A later look at the same
 * instance can name fewer, since it stops at the first kind of obstacle. */
void note_passed_over(Simulator *simulator, const RobEntry *chosen)
{
    const Units *units = &simulator->units;
    for (int c = 0; c < units->class_count; c++) {
        const RobEntry *queue = &simulator->window.queues[c];
        if (queue->next != queue && queue->next->priority < chosen->priority)
            simulator->cycle.passed_over |= units_blocking(units, units->classes[c].example);
    }
}

ResourceMask note_blocked_instances(Simulator *simulator)
{
    const Window *window = &simulator->window;
    const Units *units = &simulator->units;
    ResourceMask blocked = simulator->cycle.passed_over;
    simulator->cycle.passed_over = 0;
    for (int c = 0; c < units->class_count; c++) {
        const RobEntry *queue = &window->queues[c];
        if (queue->next == queue)
            continue;
        const ResourceMask blocking = units_blocking(units, units->classes[c].example);
        blocked |= blocking;
        for (const RobEntry *entry = queue->next;
             simulator->options.listener_count && entry != queue; entry = entry->next)
            detail_of(window, entry)->blocked_by = blocking;
    }
    return blocked;
}

/* LLVM numbers plain resources and then groups, and sees only the first 32 when it decides whom
 * resource pressure holds back. */
static ResourceMask first_32_resources(const Machine *machine)
{
    ResourceMask first = 0;
    int count = 0;
    for (int groups = 0; groups < 2; groups++)
        for (int r = 0; r < machine->resource_count; r++)
            if ((machine->resources[r].members != 0) == groups && count++ < 32)
                first |= bit(r);
    return first;
}

/* An input holds an instruction back if that was dispatched in an earlier cycle, all its producers
 * but forwarding stores have issued, and its units are free. A load may issue in the very cycle of
 * its store's data, so it is held before that store issues. */
static bool is_held_by(Simulator *simulator, const RobEntry *entry, Pressure cause,
                       ResourceMask seen)
{
    const EntryDetail *detail = detail_of(&simulator->window, entry);
    if (cause == PRESSURE_RESOURCE)
        return entry->previous && detail->blocked_by & seen;
    const int64_t due = cause == PRESSURE_REGISTER ? detail->register_due : detail->memory_due;
    const bool waits = entry->waiting
                           ? cause == PRESSURE_MEMORY && detail->awaited_stores == entry->waiting
                           : due > simulator->now;
    return waits && entry->queued_since < simulator->now &&
           units_suit(&simulator->units, entry->op);
}

/* A cycle is sampled if the scheduler refused the last instruction offered to it, or if more
 * entered it than left. */
void sample_pressure(Simulator *simulator, ResourceMask blocked, int64_t first_new)
{
    const Window *window = &simulator->window;
    int64_t entered = 0;
    for (int64_t sequence = first_new; sequence < window->tail; sequence++)
        entered += entry_at(window, sequence)->op->uops;
    if (!simulator->state.scheduler_refused && entered <= simulator->cycle.issued_uops)
        return;
    const ResourceMask seen = blocked && simulator->options.listener_count
                                  ? first_32_resources(simulator->plan.machine)
                                  : 0;
    unsigned causes = 0;
    for (Pressure cause = blocked ? PRESSURE_RESOURCE : PRESSURE_REGISTER; cause < PRESSURE_KINDS;
         cause++) {
        PressureEvent event = {.cycle = simulator->now,
                               .cause = cause,
                               .resources = cause == PRESSURE_RESOURCE ? blocked : 0,
                               .sequences = window->sequences};
        for (int64_t sequence = window->head; sequence < window->tail; sequence++) {
            const RobEntry *entry = entry_at(window, sequence);
            const int64_t instruction = detail_of(window, entry)->instruction;
            if (is_held_by(simulator, entry, cause, seen) &&
                (!event.count || window->sequences[event.count - 1] != instruction))
                window->sequences[event.count++] = instruction;
        }
        if (!event.count && cause != PRESSURE_RESOURCE)
            continue;
        causes |= bit(cause);
        NOTIFY(simulator, pressure, &event);
    }
    count_pressure(&simulator->counters, simulator->plan.machine, causes, blocked);
}
