/* Sobol indices from Saltelli's design, with bootstrap intervals: Saltelli's 2010 estimator for
 * the first order and Jansen's for the total. */
#ifndef MCA_SWEEP_ANALYSIS_SALTELLI_H
#define MCA_SWEEP_ANALYSIS_SALTELLI_H

#include "analysis/share.h"

/* The response comes in blocks of factor_count + 2: at a point A, at a point B, and then, for each
 * factor, at A with that factor taken from B. A block with a failed point is left out. */
void saltelli_shares(const double *response, size_t block_count, int factor_count, Share *shares);

#endif
