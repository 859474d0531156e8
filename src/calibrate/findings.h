/* What calibration finds, and the overlay that it makes of that. */
#ifndef MCA_SWEEP_CALIBRATE_FINDINGS_H
#define MCA_SWEEP_CALIBRATE_FINDINGS_H

#include "measure/estimate.h"
#include "model/parameter.h"

/* One line of the overlay. */
typedef struct {
    const char *section;
    Parameter parameter;
    double value;
    double standard; /* under model = hardware alone; NAN if that has no one value */
    char *evidence;  /* what was timed, and what it took */
    double spread;   /* of that, as a share; NAN if it has none */
    char *obstacle;  /* why the parameter keeps its default; or NULL */
} Finding;

/* An array that owns the texts of its Findings. */
GArray *finding_list_new(void);

/* A parameter has one line. A later finding takes its place, unless it has an obstacle. */
void put_finding(GArray *findings, Finding finding);

typedef struct {
    int measured;
    int changed; /* among those, the ones that differ from their default */
    int unsteady;
} FindingCounts;

FindingCounts count_findings(const GArray *findings);

typedef struct {
    const char *cpu; /* whose model the overlay corrects */
    const char *llvm_version;
    double gigahertz;
} OverlayHeading;

void append_host_overlay(GString *out, const OverlayHeading *heading, const GArray *findings);

#endif
