/* mca-sweep submit: hands the missing shards of a study, and their merge, to Slurm. */
#include <omp.h>
#include <stdio.h>

#include "batch/sbatch_options.h"
#include "batch/slurm.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/installed.h"
#include "cli/run_flags.h"
#include "support/text.h"

typedef struct {
    RunFlags flags;
    int throttle;
    char **sbatch_options;
} SubmitCall;

static bool parse_call(int argc, char **argv, SubmitCall *call, GError **error)
{
    int own = 1;
    while (own < argc && !g_str_equal(argv[own], "--"))
        own++;
    call->sbatch_options = argv + MIN(own + 1, argc);

    RunRequest *request = &call->flags.request;
    request->threads = omp_get_max_threads();
    const GOptionEntry options[] = {
        {"shards", 0, 0, G_OPTION_ARG_INT, &request->shard_count,
         "The number of tasks to cut the study into", "N"},
        {"throttle", 0, 0, G_OPTION_ARG_INT, &call->throttle,
         "Run at most N tasks at once, as %N on an array does", "N"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &request->dry,
         "Print the scripts and the sbatch commands, and submit nothing", NULL},
        {0}};
    if (!run_flags_parse(&call->flags, own, argv, "CONFIG.ini --shards N [-- SBATCH OPTIONS]",
                         "Runs a study as a Slurm job array, followed by a job that merges it.\n"
                         "Submitting again runs only the shards that are missing.",
                         options, error))
        return false;
    if (request->shard_count < 1 || request->shard_count > MAX_SHARDS)
        return fail(error, ERROR_USAGE, "submit needs --shards N, with N from 1 to %d", MAX_SHARDS);
    if (call->throttle < 0)
        return fail(error, ERROR_USAGE, "--throttle %d: give a positive number of tasks",
                    call->throttle);
    return sbatch_check_options(call->sbatch_options, error);
}

/* Marks the run's missing shards and adds its merge, unless it is finished. */
static void add_work(const StudyRun *run, const char *program, bool *missing, GPtrArray *merges)
{
    if (run_needs_no_shards(run)) {
        printf("%s is finished; there is nothing to submit for it\n", run->path);
        return;
    }
    int count = run->request->shard_count;
    if (design_size(run->sweep->design).is_rough) {
        report_warning(
            "%s: a dry run does not go through so many points, and takes every shard for missing",
            run->path);
        for (int i = 0; i < count; i++)
            missing[i] = true;
    }
    g_autoptr(GArray) shards = output_missing_shards(run->output, count);
    for (guint i = 0; i < shards->len; i++)
        missing[g_array_index(shards, int, i)] = true;
    g_autofree char *absolute = g_canonicalize_filename(run->path, NULL);
    g_autofree char *path = shell_word(absolute);
    const char *force = run->request->force ? " --force" : "";
    g_ptr_array_add(merges, g_strdup_printf("%s merge%s %s", program, force, path));
}

static void print_jobs(const GPtrArray *jobs, const char *log_folder)
{
    for (guint i = 0; i < jobs->len; i++) {
        const SlurmJob *job = jobs->pdata[i];
        g_auto(GStrv) command = slurm_command(job, log_folder, "ARRAY_IDS", NULL);
        fputs(i ? "\n#" : "#", stdout);
        for (char **word = command; *word; word++) {
            g_autofree char *quoted = shell_word(*word);
            g_autofree char *shown = terminal_text(quoted);
            printf(" %s", shown);
        }
        printf("\n%s", job->script);
    }
}

static bool send_jobs(const GPtrArray *jobs, const Submission *submission, GError **error)
{
    g_auto(SlurmReceipt) receipt = {0};
    bool sent = slurm_submit(jobs, submission->log_folder, &receipt, error);
    for (guint i = 0; i < receipt.ids->len; i++)
        printf("submitted job %s%s%s: %s\n", (char *)receipt.ids->pdata[i],
               receipt.cluster ? " on cluster " : "", receipt.cluster ? receipt.cluster : "",
               ((const SlurmJob *)jobs->pdata[i])->script_name);
    int missing = 0;
    for (int i = 0; i < submission->shard_count; i++)
        missing += submission->missing[i];
    if (sent)
        printf("%d of %d shards to run; scripts and logs are in %s\n", missing,
               submission->shard_count, submission->log_folder);
    return sent;
}

/* A dry run works on a machine without Slurm, or with its commands and no cluster. */
static int array_limit(const SubmitCall *call, GError **error)
{
    if (!call->flags.request.dry)
        return slurm_array_limit(call->sbatch_options, error);
    g_autofree char *scontrol = g_find_program_in_path("scontrol");
    g_autoptr(GError) cause = NULL;
    int limit = scontrol ? slurm_array_limit(call->sbatch_options, &cause) : 0;
    if (cause)
        report_warning("%s; assuming arrays of up to %d tasks", cause->message,
                       SLURM_DEFAULT_ARRAY_LIMIT);
    return limit ? limit : SLURM_DEFAULT_ARRAY_LIMIT;
}

static bool submit_runs(const GPtrArray *runs, const SubmitCall *call, GError **error)
{
    g_autofree char *path = program_path(error);
    if (!path)
        return false;
    g_autofree char *program = shell_word(path);
    g_autofree bool *missing = g_new0(bool, call->flags.request.shard_count);
    g_autoptr(GPtrArray) merges = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < runs->len; i++)
        add_work(runs->pdata[i], program, missing, merges);
    if (merges->len == 0)
        return true;

    g_autofree char *working_folder = g_get_current_dir();
    g_autofree char *output = g_canonicalize_filename(((StudyRun *)runs->pdata[0])->path, NULL);
    g_autofree char *log_folder = g_strconcat(output, ".slurm", NULL);
    g_autofree char *base = g_path_get_basename(output);
    g_autofree char *name = file_name_text(base);
    g_autofree char *run = run_flags_command(&call->flags, program);
    Submission submission = {.name = name,
                             .working_folder = working_folder,
                             .log_folder = log_folder,
                             .run = run,
                             .merges = merges,
                             .shard_count = call->flags.request.shard_count,
                             .missing = missing,
                             .array_limit = array_limit(call, error),
                             .throttle = call->throttle,
                             .options = call->sbatch_options};
    if (submission.array_limit == 0)
        return false;
    g_autoptr(GPtrArray) jobs = slurm_plan(&submission);
    if (call->flags.request.dry)
        print_jobs(jobs, log_folder);
    return call->flags.request.dry || send_jobs(jobs, &submission, error);
}

bool submit_command(int argc, char **argv, GError **error)
{
    SubmitCall call = {0};
    if (!parse_call(argc, argv, &call, error))
        return false;
    RunFlags *flags = &call.flags;
    Console console;
    console_attach(&console, &flags->request, false);
    g_autoptr(Config) config = run_flags_config(flags, error);
    if (!config)
        return !*error;
    g_autoptr(GPtrArray) runs = runs_open(config, &flags->request, error);
    if (!runs)
        return false;
    for (guint i = 0; i < runs->len; i++)
        report_warnings(((const StudyRun *)runs->pdata[i])->loaded->warnings);
    return submit_runs(runs, &call, error);
}
