/* Dispatch: instances are renamed and enter the window, in program order. */
#ifndef MCA_SWEEP_SIM_STAGES_DISPATCH_H
#define MCA_SWEEP_SIM_STAGES_DISPATCH_H

#include "sim/stages/decode.h"
#include "sim/stages/issue.h"

/* How far dispatch got in a cycle, and why it stopped. With neither reason, it ran out of work. */
typedef struct {
    int64_t slots;
    uint64_t failed;   /* a bit for each Stall whose check failed */
    bool out_of_slots; /* so it goes on in the next cycle whatever happens */
} Dispatched;

HOT bool has_front_end(const Simulator *simulator, Features features)
{
    return features.mechanisms && simulator->uop_queue_size;
}

/* For a producer that has issued. A loop has edges only where the plain sum holds; a replay has
 * them everywhere, and so follows input_due where a value is due after its writer completes. */
HOT int64_t edge_due(const Simulator *simulator, const Edge *edge, const RobEntry *producer,
                     Features features)
{
    if (!features.replays || !RARELY(edge->is_early | (edge->lag > 0) | (edge->advance < 0)) ||
        !edge->is_register)
        return producer->done + edge->lag;
    const int64_t done = producer->done - (edge->is_early ? producer->delay : 0);
    if (simulator->window.tail - edge->distance < simulator->window.head)
        return edge->advance ? done - edge->advance : 0;
    return larger(done, simulator->now) + edge->lag;
}

HOT void bind_edges(Simulator *simulator, RobEntry *entry, const Instance *instance,
                    Features features)
{
    Window *window = &simulator->window;
    const int64_t tail = window->tail;
    entry->due = 0;
    entry->waiting = 0;
    for (const Edge *edge = instance->edges; edge != instance->edges_end; edge++) {
        RobEntry *producer = entry_at(window, tail - edge->distance);
        if (producer->done != NEVER) {
            entry->due = larger(entry->due, edge_due(simulator, edge, producer, features));
        } else {
            Link *link = link_consumer(window, producer, entry, edge->lag);
            if (features.replays)
                link->is_early = edge->is_early;
            entry->waiting++;
            raise_priority(producer, edge->gain);
        }
    }
}

/* Renames at dispatch, since a register file may have used up its eliminated moves for the cycle.
 */
HOT const Instance *rename_live(Simulator *simulator, const Instance *instance, Instance *renamed)
{
    const Machine *machine = simulator->plan.machine;
    const Instruction *work = instance->op->work;
    const int file = move_file(machine, work);
    int *moves = simulator->cycle.moves;
    const bool within_budget =
        file >= 0 && moves[file] + work->write_count <= machine->files[file].moves_per_cycle;
    *renamed = *instance;
    renamed->renaming = rename_instruction(&simulator->plan.renamer, work, simulator->window.tail,
                                           within_budget, simulator->inputs);
    if (renamed->renaming.eliminated) {
        moves[file] += work->write_count;
        renamed->op = instance->op->when_eliminated;
        renamed->latency = 0;
    }
    return renamed;
}

/* An instance that is ready issues in the next cycle at the earliest. But one that needs neither
 * time nor units, or is flagged for it, issues here and now, with no check; so does an eliminated
 * move. */
HOT void enter(Simulator *simulator, int slots, Features features)
{
    Window *window = &simulator->window;
    Instance renamed;
    const Instance *instance = GENERAL && simulator->renames_live
                                   ? rename_live(simulator, simulator->state.next, &renamed)
                                   : simulator->state.next;
    const Op *op = instance->op;
    RobEntry *entry = entry_at(window, window->tail);
    INVARIANT(window->tail - window->head <= window->mask);
    entry->done = NEVER;
    entry->priority = window->tail << RANK_SHIFT;
    entry->queued_since = simulator->now;
    entry->op = op;
    entry->consumers = NULL;
    entry->previous = NULL;
    entry->latency = (int32_t)instance->latency;
    if (features.replays || GENERAL) {
        entry->delay = instance->delay;
        entry->waits = instance->waits;
    }
    capacity_take(simulator, op);
    if (features.counts_queues)
        simulator->counters.queue_levels += op->queue_entries;
    if (GENERAL) {
        simulator->state.held ^= op->eliminated ? 0 : op->holds;
        bind_dependences(simulator, entry, instance);
    } else {
        bind_edges(simulator, entry, instance, features);
    }
    if (OBSERVED)
        announce_dispatch(simulator, entry, &instance->renaming, slots);
    window->tail++;
    simulator->state.next = instance->next;

    if (entry->waiting)
        return;
    if (op->issues_at_dispatch && entry->due <= simulator->now) {
        simulator->counters.eliminations[op->index] += op->eliminated;
        if (OBSERVED)
            announce_ready(simulator, entry);
        start(simulator, entry, features);
    } else {
        /* Listeners hear the very cycle in which it becomes ready. */
        schedule(simulator, entry, simulator->now + !OBSERVED, features);
    }
}

/* An instance that needed more slots than it got entered whole, and pays the rest now. */
HOT int64_t pay_carry(Simulator *simulator)
{
    const int64_t paid = smaller(simulator->state.carry, simulator->width);
    simulator->state.carry -= paid;
    if (OBSERVED)
        announce_carry(simulator, (int)paid);
    return paid;
}

/* Tells listeners of a stall. Every structure but the reorder buffer and the register files counts
 * as part of the scheduler. */
HOT uint64_t stall(Simulator *simulator, uint64_t failed)
{
    if (OBSERVED) {
        simulator->state.scheduler_refused =
            (failed & ~(bit(STALL_ROB) | bit(STALL_REGISTER_FILE))) != 0;
        announce_stall(simulator, failed);
    }
    return failed;
}

/* Dispatch stops without a stall when no slot is left, when the next instance needs more than are
 * left, or when it begins a group and one is spent. The end of a group discards the rest. */
HOT Dispatched dispatch(Simulator *simulator, Features features)
{
    State *state = &simulator->state;
    const bool is_queued = has_front_end(simulator, features);
    int64_t left = simulator->width - (RARELY(state->carry) ? pay_carry(simulator) : 0);
    while (left) {
        if (RARELY(simulator->window.tail ==
                   (is_queued ? state->front_end.fetched : simulator->total)))
            return (Dispatched){.slots = simulator->width - left};
        const Op *op = state->next->op;
        int64_t slots = op->plain_slots;
        if (RARELY(slots > left)) {
            slots =
                smaller(op->slots, features.mechanisms && op->straddles ? left : simulator->width);
            if (slots > left || (op->begins_group && left < simulator->width))
                break;
        }
        const bool held = GENERAL && op->holds & state->held;
        if (capacity_is_short(simulator, op) || held) {
            const uint64_t held_bit = (uint64_t)held << STALL_DISPATCH_GROUP;
            const uint64_t failed = failed_checks(simulator, op) | held_bit;
            return (Dispatched){.slots = simulator->width - left,
                                .failed = stall(simulator, failed)};
        }

        if (OBSERVED)
            state->scheduler_refused = false;
        if (is_queued)
            state->front_end.uop_queue_used -= uop_queue_charge(simulator, op->queued_uops);
        left -= slots;
        enter(simulator, (int)slots, features);
        if (RARELY(slots != op->plain_slots)) {
            state->carry = op->slots - slots;
            if (op->ends_group)
                break;
        }
    }
    return (Dispatched){.slots = simulator->width - left, .out_of_slots = true};
}

#endif
