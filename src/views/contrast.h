/* What differs between two runs of one kernel, called A and B, and why. */
#ifndef MCA_SWEEP_VIEWS_CONTRAST_H
#define MCA_SWEEP_VIEWS_CONTRAST_H

#include "views/report.h"

typedef struct Contrast Contrast;

/* Simulates both. They have the same number of iterations, and must outlive the contrast. */
Contrast *contrast_new(const Scenario *a, const Scenario *b, GError **error);
void contrast_free(Contrast *contrast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contrast, contrast_free)

void contrast_print(const Contrast *contrast, GString *out);
json_t *contrast_json(const Contrast *contrast);

#endif
