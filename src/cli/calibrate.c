#include <stdio.h>

#include "calibrate/calibrate.h"
#include "cli/command.h"
#include "cli/delivery.h"
#include "cli/progress.h"
#include "measure/measure.h"
#include "support/text.h"

enum { DEFAULT_TIME_LIMIT = 165, MAX_TIME_LIMIT = 3600 };

typedef struct {
    char *output;
    char *cpu;
    double time_limit;
    gboolean quiet;
    Progress progress;
} CalibrateRequest;

static void begin_stage(void *context, const char *name, int number, int count)
{
    CalibrateRequest *request = context;
    progress_end(&request->progress);
    if (!request->quiet)
        fprintf(stderr, "calibrate: stage %d of %d, %s\n", number, count, name);
}

static void show_progress(void *context, int64_t finished, int64_t count)
{
    CalibrateRequest *request = context;
    if (!request->quiet)
        progress_show(&request->progress, finished, count);
}

static bool check_request(const CalibrateRequest *request, const char *operand, GError **error)
{
    if (operand || !request->output)
        return fail(error, ERROR_USAGE,
                    "calibrate takes no files, and needs -o to name the overlay that it writes, as "
                    "in 'mca-sweep calibrate -o host.ini'");
    if (!(request->time_limit > 0 && request->time_limit <= MAX_TIME_LIMIT))
        return fail(error, ERROR_USAGE, "--time-limit must be above 0 and at most %d seconds",
                    MAX_TIME_LIMIT);
    return check_destination(request->output, "-", error);
}

static void report_outcome(const CalibrateRequest *request, FindingCounts counts, double seconds)
{
    g_autofree char *path = terminal_text(request->output);
    g_autofree char *duration = duration_text(seconds);
    if (!request->quiet)
        fprintf(stderr, "%s: %d values in %s, of which %d differ from the model's\n", path,
                counts.measured, duration, counts.changed);
    if (counts.unsteady)
        report_warning("%d of the values could not be measured steadily and keep their defaults, "
                       "as the overlay says; a quieter host or a longer --time-limit may help",
                       counts.unsteady);
}

bool calibrate_command(int argc, char **argv, GError **error)
{
    CalibrateRequest request = {.time_limit = DEFAULT_TIME_LIMIT};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output,
         "The overlay to write; - is stdout", "HOST.ini"},
        {"cpu", 0, 0, G_OPTION_ARG_STRING, &request.cpu,
         "The CPU whose model is corrected (the host's)", "CPU"},
        {"time-limit", 0, 0, G_OPTION_ARG_DOUBLE, &request.time_limit,
         "Finish in about this time at most (165)", "SECONDS"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &request.quiet, "Show no progress", NULL},
        {0}};
    if (!parse_options(&argc, &argv, "-o HOST.ini",
                       "Measures this host (x86-64 Linux) with microbenchmarks, and writes an\n"
                       "overlay with which cpu = native describes it.",
                       options, error) ||
        !check_host("calibrate", error) || !check_request(&request, argv[1], error))
        return false;
    g_autoptr(Target) target = open_host_target(request.cpu, error);
    if (!target)
        return false;
    request.progress = progress_start("calibrate", "steps");
    const int64_t start = g_get_monotonic_time();
    const CalibrateOptions calibrating = {request.time_limit, begin_stage, show_progress, &request};
    g_autoptr(GString) overlay = g_string_new(NULL);
    FindingCounts counts;
    bool is_done = calibrate_host(target, &calibrating, overlay, &counts, error);
    progress_end(&request.progress);
    if (!is_done || !deliver(request.output, overlay, error))
        return false;
    report_outcome(&request, counts, (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    return true;
}
