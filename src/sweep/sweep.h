/* A study with its points and kernels, and the description of the file that they will give. */
#ifndef MCA_SWEEP_SWEEP_SWEEP_H
#define MCA_SWEEP_SWEEP_SWEEP_H

#include "store/row.h"
#include "sweep/design.h"
#include "sweep/settings.h"

typedef struct {
    Study *study;
    Design *design;
    const Kernel *const *kernels; /* lowered for the stock machine */
    int kernel_count;
    double *weights;
    double *work;       /* NAN where none is given */
    double *peak_flops; /* by kernel, as the variable; or NULL */
    const char *features;

    Description *description;
    Labelling labelling;
} Sweep;

/* The length of histograms that this value of a parameter calls for. */
int histogram_bins_for(const Parameter *parameter, double value);

/* Equal for runs of the same study. Free with g_free. */
char *sweep_hash(const Sweep *sweep);

/* Fills in the description and the labelling, once the design has its points. */
void sweep_describe(Sweep *sweep, const GPtrArray *warnings);

#endif
