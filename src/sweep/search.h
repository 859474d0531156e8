/* Looks for the cheapest machine within max_loss of the baseline, and for the front of cost against
 * performance, in a space too large to enumerate. The same study always visits the same points. */
#ifndef MCA_SWEEP_SWEEP_SEARCH_H
#define MCA_SWEEP_SWEEP_SEARCH_H

#include "sweep/design.h"

typedef struct {
    int kernel_count;
    const double *baseline; /* cycles per iteration of each kernel; NAN leaves the kernel out */
    const double *weights;

    /* Simulates points[count][column_count] and fills cycles[count][kernel_count] with cycles per
     * iteration, NAN where a run is stuck or invalid. Returning false ends the search. */
    bool (*evaluate)(void *context, const double *points, int count, double *cycles,
                     GError **error);
    void *context;
} Evaluation;

/* The most points that search_design evaluates. */
int64_t search_budget(const Study *study);

/* Whether the budget covers every point, so that the answer is exact. */
bool search_is_exhaustive(const Study *study);

/* Makes the points that it evaluated, in that order, the design's points. */
bool search_design(Design *design, const Study *study, const Evaluation *evaluation,
                   GPtrArray *warnings, GError **error);

#endif
