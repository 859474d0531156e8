/* Aligned columns for a terminal. Cells may hold users' text. */
#ifndef MCA_SWEEP_REPORT_COLUMNS_H
#define MCA_SWEEP_REPORT_COLUMNS_H

#include <glib.h>
#include <stdio.h>

typedef struct {
    FILE *out;
    int width;
} Screen;

/* As wide as the terminal, within 80 to 100 columns; 100 for a file or a pipe. */
Screen screen_of(FILE *out);

typedef struct Columns Columns;

/* `layout` has an 'l' or 'r' for each column. If `fit`, a row is made to fit the screen: the
 * widest of the 'l' columns lose their middles, and 'R' columns are left out, the last first.
 * An 'L' column is like an 'l', but is cut only once every 'R' column is gone. */
Columns *columns_new(const char *layout, gboolean fit);
void columns_free(Columns *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Columns, columns_free)

/* Takes one string for each column. */
void columns_add(Columns *table, ...);
void columns_add_row(Columns *table, const char *const *cells);

/* Puts a line of text under the last row, wrapped to at most `most_lines` lines. */
void columns_annotate(Columns *table, const char *text, int most_lines);

/* Leaves out a column that is empty below its first row. */
void columns_print(const Columns *table, Screen screen);

/* Prints the text, broken after spaces and commas into at most `most_lines` lines. */
void print_wrapped(Screen screen, int most_lines, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
