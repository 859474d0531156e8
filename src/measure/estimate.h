/* From raw timings to a figure and its steadiness. Nothing here reads a clock.
 *
 * Interrupts spoil few timings, but another thread on the same core may spoil nearly all. So each
 * is taken between runs of a canary: a short loop of no-ops. That needs the core's whole
 * width and its branch predictor in every cycle, so it shows even a neighbour that only waits. */
#ifndef MCA_SWEEP_MEASURE_ESTIMATE_H
#define MCA_SWEEP_MEASURE_ESTIMATE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_FRAMES = 1024 };

/* In ticks of the counter. */
typedef struct {
    float canaries[2]; /* before and after the rest */
    float runs[2];     /* the shorter and the longer */
    float chains[2];   /* of dependent instructions, which show how long a cycle is */
} Frame;

typedef struct {
    double extra_work;   /* of the longer run */
    double chain_cycles; /* by which the chains differ; 0 if a tick is a cycle */
    int count;
    Frame frames[MAX_FRAMES];
} Frames;

typedef struct {
    double cycles; /* for a unit of work */
    double canary; /* its cycles around the runs that were used */
} Estimate;

/* From the runs that were disturbed least. */
Estimate quietest_estimate(const Frames *frames);

/* The canary's cycles on a core that it has to itself, from those of all estimates so far. */
double lone_canary(GArray *canaries);

typedef enum { STEADY, UNSTEADY_SHARED, UNSTEADY_SCATTERED } Steadiness;

typedef struct {
    double cycles;
    double spread; /* between the quartiles of the estimates, as a share of `cycles` */
    Steadiness steadiness;
} Figure;

/* How many estimates must agree, and how closely. */
typedef struct {
    int count;
    double spread;
    int frames; /* in each; at most MAX_FRAMES */
} Agreement;

/* The median of the estimates that had the core to themselves, or else of the quietest few. A
 * third of those wanted will do if others bear them out, as with work that no neighbour slows. */
Figure combine_estimates(const Estimate *estimates, int count, double lone, Agreement wanted);

/* The median and spread of values, which it sorts. It is steady up to a spread of `tolerance`. */
Figure figure_of(double *values, int count, double tolerance);

/* Such as "the core was shared"; NULL if it is steady. */
const char *unsteadiness_text(Steadiness steadiness);

#endif
