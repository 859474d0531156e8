/* What a survey is written as. Each function appends to `out`. */
#ifndef MCA_SWEEP_EXEGESIS_OUTPUT_H
#define MCA_SWEEP_EXEGESIS_OUTPUT_H

#include "exegesis/survey.h"

/* llvm-exegesis's table. Several series follow one another, each under a "# title" line. */
void append_clusters_csv(GString *out, const Survey *survey);

void append_mismatch_page(GString *out, const Survey *survey);

/* The latencies that would remove this processor's mismatches. */
void append_latency_overlay(GString *out, const Survey *survey, const Processor *processor);

/* What the user should know of skipped points, noise and the like, as strings. */
GPtrArray *survey_warnings(const Survey *survey);

#endif
