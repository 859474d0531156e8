/* The instructions in flight, and the calendar of what is due when. Times are absolute cycles. */
#ifndef MCA_SWEEP_SIM_WINDOW_H
#define MCA_SWEEP_SIM_WINDOW_H

#include "sim/plan.h"

#define NEVER (INT64_MAX / 2)

/* A slot's priority is (sequence - users) << RANK_SHIFT | users: the lowest rank issues first, and
 * of equal ranks the older, which is the one with fewer users. */
enum { RANK_SHIFT = 22, USERS_MASK = (1 << RANK_SHIFT) - 1 };

typedef struct Link Link;

typedef struct Slot {
    int64_t done; /* the cycle of completion; NEVER until it issues */
    int64_t due;  /* of its inputs that are known so far */
    int64_t priority;
    int64_t queued_since;
    const Op *op;
    Link *consumers;
    struct Slot *next; /* in a list of the calendar */
    int waiting;       /* on producers that have not issued */
    bool ready;
} Slot;

struct Link {
    Link *next;
    Slot *consumer;
    int lag;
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

/* The ready instructions of one unit class: a ring of priorities, sorted. */
typedef struct {
    int64_t *priorities;
    uint32_t first;
    uint32_t end;
} ReadyQueue;

typedef struct {
    int64_t head; /* the oldest instruction in flight */
    int64_t tail; /* the next to dispatch */
    int64_t mask;
    Slot *slots;
    SlotDetail *details;

    Link *links; /* a ring, used in the order of dispatch */
    LinkDetail *link_details;
    int64_t link_mask;
    int64_t links_used;

    Day *calendar;
    int64_t day_mask;

    ReadyQueue *queues;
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

/* Moves a priority towards the front of its queue from `place`, until the queue is sorted. */
HOT void queue_settle(const Window *window, const ReadyQueue *queue, uint32_t place,
                      int64_t priority)
{
    const uint32_t mask = (uint32_t)window->mask;
    int64_t *priorities = queue->priorities;
    for (; place != queue->first && priorities[(place - 1) & mask] > priority; place--)
        priorities[place & mask] = priorities[(place - 1) & mask];
    priorities[place & mask] = priority;
}

HOT void add_users(Window *window, Slot *slot, int users)
{
    const int64_t before = slot->priority;
    slot->priority = before - (int64_t)users * USERS_MASK;
    if (!slot->ready)
        return;
    const ReadyQueue *queue = &window->queues[slot->op->unit_class];
    uint32_t place = queue->end - 1;
    while (queue->priorities[place & window->mask] != before)
        place--;
    queue_settle(window, queue, place, slot->priority);
}

HOT Link *add_consumer(Window *window, Slot *producer, Slot *consumer, int lag)
{
    Link *link = &window->links[window->links_used++ & window->link_mask];
    *link = (Link){.next = producer->consumers, .consumer = consumer, .lag = lag};
    producer->consumers = link;
    return link;
}

#endif
