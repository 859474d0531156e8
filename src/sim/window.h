/* The instructions in flight, and the calendar of what is due when. Times are absolute cycles. */
#ifndef MCA_SWEEP_SIM_WINDOW_H
#define MCA_SWEEP_SIM_WINDOW_H

#include "sim/plan.h"

#define NEVER (INT64_MAX / 2)

typedef struct Link Link;

typedef struct Slot {
    int64_t done;     /* the cycle of completion; NEVER until it issues */
    int64_t due;      /* of its inputs that are known so far */
    int64_t priority; /* the lowest value issues first */
    int64_t queued_since;
    const Op *op;
    Link *consumers;
    struct Slot *next;     /* in a list of the calendar, or in a ready queue */
    struct Slot *previous; /* in a ready queue; NULL unless it is ready */
    int64_t waiting;       /* on producers that have not issued */
} Slot;

struct Link {
    Link *next;
    Slot *consumer;
    int64_t lag;
};

/* What only the full build of the pipeline keeps for each slot and link. */
typedef struct {
    int64_t register_due;
    int64_t memory_due;
    int64_t ready_since;
    int64_t done_since;
    ResourceMask blocked_by;

    Dependency critical;
    int critical_operand;
    int64_t critical_due;
    const Write *critical_write;
    int64_t memory_producer;
    int64_t memory_completion; /* of that producer */
    int64_t memory_known;      /* when the last memory predecessor issued */
} SlotDetail;

typedef enum { LINK_REGISTER, LINK_MEMORY_ORDER, LINK_MEMORY_DATA } LinkKind;

typedef struct {
    LinkKind kind;
    Input input; /* for LINK_REGISTER */
} LinkDetail;

/* One cycle of the calendar, which is a ring longer than the plan's horizon. */
typedef struct {
    UnitMask released;
    Slot *woken;
    Slot *finished;
    uint64_t queue_entries; /* of the loads and stores that complete */
} Day;

typedef struct {
    int64_t head; /* the oldest instruction in flight */
    int64_t tail; /* the next to dispatch */
    int64_t mask;
    Slot *slots;
    SlotDetail *details;

    Link *links; /* used in the order of dispatch, round and round */
    Link *free_link;
    Link *wrap_link; /* the last at which an instruction's links may begin */
    LinkDetail *link_details;
    int64_t link_count;

    Day *calendar;
    int64_t day_mask;

    /* For each unit class, its ready instructions in order of priority: a ring through a slot that
     * holds none. */
    Slot *queues;
    uint64_t *ready_classes;
    int64_t *sequences; /* scratch for pressure events */
} Window;

HOT Slot *slot_at(const Window *window, int64_t sequence)
{
    return &window->slots[sequence & window->mask];
}

HOT SlotDetail *detail_of(const Window *window, const Slot *slot)
{
    return &window->details[slot - window->slots];
}

HOT Day *day_at(const Window *window, int64_t cycle)
{
    return &window->calendar[cycle & window->day_mask];
}

HOT int64_t sequence_of(int64_t priority)
{
    return (priority >> RANK_SHIFT) + (priority & USERS_MASK);
}

HOT void leave_queue(const Slot *slot)
{
    slot->previous->next = slot->next;
    slot->next->previous = slot->previous;
}

/* Puts the slot in its place, which is after `behind` or further to the front. */
HOT void join_queue(Slot *slot, Slot *behind)
{
    while (behind->priority > slot->priority)
        behind = behind->previous;
    slot->previous = behind;
    slot->next = behind->next;
    behind->next->previous = slot;
    behind->next = slot;
}

/* `gain` is USERS_MASK for each new user. */
HOT void raise_priority(Slot *slot, int64_t gain)
{
    slot->priority -= gain;
    if (slot->previous && slot->previous->priority > slot->priority) {
        leave_queue(slot);
        join_queue(slot, slot->previous);
    }
}

HOT Link *first_free_link(const Window *window)
{
    return window->free_link > window->wrap_link ? window->links : window->free_link;
}

HOT void link_consumer(Link *link, Slot *producer, Slot *consumer, int64_t lag)
{
    *link = (Link){.next = producer->consumers, .consumer = consumer, .lag = lag};
    producer->consumers = link;
}

#endif
