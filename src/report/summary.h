/* The answers of a results file as one screen of text: `show`, and the end of every sweep. */
#ifndef MCA_SWEEP_REPORT_SUMMARY_H
#define MCA_SWEEP_REPORT_SUMMARY_H

#include <stdbool.h>
#include <stdio.h>

#include "model/error.h"

bool print_summary(const char *results_path, FILE *out, GError **error);

#endif
