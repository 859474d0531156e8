/* Gives a search its simulations. */
#ifndef MCA_SWEEP_SWEEP_EXPLORE_H
#define MCA_SWEEP_SWEEP_EXPLORE_H

#include "sweep/sweep.h"

/* Chooses the points of a study whose method is a search. Fails if it is stopped. */
bool explore(const Sweep *sweep, const RunSettings *settings, GPtrArray *warnings, GError **error);

/* Makes the baseline the one point, so that the study can be described before its search. */
void explore_nothing(const Sweep *sweep);

#endif
