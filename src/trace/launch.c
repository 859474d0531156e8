#include "trace/launch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "support/text.h"
#include "trace/elf_file.h"

/* Linux's limits on a "#!" line, and on scripts that are run by scripts. */
enum { FIRST_LINE_BYTES = 256, MOST_SCRIPTS = 4 };

static char *find_program(const char *name, GError **error)
{
    char *path = g_find_program_in_path(name);
    if (path)
        return path;
    g_autofree char *shown = terminal_text(name);
    bool is_file = g_file_test(name, G_FILE_TEST_IS_REGULAR);
    if (!strchr(name, '/') && is_file)
        fail(error, ERROR_USAGE, "%s: not found in PATH; for the file here, write ./%s", shown,
             shown);
    else if (!strchr(name, '/'))
        fail(error, ERROR_USAGE, "%s: not found in PATH", shown);
    else if (is_file)
        fail(error, ERROR_USAGE, "%s: not executable; see chmod +x", shown);
    else
        fail(error, ERROR_USAGE, "%s: %s", shown,
             g_strerror(g_file_test(name, G_FILE_TEST_IS_DIR) ? EISDIR : ENOENT));
    return NULL;
}

static bool read_first_line(const char *path, char line[FIRST_LINE_BYTES], GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(error, ERROR_USAGE, "%s: %s", path, g_strerror(errno));
    if (!fgets(line, FIRST_LINE_BYTES, file))
        *line = '\0';
    fclose(file);
    return true;
}

/* The interpreter and its arguments. `env` would start it by exec, which ends a recording, so the
 * usual uses of `env` are seen through. */
static char **interpreter_words(char *line)
{
    char *interpreter = g_strstrip(line);
    char *argument = interpreter + strcspn(interpreter, " \t");
    if (*argument)
        *argument++ = '\0';
    g_strchug(argument);
    if (g_str_has_suffix(interpreter, "/env")) {
        char **words = NULL;
        if (g_shell_parse_argv(argument + (g_str_has_prefix(argument, "-S") ? 2 : 0), NULL, &words,
                               NULL) &&
            *words[0] != '-' && !strchr(words[0], '='))
            return words;
        g_strfreev(words);
    }
    return g_strdupv((char *[]){interpreter, *argument ? argument : NULL, NULL});
}

static bool find_elf_file(Launch *launch, GError **error)
{
    GPtrArray *arguments = launch->arguments;
    launch->program = find_program(arguments->pdata[0], error);
    for (int depth = 0; launch->program; depth++) {
        char line[FIRST_LINE_BYTES];
        if (!read_first_line(launch->program, line, error))
            return false;
        if (!g_str_has_prefix(line, "#!"))
            return true;
        g_autofree char *script = g_steal_pointer(&launch->program);
        if (depth == MOST_SCRIPTS)
            return fail(error, ERROR_USAGE, "%s: too many scripts name a script in #!", script);
        if (!strchr(arguments->pdata[0], '/')) {
            g_ptr_array_remove_index(arguments, 0);
            g_ptr_array_insert(arguments, 0, g_strdup(script));
        }
        g_auto(GStrv) words = interpreter_words(line + 2);
        for (int i = 0; words[i]; i++)
            g_ptr_array_insert(arguments, i, g_strdup(words[i]));
        launch->program = find_program(words[0], error);
        if (!launch->program)
            g_prefix_error(error, "%s: its #! line names ", script);
    }
    return false;
}

static bool has_loader(const char *root, const char *loader)
{
    g_autofree char *path = g_build_filename(root, loader, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool find_sysroot(Launch *launch, const ElfFile *elf, const char *chosen, GError **error)
{
    g_autofree char *loader = elf_interpreter(elf);
    chosen = chosen ? chosen : g_getenv("QEMU_LD_PREFIX");
    if (chosen)
        launch->sysroot = g_canonicalize_filename(chosen, NULL);
    else if (loader && !has_loader("/", loader))
        launch->sysroot = g_strdup_printf("/usr/%s-linux-gnu", launch->arch->name);
    if (!loader || !launch->sysroot || has_loader(launch->sysroot, loader) ||
        has_loader("/", loader))
        return true;
    g_autofree char *shown = terminal_text(loader);
    return fail(error, ERROR_USAGE,
                "%s: needs %s, which is neither here nor under %s; name the folder of its "
                "libraries with --sysroot, install them (Debian: %s), or link it with -static",
                launch->program, shown, launch->sysroot, launch->arch->libc_package);
}

static bool find_qemu(Launch *launch, const char *chosen, GError **error)
{
    if (chosen)
        return (launch->qemu = find_program(chosen, error));
    g_autofree char *usual = g_strconcat("qemu-", launch->arch->name, NULL);
    g_autofree char *condas = g_strconcat("qemu-execve-", launch->arch->name, NULL);
    return (launch->qemu = g_find_program_in_path(usual)) ||
           (launch->qemu = g_find_program_in_path(condas)) ||
           fail(error, ERROR_JOB,
                "recording needs QEMU, and %s is not in PATH; install it (Debian: qemu-user, not "
                "qemu-user-static), or name it with --qemu",
                usual);
}

static bool inspect_program(Launch *launch, const char *sysroot, GError **error)
{
    g_autoptr(ElfFile) elf = elf_open(launch->program);
    launch->arch = elf ? arch_of_elf_machine(elf_header(elf)->e_machine) : NULL;
    if (!launch->arch || (elf_header(elf)->e_type != ET_EXEC && elf_header(elf)->e_type != ET_DYN))
        return fail(error, ERROR_USAGE,
                    "%s: neither a 64-bit Linux program for x86-64, AArch64 or RISC-V, nor a "
                    "script that begins with #!",
                    launch->program);
    return find_sysroot(launch, elf, sysroot, error);
}

Launch *launch_new(char *const *command, const char *qemu, const char *sysroot, GError **error)
{
    if (sysroot && !g_file_test(sysroot, G_FILE_TEST_IS_DIR)) {
        fail(error, ERROR_USAGE, "--sysroot %s: no such folder", sysroot);
        return NULL;
    }
    g_autoptr(Launch) launch = g_new0(Launch, 1);
    launch->arguments = g_ptr_array_new_with_free_func(g_free);
    for (; *command; command++)
        g_ptr_array_add(launch->arguments, g_strdup(*command));
    bool found = find_elf_file(launch, error) && inspect_program(launch, sysroot, error) &&
                 find_qemu(launch, qemu, error);
    return found ? g_steal_pointer(&launch) : NULL;
}

void launch_free(Launch *launch)
{
    g_free(launch->qemu);
    g_free(launch->program);
    g_free(launch->sysroot);
    g_ptr_array_unref(launch->arguments);
    g_free(launch);
}

static void add_option(GStrvBuilder *words, const char *name, const char *value)
{
    g_strv_builder_add(words, name);
    g_strv_builder_add(words, value);
}

char **launch_command(const Launch *launch, const char *plugin, int ring_id)
{
    g_autoptr(GString) option = g_string_new(plugin);
    g_string_replace(option, ",", ",,", 0);
    g_string_prepend(option, "file=");
    g_string_append_printf(option, ",ring=%d", ring_id);

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, launch->qemu);
    add_option(words, "-plugin", option->str);
    if (!g_getenv("QEMU_CPU"))
        add_option(words, "-cpu", launch->arch->qemu_cpu);
    if (!g_getenv("QEMU_RAND_SEED"))
        add_option(words, "-seed", "1");
    if (launch->sysroot)
        add_option(words, "-L", launch->sysroot);
    add_option(words, "-0", launch->arguments->pdata[0]);
    g_strv_builder_add(words, launch->program);
    for (guint i = 1; i < launch->arguments->len; i++)
        g_strv_builder_add(words, launch->arguments->pdata[i]);
    return g_strv_builder_end(words);
}
