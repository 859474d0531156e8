/* A family is turned as one, but each member is a line of the overlay, and many do nothing. */
#ifndef MCA_SWEEP_FIT_TRIM_H
#define MCA_SWEEP_FIT_TRIM_H

#include "fit/evidence.h"

/* Takes out of the turned families the members that carry next to nothing. The predictor no longer
 * agrees with the knobs afterwards. */
void trim_families(Training *training);

#endif
