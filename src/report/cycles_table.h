/* Each kernel's cycles at the baseline, at best and at worst. */
#ifndef MCA_SWEEP_REPORT_CYCLES_TABLE_H
#define MCA_SWEEP_REPORT_CYCLES_TABLE_H

#include "report/answers.h"
#include "report/columns.h"

/* A row for each of the first `count` of `kernels`, where NULL stands for the study's own order,
 * and one for their mean. */
Columns *cycles_table(const Answers *answers, const int *kernels, int count, bool whole);

/* What the figures count. */
const char *cycles_title(const Answers *answers);

/* Whether any kernel's baseline was sampled. */
bool has_estimates(const Answers *answers);

#endif
