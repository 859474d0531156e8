/* `weights` and `work`: lists of "KERNEL NUMBER". */
#include <string.h>

#include "config/study.h"
#include "config/values.h"
#include "support/patterns.h"

typedef struct {
    const char *pattern;
    double factor;
    bool has_stem; /* It matches a name from its start, so it is not tried without the stem. */
    bool is_used;
} Item;

/* A name also stands for the kernels under it: "hot" for "hot:gemm:1" and "hot@O3". */
static void match_name(Patterns *patterns, const char *name, GArray *ids)
{
    g_autofree char *stem = g_strdup(name);
    for (size_t end = strlen(stem); end > 0; end--) {
        if (name[end] && name[end] != ':' && name[end] != '@')
            continue;
        stem[end] = '\0';
        g_autofree char *with_variant = g_strconcat(stem, strrchr(name + end, '@'), NULL);
        patterns_match(patterns, stem, ids);
        patterns_match(patterns, with_variant, ids);
    }
}

/* What follows the file's stem: "gemm:1" of "hot:gemm:1". */
static const char *without_stem(const char *name)
{
    return strchr(name, ':') ? strchr(name, ':') + 1 : name;
}

static void match_kernel(Patterns *patterns, const Kernel *kernel, bool with_stem, GArray *ids)
{
    const char *names[] = {kernel->name, kernel->symbol_name};
    for (size_t i = 0; i < G_N_ELEMENTS(names) && names[i]; i++)
        match_name(patterns, with_stem ? names[i] : without_stem(names[i]), ids);
    for (const char *scope = kernel->name; !with_stem && (scope = strstr(scope, "::"));)
        match_name(patterns, scope += 2, ids);
}

/* A kernel takes the last item with its full name, or else the last that matches. */
static void apply_items(Item *items, int count, const Kernel *const *kernels, int kernel_count,
                        double *factors)
{
    g_autoptr(Patterns) patterns = patterns_new();
    for (int i = 0; i < count; i++)
        patterns_add(patterns, items[i].pattern, i);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int));
    for (int k = 0; k < kernel_count; k++) {
        match_kernel(patterns, kernels[k], true, g_array_set_size(ids, 0));
        for (guint i = 0; i < ids->len; i++)
            items[g_array_index(ids, int, i)].has_stem = true;
    }
    for (int k = 0; k < kernel_count; k++) {
        const char *name = kernels[k]->name;
        match_kernel(patterns, kernels[k], true, g_array_set_size(ids, 0));
        guint with_stem = ids->len;
        match_kernel(patterns, kernels[k], false, ids);
        int best_rank = -1;
        for (guint i = 0; i < ids->len; i++) {
            int id = g_array_index(ids, int, i);
            if (i >= with_stem && items[id].has_stem)
                continue;
            items[id].is_used = true;
            bool is_full_name = g_str_equal(items[id].pattern, name) ||
                                g_strcmp0(items[id].pattern, kernels[k]->symbol_name) == 0;
            int rank = is_full_name ? count + id : id;
            if (rank > best_rank)
                factors[k] = items[id].factor;
            best_rank = MAX(best_rank, rank);
        }
    }
}

static bool fail_on_name(const Entry *entry, const char *pattern, const Kernel *const *kernels,
                         int kernel_count, GError **error)
{
    g_autofree const char **names = g_new(const char *, kernel_count);
    for (int k = 0; k < kernel_count; k++)
        names[k] = kernels[k]->name;
    g_autofree char *advice = spelling_advice(pattern, names, kernel_count, NULL);
    g_autofree char *shown_advice = terminal_text(advice);
    g_autofree char *shown = excerpt_text(pattern);
    return fail_at(error, entry, "no kernel is named '%s'; %s", shown, shown_advice);
}

/* Cuts the number off the item, which leaves the pattern. A number alone is for every kernel. */
static bool split_item(const Entry *entry, char *item, double *factor, GError **error)
{
    g_autofree char *shown = excerpt_text(item);
    char *blank = strrchr(g_strdelimit(item, "\t", ' '), ' ');
    if (!blank && !refuse_decimal_comma(entry->value, error))
        return blame(error, entry);
    bool zero_allowed = g_ascii_strcasecmp(entry->key, "weights") == 0;
    if (!parse_number(blank ? blank : item, factor) || *factor < 0 ||
        (*factor == 0 && !zero_allowed) || (!blank && strchr(entry->value, ',')))
        return fail_at(error, entry,
                       "cannot read '%s'; write a kernel and a positive number, as in "
                       "dot 2, gemm* 0.5",
                       shown);
    if (blank)
        *blank = '\0';
    else
        g_strlcpy(item, "*", 2);
    g_strchomp(item);
    return true;
}

bool read_kernel_factors(const Config *config, const char *key, const Kernel *const *kernels,
                         int kernel_count, double *factors, GError **error)
{
    const Entry *entry = config_entry(config, "kernels", key);
    g_auto(GStrv) texts = entry_items(entry);
    int count = (int)g_strv_length(texts);
    g_autofree Item *items = g_new0(Item, count);
    for (int i = 0; i < count; i++) {
        items[i].pattern = texts[i];
        if (!split_item(entry, texts[i], &items[i].factor, error))
            return false;
    }
    if (count > 0)
        apply_items(items, count, kernels, kernel_count, factors);
    for (int i = 0; i < count; i++)
        if (!items[i].is_used)
            return fail_on_name(entry, items[i].pattern, kernels, kernel_count, error);
    for (int k = 0; k < kernel_count; k++)
        if (factors[k] != 0)
            return true;
    return !entry || fail_at(error, entry, "every weight is 0; give some kernel a weight");
}
