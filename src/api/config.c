#include "api/config.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "api/isolation.h"
#include "study/recordings.h"

const char *mca_version(void)
{
    return MCA_SWEEP_VERSION;
}

mca_config *mca_config_new(const char *path)
{
    mca_config *config = g_new(mca_config, 1);
    *config =
        (mca_config){.path = g_strdup(path),
                     .keys = g_ptr_array_new_with_free_func(g_free),
                     .assembly = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     .shortcuts = true};
    return config;
}

void mca_config_free(mca_config *config)
{
    if (!config)
        return;
    g_free(config->path);
    g_ptr_array_unref(config->keys);
    g_hash_table_unref(config->assembly);
    g_free(config);
}

/* Returns the place of the key's "SECTION.KEY=VALUE", which is empty at first. */
static char **find_key(mca_config *config, const char *key)
{
    g_autofree char *name = key_with_section(key);
    g_autofree char *start = g_strconcat(name, "=", NULL);
    guint i = 0;
    while (i < config->keys->len &&
           g_ascii_strncasecmp(config->keys->pdata[i], start, strlen(start)) != 0)
        i++;
    if (i == config->keys->len)
        g_ptr_array_add(config->keys, g_steal_pointer(&start));
    return (char **)&config->keys->pdata[i];
}

void mca_config_set(mca_config *config, const char *key, const char *value)
{
    char **place = find_key(config, key);
    g_autofree char *before = *place;
    *place = g_strdup_printf("%.*s=%s", (int)strcspn(before, "="), before, value ? value : "");
}

void mca_config_add(mca_config *config, const char *key, const char *item)
{
    char **place = find_key(config, key);
    GString *text = g_string_new(*place);
    if (strchr(*place, '=')[1])
        g_string_append(text, ", ");
    append_item(text, item);
    g_free(*place);
    *place = g_string_free(text, FALSE);
}

void mca_config_add_assembly(mca_config *config, const char *name, const char *text)
{
    char *path = g_strconcat(name, ".s", NULL);
    mca_config_add(config, "files", path);
    g_hash_table_replace(config->assembly, path, g_strdup(text));
}

void mca_config_set_threads(mca_config *config, int threads)
{
    config->threads = threads;
}

void mca_config_set_shortcuts(mca_config *config, bool shortcuts)
{
    config->shortcuts = shortcuts;
}

static Config *read_config(const mca_config *given, GError **error)
{
    g_autofree const char **keys = g_new0(const char *, given->keys->len + 1);
    for (guint i = 0; i < given->keys->len; i++)
        keys[i] = given->keys->pdata[i];
    Config *config =
        given->path ? config_read(given->path, keys, error) : config_of_keys("study", keys, error);
    if (config)
        config->kernel_texts = g_hash_table_ref(given->assembly);
    return config;
}

/* The library is in lib/, and the command is beside that in a build and in bin/ once installed. */
static char *find_program(void)
{
    static const char anchor = 0;
    Dl_info library = {.dli_fname = ""};
    dladdr(&anchor, &library);
    g_autofree char *file = realpath(library.dli_fname, NULL);
    g_autofree char *folder = g_path_get_dirname(file ? file : ".");
    g_autofree char *built = g_build_filename(folder, "..", "mca-sweep", NULL);
    return g_file_test(built, G_FILE_TEST_IS_REGULAR)
               ? g_steal_pointer(&built)
               : g_build_filename(folder, "..", "bin", "mca-sweep", NULL);
}

static bool load_kernels_of(void *pointer, GError **error)
{
    LoadedConfig *loaded = pointer;
    g_autofree char *program = find_program();
    if (!provide_recordings(loaded->config, &loaded->request, program, NULL, error))
        return false;
    loaded->studies = load_studies(loaded->config, NULL, error);
    return loaded->studies != NULL;
}

bool load_config(const mca_config *given, LoadedConfig *loaded, GError **error)
{
    if (given->threads < 0 || given->threads > MAX_THREADS)
        return fail(error, ERROR_USAGE, "threads: out of range; use 1 to %d", MAX_THREADS);
    loaded->threads = given->threads ? given->threads : MIN(omp_get_max_threads(), MAX_THREADS);
    loaded->config = read_config(given, error);
    return loaded->config && run_isolated(load_kernels_of, loaded, error);
}

void loaded_config_clear(LoadedConfig *loaded)
{
    g_clear_pointer(&loaded->studies, g_ptr_array_unref);
    g_clear_pointer(&loaded->config, config_free);
}
