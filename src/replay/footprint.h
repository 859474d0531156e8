/* The windows of a loop that passes over its footprint again and again. */
#ifndef MCA_SWEEP_REPLAY_FOOTPRINT_H
#define MCA_SWEEP_REPLAY_FOOTPRINT_H

#include "replay/warming.h"

/* Windows of its steady state; none if every access hits. */
WarmingMaker warm_loop;

/* One window of so many iterations, from warm caches and an empty pipeline; none likewise. */
Warming *warm_first_iterations(const Kernel *kernel, const Mechanisms *geometry,
                               int64_t iterations);

#endif
