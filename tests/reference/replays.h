// Compares replays, of recordings and of loops with a footprint, with the plain simulator.
#ifndef MCA_SWEEP_TESTS_REPLAYS_H
#define MCA_SWEEP_TESTS_REPLAYS_H

#include "comparison.h"

Verdict compare_replay(Simulator *simulator, const Case &test, Random &random);

// Whatever windows are chosen, the counts of caches and branches are those of the whole recording.
Verdict compare_sampled_counts(Simulator *simulator, const Case &test);

Verdict compare_loop_with_recording(Simulator *simulator, const Case &loop, const Case &recorded);

#endif
