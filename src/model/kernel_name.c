#include "model/kernel_name.h"

#include <stdbool.h>
#include <string.h>

typedef enum { FIT_WHOLE, FIT_PARTS, FIT_LOOSE_PARTS, FIT_ANY_CASE, FIT_NONE } Fit;

/* Parts lie between these signs, or the ends of the name. */
static bool has_parts(const char *name, const char *word, const char *before, const char *after)
{
    for (const char *at = strstr(name, word); *word && at; at = strstr(at + 1, word))
        if ((at == name || strchr(before, at[-1])) && strchr(after, at[strlen(word)]))
            return true;
    return false;
}

/* "ns::dot:1" for "ns::dot<float>(float*):1". */
static char *without_brackets(const char *name)
{
    GString *bare = g_string_new(NULL);
    for (int depth = 0; *name; name++) {
        depth += *name == '<' || *name == '(';
        if (!depth)
            g_string_append_c(bare, *name);
        depth -= depth && (*name == '>' || *name == ')');
    }
    return g_string_free(bare, false);
}

/* A variant may follow any part: "dot@O3" for "k:dot:1@O3". */
static Fit fit_of_parts(const char *word, const char *name)
{
    const char *variant = strrchr(word, '@');
    bool has_variant = variant && g_str_has_suffix(name, variant);
    g_autofree char *head = g_strndup(word, strlen(word) - (has_variant ? strlen(variant) : 0));
    if (g_pattern_match_simple(word, name) || (has_variant && !*head) ||
        has_parts(name, head, ":", ":@"))
        return FIT_PARTS;
    g_autofree char *bare = without_brackets(name);
    g_autofree char *tail = g_strconcat("*:", word, NULL);
    return has_parts(name, head, ":@/.", ":@.<(") || has_parts(bare, head, ":", ":@.") ||
                   g_pattern_match_simple(tail, name)
               ? FIT_LOOSE_PARTS
               : FIT_NONE;
}

static Fit fit_of(const char *word, const char *name)
{
    Fit fit = g_str_equal(word, name) ? FIT_WHOLE : fit_of_parts(word, name);
    if (fit != FIT_NONE)
        return fit;
    g_autofree char *lower_word = g_ascii_strdown(word, -1);
    g_autofree char *lower_name = g_ascii_strdown(name, -1);
    return fit_of_parts(lower_word, lower_name) == FIT_NONE ? FIT_NONE : FIT_ANY_CASE;
}

GArray *kernels_named(const char *word, const char *const *names, const char *const *symbol_names,
                      int count)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < count; i++)
        if (g_str_equal(word, names[i]))
            return g_array_append_val(found, i);
    Fit best = FIT_ANY_CASE;
    for (int i = 0; i < count; i++) {
        Fit by_symbol = symbol_names ? fit_of(word, symbol_names[i]) : FIT_NONE;
        Fit by_name = fit_of(word, names[i]);
        Fit fit = MIN(by_name, by_symbol);
        if (fit < best)
            g_array_set_size(found, 0);
        best = MIN(best, fit);
        if (fit == best)
            g_array_append_val(found, i);
    }
    return found;
}
