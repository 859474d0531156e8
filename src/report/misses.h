/* How often each kernel misses the caches and mispredicts at the baseline. These are for a study
 * with Description.has_misses. */
#ifndef MCA_SWEEP_REPORT_MISSES_H
#define MCA_SWEEP_REPORT_MISSES_H

#include <jansson.h>

#include "report/answers.h"
#include "report/columns.h"

/* Fills in answers->misses and the summaries' divisors, for any study. */
bool read_misses(Answers *answers, GError **error);

/* False if the baseline has no addresses, as when a footprint is only swept. */
bool tells_misses(const Answers *answers);

/* A row for each of the first `count` of `kernels`; NULL stands for the study's own order. */
Columns *misses_table(const Answers *answers, const int *kernels, int count, bool fit);

void add_misses_json(json_t *object, const Answers *answers, int kernel);

#endif
