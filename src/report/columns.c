#include "report/columns.h"

#include <string.h>
#include <sys/ioctl.h>

#include "support/text.h"

enum { NARROWEST_SCREEN = 80, WIDEST_SCREEN = 100 };

/* Text is cut below the first width only when no column can be left out. */
enum { GAP = 2, READABLE_CUT = 24, NARROWEST_CUT = 12 };

Screen screen_of(FILE *out)
{
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return (Screen){out, WIDEST_SCREEN};
    return (Screen){out, CLAMP(size.ws_col, NARROWEST_SCREEN, WIDEST_SCREEN)};
}

typedef struct {
    guint cells_before;
    char *text;
    int most_lines;
} Annotation;

struct Columns {
    const char *layout;
    guint column_count;
    gboolean fit;
    GPtrArray *cells;
    GArray *annotations;
};

Columns *columns_new(const char *layout, gboolean fit)
{
    Columns *table = g_new(Columns, 1);
    *table = (Columns){layout, strlen(layout), fit, g_ptr_array_new_with_free_func(g_free),
                       g_array_new(FALSE, FALSE, sizeof(Annotation))};
    return table;
}

void columns_free(Columns *table)
{
    for (guint i = 0; i < table->annotations->len; i++)
        g_free(g_array_index(table->annotations, Annotation, i).text);
    g_array_unref(table->annotations);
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

void columns_add_row(Columns *table, const char *const *cells)
{
    for (guint i = 0; i < table->column_count; i++)
        g_ptr_array_add(table->cells, terminal_text(cells[i]));
}

void columns_annotate(Columns *table, const char *text, int most_lines)
{
    Annotation annotation = {table->cells->len, g_strdup(text), most_lines};
    g_array_append_val(table->annotations, annotation);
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
    for (guint c = 0; c < count; c++)
        if (widths[c] > 0)
            widths[c] = MAX(widths[c], length_of(table->cells->pdata[c]));
}

/* Of a row, if no column of these kinds were wider than `cut`. */
static int row_width(const Columns *table, const int *widths, const char *kinds, int cut)
{
    int total = 0;
    for (guint c = 0; c < table->column_count; c++)
        if (widths[c] > 0)
            total += GAP + (strchr(kinds, table->layout[c]) ? MIN(widths[c], cut) : widths[c]);
    return total;
}

static void fit(const Columns *table, int *widths, int room)
{
    for (guint c = table->column_count; c-- > 0;)
        if (table->layout[c] == 'R' && row_width(table, widths, "l", READABLE_CUT) > room)
            widths[c] = 0;
    int cut = room;
    while (cut > NARROWEST_CUT && row_width(table, widths, "lL", cut) > room)
        cut--;
    for (guint c = 0; c < table->column_count; c++)
        if (strchr("lL", table->layout[c]))
            widths[c] = MIN(widths[c], cut);
}

static void append_cell(GString *line, const char *text, int width, char alignment)
{
    int length = length_of(text), padding = width - length;
    if (padding < 0) {
        int head = (width - 2) / 2;
        g_string_append_len(line, text, g_utf8_offset_to_pointer(text, head) - text);
        g_string_append_printf(line, "...%s", g_utf8_offset_to_pointer(text, head + 3 - padding));
    } else {
        int before = g_ascii_tolower(alignment) == 'l' ? 0 : padding;
        g_string_append_printf(line, "%*s%s%*s", before, "", text, padding - before, "");
    }
}

void columns_print(const Columns *table, Screen screen)
{
    g_autofree int *widths = g_new0(int, table->column_count);
    measure(table, widths);
    if (table->fit)
        fit(table, widths, screen.width);
    const Annotation *notes = (const Annotation *)table->annotations->data;
    for (guint row = 0, note = 0; row < table->cells->len; row += table->column_count) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (guint c = 0; c < table->column_count; c++) {
            if (widths[c] > 0) {
                g_string_append_printf(line, "%*s", GAP, "");
                append_cell(line, table->cells->pdata[row + c], widths[c], table->layout[c]);
            }
        }
        fprintf(screen.out, "%s\n", g_strchomp(line->str));
        for (; note < table->annotations->len &&
               notes[note].cells_before == row + table->column_count;
             note++)
            print_wrapped(screen, notes[note].most_lines, "    %s", notes[note].text);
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

void print_wrapped(Screen screen, int most_lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = terminal_text(raw);
    const char *rest = text;
    int indent = 0;
    for (; length_of(rest) > screen.width - indent; indent = 2 * GAP) {
        bool last = --most_lines == 0;
        const char *end = line_end(rest, screen.width - indent - (last ? 4 : 0));
        fprintf(screen.out, "%*s%.*s%s\n", indent, "", (int)(end - rest), rest, last ? " ..." : "");
        if (last)
            return;
        rest = end + (*end == ' ');
    }
    fprintf(screen.out, "%*s%s\n", indent, "", rest);
}
