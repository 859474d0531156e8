/* What sampling leaves open about an answer. An error is half a 95% interval, as a share of the
 * cycles: 0 for an exact figure, and NaN where there were too few windows to tell. */
#ifndef MCA_SWEEP_REPORT_SAMPLING_H
#define MCA_SWEEP_REPORT_SAMPLING_H

#include <math.h>

#include "report/remarks.h"
#include "report/wording.h"
#include "store/results.h"

#define SAMPLING_DOUBT "sampling"

/* Of each kernel's baseline; all 0 if the study samples nothing. Free with g_free. */
double *read_baseline_errors(Results *results, GError **error);

typedef struct {
    double cycles, error;
} SampledCycles;

/* The error of a kernel's loss from its baseline to a point. */
double error_of_loss(const Description *study, int kernel, SampledCycles baseline,
                     SampledCycles point);

/* Whether sampling alone could put the change on the other side of the limit. */
static inline bool is_within_error(double change, double limit, double error)
{
    return error != 0 && !isnan(change) && !(fabs(change - limit) > error * (1 + change));
}

/* "+-0.5%"; "" for an exact figure, and "+-?" for NaN. */
Word error_word(double error);

/* Adds "SUBJECT is within the sampling error of 0.5%" and the sequel. */
void tell_sampling_doubt(Remarks **remarks, const char *subject, double error, const char *sequel);

#endif
