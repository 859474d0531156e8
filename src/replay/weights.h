/* From windows to the whole run, by a regression estimator.
 *
 * Warming counts the misses and mispredictions of the whole run, and those of each window. The
 * windows are weighted so that they have the run's rates of these, which removes much of the luck
 * of their placing. The weights follow from the geometry alone, so every statistic of every point
 * that shares it is weighted alike. */
#ifndef MCA_SWEEP_REPLAY_WEIGHTS_H
#define MCA_SWEEP_REPLAY_WEIGHTS_H

#include "replay/window.h"

enum { WEIGHT_ONE = 1 << 16 }; /* of a window that stands for itself alone */

void weigh_windows(DetailedWindow *windows, int64_t count, const EventCounts *whole);

/* Half the 95% interval of the weighted cycles, as a share of them; NAN for a single window.
 * `cycles` is by window. */
double sampling_error(const DetailedWindow *windows, int64_t count, const EventCounts *whole,
                      const int64_t *cycles);

#endif
