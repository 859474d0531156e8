/* The inside of a simulator, shared by the files under src/sim and no others. */
#ifndef MCA_SWEEP_SIM_STATE_H
#define MCA_SWEEP_SIM_STATE_H

#include "sim/memory_order.h"
#include "sim/memory_timing.h"
#include "sim/replay/replay.h"
#include "sim/shortcuts/period.h"

/* Instructions in flight on an in-order core, and issued by it in one cycle. Only those without
 * micro-ops come near it. */
enum { MAX_IN_ORDER_BURST = (1 << 21) - 1 };

typedef struct {
    const Fetch *to_predecode;
    int64_t block_offset; /* where that begins in the block at hand; negative if it began earlier */
    int64_t predecode_wait;
    int64_t predecoded; /* instructions that wait for the decoders */
    const Fetch *to_decode;
    int64_t decode_wait;
    int64_t owed_uops; /* that the micro-op cache has delivered ahead of its width */
    int64_t uop_queue_used;
    int64_t fetched;    /* the sequence number of the next instance to enter the micro-op queue */
    int64_t resumes_at; /* after the last gate that it passed */
    int64_t stopped_by; /* the FrontEndLimit of that gate */
} FrontEnd;

/* The instruction that an in-order core is trying to issue. */
typedef struct {
    int64_t present;
    int64_t retry;
    uint64_t stalls; /* a bit for the Stall that each waiting cycle counts as, if any */
    int64_t memory_due;
} Blocked;

/* All that one cycle hands to the next, apart from the window and the units. The search for a
 * period compares every byte of it, so a new member cannot be overlooked there. A member that only
 * grows keeps any period from being found until signature.c makes it relative. */
typedef struct {
    const Instance *next; /* to dispatch */
    int64_t carry;        /* dispatch slots that the last instance still owes */
    MemoryOrder memory;

    /* Out of order only. */
    FrontEnd front_end;
    ResourceMask held;         /* buffers of size 0 */
    int64_t scheduler_refused; /* whether it had no room for the last instance offered */
    int64_t issue_carry;       /* issue slots that the last instance still owes */

    /* In order only. */
    Blocked blocked;
    int64_t write_back; /* no instruction may write back before this cycle */
    int64_t last_issue;
} State;

/* What starts afresh in each cycle. */
typedef struct {
    int64_t issued_uops;
    int64_t retired;
    ResourceMask passed_over;      /* see note_passed_over */
    int64_t bandwidth;             /* that an in-order core has left */
    int moves[MAX_REGISTER_FILES]; /* eliminated */
} Cycle;

typedef union {
    _Alignas(32) int16_t narrow[NARROW_STRUCTURES];
    int32_t wide[MAX_STRUCTURES];
} Fills;

/* What listeners were last told. */
typedef struct {
    int64_t instructions; /* that have dispatched whole */
    InstructionEvent dispatch;
    DispatchDetails details;
} Announced;

struct Simulator {
    /* Fixed for the loaded kernel, but for the units that are free and the selectors' turns. */
    Plan plan;
    InstructionSource source;
    Units units;
    int horizon; /* no event is set further ahead */
    Failure load_failure;
    int portless; /* the instruction of FAILURE_NO_PORT */

    /* Fixed for the run. */
    const int32_t *sizes;
    RunOptions options;
    bool general;      /* not the fast build */
    bool observed;     /* by listeners or pressure samples */
    bool samples;      /* bottleneck pressure */
    bool renames_live; /* the source's renaming does not hold */
    bool replays;      /* the stretches of a sample, and not the source's own chain */
    bool has_rooms;    /* the ops' CAPACITY_ROOM is that of these sizes */
    int64_t total;     /* instances to simulate */
    int64_t width;
    int64_t retire_width;
    int64_t uop_queue_size; /* 0 if there is no front end */

    /* The machine. Only this and the state of `units` may change the timing of a later cycle. */
    Window window;
    Replay replay;
    MemoryTiming memory;
    int64_t now;
    State state;
    Cycle cycle;
    Fills used; /* follows from the window */

    /* Records, which timing never reads. */
    Fills peak;
    Fills need;
    Announced announced;
    Counters counters;
    Period period;
    Outcome outcome;

    int64_t *report_arrays;
    Input *inputs; /* scratch for renaming live */
    Arena kernel_arena;
    Arena run_arena;
    Arena stretch_arena;
    struct {
        int64_t in_flight;
        size_t tallies;
    } reserved;
};

/* The steps of a run, which is of the source's own chain or of a sample. */
bool begin_run(Simulator *simulator, const int32_t sizes[SIZE_COUNT], const RunOptions *options,
               const StretchSource *stretches);
void start_records(Simulator *simulator);
void empty_pipeline(Simulator *simulator, int64_t total);
void run_build(Simulator *simulator);
bool outgrew_fast_build(const Simulator *simulator);
void report_outcome(Simulator *simulator, const InstructionSource *source, int64_t iterations);
const Outcome *end_run(Simulator *simulator);

/* Brings the cycles, the peaks and the waits of instances in flight up to the end of this cycle. */
void settle_counters(Simulator *simulator);

void run_in_order(Simulator *simulator);
void run_fast_build(Simulator *simulator);
void run_fast_avx2_build(Simulator *simulator);
void run_general_build(Simulator *simulator);
void run_observed_build(Simulator *simulator);

static inline int32_t fill_of(const Simulator *simulator, const Fills *fills, int structure)
{
    return simulator->general ? fills->wide[structure] : fills->narrow[structure];
}

static inline void stop_run(Simulator *simulator, Failure failure, const Op *op)
{
    if (simulator->outcome.failure)
        return;
    simulator->outcome.failure = failure;
    simulator->outcome.failed_instruction = op ? op->part->instruction : -1;
    simulator->period.next_visit_at = 0; /* The cycle loop then checks for the failure. */
}

static inline InstructionEvent event_for(const Simulator *simulator, const Op *op, int64_t sequence)
{
    return (InstructionEvent){
        .cycle = simulator->now, .sequence = sequence, .index = op->part->instruction};
}

#define NOTIFY(simulator, callback, ...)                                                           \
    for (int listener = 0; listener < (simulator)->options.listener_count; listener++)             \
        if ((simulator)->options.listeners[listener].callback)                                     \
    (simulator)->options.listeners[listener].callback(                                             \
        (simulator)->options.listeners[listener].context, __VA_ARGS__)

#endif
