/* The front end: the micro-op queue, dispatch and renaming. Part of out_of_order.h. */
#ifndef MCA_SWEEP_SIM_DISPATCH_H
#define MCA_SWEEP_SIM_DISPATCH_H

#include "sim/scheduler.h"

/* How far dispatch got in a cycle, and why it stopped. */
typedef struct {
    int64_t uops;
    uint64_t failed;   /* a bit for each Stall whose check did */
    bool out_of_slots; /* so it goes on in the next cycle whatever happens */
} Halt;

HOT bool has_uop_queue(const Simulator *simulator)
{
    return DETAILED && simulator->sizes[SIZE_UOP_QUEUE];
}

HOT int64_t uop_queue_charge(const Simulator *simulator, const Op *op)
{
    return smaller(larger(op->uops, 1), simulator->sizes[SIZE_UOP_QUEUE]);
}

/* The queue admits what fits, up to the decoders' throughput, and dispatch sees it at once. */
HOT void fill_uop_queue(Simulator *simulator)
{
    for (int decoded = 0; decoded < simulator->sizes[SIZE_DECODER_THROUGHPUT] &&
                          simulator->fetched < simulator->total;
         decoded++) {
        const int64_t charge = uop_queue_charge(
            simulator, &simulator->plan.ops[simulator->fetched % simulator->plan.count]);
        if (simulator->uop_queue_used + charge > simulator->sizes[SIZE_UOP_QUEUE])
            return;
        simulator->uop_queue_used += charge;
        simulator->fetched++;
    }
}

HOT void bind_edges(Window *window, Slot *slot, const Step *step)
{
    const int64_t tail = window->tail;
    Link *link = first_free_link(window);
    int64_t due = 0;
    int64_t waiting = 0;
    for (const Edge *edge = step->edges; edge != step->edges_end; edge++) {
        Slot *producer = slot_at(window, tail - edge->distance);
        if (producer->done != NEVER) {
            due = larger(due, producer->done + edge->lag);
        } else {
            link_consumer(link++, producer, slot, edge->lag);
            raise_priority(producer, edge->gain);
            waiting++;
        }
    }
    window->free_link = link;
    slot->due = due;
    slot->waiting = waiting;
}

/* A file eliminates only so many moves in a cycle. */
HOT Renaming rename_live(Simulator *simulator, const Instruction *instruction)
{
    const Machine *machine = simulator->plan.machine;
    const int file = move_file(machine, instruction);
    const bool within_budget = file >= 0 && simulator->moves[file] + instruction->write_count <=
                                                machine->files[file].moves_per_cycle;
    const Renaming renaming =
        rename_instruction(&simulator->plan.renamer, instruction, simulator->window.tail,
                           within_budget, simulator->inputs);
    if (renaming.eliminated)
        simulator->moves[file] += instruction->write_count;
    return renaming;
}

HOT void announce_dispatch(Simulator *simulator, const Op *op, const Renaming *renaming, int uops)
{
    const InstructionEvent event = event_for(simulator, op, simulator->window.tail);
    simulator->carried = op;
    simulator->carried_details =
        (DispatchDetails){.uops = uops,
                          .registers = op->registers,
                          .move_file = move_file(simulator->plan.machine, op->instruction),
                          .eliminated = op->eliminated,
                          .moves_zero = renaming->zero_moves};
    NOTIFY(simulator, dispatched, event, &simulator->carried_details);
    if (op->instruction->buffers && !op->eliminated)
        NOTIFY(simulator, buffers_reserved, event, op->instruction->buffers);
}

/* An instruction that is ready issues in the next cycle at the earliest. But one that needs neither
 * time nor units, or is flagged for it, issues here and now, with no check; so does an eliminated
 * move. */
HOT void enter(Simulator *simulator, int uops, bool watches_queues)
{
    Window *window = &simulator->window;
    const Step *step = simulator->step;
    const Op *op = step->op;
    Renaming renaming = step->renaming;
    if (DETAILED && simulator->renames_live) {
        renaming = rename_live(simulator, op->instruction);
        op = renaming.eliminated ? op->when_eliminated : op;
    }
    Slot *slot = slot_at(window, window->tail);
    slot->done = NEVER;
    slot->priority = window->tail << RANK_SHIFT;
    slot->queued_since = simulator->now;
    slot->op = op;
    slot->consumers = NULL;
    slot->previous = NULL;
    capacity_take(simulator, op);
    if (watches_queues)
        simulator->counters.queue_levels += op->queue_entries;
    if (DETAILED) {
        simulator->held ^= op->eliminated ? 0 : op->holds;
        bind_dependences(simulator, slot, &renaming);
        if (simulator->options.listener_count)
            announce_dispatch(simulator, op, &renaming, uops);
    } else {
        bind_edges(window, slot, step);
    }
    window->tail++;
    simulator->step = step->next;

    if (slot->waiting)
        return;
    if (op->issues_at_dispatch && slot->due <= simulator->now) {
        simulator->counters.eliminations[op->index] += op->eliminated;
        announce_ready(simulator, slot);
        start(simulator, slot, watches_queues);
    } else {
        /* The full build reports the very cycle in which it becomes ready. */
        schedule(simulator, slot, simulator->now + !DETAILED);
    }
}

/* An instruction wider than the machine entered whole, and pays the excess in later cycles. */
HOT int64_t pay_carry(Simulator *simulator, int64_t width)
{
    const int64_t paid = smaller(simulator->carry, width);
    simulator->carry -= paid;

    if (DETAILED && paid && simulator->options.listener_count) {
        static const int no_registers[MAX_REGISTER_FILES];
        DispatchDetails details = simulator->carried_details;
        details.uops = (int)paid;
        details.carried_over = true;
        details.registers = no_registers;
        NOTIFY(simulator, dispatched,
               event_for(simulator, simulator->carried, simulator->window.tail - 1), &details);
    }
    return paid;
}

/* Any check but those of the reorder buffer and the register files is the scheduler's. */
HOT uint64_t stall(Simulator *simulator, const Op *op, uint64_t failed)
{
    if (DETAILED) {
        simulator->scheduler_refused = failed & ~(bit(STALL_ROB) | bit(STALL_REGISTER_FILE));
        FOR_EACH_BIT (cause, stalls_from_checks(failed))
            NOTIFY(simulator, stalled, event_for(simulator, op, simulator->window.tail), cause);
    }
    return failed;
}

/* Dispatch stops without a stall when no slot is left, when the next instruction needs more than
 * are left, or when it begins a group and one is spent. The end of a group discards the rest. */
HOT Halt dispatch_all(Simulator *simulator, bool watches_queues)
{
    const int64_t width = simulator->width;
    const int64_t end = has_uop_queue(simulator) ? simulator->fetched : simulator->total;
    int64_t spent = RARELY(simulator->carry) ? pay_carry(simulator, width) : 0;
    while (spent < width) {
        if (RARELY(simulator->window.tail == end))
            return (Halt){.uops = spent};
        const Op *op = simulator->step->op;
        int64_t uops = op->uops;
        if (RARELY(op->shapes_slots)) {
            uops = smaller(uops, width);
            if (op->begins_group && spent)
                break;
        }
        if (spent + uops > width)
            break;
        const bool held = DETAILED && op->holds & simulator->held;
        const LaneSet full = capacity_check(simulator, op);
        if (full || held) {
            const uint64_t failed =
                failed_checks(simulator, op, full) | (uint64_t)held << STALL_DISPATCH_GROUP;
            return (Halt){.uops = spent, .failed = stall(simulator, op, failed)};
        }

        if (DETAILED)
            simulator->scheduler_refused = false;
        if (has_uop_queue(simulator))
            simulator->uop_queue_used -= uop_queue_charge(simulator, op);
        spent += uops;
        enter(simulator, (int)uops, watches_queues);
        if (RARELY(op->shapes_slots)) {
            simulator->carry = op->uops - uops;
            if (op->ends_group)
                break;
        }
    }
    return (Halt){.uops = spent, .out_of_slots = true};
}

#endif
