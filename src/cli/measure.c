#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/delivery.h"
#include "cli/progress.h"
#include "cli/variants.h"
#include "kernel/load.h"
#include "measure/loop.h"
#include "measure/prediction.h"
#include "measure/record.h"
#include "study/load.h"
#include "support/text.h"

enum { DEFAULT_TIME_LIMIT = 5, MAX_TIME_LIMIT = 3600, GROUP_SIZE = 64 };

typedef struct {
    char *output;
    char *cpu;
    char *model;
    char **overlays;
    LoadOptions loading;
    char **variants;
    char **opcodes;
    char *mode;
    gboolean loop;
    gboolean clock;
    double time_limit;
    char **files;
} MeasureRequest;

typedef struct {
    const MeasureRequest *request;
    Target *target;
    GString *out;
    GArray *settings; /* of Setting: the model's */
    bool as_loops;
    Stopwatch stopwatch;
    Progress progress;
    int total;
    int done; /* before the group that is being timed */
    int failures;
} Session;

/* A kernel or an opcode, ready to be timed. */
typedef struct {
    char *name;
    HostCode *code;
    Looping looping;
    GError *failure; /* why there is no code */
} Job;

static void job_clear(void *pointer)
{
    Job *job = pointer;
    g_free(job->name);
    host_code_free(job->code);
    g_clear_error(&job->failure);
}

static GArray *job_list_new(void)
{
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(Job));
    g_array_set_clear_func(jobs, job_clear);
    return jobs;
}

static Machine modelled_machine(const Session *session)
{
    return changed_machine(target_machine(session->target),
                           (const Setting *)session->settings->data, (int)session->settings->len);
}

/* The model's steady state for the very bytes that were timed. */
static double predict(const Session *session, const HostCode *code)
{
    g_autoptr(Kernel) kernel =
        lower_machine_code(session->target, "measured code", 0, code->bytes, NULL);
    return kernel ? predict_as_timed(target_machine(session->target), kernel, session->settings)
                  : NAN;
}

static void show_progress(void *context, int64_t finished, int64_t count)
{
    Session *session = context;
    (void)count;
    progress_show(&session->progress, MAX(session->done + finished, session->progress.done),
                  session->total);
}

static void write_record(Session *session, const Job *job, const Measurand *measurand)
{
    Record record = {job->name, job->code, measurand->failure, measurand->timing, NAN};
    g_autofree char *shown = terminal_text(job->name);
    if (record.failure) {
        report_warning("%s was not measured: %s", shown, record.failure);
        session->failures++;
    }
    if (decided_by_data(&record))
        report_warning("%s: loaded data decides %s; the data here is made up, so the real program "
                       "may be much faster or slower",
                       shown, decided_by_data(&record));
    if (why_unsteady(&record))
        report_warning("%s is unsteady: %s", shown, why_unsteady(&record));
    if (session->request->opcodes) {
        append_yaml_record(session->out, &record, session->request->mode,
                           target_machine(session->target));
    } else {
        record.predicted = job->code ? predict(session, job->code) : NAN;
        append_csv_record(session->out, &record);
    }
}

static void run_jobs(Session *session, const GArray *jobs)
{
    session->total = (int)jobs->len;
    session->progress = progress_start("measure", "kernels");
    while (session->done < session->total) {
        const Job *group = &g_array_index(jobs, Job, session->done);
        int count = MIN(GROUP_SIZE, session->total - session->done);
        Measurand measurands[GROUP_SIZE];
        for (int i = 0; i < count; i++)
            measurands[i] =
                (Measurand){group[i].code, group[i].looping,
                            .failure = group[i].code ? NULL : group[i].failure->message};
        measure_together(&session->stopwatch, measurands, count);
        progress_end(&session->progress);
        for (int i = 0; i < count; i++)
            write_record(session, &group[i], &measurands[i]);
        session->done += count;
    }
}

static GPtrArray *load_files(const Session *session, Target *target, const char *cflags,
                             GError **error)
{
    const MeasureRequest *request = session->request;
    LoadOptions options = request->loading;
    options.cflags = cflags;
    options.may_alias = modelled_machine(session).mechanisms.memory_dependences;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *kernels =
        load_kernels(target, (const char *const *)request->files, &options, warnings, error);
    /* The warnings about another model than the one that predicts would mislead. */
    if (kernels && target == session->target)
        report_warnings(warnings);
    return kernels;
}

/* The host may run what the model lacks. LLVM's generic model takes nearly every instruction, so
 * with that such a kernel loses only its prediction. */
static GPtrArray *load_for_timing(const Session *session, Target **generic, GError **error)
{
    const char *cflags = session->request->loading.cflags;
    g_autoptr(GError) cause = NULL;
    GPtrArray *kernels = load_files(session, session->target, cflags, &cause);
    if (kernels)
        return kernels;
    const Machine *machine = target_machine(session->target);
    g_autofree char *aimed = g_strconcat("-march=", machine->cpu, " ", cflags, NULL);
    *generic = target_open(&(TargetOptions){.cpu = "x86-64", .triple = machine->triple}, NULL);
    kernels = *generic ? load_files(session, *generic, aimed, NULL) : NULL;
    if (kernels)
        report_warning("a kernel with an instruction that the model of %s lacks gets no prediction",
                       machine->cpu);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return kernels;
}

static Looping choose_looping(const Session *session, const Kernel *kernel, HostCode *code)
{
    Looping looping = {.most_trips = trips_within_cache(kernel)};
    if (!kernel->is_loop || !session->as_loops)
        return looping;
    g_autoptr(Kernel) body =
        lower_machine_code(session->target, kernel->name, 0, code->bytes, NULL);
    if (!body || !close_loop(code, body, target_machine(session->target), &looping)) {
        g_autofree char *shown = terminal_text(kernel->name);
        report_warning(
            "%s is timed unrolled, since no register is known to be free to count its trips",
            shown);
    }
    return looping;
}

static void measure_kernels(Session *session, const GPtrArray *kernels)
{
    g_autoptr(GArray) jobs = job_list_new();
    for (guint i = 0; i < kernels->len; i++) {
        const Kernel *kernel = kernels->pdata[i];
        Job job = {.name = g_strdup(kernel->name)};
        if (kernel->program)
            fail(&job.failure, ERROR_JOB,
                 "it is a recording; time the program itself, or its loops with hot_loops");
        else
            job.code = host_code_of_kernel(session->target, kernel, &job.failure);
        if (job.code)
            job.looping = choose_looping(session, kernel, job.code);
        g_array_append_val(jobs, job);
    }
    append_csv_header(session->out);
    run_jobs(session, jobs);
}

static bool measure_files(Session *session, GError **error)
{
    g_autoptr(Target) generic = NULL;
    g_autoptr(GPtrArray) kernels = load_for_timing(session, &generic, error);
    if (kernels)
        measure_kernels(session, kernels);
    return kernels != NULL;
}

static bool measure_opcodes(Session *session, GError **error)
{
    bool chain = strcmp(session->request->mode, "latency") == 0;
    g_autofree char *list = g_strjoinv(",", session->request->opcodes);
    g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", -1);
    g_autoptr(GArray) jobs = job_list_new();
    for (char **name = names; *name; name++) {
        HostCode *code = host_code_of_opcode(session->target, g_strstrip(*name), chain, error);
        if (!code)
            return false;
        Job job = {g_strdup(*name), .code = code};
        g_array_append_val(jobs, job);
        if (code->is_chain && !chain)
            report_warning("each %s needs an implicit result of the one before, so this is a "
                           "latency and no throughput",
                           *name);
    }
    run_jobs(session, jobs);
    return true;
}

static bool is_config(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ".ini");
}

static bool check_config_request(const MeasureRequest *request, GError **error)
{
    const LoadOptions *loading = &request->loading;
    for (char **file = request->files; *file; file++)
        if (is_config(*file) &&
            (request->files[1] || request->overlays || loading->select || loading->syntax ||
             loading->compiler || loading->cflags || loading->variant_count))
            return fail(error, ERROR_USAGE,
                        "%s is a config, which names its own kernels and overlays; give it alone, "
                        "or give kernel files and --overlay",
                        *file);
    return true;
}

static bool check_request(const MeasureRequest *request, GError **error)
{
    const char *mode = request->mode;
    if (!request->files[0] == !request->opcodes)
        return fail(
            error, ERROR_USAGE,
            "measure takes either kernel files or --opcode; see 'mca-sweep measure --help'");
    if (!request->opcodes && mode)
        return fail(error, ERROR_USAGE, "--mode is for --opcode; leave it out for kernel files");
    if (request->opcodes && request->loop)
        return fail(error, ERROR_USAGE, "--loop is for kernel files; leave it out for --opcode");
    if (request->opcodes && g_strcmp0(mode, "latency") != 0 &&
        g_strcmp0(mode, "inverse_throughput") != 0)
        return fail(error, ERROR_USAGE,
                    "--opcode needs --mode latency or --mode inverse_throughput");
    if (!(request->time_limit > 0 && request->time_limit <= MAX_TIME_LIMIT))
        return fail(error, ERROR_USAGE, "--time-limit must be above 0 and at most %d seconds",
                    MAX_TIME_LIMIT);
    for (char **file = request->files; request->output && *file; file++)
        if (!check_destination(request->output, *file, error))
            return false;
    for (char **file = request->overlays; request->output && file && *file; file++)
        if (!check_destination(request->output, *file, error))
            return false;
    return check_config_request(request, error) &&
           (!request->output || check_destination(request->output, "-", error));
}

static bool measure_by_flags(Session *session, GError **error)
{
    const MeasureRequest *request = session->request;
    g_autoptr(Target) target = open_host_target(request->cpu, error);
    if (!target)
        return false;
    g_autoptr(GPtrArray) overlays = g_ptr_array_new();
    for (char **path = request->overlays; path && *path; path++)
        g_ptr_array_add(overlays, *path);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (!read_machine(request->model, overlays, target_machine(target), session->settings, warnings,
                      error))
        return false;
    report_warnings(warnings);
    session->target = target;
    /* A model with a front end tells a loop from unrolled code. */
    session->as_loops = request->loop || session->settings->len > 0;
    return (request->opcodes ? measure_opcodes : measure_files)(session, error);
}

static GPtrArray *load_config(const MeasureRequest *request, Config **config, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *cpu = g_strconcat("machine.cpu=", request->cpu, NULL);
    g_autofree char *model = g_strconcat("machine.model=", request->model, NULL);
    if (request->cpu)
        g_strv_builder_add(builder, cpu);
    if (request->model)
        g_strv_builder_add(builder, model);
    g_auto(GStrv) overrides = g_strv_builder_end(builder);
    *config = config_read(request->files[0], (const char *const *)overrides, error);
    return *config ? load_studies(*config, NULL, error) : NULL;
}

static bool check_overlays_are_kept(const char *output, const Config *config, GError **error)
{
    GHashTableIter overlays;
    g_hash_table_iter_init(&overlays, config->overlays);
    for (void *path, *overlay; g_hash_table_iter_next(&overlays, &path, &overlay);)
        if (!check_destination(output, path, error) ||
            !check_overlays_are_kept(output, overlay, error))
            return false;
    return true;
}

static bool measure_config(Session *session, GError **error)
{
    const MeasureRequest *request = session->request;
    const char *path = request->files[0];
    g_autoptr(Config) config = NULL;
    g_autoptr(GPtrArray) studies = load_config(request, &config, error);
    if (!studies)
        return false;
    const LoadedStudy *loaded = studies->pdata[0];
    const Study *study = loaded->sweep.study;
    if (studies->len > 1)
        return fail(error, ERROR_USAGE, "%s names several CPUs; choose one with --cpu", path);
    if (!g_str_equal(study->stock->arch, "x86_64"))
        return fail(error, ERROR_USAGE, "%s is for %s, whose code this host cannot run", path,
                    study->stock->arch);
    if (loaded->kernels->len == 0)
        return fail(error, ERROR_USAGE, "%s names no kernels; add files = FILE under [kernels]",
                    path);
    for (guint i = 0; request->output && i < loaded->kernels->len; i++) {
        const Kernel *kernel = loaded->kernels->pdata[i];
        if (kernel->file && !check_destination(request->output, kernel->file, error))
            return false;
    }
    if (request->output && !check_overlays_are_kept(request->output, study->config, error))
        return false;
    report_warnings(loaded->warnings);
    session->target = loaded->target;
    session->as_loops = true;
    g_array_append_vals(session->settings, study->settings, study->setting_count);
    measure_kernels(session, loaded->kernels);
    return true;
}

static bool run_request(const MeasureRequest *request, GError **error)
{
    if (!check_host("measure", error) || !check_request(request, error))
        return false;
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(Setting));
    g_autoptr(GString) out = g_string_new(NULL);
    Session session = {request, .out = out, .settings = settings};
    session.stopwatch =
        (Stopwatch){request->clock ? COUNT_CLOCK : COUNT_CYCLES, request->time_limit,
                    CLOSE_AGREEMENT, .progress = show_progress, .context = &session};
    bool has_config = request->files[0] && is_config(request->files[0]);
    bool measured = (has_config ? measure_config : measure_by_flags)(&session, error);
    stopwatch_clear(&session.stopwatch);
    return measured && deliver(request->output ? request->output : "-", out, error) &&
           end_with_status(session.failures ? EXIT_BAD_POINTS : 0, error);
}

bool measure_command(int argc, char **argv, GError **error)
{
    MeasureRequest request = {.time_limit = DEFAULT_TIME_LIMIT};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output, "Write here, not to stdout",
         "FILE"},
        {"cpu", 0, 0, G_OPTION_ARG_STRING, &request.cpu, "The CPU that is predicted (the host's)",
         "CPU"},
        {"model", 0, 0, G_OPTION_ARG_STRING, &request.model,
         "llvm (default), or hardware, which implies --loop", "MODEL"},
        {"overlay", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.overlays,
         "Predict with this overlay, which implies --loop; may be repeated", "FILE"},
        {"loop", 0, 0, G_OPTION_ARG_NONE, &request.loop, "Time a loop as a loop, and not unrolled",
         NULL},
        {"opcode", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.opcodes,
         "Time these LLVM opcodes and write llvm-exegesis's YAML", "NAME,..."},
        {"mode", 0, 0, G_OPTION_ARG_STRING, &request.mode,
         "With --opcode: latency or inverse_throughput", "MODE"},
        {"clock", 0, 0, G_OPTION_ARG_NONE, &request.clock,
         "Use the calibrated clock even if there is a cycle counter", NULL},
        {"time-limit", 0, 0, G_OPTION_ARG_DOUBLE, &request.time_limit,
         "CPU time for each kernel (5)", "SECONDS"},
        {"select", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.loading.select,
         "Only this function, label or kernel; may be repeated", "PATTERN"},
        {"syntax", 0, 0, G_OPTION_ARG_STRING, &request.loading.syntax, "att or intel", "SYNTAX"},
        {"compiler", 0, 0, G_OPTION_ARG_STRING, &request.loading.compiler, "For sources",
         "COMMAND"},
        {"cflags", 0, 0, G_OPTION_ARG_STRING, &request.loading.cflags, "Its flags", "FLAGS"},
        {"variant", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.variants,
         "Compile with more flags, as in rank; may be repeated", "NAME=FLAGS"},
        {0}};
    if (!parse_options(&argc, &argv, "FILE... | CONFIG.ini",
                       "Times kernels on this host (x86-64 Linux), and prints their cycles per\n"
                       "iteration beside the model's as CSV, which fit reads.",
                       options, error))
        return false;
    g_autoptr(GArray) variants = g_array_new(FALSE, FALSE, sizeof(Variant));
    if (!read_variants(request.variants, variants, error))
        return false;
    request.loading.variants = (const Variant *)variants->data;
    request.loading.variant_count = (int)variants->len;
    request.files = argv + 1;
    return run_request(&request, error);
}
