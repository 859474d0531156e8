/* Why a kernel is slower on the step past a knee. */
#ifndef MCA_SWEEP_REPORT_KNEE_CAUSES_H
#define MCA_SWEEP_REPORT_KNEE_CAUSES_H

#include "report/answers.h"

/* One kernel along all curves, or along one. What the study lacks is zeros. */
typedef struct {
    double *cycles, *iterations, *statuses, *errors;
    double *stalls;    /* [value][STALL_KINDS] */
    double *front_end; /* [value][FRONT_END_LIMITS] */
    double *misses;    /* [value][CACHE_LEVELS] */
} KernelCurves;

/* For a knee that fails somewhere: fills in its members from `kernel` to `limit`. */
void find_cause(Knee *knee, const Axis *axis, const KernelCurves *trace, int kernel,
                double baseline);

#endif
