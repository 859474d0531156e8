/* mca-sweep kernels: the kernels that a sweep would find in some files. */
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/hot_loops.h"
#include "cli/variants.h"
#include "kernel/hot_loops.h"
#include "model/role.h"
#include "report/columns.h"
#include "report/wording.h"
#include "support/text.h"

typedef struct {
    TargetOptions target;
    LoadOptions loading;
    char **variants;
    const char *hot_share;
    gboolean shows_instructions;
    gboolean shows_work;
} KernelsRequest;

static char *place_of(const Kernel *kernel)
{
    int first = G_MAXINT;
    int last = 0;
    for (int i = 0; i < kernel->count; i++) {
        int line = kernel->instructions[i].line;
        first = line > 0 ? MIN(first, line) : first;
        last = MAX(last, line);
    }
    g_autofree char *file = terminal_text(kernel->file);
    if (last == 0)
        return g_steal_pointer(&file);
    return first == last ? g_strdup_printf("%s:%d", file, first)
                         : g_strdup_printf("%s:%d-%d", file, first, last);
}

static void print_padded(const char *text, glong width)
{
    printf("%s%*s", text, (int)(width - g_utf8_strlen(text, -1)), "");
}

static void print_instructions(const Kernel *kernel)
{
    for (int i = 0; i < kernel->count; i++) {
        g_autofree char *shown = one_line_text(kernel->instructions[i].text);
        printf("    %s\n", shown);
    }
}

static void print_kernels(const GPtrArray *kernels, bool shows_instructions)
{
    glong name_width = (glong)strlen("kernel");
    glong origin_width = (glong)strlen("found as");
    for (guint i = 0; i < kernels->len; i++) {
        const Kernel *kernel = kernels->pdata[i];
        name_width = MAX(name_width, g_utf8_strlen(kernel->name, -1));
        origin_width = MAX(origin_width, g_utf8_strlen(kernel->origin, -1));
    }
    printf("%-*s  instructions  uops  %-*s  source\n", (int)name_width, "kernel", (int)origin_width,
           "found as");
    for (guint i = 0; i < kernels->len; i++) {
        const Kernel *kernel = kernels->pdata[i];
        long uops = 0;
        for (int j = 0; j < kernel->count; j++)
            uops += kernel->instructions[j].uops;
        g_autofree char *place = place_of(kernel);
        print_padded(kernel->name, name_width);
        printf("  %12d  %4ld  ", kernel->count, uops);
        print_padded(kernel->origin, origin_width);
        printf("  %s\n", place);
        if (shows_instructions)
            print_instructions(kernel);
    }
}

static void print_work(const GPtrArray *kernels)
{
    g_autoptr(Columns) table = columns_new("lrrrrll", false);
    columns_add(table, "kernel", "elements", "flops", "bytes loaded", "bytes stored", "loop",
                "source");
    for (guint i = 0; i < kernels->len; i++) {
        const Kernel *kernel = kernels->pdata[i];
        const Workload *work = workload_of(kernel);
        g_autofree char *place = place_of(kernel);
        columns_add(table, kernel->name, value_word(work->elements).text,
                    value_word(work->flops).text, value_word(work->bytes_loaded).text,
                    value_word(work->bytes_stored).text, role_name(kernel), place);
    }
    columns_print(table, screen_of(stdout));
}

static bool list_kernels(const KernelsRequest *request, const char *const *paths, GError **error)
{
    if (!request->target.cpu || !*paths)
        return fail(error, ERROR_USAGE, "kernels needs --cpu CPU and at least one file");
    g_autoptr(GArray) variants = g_array_new(false, false, sizeof(Variant));
    if (!read_variants(request->variants, variants, error))
        return false;
    g_autoptr(Target) target = target_for_files(request->target, paths, error);
    if (!target)
        return false;

    LoadOptions options = request->loading;
    g_autoptr(GHashTable) hot_loops = hot_loop_table_new();
    options.hot_loops = hot_loops;
    options.variants = (const Variant *)variants->data;
    options.variant_count = (int)variants->len;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) kernels = load_kernels(target, paths, &options, warnings, error);
    report_warnings(warnings);
    if (kernels && request->shows_work)
        print_work(kernels);
    if (!kernels || (request->shows_work && !request->shows_instructions))
        return kernels != NULL;
    g_autoptr(GPtrArray) others =
        print_hot_loops(kernels, &options, request->shows_instructions ? print_instructions : NULL);
    if (others->len)
        print_kernels(others, request->shows_instructions);
    return true;
}

bool kernels_command(int argc, char **argv, GError **error)
{
    KernelsRequest request = {0};
    const GOptionArg text = G_OPTION_ARG_FILENAME; /* taken as it is, in any locale */
    const GOptionArg texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry options[] = {
        {"cpu", 0, 0, text, &request.target.cpu, "The CPU; see `mca-sweep cpus`", "CPU"},
        {"triple", 0, 0, text, &request.target.triple, "Its triple, if not the default", "TRIPLE"},
        {"features", 0, 0, text, &request.target.features, "Features to add or remove", "+A,-B"},
        {"syntax", 0, 0, text, &request.loading.syntax, "The syntax of x86 assembly", "att|intel"},
        {"select", 0, 0, texts, &request.loading.select,
         "Only this function, label, kernel, address or FILE:LINE; repeatable", "PATTERN"},
        {"exclude", 0, 0, texts, &request.loading.exclude, "Not this one; repeatable", "PATTERN"},
        {"compiler", 0, 0, text, &request.loading.compiler, "The compiler for sources", "COMMAND"},
        {"cflags", 0, 0, text, &request.loading.cflags, "Its flags", "FLAGS"},
        {"variant", 0, 0, texts, &request.variants, "Compile with more flags; repeatable",
         "NAME=FLAGS"},
        {"hot-loops", 0, 0, text, &request.hot_share,
         "Of a recording, the loops that cover this share (90%); needs no --cpu", "SHARE"},
        {"instructions", 'i', 0, G_OPTION_ARG_NONE, &request.shows_instructions,
         "Print each kernel's instructions", NULL},
        {"work", 'w', 0, G_OPTION_ARG_NONE, &request.shows_work,
         "Print the work of an iteration, and which loops are the main ones", NULL},
        {0},
    };
    if (!parse_options(&argc, &argv, "--cpu CPU FILE...",
                       "Lists the kernels in assembly, listings, object files, sources and "
                       "CSV,\nand the hot loops of recordings.",
                       options, error))
        return false;
    const char *const *paths = (const char *const *)argv + 1;
    return prepare_for_recordings(request.hot_share, paths, &request.target, &request.loading,
                                  error) &&
           list_kernels(&request, paths, error);
}
