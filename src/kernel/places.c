#include "kernel/places.h"

#include <stdlib.h>
#include <string.h>

#include "llvm/debug_lines.h"

/* How objdump -l, perf, go, cargo asm, Julia and clang's comments name a line. */
static const char MENTION[] =
    "([\\w.+-]+\\.(?i:[chm]|cc|[ch]pp|[ch]xx|hh|inl|inc|f|for|f\\d\\d|rs|go|"
    "jl|zig|swift|d|cu)) ?: ?(\\d+)";

struct Place {
    char *file; /* its base name; NULL for an address */
    int line;
    uint64_t address;
    GArray *ranges; /* of CodeRange */
};

Place *place_new(const char *word)
{
    g_auto(GStrv) parts = groups_of("^(?:.*/)?([^/:*?]+\\.[A-Za-z][\\w+]*):([1-9]\\d{0,8})$", word);
    if (!parts && !matches("^0[xX][[:xdigit:]]{1,16}$", word))
        return NULL;
    Place *place = g_new0(Place, 1);
    place->file = parts ? g_strdup(parts[1]) : NULL;
    place->line = parts ? (int)strtol(parts[2], NULL, 10) : 0;
    place->address = parts ? 0 : g_ascii_strtoull(word, NULL, 16);
    place->ranges = g_array_new(false, false, sizeof(CodeRange));
    return place;
}

void place_free(Place *place)
{
    g_free(place->file);
    g_array_unref(place->ranges);
    g_free(place);
}

void place_enter_file(Place *place, const char *bytes, size_t length)
{
    g_array_set_size(place->ranges, 0);
    CodeRange address = {ANY_SECTION, place->address, place->address + 1};
    if (!place->file)
        g_array_append_val(place->ranges, address);
    else if (is_binary(bytes, length))
        find_line_ranges(bytes, length, place->file, place->line, place->ranges);
}

static bool overlaps(const Place *place, int section, uint64_t address, size_t size)
{
    for (guint i = 0; i < place->ranges->len; i++) {
        const CodeRange *range = &g_array_index(place->ranges, CodeRange, i);
        if (range->start < address + size && address < range->end && range->start < range->end &&
            (section == ANY_SECTION || range->section == ANY_SECTION || range->section == section))
            return true;
    }
    return false;
}

bool place_is_within(const Place *place, uint64_t address, size_t size)
{
    return overlaps(place, ANY_SECTION, address, size);
}

static bool is_own_file(const Place *place, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    return g_str_equal(base, place->file);
}

/* Sets `is_named` if the text names the place, and returns whether it names any. */
static bool read_mentions(const Place *place, const char *text, bool *is_named)
{
    g_autoptr(GMatchInfo) match = NULL;
    bool names_any = strchr(text, ':') && matches(MENTION, text);
    if (names_any)
        g_regex_match(regex_of(MENTION), text, 0, &match);
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        *is_named |=
            g_str_equal(parts[1], place->file) && strtol(parts[2], NULL, 10) == place->line;
    }
    return names_any;
}

/* For each line of the text, from 1, whether it comes from the place. */
static GByteArray *lines_from(const Place *place, const char *text)
{
    GByteArray *marks = g_byte_array_append(g_byte_array_new(), &(guint8){0}, 1);
    g_autoptr(GHashTable) own_files = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    bool is_current = false;
    while (next_line(&text, line)) {
        g_auto(GStrv) loc = groups_of("^\\s*\\.loc\\s+(\\d+)\\s+(\\d+)", line->str);
        if (declares_file(line->str, place->file))
            g_hash_table_add(
                own_files,
                GSIZE_TO_POINTER(strtoul(strstr(line->str, ".file") + strlen(".file"), NULL, 10)));
        bool is_named =
            loc && g_hash_table_contains(own_files, GSIZE_TO_POINTER(strtoul(loc[1], NULL, 10))) &&
            strtol(loc[2], NULL, 10) == place->line;
        /* Julia opens a box for what is inlined into the line before. */
        if (read_mentions(place, line->str, &is_named) || loc)
            is_current = is_named || (is_current && strstr(line->str, "│┌"));
        g_byte_array_append(marks, &(guint8){is_current}, 1);
    }
    return marks;
}

/* By statement. A listing that was assembled keeps its addresses as labels. */
static bool *statements_of(const Place *place, const Source *source)
{
    int count = listing_count(source->listing);
    bool *is_there = g_new0(bool, count + 1);
    g_autoptr(GByteArray) marks =
        place->file && source->text ? lines_from(place, source->text) : NULL;
    bool is_itself =
        place->file && is_own_file(place, source->path) &&
        (source->language == LANGUAGE_NONE || source->language == LANGUAGE_PREPROCESSED);
    g_autofree char *ending = g_strdup_printf("_%" G_GINT64_MODIFIER "x", place->address);
    for (int i = 0; i < count; i++) {
        const Statement *own = statement_at(source, i);
        if (own->kind == STATEMENT_LABEL && !place->file && source->form != FORM_ASSEMBLY)
            is_there[i + 1] = own->is_local && g_str_has_suffix(own->text, ending);
        else if (own->kind == STATEMENT_LABEL)
            is_there[i + 1] = is_itself && user_line(source, own->line) == place->line;
        is_there[i] = is_there[i] || (is_itself && user_line(source, own->line) == place->line) ||
                      (marks && own->line < (int)marks->len && marks->data[own->line]) ||
                      (source->form != FORM_ASSEMBLY && own->size &&
                       overlaps(place, own->section, own->address, (size_t)own->size));
    }
    return is_there;
}

static bool holds(const Fragment *fragment, const bool *is_there)
{
    for (guint i = 0; fragment->body && i < fragment->body->len; i++)
        if (is_there[g_array_index(fragment->body, int, i)])
            return true;
    for (guint i = 0; i < fragment->steps->len; i++)
        if (is_there[g_array_index(fragment->steps, Step, i).index])
            return true;
    return false;
}

/* An inner loop's own line is in the loop around it too, where it is set up. */
static int height_of(const Fragment *fragment)
{
    return fragment->needs_selection && !fragment->is_outer ? G_MAXINT : fragment->height;
}

void place_find_fragments(const Place *place, const Source *source, const GPtrArray *fragments,
                          GHashTable *found)
{
    g_autofree bool *is_there = statements_of(place, source);
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    int least = G_MAXINT;
    for (guint i = 0; i < fragments->len; i++) {
        Fragment *fragment = fragments->pdata[i];
        if (fragment->is_wrapper || !holds(fragment, is_there))
            continue;
        g_ptr_array_add(holders, fragment);
        least = MIN(least, height_of(fragment));
    }
    for (guint i = 0; i < holders->len; i++)
        if (height_of(holders->pdata[i]) == least)
            g_hash_table_add(found, holders->pdata[i]);
}
