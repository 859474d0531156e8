/* What each kernel gets done in an iteration, for `show`. */
#ifndef MCA_SWEEP_REPORT_WORK_TABLE_H
#define MCA_SWEEP_REPORT_WORK_TABLE_H

#include "report/answers.h"
#include "report/columns.h"

/* Whether the elements of any kernel are known. */
bool tells_work(const Description *study);

/* Of the first `count` kernels. */
Columns *work_table(const Answers *answers, int count, bool fit);

/* Adds nothing for a file without these variables. */
void add_work_json(json_t *object, const Description *study, int kernel);

#endif
