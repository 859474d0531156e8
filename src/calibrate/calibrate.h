/* Measures this host, and describes it as an overlay. */
#ifndef MCA_SWEEP_CALIBRATE_CALIBRATE_H
#define MCA_SWEEP_CALIBRATE_CALIBRATE_H

#include "calibrate/findings.h"
#include "llvm/bridge.h"

typedef struct {
    double seconds; /* by the wall clock */
    void (*begin_stage)(void *context, const char *name, int number, int count);
    void (*progress)(void *context, int64_t finished, int64_t count); /* of all stages */
    void *context;
} CalibrateOptions;

/* Appends the overlay, which corrects the target's model. */
bool calibrate_host(Target *target, const CalibrateOptions *options, GString *overlay,
                    FindingCounts *counts, GError **error);

#endif
