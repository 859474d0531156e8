#include "kernel/languages.h"

#include <string.h>

#include "kernel/pastes.h"
#include "support/files.h"

enum { MOST_COMPILERS = 4 };

static const struct {
    const char *files;
    const char *compilers[MOST_COMPILERS + 1]; /* The first that is installed is the default. */
    const char *foreign; /* `compiler` is meant for other files if it is one of these. */
} LANGUAGES[] = {
    [LANGUAGE_C] = {"\\.(c|i|cc|cp|cpp|cxx|c\\+\\+|C|CPP|ii)$",
                    {"clang-22", "clang", "cc"},
                    "(rustc|flang)[^/]*$"},
    [LANGUAGE_FORTRAN] = {"(?i)\\.(f|for|ftn|fpp|f77|f9[05]|f0[38]|f18)$",
                          {"gfortran", "flang-22", "flang", "flang-new"},
                          "(rustc|clang)[^/]*$"},
    [LANGUAGE_RUST] = {"(?i)\\.rs$",
                       {"rustc"},
                       "(cc|\\+\\+|clang|flang|fortran)(-[\\d.]+)?(\\s|$)"},
    [LANGUAGE_IR] = {"(?i)\\.(ll|bc)$",
                     {"clang-22", "llc-22", "clang", "llc"},
                     "(rustc|flang|fortran|gcc|g\\+\\+(?<!clang\\+\\+))[^/]*$"},
    [LANGUAGE_PREPROCESSED] = {NULL, {"clang-22", "clang", "cc"}, "(rustc|flang)[^/]*$"},
};

static bool is_ir(const char *bytes)
{
    return g_str_has_prefix(bytes, "BC\xC0\xDE") || g_str_has_prefix(bytes, "\xDE\xC0\x17\x0B") ||
           (strstr(bytes, "define ") &&
            has_line(bytes, "(?m)^(\\xef\\xbb\\xbf)?[ \\t]*define [^\\n@]*@[^\\n(]+\\(.*\\{\\s*$"));
}

/* In assembly "# if" may well begin a comment, so only whole constructs count. A listing's
 * interleaved source is not to be preprocessed. */
static bool has_directives(const char *path, const char *text)
{
    if (g_str_has_suffix(path, ".S") || g_str_has_suffix(path, ".sx"))
        return strstr(text, "#include") || strstr(text, "#define") || strstr(text, "#if");
    bool has_conditional = strstr(text, "endif") &&
                           has_line(text, "(?m)^[ \\t]*#[ \\t]*endif\\b") &&
                           has_line(text, "(?m)^(\\xef\\xbb\\xbf)?[ \\t]*#[ \\t]*if(n?def)?\\b");
    bool has_macro = (strstr(text, "#define") || strstr(text, "#include")) &&
                     has_line(text, "(?m)^(\\xef\\xbb\\xbf)?[ \\t]*#(define[ \\t]+\\w|include[ "
                                    "\\t]*[<\"][^>\"]+[>\"]\\s*$)");
    return (has_conditional || has_macro) && !looks_like_disassembly(text) && !find_paste(text);
}

Language language_of(const char *path, const char *bytes)
{
    for (Language language = LANGUAGE_C; language < LANGUAGE_PREPROCESSED; language++)
        if (matches(LANGUAGES[language].files, path))
            return language;
    if (is_ir(bytes))
        return LANGUAGE_IR;
    return has_directives(path, bytes) ? LANGUAGE_PREPROCESSED : LANGUAGE_NONE;
}

static bool is_installed(const char *program)
{
    g_autofree char *found = g_find_program_in_path(program);
    return found != NULL;
}

static char *arch_of(const char *triple)
{
    return g_strndup(triple, strcspn(triple, "-"));
}

static bool is_for_host(const Target *target)
{
    g_autofree char *ours = arch_of(host_triple());
    g_autofree char *theirs = arch_of(target_machine(target)->triple);
    return g_str_equal(ours, theirs);
}

/* A gcc compiles for one architecture, and those for the others have a prefix. */
static char *compiler_for(const Target *target, const char *name)
{
    if (is_for_host(target) || !matches("^(gcc|g\\+\\+|gfortran)(-\\d+)?$", name))
        return g_strdup(name);
    g_autofree char *arch = arch_of(target_machine(target)->triple);
    return g_strconcat(arch, "-linux-gnu-", name, NULL);
}

static char *default_compiler(const Source *source)
{
    const char *const *names = LANGUAGES[source->language].compilers;
    g_autofree char *first = compiler_for(source->target, names[0]);
    if (is_installed(first))
        return g_steal_pointer(&first);
    for (names++; *names; names++)
        if (is_installed(*names))
            return g_strdup(*names);
    return g_steal_pointer(&first);
}

/* So that one variant, such as "gcc -O3", serves CPUs of several architectures. */
static void prefer_cross_compiler(GPtrArray *command, const Target *target)
{
    g_autofree char *cross = compiler_for(target, command->pdata[0]);
    if (!is_installed(cross))
        return;
    g_free(command->pdata[0]);
    command->pdata[0] = g_steal_pointer(&cross);
}

/* Quotes group words as in a shell, but nothing is expanded. */
static bool add_words(GPtrArray *words, const char *text, GError **error)
{
    g_auto(GStrv) parts = NULL;
    if (!text || !*skip_blanks(text))
        return true;
    if (!g_shell_parse_argv(text, NULL, &parts, NULL))
        return fail(error, ERROR_USAGE, "cannot split '%s' into words; close its quotes", text);
    for (char **part = parts; *part; part++)
        g_ptr_array_add(words, g_strdup(*part));
    return true;
}

static bool has_word(const GPtrArray *words, const char *pattern)
{
    for (guint i = 0; i < words->len; i++)
        if (matches(pattern, words->pdata[i]))
            return true;
    return false;
}

static void add_features(GPtrArray *command, const Target *target, const char *before,
                         const char *prefix)
{
    g_auto(GStrv) features = g_strsplit(target_features(target), ",", -1);
    for (char **feature = features; *feature; feature++) {
        if (!*g_strstrip(*feature))
            continue;
        add_words(command, before, NULL);
        g_ptr_array_add(command,
                        g_strconcat(prefix, strchr("+-", **feature) ? "" : "+", *feature, NULL));
    }
}

static void aim_at_cpu(GPtrArray *command, const GPtrArray *flags, const Compilation *compilation)
{
    const Target *target = compilation->source->target;
    bool is_clang = has_word(command, "clang[^/]*$");
    if (is_clang || has_word(command, "flang[^/]*$"))
        g_ptr_array_add(command, target_flag(target));
    if (is_clang && target_is(target, "RISCV"))
        add_words(command, "-menable-experimental-extensions", NULL);
    if (has_word(flags, "^-m(arch|cpu)="))
        return;
    g_ptr_array_add(command,
                    compilation->cpu_flag ? g_strdup(compilation->cpu_flag) : cpu_flag(target));
    if (is_clang)
        add_features(command, target, "-Xclang -target-feature -Xclang", "");
}

/* For gcc, clang and the compilers that take their flags. */
static void add_driver_flags(GPtrArray *command, const GPtrArray *flags,
                             const Compilation *compilation)
{
    Language language = compilation->source->language;
    aim_at_cpu(command, flags, compilation);
    add_words(command,
              language == LANGUAGE_PREPROCESSED ? "-E -x assembler-with-cpp" : "-S -O2 -g1", NULL);
    if (language == LANGUAGE_IR)
        add_words(command, "-x ir", NULL);
    /* IR is taken as it stands, as llc takes it, unless the flags ask for optimisation. */
    if (language == LANGUAGE_IR && !has_word(flags, "^-O"))
        add_words(command, "-Xclang -disable-llvm-passes", NULL);
    if (language == LANGUAGE_FORTRAN && !has_word(flags, "^-(J|module)"))
        g_ptr_array_add(command, g_strconcat("-J", compilation->scratch, NULL));
}

static void add_llc_flags(GPtrArray *command, const GPtrArray *flags, const Target *target)
{
    g_ptr_array_add(command, g_strconcat("-mtriple=", target_machine(target)->triple, NULL));
    if (!has_word(flags, "^--?mcpu="))
        g_ptr_array_add(command, g_strconcat("-mcpu=", target_machine(target)->cpu, NULL));
    add_features(command, target, NULL, "-mattr=");
}

/* Without link-dead-code, rustc leaves small functions to the crates that call them. */
static void add_rustc_flags(GPtrArray *command, const GPtrArray *flags,
                            const Compilation *compilation)
{
    const Source *source = compilation->source;
    static const char *const DEFAULTS[][2] = {
        {"--emit=asm -Ccodegen-units=1", "^--emit"}, {"-Copt-level=3", "^-O$|opt-level="},
        {"-Cdebuginfo=1", "^-g$|debuginfo="},        {"-Clink-dead-code", "link-dead-code"},
        {"--crate-type=lib", "^--crate-type"},       {"--edition=2021", "^--edition"},
        {"--cap-lints=allow", "^--cap-lints"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(DEFAULTS); i++)
        if (!has_word(flags, DEFAULTS[i][1]))
            add_words(command, DEFAULTS[i][0], NULL);
    const Machine *machine = target_machine(source->target);
    g_autofree char *arch = arch_of(machine->triple);
    if (!is_for_host(source->target) && !has_word(flags, "^--target"))
        g_ptr_array_add(command, g_strdup_printf("--target=%s%s-unknown-linux-gnu", arch,
                                                 target_is(source->target, "RISCV") ? "gc" : ""));
    const char *cpu = compilation->cpu_flag ? strchr(compilation->cpu_flag, '=') + 1 : machine->cpu;
    g_ptr_array_add(command, g_strconcat("-Ctarget-cpu=", cpu, NULL));
    add_features(command, source->target, NULL, "-Ctarget-feature=");
    g_autofree char *stem = path_stem(source->path);
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    if (!has_word(flags, "^--crate-name"))
        g_ptr_array_add(command, g_strconcat("--crate-name=", stem, NULL));
}

/* With -flto a compiler leaves the making of code to the linker. rustc has its own spelling of
 * the levels. */
static void adapt_flags(GPtrArray *flags, const Source *source)
{
    for (guint i = flags->len; i-- > 0;) {
        char *flag = flags->pdata[i];
        if (matches("^-flto(=|$)", flag)) {
            note(source->notes, 0,
                 "-flto is left out, since no code is made with it until linking");
            g_ptr_array_remove_index(flags, i);
        } else if (source->language == LANGUAGE_RUST && matches("^-O[0-3sz]$", flag)) {
            flags->pdata[i] = g_strconcat("-Copt-level=", flag + strlen("-O"), NULL);
            g_free(flag);
        }
    }
}

GPtrArray *compiler_command(const Compilation *compilation, GError **error)
{
    const Source *source = compilation->source;
    const char *named = compilation->options->compiler;
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(g_free);
    if (!add_words(flags, compilation->options->cflags, error) ||
        !add_words(own, compilation->variant ? compilation->variant->cflags : NULL, error))
        return NULL;
    if (named && matches(LANGUAGES[source->language].foreign, named))
        named = NULL;
    if (own->len && *(char *)own->pdata[0] != '-') /* the variant names its own compiler */
        g_ptr_array_add(command, g_ptr_array_steal_index(own, 0));
    else if (!add_words(command, named, error))
        return NULL;
    if (!command->len)
        g_ptr_array_add(command, default_compiler(source));
    prefer_cross_compiler(command, source->target);
    g_ptr_array_extend_and_steal(flags, g_steal_pointer(&own));
    adapt_flags(flags, source);

    if (source->language == LANGUAGE_RUST)
        add_rustc_flags(command, flags, compilation);
    else if (has_word(command, "(^|/)llc[^/]*$"))
        add_llc_flags(command, flags, source->target);
    else
        add_driver_flags(command, flags, compilation);
    g_ptr_array_extend_and_steal(command, g_steal_pointer(&flags));
    add_words(command, "-o", NULL);
    g_ptr_array_add(command, g_strdup(compilation->output));
    g_ptr_array_add(command, g_canonicalize_filename(compilation->input, NULL));
    g_ptr_array_add(command, NULL);
    return g_steal_pointer(&command);
}
