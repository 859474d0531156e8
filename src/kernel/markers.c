/* Regions between the markers of llvm-mca, OSACA and IACA. */
#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

enum { MAX_OPEN_REGIONS = 100 };

typedef enum { FAMILY_LLVM, FAMILY_OSACA, FAMILY_IACA, FAMILIES } Family;

typedef struct {
    Family family;
    bool begins;
    char *name; /* "" if it has none */
    int length; /* in statements */
} Marker;

typedef struct {
    char *name;
    int line;
    int first; /* statements, with the end excluded */
    int end;
    bool has_begin;
} Extent;

typedef struct {
    const Source *source;
    MarkerRules rules;
    GArray *extents;
    GArray *open[FAMILIES];       /* indices of extents */
    GHashTable *closed[FAMILIES]; /* their names */
    bool *is_marker;              /* by statement */
} Scan;

static Extent *extent_at(const Scan *scan, guint index)
{
    return &g_array_index(scan->extents, Extent, index);
}

static bool read_comment(const char *text, MarkerRules rules, Marker *marker)
{
    static const char *const WORDS[] = {"LLVM-MCA-BEGIN", "LLVM-MCA-END", "OSACA-BEGIN",
                                        "OSACA-END"};
    text += strspn(text, rules == MARKERS_ALL ? " \t#;/@*" : " \t");
    for (int i = 0; i < (rules == MARKERS_ALL ? 4 : 2); i++) {
        if (!g_str_has_prefix(text, WORDS[i]))
            continue;
        const char *rest = text + strlen(WORDS[i]);
        /* llvm-mca accepts a name that consists only of blanks. */
        char *name = g_strdup(*skip_blanks(rest) ? skip_blanks(rest) : rest);
        *marker = (Marker){i < 2 ? FAMILY_LLVM : FAMILY_OSACA, i % 2 == 0, name, 1};
        if (rules != MARKERS_STRICT)
            g_strstrip(name);
        return true;
    }
    return false;
}

/* How many statements from the index on hold exactly these bytes, or 0. */
static int statements_holding(const Source *source, int index, const char *bytes)
{
    int count = 0;
    for (size_t left = strlen(bytes); left > 0; count++) {
        if (index + count >= listing_count(source->listing))
            return 0;
        const Statement *next = statement_at(source, index + count);
        if (next->kind == STATEMENT_LABEL || next->kind == STATEMENT_COMMENT)
            continue;
        size_t size = (size_t)next->size;
        if (size == 0 || size > left || memcmp(next->bytes, bytes, size) != 0)
            return 0;
        bytes += size;
        left -= size;
    }
    return count;
}

static const char *iaca_bytes(const Target *target)
{
    return target_is(target, "X86") ? "\x64\x67\x90" : "\xd5\x03\x20\x1f";
}

static const char MSVC_BEGIN[] = "\x65\xc6\x04\x25\x6f\0\0\0\x6f";

/* On x86 the last byte of the move, which is 0, makes a chance match rare enough. */
bool may_hold_marker(const Target *target, const uint8_t *code, size_t size)
{
    const char *bytes = iaca_bytes(target);
    size_t length = strlen(bytes);
    for (size_t i = 1; i + length <= size; i++)
        if (code[i] == (uint8_t)bytes[0] && memcmp(code + i, bytes, length) == 0 &&
            (code[i - 1] == 0 || !target_is(target, "X86")))
            return true;
    for (size_t i = 0; i + sizeof MSVC_BEGIN - 1 <= size; i++)
        if (code[i] == (uint8_t)MSVC_BEGIN[0] &&
            memcmp(code + i, MSVC_BEGIN, sizeof MSVC_BEGIN - 1) == 0)
            return true;
    return false;
}

/* MSVC has no inline assembly for x86-64, so there IACA stores 111 at gs:111, or 222 at gs:222. */
static bool read_msvc_marker(const Source *source, int index, Marker *marker)
{
    g_autofree char *text = listing_print(source->listing, index);
    bool begins = matches("\\$(111|0x6f), %gs:\\1$|gs:\\[(111|0x6f)\\], \\2$", text);
    if (!begins && !matches("\\$(222|-34|-?0x(de|22)), %gs:(222|0xde)$|"
                            "gs:\\[(222|0xde)\\], (222|-34|-?0x(de|22))$",
                            text))
        return false;
    *marker = (Marker){FAMILY_IACA, begins, g_strdup(""), 1};
    return true;
}

/* A move of 111 or 222 to a fixed register, and then some odd bytes. */
static bool read_iaca_marker(const Source *source, int index, Marker *marker)
{
    const char *opcode = statement_at(source, index)->opcode;
    if (g_str_equal(opcode, "MOV8mi"))
        return read_msvc_marker(source, index, marker);
    if (!g_str_has_prefix(opcode, "MOV"))
        return false;
    int length = statements_holding(source, index + 1, iaca_bytes(source->target));
    g_autofree char *text = length ? listing_print(source->listing, index) : NULL;
    if (!text || !matches("\\b(ebx|x1)\\b", text) || !matches("\\b(111|222|0x6f|0xde)\\b", text))
        return false;
    *marker = (Marker){FAMILY_IACA, matches("111|0x6f", text), g_strdup(""), 1 + length};
    return true;
}

static bool read_marker(const Scan *scan, int index, Marker *marker)
{
    const Statement *statement = statement_at(scan->source, index);
    if (statement->kind == STATEMENT_COMMENT)
        return read_comment(statement->text, scan->rules, marker);
    return scan->rules == MARKERS_ALL && statement->kind == STATEMENT_INSTRUCTION &&
           read_iaca_marker(scan->source, index, marker);
}

/* Its place among the family's open regions, or -1. */
static int find_open(const Scan *scan, const Marker *marker)
{
    GArray *open = scan->open[marker->family];
    for (guint i = 0; i < open->len; i++)
        if (strcmp(extent_at(scan, g_array_index(open, guint, i))->name, marker->name) == 0)
            return (int)i;
    return -1;
}

static bool refuse(const Scan *scan, int line, const Marker *marker, const char *problem,
                   GError **error)
{
    g_autofree char *place = place_text(scan->source->path, line);
    g_autofree char *name = excerpt_text(marker->name);
    return fail(error, ERROR_USAGE, "%s: this %s%s%s marker %s", place,
                marker->begins ? "BEGIN" : "END", *name ? " " : "", name, problem);
}

static bool begin_region(Scan *scan, int index, int line, const Marker *marker, GError **error)
{
    if (find_open(scan, marker) >= 0)
        return refuse(
            scan, line, marker,
            "overlaps a region of the same name; end that first, or name them differently", error);
    if (scan->open[marker->family]->len >= MAX_OPEN_REGIONS)
        return refuse(scan, line, marker, "passes the limit of 100 open regions; end some", error);
    Extent extent = {g_strdup(marker->name), line, index, listing_count(scan->source->listing),
                     true};
    g_array_append_val(scan->open[marker->family], scan->extents->len);
    g_array_append_val(scan->extents, extent);
    return true;
}

static bool end_region(Scan *scan, int index, int line, const Marker *marker, GError **error)
{
    GArray *open = scan->open[marker->family];
    GHashTable *closed = scan->closed[marker->family];
    bool is_bare = !*marker->name;
    int place = is_bare && open->len == 1 ? 0 : find_open(scan, marker);
    if (place >= 0) {
        Extent *extent = extent_at(scan, g_array_index(open, guint, place));
        extent->end = index;
        g_hash_table_add(closed, extent->name);
        g_array_remove_index(open, (guint)place);
    } else if (is_bare && scan->extents->len == 0) {
        Extent from_the_top = {g_strdup(""), line, 0, index, false};
        g_hash_table_add(closed, from_the_top.name);
        g_array_append_val(scan->extents, from_the_top);
    } else if (is_bare && open->len > 1) {
        return refuse(scan, line, marker, "could end several regions; give it the name of one",
                      error);
    } else if (scan->rules != MARKERS_STRICT &&
               (is_bare ? scan->extents->len > 0 : g_hash_table_contains(closed, marker->name))) {
        note(scan->source->notes, line, "this END marker is a repeat; the first one counts");
    } else {
        return refuse(scan, line, marker, "ends no open region; check its name", error);
    }
    return true;
}

static bool scan_markers(Scan *scan, GError **error)
{
    for (int i = 0; i < listing_count(scan->source->listing); i++) {
        Marker marker;
        if (!read_marker(scan, i, &marker))
            continue;
        g_autofree char *name = marker.name;
        int line = user_line(scan->source, statement_at(scan->source, i)->line);
        memset(scan->is_marker + i, true, (size_t)marker.length);
        if (!(marker.begins ? begin_region : end_region)(scan, i, line, &marker, error))
            return false;
    }
    for (int family = 0; family < FAMILIES; family++)
        for (guint i = 0; i < scan->open[family]->len; i++)
            note(scan->source->notes,
                 extent_at(scan, g_array_index(scan->open[family], guint, i))->line,
                 "this region has no END marker, so it runs to the end of the file");
    return true;
}

static Fragment *fragment_of(const Scan *scan, const Extent *extent)
{
    Fragment *fragment = fragment_new(g_strdup(extent->name), g_strdup("region"));
    fragment->marked = true;
    fragment->line = extent->line;
    g_ptr_array_add(fragment->labels, g_strdup(extent->name));
    for (int i = extent->first; i < extent->end; i++) {
        const Statement *statement = statement_at(scan->source, i);
        if (statement->kind != STATEMENT_INSTRUCTION || scan->is_marker[i])
            continue;
        if (statement->has_no_location && extent->has_begin && scan->rules != MARKERS_ALL)
            note(scan->source->notes, user_line(scan->source, statement->line),
                 "left out of its region, as llvm-mca leaves out what a pseudo-instruction expands "
                 "to; a sweep keeps it");
        else
            fragment_add(fragment, i);
    }
    return fragment;
}

static bool same_steps(const Fragment *one, const Fragment *other)
{
    guint count = one->steps->len;
    return count > 0 && count == other->steps->len &&
           g_array_index(one->steps, Step, 0).index == g_array_index(other->steps, Step, 0).index;
}

static GPtrArray *fragments_of(const Scan *scan, GError **error)
{
    g_autoptr(GPtrArray) fragments = fragment_array_new();
    int unnamed = 0;
    size_t total = 0;
    for (guint i = 0; i < scan->extents->len; i++) {
        Fragment *fragment = fragment_of(scan, extent_at(scan, i));
        if (scan->rules == MARKERS_ALL && !*fragment->name) {
            /* Code is often marked for two tools at once. */
            if (fragments->len && same_steps(fragment, fragments->pdata[fragments->len - 1])) {
                fragment_free(fragment);
                continue;
            }
            g_free(fragment->name);
            fragment->name = g_strdup_printf("%d", ++unnamed);
        }
        total += fragment->steps->len;
        if (fragment->steps->len) {
            g_ptr_array_add(fragments, fragment);
        } else {
            note(scan->source->notes, fragment->line, "this region has no instructions");
            fragment_free(fragment);
        }
        if (total > MAX_STATEMENTS) {
            fail(error, ERROR_USAGE, "%s: its regions pass the limit of %d instructions in all",
                 scan->source->path, MAX_STATEMENTS);
            return NULL;
        }
    }
    return g_steal_pointer(&fragments);
}

GPtrArray *find_regions(const Source *source, MarkerRules rules, bool *has_markers, GError **error)
{
    Scan scan = {.source = source,
                 .rules = rules,
                 .extents = g_array_new(false, false, sizeof(Extent)),
                 .is_marker = g_new0(bool, listing_count(source->listing))};
    for (int family = 0; family < FAMILIES; family++) {
        scan.open[family] = g_array_new(false, false, sizeof(guint));
        scan.closed[family] = g_hash_table_new(g_str_hash, g_str_equal);
    }
    GPtrArray *fragments = scan_markers(&scan, error) ? fragments_of(&scan, error) : NULL;
    *has_markers = scan.extents->len > 0;

    for (int family = 0; family < FAMILIES; family++) {
        g_array_unref(scan.open[family]);
        g_hash_table_unref(scan.closed[family]);
    }
    for (guint i = 0; i < scan.extents->len; i++)
        g_free(extent_at(&scan, i)->name);
    g_array_unref(scan.extents);
    g_free(scan.is_marker);
    return fragments;
}
