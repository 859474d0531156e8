#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/delivery.h"
#include "kernel/load.h"
#include "measure/loop.h"
#include "measure/record.h"
#include "support/text.h"
#include "sweep/evaluator.h"

enum { DEFAULT_TIME_LIMIT = 5, MAX_TIME_LIMIT = 3600, PROGRESS_SECONDS = 10 };

typedef struct {
    char *output;
    char *cpu;
    char *model;
    LoadOptions loading;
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
    int total;
    int done;
    int failures;
    gint64 started;
    gint64 last_progress;
} Session;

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
    if (!kernel)
        return NAN;
    const Machine *stock = target_machine(session->target);
    g_autoptr(GArray) settings = g_array_copy(session->settings);
    /* Unrolled copies run from a micro-op cache as a loop does, but with no taken branch. */
    if (!kernel->is_loop && modelled_machine(session).mechanisms.uop_cache_size > 0) {
        kernel->is_loop = true;
        Setting no_limit = {parameter_of(stock, MECHANISM_KIND(taken_branches), 0), INFINITY};
        g_array_append_val(settings, no_limit);
    }
    g_autoptr(Evaluator) evaluator = evaluator_new();
    Experiment experiment = {stock, kernel, (const Setting *)settings->data,
                             .setting_count = (int)settings->len};
    return outcome_cycles_per_iteration(
        evaluate_point(evaluator, &experiment, NULL, &STEADY_CYCLES));
}

static void show_progress(Session *session)
{
    gint64 now = g_get_monotonic_time();
    session->done++;
    if (now - session->last_progress < PROGRESS_SECONDS * G_USEC_PER_SEC)
        return;
    session->last_progress = now;
    double rate = session->done * (double)G_USEC_PER_SEC / (double)(now - session->started);
    fprintf(stderr, "%d of %d measured, %.1f a second, %.0f s left\n", session->done,
            session->total, rate, (session->total - session->done) / rate);
}

/* `failure` says why there is no code, if there is none. */
static void measure_one(Session *session, const char *name, const HostCode *code, Looping looping,
                        GError **failure)
{
    const MeasureRequest *request = session->request;
    MeasureOptions options = {request->clock ? COUNT_CLOCK : COUNT_CYCLES, request->time_limit,
                              looping};
    Record record = {name, code, .predicted = NAN};
    if (!code || !measure_code(code, &options, &record.measurement, failure)) {
        g_autofree char *shown = terminal_text(name);
        record.failure = (*failure)->message;
        report_warning("%s was not measured: %s", shown, record.failure);
        session->failures++;
    }
    if (decided_by_data(&record)) {
        g_autofree char *shown = terminal_text(name);
        report_warning("%s: loaded data decides %s; the data here is made up, so the real program "
                       "may be much faster or slower",
                       shown, decided_by_data(&record));
    }
    if (request->opcodes) {
        append_yaml_record(session->out, &record, request->mode, target_machine(session->target));
    } else {
        record.predicted = code ? predict(session, code) : NAN;
        append_csv_record(session->out, &record);
    }
    show_progress(session);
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

/* A model with a front end tells a loop from unrolled code, so for it a loop is timed as one. */
static Looping choose_looping(const Session *session, const Kernel *kernel, HostCode *code)
{
    Looping looping = {0};
    if (!kernel->is_loop || (!session->request->loop && session->settings->len == 0))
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

static bool measure_kernels(Session *session, GError **error)
{
    g_autoptr(Target) generic = NULL;
    g_autoptr(GPtrArray) kernels = load_for_timing(session, &generic, error);
    if (!kernels)
        return false;
    session->total = (int)kernels->len;
    append_csv_header(session->out);
    for (guint i = 0; i < kernels->len; i++) {
        const Kernel *kernel = kernels->pdata[i];
        g_autoptr(GError) failure = NULL;
        g_autoptr(HostCode) code = host_code_of_kernel(session->target, kernel, &failure);
        Looping looping = code ? choose_looping(session, kernel, code) : (Looping){0};
        measure_one(session, kernel->name, code, looping, &failure);
    }
    return true;
}

static bool measure_opcodes(Session *session, GError **error)
{
    bool chain = strcmp(session->request->mode, "latency") == 0;
    g_autofree char *list = g_strjoinv(",", session->request->opcodes);
    g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", -1);
    g_autoptr(GPtrArray) codes = g_ptr_array_new_with_free_func((GDestroyNotify)host_code_free);
    for (char **name = names; *name; name++) {
        HostCode *code = host_code_of_opcode(session->target, g_strstrip(*name), chain, error);
        if (!code)
            return false;
        g_ptr_array_add(codes, code);
        if (code->is_chain && !chain)
            report_warning("each %s needs an implicit result of the one before, so this is a "
                           "latency and no throughput",
                           *name);
    }
    session->total = (int)codes->len;
    for (guint i = 0; i < codes->len; i++) {
        g_autoptr(GError) failure = NULL;
        measure_one(session, names[i], codes->pdata[i], (Looping){0}, &failure);
    }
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
    return !request->output || check_destination(request->output, "-", error);
}

static Target *open_host_target(const char *cpu, GError **error)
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

static bool run_request(const MeasureRequest *request, GError **error)
{
    if (!check_host(error) || !check_request(request, error))
        return false;
    g_autoptr(Target) target = open_host_target(request->cpu, error);
    if (!target)
        return false;
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(Setting));
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (!read_machine(request->model, NULL, target_machine(target), settings, warnings, error))
        return false;
    report_warnings(warnings);
    g_autoptr(GString) out = g_string_new(NULL);
    gint64 now = g_get_monotonic_time();
    Session session = {request, target, out, settings, .started = now, .last_progress = now};
    if (!(request->opcodes ? measure_opcodes : measure_kernels)(&session, error) ||
        !deliver(request->output ? request->output : "-", out, error))
        return false;
    return end_with_status(session.failures ? EXIT_BAD_POINTS : 0, error);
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
        {0}};
    if (!parse_options(&argc, &argv, "FILE...",
                       "Times kernels on this host (x86-64 Linux), and prints their cycles per\n"
                       "iteration beside the model's as CSV, which fit reads.",
                       options, error))
        return false;
    request.files = argv + 1;
    return run_request(&request, error);
}
