/* The instances in flight, and a timing wheel of what is due when. Times are absolute cycles. */
#ifndef MCA_SWEEP_SIM_WINDOW_H
#define MCA_SWEEP_SIM_WINDOW_H

#include "sim/source.h"

#define NEVER (INT64_MAX / 2)

typedef struct Link Link;

/* An instance in flight. Fused ops have one each here, although they fill one entry of the
 * simulated reorder buffer. */
typedef struct RobEntry {
    int64_t done;     /* the cycle of completion; NEVER until it issues */
    int64_t due;      /* of its inputs that are known so far */
    int64_t priority; /* the lowest value issues first */
    int64_t queued_since;
    const Op *op;
    Link *consumers;
    struct RobEntry *next;     /* in a list of the wheel, or in a ready queue */
    struct RobEntry *previous; /* in a ready queue; NULL unless it is ready */
    int32_t waiting;           /* on producers that have not issued */
    int32_t latency;

    /* Only in a replay. */
    int32_t delay; /* by which a miss has put off its completion */
    LineWaits waits;
} RobEntry;

struct Link {
    Link *next;
    RobEntry *consumer;
    int32_t lag;
    bool is_early; /* see Op.early_write */
};

/* What only the general builds keep for each entry and link, to say why an instance waited. */
typedef struct {
    int64_t instruction; /* the sequence number that listeners know it by */
    int64_t register_due;
    int64_t memory_due;
    int64_t ready_cycle;
    int64_t ready_since; /* as far as the wait has not been counted, and likewise the next */
    int64_t done_since;
    ResourceMask blocked_by;
    int unit_count;

    Dependency critical;
    int critical_operand;
    int64_t critical_due;
    const Write *critical_write;
    int64_t memory_producer;
    int64_t memory_completion; /* of that producer */
    int64_t memory_known;      /* when the last memory predecessor issued */
    int awaited_stores;        /* of the producers that have not issued, those through memory */
} EntryDetail;

typedef enum {
    LINK_REGISTER,
    LINK_MEMORY_ORDER,
    LINK_MEMORY_DATA,
    LINK_PART,
    LINK_FORWARDING,
    LINK_KINDS
} LinkKind;

typedef struct {
    LinkKind kind;
    Input input; /* for LINK_REGISTER */
} LinkDetail;

/* What is due in one cycle. The wheel has more buckets than any event lies cycles ahead, but
 * for the end of a miss: what waits for that is put further on each time that it comes up. */
typedef struct {
    UnitMask released; /* after more than one cycle; see Units.free_next */
    RobEntry *woken;
    RobEntry *finished;
    uint64_t queue_entries; /* of the loads and stores that complete */
} Bucket;

typedef struct {
    int64_t head; /* the sequence number of the oldest instance in flight */
    int64_t tail; /* that of the next to dispatch */
    int64_t mask;
    RobEntry *entries;
    EntryDetail *details;
    UnitUse *unit_uses; /* Plan.most_uses for each entry, kept until its instruction has issued */

    Link *links;
    Link *free_links;  /* a stack, so that the same few stay in the host's cache */
    Link *unused_link; /* the first that this run has not taken yet */
    LinkDetail *link_details;
    int64_t link_count;

    Bucket *wheel;
    int64_t wheel_mask;

    /* For each unit class, its ready instances in order of priority: a ring through an entry that
     * holds none. */
    RobEntry *queues;
    uint64_t *ready_classes;
    uint64_t only_ready_word; /* where ready_classes points, if one word holds them all */
    int64_t *sequences;       /* scratch for pressure events */
} Window;

HOT RobEntry *entry_at(const Window *window, int64_t sequence)
{
    return &window->entries[sequence & window->mask];
}

HOT EntryDetail *detail_of(const Window *window, const RobEntry *entry)
{
    return &window->details[entry - window->entries];
}

HOT Bucket *bucket_at(const Window *window, int64_t cycle)
{
    return &window->wheel[cycle & window->wheel_mask];
}

HOT int64_t sequence_of(int64_t priority)
{
    return (priority >> RANK_SHIFT) + (priority & USERS_MASK);
}

HOT void leave_queue(const RobEntry *entry)
{
    entry->previous->next = entry->next;
    entry->next->previous = entry->previous;
}

/* Puts the entry in its place, which is after `behind` or further to the front. */
HOT void join_queue(RobEntry *entry, RobEntry *behind)
{
    while (behind->priority > entry->priority)
        behind = behind->previous;
    entry->previous = behind;
    entry->next = behind->next;
    behind->next->previous = entry;
    behind->next = entry;
}

/* `gain` is USERS_MASK for each new user. */
HOT void raise_priority(RobEntry *entry, int64_t gain)
{
    entry->priority -= gain;
    if (entry->previous && entry->previous->priority > entry->priority) {
        leave_queue(entry);
        join_queue(entry, entry->previous);
    }
}

HOT Link *link_consumer(Window *window, RobEntry *producer, RobEntry *consumer, int64_t lag)
{
    Link *link = window->free_links;
    if (RARELY(!link))
        link = window->unused_link++;
    else
        window->free_links = link->next;
    link->next = producer->consumers;
    link->consumer = consumer;
    link->lag = (int32_t)lag;
    return producer->consumers = link;
}

#endif
