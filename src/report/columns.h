/* Aligned columns for a terminal. Cells may hold users' text. */
#ifndef MCA_SWEEP_REPORT_COLUMNS_H
#define MCA_SWEEP_REPORT_COLUMNS_H

#include <glib.h>
#include <stdio.h>

enum { SCREEN_WIDTH = 100 };

typedef struct Columns Columns;

/* `layout` has an 'l' or 'r' for each column. If `fit`, the widest of the 'l' columns lose their
 * middles until a row fits the screen. */
Columns *columns_new(const char *layout, gboolean fit);
void columns_free(Columns *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Columns, columns_free)

/* Takes one string for each column. */
void columns_add(Columns *table, ...);

/* Leaves out a column that is empty below its first row. */
void columns_print(const Columns *table, FILE *out);

/* Prints the text, broken after spaces and commas into at most `most_lines` lines. */
void print_wrapped(FILE *out, int most_lines, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
