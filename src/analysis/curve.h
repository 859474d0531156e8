/* Reading a curve: cycles at the rising values of one parameter. NaN is a failed simulation. */
#ifndef MCA_SWEEP_ANALYSIS_CURVE_H
#define MCA_SWEEP_ANALYSIS_CURVE_H

#include <stdbool.h>

enum { NOWHERE = -1 };

/* Whether cycles <= (1 + max_loss) * reference. A loss of exactly max_loss is within it. */
bool within_loss(double cycles, double reference, double max_loss);

/* The least index from which every later one is within the loss, or NOWHERE. */
int curve_knee(const double *cycles, int count, double reference, double max_loss);

/* The greatest index up to which every earlier one is within the loss, or NOWHERE. */
int curve_ceiling(const double *cycles, int count, double reference, double max_loss);

/* The first index of the fewest cycles, or NOWHERE if every simulation failed. */
int curve_best(const double *cycles, int count);

/* Whether there are at least two values and all of them gave the same result. */
bool curve_is_flat(const double *cycles, int count);

typedef struct {
    int from, to; /* from < to */
    double loss;  /* cycles[to] / cycles[from] - 1; 0 if the curve never rises */
} Rise;

Rise curve_greatest_rise(const double *cycles, int count);

#endif
