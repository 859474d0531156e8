/* Finds registers and memory with which a kernel runs, and sums up its timings. */
#include "measure/measure.h"

#include <math.h>
#include <signal.h>
#include <time.h>

#include "measure/trial.h"

enum {
    /* The long run is three times this length, which still fits in a micro-op cache. */
    SHORT_RUN_INSTRUCTIONS = 256,
    SHORT_LOOP_INSTRUCTIONS = 3600,
    FEWEST_TRIPS = 4,
    FEWEST_CANARIES = 64, /* It takes so many to know what a quiet core looks like. */
    LOWEST_ADDRESS = 1 << 16,
    POINTER_ORIGIN = 0x10008000,
    POINTER_SPACING = 0x400000,
    PAGE = 4096,
    STAGGER = 256, /* keeps arrays out of each other's cache sets */
    INDEX_SPACING = 0x8100,
    SMALL = 64 /* an aligned stride, a short count, a safe divisor */
};

typedef enum { AS_SMALL, AS_SPACED, AS_POINTER } Role;

/* A base register is always a pointer. What the others are cannot be known, since a pointer may be
 * computed from them, so these guesses are tried in turn. */
static const struct {
    Role index;
    Role other;
} GUESSES[] = {
    {AS_SPACED, AS_SMALL}, {AS_SMALL, AS_SMALL}, {AS_SMALL, AS_POINTER}, {AS_POINTER, AS_POINTER}};

const Agreement CLOSE_AGREEMENT = {.count = 9, .spread = 0.012, .frames = MAX_FRAMES};

/* Once a kernel has run for this long, more tries seldom help. */
static const double PATIENCE_SECONDS = 2;

/* A load waits for a recent store to the same place in another page, so the bases lie as far apart
 * within a page as they can. */
static uint64_t pointer(const HostCode *code, int number)
{
    int stagger = number;
    if (code->bases >> number & 1)
        stagger = __builtin_popcount(code->bases & ((1U << number) - 1)) * (PAGE / STAGGER) /
                  __builtin_popcount(code->bases);
    return POINTER_ORIGIN + (uint64_t)number * POINTER_SPACING + (uint64_t)stagger * STAGGER;
}

static void set_registers(Trial *trial, Role index, Role other)
{
    const HostCode *code = trial->code;
    for (int i = 0; i < GENERAL_REGISTERS; i++) {
        bool is_base = i == RSP || (code->bases >> i & 1);
        Role role = is_base ? AS_POINTER : code->indices >> i & 1 ? index : other;
        trial->registers[i] = role == AS_POINTER  ? pointer(code, i)
                              : role == AS_SPACED ? (uint64_t)i * INDEX_SPACING
                                                  : SMALL;
        if (i == RDX && code->divides && !is_base)
            trial->registers[i] = 0; /* the high half of a dividend */
    }
}

/* Starts again with more memory for as long as that is all the code lacks. */
static TrialReport run_with_memory(Trial *trial)
{
    for (;;) {
        TrialReport report = run_trial(trial);
        if (report.end != TRIAL_SIGNALLED || !report.unmapped || report.address < LOWEST_ADDRESS ||
            trial->chunk_count == MAX_CHUNKS)
            return report;
        trial->chunks[trial->chunk_count++] = report.address / CHUNK_SIZE * CHUNK_SIZE;
    }
}

static bool other_registers_may_help(const TrialReport *report)
{
    return report->end == TRIAL_NO_MEMORY ||
           (report->end == TRIAL_SIGNALLED &&
            (report->signal == SIGSEGV || report->signal == SIGBUS || report->signal == SIGFPE));
}

static const char *signal_text(const TrialReport *report)
{
    switch (report->signal) {
    case SIGILL:
        return "it has an instruction that this host cannot run";
    case SIGFPE:
        return "a division overflowed or was by zero";
    case SIGTRAP:
        return "it raises a trap";
    case SIGSYS:
        return "it makes a system call";
    case SIGPROF:
        return "it ran past the time limit; --time-limit raises that";
    case SIGSEGV:
    case SIGBUS:
        if (!report->unmapped)
            return "it faults: a privileged instruction, or a misaligned or impossible address";
        return report->address < LOWEST_ADDRESS ? "it uses an address near 0"
                                                : "it strides over too much memory";
    default:
        return g_strsignal(report->signal);
    }
}

static const char *failure_text(const TrialReport *report)
{
    switch (report->end) {
    case TRIAL_SIGNALLED:
        return signal_text(report);
    case TRIAL_NO_MEMORY:
        return "it uses an address where no memory can be put";
    case TRIAL_NO_SANDBOX:
        return "it was not run, because this host cannot forbid system calls (seccomp)";
    case TRIAL_NO_PROCESS:
        return "it was not run, because no process could be started";
    default:
        return "it makes a system call";
    }
}

bool check_host(const char *command, GError **error)
{
    return HOST_CAN_MEASURE ||
           fail(error, ERROR_JOB,
                "%s runs on x86-64 Linux only; time some kernels another way and give fit "
                "a CSV with the columns hex and cycles_per_iteration",
                command);
}

Target *open_host_target(const char *cpu, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Target *target =
        target_open(&(TargetOptions){.cpu = cpu, .triple = "x86_64-unknown-linux-gnu"}, &cause);
    if (!target && cpu)
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (!target)
        fail(error, ERROR_USAGE, "LLVM has no model of this host (%s); name one with --cpu",
             host_cpu());
    return target;
}

bool is_past_deadline(const Stopwatch *stopwatch)
{
    return stopwatch->deadline && g_get_monotonic_time() > stopwatch->deadline;
}

/* The state of one measurand between its tries. */
typedef struct {
    Trial trial;
    GArray *estimates;
    double seconds;
} Tries;

static Trial plan_trial(const Stopwatch *stopwatch, const Measurand *measurand)
{
    const HostCode *code = measurand->code;
    const Looping *looping = &measurand->looping;
    int length =
        looping->is_loop && looping->most_trips ? SHORT_LOOP_INSTRUCTIONS : SHORT_RUN_INSTRUCTIONS;
    int copies = MAX(2, length / code->instruction_count);
    if (looping->most_trips)
        copies = MIN(copies, MAX(FEWEST_TRIPS, (looping->most_trips - MOST_EXTRA_TRIPS) / 3));
    /* Every word of memory is a pointer, so that pointer chasing stays in mapped memory. */
    return (Trial){.code = code,
                   .looping = measurand->looping,
                   .counter = stopwatch->counter,
                   .time_limit = stopwatch->time_limit,
                   .most_frames = stopwatch->agreement.frames,
                   .copies = {copies, 3 * copies},
                   .filling = pointer(code, GENERAL_REGISTERS)};
}

static TrialReport find_registers(Trial *trial)
{
    TrialReport report;
    for (size_t i = 0; i < G_N_ELEMENTS(GUESSES); i++) {
        set_registers(trial, GUESSES[i].index, GUESSES[i].other);
        trial->chunk_count = 0;
        report = run_with_memory(trial);
        if (!other_registers_may_help(&report))
            break;
    }
    return report;
}

const char *failure_to_run(const HostCode *code)
{
    const Stopwatch once = {COUNT_CLOCK, .time_limit = PATIENCE_SECONDS,
                            .agreement = CLOSE_AGREEMENT};
    Trial trial = plan_trial(&once, &(Measurand){.code = code});
    const TrialReport report = find_registers(&trial);
    return report.end == TRIAL_TIMED ? NULL : failure_text(&report);
}

static TrialReport run_routines(const RoutinePair *routines, int most_frames)
{
    g_autofree Frames *frames = g_new(Frames, 1);
    clock_t start = clock();
    take_frames(routines, NO_COUNTER, most_frames, frames);
    return (TrialReport){.end = TRIAL_TIMED,
                         .counter = COUNT_CLOCK,
                         .estimate = quietest_estimate(frames),
                         .seconds = (double)(clock() - start) / CLOCKS_PER_SEC};
}

static void try_once(Stopwatch *stopwatch, Measurand *measurand, Tries *tries)
{
    TrialReport report;
    if (!measurand->code) {
        report = run_routines(&measurand->routines, stopwatch->agreement.frames);
    } else if (tries->trial.code) {
        report = run_with_memory(&tries->trial);
    } else {
        tries->trial = plan_trial(stopwatch, measurand);
        report = find_registers(&tries->trial);
        measurand->timing.instructions =
            tries->trial.copies[1] * measurand->code->instruction_count;
    }
    if (report.end != TRIAL_TIMED) {
        measurand->failure = failure_text(&report);
        measurand->is_illegal = report.end == TRIAL_SIGNALLED && report.signal == SIGILL;
        return;
    }
    measurand->timing.counter = report.counter;
    tries->seconds += fmax(report.seconds, 1e-3); /* Some systems count in coarse steps. */
    if (isfinite(report.estimate.cycles) && report.estimate.canary > 0) {
        g_array_append_val(tries->estimates, report.estimate);
        g_array_append_val(stopwatch->canaries, report.estimate.canary);
    }
}

static double patience_of(const Stopwatch *stopwatch)
{
    return fmin(PATIENCE_SECONDS, stopwatch->time_limit / 2);
}

static bool wants_a_try(const Stopwatch *stopwatch, const Measurand *measurand, const Tries *tries)
{
    bool is_steady = measurand->timing.figure.steadiness == STEADY &&
                     stopwatch->canaries->len >= FEWEST_CANARIES;
    return !measurand->failure && !is_steady && !is_past_deadline(stopwatch) &&
           tries->seconds < patience_of(stopwatch);
}

/* A quieter moment than any before shows that earlier estimates were disturbed, so all are judged
 * again. Returns how many are finished. */
static int judge_all(Stopwatch *stopwatch, Measurand *measurands, const Tries *tries, int count)
{
    double lone = lone_canary(stopwatch->canaries);
    int finished = 0;
    for (int i = 0; i < count; i++) {
        const GArray *estimates = tries[i].estimates;
        measurands[i].timing.figure = combine_estimates(
            (const Estimate *)estimates->data, (int)estimates->len, lone, stopwatch->agreement);
        finished += !wants_a_try(stopwatch, &measurands[i], &tries[i]);
    }
    return finished;
}

/* They take turns, so the unsteady ones all finish at the very end. Until then, each counts by the
 * share of its time that it has had. */
static int64_t progress_of(const Stopwatch *stopwatch, const Measurand *measurands,
                           const Tries *tries, int count)
{
    double done = 0;
    for (int i = 0; i < count; i++)
        done += wants_a_try(stopwatch, &measurands[i], &tries[i])
                    ? tries[i].seconds / patience_of(stopwatch)
                    : 1;
    return (int64_t)done;
}

void measure_together(Stopwatch *stopwatch, Measurand *measurands, int count)
{
    if (!stopwatch->canaries)
        stopwatch->canaries = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree Tries *tries = g_new0(Tries, count);
    for (int i = 0; i < count; i++)
        tries[i].estimates = g_array_new(FALSE, FALSE, sizeof(Estimate));
    while (judge_all(stopwatch, measurands, tries, count) < count) {
        const int64_t finished = progress_of(stopwatch, measurands, tries, count);
        for (int i = 0; i < count; i++) {
            if (wants_a_try(stopwatch, &measurands[i], &tries[i]))
                try_once(stopwatch, &measurands[i], &tries[i]);
            if (stopwatch->progress)
                stopwatch->progress(stopwatch->context, finished, count);
        }
    }
    for (int i = 0; i < count; i++) {
        if (!measurands[i].failure && tries[i].seconds == 0)
            measurands[i].failure = "time ran out before its turn";
        if (!measurands[i].failure && !(measurands[i].timing.figure.cycles > 0))
            measurands[i].failure = "more copies of it took no more time; try a quieter host";
        g_array_unref(tries[i].estimates);
    }
}

void stopwatch_clear(Stopwatch *stopwatch)
{
    g_clear_pointer(&stopwatch->canaries, g_array_unref);
}
