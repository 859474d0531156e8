/* Reuse. A run in which some limits never bound holds for a box of points: all those that differ
 * only in such limits, and leave each at least what the run needed. A memo keeps one kernel's boxes
 * with their rows. Nothing here assumes that bigger is faster. */
#ifndef MCA_SWEEP_SWEEP_MEMO_H
#define MCA_SWEEP_SWEEP_MEMO_H

#include "config/study.h"

typedef struct Memo Memo;

Memo *memo_new(const Study *study);
void memo_free(Memo *memo);
void memo_clear(Memo *memo);

/* About how much memory it takes, without the rows. */
size_t memo_bytes(const Memo *memo);

/* The row of a box that holds the point, or NULL. */
const void *memo_find(Memo *memo, const double *point);

/* Keeps the pointer to the row of a run at this point, with that run's Outcome.needs. */
void memo_add(Memo *memo, const double *point, const int32_t needs[SIZE_COUNT], const void *row);

#endif
