/* A config as written: known sections and keys with their text, before any CPU is looked at. */
#ifndef MCA_SWEEP_CONFIG_CONFIG_H
#define MCA_SWEEP_CONFIG_CONFIG_H

#include "config/entry.h"

typedef struct {
    char *path;
    bool has_file;      /* if not, `path` is only a name */
    char *text;         /* as given */
    GPtrArray *entries; /* in the order of the file */
    GHashTable *by_key;
    GHashTable *kernel_texts; /* by path, for kernel files that exist only in memory; or NULL */
    GHashTable *overlays;     /* by path, those that config_overlay has read */
} Config;

/* `overrides` is a list of "SECTION.KEY=VALUE" that ends with NULL, or NULL. An empty VALUE
 * removes the key. */
Config *config_read(const char *path, const char *const *overrides, GError **error);
Config *config_parse(const char *text, const char *path, const char *const *overrides,
                     GError **error);

/* A config made of "SECTION.KEY=VALUE" alone, whose errors begin "SECTION.KEY: ". Its paths are
 * relative to the working directory. `name` stands in for the file's in the default output. */
Config *config_of_keys(const char *name, const char *const *keys, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* An overlay that the config names. The config keeps it, so that even a pipe is read only once. */
const Config *config_overlay(const Config *config, const char *path, GError **error);

/* Whether [machine] cpu lists this name. */
bool config_names_cpu(const Config *config, const char *cpu);

/* NULL if it is not given. */
const Entry *config_entry(const Config *config, const char *section, const char *key);

/* "SECTION.KEY" for a key that may lack its section. A parameter's is [machine]. Free with g_free.
 */
char *key_with_section(const char *key);

/* Whether the entry is in that section and is none of its fixed keys. */
bool entry_is_parameter(const Entry *entry, const char *section);

/* The VARIANT of the key "cflags.VARIANT", or NULL. */
const char *variant_of_key(const char *key);

/* The NAME of the key "record.NAME", or NULL. */
const char *recording_of_key(const char *key);

/* Appends a path to [kernels] files, which is made with the origin of `cause` if it is absent. */
bool config_add_file(Config *config, const char *path, const Entry *cause, GError **error);

/* The results file that the config asks for, before any CPU's name goes into it. Free with g_free.
 */
char *config_output(const Config *config);

/* A key's value without enclosing quotes, or NULL if it is not given. Free with g_free. */
char *config_string(const Config *config, const char *section, const char *key);

/* The files that the entry's paths and patterns stand for. Each must match at least one. */
GStrv config_files_of(const Config *config, const Entry *entry, GError **error);

#endif
