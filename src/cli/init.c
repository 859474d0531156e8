/* Prints a config to start from, made for one CPU and checked against the kernels. */
#include <math.h>
#include <stdio.h>

#include "cli/command.h"
#include "kernel/load.h"
#include "kernel/recorded.h"
#include "report/wording.h"
#include "study/load.h"

enum { MAX_LISTED_KERNELS = 24 };

typedef struct {
    char **paths;
    char **select;
    char **exclude;
    char *compiler;
    char *cflags;
} KernelKeys;

static void write_machine(GString *out, const Machine *machine, const TargetOptions *given,
                          const char *model)
{
    g_string_append_printf(out,
                           "; Save this in the folder where it was made, then: mca-sweep NAME.ini\n"
                           "; Every parameter: mca-sweep params --cpu %s\n\n"
                           "[machine]\n"
                           "; The baseline: the stock CPU, and any parameter that is fixed here.\n"
                           "cpu = %s\n",
                           machine->cpu, machine->cpu);
    if (given->triple)
        g_string_append_printf(out, "triple = %s\n", given->triple);
    if (given->features)
        g_string_append_printf(out, "features = %s\n", given->features);
    g_string_append(out, "; llvm gives llvm-mca's figures. hardware adds a front end, fusion, "
                         "caches and branches.\n");
    if (model)
        g_string_append_printf(out, "model = %s\n", model);
    else
        g_string_append(out, ";model = hardware\n");
    g_string_append_printf(out, ";dispatch_width = %d\n", machine->sizes[SIZE_DISPATCH_WIDTH]);
}

static guint count_recordings(char **paths)
{
    guint count = 0;
    for (; *paths; paths++)
        count += holds_recording(*paths);
    return count;
}

static void write_kernels(GString *out, const KernelKeys *keys)
{
    g_string_append(
        out, "\n[kernels]\n"
             "; Assembly, sources, objects, listings or recordings, relative to this file.\n");
    write_list(out, "files", keys->paths);
    write_string(out, "compiler", keys->compiler);
    write_string(out, "cflags", keys->cflags);
    write_list(out, "select", keys->select);
    write_list(out, "exclude", keys->exclude);
    if (count_recordings(keys->paths) > 0)
        g_string_append(out, "; How many stretches of a recording are simulated in detail; all is "
                             "exact, and slow.\n;windows = auto\n"
                             "; In place of each recording, the loops that cover this share of it."
                             "\n;hot_loops = 90%\n");
    if (count_recordings(keys->paths) < g_strv_length(keys->paths))
        g_string_append(out, "; steady leaves out warm-up and drain; llvm-mca's default is 100.\n"
                             "iterations = steady\n");
}

/* A compiler makes several loops of one, and those for leftover elements would set knees too. */
static char *describe_kernels(const Sweep *sweep)
{
    GString *out = g_string_new(NULL);
    if (sweep->kernel_count > 1)
        g_string_append(out, "; These kernels count equally; name those that matter in `select`, "
                             "as in: select = A, B\n");
    for (int i = 0; out->len && i < MIN(sweep->kernel_count, MAX_LISTED_KERNELS); i++)
        if (sweep->kernels[i]->program)
            g_string_append_printf(out, ";   %-30s a recording\n", sweep->kernels[i]->name);
        else
            g_string_append_printf(out, ";   %-30s %4d instruction%s\n", sweep->kernels[i]->name,
                                   sweep->kernels[i]->count,
                                   sweep->kernels[i]->count == 1 ? "" : "s");
    if (sweep->kernel_count > MAX_LISTED_KERNELS)
        g_string_append_printf(out, ";   and %d more; see mca-sweep kernels\n",
                               sweep->kernel_count - MAX_LISTED_KERNELS);
    return g_string_free(out, false);
}

static void write_sweep(GString *out, const Machine *machine, bool is_stock)
{
    g_string_append(out, "\n[sweep]\n"
                         "; Every finite width, size and unit count, from a quarter to twice the "
                         "baseline.\n"
                         "all = 25%..200% step 25%\n"
                         "; Or name the axes. Values: 1, 2, stock   16..128 step 8   4..64 x2\n");
    g_autoptr(GArray) sizes = parameter_expand(machine, "all");
    for (guint i = 0; i < sizes->len; i++) {
        const Parameter *parameter = &g_array_index(sizes, Parameter, i);
        if (parameter->kind == PARAMETER_UNITS)
            continue;
        int value = (int)parameter_value(parameter, machine, NULL, 0);
        int step = MAX(1, value / 8);
        g_autofree char *line =
            g_strdup_printf(";%s = %d..%d step %d", parameter->name, value % step + step,
                            MIN(2 * value, MAX_SIZE), step);
        g_string_append_printf(out, "%-48s ; %s: %d\n", line, is_stock ? "stock" : "baseline",
                               value);
    }
}

/* A point of a recording takes thousands of times as long as one of a loop, so these are few. */
static void write_recorded_sweep(GString *out, const Machine *machine)
{
    static const char window[] = "25%, 50%, 75%, 100%, 200%", capacity[] = "25%, 100%, 400%";
    static const struct {
        const char *comment, *name, *values;
    } axes[] = {
        {"; The core. More axes: all = 50%, 200%   load_queue = 16..128 x2\n", "rob_size", window},
        {"", "prf.int", window},
        {"", "prf.fp", window},
        {"", "dispatch_width", "50%, 100%, 150%"},
        {"; Caches and branches. Each new size reads the whole recording once more.\n", "l1d.size",
         capacity},
        {"", "l2.size", capacity},
        {"", "predictor_size", capacity}};
    g_string_append(out, "\n[sweep]\n");
    for (size_t i = 0; i < G_N_ELEMENTS(axes); i++) {
        Parameter parameter;
        if (!parameter_find(machine, axes[i].name, &parameter, NULL))
            continue;
        double value = parameter_value(&parameter, machine, NULL, 0);
        bool has_shares = isfinite(value) && value > 0;
        if (!has_shares && !is_bank_file(&parameter))
            continue;
        g_autofree char *line =
            g_strdup_printf("%s = %s", axes[i].name, has_shares ? axes[i].values : "32..256 x2");
        g_string_append_printf(out, "%s%-48s ; baseline: %s\n", axes[i].comment, line,
                               setting_word(axes[i].name, value).text);
    }
}

static const char DESIGN_AND_OUTPUT[] =
    "\n[design]\n"
    "; one-at-a-time shows which resources limit each kernel. With a few named axes, grid runs\n"
    "; every combination; search finds the cheapest machine within max_loss.\n"
    "method = one-at-a-time\n"
    "\n[goal]\n"
    "; How much slower than the baseline a kernel may be.\n"
    "max_loss = 2%\n"
    "; every-kernel, or suite to hold only the weighted mean of the kernels to max_loss.\n"
    ";applies_to = every-kernel\n"
    "\n[output]\n"
    "; summary, events or full.\n"
    "statistics = events\n"
    ";file = results/NAME.h5\n";

/* What would stop the study is better told now. Returns comments on the kernels found. */
static char *check_config(const char *text, GError **error)
{
    g_autoptr(Config) config = config_parse(text, "init", NULL, error);
    for (guint i = 0; config && i < config->entries->len; i++) {
        Entry *entry = config->entries->pdata[i];
        g_free(entry->origin);
        entry->origin = g_strdup("init");
    }
    g_autoptr(GPtrArray) studies = config ? load_studies(config, &(DesignOptions){0}, error) : NULL;
    return studies ? describe_kernels(&((LoadedStudy *)studies->pdata[0])->sweep) : NULL;
}

static bool print_config(const TargetOptions *given, const char *model, const KernelKeys *keys,
                         GError **error)
{
    if (!given->cpu || !*keys->paths)
        return fail(error, ERROR_USAGE,
                    "init needs a CPU and kernels, as in: mca-sweep init --cpu btver2 dot.s");
    g_autoptr(Target) target = target_for_files(*given, (const char *const *)keys->paths, error);
    if (!target)
        return false;
    bool has_recording = count_recordings(keys->paths) > 0;
    model = !model && has_recording ? MODEL_NAMES[MODEL_HARDWARE] : model;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(Setting));
    if (!read_machine(model, NULL, target_machine(target), settings, warnings, error))
        return false;
    report_warnings(warnings);
    Machine baseline = changed_machine(target_machine(target), (const Setting *)settings->data,
                                       (int)settings->len);
    g_autoptr(GString) out = g_string_new(NULL);
    write_machine(out, &baseline, given, model);
    write_kernels(out, keys);
    gssize kernels_end = (gssize)out->len;
    if (has_recording)
        write_recorded_sweep(out, &baseline);
    else
        write_sweep(out, &baseline, settings->len == 0);
    g_string_append(out, DESIGN_AND_OUTPUT);
    g_autofree char *found = check_config(out->str, error);
    if (!found)
        return false;
    g_string_insert(out, kernels_end, found);
    fputs(out->str, stdout);
    return true;
}

bool init_command(int argc, char **argv, GError **error)
{
    TargetOptions target = {0};
    g_autofree char *model = NULL;
    KernelKeys keys = {0};
    const GOptionEntry options[] = {
        {"cpu", 0, 0, G_OPTION_ARG_STRING, &target.cpu, "The CPU, or native", "CPU"},
        {"triple", 0, 0, G_OPTION_ARG_STRING, &target.triple, "The target, if not the CPU's own",
         "TRIPLE"},
        {"features", 0, 0, G_OPTION_ARG_STRING, &target.features, "Such as +avx2,-fma", "LIST"},
        {"model", 0, 0, G_OPTION_ARG_STRING, &model,
         "llvm (default) or hardware (default for a recording)", "MODEL"},
        {"select", 0, 0, G_OPTION_ARG_STRING_ARRAY, &keys.select,
         "Only this function, label or kernel; repeatable", "PATTERN"},
        {"exclude", 0, 0, G_OPTION_ARG_STRING_ARRAY, &keys.exclude, "Not this one; repeatable",
         "PATTERN"},
        {"compiler", 0, 0, G_OPTION_ARG_STRING, &keys.compiler, "The compiler for sources",
         "COMMAND"},
        {"cflags", 0, 0, G_OPTION_ARG_STRING, &keys.cflags, "Its flags", "FLAGS"},
        {0}};
    if (!parse_options(&argc, &argv, "--cpu CPU KERNEL...",
                       "Prints a commented config that shows which resources limit the kernels.",
                       options, error))
        return false;
    keys.paths = argv + 1;
    return print_config(&target, model, &keys, error);
}
