/* mca-sweep record: runs a program and records its instructions. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/installed.h"
#include "support/text.h"
#include "trace/recorder.h"

static volatile sig_atomic_t signal_to_pass;

/* The terminal's signals, such as Ctrl-C, reach the program by themselves. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code != SI_KERNEL && info->si_pid != getpid())
        signal_to_pass = number;
}

/* The program decides what a signal does, and its recording is then completed. A file that is too
 * large is an error like a full disk. */
static void outlive_signals(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXFSZ, SIGPIPE};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler == SIG_IGN) /* the program inherits this, as under nohup */
            continue;
        action = (struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
        sigaction(numbers[i], &action, NULL);
    }
}

/* Takes "2500000", "2.5e6" and "2.5M". */
static bool parse_count(const char *flag, const char *text, int64_t least, uint64_t *count,
                        GError **error)
{
    if (!text)
        return true;
    static const char suffixes[] = "KMG";
    int length = (int)strlen(text);
    const char *suffix = length ? strchr(suffixes, g_ascii_toupper(text[length - 1])) : NULL;
    g_autofree char *number =
        suffix ? g_strdup_printf("%.*se%d", length - 1, text, 3 * (int)(suffix - suffixes + 1))
               : g_strdup(text);
    int64_t value;
    if (parse_integer(number, &value) && value >= least) {
        *count = value;
        return true;
    }
    g_autofree char *shown = excerpt_text(text);
    return fail(error, ERROR_USAGE,
                "%s takes a number of instructions from %" PRId64 " up, such as 5000, 1e9 or 20M, "
                "not '%s'",
                flag, least, shown);
}

static bool awaits_value(const char *word, const GOptionEntry *options)
{
    if (word[1] != '-')
        return g_str_equal(word + strspn(word, "-q"), "o");
    for (; options->long_name; options++)
        if (g_str_equal(word + 2, options->long_name))
            return options->arg != G_OPTION_ARG_NONE;
    return false;
}

/* The words from the program's name on are the program's, even if they look like our options. */
static int count_own_words(int argc, char **argv, const GOptionEntry *options)
{
    int count = 1;
    while (count < argc && *argv[count] == '-' && !g_str_equal(argv[count], "--"))
        count += 1 + awaits_value(argv[count], options);
    return MIN(count, argc);
}

static int record(const RecordRequest *request, bool quiet)
{
    outlive_signals();
    g_autoptr(GError) error = NULL;
    Recorder *recorder = recorder_start(request, &error);
    if (!recorder)
        return report_error(error);
    RecordOutcome outcome;
    if (recorder_record(recorder, &outcome, &error)) {
        report_warnings(outcome.notes);
        if (!quiet)
            fprintf(stderr, "Recorded %" PRIu64 " instructions in %s\n", outcome.instructions,
                    request->output);
    } else {
        report_error(error);
    }
    if (outcome.still_running && (error || !quiet))
        fputs("The program runs on to its end, unrecorded; Ctrl-C stops it.\n", stderr);
    int status = recorder_end(recorder);
    return error ? (int)error_status(error) : status;
}

bool record_command(int argc, char **argv, GError **error)
{
    RecordRequest request = {.signal_to_pass = &signal_to_pass};
    const char *skip = NULL, *limit = NULL;
    gboolean quiet = false;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output, "The recording to write",
         "NAME.trace"},
        {"skip", 0, 0, G_OPTION_ARG_STRING, &skip, "Leave out the first N instructions", "N"},
        {"limit", 0, 0, G_OPTION_ARG_STRING, &limit, "Record at most N instructions", "N"},
        {"function", 0, 0, G_OPTION_ARG_STRING, &request.excerpt.function,
         "Record only the calls of this function, with what it calls", "F"},
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &request.sysroot,
         "Where the libraries of a program for another instruction set are", "FOLDER"},
        {"qemu", 0, 0, G_OPTION_ARG_FILENAME, &request.qemu, "The QEMU to run it with", "PROGRAM"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print only warnings and errors", NULL},
        {0}};
    int own_count = count_own_words(argc, argv, options);
    request.command = argv + own_count + (g_strcmp0(argv[own_count], "--") == 0);
    if (!parse_options(&own_count, &argv, "-o NAME.trace -- PROGRAM [ARGUMENT...]",
                       "Runs a Linux program for x86-64, AArch64 or RISC-V under QEMU, and records "
                       "its instructions.\nIts input, output and exit status pass through.",
                       options, error))
        return false;
    if (!request.output || !*request.output || !*request.command || own_count > 1)
        return fail(error, ERROR_USAGE,
                    "record takes -o NAME.trace, then --, then a program and its arguments; see "
                    "'mca-sweep record --help'");
    if (!parse_count("--skip", skip, 0, &request.excerpt.skip, error) ||
        !parse_count("--limit", limit, 1, &request.excerpt.limit, error))
        return false;
    g_autofree char *plugin = installed_path(QEMU_PLUGIN_PATH, error);
    request.plugin = plugin;
    return plugin && end_with_status(record(&request, quiet), error);
}
