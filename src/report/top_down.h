/* What became of each kernel's dispatch slots at the baseline, and what limits it there. These are
 * for a study with Description.top_down. */
#ifndef MCA_SWEEP_REPORT_TOP_DOWN_H
#define MCA_SWEEP_REPORT_TOP_DOWN_H

#include <jansson.h>

#include "report/answers.h"
#include "report/columns.h"

/* A row for each of the first `count` of `kernels`; NULL stands for the study's own order. */
Columns *top_down_table(const Answers *answers, const int *kernels, int count, bool fit);

/* By name, or null if the baseline failed. `names` ends with NULL. */
json_t *shares_json(const char *const *names, const double *shares);

/* Adds "topdown", "topdown_front_end" and "limit" to a kernel's object. */
void add_top_down_json(json_t *object, const Answers *answers, int kernel);

#endif
