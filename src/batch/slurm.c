#include "batch/slurm.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* What the command prints. */
static char *ask(const char *const *command, GError **error)
{
    g_autofree char *output = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL,
                      &status, &cause)) {
        fail(error, ERROR_JOB, "%s; submit needs Slurm, and other schedulers can run --shard I/N",
             cause->message);
        return NULL;
    }
    if (status == 0)
        return g_steal_pointer(&output);
    fail(error, ERROR_JOB, "%s failed; see its message above", command[0]);
    return NULL;
}

/* The number that follows the pattern, or -1. */
static int number_after(const char *pattern, const char *text)
{
    g_autofree char *whole = g_strconcat(pattern, "(\\d{1,9})", NULL);
    g_auto(GStrv) pieces = g_regex_split_simple(whole, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
    return pieces[0] && pieces[1] ? (int)strtol(pieces[1], NULL, 10) : -1;
}

int slurm_array_limit(GError **error)
{
    g_autofree char *config = ask((const char *[]){"scontrol", "show", "config", NULL}, error);
    if (!config)
        return 0;
    int indices = number_after("\\bMaxArraySize\\s*=\\s*", config);
    int tasks = number_after("\\bmax_array_tasks=", config);
    if (indices <= 0)
        return fail(error, ERROR_JOB, "this cluster allows no job arrays; run --shard I/N in jobs");
    return tasks > 0 ? MIN(indices, tasks) : indices;
}

GStrv slurm_command(const SlurmJob *job, const char *log_folder, const char *after)
{
    GPtrArray *words = g_ptr_array_new();
    g_ptr_array_add(words, g_strdup("sbatch"));
    g_ptr_array_add(words, g_strdup("--parsable"));
    for (guint i = 0; i < job->options->len; i++)
        g_ptr_array_add(words, g_strdup(job->options->pdata[i]));
    /* Not afterok, which a failed task leaves pending for ever: merge names what is missing. */
    if (*after)
        g_ptr_array_add(words, g_strconcat("--dependency=afterany:", after, NULL));
    g_ptr_array_add(words, g_build_filename(log_folder, job->script_name, NULL));
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}

static bool check_none_queued(const char *record, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(record, &text, NULL, NULL))
        return true;
    g_autofree char *queue = ask(
        (const char *[]){"squeue", "--user", g_get_user_name(), "--noheader", "--format=%F", NULL},
        error);
    if (!queue)
        return false;
    g_auto(GStrv) earlier = g_strsplit(text, ":", -1);
    g_auto(GStrv) queued = g_strsplit(queue, "\n", -1);
    g_autoptr(GString) both = g_string_new(NULL);
    for (char **id = earlier; *id; id++)
        if (**id && g_strv_contains((const char **)queued, *id))
            g_string_append_printf(both, " %s", *id);
    return both->len == 0 ||
           fail(error, ERROR_JOB,
                "jobs for this output are still in the queue; wait for them, or run 'scancel%s'",
                both->str);
}

static char *submit_job(const SlurmJob *job, const char *log_folder, const char *after,
                        GError **error)
{
    g_autofree char *script = g_build_filename(log_folder, job->script_name, NULL);
    if (!g_file_set_contents(script, job->script, -1, error))
        return NULL;
    g_auto(GStrv) command = slurm_command(job, log_folder, after);
    g_autofree char *answer = ask((const char **)command, error);
    if (!answer)
        return NULL;
    /* Sites' wrappers print lines of their own around "ID" or "ID;CLUSTER". */
    int id = number_after("(?m)^(?=\\d+(?:;|$))", answer);
    if (id >= 0)
        return g_strdup_printf("%d", id);
    fail(error, ERROR_JOB, "sbatch gave no job id, so nothing more is submitted");
    return NULL;
}

bool slurm_submit(const GPtrArray *jobs, const char *log_folder, GPtrArray *ids, GError **error)
{
    g_autofree char *record = g_build_filename(log_folder, "job-ids", NULL);
    if (!check_none_queued(record, error))
        return false;
    if (g_mkdir_with_parents(log_folder, 0777) != 0)
        return fail(error, ERROR_JOB, "%s: %s", log_folder, g_strerror(errno));
    g_autoptr(GString) submitted = g_string_new(NULL);
    for (guint i = 0; i < jobs->len; i++) {
        bool is_merge = i + 1 == jobs->len;
        char *id = submit_job(jobs->pdata[i], log_folder, is_merge ? submitted->str : "", error);
        if (!id)
            return false;
        g_ptr_array_add(ids, id);
        g_string_append_printf(submitted, "%s%s", i ? ":" : "", id);
        if (!g_file_set_contents(record, submitted->str, -1, error))
            return false;
    }
    return true;
}
