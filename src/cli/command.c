#include "cli/command.h"

#include <stdio.h>

bool parse_options(int *argc, char ***argv, const char *operands, const char *summary,
                   const GOptionEntry *options, GError **error)
{
    g_autofree char *name = g_strconcat("mca-sweep ", (*argv)[0], NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(operands);
    g_option_context_set_summary(context, summary);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) cause = NULL;
    if (g_option_context_parse(context, argc, argv, &cause))
        return true;
    return fail(error, ERROR_USAGE, "%s; see '%s --help'", cause->message, name);
}

int report_error(const GError *error)
{
    fprintf(stderr, "%s\n", error->message);
    return error->domain == SWEEP_ERROR ? error->code : ERROR_JOB;
}

void report_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "warning: %s\n", text);
}
