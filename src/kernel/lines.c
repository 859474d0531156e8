#include "kernel/lines.h"

#include <string.h>

/* No line of code is this long, and a pattern's time can grow with the square of the length. */
enum { MAX_MATCHED_LENGTH = 2000 };

bool next_line(const char **cursor, GString *line)
{
    if (!**cursor)
        return false;
    size_t length = strcspn(*cursor, "\n");
    g_string_truncate(line, 0);
    g_string_append_len(line, *cursor, (gssize)length);
    *cursor += length + ((*cursor)[length] == '\n');
    return true;
}

char **split_lines(const char *text)
{
    GPtrArray *lines = g_ptr_array_new();
    g_autoptr(GString) line = g_string_new(NULL);
    while (next_line(&text, line))
        g_ptr_array_add(lines, g_strdup(line->str));
    g_ptr_array_add(lines, g_strdup(""));
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}

const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

GRegex *regex_of(const char *pattern)
{
    static GHashTable *compiled;
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!compiled)
        compiled = g_hash_table_new(NULL, NULL);
    GRegex *regex = g_hash_table_lookup(compiled, pattern);
    if (!regex) {
        regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        g_hash_table_insert(compiled, (void *)pattern, regex);
    }
    return regex;
}

bool has_line(const char *text, const char *pattern)
{
    return g_regex_match(regex_of(pattern), text, 0, NULL);
}

bool matches(const char *pattern, const char *text)
{
    return strlen(text) <= MAX_MATCHED_LENGTH && has_line(text, pattern);
}

char **groups_of(const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    return strlen(text) <= MAX_MATCHED_LENGTH && g_regex_match(regex_of(pattern), text, 0, &match)
               ? g_match_info_fetch_all(match)
               : NULL;
}

void rewrite(GString *line, const char *pattern, const char *replacement)
{
    if (!matches(pattern, line->str))
        return;
    g_autofree char *result =
        g_regex_replace(regex_of(pattern), line->str, -1, 0, replacement, 0, NULL);
    if (result)
        g_string_assign(line, result);
}

/* Rust's own library has files of the commonest names. */
bool declares_file(const char *line, const char *base)
{
    g_auto(GStrv) parts = groups_of(
        "^\\s*\\.file\\s+\\d+\\s+(?:\"[^\"]*\"\\s+)?\"(?:[^\"]*[/\\\\])?([^\"]*)\"", line);
    return parts && g_str_equal(parts[1], base) && !strstr(line, "\"/rustc/");
}
