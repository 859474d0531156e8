/* Which rows matter most, for a table that has no room for all. Free each order with g_free. */
#ifndef MCA_SWEEP_REPORT_ORDER_H
#define MCA_SWEEP_REPORT_ORDER_H

#include "report/answers.h"

int *axes_by_effect(const Answers *answers);

/* Those that vary most come first or, if nothing is swept, the slowest. */
int *kernels_by_spread(const Answers *answers);

/* Those with the most misses and mispredicts for each instruction come first. */
int *kernels_by_misses(const Answers *answers);

#endif
