/* The part of a comparison that looks beyond the baselines. */
#ifndef MCA_SWEEP_REPORT_SHARED_POINTS_H
#define MCA_SWEEP_REPORT_SHARED_POINTS_H

#include "report/comparison.h"

/* b / a - 1, and exactly 0 if they differ only by rounding. */
double change_between(double a, double b);

/* Fills in shared_points, factors and each contest's wins. */
bool compare_shared_points(Comparison *comparison, GError **error);

#endif
