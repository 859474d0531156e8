/* The cycles that an instruction would spend on each port if its work were spread evenly. */
#ifndef MCA_SWEEP_EXEGESIS_PRESSURE_H
#define MCA_SWEEP_EXEGESIS_PRESSURE_H

#include "llvm/classes.h"

/* By LLVM's resource index. Single precision, so that verdicts agree with llvm-exegesis's. */
typedef struct {
    int own_cycles[MAX_RESOURCES + 1]; /* without those that a group counts for its members */
    float ideal[MAX_RESOURCES + 1];    /* 0 for a group */
} PortPressure;

PortPressure port_pressure(const ModelResources *model, const SchedulingClass *description);

#endif
