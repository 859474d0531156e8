/* Fits a study's baseline to the measurements that its [fit] section names. */
#ifndef MCA_SWEEP_FIT_FIT_H
#define MCA_SWEEP_FIT_FIT_H

#include "fit/search.h"

typedef struct {
    const Study *study;
    GStrv paths;
    GArray *measurements;
    GArray *knobs;
    int threads;
    int64_t simulations;
} Fit;

/* Reads the measurements, simulates the baseline and chooses the knobs. */
Fit *fit_new(const Study *study, const MeasurementContext *context, int threads, GError **error);
void fit_free(Fit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fit, fit_free)

void fit_run(Fit *fit, FitListener listener, void *context);

#endif
