/* mca-sweep rank: which flags are fastest, on which CPU. */
#include <math.h>
#include <omp.h>
#include <string.h>

#include "cli/command.h"
#include "cli/console.h"
#include "report/standings.h"
#include "study/evaluate.h"
#include "study/limits.h"
#include "support/text.h"

typedef struct {
    GStrv cpus;
    GStrv variants;
    GStrv settings;
    GStrv selections;
    GStrv exclusions;
    char *model;
    char *compiler;
    char *cflags;
    char *output;
    gboolean force;
    gboolean json;
    char **files;
} RankRequest;

static void add_list(GStrvBuilder *keys, const char *key, char *const *items)
{
    if (!items)
        return;
    g_autoptr(GString) line = g_string_new(key);
    for (int i = 0; items[i]; i++)
        append_item(g_string_append(line, i ? ", " : "="), items[i]);
    g_strv_builder_add(keys, line->str);
}

static void add_text(GStrvBuilder *keys, const char *key, char *text)
{
    add_list(keys, key, text ? (char *[]){text, NULL} : NULL);
}

static bool add_variants(GStrvBuilder *keys, char *const *variants, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; variants && *variants; variants++) {
        g_autofree char *shown = excerpt_text(*variants);
        char *equals = strchr(*variants, '=');
        if (!equals || equals == *variants || **variants == '-')
            return fail(error, ERROR_USAGE,
                        "--variant %s: write it as NAME=FLAGS, as in fast='-O3 -ffast-math'",
                        shown);
        g_autofree char *key =
            g_strdup_printf("kernels.cflags.%.*s", (int)(equals - *variants), *variants);
        if (!g_hash_table_add(seen, g_ascii_strdown(key, -1)))
            return fail(error, ERROR_USAGE, "--variant %s: that name is taken; give each its own",
                        shown);
        add_text(keys, key, equals + 1);
    }
    return true;
}

static bool add_settings(GStrvBuilder *keys, char *const *settings, GError **error)
{
    for (; settings && *settings; settings++) {
        g_autofree char *shown = excerpt_text(*settings);
        const char *equals = strchr(*settings, '=');
        if (!equals || equals == *settings)
            return fail(error, ERROR_USAGE, "--set %s: write it as NAME=VALUE, as in footprint=1G",
                        shown);
        g_autofree char *name = g_strstrip(g_strndup(*settings, equals - *settings));
        g_autofree char *key = key_with_section(name);
        g_autofree char *line = g_strconcat(key, equals, NULL);
        g_strv_builder_add(keys, line);
    }
    return true;
}

static Config *config_of_request(const RankRequest *request, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *cpus = g_strjoinv(",", request->cpus);
    g_auto(GStrv) cpu_names = g_strsplit(cpus, ",", -1);
    for (char **cpu = cpu_names; *cpu; cpu++)
        g_strstrip(*cpu);
    add_list(builder, "machine.cpu", cpu_names);
    add_text(builder, "machine.model", request->model ? request->model : "hardware");
    add_list(builder, "kernels.files", request->files);
    add_text(builder, "kernels.iterations", "steady");
    add_list(builder, "kernels.select", request->selections);
    add_list(builder, "kernels.exclude", request->exclusions);
    add_text(builder, "kernels.compiler", request->compiler);
    add_text(builder, "kernels.cflags", request->cflags);
    if (!add_variants(builder, request->variants, error) ||
        !add_settings(builder, request->settings, error))
        return NULL;
    g_auto(GStrv) keys = g_strv_builder_end(builder);
    return config_of_keys("rank", (const char *const *)keys, error);
}

static GArray *entrant_array_new(void)
{
    GArray *entrants = g_array_new(false, true, sizeof(Entrant));
    g_array_set_clear_func(entrants, entrant_clear);
    return entrants;
}

static Entrant *add_entrant(GArray *entrants)
{
    g_array_set_size(entrants, entrants->len + 1);
    return &g_array_index(entrants, Entrant, entrants->len - 1);
}

static bool print_entrants(const GArray *entrants, bool json, GError **error)
{
    const Entrant *all = (const Entrant *)entrants->data;
    g_autoptr(Standings) standings = standings_new(all, (int)entrants->len);
    (json ? print_standings_json : print_standings)(standings, stdout);
    bool has_failures = false;
    for (guint i = 0; i < standings->rows->len; i++) {
        const Standing *row = &g_array_index(standings->rows, Standing, i);
        has_failures |= isnan(all[row->entrant].cycles[row->kernel]);
    }
    return end_with_status(has_failures ? EXIT_BAD_POINTS : 0, error);
}

static bool rank_results(char *const *paths, bool json, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)results_close);
    g_autoptr(GArray) entrants = entrant_array_new();
    for (; *paths; paths++) {
        g_ptr_array_add(files, results_open(*paths, error));
        Results *results = files->pdata[files->len - 1];
        if (!results || !entrant_read(add_entrant(entrants), results, error))
            return false;
    }
    return print_entrants(entrants, json, error);
}

static double *read_baselines(const BatchResults *batch, const char *variable)
{
    double *values = g_new(double, batch_description(batch)->kernel_count);
    batch_read(batch, batch_find(batch, variable, NULL), values);
    return values;
}

/* A batch of no points has just the baselines. */
static BatchResults *simulate(const LoadedStudy *loaded, Entrant *entrant, GError **error)
{
    RunSettings settings = {.threads = MIN(omp_get_max_threads(), MAX_THREADS), .shortcuts = true};
    g_autoptr(StudyEvaluator) evaluator = study_evaluator_new(loaded);
    BatchResults *batch =
        study_evaluate(evaluator, &(PointBatch){0}, &settings, loaded->warnings, error);
    if (!batch)
        return NULL;
    const Description *study = batch_description(batch);
    g_autofree double *statuses = read_baselines(batch, "baseline_status");
    *entrant =
        (Entrant){study, doubts_of_study(study, statuses),
                  read_baselines(batch, "baseline_cycles_per_iteration"),
                  study->baseline_limits ? g_strdupv(study->baseline_limits)
                                         : baseline_limits(&loaded->sweep, settings.threads)};
    return batch;
}

static bool rank_in_memory(const Config *config, bool json, GError **error)
{
    g_autoptr(GPtrArray) studies = load_studies(config, NULL, error);
    g_autoptr(GPtrArray) batches =
        g_ptr_array_new_with_free_func((GDestroyNotify)batch_results_free);
    g_autoptr(GArray) entrants = entrant_array_new();
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; studies && i < studies->len; i++) {
        const LoadedStudy *loaded = studies->pdata[i];
        BatchResults *batch = simulate(loaded, add_entrant(entrants), error);
        if (!batch)
            return false;
        g_ptr_array_add(batches, batch);
        for (guint w = 0; w < loaded->warnings->len; w++)
            if (g_hash_table_add(told, loaded->warnings->pdata[w]))
                report_warning("%s", (const char *)loaded->warnings->pdata[w]);
    }
    return studies && print_entrants(entrants, json, error);
}

static bool rank_into_files(const Config *config, const RankRequest *request, GError **error)
{
    RunRequest run = {.threads = MIN(omp_get_max_threads(), MAX_THREADS),
                      .output = request->output,
                      .force = request->force,
                      .command = "the same rank command"};
    Console console;
    console_attach(&console, &run, true);
    g_autoptr(GPtrArray) runs = runs_open(config, &run, error);
    if (!runs || !runs_execute(runs, error))
        return false;
    g_autofree char **paths = g_new0(char *, runs->len + 1);
    for (guint i = 0; i < runs->len; i++) {
        paths[i] = ((StudyRun *)runs->pdata[i])->path;
        g_autofree char *shown = terminal_text(paths[i]);
        fprintf(stderr, "the results are in %s\n", shown);
    }
    return rank_results(paths, request->json, error);
}

/* Opening a pipe would take its text from the reader that comes later. */
static bool is_results_file(const char *path)
{
    g_autoptr(Results) results =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? results_open(path, NULL) : NULL;
    return results || g_str_has_suffix(path, ".h5");
}

static bool rank(const RankRequest *request, GError **error)
{
    guint count = g_strv_length(request->files), stored = 0;
    for (guint i = 0; i < count; i++)
        stored += is_results_file(request->files[i]);
    bool describes_study = request->cpus || request->variants || request->settings ||
                           request->selections || request->exclusions || request->model ||
                           request->compiler || request->cflags || request->output;
    if (stored > 0 && !describes_study)
        return rank_results(request->files, request->json, error);
    if (stored > 0)
        return fail(
            error, ERROR_USAGE,
            "results files are ranked as they were run; give them with no option but --json");
    if (!request->cpus || count == 0)
        return fail(error, ERROR_USAGE,
                    "rank needs --cpu CPU,... and at least one file; see 'mca-sweep rank --help'");
    if (request->output && (!*request->output || g_str_equal(request->output, "-")))
        return fail(error, ERROR_USAGE, "-o: not a file's name; give one such as flags.h5");
    g_autoptr(Config) config = config_of_request(request, error);
    return config && (request->output ? rank_into_files(config, request, error)
                                      : rank_in_memory(config, request->json, error));
}

bool rank_command(int argc, char **argv, GError **error)
{
    RankRequest request = {0};
    const GOptionArg text = G_OPTION_ARG_FILENAME; /* taken as it is, in any locale */
    const GOptionArg texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry options[] = {
        {"cpu", 0, 0, texts, &request.cpus, "The CPUs; see `mca-sweep cpus`", "A,B"},
        {"variant", 0, 0, texts, &request.variants,
         "Compile with these flags, which may begin with a compiler; repeatable", "NAME=FLAGS"},
        {"set", 0, 0, texts, &request.settings,
         "A parameter or a config's key, such as footprint=1G; repeatable", "NAME=VALUE"},
        {"select", 0, 0, texts, &request.selections, "Only this function; repeatable", "PATTERN"},
        {"exclude", 0, 0, texts, &request.exclusions, "Not this one; repeatable", "PATTERN"},
        {"model", 0, 0, text, &request.model, "By default hardware", "llvm|hardware"},
        {"compiler", 0, 0, text, &request.compiler, "The compiler for sources", "COMMAND"},
        {"cflags", 0, 0, text, &request.cflags, "Flags for every variant", "FLAGS"},
        {"output", 'o', 0, text, &request.output,
         "Keep a results file for each CPU, for explain, compare and report", "FILE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &request.force, "Replace another study's results", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &request.json, "Print JSON", NULL},
        {0},
    };
    if (!parse_options(&argc, &argv, "--cpu A,B FILE... | RESULTS.h5...",
                       "Ranks compiler flags and CPUs by the cycles per element of each function's "
                       "main loop.",
                       options, error))
        return false;
    request.files = argv + 1;
    return rank(&request, error);
}
