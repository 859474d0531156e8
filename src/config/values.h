/* The values of one parameter, as text:
 *
 *     list  = item {"," item}
 *     item  = value | value ".." value ["step" NUMBER["%"] | "x" NUMBER]
 *     value = NUMBER | NUMBER "%" | "stock" | "baseline" | "unlimited" | "yes" | "no"
 *
 * Errors have no place at their front: the caller adds one. */
#ifndef MCA_SWEEP_CONFIG_VALUES_H
#define MCA_SWEEP_CONFIG_VALUES_H

#include "model/parameter.h"
#include "support/text.h"

/* What the words and percentages refer to. */
typedef struct {
    Parameter parameter;
    double stock;
    double baseline;
} Scale;

bool parse_value(const Scale *scale, const char *text, double *value, GError **error);

/* At least one double; ascending and distinct. */
GArray *parse_values(const Scale *scale, const char *text, GError **error);

/* Sorts an array of doubles and drops the repeats. */
void make_distinct(GArray *values);

/* Text that parse_value reads back. Returns the buffer. */
char *format_value(char buffer[NUMBER_TEXT_SIZE], const Parameter *parameter, double value);

/* A percentage above 0 and up to 100, as a fraction. */
bool parse_share(const char *text, double *share, GError **error);

/* False, with an error, if the text has a comma between two digits. */
bool refuse_decimal_comma(const char *text, GError **error);

#endif
