/* What a sweep will take, from timing a sample of it. */
#ifndef MCA_SWEEP_SWEEP_ESTIMATE_H
#define MCA_SWEEP_SWEEP_ESTIMATE_H

#include "store/range.h"
#include "sweep/sweep.h"

typedef struct {
    double seconds; /* of one thread, for each simulation */
    double bytes;   /* for each simulation */
    double fixed_bytes;
    double warming_seconds; /* of all recordings, for the whole study */
} SweepEstimate;

/* Takes about a second at most, unless single simulations take longer. */
bool estimate_sweep(const Sweep *sweep, const RowLayout *layout, bool shortcuts,
                    SweepEstimate *estimate, GError **error);

#endif
