/* The files that a config names. */
#include <glob.h>
#include <string.h>

#include "config/config.h"
#include "support/files.h"
#include "support/order.h"

static char *path_from(const char *directory, const char *path)
{
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    if (g_path_is_absolute(path) || strcmp(directory, ".") == 0)
        return g_strdup(path);
    return g_build_filename(directory, path, NULL);
}

char *config_output(const Config *config)
{
    g_autofree char *name = config_string(config, "output", "file");
    g_autofree char *stem = path_stem(config->path);
    return name ? path_from(".", name) : g_strdup_printf("results/%s.h5", stem);
}

/* A path that the entry holds, as seen from the working directory. */
static char *config_path_of(const Config *config, const Entry *entry, const char *path)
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

static char *advice_on_missing(const Config *config, const char *item, const char *path)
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
                           config->has_file
                               ? "paths are relative to the config, and commas part them"
                               : "paths are relative to the working directory");
}

static bool add_files(const Config *config, const Entry *entry, const char *item, GPtrArray *files,
                      GError **error)
{
    if (config->kernel_texts && g_hash_table_contains(config->kernel_texts, item)) {
        g_ptr_array_add(files, g_strdup(item));
        return true;
    }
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
    g_autofree char *advice = advice_on_missing(config, item, path);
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
