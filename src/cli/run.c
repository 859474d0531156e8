/* mca-sweep run: from a config to results files. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/dry_run.h"
#include "cli/signals.h"
#include "cli/task.h"

enum { MAX_THREADS = 4096, MAX_SHARDS = 1000000 };

typedef struct {
    Request request;
    gboolean dry_run;
    int shard;
} Call;

static bool parse_shard(const char *text, Call *call, GError **error)
{
    g_auto(GStrv) numbers = g_strsplit(text, "/", -1);
    gint64 index, count;
    if (g_strv_length(numbers) != 2 ||
        !g_ascii_string_to_signed(numbers[1], 10, 1, MAX_SHARDS, &count, NULL) ||
        !g_ascii_string_to_signed(numbers[0], 10, 0, count - 1, &index, NULL))
        return fail(
            error, ERROR_USAGE,
            "--shard %s: not I/N with I from 0 to N - 1, and N at most %d; 0/4 is the first "
            "of four",
            text, MAX_SHARDS);
    call->shard = (int)index;
    call->request.shard_count = (int)count;
    return true;
}

static bool parse_call(int argc, char **argv, Call *call, GError **error)
{
    Request *request = &call->request;
    request->threads = MIN(omp_get_max_threads(), MAX_THREADS);
    g_autofree char *shard = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output,
         "The results file; by default results/NAME.h5", "FILE"},
        {"threads", 'j', 0, G_OPTION_ARG_INT, &request->threads,
         "By default OMP_NUM_THREADS, or else all usable CPUs", "N"},
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request->overrides,
         "Replace a line of the config; may be repeated", "SECTION.KEY=VALUE"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &call->dry_run,
         "Check the config, and estimate time and size", NULL},
        {"force", 0, 0, G_OPTION_ARG_NONE, &request->force,
         "Replace the results or the unfinished work of another study", NULL},
        {"shard", 0, 0, G_OPTION_ARG_STRING, &shard,
         "Run one of N shards, counted from 0, for 'merge' to join", "I/N"},
        {"no-shortcuts", 0, 0, G_OPTION_ARG_NONE, &request->no_shortcuts,
         "Simulate every cycle of every point; the results are the same", NULL},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &request->quiet, "Print no progress and no answers",
         NULL},
        {0}};
    if (!parse_options(&argc, &argv, "CONFIG.ini",
                       "Runs a study. After an interruption, the same command continues it.",
                       options, error))
        return false;
    if (argc != 2)
        return fail(error, ERROR_USAGE, "a run takes one config; see 'mca-sweep run --help'");
    request->config = g_strdup(argv[1]);
    if (request->threads < 1 || request->threads > MAX_THREADS)
        return fail(error, ERROR_USAGE, "-j %d: out of range; use 1 to %d threads",
                    request->threads, MAX_THREADS);
    if (request->output && (!*request->output || g_str_has_suffix(request->output, "/")))
        return fail(error, ERROR_USAGE, "-o '%s': not a file's name; give one such as out.h5",
                    request->output);
    return !shard || parse_shard(shard, call, error);
}

static int report_interruption(const Call *call)
{
    g_autofree char *command = request_command(&call->request);
    int shards = call->request.shard_count;
    g_autofree char *with_shard = g_strdup_printf("%s --shard %d/%d", command, call->shard, shards);
    return report_stopped(shards ? with_shard : command);
}

static double seconds_since(int64_t start)
{
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

static void note_resumption(const Task *task, const GArray *spans)
{
    const Description *description = task->sweep.description;
    int64_t total = description->point_count * description->kernel_count;
    int64_t left = spans_points(output_layout(task->output), spans);
    if (left < total && !task->request->quiet)
        fprintf(stderr,
                "%s: resuming; %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
                " simulations are already saved\n",
                task->path, total - left, total);
}

static int run_shard(Task *task, const Call *call)
{
    g_autoptr(GError) error = NULL;
    int64_t start = g_get_monotonic_time();
    g_autoptr(GArray) spans = task_shard(task, call->shard, call->request.shard_count);
    bool saved = task_run(task, spans, &error) && output_save(task->output, &error);
    if (output_finished_elsewhere(task->output))
        output_remove_parts(task->output);
    else if (!saved)
        return report_error(error);
    if (stop_signal)
        return report_interruption(call);
    task_print_tally(task, seconds_since(start));
    g_autofree char *quoted = g_shell_quote(task->path);
    if (!call->request.quiet)
        printf("shard %d/%d is done; when all are, run: mca-sweep merge %s\n", call->shard,
               call->request.shard_count, quoted);
    return 0;
}

static int run_whole(Task *task, const Call *call)
{
    g_autoptr(GError) error = NULL;
    int64_t start = g_get_monotonic_time();
    if (!task_choose_points(task, &error))
        return stop_signal ? report_interruption(call) : report_error(error);
    g_autoptr(GArray) spans = output_missing(task->output);
    note_resumption(task, spans);
    if (!task_run(task, spans, &error))
        return report_error(error);
    if (stop_signal)
        return output_save(task->output, &error) ? report_interruption(call) : report_error(error);
    if (!output_merge(task->output, call->request.threads, &stop_signal, &error))
        return stop_signal ? report_interruption(call) : report_error(error);
    double seconds = seconds_since(start);
    int status = report_finished(task->output, task->path, call->request.quiet);
    task_print_tally(task, seconds);
    return status;
}

/* Everything that can be refused is, before anything runs. */
static bool open_tasks(const GPtrArray *jobs, const Call *call, GPtrArray *tasks, GError **error)
{
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = jobs->pdata[i];
        if (call->request.shard_count && job->study->method == METHOD_SEARCH)
            return fail_at(error, config_entry(job->study->config, "design", "method"),
                           "a search chooses each point from the ones before, so it has no shards; "
                           "run it without --shard");
        Task *task = task_new(job, &call->request);
        g_ptr_array_add(tasks, task);
        if (!call->dry_run && !task_open(task, error))
            return false;
    }
    return true;
}

static int run_task(Task *task, const Call *call)
{
    const GPtrArray *warnings = task->job->warnings;
    for (guint i = 0; i < warnings->len; i++)
        report_warning("%s", (const char *)warnings->pdata[i]);
    g_autoptr(GError) error = NULL;
    if (call->dry_run)
        return print_dry_run(task, call->shard, &error) ? 0 : report_error(error);
    catch_stop_signals();
    return call->request.shard_count ? run_shard(task, call) : run_whole(task, call);
}

static int run_config(const Call *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config =
        config_read(call->request.config, (const char *const *)call->request.overrides, &error);
    g_autoptr(GPtrArray) jobs = config ? prepare_jobs(config, &error) : NULL;
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    if (!jobs || !open_tasks(jobs, call, tasks, &error))
        return report_error(error);
    int worst = 0;
    for (guint i = 0; i < tasks->len; i++) {
        int status = run_task(tasks->pdata[i], call);
        if (status != 0 && status != EXIT_BAD_POINTS)
            return status;
        worst = MAX(worst, status);
    }
    return worst;
}

int run_command(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Call call = {0};
    int status = parse_call(argc, argv, &call, &error) ? run_config(&call) : report_error(error);
    request_clear(&call.request);
    return status;
}
