/* `weights` and `work`: lists of "KERNEL NUMBER". */
#include <string.h>

#include "config/study.h"
#include "config/values.h"

/* A name also stands for the kernels under it: "hot" for "hot:gemm:1" and "hot@O3". */
static bool names_kernel(const char *pattern, const char *name)
{
    g_autofree char *stem = g_strdup(name);
    for (size_t end = strlen(stem); end > 0; end--) {
        if (name[end] && name[end] != ':' && name[end] != '@')
            continue;
        stem[end] = '\0';
        g_autofree char *with_variant = g_strconcat(stem, strrchr(name + end, '@'), NULL);
        if (g_pattern_match_simple(pattern, stem) || g_pattern_match_simple(pattern, with_variant))
            return true;
    }
    return false;
}

/* What follows the file's stem: "gemm:1" of "hot:gemm:1". */
static const char *without_stem(const char *name)
{
    return strchr(name, ':') ? strchr(name, ':') + 1 : name;
}

static bool names_any(const char *pattern, const Kernel *const *kernels, int kernel_count)
{
    for (int k = 0; k < kernel_count; k++)
        if (names_kernel(pattern, kernels[k]->name))
            return true;
    return false;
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
    g_auto(GStrv) items = entry_items(entry);
    g_autofree bool *named_exactly = g_new0(bool, kernel_count);
    for (char **item = items; *item; item++) {
        double factor = 0;
        if (!split_item(entry, *item, &factor, error))
            return false;
        bool used = false;
        bool has_stem = names_any(*item, kernels, kernel_count);
        for (int k = 0; k < kernel_count; k++) {
            const char *name = kernels[k]->name;
            bool exact = strcmp(*item, name) == 0;
            if (!names_kernel(*item, has_stem ? name : without_stem(name)))
                continue;
            used = true;
            if (exact || !named_exactly[k])
                factors[k] = factor;
            named_exactly[k] |= exact;
        }
        if (!used)
            return fail_on_name(entry, *item, kernels, kernel_count, error);
    }
    for (int k = 0; k < kernel_count; k++)
        if (factors[k] != 0)
            return true;
    return !entry || fail_at(error, entry, "every weight is 0; give some kernel a weight");
}
