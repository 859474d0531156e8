#include "cli/hot_loops.h"

#include <inttypes.h>
#include <math.h>

#include "config/values.h"
#include "kernel/hot_loops.h"
#include "kernel/recorded.h"
#include "report/columns.h"
#include "report/wording.h"

bool prepare_for_recordings(const char *share, const char *const *paths, TargetOptions *target,
                            LoadOptions *options, GError **error)
{
    if (!parse_share(share ? share : "90%", &options->hot_share, error)) {
        g_prefix_error(error, "--hot-loops: ");
        return false;
    }
    options->only_lists = !target->cpu && *paths;
    for (const char *const *path = paths; *path; path++)
        options->only_lists &= holds_recording(*path);
    for (; options->only_lists && *paths; paths++) {
        const char *cpu = cpu_to_read_recording(*paths, error);
        if (!cpu)
            return false;
        if (target->cpu && !g_str_equal(cpu, target->cpu))
            return fail(error, ERROR_USAGE,
                        "%s is of another instruction set than the recordings before it; list it "
                        "by itself",
                        *paths);
        target->cpu = cpu;
    }
    return true;
}

static void add_row(Columns *table, const Kernel *kernel, const HotLoop *loop, bool has_uops)
{
    long uops = 0;
    for (int i = 0; i < kernel->count; i++)
        uops += kernel->instructions[i].uops;
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, loop->address);
    g_autofree char *share = g_strdup_printf("%.2f%%", 100 * loop->share);
    g_autofree char *trips = g_strdup_printf("%" PRId64, loop->trips);
    columns_add(table, kernel->name, share, trips, value_word(loop->length).text,
                has_uops ? value_word((double)uops).text : "", address,
                kernel->function ? kernel->function : "-");
}

static bool is_last_of_file(const GPtrArray *kernels, guint index)
{
    return index + 1 == kernels->len ||
           !g_str_equal(((const Kernel *)kernels->pdata[index])->file,
                        ((const Kernel *)kernels->pdata[index + 1])->file);
}

/* The kernels from `first` to `last` are those of one recording. */
static void print_recording(const GPtrArray *kernels, guint first, guint last,
                            const LoadOptions *options, void (*print_instructions)(const Kernel *))
{
    g_autoptr(Columns) table = columns_new("lrrrrrl", false);
    columns_add(table, "kernel", "share", "trips", "instructions", "uops", "address", "function");
    double covered = 0;
    for (guint k = first; k <= last; k++) {
        const Kernel *kernel = kernels->pdata[k];
        const HotLoop *loop = g_hash_table_lookup(options->hot_loops, kernel->name);
        add_row(table, kernel, loop, !options->only_lists);
        covered += loop->share;
    }
    g_autofree char *file = terminal_text(((const Kernel *)kernels->pdata[first])->file);
    printf("%s: %s, with %.1f%% of its instructions\n", file,
           count_word(last - first + 1, "hot loop").text, floor(1000 * covered + 1e-6) / 10);
    columns_print(table, screen_of(stdout));
    for (guint k = first; print_instructions && k <= last; k++) {
        printf("\n%s\n", ((const Kernel *)kernels->pdata[k])->name);
        print_instructions(kernels->pdata[k]);
    }
}

GPtrArray *print_hot_loops(const GPtrArray *kernels, const LoadOptions *options,
                           void (*print_instructions)(const Kernel *))
{
    GPtrArray *others = g_ptr_array_new();
    for (guint k = 0, first = 0; k < kernels->len; k++) {
        const Kernel *kernel = kernels->pdata[k];
        if (!g_hash_table_contains(options->hot_loops, kernel->name)) {
            g_ptr_array_add(others, kernels->pdata[k]);
            first = k + 1;
        } else if (is_last_of_file(kernels, k)) {
            print_recording(kernels, first, k, options, print_instructions);
            first = k + 1;
            if (first < kernels->len || others->len)
                putchar('\n');
        }
    }
    return others;
}
