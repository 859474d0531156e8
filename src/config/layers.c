#include "config/layers.h"

#include <sys/stat.h>

#include "config/machine_files.h"

enum { MAX_OVERLAY_FILES = 32 };

const char *const MODEL_NAMES[MODEL_COUNT] = {"llvm", "hardware"};

typedef struct {
    GPtrArray *configs;
    const Machine *stock;
    GPtrArray *warnings;
    int files_read;
    const GSList *open_files; /* the overlays being read, innermost first */
} Reader;

bool parse_model(const char *text, Model *model, GError **error)
{
    if (!text)
        return true;
    for (Model known = 0; known < MODEL_COUNT; known++) {
        if (g_ascii_strcasecmp(text, MODEL_NAMES[known]) == 0) {
            *model = known;
            return true;
        }
    }
    g_autofree char *shown = excerpt_text(text);
    return fail(error, ERROR_USAGE, "model cannot be '%s'; give llvm or hardware", shown);
}

/* A file for this CPU may build on one for another. */
static void warn_of_other_cpu(const Reader *reader, const Config *overlay)
{
    const char *cpu = reader->stock->cpu;
    for (const GSList *open = reader->open_files; open; open = open->next)
        if (config_names_cpu(open->data, cpu))
            return;
    const Entry *entry = config_entry(overlay, "machine", "cpu");
    if (!entry)
        return;
    g_autofree char *shown = excerpt_text(entry->value);
    g_ptr_array_add(reader->warnings,
                    g_strdup_printf("%s: this overlay is for %s, and is applied to %s",
                                    entry->origin, shown, cpu));
}

static void warn_if_empty(const Reader *reader, const Config *overlay)
{
    bool sets_something = config_entry(overlay, "machine", "overlay") ||
                          config_entry(overlay, "machine", "model") ||
                          config_entry(overlay, "machine", "new_ports");
    for (guint i = 0; i < overlay->entries->len; i++)
        sets_something |= entry_is_parameter(overlay->entries->pdata[i], "machine");
    if (!sets_something)
        g_ptr_array_add(
            reader->warnings,
            g_strdup_printf("%s: this overlay sets no parameter in [machine]", overlay->path));
}

static bool is_open(const Reader *reader, const char *path)
{
    struct stat one, other;
    for (const GSList *open = reader->open_files; open; open = open->next)
        if (stat(path, &one) == 0 && stat(((const Config *)open->data)->path, &other) == 0 &&
            one.st_dev == other.st_dev && one.st_ino == other.st_ino)
            return true;
    return false;
}

static bool add_config(Reader *reader, const Config *config, GError **error);

static bool add_overlay(Reader *reader, const Config *owner, const char *path, GError **error)
{
    const Config *overlay = config_overlay(owner, path, error);
    if (!overlay)
        return false;
    GSList open_file = {(void *)overlay, (GSList *)reader->open_files};
    reader->open_files = &open_file;
    warn_of_other_cpu(reader, overlay);
    warn_if_empty(reader, overlay);
    bool added = add_config(reader, overlay, error);
    reader->open_files = open_file.next;
    return added;
}

static bool add_config(Reader *reader, const Config *config, GError **error)
{
    const Entry *overlay = config_entry(config, "machine", "overlay");
    g_auto(GStrv) paths = config_files_of(config, overlay, error);
    if (!paths)
        return false;
    for (char **path = paths; *path; path++) {
        if (is_open(reader, *path))
            return fail_at(error, overlay,
                           "overlays go past the limit of %d files, since %s includes itself; take "
                           "it out of this line",
                           MAX_OVERLAY_FILES, *path);
        if (++reader->files_read > MAX_OVERLAY_FILES)
            return fail_at(error, overlay, "overlays go past the limit of %d files; merge some",
                           MAX_OVERLAY_FILES);
        if (!add_overlay(reader, config, *path, error))
            return false;
    }
    g_ptr_array_add(reader->configs, (void *)config);
    return true;
}

static bool choose_model(Layers *layers, GPtrArray *warnings, GError **error)
{
    const Entry *chooser = NULL;
    for (guint i = 0; i < layers->configs->len; i++) {
        const Entry *entry = config_entry(layers->configs->pdata[i], "machine", "model");
        if (!entry)
            continue;
        Model earlier = layers->model;
        g_autofree char *text = entry_string(entry);
        if (!parse_model(text, &layers->model, error))
            return blame(error, entry);
        if (chooser && earlier != layers->model)
            g_ptr_array_add(warnings,
                            g_strdup_printf("%s: this overlay is for model = %s, and is applied to "
                                            "model = %s",
                                            chooser->origin, MODEL_NAMES[earlier], text));
        chooser = entry;
    }
    return true;
}

static bool put_model_first(Layers *layers, const Machine *stock, GPtrArray *warnings,
                            GError **error)
{
    if (!choose_model(layers, warnings, error))
        return false;
    if (layers->model == MODEL_LLVM)
        return true;
    g_autoptr(GPtrArray) given = layers->configs;
    layers->configs = g_ptr_array_new();
    if (!add_machine_files(layers->configs, stock, error))
        return false;
    layers->machine_files = layers->configs->len;
    g_ptr_array_extend(layers->configs, given, NULL, NULL);
    return true;
}

bool layers_of_config(Layers *layers, const Config *config, const GPtrArray *paths,
                      const Machine *stock, GPtrArray *warnings, GError **error)
{
    *layers = (Layers){.configs = g_ptr_array_new()};
    for (guint i = 0; paths && i < paths->len; i++)
        if (!add_overlay(&(Reader){layers->configs, stock, warnings, 1, NULL}, config,
                         paths->pdata[i], error))
            return false;
    return add_config(&(Reader){layers->configs, stock, warnings, 0, NULL}, config, error) &&
           put_model_first(layers, stock, warnings, error);
}

void layers_clear(Layers *layers)
{
    g_clear_pointer(&layers->configs, g_ptr_array_unref);
}

const Entry *layers_entry(const Layers *layers, const char *key)
{
    const Entry *entry = NULL;
    for (guint i = layers->configs->len; !entry && i-- > 0;)
        entry = config_entry(layers->configs->pdata[i], "machine", key);
    return entry;
}
