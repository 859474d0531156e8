#include "kernel/selection.h"

#include <string.h>

#include "kernel/function_names.h"
#include "kernel/name_search.h"
#include "kernel/places.h"

enum { NO_LIST = -1, MAX_VERSIONS_SHOWN = 24 };

typedef struct {
    char *text;
    int list;     /* the word that it is a part of, or NO_LIST */
    bool is_list; /* Its parts follow it. */
    bool is_dropped;
    bool has_picked;
    bool has_picked_current; /* something other than an old version of a symbol */
    char *ifunc;             /* what there is to say of the first IFUNC that it matched */
    Place *place;            /* or NULL */
    GHashTable *at_place;    /* the fragments of the current source that are there */
} Word;

struct Selection {
    GArray *words;
    GPtrArray *texts;         /* those of the words, which own them */
    Patterns *patterns;       /* Their ids are indices of words. */
    Patterns *loop_patterns;  /* the same without a loop's number at their end */
    Patterns *lower_patterns; /* the same in lower case, for Fortran */
    GPtrArray *selectable;    /* names to suggest for a word that matches nothing */
    GArray *places;           /* indices of the words that are places */
    bool excludes;
};

static Word *word_at(const Selection *selection, guint index)
{
    return &g_array_index(selection->words, Word, index);
}

static void word_clear(void *word)
{
    g_free(((Word *)word)->text);
    g_free(((Word *)word)->ifunc);
    g_clear_pointer(&((Word *)word)->place, place_free);
    g_clear_pointer(&((Word *)word)->at_place, g_hash_table_unref);
}

static void add_word(Selection *selection, char *text, int list)
{
    int id = (int)selection->words->len;
    g_array_append_vals(selection->words, &(Word){.text = text, .list = list}, 1);
    g_ptr_array_add(selection->texts, text);
    patterns_add(selection->patterns, text, id);
    Word *word = word_at(selection, id);
    word->place = place_new(text);
    if (word->place) {
        word->at_place = g_hash_table_new(NULL, NULL);
        g_array_append_val(selection->places, id);
    }
    g_autofree char *lower = g_ascii_strdown(text, -1);
    patterns_add(selection->lower_patterns, lower, id);
    g_autoptr(GString) function = g_string_new(text);
    rewrite(function, "(:(outer)?[\\d?*]*)+$|(?<=\\*)[\\d?]+$", "");
    patterns_add(selection->loop_patterns, function->str, id);
}

/* The commas in a C++ name are inside brackets, and so do not separate words. */
static void add_parts(Selection *selection, const char *text)
{
    int list = (int)selection->words->len - 1;
    int depth = 0;
    for (const char *at = text, *start = text; at == text || at[-1]; at++) {
        depth += (*at == '<' || *at == '(') - (depth > 0 && (*at == '>' || *at == ')'));
        if (*at ? *at != ',' || depth > 0 : start == text)
            continue;
        g_autofree char *part = g_strstrip(g_strndup(start, (gsize)(at - start)));
        start = at + 1;
        if (*part) {
            word_at(selection, list)->is_list = true;
            add_word(selection, g_steal_pointer(&part), list);
        }
    }
}

Selection *selection_new(const char *const *words, bool excludes)
{
    if (!words || !*words)
        return NULL;
    Selection *selection = g_new(Selection, 1);
    *selection = (Selection){g_array_new(false, false, sizeof(Word)),
                             g_ptr_array_new(),
                             patterns_new(),
                             patterns_new(),
                             patterns_new(),
                             g_ptr_array_new_with_free_func(g_free),
                             g_array_new(false, false, sizeof(int)),
                             excludes};
    g_array_set_clear_func(selection->words, word_clear);
    for (; *words; words++) {
        add_word(selection, g_strdup(*words), NO_LIST);
        add_parts(selection, *words);
    }
    return selection;
}

void selection_free(Selection *selection)
{
    g_array_unref(selection->words);
    g_ptr_array_unref(selection->texts);
    patterns_free(selection->patterns);
    patterns_free(selection->loop_patterns);
    patterns_free(selection->lower_patterns);
    g_ptr_array_unref(selection->selectable);
    g_array_unref(selection->places);
    g_free(selection);
}

static Word *place_word(const Selection *selection, guint index)
{
    return word_at(selection, g_array_index(selection->places, int, index));
}

void selection_enter_file(Selection *selection, const char *bytes, size_t length)
{
    for (guint i = 0; i < selection->places->len; i++)
        place_enter_file(place_word(selection, i)->place, bytes, length);
}

/* Where a stem keeps its extension, "k.s:1" may be a kernel's name. */
static bool names_kernel(const Word *word, const GPtrArray *fragments, const char *stem)
{
    for (guint i = 0; i < fragments->len && g_str_has_prefix(word->text, stem); i++) {
        g_autofree char *name = g_strjoin(":", stem, ((Fragment *)fragments->pdata[i])->name, NULL);
        if (g_str_equal(name, word->text))
            return true;
    }
    return false;
}

void selection_find_places(Selection *selection, const Source *source, const GPtrArray *fragments,
                           const char *stem)
{
    for (guint i = 0; i < selection->places->len; i++) {
        const Word *word = place_word(selection, i);
        g_hash_table_remove_all(word->at_place);
        if (fragments->len && !names_kernel(word, fragments, stem))
            place_find_fragments(word->place, source, fragments, word->at_place);
    }
}

static NameSearch search_new(const Selection *selection)
{
    return (NameSearch){selection->texts, selection->patterns, selection->lower_patterns,
                        selection->excludes, g_array_new(false, false, sizeof(int))};
}

static Word *found_word(const Selection *selection, const NameSearch *search, guint index)
{
    return word_at(selection, g_array_index(search->ids, int, index));
}

static bool has_found(const Selection *selection, const NameSearch *search, const Word *word)
{
    for (guint i = 0; i < search->ids->len; i++)
        if (found_word(selection, search, i) == word)
            return true;
    return false;
}

static char *describe_ifunc(const Source *source, const char *function, const Symbol *ifunc)
{
    g_autoptr(GPtrArray) versions = listing_ifunc_versions(source->listing, function);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "%s in %s is an IFUNC, whose own code only picks a version for the CPU when a "
                    "program starts; ",
                    ifunc->name, source->path);
    g_string_append(text, versions->len ? "select a version:"
                                        : "no symbols name the versions here, so give a build that "
                                          "is not stripped, or their objects from the static "
                                          "library (`ar x`)");
    for (guint i = 0; i < MIN(versions->len, MAX_VERSIONS_SHOWN); i++)
        g_string_append_printf(text, "%s %s", i ? "," : "", (char *)versions->pdata[i]);
    if (versions->len > MAX_VERSIONS_SHOWN)
        g_string_append(text, ", ...");
    return terminal_text(text->str);
}

/* The IFUNC that a word means, if the function is a resolver. Only its own name picks that. */
static const Symbol *ifunc_meant(const Selection *selection, const Word *word,
                                 const Symbol *symbols, const char *stem)
{
    const Symbol *ifunc = NULL;
    for (const Symbol *symbol = symbols; symbol->name && !ifunc; symbol++)
        ifunc = symbol->is_ifunc ? symbol : NULL;
    bool names_resolver = false;
    for (const Symbol *symbol = symbols; ifunc && symbol->name; symbol++) {
        g_auto(NameSearch) search = search_new(selection);
        match_symbol(&search, stem, symbol);
        if (symbol->is_ifunc && has_found(selection, &search, word))
            return symbol;
        names_resolver = names_resolver || has_found(selection, &search, word);
    }
    return names_resolver ? NULL : ifunc;
}

/* The old version of a symbol that a word names without meaning to, or NULL. */
static const Symbol *old_version_named(const Word *word, const Symbol *symbols)
{
    const Symbol *old = NULL;
    for (; symbols->name; symbols++) {
        if (!symbols->version || strcmp(symbols->name, word->text) != 0)
            continue;
        if (!symbols->is_old)
            return NULL;
        old = symbols;
    }
    return old;
}

static void remember_names(Selection *selection, const char *name, const Symbol *symbols)
{
    g_ptr_array_add(selection->selectable, g_strdup(name));
    for (; symbols->name; symbols++)
        g_ptr_array_add(selection->selectable, g_strdup(symbols->name));
}

bool selection_picks(Selection *selection, const Source *source, const Fragment *fragment,
                     const KernelNames *names)
{
    const char *stem = names->stem, *name = names->name;
    const Symbol *symbols = listing_symbols(source->listing, fragment->function);
    remember_names(selection, fragment->source_name ? fragment->source_name : name, symbols);
    if (fragment->source_name && strrchr(fragment->source_name, ':'))
        g_ptr_array_add(selection->selectable, g_strdup(strrchr(fragment->source_name, ':') + 1));
    g_auto(NameSearch) search = search_new(selection);
    match_fragment(&search, source, fragment, symbols, names);
    for (guint i = 0; i < selection->places->len; i++)
        if (g_hash_table_contains(place_word(selection, i)->at_place, fragment))
            g_array_append_val(search.ids, g_array_index(selection->places, int, i));
    bool is_picked = false;
    for (guint i = 0; i < search.ids->len; i++) {
        Word *word = found_word(selection, &search, i);
        if (word->is_dropped)
            continue;
        const Symbol *ifunc = fragment->marked || selection->excludes
                                  ? NULL
                                  : ifunc_meant(selection, word, symbols, stem);
        if (ifunc) {
            word->ifunc =
                word->ifunc ? word->ifunc : describe_ifunc(source, fragment->function, ifunc);
            continue;
        }
        const Symbol *old = selection->excludes ? NULL : old_version_named(word, symbols);
        if (old)
            note(source->notes, 0,
                 "%s is the old version %s@%s, which new programs do not call; to keep one "
                 "version, select it as `nm -D` spells it",
                 name, old->name, old->version);
        word->has_picked_current = word->has_picked_current || !old;
        word->has_picked = is_picked = true;
    }
    return is_picked;
}

bool selection_picks_file(Selection *selection, const char *name, const char *stem)
{
    g_ptr_array_add(selection->selectable, g_strdup(name));
    g_auto(NameSearch) search = search_new(selection);
    match_name(&search, name);
    match_name(&search, stem);
    bool is_picked = false;
    for (guint i = 0; i < search.ids->len; i++) {
        Word *word = found_word(selection, &search, i);
        if (!word->is_dropped)
            word->has_picked = word->has_picked_current = is_picked = true;
    }
    return is_picked;
}

bool selection_may_pick(Selection *selection, const Listing *listing, const char *function,
                        const char *stem, uint64_t address, size_t size)
{
    const Symbol *symbols = listing_symbols(listing, function);
    g_autofree char *readable = readable_name(function, NAME_FORTRAN);
    g_autofree char *full = readable_name(function, NAME_FULL);
    remember_names(selection, readable, symbols);
    for (guint i = 0; i < selection->places->len; i++)
        if (place_is_within(place_word(selection, i)->place, address, size))
            return true;
    g_auto(NameSearch) search = search_new(selection);
    const char *spellings[] = {function, readable, full};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *name = g_strconcat(stem, ":", spellings[i], NULL);
        search.patterns = selection->loop_patterns;
        match_scopes(&search, spellings[i]);
        match_name(&search, name);
        search.patterns = selection->patterns;
        match_name(&search, spellings[i]);
        match_name(&search, name);
    }
    match_underscored(&search, NULL, function);
    match_exactly(&search, g_strdup(stem));
    for (; symbols->name; symbols++)
        match_symbol(&search, stem, symbols);
    return search.ids->len > 0;
}

bool selection_settle_lists(Selection *selection)
{
    bool has_picked_too_much = false;
    for (guint i = 0; i < selection->words->len; i++) {
        Word *part = word_at(selection, i);
        if (part->list == NO_LIST || part->is_dropped ||
            !word_at(selection, part->list)->has_picked)
            continue;
        part->is_dropped = true;
        has_picked_too_much = has_picked_too_much || part->has_picked;
    }
    return has_picked_too_much;
}

bool selection_check(const Selection *selection, const char *origin, GPtrArray *warnings,
                     GError **error)
{
    for (guint i = 0; i < selection->words->len; i++) {
        const Word *word = word_at(selection, i);
        if (word->is_list || word->is_dropped)
            continue;
        if (word->ifunc && !word->has_picked_current)
            return fail(error, ERROR_USAGE, "%s: %s", origin, word->ifunc);
        g_autofree char *shown = excerpt_text(word->text);
        if (word->ifunc)
            g_ptr_array_add(warnings, g_strdup_printf("%s: '%s' leaves out resolvers: %s", origin,
                                                      shown, word->ifunc));
        if (word->has_picked)
            continue;
        if (word->place)
            return fail(error, ERROR_USAGE, "%s: no kernel has an instruction %s %s; %s", origin,
                        strchr(shown, ':') ? "from" : "at", shown,
                        strchr(shown, ':')
                            ? "give a line inside the loop, of code that was compiled with -g"
                            : "give the address as objdump shows it, and not that of a process");
        g_autofree char *advice =
            spelling_advice(word->text, (const char *const *)selection->selectable->pdata,
                            selection->selectable->len, "`mca-sweep kernels` lists what there is");
        g_autofree char *shown_advice = terminal_text(advice);
        return fail(error, ERROR_USAGE, "%s: '%s' matches no function, label or kernel; %s", origin,
                    shown, shown_advice);
    }
    return true;
}
