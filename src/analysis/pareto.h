/* The points that no other beats in both cost and cycles, gathered one point at a time. */
#ifndef MCA_SWEEP_ANALYSIS_PARETO_H
#define MCA_SWEEP_ANALYSIS_PARETO_H

#include <glib.h>

typedef struct {
    size_t point;
    double cost, cycles;
} Candidate;

/* `front` holds Candidates of rising cost and falling cycles. Of equal candidates the first stays;
 * one whose cost or cycles is not finite is ignored. */
void pareto_offer(GArray *front, Candidate candidate);

#endif
