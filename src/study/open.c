/* The steps of a run that change no file. */
#include "store/folder.h"
#include "store/results.h"
#include "study/limits.h"
#include "study/observer.h"
#include "support/files.h"

static void run_free(void *pointer)
{
    StudyRun *run = pointer;
    output_free(run->output);
    loaded_study_free(run->loaded);
    g_free(run->path);
    g_free(run);
}

static StudyRun *run_new(LoadedStudy *loaded, const RunRequest *request)
{
    const Study *study = loaded->sweep.study;
    StudyRun *run = g_new(StudyRun, 1);
    *run = (StudyRun){.request = request,
                      .loaded = loaded,
                      .sweep = &loaded->sweep,
                      .path = request->output ? study_output_name(study, request->output)
                                              : g_strdup(study->output)};
    return run;
}

/* Not even --force puts results in place of the study that they come from. */
static bool check_inputs_are_spared(const StudyRun *run, GError **error)
{
    static const char *const keys[][2] = {
        {"kernels", "files"}, {"machine", "overlay"}, {"design", "points"}};
    const Config *config = run->sweep->study->config;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_auto(GStrv) files =
            config_files_of(config, config_entry(config, keys[i][0], keys[i][1]), NULL);
        for (char **file = files; file && *file; file++)
            if (!check_not_input(run->path, *file, error))
                return false;
    }
    return check_not_input(run->path, config->path, error);
}

static bool check_output_name(const StudyRun *run, GError **error)
{
    const Config *config = run->sweep->study->config;
    g_autofree char *name = config_string(config, "output", "file");
    return run->request->output || g_strcmp0(name, "-") != 0 ||
           fail_at(error, config_entry(config, "output", "file"), NOT_TO_STDOUT);
}

static bool check_shards(const StudyRun *run, GError **error)
{
    const Study *study = run->sweep->study;
    return !run->request->shard_count || study->method != METHOD_SEARCH ||
           fail_at(error, config_entry(study->config, "design", "method"),
                   "a search chooses each point from the ones before, so it has no shards; "
                   "run it without --shard");
}

GPtrArray *runs_load(const Config *config, const RunRequest *request, GError **error)
{
    DesignOptions options = {.threads = request->threads,
                             .stop = request->stop,
                             .rough = request->dry,
                             .progress = request->dry ? NULL : request->observer.progress,
                             .context = request->observer.context};
    tell_stage(request, "choosing points", "points");
    g_autoptr(GPtrArray) studies =
        request->studies ? g_ptr_array_ref(request->studies) : load_studies(config, NULL, error);
    bool has_points = studies && choose_designs(studies, &options, error);
    tell_stage(request, NULL, NULL);
    if (!has_points)
        return NULL;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(run_free);
    while (studies->len > 0) {
        StudyRun *run = run_new(g_ptr_array_steal_index(studies, 0), request);
        g_ptr_array_add(runs, run);
        if (!check_shards(run, error) || !check_output_name(run, error) ||
            !check_inputs_are_spared(run, error))
            return NULL;
    }
    return g_steal_pointer(&runs);
}

static bool has_begun(const StudyRun *run)
{
    g_autofree char *hash = sweep_hash(run->sweep);
    g_autofree char *key = folder_key(&(Description){.study_hash = hash});
    g_autofree char *folder = g_strconcat(run->path, PARTS_SUFFIX, NULL);
    g_autoptr(GPtrArray) manifests = folder_list(folder, key, STUDY_SUFFIX);
    g_autoptr(Results) results = run->request->force ? NULL : results_open(run->path, NULL);
    return manifests->len > 0 ||
           (results && g_str_equal(results_description(results)->study_hash, hash));
}

/* Work that began with the plain Sobol sequence goes on with it, unless the config names one. */
static bool keep_begun_sequence(StudyRun *run, GError **error)
{
    Sweep *sweep = run->sweep;
    if (!method_has_sequence(sweep->study->method) ||
        config_entry(sweep->study->config, "design", "sequence") || has_begun(run))
        return true;
    study_set_sequence(sweep->study, SEQUENCE_PLAIN_SOBOL, sweep->features);
    if (!has_begun(run)) {
        study_set_sequence(sweep->study, SEQUENCE_DECORRELATED, sweep->features);
        return true;
    }
    tell(run->request, TELL_WARNING,
         "%s was begun with [design] sequence = 1, and keeps those points; for better "
         "ones, run with --force --set design.sequence=2",
         run->path);
    g_autoptr(GPtrArray) repeated_warnings = g_ptr_array_new_with_free_func(g_free);
    design_free(sweep->design);
    sweep->design = design_new(sweep->study, &(DesignOptions){0}, repeated_warnings, error);
    return sweep->design;
}

/* A search is described with the baseline for its one point until it has chosen the others. */
bool run_open(StudyRun *run, GError **error)
{
    const RunRequest *request = run->request;
    if (!keep_begun_sequence(run, error))
        return false;
    if (run->sweep->study->method == METHOD_SEARCH && design_count(run->sweep->design) == 0)
        design_adopt_baseline(run->sweep->design);
    g_clear_pointer(&run->output, output_free);
    description_free(run->sweep->description);
    sweep_describe(run->sweep, run->loaded->warnings);
    if (needs_limits(run->sweep) && !(request->dry && run->sweep->description->has_misses))
        run->sweep->description->baseline_limits = baseline_limits(run->sweep, request->threads);
    g_autofree char *command = g_strdup(request->command ? request->command : "the same call");
    Launch launch = {command, request->shard_count, request->force};
    run->output = output_open(run->path, run->sweep->description, &launch, error);
    return run->output != NULL;
}

static bool check_ranks_agree(const GPtrArray *runs, const Ranks *ranks, GError **error)
{
    g_autoptr(GString) work = g_string_new(NULL);
    for (guint i = 0; i < runs->len; i++) {
        const StudyRun *run = runs->pdata[i];
        g_string_append_printf(work, "%s %s\n", run->sweep->description->study_hash, run->path);
    }
    return ranks_agree(ranks, work->str) ||
           fail(error, ERROR_USAGE,
                "the ranks were given different studies or outputs; to run each on its own, set "
                "MCA_SWEEP_MPI=no");
}

GPtrArray *runs_open(const Config *config, const RunRequest *request, GError **error)
{
    GError *own = NULL;
    g_autoptr(GPtrArray) runs = runs_load(config, request, &own);
    for (guint i = 0; !own && i < runs->len; i++)
        run_open(runs->pdata[i], &own);
    if (!no_rank_failed(request, g_steal_pointer(&own), error))
        return NULL;
    check_ranks_agree(runs, ranks_of(request), &own);
    return no_rank_failed(request, own, error) ? g_steal_pointer(&runs) : NULL;
}

bool run_needs_no_shards(const StudyRun *run)
{
    return !run->request->force && output_is_finished(run->output);
}

GArray *run_missing(const StudyRun *run)
{
    const RowLayout *layout = output_layout(run->output);
    g_autoptr(GArray) all = ranges_of_layout(layout);
    g_autoptr(GArray) shard =
        ranges_share(layout, all, run->request->shard, MAX(run->request->shard_count, 1));
    g_autoptr(GArray) missing = output_missing(run->output);
    return ranges_in_both(shard, missing);
}
