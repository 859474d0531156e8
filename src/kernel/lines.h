/* Small tools for text that is handled a line at a time. */
#ifndef MCA_SWEEP_KERNEL_LINES_H
#define MCA_SWEEP_KERNEL_LINES_H

#include <glib.h>
#include <stdbool.h>

/* Copies the line at the cursor, without its end, and moves on. False at the end of the text. */
bool next_line(const char **cursor, GString *line);

/* The lines, and then an empty one, on which errors at the end of a file lie. */
char **split_lines(const char *text);

const char *skip_blanks(const char *text);

/* The pattern must be a literal; it is compiled once and kept. */
GRegex *regex_of(const char *pattern);
bool matches(const char *pattern, const char *text);
bool has_line(const char *text, const char *pattern); /* as matches(), at any length */
/* The match and then each group, or NULL. Groups at the end that took no part are left out. */
char **groups_of(const char *pattern, const char *text);
/* Whether the line is a numbered .file directive for a file of this base name. */
bool declares_file(const char *line, const char *base);
/* Replaces every match in the line. */
void rewrite(GString *line, const char *pattern, const char *replacement);

#endif
