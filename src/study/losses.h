/* What limits a kernel that meets the caches, where one critical path would not show it. */
#ifndef MCA_SWEEP_STUDY_LOSSES_H
#define MCA_SWEEP_STUDY_LOSSES_H

#include "config/study.h"

/* At the baseline: a recording's largest loss of dispatch slots, or the level that holds a loop's
 * footprint if that slows it. "" if a recording fails, and NULL for any other loop. Free with
 * g_free. */
char *largest_loss(const Study *study, const Kernel *kernel);

#endif
