/* Where a run's cycles went. From the last retirement back to the first dispatch, it follows
 * whatever each event waited for last, and charges every cycle on the way to one instruction. */
#ifndef MCA_SWEEP_VIEWS_CHAIN_H
#define MCA_SWEEP_VIEWS_CHAIN_H

#include "views/trace.h"

typedef enum {
    SPENT_DISPATCH,  /* taking its turn within the dispatch width */
    SPENT_FRONT_END, /* not yet delivered to dispatch */
    SPENT_STALLED,   /* at dispatch, and not released by one instruction */
    SPENT_TRANSIT,   /* the cycle from dispatch to issue, and from completion to retirement */
    SPENT_UNIT,
    SPENT_LATENCY,
    SPENT_MISS,   /* a load's wait for its line, or a store's that keeps others out of the queue */
    SPENT_RETIRE, /* taking its turn within the retire width */
    SPENT_KINDS
} Spent;

typedef struct {
    int64_t cycles[SPENT_KINDS];
    ResourceMask units; /* that it waited for */

    /* How often the chain leads from it to a store, and the earliest such pair's dependence. */
    int64_t forwardings;
    MemoryDependence forwarding;
} Charges;

typedef struct {
    Charges *instructions; /* by index in the kernel */
    Charges total;
    int64_t stalls[STALL_KINDS];        /* how often the chain passes through each */
    int64_t unit_cycles[MAX_RESOURCES]; /* SPENT_UNIT, charged to every unit waited for */
    int64_t slot_cycles;                /* SPENT_UNIT while its units were free: see issue_width */
} Chain;

/* Free `instructions` with g_free. */
Chain follow_chain(const Trace *trace);

#endif
