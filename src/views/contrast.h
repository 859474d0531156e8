/* What differs between two runs, called A and B, and why. */
#ifndef MCA_SWEEP_VIEWS_CONTRAST_H
#define MCA_SWEEP_VIEWS_CONTRAST_H

#include "views/report.h"

typedef struct Contrast Contrast;

#define PER_ITERATION "iteration"
#define PER_ELEMENT "element"
#define PER_WORK "unit of work"

/* By what two kernels are measured. */
typedef struct {
    const char *unit; /* one of the above */
    double work[2];   /* so many in an iteration */
    double flops[2];  /* likewise, or NaN */
} Yardstick;

/* Simulates both, which must outlive the contrast. Without a yardstick they have one kernel and the
 * same number of iterations. */
Contrast *contrast_new(const Scenario *a, const Scenario *b, const Yardstick *yardstick,
                       GError **error);
void contrast_free(Contrast *contrast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contrast, contrast_free)

void contrast_print(const Contrast *contrast, GString *out);
json_t *contrast_json(const Contrast *contrast);

#endif
