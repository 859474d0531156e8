// The instructions of a run in their order, with what each meets in the caches and predictors.
#ifndef MCA_SWEEP_TESTS_PLAIN_RUN_H
#define MCA_SWEEP_TESTS_PLAIN_RUN_H

#include "../product.h"
#include "caches.h"

namespace plain
{

struct Execution {
    int index; // in the kernel
    bool is_taken = false;
    std::vector<Need> needs{};

    // Only in a recording.
    uint64_t address = 0;
    bool follows_mispredict = false;
    bool follows_unknown_target = false;
    bool is_in_uop_cache = false;
    std::optional<int64_t> store{}; // the place of the youngest that its loads overlap
    bool store_forwards = true;
};

struct Run {
    // A loop in which every access hits.
    Run(const Mechanisms &on, const Kernel &kernel, int iterations);

    // A loop that makes these accesses. Those of negative trips only warm the caches.
    Run(const Mechanisms &on, const Kernel &kernel, int iterations,
        const std::vector<TripAccess> &accesses);

    // The kernel's recording.
    Run(const Mechanisms &on, const Kernel &kernel);

    Run(const Run &) = delete;

    Caches caches;
    std::vector<Execution> executions;
    int64_t branches = 0;
    int64_t mispredicts = 0;
};

} // namespace plain

#endif
