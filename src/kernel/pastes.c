#include "kernel/pastes.h"

#include <string.h>

/* A benchmark's log can run for many pages before its code. A pattern's time can grow with the
 * square of a line's length. */
enum { SEARCHED_BYTES = 256 << 10, SEARCHED_COLUMNS = 240 };

static const char INSTRUCTION_SHAPE[] =
    "(?i)^\\s*([\\w.$]+:\\s*)?($|(\\{\\w+\\}\\s*)?"
    "(?!(if|else|for|while|do|end|return|let|fn|pub|use|match|case|default|const|static|unsafe|"
    "int(?=\\s+[a-z_*])|call\\s+\\w+\\s*\\(.*\\)\\s*$)\\b)"
    "[a-z][a-z\\d.]*[+-]?(\\s+[^;=]*[^;={,:\\s])?\\s*$)";

static void squeeze_spaces(GString *line)
{
    char *out = line->str;
    for (const char *in = line->str; *in; in++)
        if (in[0] != ' ' || in[1] != ' ')
            *out++ = *in;
    g_string_truncate(line, (gsize)(out - line->str));
}

const Paste *find_paste(const char *text)
{
    g_autoptr(GString) start = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    while (start->len < SEARCHED_BYTES && next_line(&text, line)) {
        squeeze_spaces(line);
        if (*skip_blanks(line->str))
            g_string_append_printf(start, "%.*s\n", SEARCHED_COLUMNS, line->str);
    }
    for (const Paste *paste = PASTES; paste->name; paste++)
        if (has_line(start->str, paste->signature))
            return paste;
    return NULL;
}

static bool is_heading(const char *line)
{
    return line[0] == '<' && g_str_has_suffix(line, ">:") && !matches(RUST_PATH, line);
}

static void rewrite_row(const Target *target, const Paste *paste, GString *line)
{
    for (int list = 0; list < MOST_REWRITE_LISTS; list++)
        for (const Rewrite *rule = paste->rewrites[list]; rule && rule->pattern; rule++)
            if (!is_heading(line->str))
                apply_rewrite(target, rule, line);
}

static char *rewrite_rows(const Target *target, const Paste *paste, const char *text)
{
    GString *rows = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    size_t source_margin = 0; /* of the line before, if that gave a place in the source */
    while (next_line(&text, line)) {
        make_blanks_plain(line);
        size_t margin = strspn(line->str, " \t");
        squeeze_spaces(line);
        bool is_source =
            paste->has_source && margin > 1 && margin == source_margin && !strchr(line->str, ',');
        if (line->len)
            source_margin = matches("^\\s*// \\S+ ?: ?\\d+$", line->str) ? margin : 0;
        g_auto(GStrv) marker = groups_of("^\\s*(?:[#;]+|//)\\s*(LLVM-MCA-.*)", line->str);
        if (marker) {
            g_string_append_printf(rows, "// %s\n", marker[1]);
            continue;
        }
        rewrite_row(target, paste, line);
        is_source = is_source || (paste->has_source && !is_heading(line->str) &&
                                  !matches(INSTRUCTION_SHAPE, line->str));
        g_string_append_printf(rows, "%s\n", is_source ? "" : line->str);
    }
    return g_string_free(rows, false);
}

/* A signature may stand in a comment. */
static bool is_plain_assembly(const Source *source, const char *text, const ReadOptions *options)
{
    g_autoptr(Notes) unheard = notes_new(source->path);
    g_auto(Source) trial = {.target = source->target, .path = source->path, .notes = unheard};
    return read_assembly(&trial, text, options, NULL);
}

bool read_paste(Source *source, const Paste *paste, const char *text, const ReadOptions *options,
                GError **error)
{
    bool may_be_comment = paste->layout == PASTE_UNSUPPORTED || strstr(text, "/*");
    if (may_be_comment && is_plain_assembly(source, text, options))
        return read_assembly(source, text, options, error);
    g_autofree char *place = place_text(source->path, 0);
    if (paste->layout == PASTE_UNSUPPORTED)
        return fail(error, ERROR_USAGE, "%s: is %s; %s", place, paste->name, paste->way_out);

    ReadOptions how = *options;
    how.has_source = paste->has_source;
    how.is_labelled = paste->layout == PASTE_LABELLED;
    g_autofree char *expanded = NULL;
    if (paste->layout == PASTE_NASM) {
        how.syntax = "intel";
        how.separates_statements = true;
        text = expanded = expand_nasm(source, text, error);
    }
    if (!text)
        return false;
    g_autofree char *rows =
        paste->rewrites[0] ? rewrite_rows(source->target, paste, text) : g_strdup(text);
    if (paste->layout == PASTE_ADDRESSED || paste->layout == PASTE_LABELLED)
        return read_disassembly(source, rows, &how, error);
    g_autoptr(GError) problem = NULL;
    return read_assembly(source, rows, &how, &problem) ||
           fail(error, ERROR_USAGE, "%s\n%s: was read as code from %s%s", problem->message, place,
                paste->name, expanded ? "; the object from `nasm -felf64` is read in full" : "");
}
