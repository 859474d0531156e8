/* Times code on this host, in a child process that can make no system call. */
#ifndef MCA_SWEEP_MEASURE_MEASURE_H
#define MCA_SWEEP_MEASURE_MEASURE_H

#include "measure/frames.h"
#include "llvm/host_code.h"

typedef enum {
    COUNT_CYCLES,      /* through perf events; where that cannot be had, COUNT_CLOCK */
    COUNT_CLOCK,       /* the time-stamp counter, against a chain of one-cycle instructions */
    COUNT_NANOSECONDS, /* through perf events too: tests that path on hosts with no counter */
} TimeSource;

/* Code that is no loop is unrolled. */
typedef struct {
    bool is_loop;
    int trip_register; /* the one that it counts down to 0, by its encoding */
    int most_trips;    /* that keep its data in the first-level cache; 0 if that is not known */
} Looping;

typedef struct {
    Figure figure; /* for one pass through the code */
    TimeSource counter;
    int instructions; /* in the longer of the two runs */
} Timing;

typedef struct {
    const HostCode *code; /* or NULL for `routines`, which are trusted and run in this process */
    Looping looping;
    RoutinePair routines;

    Timing timing;
    const char *failure; /* what the code did, in words that can follow its name; or NULL */
    bool is_illegal;     /* the failure is an instruction that this host lacks */
} Measurand;

/* What lasts from one measurement to the next. */
typedef struct {
    TimeSource counter;
    double time_limit; /* CPU seconds for each measurand */
    Agreement agreement;
    int64_t deadline; /* on GLib's monotonic clock; or 0 */
    void (*progress)(void *context, int64_t finished, int64_t count); /* or NULL */
    void *context;
    GArray *canaries; /* NULL at first */
} Stopwatch;

/* With this, repeats of a steady figure stay within 3%. */
extern const Agreement CLOSE_AGREEMENT;

void stopwatch_clear(Stopwatch *stopwatch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stopwatch, stopwatch_clear)

/* Fails, with the reason, on a host where nothing can be measured. */
bool check_host(const char *command, GError **error);

/* The model of `cpu`, or if that is NULL the host's. */
Target *open_host_target(const char *cpu, GError **error);

bool is_past_deadline(const Stopwatch *stopwatch);

/* Runs it once, and returns what would be its failure, or NULL. */
const char *failure_to_run(const HostCode *code);

/* Times them in turn, so that a busy spell costs each a little, until each is steady or has had its
 * time. */
void measure_together(Stopwatch *stopwatch, Measurand *measurands, int count);

#endif
