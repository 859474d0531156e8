/* Runs a kernel on a machine. Give each thread a simulator of its own. */
#ifndef MCA_SWEEP_SIM_SIMULATOR_H
#define MCA_SWEEP_SIM_SIMULATOR_H

#ifdef __cplusplus /* which has no <stdatomic.h> before C++23 */
typedef void StopFlag;
#else
#include <stdatomic.h>
typedef atomic_int StopFlag;
#endif

#include "sim/events.h"
#include "sim/stretch.h"

enum { ITERATIONS_STEADY = 0 };
#define MAX_ITERATIONS INT64_C(1000000000000)

typedef struct {
    int64_t iterations; /* or ITERATIONS_STEADY */
    StatisticsLevel level;
    int histogram_bins; /* at least 2 */
    bool extrapolate;   /* changes no statistic */
    bool top_down;      /* fills in the statistics from Statistics.slots on */
    bool counts_misses; /* and those from cache_accesses on, even if every access hits */
    const Listener *listeners;
    int listener_count;
    const StopFlag *stop; /* once this is set, the run soon fails; may be NULL */
} RunOptions;

typedef enum {
    FAILURE_NONE,
    FAILURE_NEVER_DISPATCHES, /* stuck */
    FAILURE_NEVER_ISSUES,     /* stuck */
    FAILURE_BUSY_UNIT_TAKEN,  /* invalid: LLVM's own state is inconsistent from there on */
    FAILURE_TOO_MANY_UNITS,   /* invalid */
    FAILURE_NO_PORT,          /* invalid: runs.PORT.X has taken the last one */
    FAILURE_TAKES_NO_TIME,    /* invalid: an in-order core issues without end in one cycle */
    FAILURE_OVERFLOW,         /* invalid: a count would not fit in 63 bits */
    FAILURE_STOPPED,          /* invalid: see RunOptions.stop */
    FAILURE_OUT_OF_MEMORY,    /* invalid */
    FAILURE_UNREADABLE        /* invalid: a recording is no longer what it was when it was opened */
} Failure;

typedef struct {
    Statistics statistics;
    Failure failure;
    int failed_instruction; /* its index in the kernel, or -1 */
    bool extrapolated;      /* whole periods were skipped */
    int64_t simulated_instructions;

    /* Reuse. Where needs[i] <= sizes[i], that limit never bound, and the whole outcome holds for
     * every size from needs[i] up, for all such limits at once. Elsewhere it holds for sizes[i]
     * alone. A buffer must also stay of its kind: see simulator_run. */
    int32_t needs[SIZE_COUNT];
} Outcome;

typedef struct Simulator Simulator;

/* NULL if memory runs out. */
Simulator *simulator_new(void);
void simulator_free(Simulator *simulator);

/* Prepares for runs of this kernel, which takes about as long as a short run. Both arguments must
 * stay unchanged until the next load. A failure shows in the outcome of each run. */
void simulator_load(Simulator *simulator, const Machine *machine, const Kernel *kernel);

/* `sizes` stands in for the loaded machine's. Any may differ, so long as the loaded kernel is
 * still the right lowering, and no buffer moves to or from 0.
 * The outcome is valid until the next call on this simulator. */
const Outcome *simulator_run(Simulator *simulator, const int32_t sizes[SIZE_COUNT],
                             const RunOptions *options);

typedef struct {
    const Path *path;
    const Misses *misses;
    int64_t weight;
    int64_t *cycles;        /* is set to those of its measured part; may be NULL */
    int64_t *retire_cycles; /* is filled by place in the path; may be NULL */
} Stretch;

typedef struct {
    bool (*next)(void *context, Stretch *stretch); /* false if there are no more */
    void *context;
    bool is_large; /* see below */
} StretchSource;

/* Runs a program, or a loop with a footprint, on an out-of-order core. Each stretch starts from an
 * empty pipeline. Returns false if a structure filled further than the fast build can count; then
 * run all the stretches again, with `is_large`. */
bool simulator_run_stretches(Simulator *simulator, const int32_t sizes[SIZE_COUNT],
                             const RunOptions *options, const StretchSource *source);

/* Takes over the counts of a simulator that ran other stretches of the very same point. */
void simulator_merge(Simulator *simulator, const Simulator *other);

/* Ends such a run. A count is the weighted sum of the stretches', times the multiplier, over the
 * divisor. Those of caches and branches are left to the caller, who knows them. */
const Outcome *simulator_weigh(Simulator *simulator, int64_t iterations, int64_t multiplier,
                               int64_t divisor);

/* A phrase that follows the failed instruction's text, or stands alone if there is none. */
const char *failure_text(Failure failure);

#endif
