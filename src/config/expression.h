/* Arithmetic over named values: + - * / ^, comparisons, && || (or: and, or), c ? a : b, and
 * min, max, abs, sqrt, log2, floor, ceil, round. "unlimited" is infinity. */
#ifndef MCA_SWEEP_CONFIG_EXPRESSION_H
#define MCA_SWEEP_CONFIG_EXPRESSION_H

#include "support/text.h"

enum { MAX_EXPRESSION_LENGTH = 8000, MAX_EXPRESSION_DEPTH = 100 };

typedef struct Expression Expression;

/* A function of an evaluation's values. */
typedef struct {
    double (*value)(const void *context, const double *values);
    bool (*reads)(const void *context, int index);
    const void *context;
} Formula;

/* What a name stands for: values[index] of each evaluation or, if index is -1, a formula if it has
 * one, or else a constant. */
typedef struct {
    char *name; /* its proper spelling, which the expression frees */
    int index;
    double constant;
    Formula formula;
} Operand;

typedef bool (*NameLookup)(const void *context, const char *name, Operand *operand, GError **error);

/* An error has no place at its front: the caller adds one. */
Expression *expression_new(const char *text, NameLookup lookup, const void *context,
                           GError **error);

/* names[i], in any letter case, stands for values[i]. */
Expression *expression_over_names(const char *text, const char *const *names, size_t count,
                                  GError **error);

void expression_free(Expression *expression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expression, expression_free)

/* NaN after a division by zero. Any number of threads may call this at once. */
double expression_value(const Expression *expression, const double *values);

/* Whether the value is neither 0 nor NaN. */
bool expression_holds(const Expression *expression, const double *values);

bool expression_reads(const Expression *expression, int index);

/* The same text however the expression was spaced and its names were cased. */
const char *expression_text(const Expression *expression);

#endif
