/* Naming kernels, and picking them by name. */
#include <stdlib.h>
#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ runtime's, which has no C header. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

/* The last `depth` parts of the path. */
static char *tail_of(const char *path, int depth, bool with_extension)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    char *dot = strrchr(whole, '.');
    if (!with_extension && dot && dot > strrchr(whole, '/') + 1)
        *dot = '\0';
    char *start = whole + strlen(whole);
    while (start > whole + 1 && (start[-1] != '/' || --depth > 0))
        start--;
    return terminal_text(start);
}

static GHashTable *count_names(char **names)
{
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *names; names++) {
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, *names));
        g_hash_table_insert(counts, g_strdup(*names), GINT_TO_POINTER(count + 1));
    }
    return counts;
}

static bool is_shared(GHashTable *counts, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) > 1;
}

/* Files that differ only in their extension keep it; then folders are added until all differ. */
char **distinct_stems(const char *const *paths)
{
    guint count = g_strv_length((char **)paths);
    g_auto(GStrv) bare_paths = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        bare_paths[i] = tail_of(paths[i], G_MAXINT, false);
    g_autoptr(GHashTable) bare_counts = count_names(bare_paths);

    char **stems = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        stems[i] = tail_of(paths[i], 1, is_shared(bare_counts, bare_paths[i]));
    for (int depth = 2, changed = true; changed; depth++) {
        g_autoptr(GHashTable) counts = count_names(stems);
        changed = false;
        for (guint i = 0; i < count; i++) {
            if (!is_shared(counts, stems[i]))
                continue;
            g_autofree char *old = stems[i];
            stems[i] = tail_of(paths[i], depth, is_shared(bare_counts, bare_paths[i]));
            changed = changed || strcmp(old, stems[i]) != 0;
        }
    }
    return stems;
}

/* A function also goes by its name in the source: "dot" for "_dot", "_Z3dotPKfS0_i" and gcc's
 * copy "dot.isra.0". */
static bool function_matches(const char *function, const char *pattern)
{
    if (g_pattern_match_simple(pattern, function) ||
        (function[0] == '_' && g_pattern_match_simple(pattern, function + 1)))
        return true;
    char *demangled = strstr(function, "_Z") ? __cxa_demangle(strstr(function, "_Z"), 0, 0, 0) : 0;
    g_autoptr(GString) bare = g_string_new(demangled ? demangled : function);
    free(demangled);
    rewrite(bare, "\\(anonymous namespace\\)::|\\[abi:\\w+\\]|(<(?:[^<>]++|(?1))*>)", "");
    rewrite(bare, "(?<!operator)\\(.*|(\\.(constprop|isra|part|lto_priv|llvm)\\.\\d+)+$", "");
    const char *name = bare->str;
    const char *qualified = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    g_autofree char *in_any_scope = g_strconcat("*::", pattern, NULL);
    return g_pattern_match_simple(pattern, qualified) ||
           g_pattern_match_simple(in_any_scope, qualified);
}

bool piece_matches(const Piece *piece, const char *stem, const char *name, const char *pattern)
{
    if (g_pattern_match_simple(pattern, name) ||
        (piece->name && g_pattern_match_simple(pattern, piece->name)) ||
        (!piece->needs_selection && strcmp(pattern, stem) == 0))
        return true;
    bool is_cold_part = piece->needs_selection && matches("\\.cold\\b", piece->function);
    if (piece->function && !is_cold_part) {
        g_autofree char *qualified = g_strconcat(stem, ":", piece->function, NULL);
        if (function_matches(piece->function, pattern) || strcmp(pattern, qualified) == 0)
            return true;
    }
    for (guint i = 0; i < piece->labels->len; i++)
        if (g_pattern_match_simple(pattern, piece->labels->pdata[i]))
            return true;
    return false;
}
