/* The two halves of calibrate_memory() that read no clock. */
#ifndef MCA_SWEEP_CALIBRATE_MEMORY_H
#define MCA_SWEEP_CALIBRATE_MEMORY_H

#include "calibrate/calibration.h"
#include "calibrate/walks.h"

/* Chooses the sizes of the walks for the stated caches. */
void plan_walks(MemorySurvey *survey);

void add_memory_findings(Calibration *calibration, const MemorySurvey *survey);

#endif
