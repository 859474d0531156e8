/* The front end: the micro-op queue, dispatch and renaming. Part of out_of_order.h. */
#ifndef MCA_SWEEP_SIM_DISPATCH_H
#define MCA_SWEEP_SIM_DISPATCH_H

#include "sim/scheduler.h"

/* Why dispatch stopped. */
typedef struct {
    unsigned stalls;   /* a bit for each Stall */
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
    int64_t due = 0;
    int waiting = 0;
    for (const Edge *edge = step->edges, *end = edge + step->edge_count; edge < end; edge++) {
        Slot *producer = slot_at(window, window->tail - edge->distance);
        if (producer->done != NEVER) {
            due = larger(due, producer->done + edge->lag);
        } else {
            add_consumer(window, producer, slot, edge->lag);
            add_users(window, producer, edge->users);
            waiting++;
        }
    }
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
    *slot = (Slot){.done = NEVER,
                   .priority = window->tail << RANK_SHIFT,
                   .queued_since = simulator->now,
                   .op = op};
    capacity_take(simulator, op);
    count_dispatched(&simulator->counters, uops);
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
        schedule(simulator, slot);
    }
}

/* An instruction wider than the machine entered whole, and pays the excess in later cycles. */
HOT int64_t pay_carry(Simulator *simulator, int64_t width)
{
    const int64_t paid = smaller(simulator->carry, width);
    simulator->carry -= paid;
    count_dispatched(&simulator->counters, paid);
    if (DETAILED && paid && simulator->options.listener_count) {
        static const int no_registers[MAX_REGISTER_FILES];
        DispatchDetails details = simulator->carried_details;
        details.uops = (int)paid;
        details.carried_over = true;
        details.registers = no_registers;
        NOTIFY(simulator, dispatched,
               event_for(simulator, simulator->carried, simulator->window.tail - 1), &details);
    }
    return width - paid;
}

HOT Halt stall(Simulator *simulator, const Op *op)
{
    const unsigned stalls = capacity_stalls(simulator, op);
    if (DETAILED) {
        simulator->scheduler_refused = stalls & ~(bit(STALL_ROB) | bit(STALL_REGISTER_FILE));
        FOR_EACH_BIT (cause, stalls)
            NOTIFY(simulator, stalled, event_for(simulator, op, simulator->window.tail), cause);
    }
    return (Halt){.stalls = stalls};
}

/* Dispatch stops without a stall when no slot is left, when the next instruction needs more than
 * are left, or when it begins a group and one is spent. The end of a group discards the rest. */
HOT Halt dispatch_all(Simulator *simulator, int64_t slots, bool watches_queues)
{
    const int64_t width = simulator->sizes[SIZE_DISPATCH_WIDTH];
    const int64_t end = has_uop_queue(simulator) ? simulator->fetched : simulator->total;
    while (slots > 0 && simulator->window.tail < end) {
        const Op *op = simulator->step->op;
        const int64_t uops = smaller(op->uops, width);
        if (uops > slots || (op->begins_group && slots < width))
            return (Halt){.out_of_slots = true};
        if (capacity_lacks_room(simulator, op) || (DETAILED && op->holds & simulator->held))
            return stall(simulator, op);

        if (DETAILED)
            simulator->scheduler_refused = false;
        if (has_uop_queue(simulator))
            simulator->uop_queue_used -= uop_queue_charge(simulator, op);
        simulator->carry = op->uops - uops;
        slots = op->ends_group ? 0 : slots - uops;
        enter(simulator, (int)uops, watches_queues);
    }
    return (Halt){.out_of_slots = slots == 0};
}

#endif
