#include "report/columns.h"

#include <string.h>

#include "model/text.h"

enum { GAP = 2, NARROWEST_CUT = 14 };

struct Columns {
    const char *layout;
    guint column_count;
    gboolean fit;
    GPtrArray *cells;
};

Columns *columns_new(const char *layout, gboolean fit)
{
    Columns *table = g_new(Columns, 1);
    *table = (Columns){layout, strlen(layout), fit, g_ptr_array_new_with_free_func(g_free)};
    return table;
}

void columns_free(Columns *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void columns_add(Columns *table, ...)
{
    va_list arguments;
    va_start(arguments, table);
    for (guint i = 0; i < table->column_count; i++)
        g_ptr_array_add(table->cells, terminal_text(va_arg(arguments, const char *)));
    va_end(arguments);
}

static int length_of(const char *text)
{
    return (int)g_utf8_strlen(text, -1);
}

static void measure(const Columns *table, int *widths)
{
    guint count = table->column_count;
    for (guint i = count; i < table->cells->len; i++)
        widths[i % count] = MAX(widths[i % count], length_of(table->cells->pdata[i]));
    int total = 0;
    for (guint c = 0; c < count; c++) {
        if (widths[c] > 0) {
            widths[c] = MAX(widths[c], length_of(table->cells->pdata[c]));
            total += GAP + widths[c];
        }
    }
    for (; table->fit && total > SCREEN_WIDTH; total--) {
        int *widest = NULL;
        for (guint c = 0; c < count; c++)
            if (table->layout[c] == 'l' && widths[c] > (widest ? *widest : NARROWEST_CUT))
                widest = &widths[c];
        if (!widest)
            break;
        (*widest)--;
    }
}

static void append_cell(GString *line, const char *text, int width, char alignment)
{
    int length = length_of(text), padding = width - length;
    if (padding < 0) {
        int head = (width - 2) / 2;
        g_string_append_len(line, text, g_utf8_offset_to_pointer(text, head) - text);
        g_string_append_printf(line, "...%s", g_utf8_offset_to_pointer(text, head + 3 - padding));
    } else {
        int before = alignment == 'r' ? padding : 0;
        g_string_append_printf(line, "%*s%s%*s", before, "", text, padding - before, "");
    }
}

void columns_print(const Columns *table, FILE *out)
{
    g_autofree int *widths = g_new0(int, table->column_count);
    measure(table, widths);
    for (guint row = 0; row < table->cells->len; row += table->column_count) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (guint c = 0; c < table->column_count; c++) {
            if (widths[c] > 0) {
                g_string_append_printf(line, "%*s", GAP, "");
                append_cell(line, table->cells->pdata[row + c], widths[c], table->layout[c]);
            }
        }
        fprintf(out, "%s\n", g_strchomp(line->str));
    }
}

/* Where a line of at most `room` characters ends. */
static const char *line_end(const char *text, int room)
{
    const char *limit = g_utf8_offset_to_pointer(text, room);
    for (const char *end = limit; end > text + GAP; end--)
        if (end[0] == ' ' || (end[-1] == ',' && !g_ascii_isdigit(end[0])))
            return end;
    return limit;
}

void print_wrapped(FILE *out, int most_lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = terminal_text(raw);
    const char *rest = text;
    int indent = 0;
    for (; length_of(rest) > SCREEN_WIDTH - indent; indent = 2 * GAP) {
        bool last = --most_lines == 0;
        const char *end = line_end(rest, SCREEN_WIDTH - indent - (last ? 4 : 0));
        fprintf(out, "%*s%.*s%s\n", indent, "", (int)(end - rest), rest, last ? " ..." : "");
        if (last)
            return;
        rest = end + (*end == ' ');
    }
    fprintf(out, "%*s%s\n", indent, "", rest);
}
