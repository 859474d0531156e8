/* Users' text: reading it as they save it, and writing it so that it stays text.
 * Every `char *` returned is the caller's to g_free. */
#ifndef MCA_SWEEP_SUPPORT_TEXT_H
#define MCA_SWEEP_SUPPORT_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "support/error.h"

enum { MAX_TEXT_BYTES = 64 << 20, NUMBER_TEXT_SIZE = 32 };

/* The candidate most like the word, whatever their letter case, or NULL if none is near. */
const char *nearest_spelling(const char *word, const char *const *candidates, size_t count);

/* The end of a message: "did you mean 'NEAREST'?", or else a copy of `otherwise`. If that is NULL
 * the candidates are listed. */
char *spelling_advice(const char *word, const char *const *candidates, size_t count,
                      const char *otherwise);

/* A whole file or pipe, with a NUL after it; "-" is not special. Errors begin "PATH: ". */
char *read_file_bytes(const char *path, size_t max_bytes, size_t *length, GError **error);

/* Valid UTF-8 with no byte-order mark, "\n" for every line ending, and ASCII spaces and minus
 * signs. A byte that is not UTF-8 becomes U+FFFD. Bytes with a NUL among them, as in
 * UTF-16, are an error about `name`. */
char *text_from_bytes(const char *bytes, size_t length, const char *name, GError **error);

/* read_file_bytes, then text_from_bytes. */
char *read_text_file(const char *path, size_t max_bytes, GError **error);

/* The whole text must be one finite decimal number, blanks aside. No locale applies. */
bool parse_number(const char *text, double *value);

/* Likewise, and it may count in powers of 1024: "32K", "1.5 MiB", "1GB". Then it is rounded.
 */
bool parse_binary_number(const char *text, double *value);

/* Like parse_number, and it must be whole: "100", "1e6", "8.0". */
bool parse_integer(const char *text, int64_t *value);

/* Pairs of hex digits, with blanks between pairs or none. Appends the bytes. */
bool parse_hex(const char *text, GByteArray *bytes);

/* Text that reads back exactly: "3", "0.1", "inf", "nan". Returns the buffer. */
char *format_number(char buffer[NUMBER_TEXT_SIZE], double value);

/* A finite size as "32K" or "1.5M". It is exact: what is no whole number of eighths of a unit takes
 * the next smaller unit. */
char *format_binary_number(char buffer[NUMBER_TEXT_SIZE], double value);

/* Valid UTF-8 on one line, with control and direction characters shown as \x1b or \u202e. */
char *terminal_text(const char *text);

/* As terminal_text, cut short with "..." if it is too long to quote in a message. */
char *excerpt_text(const char *text);

/* As terminal_text, with a space for each line break: an instruction within a sentence. */
char *one_line_text(const char *text);

/* Appends a cell of text, quoted as needed. A "'" goes before what a spreadsheet would run. */
void append_csv_text(GString *row, const char *text);

/* The text as one word of a shell's command, quoted only if it must be. */
char *shell_word(const char *text);

/* One harmless component of a path, at most 120 bytes long. Different texts may give the same. */
char *file_name_text(const char *text);

#endif
