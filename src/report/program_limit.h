/* What limits a recording, which has no one critical path: its largest loss of dispatch slots. */
#ifndef MCA_SWEEP_REPORT_PROGRAM_LIMIT_H
#define MCA_SWEEP_REPORT_PROGRAM_LIMIT_H

#include "report/answers.h"

/* At the baseline; "" if that failed. The text is never freed. */
const char *program_limit(const Answers *answers, int kernel);

#endif
