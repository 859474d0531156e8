/* What an entry's text stands for: a string, a list or files. */
#include "config/config.h"

#include <glob.h>
#include <string.h>

#include "model/order.h"

bool fail_at(GError **error, const Entry *entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(SWEEP_ERROR, ERROR_USAGE, format, arguments));
    va_end(arguments);
    return blame(error, entry);
}

bool blame(GError **error, const Entry *entry)
{
    g_prefix_error(error, "%s: ", entry->origin);
    return false;
}

const char *quoted_end(const char *text)
{
    if (*text != '"' && *text != '\'')
        return NULL;
    const char *close = strchr(text + 1, *text);
    while (close && close[1] == *text)
        close = strchr(close + 2, *text);
    return close ? close + 1 : NULL;
}

static void append_unquoted(GString *out, const char *quoted, const char *end)
{
    for (const char *at = quoted + 1; at < end - 1; at += *at == *quoted ? 2 : 1)
        g_string_append_c(out, *at);
}

char *entry_string(const Entry *entry)
{
    const char *end = quoted_end(entry->value);
    if (!end || *end)
        return g_strdup(entry->value);
    GString *text = g_string_new(NULL);
    append_unquoted(text, entry->value, end);
    return g_string_free(text, FALSE);
}

char *config_string(const Config *config, const char *section, const char *key)
{
    const Entry *entry = config_entry(config, section, key);
    return entry ? entry_string(entry) : NULL;
}

GStrv entry_items(const Entry *entry)
{
    GPtrArray *items = g_ptr_array_new();
    const char *at = entry ? entry->value : "";
    while (*(at += strspn(at, ", \t"))) {
        GString *item = g_string_new(NULL);
        const char *end = quoted_end(at);
        if (end) {
            append_unquoted(item, at, end);
            at = end;
        }
        size_t length = strcspn(at, ",");
        g_string_append_len(item, at, (gssize)length);
        at += length;
        g_ptr_array_add(items, g_strchomp(g_string_free(item, FALSE)));
    }
    g_ptr_array_add(items, NULL);
    return (GStrv)g_ptr_array_free(items, FALSE);
}

void append_item(GString *text, const char *item)
{
    if (*item && *item != ' ' && !strpbrk(item, ",;#\"'\\")) {
        g_string_append(text, item);
        return;
    }
    g_string_append_c(text, '"');
    for (const char *at = item; *at; at++) {
        if (*at == '"')
            g_string_append_c(text, '"');
        g_string_append_c(text, *at);
    }
    g_string_append_c(text, '"');
}

static char *path_from(const char *directory, const char *path)
{
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    if (g_path_is_absolute(path) || strcmp(directory, ".") == 0)
        return g_strdup(path);
    return g_build_filename(directory, path, NULL);
}

char *config_path_of(const Config *config, const Entry *entry, const char *path)
{
    g_autofree char *directory = g_path_get_dirname(config->path);
    char *beside = path_from(directory, path);
    /* On the command line, the shell completes names from the working directory. */
    if (entry->overrides && !g_file_test(beside, G_FILE_TEST_EXISTS) &&
        g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_free(beside);
        return g_strdup(path);
    }
    return beside;
}

static bool add_matches(const char *directory, const char *pattern, GPtrArray *files)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    for (const char *at = directory; *at; at++)
        g_string_append_printf(literal, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    g_autofree char *whole = path_from(literal->str, pattern);
    glob_t found = {0};
    guint before = files->len;
    if (glob(whole, GLOB_MARK | GLOB_NOSORT, NULL, &found) == 0) {
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_strings);
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (!g_str_has_suffix(found.gl_pathv[i], "/"))
                g_ptr_array_add(files, g_strdup(found.gl_pathv[i]));
    }
    globfree(&found);
    return files->len > before;
}

static char *advice_on_missing(const char *item, const char *path)
{
    if (strchr(item, '\\'))
        return g_strdup("part folders with '/'");
    if (strchr(item, ','))
        return g_strdup("quote each path of a list by itself");
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *other; listing && (other = g_dir_read_name(listing));)
        g_ptr_array_add(names, terminal_text(other));
    g_ptr_array_sort(names, compare_strings);
    return spelling_advice(name, (const char *const *)names->pdata, names->len,
                           "paths are relative to the config, and commas part them");
}

static bool add_files(const Config *config, const Entry *entry, const char *item, GPtrArray *files,
                      GError **error)
{
    g_autofree char *path = config_path_of(config, entry, item);
    g_autofree char *shown = terminal_text(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail_at(error, entry, "'%s' is a folder; name its files, as in FOLDER/*.s", shown);
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_ptr_array_add(files, g_steal_pointer(&path));
        return true;
    }
    g_autofree char *directory = g_path_get_dirname(config->path);
    if (add_matches(directory, item, files) || (entry->overrides && add_matches(".", item, files)))
        return true;
    g_autofree char *advice = advice_on_missing(item, path);
    return fail_at(error, entry, "%s '%s'; %s",
                   strpbrk(item, "*?[") ? "no file matches" : "no such file", shown, advice);
}

GStrv config_files_of(const Config *config, const Entry *entry, GError **error)
{
    g_auto(GStrv) items = entry_items(entry);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (char **item = items; *item; item++)
        if (!add_files(config, entry, *item, files, error))
            return NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GStrvBuilder) distinct = g_strv_builder_new();
    for (guint i = 0; i < files->len; i++)
        if (g_hash_table_add(seen, g_canonicalize_filename(files->pdata[i], NULL)))
            g_strv_builder_add(distinct, files->pdata[i]);
    return g_strv_builder_end(distinct);
}
