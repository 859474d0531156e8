/* The inside of a simulator, shared by the files of this folder and no others. */
#ifndef MCA_SWEEP_SIM_STATE_H
#define MCA_SWEEP_SIM_STATE_H

#include "sim/memory_order.h"
#include "sim/period.h"

/* Instructions in flight on an in-order core, and issued by it in one cycle. Only those without
 * micro-ops come near it. */
enum { MAX_IN_ORDER_BURST = (1 << 21) - 1 };

/* The instruction that an in-order core is trying to issue. */
typedef struct {
    bool present;
    int64_t retry;
    unsigned stalls; /* a bit for the Stall that each waiting cycle counts as, if any */
    int64_t memory_due;
} Blocked;

struct Simulator {
    /* For the loaded kernel. */
    Plan plan;
    Units units;
    Failure load_failure;

    /* For the run. */
    const int32_t *sizes;
    RunOptions options;
    bool detailed;     /* not the lean build */
    bool renames_live; /* the plan's steps do not hold */
    bool samples;      /* bottleneck pressure */
    int64_t total;     /* instructions to simulate */
    int64_t width;
    int64_t retire_width;

    Window window;

    /* The rest of the machine's state, which a run clears from here up to the counters. */
    int64_t now;
    const Step *step; /* of the tail; while renaming live, only its op counts */
    int64_t carry;    /* micro-ops that still need dispatch slots */
    const Op *carried;
    DispatchDetails carried_details;
    MemoryOrder memory;
    int64_t issued_uops; /* in this cycle */

    /* Out of order only. */
    _Alignas(32) union {
        int16_t narrow[NARROW_LANES];
        int32_t wide[MAX_LANES];
    } used, peak, need;
    ResourceMask held; /* buffers of size 0 */
    int64_t fetched;   /* the next instruction to enter the micro-op queue */
    int64_t uop_queue_used;
    int moves[MAX_REGISTER_FILES]; /* eliminated in this cycle */
    bool scheduler_refused;        /* when it was last asked */
    int64_t most_retired;

    /* In order only. */
    Blocked blocked;
    int64_t bandwidth;
    int64_t write_back; /* no instruction may write back before this cycle */
    int64_t last_issue;
    int64_t retired; /* in this cycle */
    int64_t registers[MAX_REGISTER_FILES];

    Counters counters;
    Period period;
    Outcome outcome;
    int64_t *report_arrays;
    Input *inputs; /* scratch for renaming live */

    Arena kernel_arena;
    Arena run_arena;
    struct {
        int64_t in_flight;
        size_t tallies;
    } reserved;
};

void run_in_order(Simulator *simulator);
void run_out_of_order_lean(Simulator *simulator);
void run_out_of_order_avx2(Simulator *simulator);
void run_out_of_order_full(Simulator *simulator);

/* Writes all that the future depends on, relative to now and to the tail. */
void write_signature(const Simulator *simulator, Signature *signature);
size_t signature_capacity(const Simulator *simulator);

/* Moves the peaks of the out-of-order pipeline's lanes into the counters, and restarts them. */
void collect_lane_peaks(Simulator *simulator);

static inline void stop_run(Simulator *simulator, Failure failure, const Op *op)
{
    if (simulator->outcome.failure)
        return;
    simulator->outcome.failure = failure;
    simulator->outcome.failed_instruction = op ? (int)op->index : -1;
    simulator->period.next_visit_at = 0; /* so that the pipeline looks up */
}

static inline InstructionEvent event_for(const Simulator *simulator, const Op *op, int64_t sequence)
{
    return (InstructionEvent){
        .cycle = simulator->now, .sequence = sequence, .index = (int)op->index};
}

#define NOTIFY(simulator, callback, ...)                                                           \
    for (int listener = 0; listener < (simulator)->options.listener_count; listener++)             \
        if ((simulator)->options.listeners[listener].callback)                                     \
    (simulator)->options.listeners[listener].callback(                                             \
        (simulator)->options.listeners[listener].context, __VA_ARGS__)

#endif
