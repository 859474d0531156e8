/* mca-sweep run: from a config to results files. */
#include <omp.h>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/dry_run.h"
#include "cli/installed.h"
#include "cli/run_flags.h"

typedef struct {
    RunFlags flags;
    gboolean quiet;
    Ranks ranks;
} RunCall;

static bool parse_shard(const char *text, RunRequest *request, GError **error)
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
    request->shard = (int)index;
    request->shard_count = (int)count;
    return true;
}

static bool parse_call(int argc, char **argv, RunCall *call, GError **error)
{
    RunRequest *request = &call->flags.request;
    request->threads = MIN(omp_get_max_threads(), MAX_THREADS);
    char *shard = NULL;
    const GOptionEntry options[] = {
        {"threads", 'j', 0, G_OPTION_ARG_INT, &request->threads,
         "By default OMP_NUM_THREADS, or else all usable CPUs", "N"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &request->dry,
         "Check the config, and estimate time and size", NULL},
        {"shard", 0, 0, G_OPTION_ARG_STRING, &shard,
         "Run one of N shards, counted from 0, for 'merge' to join", "I/N"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &call->quiet, "Print only warnings and errors", NULL},
        {0}};
    if (!run_flags_parse(&call->flags, argc, argv, "CONFIG.ini",
                         "Runs a study. After an interruption, the same command continues it.",
                         options, error))
        return false;
    if (request->threads < 1 || request->threads > MAX_THREADS)
        return fail(error, ERROR_USAGE, "-j %d: out of range; use 1 to %d threads",
                    request->threads, MAX_THREADS);
    omp_set_num_threads(request->threads); /* for the closing summary */
    return !shard || parse_shard(shard, request, error);
}

static bool run_config(const RunFlags *flags, GError **error)
{
    const RunRequest *request = &flags->request;
    GError *own = NULL;
    /* Rank 0 goes first, so that the rank that is heard is the one that records. */
    bool is_first = request->ranks->rank == 0;
    g_autoptr(Config) config = is_first ? run_flags_config(flags, &own) : NULL;
    if (!no_rank_failed(request, g_steal_pointer(&own), error))
        return false;
    config = is_first ? config : run_flags_config(flags, &own);
    if (!no_rank_failed(request, own, error))
        return false;
    if (request->dry)
        return !config || print_dry_run(config, request, error);
    g_autoptr(GPtrArray) runs = runs_open(config, request, error);
    if (runs)
        catch_stop_signals();
    return runs && runs_execute(runs, error);
}

static int run_on_console(RunCall *call)
{
    RunRequest *request = &call->flags.request;
    request->ranks = &call->ranks;
    Console console;
    console_attach(&console, request, call->quiet);
    g_autoptr(GError) error = NULL;
    run_config(&call->flags, &error);
    g_autofree char *with_shard =
        g_strdup_printf("%s --shard %d/%d", request->command, request->shard, request->shard_count);
    int status =
        console_status(&console, error, request->shard_count ? with_shard : request->command);
    return (int)ranks_largest(&call->ranks, status);
}

/* A process that is told its shard stands alone, whatever started it. */
static bool join_ranks(RunCall *call, GError **error)
{
    if (call->flags.request.shard_count || call->flags.request.dry)
        return true;
    call->ranks = ranks_from_launcher();
    if (call->ranks.size == 1 && !call->ranks.maybe_more)
        return true;
    g_autofree char *module = installed_path(MPI_MODULE_PATH, NULL);
    return ranks_join(&call->ranks, module, error);
}

bool run_command(int argc, char **argv, GError **error)
{
    RunCall call = {.ranks.size = 1};
    if (!parse_call(argc, argv, &call, error) || !join_ranks(&call, error))
        return false;
    int status = run_on_console(&call);
    ranks_leave(&call.ranks);
    return end_with_status(status, error);
}
