#include "sim/dependences.h"

#include "sim/execution.h"

static int64_t instruction_at(const Window *window, int64_t sequence)
{
    return detail_of(window, entry_at(window, sequence))->instruction;
}

/* The critical dependency is that of the last operand that had to wait at all, and among that
 * operand's writers the one that is due last. A partial write reports its whole wait for the old
 * value. */
static void input_known(Simulator *simulator, RobEntry *entry, const Input *input, int64_t due)
{
    EntryDetail *detail = detail_of(&simulator->window, entry);
    entry->due = larger(entry->due, due);
    detail->register_due = larger(detail->register_due, due);

    const int64_t wait = due + (input->partial ? input->advance : 0) - simulator->now;
    const int64_t producer =
        instruction_at(&simulator->window, sequence_of(entry->priority) - input->distance);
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

static void access_known(Simulator *simulator, RobEntry *entry, const RobEntry *producer,
                         LinkKind kind)
{
    EntryDetail *detail = detail_of(&simulator->window, entry);
    if (kind != LINK_MEMORY_DATA)
        return;
    entry->due = larger(entry->due, producer->done);
    detail->memory_due = larger(detail->memory_due, producer->done);
    if (producer->done > detail->memory_completion) {
        detail->memory_completion = producer->done;
        detail->memory_producer = detail_of(&simulator->window, producer)->instruction;
    }
}

/* A load can issue in the very cycle of the store's data, and has still waited for that store. */
static void dependence_known(Simulator *simulator, RobEntry *entry, const RobEntry *producer,
                             int64_t lag, bool through_memory)
{
    EntryDetail *detail = detail_of(&simulator->window, entry);
    const int64_t due = producer->done + lag;
    entry->due = larger(entry->due, due);
    if (!through_memory) {
        detail->register_due = larger(detail->register_due, due);
        return;
    }
    detail->memory_due = larger(detail->memory_due, due);
    const bool waited = due > entry->queued_since;
    if (waited && due >= detail->memory_completion) {
        detail->memory_completion = larger(due, simulator->now + 1);
        detail->memory_known = simulator->now;
        detail->memory_producer = detail_of(&simulator->window, producer)->instruction;
    }
}

Dependency memory_dependency(const EntryDetail *detail)
{
    const int64_t wait = detail->memory_completion - detail->memory_known;
    return wait > 0 ? (Dependency){.sequence = detail->memory_producer, .cycles = (int)wait}
                    : (Dependency){0};
}

static void wait_for(Window *window, RobEntry *producer, RobEntry *entry, int64_t lag,
                     LinkDetail detail)
{
    const Link *link = link_consumer(window, producer, entry, lag);
    window->link_details[link - window->links] = detail;
    entry->waiting++;
}

static int64_t completion_for(const RobEntry *writer, const Input *input)
{
    return writer->done - (input->write == writer->op->early_write ? writer->delay : 0);
}

static void bind_input(Simulator *simulator, RobEntry *entry, const Input *input)
{
    Window *window = &simulator->window;
    const int64_t sequence = window->tail - input->distance;
    if (input->distance > window->mask)
        return;
    RobEntry *writer = entry_at(window, sequence);
    if (writer->done != NEVER) {
        const bool retired = sequence < window->head;
        const RobEntry as_seen = {.done = completion_for(writer, input),
                                  .latency = writer->latency};
        if (!retired || input->advance < 0)
            input_known(simulator, entry, input,
                        input_due(input, &as_seen, retired, simulator->now));
        return;
    }
    const int64_t lag = input->write->latency - input->advance - writer->latency;
    wait_for(window, writer, entry, lag, (LinkDetail){LINK_REGISTER, *input});
    raise_priority(writer, USERS_MASK);
}

/* Of a group's members that complete together, the one that issued first is blamed. */
static bool outlasts(const RobEntry *member, const RobEntry *other)
{
    if (member->done != other->done)
        return member->done > other->done;
    if (member->latency != other->latency)
        return member->latency > other->latency;
    return member->priority < other->priority;
}

static void bind_predecessor(Simulator *simulator, RobEntry *entry, const Predecessor *predecessor)
{
    Window *window = &simulator->window;
    const LinkKind kind = predecessor->until_complete ? LINK_MEMORY_DATA : LINK_MEMORY_ORDER;
    const RobEntry *slowest = NULL;
    for (int64_t sequence = larger(predecessor->group.first, window->head);
         sequence <= predecessor->group.last; sequence++) {
        RobEntry *member = entry_at(window, sequence);
        if (!member->op->queue_entries)
            continue;
        if (member->done == NEVER)
            wait_for(window, member, entry, 0, (LinkDetail){.kind = kind});
        else if (!slowest || outlasts(member, slowest))
            slowest = member;
    }
    if (slowest)
        access_known(simulator, entry, slowest, kind);
}

/* The critical memory predecessor belongs to the group, so a load that joins one inherits it. */
static void bind_access(Simulator *simulator, RobEntry *entry)
{
    Window *window = &simulator->window;
    EntryDetail *detail = detail_of(window, entry);
    const Placement placement = memory_order_place(
        &simulator->state.memory, window, entry->op->work, simulator->plan.noalias, simulator->now);
    detail->memory_known = simulator->now;
    if (placement.joins != NO_SEQUENCE) {
        const EntryDetail *sibling = detail_of(window, entry_at(window, placement.joins));
        detail->memory_producer = sibling->memory_producer;
        detail->memory_completion = sibling->memory_completion;
        detail->memory_known = sibling->memory_known;
    }
    for (int p = 0; p < placement.count; p++)
        bind_predecessor(simulator, entry, &placement.predecessors[p]);
}

static void bind_dependence(Simulator *simulator, RobEntry *entry, const Dependence *dependence)
{
    Window *window = &simulator->window;
    RobEntry *producer = entry_at(window, window->tail - dependence->distance);
    const bool through_memory = dependence->through_memory;
    if (producer->done != NEVER) {
        dependence_known(simulator, entry, producer, dependence->lag, through_memory);
        return;
    }
    wait_for(window, producer, entry, dependence->lag,
             (LinkDetail){.kind = through_memory ? LINK_FORWARDING : LINK_PART});
    detail_of(window, entry)->awaited_stores += through_memory;
    raise_priority(producer, through_memory ? 0 : USERS_MASK);
}

void bind_dependences(Simulator *simulator, RobEntry *entry, const Instance *instance)
{
    entry->due = entry->waiting = 0;
    *detail_of(&simulator->window, entry) =
        (EntryDetail){.instruction = simulator->announced.instructions, .critical_operand = -1};
    for (int i = 0; i < instance->renaming.input_count; i++)
        bind_input(simulator, entry, &instance->renaming.inputs[i]);
    if (entry->op->queue_entries && simulator->plan.orders_memory)
        bind_access(simulator, entry);
    for (int d = 0; d < instance->dependence_count; d++)
        bind_dependence(simulator, entry, &instance->dependences[d]);
}

void resolve_link(Simulator *simulator, const RobEntry *producer, const Link *link)
{
    const LinkDetail *detail = &simulator->window.link_details[link - simulator->window.links];
    if (detail->kind == LINK_REGISTER) {
        input_known(simulator, link->consumer, &detail->input,
                    completion_for(producer, &detail->input) + link->lag);
    } else if (detail->kind == LINK_PART || detail->kind == LINK_FORWARDING) {
        dependence_known(simulator, link->consumer, producer, link->lag,
                         detail->kind == LINK_FORWARDING);
        detail_of(&simulator->window, link->consumer)->awaited_stores -=
            detail->kind == LINK_FORWARDING;
    } else {
        access_known(simulator, link->consumer, producer, detail->kind);
        detail_of(&simulator->window, link->consumer)->memory_known = simulator->now;
    }
}
