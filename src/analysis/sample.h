/* Sobol indices estimated from points in no special layout, such as a Latin hypercube.
 *
 * The first order is the variance between bins of the parameter, less what chance puts there. The
 * total comes from regression trees, each grown on a bootstrap sample: half of how much their
 * squared error on the other points grows when the parameter is shuffled. What the trees fail to
 * learn is missing from it, so with few points it errs low. */
#ifndef MCA_SWEEP_ANALYSIS_SAMPLE_H
#define MCA_SWEEP_ANALYSIS_SAMPLE_H

#include "analysis/factor.h"
#include "analysis/share.h"

enum {
    FEWEST_SAMPLES = 16,
    MOST_SAMPLES_A_TREE = 4096,
    FEWEST_REPLICATES_FOR_INTERVALS = 16,
    FULL_REPLICATES = 48
};

/* Shares are unknown with fewer than FEWEST_SAMPLES good points. */
void sample_shares(const Factor *factors, int factor_count, const double *response, int replicates,
                   Share *shares);

#endif
