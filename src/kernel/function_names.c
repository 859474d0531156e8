#include "kernel/function_names.h"

#include <stdlib.h>
#include <string.h>

#include "llvm/demangle.h"

enum { LONG_NAME = 80 };

#define OUTLINED                                                                                   \
    "(\\.+|\\s*\\[clone \\.)(_omp_fn|_loopfn|omp_outlined|omp_par\\b|omp_task_entry|extracted\\b|" \
    "DIR\\.OMP)"

static const char LEGACY_RUST[] = "^_?_ZN(.+)17(h[0-9a-f]{16})E(\\..*)?$";
static const char FORTRAN_FILE[] =
    "(?i)(\\w\\.f(or|77|9[05]|0[38]|18)|[a-z]\\w+\\.f)[\"\\x00]|FIRModule";

static const Rewrite SPELLINGS[] = {
    {NULL, "^_?__([a-z]\\w*?)_MOD_(\\w+)", "\\1::\\2"},                    /* gfortran */
    {NULL, "^_?([a-z][a-z\\d_]*?)_mp_([a-z\\d_]+)_(?=$|\\.)", "\\1::\\2"}, /* Intel's */
    {NULL, "^_?_Q(?=[MFP][a-z])(.*)", "\x01\\1"},                          /* flang */
    {NULL, "(?:^\x01|\\G(?!^))([a-z\\d_]*)[MSFP](?=[a-z])", "\\1::"},
    {NULL, "^::", ""},
    {NULL, "^_?j(?:ulia|api\\d)_(.+)_\\d+$", "\\1"},
};

static gboolean unescape_rust(const GMatchInfo *match, GString *result, void *unused)
{
    static const char NAMES[] = "SP@ BP* RF& LT< GT> LP( RP) C,";
    (void)unused;
    g_autofree char *code = g_match_info_fetch(match, 1);
    if (*code == 'u')
        g_string_append_unichar(result, (gunichar)strtoul(code + 1, NULL, 16));
    else
        g_string_append_c(result, strstr(NAMES, code)[strlen(code)]);
    return false;
}

/* Rust's older scheme looks like C++'s: lengths and names, of which the last is a hash. */
static char *legacy_rust_name(const char *symbol)
{
    g_auto(GStrv) parts = groups_of(LEGACY_RUST, symbol);
    if (!parts)
        return NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    for (char *at = parts[1]; *at;) {
        size_t length = strtoul(at, &at, 10);
        if (length == 0 || length > strlen(at))
            return NULL;
        size_t skipped = length > 1 && g_str_has_prefix(at, "_$");
        g_string_append_printf(name, "%.*s::", (int)(length - skipped), at + skipped);
        at += length;
    }
    g_string_replace(name, "..", "::", 0);
    g_string_append_printf(name, "%s%s", parts[2], parts[3] ? parts[3] : "");
    return g_regex_replace_eval(
        regex_of("\\$(SP|BP|RF|LT|GT|LP|RP|C|u[1-9a-f][[:xdigit:]]{1,3})\\$"), name->str, -1, 0, 0,
        unescape_rust, NULL, NULL);
}

static void elide_template_arguments(GString *name)
{
    g_autoptr(GString) brief = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name->str; *at; at++) {
        bool opens = *at == '<' && at > name->str && (depth || !matches("operator<?$", brief->str));
        if (!depth)
            g_string_append_len(brief, opens ? "<...>" : at, opens ? 5 : 1);
        depth += opens - (depth && *at == '>' && at[-1] != '-');
    }
    g_string_assign(name, brief->str);
}

char *readable_name(const char *symbol, NameStyle style)
{
    g_autofree char *plain = legacy_rust_name(symbol);
    if (!plain) {
        g_autofree char *head = g_strndup(symbol, strcspn(symbol, *symbol == '?' ? "" : ".@"));
        g_autofree char *demangled = demangled_name(head, style == NAME_FULL);
        plain = demangled ? g_strconcat(demangled, symbol + strlen(head), NULL) : NULL;
    }
    GString *name = g_string_new(plain ? plain : symbol);
    for (size_t i = 0; !plain && i < G_N_ELEMENTS(SPELLINGS); i++)
        rewrite(name, SPELLINGS[i].pattern, SPELLINGS[i].replacement);
    if (style == NAME_FORTRAN)
        rewrite(name, "^([a-z][a-z\\d_]*)_(?=$|\\.)", "\\1");
    if (style != NAME_FULL && plain && name->len > LONG_NAME)
        elide_template_arguments(name);
    if (style != NAME_FULL)
        rewrite(name,
                plain ? "\\(anonymous namespace\\)::|\\[abi:\\w+\\]|::h[0-9a-f]{16}|\\.llvm\\.\\d+"
                      : "::h[0-9a-f]{16}$",
                "");
    return g_string_free(name, false);
}

void drop_copy_suffix(GString *name)
{
    rewrite(name,
            "(?<=.)(" OUTLINED "|(\\.| \\[clone \\.)((constprop|isra|part|lto_priv|llvm)\\.\\d|"
            "cold(\\.\\d+)?\\]?$)).*",
            "");
}

static bool is_fortran(const Source *source, const GPtrArray *fragments)
{
    bool matters = false;
    for (guint i = 0; i < fragments->len && !matters; i++) {
        const char *function = ((Fragment *)fragments->pdata[i])->function;
        matters = function && matches("^[a-z][a-z\\d_]*_($|\\.)", function);
    }
    if (!matters || source->language != LANGUAGE_NONE)
        return source->language == LANGUAGE_FORTRAN;
    return g_regex_match_full(regex_of(FORTRAN_FILE), source->bytes, (gssize)source->length, 0, 0,
                              NULL, NULL);
}

/* Gives another name, in this style or else the symbol itself, to functions that share one. */
static void tell_apart(GHashTable *names, bool by_symbol)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter each;
    void *symbol = NULL, *name = NULL;
    for (g_hash_table_iter_init(&each, names); g_hash_table_iter_next(&each, &symbol, &name);)
        if (!g_hash_table_add(seen, name))
            g_hash_table_add(shared, g_strdup(name));
    for (g_hash_table_iter_init(&each, names); g_hash_table_iter_next(&each, &symbol, &name);)
        if (g_hash_table_contains(shared, name))
            g_hash_table_iter_replace(&each, by_symbol ? g_strdup(symbol)
                                                       : readable_name(symbol, NAME_FULL));
}

/* clang gave outlined parts no name before version 17. The function that starts one refers to it.
 */
static const char *owner_of(const Source *source, const char *function)
{
    enum { MOST_NESTED = 4 };
    const char *owner = function;
    for (int i = 0; owner && i < MOST_NESTED && matches("^_?\\.omp_", owner); i++)
        owner = listing_referrer(source->listing, owner);
    return owner ? owner : function;
}

/* A function whose loops were outlined only calls the runtime. */
static void mark_wrappers(GPtrArray *fragments)
{
    g_autoptr(GHashTable) parallel = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < fragments->len; i++) {
        const Fragment *fragment = fragments->pdata[i];
        if (fragment->function && !fragment->needs_selection &&
            matches(OUTLINED, fragment->function))
            g_hash_table_add(parallel, fragment->source_name);
    }
    for (guint i = 0; i < fragments->len; i++) {
        Fragment *fragment = fragments->pdata[i];
        fragment->is_wrapper = fragment->needs_selection && !fragment->is_outer &&
                               g_hash_table_contains(parallel, fragment->source_name);
    }
}

/* We ask rustc for dead code, and so also get a copy of each function of its library that it has
 * inlined everywhere. */
static bool is_unused_library_copy(const Source *source, const Fragment *fragment)
{
    if (source->language != LANGUAGE_RUST || fragment->marked || fragment->needs_selection ||
        !matches("^(<((core|std|alloc)::.*|\\w+) as )?(core|std|alloc)::", fragment->source_name))
        return false;
    g_autofree char *symbol = g_regex_escape_string(fragment->function, -1);
    g_autofree char *use = g_strconcat("^(\t([a-z]|\\.set\\b).*|\\S+ = )", symbol, NULL);
    return !g_regex_match_simple(use, source->text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

void name_fragments(const Source *source, GPtrArray *fragments)
{
    NameStyle style = is_fortran(source, fragments) ? NAME_FORTRAN : NAME_SHORT;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < fragments->len; i++) {
        const char *function = ((Fragment *)fragments->pdata[i])->function;
        if (function && !g_hash_table_contains(names, function))
            g_hash_table_insert(names, (void *)function, readable_name(function, style));
    }
    tell_apart(names, false);
    tell_apart(names, true);
    for (guint i = 0; i < fragments->len; i++) {
        Fragment *fragment = fragments->pdata[i];
        if (!fragment->function)
            continue;
        const char *name = g_hash_table_lookup(names, fragment->function);
        fragment->owner = owner_of(source, fragment->function);
        const char *owner_name = g_hash_table_lookup(names, fragment->owner);
        GString *source_name = g_string_new(owner_name ? owner_name : fragment->owner);
        drop_copy_suffix(source_name);
        fragment->source_name = g_string_free(source_name, false);
        fragment->needs_selection |= is_unused_library_copy(source, fragment);
        if (fragment->marked || !fragment->name || g_str_equal(name, fragment->function))
            continue;
        fragment->symbol_name = fragment->name;
        fragment->name = g_strconcat(name, fragment->name + strlen(fragment->function), NULL);
    }
    mark_wrappers(fragments);
}
