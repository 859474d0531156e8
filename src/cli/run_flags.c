#include "cli/run_flags.h"

#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/installed.h"
#include "study/recordings.h"
#include "support/text.h"

static void append_word(GString *command, const char *option, const char *word)
{
    g_autofree char *quoted = shell_word(word);
    g_string_append_printf(command, "%s %s", option, quoted);
}

char *run_flags_command(const RunFlags *flags, const char *program)
{
    GString *command = g_string_new(program);
    append_word(command, strpbrk(flags->config, "./") ? "" : " run", flags->config);
    if (flags->request.output)
        append_word(command, " -o", flags->request.output);
    for (GStrv override = flags->overrides; override && *override; override++)
        append_word(command, " --set", *override);
    if (flags->request.no_shortcuts)
        g_string_append(command, " --no-shortcuts");
    if (flags->request.force)
        g_string_append(command, " --force");
    return g_string_free(command, false);
}

bool run_flags_parse(RunFlags *flags, int argc, char **argv, const char *operands,
                     const char *summary, const GOptionEntry *own_options, GError **error)
{
    const GOptionEntry common[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags->request.output,
         "The results file; by default results/NAME.h5", "FILE"},
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &flags->overrides,
         "Replace a line of the config; may be repeated", "SECTION.KEY=VALUE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &flags->request.force,
         "Replace the results or the unfinished work of another study", NULL},
        {"no-shortcuts", 0, 0, G_OPTION_ARG_NONE, &flags->request.no_shortcuts,
         "Simulate every cycle of every point; the results are the same", NULL},
    };
    g_autoptr(GArray) options = g_array_new(true, false, sizeof(GOptionEntry));
    g_array_append_vals(options, common, G_N_ELEMENTS(common));
    for (; own_options->long_name; own_options++)
        g_array_append_vals(options, own_options, 1);
    if (!parse_options(&argc, &argv, operands, summary, (GOptionEntry *)options->data, error) ||
        !check_one_operand(argc, argv, "config", error))
        return false;
    flags->config = argv[1];
    g_autofree char *command = run_flags_command(flags, "mca-sweep");
    flags->request.command = g_intern_string(command);
    const char *output = flags->request.output;
    if (output && (!*output || g_str_has_suffix(output, "/")))
        return fail(error, ERROR_USAGE, "-o '%s': not a file's name; give one such as out.h5",
                    output);
    return g_strcmp0(output, "-") != 0 || fail(error, ERROR_USAGE, "-o -: " NOT_TO_STDOUT);
}

Config *run_flags_config(const RunFlags *flags, GError **error)
{
    g_autoptr(Config) config =
        config_read(flags->config, (const char *const *)flags->overrides, error);
    g_autofree char *program = config ? program_path(error) : NULL;
    bool complete = true;
    if (!program || !provide_recordings(config, &flags->request, program, &complete, error))
        return NULL;
    if (!complete)
        puts("the rest of the config can be checked once the recordings are made");
    return complete ? g_steal_pointer(&config) : NULL;
}
