// Runs one case on the simulator, in every way that it can be run, and on the reference.
#ifndef MCA_SWEEP_TESTS_COMPARISON_H
#define MCA_SWEEP_TESTS_COMPARISON_H

#include "figures.h"

struct Verdict {
    std::string difference; // the first one; empty if there is none
    Status status = STATUS_GOOD;
    bool extrapolated = false;
    bool compared_steady = false;
    bool took_fast_build = false; // in a replay
};

Verdict compare_case(Simulator *simulator, const Case &test, Judge judge, Random &random);

// CPU seconds at the events level, without shortcuts. All 0 if the case does not finish.
struct Timing {
    double simulator = 0;
    double reference = 0;
    int64_t instructions = 0;
};

Timing time_case(Simulator *simulator, const Case &test);

#endif
