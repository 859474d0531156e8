/* A config as written: known sections and keys with their text, before any CPU is looked at. */
#ifndef MCA_SWEEP_CONFIG_CONFIG_H
#define MCA_SWEEP_CONFIG_CONFIG_H

#include "model/text.h"

typedef struct {
    const char *section; /* in lower case */
    char *key;           /* as written */
    char *value;         /* without its comment; never empty */
    char *origin;        /* "file:line" or "--set section.key" */
    bool overrides;      /* it came from --set */
} Entry;

typedef struct {
    char *path;
    char *text;         /* as given */
    GPtrArray *entries; /* in the order of the file */
    GHashTable *by_key;
} Config;

/* `overrides` is a list of "SECTION.KEY=VALUE" that ends with NULL, or NULL. An empty VALUE
 * removes the key. */
Config *config_read(const char *path, const char *const *overrides, GError **error);
Config *config_parse(const char *text, const char *path, const char *const *overrides,
                     GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* NULL if it is not given. */
const Entry *config_entry(const Config *config, const char *section, const char *key);

/* Whether the entry is in that section and is none of its fixed keys. */
bool entry_is_parameter(const Entry *entry, const char *section);

/* The VARIANT of the key "cflags.VARIANT", or NULL. */
const char *variant_of_key(const char *key);

/* If the text starts with a quote that is closed, what follows the closing one; else NULL. */
const char *quoted_end(const char *text);

/* The value without enclosing quotes. Free with g_free. */
char *entry_string(const Entry *entry);

/* The same for a key, or NULL if it is not given. */
char *config_string(const Config *config, const char *section, const char *key);

/* The value's items, which commas part, without their quotes. Empty if `entry` is NULL. */
GStrv entry_items(const Entry *entry);

/* Appends an item so that entry_items or config_string gives it back. */
void append_item(GString *text, const char *item);

/* A path that the entry holds, as seen from the working directory. Free with g_free. */
char *config_path_of(const Config *config, const Entry *entry, const char *path);

/* The files that the entry's paths and patterns stand for. Each must match at least one. */
GStrv config_files_of(const Config *config, const Entry *entry, GError **error);

/* Sets a usage error, "ORIGIN: ...", and returns false. */
bool fail_at(GError **error, const Entry *entry, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts "ORIGIN: " before an error that is already set, and returns false. */
bool blame(GError **error, const Entry *entry);

#endif
