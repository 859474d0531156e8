#include "kernel/name_search.h"

#include <string.h>

#include "kernel/function_names.h"

enum { MAX_PARSED_NAME = 2000 };

void name_search_clear(NameSearch *search)
{
    g_array_unref(search->ids);
}

static const char *found_text(const NameSearch *search, guint index)
{
    return search->words->pdata[g_array_index(search->ids, int, index)];
}

void match_name(NameSearch *search, const char *name)
{
    patterns_match(search->patterns, name, search->ids);
}

void match_exactly(NameSearch *search, char *name)
{
    guint before = search->ids->len;
    match_name(search, name);
    for (guint i = search->ids->len; i-- > before;)
        if (strcmp(found_text(search, i), name) != 0)
            g_array_remove_index_fast(search->ids, i);
    g_free(name);
}

void match_scopes(NameSearch *search, const char *name)
{
    match_name(search, name);
    for (const char *scope = strstr(name, "::"); scope; scope = strstr(scope + 1, "::"))
        match_name(search, scope + 2);
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        if (g_ascii_isalpha(dot[1]))
            match_exactly(search, g_strdup(dot + 1));
}

/* Fortran ignores letter case, and its compilers write lower case. */
static void match_fortran(NameSearch *search, const char *name)
{
    NameSearch lower = *search;
    lower.patterns = search->lower_patterns;
    match_scopes(&lower, name);
}

/* A function also goes by its name in the source: "dot" for "_dot", "_Z3dotPKfS0_i", gcc's copy
 * "dot.isra.0" and a listing's "dot@@V2". */
static void match_function(NameSearch *search, const char *stem, const char *function)
{
    match_name(search, function);
    if (function[0] == '_')
        match_name(search, function + 1);
    match_exactly(search, g_strconcat(stem, ":", function, NULL));
    g_autoptr(GString) bare = g_string_new(function);
    if (strchr(function, '@') && function[0] != '?')
        rewrite(bare, "@@?(?!plt$)[A-Za-z][\\w.]*$", "");
    g_autofree char *brief = readable_name(bare->str, NAME_SHORT);
    bool is_fortran = matches("_MOD_|_mp_|^_?_Q[MFP]", bare->str);
    g_autofree char *full = readable_name(bare->str, NAME_FULL);
    match_name(search, brief);
    match_exactly(search, g_strdup(full));
    match_exactly(search, g_strconcat(stem, ":", brief, NULL));
    drop_copy_suffix(g_string_assign(bare, brief));
    match_scopes(search, bare->str);

    drop_copy_suffix(g_string_assign(bare, strlen(full) < MAX_PARSED_NAME ? full : brief));
    rewrite(bare, "^<(?:impl )?(?|(.+?) as .*|.* for (.+)|(.+))>::(?=\\w)",
            "\\1::"); /* Rust's methods */
    rewrite(bare, "\\(anonymous namespace\\)::|\\[abi:\\w+\\]|(?:::)?(<(?:[^<>]++|(?1))*>)", "");
    rewrite(bare, "(?<!operator)(?<=[^.])\\(.*|::\\{.*|::h[0-9a-f]{16}$", "");
    const char *name = strrchr(bare->str, ' ') ? strrchr(bare->str, ' ') + 1 : bare->str;
    (is_fortran ? match_fortran : match_scopes)(search, name);
}

void match_symbol(NameSearch *search, const char *stem, const Symbol *symbol)
{
    match_function(search, stem, symbol->name);
    if (symbol->version)
        match_exactly(search, g_strconcat(symbol->name, "@", symbol->version, NULL));
    if (symbol->version && !symbol->is_old)
        match_exactly(search, g_strconcat(symbol->name, "@@", symbol->version, NULL));
}

static void match_names(NameSearch *search, const Fragment *fragment, const KernelNames *names)
{
    const char *all[] = {names->name, names->symbol_name, fragment->name, fragment->symbol_name};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i])
            match_name(search, all[i]);
    const char *scope = fragment->marked ? NULL : fragment->name;
    while (scope && (scope = strstr(scope, "::")))
        match_exactly(search, g_strdup(scope += 2));
}

/* No wildcard stands for the word "outer". The label is that of the loop's first instruction. */
static void match_outer_loop(NameSearch *search, const Fragment *fragment, const KernelNames *names)
{
    match_names(search, fragment, names);
    match_name(search, strstr(fragment->name, ":outer") ? g_strrstr(fragment->name, "outer") : "");
    for (guint i = search->ids->len; i-- > 0;)
        if (!matches("(^|:)outer[\\d?*]+(@.*)?$", found_text(search, i)))
            g_array_remove_index_fast(search->ids, i);
    match_exactly(search, g_strdup(strrchr(fragment->origin, ' ') + 1));
}

static bool has_label(const Source *source, const char *name)
{
    for (int i = 0; i < listing_count(source->listing); i++)
        if (statement_at(source, i)->kind == STATEMENT_LABEL &&
            g_str_equal(statement_at(source, i)->text, name))
            return true;
    return false;
}

void match_underscored(NameSearch *search, const Source *source, const char *function)
{
    g_autoptr(GString) name = g_string_new(function);
    drop_copy_suffix(name);
    if (!matches("^[a-z][a-z\\d_]*_$", name->str))
        return;
    guint before = search->ids->len;
    match_fortran(search, g_string_truncate(name, name->len - 1)->str);
    if (search->ids->len > before && source && has_label(source, name->str))
        g_array_set_size(search->ids, before);
}

void match_fragment(NameSearch *search, const Source *source, const Fragment *fragment,
                    const Symbol *symbols, const KernelNames *names)
{
    const char *stem = names->stem;
    bool is_choosy = !search->excludes;
    if (is_choosy && fragment->is_outer) {
        match_outer_loop(search, fragment, names);
        return;
    }
    if (is_choosy && fragment->is_wrapper) {
        match_exactly(search, g_strdup(names->name));
        match_exactly(search, g_strdup(names->symbol_name ? names->symbol_name : names->name));
        return;
    }
    match_names(search, fragment, names);
    if (!fragment->needs_selection)
        match_exactly(search, g_strdup(stem));
    for (guint i = 0; i < fragment->labels->len; i++)
        match_name(search, fragment->labels->pdata[i]);
    if (!fragment->function ||
        (fragment->needs_selection && matches("\\.cold\\b", fragment->function)))
        return;
    match_underscored(search, source, fragment->owner);
    if (fragment->owner != fragment->function || !symbols->name)
        match_function(search, stem, fragment->owner);
    match_name(search, fragment->function);
    for (; symbols->name; symbols++)
        match_symbol(search, stem, symbols);
}
