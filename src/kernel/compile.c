/* Runs a compiler, and explains its failures. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/languages.h"
#include "kernel/lines.h"

enum { MAX_MESSAGE_LINES = 20 };

static const char UNKNOWN_TO_LLVM[] = "is not a recognized processor";

/* Follows the .loc directives that point into the source file itself. */
static GArray *map_lines(const char *path, const char *assembly)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autoptr(GHashTable) own_files = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    GArray *lines = g_array_new(false, false, sizeof(int));
    int current = 0;
    g_array_append_val(lines, current);
    while (next_line(&assembly, line)) {
        const char *text = skip_blanks(line->str);
        char *rest = NULL;
        if (declares_file(text, base)) {
            g_hash_table_add(own_files,
                             GSIZE_TO_POINTER(strtoul(text + strlen(".file"), NULL, 10)));
        } else if (matches("^\\.loc\\s", text)) {
            gsize file = strtoul(text + strlen(".loc"), &rest, 10);
            int number = (int)strtol(rest, NULL, 10);
            if (number > 0 && g_hash_table_contains(own_files, GSIZE_TO_POINTER(file)))
                current = number;
        }
        g_array_append_val(lines, current);
    }
    return lines;
}

/* Blanks the preprocessor's line markers, and gives each line its place in the source. */
static char *follow_line_markers(Source *source, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *own_file = NULL; /* The first marker names it. */
    GString *assembly = g_string_new(NULL);
    int current = 0;
    bool is_own = true;
    source->source_lines = g_array_new(false, false, sizeof(int));
    g_array_append_val(source->source_lines, current);
    while (next_line(&text, line)) {
        g_array_append_val(source->source_lines, current);
        current += is_own;
        if (matches("^# \\d+ \".*\"[ \\d]*$", line->str)) {
            const char *file = strchr(line->str, '"');
            own_file = own_file ? own_file : g_strndup(file, strrchr(file, '"') - file + 1);
            is_own = g_str_has_prefix(file, own_file);
            current = is_own ? (int)strtol(line->str + 1, NULL, 10) : current;
            g_string_truncate(line, 0);
        }
        g_string_append_printf(assembly, "%s\n", line->str);
    }
    return g_string_free(assembly, false);
}

/* The messages list every name that it knows, so they can be longer than matches() allows. */
static bool refuses_cpu(const char *messages)
{
    g_autofree char *first = g_strndup(messages, MIN(strcspn(messages, "\n"), 500));
    return matches("unknown (target )?CPU|invalid arch name|(bad|unknown|unsupported|unrecognized|"
                   "invalid) .*-m(arch|cpu|tune)",
                   first);
}

/* gcc for x86 says this when it is given the flag of another architecture. */
static bool is_for_x86_only(const char *messages)
{
    return matches("-mcpu=\\S* is deprecated", messages) &&
           matches("bad value .*-mtune=", messages);
}

/* For the failures that are not the source's fault. */
static const char *advice_on(Language language, const char *compiler, const char *messages)
{
    if ((refuses_cpu(messages) && !strstr(compiler, "lang")) || is_for_x86_only(messages))
        return language == LANGUAGE_FORTRAN ? "\nWith compiler = flang-22, every CPU is known."
                                            : "\nInstall clang-22, which knows every CPU.";
    if (strstr(messages, "annot open module file") || strstr(messages, "annot parse module file"))
        return "\nList the module's source before this file, or add -I and the folder of its .mod "
               "file to cflags.";
    if (strstr(messages, "unresolved import") || strstr(messages, "failed to resolve"))
        return "\nFor a file that is part of a crate, run `cargo rustc --release -- --emit=asm` "
               "and "
               "give the .s file that it writes.";
    if (matches("'(bits|gnu|asm)/[^']*' file not found", messages))
        return "\nThe C library's headers for this target are missing. For <stdint.h>, <stddef.h> "
               "and <limits.h>,\nadd -ffreestanding -fbuiltin to cflags. For the rest, install "
               "them and add their --sysroot,\nsuch as libc6-dev-arm64-cross and "
               "--sysroot=/usr/aarch64-linux-gnu.";
    return "";
}

static const char *cause_of(const char *messages)
{
    if (is_for_x86_only(messages))
        return "the compiler makes code only for x86; name a cross compiler";
    if (refuses_cpu(messages))
        return "the compiler does not know this CPU for this target; name one that it knows with "
               "-march or -mcpu in cflags";
    if (strstr(messages, "error in backend") || strstr(messages, "internal compiler error"))
        return "the compiler itself fails on this code for this CPU; try another CPU or compiler";
    return "does not compile; correct it, or compiler and cflags";
}

static void report_failure(const Source *source, char **command, const char *messages,
                           GError **error)
{
    const char *advice = advice_on(source->language, command[0], messages);
    const char *cause = cause_of(messages);
    g_autofree char *joined = g_strjoinv(" ", command);
    g_autofree char *shown = terminal_text(joined);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = 0; i < MAX_MESSAGE_LINES && next_line(&messages, line); i++) {
        g_autofree char *safe = terminal_text(line->str);
        g_string_append_printf(text, "\n%s", safe);
    }
    g_string_append(text, advice);
    fail(error, ERROR_USAGE, "%s: %s\n%s%s", source->path, cause, shown, text->str);
}

/* GLib forks if it has to change the folder or close files, and so runs a host program's fork
 * handlers. We can change the folder ourselves, since loading has its process to itself. */
static bool run_in_folder(const char *folder, char **command, char **output, char **messages,
                          int *status, GError **error)
{
    bool moves = folder && !g_str_equal(folder, ".");
    int home = moves ? open(".", O_PATH | O_CLOEXEC) : -1;
    if (moves && chdir(folder) != 0) {
        close(home);
        return fail(error, ERROR_JOB, "%s: %s", folder, g_strerror(errno));
    }
    bool ran =
        g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                     NULL, NULL, output, messages, status, error);
    if (home >= 0) {
        if (fchdir(home) != 0 && ran)
            ran = fail(error, ERROR_JOB, "the working folder: %s", g_strerror(errno));
        close(home);
    }
    return ran;
}

typedef struct {
    GPtrArray *command;
    char *output;
    char *messages;
    int status;
} Outcome;

static void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->command, g_ptr_array_unref);
    g_clear_pointer(&outcome->output, g_free);
    g_clear_pointer(&outcome->messages, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* Fails only if the compiler does not start. */
static bool run_compiler(const Compilation *compilation, Outcome *outcome, GError **error)
{
    const Source *source = compilation->source;
    outcome_clear(outcome);
    outcome->command = compiler_command(compilation, error);
    g_autoptr(GError) problem = NULL;
    return outcome->command &&
           (run_in_folder(compilation->options->directory, (char **)outcome->command->pdata,
                          &outcome->output, &outcome->messages, &outcome->status, &problem) ||
            fail(error, ERROR_USAGE, "%s: %s; install that compiler or name another", source->path,
                 problem->message));
}

/* Most systems have one compiler for Fortran or Rust, and it is often older than the CPU. So is
 * the gcc that a variant sets against clang. */
static bool retry_for_older_cpu(Compilation *compilation, Outcome *outcome, GError **error)
{
    const Source *source = compilation->source;
    bool is_rival = compilation->variant && !strstr(outcome->command->pdata[0], "clang");
    bool is_unknown =
        source->language == LANGUAGE_RUST
            ? target_is(source->target, "X86") && strstr(outcome->messages, UNKNOWN_TO_LLVM)
            : (source->language == LANGUAGE_FORTRAN || is_rival) && refuses_cpu(outcome->messages);
    if (!outcome->status || !is_unknown)
        return true;
    compilation->cpu_flag = generic_cpu_flag(source->target);
    if (!compilation->cpu_flag)
        return true;
    if (!run_compiler(compilation, outcome, error))
        return false;
    if (!outcome->status)
        note(source->notes, 0, "%s does not know %s, so this is compiled for %s",
             (char *)outcome->command->pdata[0], target_machine(source->target)->cpu,
             strchr(compilation->cpu_flag, '=') + 1);
    return true;
}

static void note_ignored_cpu(const Source *source, const char *bytes, const char *messages)
{
    static const char ATTRIBUTE[] = "\"target-cpu\"=\"";
    const char *cpu = target_machine(source->target)->cpu;
    if (strstr(messages, UNKNOWN_TO_LLVM))
        note(source->notes, 0, "the compiler does not know %s, so its code is for a generic CPU",
             cpu);
    const char *attribute = source->language == LANGUAGE_IR ? strstr(bytes, ATTRIBUTE) : NULL;
    const char *start = attribute ? attribute + strlen(ATTRIBUTE) : cpu;
    g_autofree char *own = g_strndup(start, strcspn(start, "\"\n"));
    g_autofree char *shown = excerpt_text(own);
    if (!g_str_equal(own, cpu))
        note(source->notes, 0,
             "its target-cpu attribute makes this code for %s; delete that and target-features to "
             "compile it for %s",
             shown, cpu);
}

/* Text that is in no file, or that was saved with a byte-order mark or odd blanks, which llc and
 * the preprocessor do not take, is compiled from a clean copy. */
static char *input_for(const Source *source, const char *bytes, size_t length, GError **error)
{
    bool is_text = source->language == LANGUAGE_IR && !is_binary(bytes, length);
    if (!is_text && g_file_test(source->path, G_FILE_TEST_IS_REGULAR))
        return g_strdup(source->path);
    if (source->language != LANGUAGE_IR && source->language != LANGUAGE_PREPROCESSED)
        return g_strdup(source->path);
    g_autofree char *text = text_from_bytes(bytes, length, source->path, error);
    if (text && g_str_equal(text, bytes) && g_file_test(source->path, G_FILE_TEST_IS_REGULAR))
        return g_strdup(source->path);
    const char *folder = text ? scratch_folder(source->scratch, error) : NULL;
    if (!folder)
        return NULL;
    g_autofree char *base = g_path_get_basename(source->path);
    g_autofree char *copy = g_build_filename(folder, base, NULL);
    return g_file_set_contents(copy, text, -1, error) ? g_steal_pointer(&copy) : NULL;
}

char *compile_source(Source *source, const char *bytes, size_t length, const LoadOptions *options,
                     const Variant *variant, GError **error)
{
    /* Before version 1.72, rustc cannot write to standard output. */
    bool is_rust = source->language == LANGUAGE_RUST;
    if ((is_rust || source->language == LANGUAGE_FORTRAN) &&
        !scratch_folder(source->scratch, error))
        return NULL;
    g_autofree char *input = input_for(source, bytes, length, error);
    g_autofree char *output =
        is_rust ? g_build_filename(source->scratch->folder, "rust.s", NULL) : g_strdup("-");
    Compilation compilation = {source, options, variant, input, output, source->scratch->folder,
                               NULL};
    g_auto(Outcome) outcome = {0};
    if (!input)
        return NULL;
    bool is_guess =
        source->language == LANGUAGE_PREPROCESSED && !matches("\\.(S|sx)$", source->path);
    /* To an assembler the directives are comments, which only a conditional makes wrong. */
    bool is_optional = is_guess && !strstr(bytes, "endif");
    bool ran = run_compiler(&compilation, &outcome, is_optional ? NULL : error) &&
               retry_for_older_cpu(&compilation, &outcome, error);
    if (is_optional && (!ran || outcome.status != 0)) {
        note(source->notes, 0, "it cannot be preprocessed, so its # lines count as comments");
        return text_from_bytes(bytes, length, source->path, error);
    }
    if (ran && outcome.status != 0)
        report_failure(source, (char **)outcome.command->pdata, outcome.messages, error);
    if (!ran || outcome.status != 0)
        return NULL;
    note_ignored_cpu(source, bytes, outcome.messages);
    g_autofree char *assembly =
        is_rust ? read_text_file(output, (size_t)MAX_KERNEL_FILE_MIB << 20, error)
                : text_from_bytes(outcome.output, strlen(outcome.output), source->path, error);
    if (!assembly)
        return NULL;
    if (is_guess)
        note(source->notes, 0, "it has directives of C, so it is preprocessed like a .S file");
    if (source->language == LANGUAGE_PREPROCESSED)
        return follow_line_markers(source, assembly);
    source->source_lines = map_lines(source->path, assembly);
    return g_steal_pointer(&assembly);
}
