#include "calibrate/calibrate.h"

#include "calibrate/calibration.h"

/* A stage must end by its share of the time, and inherits what the earlier ones have left. */
static const struct {
    const char *name;
    void (*run)(Calibration *calibration);
    double end;
} STAGES[] = {{"widths, ports and store forwarding", calibrate_core, 0.12},
              {"reorder buffer", calibrate_window, 0.2},
              {"front end and branches", calibrate_front_end, 0.27},
              {"calls", calibrate_calls, 0.3},
              {"caches and memory", calibrate_memory, 0.45},
              {"instructions", calibrate_instructions, 1}};

typedef struct {
    const CalibrateOptions *options;
    int stage;
    int64_t start; /* of that stage */
    int64_t deadline;
    int64_t done;
} Course;

/* A stage ends when its probes are finished or its time is up, whichever comes first. */
static void show_progress(void *context, int64_t finished, int64_t count)
{
    enum { STEPS = 1000 };
    Course *course = context;
    const double by_time = (double)(g_get_monotonic_time() - course->start) /
                           (double)MAX(course->deadline - course->start, 1);
    const double share = MIN(MAX((double)finished / (double)count, by_time), 1);
    const double before = course->stage ? STAGES[course->stage - 1].end : 0;
    const double done = STEPS * (before + share * (STAGES[course->stage].end - before));
    course->done = MAX(course->done, (int64_t)done);
    course->options->progress(course->options->context, course->done, STEPS);
}

/* An overlay of nothing but defaults must not pass for a result, or replace an earlier one. */
static bool check_probes_run(const Calibration *calibration, GError **error)
{
    g_autoptr(Probe) probe = probe_new(calibration, "add %rcx, %rax", PROBE_UNROLLED);
    const char *failure = probe->code ? failure_to_run(probe->code) : probe->obstacle;
    return !failure ||
           fail(error, ERROR_JOB, "calibrate cannot time even an addition here: %s", failure);
}

bool calibrate_host(Target *target, const CalibrateOptions *options, GString *overlay,
                    FindingCounts *counts, GError **error)
{
    g_auto(Calibration) calibration = {0};
    if (!calibration_init(&calibration, target, error) || !check_probes_run(&calibration, error))
        return false;
    Course course = {.options = options};
    calibration.stopwatch.progress = show_progress;
    calibration.stopwatch.context = &course;
    const int64_t start = g_get_monotonic_time();
    const int64_t first_tick = read_counter(NO_COUNTER);
    double cycles[G_N_ELEMENTS(STAGES)];
    const int count = G_N_ELEMENTS(STAGES);
    for (int i = 0; i < count; i++) {
        options->begin_stage(options->context, STAGES[i].name, i + 1, count);
        course.stage = i;
        course.start = g_get_monotonic_time();
        course.deadline = calibration.stopwatch.deadline =
            start + (int64_t)(STAGES[i].end * options->seconds * G_USEC_PER_SEC);
        STAGES[i].run(&calibration);
        cycles[i] = cycles_per_tick();
    }
    const double ticks_per_nanosecond = (double)(read_counter(NO_COUNTER) - first_tick) /
                                        (1000 * (double)(g_get_monotonic_time() - start));
    const OverlayHeading heading = {target_machine(target)->cpu, llvm_version(),
                                    figure_of(cycles, count, 0).cycles * ticks_per_nanosecond};
    append_host_overlay(overlay, &heading, calibration.findings);
    *counts = count_findings(calibration.findings);
    return true;
}
