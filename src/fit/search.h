/* Turns the knobs for the least error, best change first, and takes back what stops paying. */
#ifndef MCA_SWEEP_FIT_SEARCH_H
#define MCA_SWEEP_FIT_SEARCH_H

#include "fit/evidence.h"

typedef struct {
    int round;
    int changes;
    int knobs_left; /* that may yet be turned in this round */
    double mean_error;
    int64_t simulations;
} FitProgress;

typedef void (*FitListener)(void *context, const FitProgress *progress);

/* Leaves the values and their support in the knobs. The listener may be NULL. */
void search_knobs(Training *training, FitListener listener, void *context);

/* Takes back the changes that lack support, and records that of the others. */
void review_knobs(Training *training);

#endif
