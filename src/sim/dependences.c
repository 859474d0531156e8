#include "sim/dependences.h"

#include "sim/execution.h"

/* The critical dependency is that of the last operand that had to wait at all, and among that
 * operand's writers the one that is due last. A partial write reports its whole wait for the old
 * value. */
static void input_known(Simulator *simulator, Slot *slot, const Input *input, int64_t due)
{
    SlotDetail *detail = detail_of(&simulator->window, slot);
    slot->due = larger(slot->due, due);
    detail->register_due = larger(detail->register_due, due);

    const int64_t wait = due + (input->partial ? input->advance : 0) - simulator->now;
    const int64_t producer = sequence_of(slot->priority) - input->distance;
    /* Of one producer's writes that are due together, the first is reported. */
    const bool wins_tie = due == detail->critical_due && producer == detail->critical.sequence &&
                          input->write < detail->critical_write;
    if (wait <= 0 || input->operand < detail->critical_operand ||
        (input->operand == detail->critical_operand && due <= detail->critical_due && !wins_tie))
        return;
    detail->critical_write = input->write;
    detail->critical_operand = input->operand;
    detail->critical_due = due;
    detail->critical =
        (Dependency){.sequence = producer, .cycles = (int)wait, .reg = input->write->reg};
}

static void access_known(Simulator *simulator, Slot *slot, const Slot *producer, LinkKind kind)
{
    SlotDetail *detail = detail_of(&simulator->window, slot);
    if (kind != LINK_MEMORY_DATA)
        return;
    slot->due = larger(slot->due, producer->done);
    detail->memory_due = larger(detail->memory_due, producer->done);
    if (producer->done > detail->memory_completion) {
        detail->memory_completion = producer->done;
        detail->memory_producer = sequence_of(producer->priority);
    }
}

Dependency memory_dependency(const SlotDetail *detail)
{
    const int64_t wait = detail->memory_completion - detail->memory_known;
    return wait > 0 ? (Dependency){.sequence = detail->memory_producer, .cycles = (int)wait}
                    : (Dependency){0};
}

static void wait_for(Window *window, Slot *producer, Slot *slot, int64_t lag, LinkDetail detail)
{
    Link *link = first_free_link(window);
    link_consumer(link, producer, slot, lag);
    window->link_details[link - window->links] = detail;
    window->free_link = link + 1;
    slot->waiting++;
}

static void bind_input(Simulator *simulator, Slot *slot, const Input *input)
{
    Window *window = &simulator->window;
    const int64_t sequence = window->tail - input->distance;
    if (input->distance > window->mask)
        return;
    Slot *writer = slot_at(window, sequence);
    if (writer->done != NEVER) {
        const bool retired = sequence < window->head;
        if (!retired || input->advance < 0)
            input_known(simulator, slot, input, input_due(input, writer, retired, simulator->now));
        return;
    }
    const int64_t lag = input->write->latency - input->advance - writer->op->latency;
    wait_for(window, writer, slot, lag, (LinkDetail){LINK_REGISTER, *input});
    raise_priority(writer, USERS_MASK);
}

/* Of a group's members that complete together, the one that issued first is blamed. */
static bool outlasts(const Slot *member, const Slot *other)
{
    if (member->done != other->done)
        return member->done > other->done;
    if (member->op->latency != other->op->latency)
        return member->op->latency > other->op->latency;
    return member->priority < other->priority;
}

static void bind_predecessor(Simulator *simulator, Slot *slot, const Predecessor *predecessor)
{
    Window *window = &simulator->window;
    const LinkKind kind = predecessor->until_complete ? LINK_MEMORY_DATA : LINK_MEMORY_ORDER;
    const Slot *slowest = NULL;
    for (int64_t sequence = larger(predecessor->group.first, window->head);
         sequence <= predecessor->group.last; sequence++) {
        Slot *member = slot_at(window, sequence);
        if (!member->op->queue_entries)
            continue;
        if (member->done == NEVER)
            wait_for(window, member, slot, 0, (LinkDetail){.kind = kind});
        else if (!slowest || outlasts(member, slowest))
            slowest = member;
    }
    if (slowest)
        access_known(simulator, slot, slowest, kind);
}

/* The critical memory predecessor belongs to the group, so a load that joins one inherits it. */
static void bind_access(Simulator *simulator, Slot *slot)
{
    Window *window = &simulator->window;
    SlotDetail *detail = detail_of(window, slot);
    const Placement placement =
        memory_order_place(&simulator->memory, window, slot->op->instruction,
                           simulator->plan.machine->noalias, simulator->now);
    detail->memory_known = simulator->now;
    if (placement.joins != NO_SEQUENCE) {
        const SlotDetail *sibling = detail_of(window, slot_at(window, placement.joins));
        detail->memory_producer = sibling->memory_producer;
        detail->memory_completion = sibling->memory_completion;
        detail->memory_known = sibling->memory_known;
    }
    for (int p = 0; p < placement.count; p++)
        bind_predecessor(simulator, slot, &placement.predecessors[p]);
}

void bind_dependences(Simulator *simulator, Slot *slot, const Renaming *renaming)
{
    slot->due = slot->waiting = 0;
    *detail_of(&simulator->window, slot) = (SlotDetail){.critical_operand = -1};
    for (int i = 0; i < renaming->input_count; i++)
        bind_input(simulator, slot, &renaming->inputs[i]);
    if (slot->op->queue_entries)
        bind_access(simulator, slot);
}

void resolve_link(Simulator *simulator, const Slot *producer, const Link *link)
{
    const LinkDetail *detail = &simulator->window.link_details[link - simulator->window.links];
    if (detail->kind == LINK_REGISTER) {
        input_known(simulator, link->consumer, &detail->input, producer->done + link->lag);
        return;
    }
    access_known(simulator, link->consumer, producer, detail->kind);
    detail_of(&simulator->window, link->consumer)->memory_known = simulator->now;
}
