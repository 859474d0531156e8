/* What one simulation counted. Every figure is defined as in llvm-mca's views. */
#ifndef MCA_SWEEP_MODEL_STATISTICS_H
#define MCA_SWEEP_MODEL_STATISTICS_H

#include "model/machine.h"

typedef enum { STATUS_GOOD, STATUS_APPROXIMATE, STATUS_STUCK, STATUS_INVALID } Status;

typedef enum { LEVEL_SUMMARY, LEVEL_EVENTS, LEVEL_FULL } StatisticsLevel;

/* Causes overlap: one cycle can count a register, a reorder-buffer and a scheduler stall. */
typedef enum {
    STALL_REGISTER_FILE,
    STALL_ROB,
    STALL_SCHEDULER,
    STALL_LOAD_QUEUE,
    STALL_STORE_QUEUE,
    STALL_DISPATCH_GROUP,
    STALL_CUSTOM,
    STALL_KINDS
} Stall;

typedef enum {
    PRESSURE_ANY,
    PRESSURE_RESOURCE,
    PRESSURE_REGISTER,
    PRESSURE_MEMORY,
    PRESSURE_KINDS
} Pressure;

/* The timeline's three waits: dispatch to issue, ready to issue, completion to retirement. */
typedef enum { WAIT_QUEUED, WAIT_READY, WAIT_RETIRE, WAIT_KINDS } Wait;

/* What became of a dispatch slot, in the terms of top-down analysis. */
typedef enum {
    SLOT_RETIRING,
    SLOT_FRONT_END,
    SLOT_BAD_SPECULATION,
    SLOT_MEMORY,
    SLOT_CORE,
    SLOT_USES
} SlotUse;

/* The parameter that kept the front end from delivering more in a cycle. */
typedef enum {
    BOUND_BY_FETCH_BYTES,
    BOUND_BY_PREDECODE_WIDTH,
    BOUND_BY_LENGTH_PREFIX_PENALTY,
    BOUND_BY_DECODE_WIDTH,
    BOUND_BY_COMPLEX_DECODERS,
    BOUND_BY_DECODER_UOPS,
    BOUND_BY_MICROCODE_PENALTY,
    BOUND_BY_UOP_CACHE_WIDTH,
    BOUND_BY_TAKEN_BRANCHES,
    BOUND_BY_DECODER_THROUGHPUT,
    BOUND_BY_UOP_QUEUE,
    FRONT_END_LIMITS,
    NO_LIMIT = FRONT_END_LIMITS,

    /* Only a recording meets these. */
    BOUND_BY_L1I_SIZE,
    BOUND_BY_BTB_SIZE,
    AWAITING_BRANCH,
    STARVATIONS
} FrontEndLimit;

/* Arrays are filled for the machine's files and resources; a failed run has only zeros. */
typedef struct {
    Status status;
    int64_t iterations;
    int64_t cycles;
    int64_t instructions;
    int64_t uops;
    int64_t stalls[STALL_KINDS];

    /* From LEVEL_EVENTS on. An occupancy is summed over cycles: divide by cycles for the mean. */
    int histogram_bins; /* the last means "this many or more" */
    int64_t *dispatch_histogram;
    int64_t *issue_histogram;
    int64_t *retire_histogram;
    int64_t mappings_created[MAX_REGISTER_FILES];
    int64_t mappings_peak[MAX_REGISTER_FILES];
    int64_t buffer_occupancy[MAX_RESOURCES];
    int64_t buffer_peak[MAX_RESOURCES];
    double rob_occupancy; /* outgrows 64 bits where an in-order core loses instructions */
    int64_t rob_peak;
    int64_t resource_cycles[MAX_RESOURCES]; /* 0 for groups */

    /* With LEVEL_FULL; sums over all iterations. */
    int64_t pressure_cycles[PRESSURE_KINDS];
    int64_t resource_pressure_cycles[MAX_RESOURCES];
    int64_t *instruction_wait;            /* [instruction][WAIT_KINDS] */
    int64_t *instruction_resource_cycles; /* [instruction][resource_count] */
    int resource_count;                   /* edited ports make it differ between points */

    /* Only if asked for, and only on an out-of-order core; llvm-mca has none of these. */
    double slots; /* the dispatch width times the cycles */
    double top_down[SLOT_USES];
    double front_end_slots[FRONT_END_LIMITS];
    int64_t load_queue_occupancy; /* from dispatch to retirement, as are the next three */
    int64_t store_queue_occupancy;
    int64_t load_queue_peak;
    int64_t store_queue_peak;

    /* Of a recording, or of a loop with a footprint. */
    int64_t cache_accesses[CACHE_LEVELS];
    int64_t cache_misses[CACHE_LEVELS];
    double fetch_slots[2]; /* lost to the instruction cache, and to the target buffer */
    int64_t branches;
    int64_t mispredicts;
    double cycles_error; /* half their 95% interval */
} Statistics;

#endif
