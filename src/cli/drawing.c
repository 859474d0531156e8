#include "cli/drawing.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/installed.h"
#include "store/results.h"
#include "support/text.h"

static char *find_python(GError **error)
{
    g_autofree char *finder = installed_path("share/mca-sweep/scripts/find-python", error);
    g_autofree char *python = NULL;
    int status;
    if (!finder ||
        !g_spawn_sync(NULL, (char *[]){finder, "h5py", "matplotlib", NULL}, NULL,
                      G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &python, NULL, &status, error))
        return NULL;
    if (status == 0)
        return g_strchomp(g_steal_pointer(&python));
    fail(error, ERROR_JOB,
         "no python3 has both h5py and matplotlib; install them (Debian: python3-h5py, "
         "python3-matplotlib)");
    return NULL;
}

static void add_option(GPtrArray *arguments, const char *name, const char *value)
{
    g_ptr_array_add(arguments, g_strdup_printf("--%s=%s", name, value));
}

static bool add_formats(GPtrArray *arguments, const char *list, GError **error)
{
    g_auto(GStrv) formats = g_strsplit(*list ? list : ",", ",", -1);
    for (char **format = formats; *format; format++) {
        g_autofree char *name = g_ascii_strdown(g_strstrip(*format), -1);
        if (!g_strv_contains((const char *[]){"png", "svg", "pdf", NULL}, name)) {
            g_autofree char *quoted = excerpt_text(*format);
            return fail(error, ERROR_USAGE, "--format: '%s' is not png, svg or pdf", quoted);
        }
        add_option(arguments, "format", name);
    }
    return true;
}

/* What fits no kernel is left to the script, which knows more kinds of pattern. */
static void add_kernels(GPtrArray *arguments, const Results *results, GStrv words)
{
    for (; words && *words; words++) {
        g_autoptr(GArray) found =
            strpbrk(*words, "*?") ? NULL : results_kernels_named(results, *words);
        for (guint i = 0; found && i < found->len; i++)
            add_option(arguments, "kernel",
                       results_description(results)->kernels[g_array_index(found, int, i)]);
        if (!found || !found->len)
            add_option(arguments, "kernel", *words);
    }
}

static bool add_files(GPtrArray *arguments, const DrawingCommand *command, const char *path,
                      GStrv kernels, const char *output, GError **error)
{
    /* A wrong file is refused now, as Python takes a while to start. */
    g_autoptr(Results) results = results_open(path, error);
    g_autofree char *program =
        results && results_check_indexes(results, error) ? program_path(error) : NULL;
    if (!program)
        return false;
    g_autofree char *stem = g_strndup(path, strlen(path) - (g_str_has_suffix(path, ".h5") ? 3 : 0));
    g_autofree char *beside = g_strconcat(stem, command->output_suffix, NULL);
    add_kernels(arguments, results, kernels);
    add_option(arguments, "program", program);
    add_option(arguments, "results", path);
    add_option(arguments, "output", output ? output : beside);
    return true;
}

static bool translate_options(GPtrArray *arguments, const DrawingCommand *command, int argc,
                              char **argv, GError **error)
{
    char *output = NULL, *formats = NULL;
    GStrv kernels = NULL;
    GStrv parameters = NULL;
    const GOptionEntry options[] = {{"format", 0, 0, G_OPTION_ARG_FILENAME, &formats,
                                     "Some of png,svg,pdf; by default all", "LIST"},
                                    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                     command->output_help, command->output_kind},
                                    {"kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &kernels,
                                     "Draw these kernels; may be repeated", "PATTERN"},
                                    {"parameter", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &parameters,
                                     "Draw these parameters, not the strongest; may be repeated",
                                     "PATTERN"},
                                    {0}};
    if (!parse_options(&argc, &argv, "RESULTS.h5", command->summary,
                       command->has_formats ? options : options + 1, error) ||
        !check_one_operand(argc, argv, "results file", error))
        return false;
    g_ptr_array_add(arguments, g_strdup(argv[0]));
    for (char **parameter = parameters; parameter && *parameter; parameter++)
        add_option(arguments, "parameter", *parameter);
    return add_formats(arguments, formats ? formats : "png,svg,pdf", error) &&
           add_files(arguments, command, argv[1], kernels, output, error);
}

static bool start_script(GPtrArray *arguments, GError **error)
{
    /* Our own package comes first, and no module is taken from the working directory. */
    static const char script[] = "import sys\n"
                                 "sys.path = [sys.argv.pop(1), *filter(None, sys.path)]\n"
                                 "from mca_sweep.figures.draw import main\n"
                                 "sys.exit(main())";
    g_autofree char *packages = installed_path("share/mca-sweep/python", error);
    g_autofree char *python = packages ? find_python(error) : NULL;
    if (!python)
        return false;
    /* No bytecode in an installed tree; paths print whatever the locale. */
    const char *const front[] = {python, "-B", "-Xutf8", "-c", script, packages};
    for (guint i = 0; i < G_N_ELEMENTS(front); i++)
        g_ptr_array_insert(arguments, (int)i, g_strdup(front[i]));
    g_ptr_array_add(arguments, NULL);
    execvp(python, (char **)arguments->pdata);
    return fail(error, ERROR_JOB, "%s: cannot start: %s", python, g_strerror(errno));
}

bool run_drawing(const DrawingCommand *command, int argc, char **argv, GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    return translate_options(arguments, command, argc, argv, error) &&
           start_script(arguments, error);
}
