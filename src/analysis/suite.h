/* A suite's performance at each point, gathered one kernel at a time. */
#ifndef MCA_SWEEP_ANALYSIS_SUITE_H
#define MCA_SWEEP_ANALYSIS_SUITE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t point_count;
    double weight;
    /* After suite_finish: the weighted geometric mean of cycles over the baseline's. NaN where a
     * kernel failed, and everywhere if there is no kernel. */
    double *ratio;
    bool *safe; /* every kernel is within max_loss */
} Suite;

Suite suite_new(size_t point_count);
void suite_add(Suite *suite, const double *cycles, double baseline, double weight, double max_loss);
void suite_finish(Suite *suite);
void suite_clear(Suite *suite);

#endif
