// A slow, plain simulator of the out-of-order pipeline with the mechanisms of docs/hardware.md and
// docs/memory.md. It shares the lowering to parts with the product, and none of the stages,
// shortcuts or counters.
#ifndef MCA_SWEEP_TESTS_PLAIN_PIPELINE_H
#define MCA_SWEEP_TESTS_PLAIN_PIPELINE_H

#include "../reference.h"
#include "run.h"

// It has no in-order cores and no buffers of size 0.
bool plain_covers(const Machine &machine, const Kernel &kernel);

// Histories hold the cycles of dispatch, completion and retirement, and the units.
ReferenceResult run_plain(const Machine &machine, const Kernel &kernel,
                          const ReferenceOptions &options);

// A run can go through the pipeline once, since its requests keep their times.
ReferenceResult run_plain(const Machine &machine, const Kernel &kernel, plain::Run &run,
                          const ReferenceOptions &options);

#endif
