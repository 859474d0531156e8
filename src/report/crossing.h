/* Loops whose vectors must cross cache lines, which costs time on a chip but none in the model. */
#ifndef MCA_SWEEP_REPORT_CROSSING_H
#define MCA_SWEEP_REPORT_CROSSING_H

#include "report/standings.h"

/* Whether a loop of the variant has two vectors in one array that cannot both be aligned. */
bool must_cross_lines(const Standings *standings, int entrant, int variant);

#endif
