#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_WORD = 100, MOST_LISTED = 16, EXCERPT_CHARACTERS = 80, FILE_NAME_BYTES = 120 };

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Insertions, deletions, replacements and swaps of neighbours each count as one. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int rows[3][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3];
        const int *two_above = rows[(i + 1) % 3];
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(row[j], above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

const char *nearest_spelling(const char *word, const char *const *candidates, size_t count)
{
    if (!*word || strlen(word) > LONGEST_WORD)
        return NULL;
    int length = (int)strlen(word);
    const char *nearest = NULL;
    int least = G_MAXINT;
    for (size_t i = 0; i < count; i++) {
        int other = (int)strnlen(candidates[i], LONGEST_WORD);
        int distance = edit_distance(word, length, candidates[i], other);
        bool abbreviates = length >= 3 && g_ascii_strncasecmp(word, candidates[i], length) == 0;
        if (distance < least && (abbreviates || distance <= (MAX(length, other) + 2) / 3)) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

char *spelling_advice(const char *word, const char *const *candidates, size_t count,
                      const char *otherwise)
{
    const char *nearest = nearest_spelling(word, candidates, count);
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);
    if (otherwise || count == 0)
        return g_strdup(otherwise ? otherwise : "there is none to choose from");
    GString *advice = g_string_new("use one of ");
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
        g_string_append_printf(advice, "%s%s", i ? ", " : "", candidates[i]);
    if (count > MOST_LISTED)
        g_string_append(advice, ", ...");
    return g_string_free(advice, FALSE);
}

char *read_file_bytes(const char *path, size_t max_bytes, size_t *length, GError **error)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        fail(error, ERROR_USAGE, "%s: %s; check the path", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[1 << 14];
    while (bytes->len <= max_bytes && !feof(file) && !ferror(file))
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, file));
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause) {
        fail(error, ERROR_USAGE, "%s: %s; name a readable file", path, g_strerror(cause));
        return NULL;
    }
    if (bytes->len > max_bytes) {
        g_autofree char *limit = g_format_size_full(max_bytes, G_FORMAT_SIZE_IEC_UNITS);
        fail(error, ERROR_USAGE, "%s: larger than the limit of %s; check the path, or split it",
             path, limit);
        return NULL;
    }
    *length = bytes->len;
    return g_string_free(g_steal_pointer(&bytes), FALSE);
}

static bool is_invisible(gunichar character)
{
    return character == 0xFEFF || character == 0x200B;
}

char *text_from_bytes(const char *bytes, size_t length, const char *name, GError **error)
{
    if (memchr(bytes, 0, length)) {
        fail(error, ERROR_USAGE, "%s: holds NUL bytes, so it is UTF-16 or binary; save it as UTF-8",
             name);
        return NULL;
    }
    char *text = g_utf8_make_valid(bytes, (gssize)length);
    char *out = text;
    for (const char *in = text; *in;) {
        if (*in == '\r') {
            *out++ = '\n';
            in += in[1] == '\n' ? 2 : 1;
        } else if ((guchar)*in < 0x80) {
            *out++ = *in++;
        } else {
            gunichar character = g_utf8_get_char(in);
            in = g_utf8_next_char(in);
            if (g_unichar_isspace(character))
                *out++ = ' ';
            else if (character == 0x2212)
                *out++ = '-';
            else if (!is_invisible(character))
                out += g_unichar_to_utf8(character, out);
        }
    }
    *out = '\0';
    return text;
}

char *read_text_file(const char *path, size_t max_bytes, GError **error)
{
    size_t length;
    g_autofree char *bytes = read_file_bytes(path, max_bytes, &length, error);
    return bytes ? text_from_bytes(bytes, length, path, error) : NULL;
}

static bool is_blank(const char *text)
{
    return text[strspn(text, " \t")] == '\0';
}

bool parse_number(const char *text, double *value)
{
    if (text[strspn(text, "0123456789+-.eE \t")])
        return false;
    char *end;
    *value = g_ascii_strtod(text, &end);
    return end != text && is_blank(end) && isfinite(*value);
}

bool parse_binary_number(const char *text, double *value)
{
    static const char PREFIXES[] = "kmgt";
    g_autofree char *number = g_strstrip(g_ascii_strdown(text, -1));
    char *prefix = strpbrk(number, PREFIXES);
    if (!prefix)
        return parse_number(number, value);
    const int power = 1 + (int)(strchr(PREFIXES, *prefix) - PREFIXES);
    const bool is_unit = g_strv_contains((const char *[]){"", "b", "i", "ib", NULL}, prefix + 1);
    *prefix = '\0';
    if (!is_unit || !parse_number(number, value))
        return false;
    *value = round(ldexp(*value, 10 * power));
    return isfinite(*value);
}

bool parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = g_ascii_strtoll(text, &end, 10);
    if (end != text && is_blank(end))
        return errno == 0;
    double number;
    if (!parse_number(text, &number) || number != floor(number) || fabs(number) > 0x1p53)
        return false;
    *value = (int64_t)number;
    return true;
}

bool parse_hex(const char *text, GByteArray *bytes)
{
    for (text += strspn(text, " \t"); *text; text += 2 + strspn(text + 2, " \t")) {
        int high = g_ascii_xdigit_value(text[0]);
        int low = g_ascii_xdigit_value(text[1]);
        if (high < 0 || low < 0)
            return false;
        g_byte_array_append(bytes, &(guint8){(guint8)(high << 4 | low)}, 1);
    }
    return true;
}

char *format_binary_number(char buffer[NUMBER_TEXT_SIZE], double value)
{
    for (int power = 3; power > 0; power--) {
        const double count = ldexp(value, -10 * power);
        if (count >= 1 && 8 * count == floor(8 * count)) {
            g_strlcat(format_number(buffer, count), (char[]){"KMG"[power - 1], 0},
                      NUMBER_TEXT_SIZE);
            return buffer;
        }
    }
    return format_number(buffer, value);
}

char *format_number(char buffer[NUMBER_TEXT_SIZE], double value)
{
    if (!isfinite(value)) {
        g_strlcpy(buffer, isnan(value) ? "nan" : value > 0 ? "inf" : "-inf", NUMBER_TEXT_SIZE);
    } else if (value == floor(value) && fabs(value) < 0x1p63) {
        snprintf(buffer, NUMBER_TEXT_SIZE, "%" PRId64, (int64_t)value);
    } else {
        static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
        for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
            g_ascii_formatd(buffer, NUMBER_TEXT_SIZE, formats[i], value);
            if (g_ascii_strtod(buffer, NULL) == value)
                break;
        }
    }
    return buffer;
}

char *terminal_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *shown = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(character);
        if (character == '\t')
            g_string_append_c(shown, ' ');
        else if (type == G_UNICODE_CONTROL)
            g_string_append_printf(shown, "\\x%02x", character);
        else if (type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
                 type == G_UNICODE_PARAGRAPH_SEPARATOR)
            g_string_append_printf(shown, "\\u%04x", character);
        else
            g_string_append_unichar(shown, character);
    }
    return g_string_free(shown, FALSE);
}

char *one_line_text(const char *text)
{
    g_autofree char *spaced = g_strdelimit(g_strdup(text), "\t\n", ' ');
    return terminal_text(spaced);
}

char *excerpt_text(const char *text)
{
    char *shown = terminal_text(text);
    if (g_utf8_strlen(shown, -1) > EXCERPT_CHARACTERS)
        memcpy(g_utf8_offset_to_pointer(shown, EXCERPT_CHARACTERS - 3), "...", 4);
    return shown;
}

void append_csv_text(GString *row, const char *text)
{
    g_autofree char *shown = terminal_text(text);
    char first = shown[strspn(shown, " ")];
    /* Some spreadsheets split at semicolons. */
    bool quoted = strpbrk(shown, "\",;") != NULL;
    if (quoted)
        g_string_append_c(row, '"');
    if (first && strchr("=+-@", first))
        g_string_append_c(row, '\'');
    for (const char *at = shown; *at; at++) {
        if (*at == '"')
            g_string_append_c(row, '"');
        g_string_append_c(row, *at);
    }
    if (quoted)
        g_string_append_c(row, '"');
}

char *file_name_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(*text ? text : "_", -1);
    GString *name = g_string_new(NULL);
    for (const char *at = valid; *at && name->len + 4 <= FILE_NAME_BYTES;
         at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool kept = g_unichar_isalnum(character) || (name->len > 0 && strchr(".-+@", *at));
        g_string_append_unichar(name, kept ? character : '_');
    }
    return g_string_free(name, FALSE);
}

char *shell_word(const char *text)
{
    const char *harmless = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_";
    return *text && !text[strspn(text, harmless)] ? g_strdup(text) : g_shell_quote(text);
}
