/* Prints a config to start from, made for one CPU and checked against the kernels. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/prepare.h"

static void write_machine(GString *out, const Target *target, const TargetOptions *given)
{
    const Machine *machine = target_machine(target);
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
    g_string_append_printf(out, ";dispatch_width = %d\n", machine->sizes[SIZE_DISPATCH_WIDTH]);
}

static void write_kernels(GString *out, char **paths)
{
    g_string_append(out, "\n[kernels]\n"
                         "; Assembly, C, objects or listings, relative to this file.\n"
                         "files = ");
    for (char **path = paths; *path; path++) {
        append_item(out, *path);
        g_string_append(out, path[1] ? ", " : "\n");
    }
    g_string_append(out, "; steady leaves out warm-up and drain; llvm-mca's default is 100.\n"
                         "iterations = steady\n");
}

static void write_sweep(GString *out, const Machine *machine)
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
        int stock = (int)parameter_value(parameter, machine, NULL, 0);
        int step = MAX(1, stock / 8);
        g_autofree char *line =
            g_strdup_printf(";%s = %d..%d step %d", parameter->name, stock % step + step,
                            MIN(2 * stock, MAX_SIZE), step);
        g_string_append_printf(out, "%-48s ; stock: %d\n", line, stock);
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
    "\n[output]\n"
    "; summary, events or full.\n"
    "statistics = events\n"
    ";file = results/NAME.h5\n";

/* What would stop the study is better told now. */
static bool check_config(const char *text, GError **error)
{
    g_autoptr(Config) config = config_parse(text, "init", NULL, error);
    for (guint i = 0; config && i < config->entries->len; i++) {
        Entry *entry = config->entries->pdata[i];
        g_free(entry->origin);
        entry->origin = g_strdup("init");
    }
    g_autoptr(GPtrArray) jobs = config ? prepare_jobs(config, error) : NULL;
    return jobs != NULL;
}

static bool print_config(const TargetOptions *given, char **paths, GError **error)
{
    if (!given->cpu || !*paths)
        return fail(error, ERROR_USAGE,
                    "init needs a CPU and kernels, as in: mca-sweep init --cpu btver2 dot.s");
    g_autofree char *own_triple = triple_of_files((const char *const *)paths);
    TargetOptions options = *given;
    options.triple = given->triple ? given->triple : own_triple;
    g_autoptr(Target) target = target_open(&options, error);
    if (!target)
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    write_machine(out, target, given);
    write_kernels(out, paths);
    write_sweep(out, target_machine(target));
    g_string_append(out, DESIGN_AND_OUTPUT);
    if (!check_config(out->str, error))
        return false;
    fputs(out->str, stdout);
    return true;
}

int init_command(int argc, char **argv)
{
    g_autofree char *cpu = NULL;
    g_autofree char *triple = NULL;
    g_autofree char *features = NULL;
    const GOptionEntry options[] = {
        {"cpu", 0, 0, G_OPTION_ARG_STRING, &cpu, "The CPU, or native", "CPU"},
        {"triple", 0, 0, G_OPTION_ARG_STRING, &triple, "The target, if not the CPU's own",
         "TRIPLE"},
        {"features", 0, 0, G_OPTION_ARG_STRING, &features, "Such as +avx2,-fma", "LIST"},
        {0}};
    g_autoptr(GError) error = NULL;
    if (!parse_options(&argc, &argv, "--cpu CPU KERNEL...",
                       "Prints a commented config that shows which resources limit the kernels.",
                       options, &error) ||
        !print_config(&(TargetOptions){.cpu = cpu, .triple = triple, .features = features},
                      argv + 1, &error))
        return report_error(error);
    return 0;
}
