/* Reads INI lines into entries, and refuses sections and keys that mean nothing. */
#include "config/config.h"

#include <string.h>

#include "model/parameter.h"

enum { MOST_KEYS = 14, MAX_ENTRIES = 10000 };

typedef struct {
    const char *name;
    bool takes_parameters;
    const char *keys[MOST_KEYS];
} Section;

static const Section SECTIONS[] = {
    {"machine", true, {"cpu", "triple", "features", "model", "overlay", "new_ports"}},
    {"kernels",
     false,
     {"files", "iterations", "windows", "hot_loops", "syntax", "select", "exclude", "compiler",
      "cflags", "weights", "work"}},
    {"sweep", true, {NULL}},
    {"derive", true, {NULL}},
    {"design", false, {"method", "samples", "seed", "sequence", "points", "where"}},
    {"points", true, {NULL}},
    {"goal", false, {"max_loss", "applies_to", "cost"}},
    {"output", false, {"file", "statistics", "curves", "topdown"}},
    {"fit", false, {"measurements", "parameters", "holdout", "seed", "harness"}},
};

typedef struct {
    Config *config;
    const Section *section;
    Entry *last;    /* which the next line may continue */
    GString *value; /* of `last`, so far */
} Parser;

static void entry_free(void *pointer)
{
    Entry *entry = pointer;
    g_free(entry->key);
    g_free(entry->value);
    g_free(entry->origin);
    g_free(entry);
}

static const Section *find_section(const char *name, const Entry *place, GError **error)
{
    const char *names[G_N_ELEMENTS(SECTIONS)];
    for (size_t i = 0; i < G_N_ELEMENTS(SECTIONS); i++) {
        names[i] = SECTIONS[i].name;
        if (g_ascii_strcasecmp(name, names[i]) == 0)
            return &SECTIONS[i];
    }
    g_autofree char *shown = excerpt_text(name);
    g_autofree char *advice = spelling_advice(name, names, G_N_ELEMENTS(names), NULL);
    fail_at(error, place, "unknown section [%s]; %s", shown, advice);
    return NULL;
}

static bool has_key(const Section *section, const char *key)
{
    for (const char *const *known = section->keys; *known; known++)
        if (g_ascii_strcasecmp(key, *known) == 0 ||
            (strcmp(*known, "cflags") == 0 && variant_of_key(key)) ||
            (strcmp(*known, "files") == 0 && recording_of_key(key)))
            return true;
    return false;
}

static const char *after_prefix(const char *key, const char *prefix)
{
    size_t length = strlen(prefix);
    return g_ascii_strncasecmp(key, prefix, length) == 0 && key[length] ? key + length : NULL;
}

const char *variant_of_key(const char *key)
{
    return after_prefix(key, "cflags.");
}

const char *recording_of_key(const char *key)
{
    return after_prefix(key, "record.");
}

char *key_with_section(const char *key)
{
    for (const Section *section = SECTIONS; section < SECTIONS + G_N_ELEMENTS(SECTIONS);
         section++) {
        size_t length = strlen(section->name);
        if (g_ascii_strncasecmp(key, section->name, length) == 0 && key[length] == '.')
            return g_strdup(key);
        if (has_key(section, key))
            return g_strconcat(section->name, ".", key, NULL);
    }
    /* A misspelt key goes where the error can name the right spelling. */
    for (const Section *section = SECTIONS; section < SECTIONS + G_N_ELEMENTS(SECTIONS); section++)
        if (nearest_spelling(key, section->keys, g_strv_length((char **)section->keys)))
            return g_strconcat(section->name, ".", key, NULL);
    return g_strconcat("machine.", key, NULL);
}

bool entry_is_parameter(const Entry *entry, const char *section)
{
    return strcmp(entry->section, section) == 0 &&
           !has_key(find_section(section, entry, NULL), entry->key);
}

static bool names_a_parameter(const char *key)
{
    for (ParameterKind kind = 0; kind < PARAMETER_KINDS; kind++)
        if (g_ascii_strcasecmp(key, PARAMETER_TABLE[kind].name) == 0)
            return true;
    return false;
}

static bool check_key(const Section *section, const Entry *entry, GError **error)
{
    if (has_key(section, entry->key))
        return true;
    g_autofree char *shown = excerpt_text(entry->key);
    for (size_t i = 0; i < G_N_ELEMENTS(SECTIONS); i++)
        if (has_key(&SECTIONS[i], entry->key))
            return fail_at(error, entry, "'%s' is not a key of [%s]; move it to [%s]", shown,
                           section->name, SECTIONS[i].name);
    size_t count = g_strv_length((char **)section->keys);
    if (section->takes_parameters &&
        (names_a_parameter(entry->key) || !nearest_spelling(entry->key, section->keys, count)))
        return true;
    g_autofree char *advice = spelling_advice(entry->key, section->keys, count, NULL);
    return fail_at(error, entry, "unknown key '%s' in [%s]; %s", shown, section->name, advice);
}

static guint hash_entry(gconstpointer entry)
{
    guint hash = 0;
    for (const char *at = ((const Entry *)entry)->key; *at; at++)
        hash = hash * 33 + g_ascii_tolower(*at);
    return hash;
}

static gboolean same_key(gconstpointer a, gconstpointer b)
{
    const Entry *left = a;
    const Entry *right = b;
    return strcmp(left->section, right->section) == 0 &&
           g_ascii_strcasecmp(left->key, right->key) == 0;
}

const Entry *config_entry(const Config *config, const char *section, const char *key)
{
    return g_hash_table_lookup(config->by_key, &(Entry){.section = section, .key = (char *)key});
}

char *config_string(const Config *config, const char *section, const char *key)
{
    const Entry *entry = config_entry(config, section, key);
    return entry ? entry_string(entry) : NULL;
}

static Entry *add_entry(Config *config, const Section *section, const Entry *draft, GError **error)
{
    if (!check_key(section, draft, error))
        return NULL;
    Entry *entry = (Entry *)config_entry(config, section->name, draft->key);
    if (entry && !draft->overrides) {
        g_autofree char *shown = excerpt_text(draft->key);
        fail_at(error, draft, "'%s' is repeated in [%s]; keep this line or the one at %s", shown,
                section->name, entry->origin);
        return NULL;
    }
    if (config->entries->len == MAX_ENTRIES) {
        fail_at(error, draft, "more keys than the limit of %d; use wildcards", MAX_ENTRIES);
        return NULL;
    }
    if (!entry) {
        entry = g_new0(Entry, 1);
        entry->section = section->name;
        entry->key = g_strdup(draft->key);
        g_ptr_array_add(config->entries, entry);
        g_hash_table_add(config->by_key, entry);
    }
    g_free(entry->value);
    g_free(entry->origin);
    entry->value = g_strdup(draft->value);
    entry->origin = g_strdup(draft->origin);
    entry->overrides = draft->overrides;
    return entry;
}

bool config_add_file(Config *config, const char *path, const Entry *cause, GError **error)
{
    Entry *files = (Entry *)config_entry(config, "kernels", "files");
    g_autoptr(GString) value = g_string_new(files ? files->value : "");
    g_string_append(value, files ? ", " : "");
    append_item(value, path);
    Entry draft = {.key = "files", .origin = cause->origin};
    files = files ? files : add_entry(config, find_section("kernels", cause, NULL), &draft, error);
    if (files) {
        g_free(files->value);
        files->value = g_strdup(value->str);
    }
    return files != NULL;
}

static bool follows_number(const char *line, const char *at)
{
    const char *start = at;
    while (start > line && strchr("0123456789.%", start[-1]))
        start--;
    return start < at && start > line && strchr("=, \t", start[-1]);
}

/* "96;small" has a comment. "1;2;4", "1; 2" and "c#/a.s" have none, and lose nothing silently. */
static bool starts_comment(const char *line, const char *at)
{
    if (*at != ';' && *at != '#')
        return false;
    if (at == line || g_ascii_isspace(at[-1]) || !at[1])
        return true;
    const char *word = at + 1 + strspn(at + 1, " \t");
    size_t letters = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z);
    bool is_value = g_str_has_prefix(word, "stock") || g_str_has_prefix(word, "unlimited");
    return (word > at + 1 || follows_number(line, at)) && letters > 0 &&
           strchr(" ,:", word[letters]) && !is_value;
}

static void strip_comment(char *line)
{
    for (char *at = line; *at; at++) {
        if (starts_comment(line, at)) {
            *at = '\0';
            return;
        }
        const char *end = at > line && strchr(" \t=,", at[-1]) ? quoted_end(at) : NULL;
        if (end)
            at += end - at - 1;
    }
}

static void end_entry(Parser *parser)
{
    if (!parser->last)
        return;
    g_free(parser->last->value);
    parser->last->value = g_strstrip(g_strdup(parser->value->str));
    parser->last = NULL;
}

static bool continue_entry(Parser *parser, const char *line)
{
    if (!parser->last)
        return false;
    GString *value = parser->value;
    const char *ending = value->len ? &value->str[value->len - 1] : ",";
    if (*ending == '\\')
        g_string_truncate(value, value->len - 1);
    else if (*ending != ',' || *line == '[' || strchr(line, '='))
        return false;
    g_string_append_printf(value, " %s", line);
    return true;
}

static bool parse_heading(Parser *parser, char *line, const Entry *place, GError **error)
{
    char *end = strchr(line, ']');
    if (!end || (end[1] && !strchr(";#", end[1])))
        return fail_at(error, place, "a section's name stands alone in brackets, as in [machine]");
    *end = '\0';
    parser->section = find_section(g_strstrip(line + 1), place, error);
    return parser->section != NULL;
}

static bool parse_line(Parser *parser, char *line, Entry *draft, GError **error)
{
    if (strstr(line, "\uFFFD"))
        return fail_at(error, draft, "this line is not UTF-8; save the file as UTF-8");
    if (continue_entry(parser, line))
        return true;
    end_entry(parser);
    if (*line == '[')
        return parse_heading(parser, line, draft, error);
    size_t key_length = strcspn(line, "=:");
    if (key_length == 0 || !line[key_length] || !parser->section) {
        g_autofree char *shown = excerpt_text(line);
        return fail_at(error, draft,
                       parser->section ? "'%s' is not KEY = VALUE; a list goes on to the next line "
                                         "after a comma, and a comment starts with ';'"
                                       : "'%s' comes before any section; a config starts with one, "
                                         "such as [machine]",
                       shown);
    }
    line[key_length] = '\0';
    g_string_assign(parser->value, g_strstrip(line + key_length + 1));
    draft->key = g_strstrip(line);
    parser->last = add_entry(parser->config, parser->section, draft, error);
    return parser->last != NULL;
}

static bool parse_lines(Config *config, GError **error)
{
    g_autoptr(GString) text = g_string_new(config->text);
    /* Word processors curl quotes. Each is three bytes long, and so is what replaces it. */
    for (char *at = text->str; (at = strchr(at, '\xE2')); at++)
        if (strncmp(at, "\u201C", 3) == 0 || strncmp(at, "\u201D", 3) == 0)
            memcpy(at, at[2] == '\x9C' ? "  \"" : "\"  ", 3);
    g_autoptr(GString) value = g_string_new(NULL);
    Parser parser = {.config = config, .value = value};
    char *rest = text->str;
    for (int number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        strip_comment(line);
        if (!*g_strstrip(line))
            continue;
        g_autofree char *origin = g_strdup_printf("%s:%d", config->path, number);
        if (!parse_line(&parser, line, &(Entry){.origin = origin}, error))
            return false;
    }
    end_entry(&parser);
    return true;
}

static bool apply_override(Config *config, const char *option, const char *override, GError **error)
{
    g_autofree char *name = g_strndup(override, strcspn(override, "="));
    g_autofree char *shown = excerpt_text(name);
    g_autofree char *origin = g_strconcat(option, shown, NULL);
    Entry draft = {.origin = origin, .overrides = true};
    const char *equals = strchr(override, '=');
    char *dot = strchr(name, '.');
    if (!equals || !dot || !dot[1])
        return fail_at(error, &draft, "not SECTION.KEY=VALUE; write, say, machine.rob_size=96");
    *dot = '\0';
    g_autofree char *value = g_strstrip(g_strdelimit(g_strdup(equals + 1), "\r\n", ' '));
    draft.key = g_strstrip(dot + 1);
    draft.value = value;
    const Section *section = find_section(g_strstrip(name), &draft, error);
    return section && add_entry(config, section, &draft, error);
}

/* A key with no value is as good as absent, unless a parameter's value was forgotten. */
static bool drop_empty_entries(Config *config, GError **error)
{
    for (guint i = config->entries->len; i-- > 0;) {
        Entry *entry = config->entries->pdata[i];
        for (size_t end = strlen(entry->value); end > 0 && strchr(", \t", entry->value[end - 1]);)
            entry->value[--end] = '\0';
        if (*entry->value)
            continue;
        if (!entry->overrides && entry_is_parameter(entry, entry->section)) {
            g_autofree char *shown = excerpt_text(entry->key);
            return fail_at(error, entry, "'%s' has no value; give one or delete the line", shown);
        }
        if (variant_of_key(entry->key) && !entry->overrides) {
            g_free(entry->value);
            entry->value = g_strdup("\"\"");
        } else {
            g_hash_table_remove(config->by_key, entry);
            g_ptr_array_remove_index(config->entries, i);
        }
    }
    return true;
}

static Config *config_new(const char *text, const char *path, bool has_file,
                          const char *const *overrides, GError **error)
{
    g_autoptr(Config) config = g_new0(Config, 1);
    config->path = g_strdup(path);
    config->has_file = has_file;
    config->text = g_strdup(text);
    config->entries = g_ptr_array_new_with_free_func(entry_free);
    config->by_key = g_hash_table_new(hash_entry, same_key);
    config->overlays =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)config_free);
    if (!parse_lines(config, error))
        return NULL;
    for (; overrides && *overrides; overrides++)
        if (!apply_override(config, has_file ? "--set " : "", *overrides, error))
            return NULL;
    return drop_empty_entries(config, error) ? g_steal_pointer(&config) : NULL;
}

Config *config_parse(const char *text, const char *path, const char *const *overrides,
                     GError **error)
{
    return config_new(text, path, true, overrides, error);
}

Config *config_of_keys(const char *name, const char *const *keys, GError **error)
{
    return config_new("", name, false, keys, error);
}

Config *config_read(const char *path, const char *const *overrides, GError **error)
{
    g_autofree char *text = read_text_file(path, MAX_TEXT_BYTES, error);
    return text ? config_parse(text, path, overrides, error) : NULL;
}

const Config *config_overlay(const Config *config, const char *path, GError **error)
{
    Config *overlay = g_hash_table_lookup(config->overlays, path);
    if (!overlay && (overlay = config_read(path, NULL, error)))
        g_hash_table_insert(config->overlays, overlay->path, overlay);
    return overlay;
}

bool config_names_cpu(const Config *config, const char *cpu)
{
    g_auto(GStrv) cpus = entry_items(config_entry(config, "machine", "cpu"));
    for (char **named = cpus; *named; named++)
        if (g_ascii_strcasecmp(*named, cpu) == 0)
            return true;
    return false;
}

void config_free(Config *config)
{
    if (!config)
        return;
    g_free(config->path);
    g_free(config->text);
    g_hash_table_unref(config->by_key);
    g_hash_table_unref(config->overlays);
    g_clear_pointer(&config->kernel_texts, g_hash_table_unref);
    g_ptr_array_unref(config->entries);
    g_free(config);
}
