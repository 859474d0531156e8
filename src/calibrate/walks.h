/* Times walks through working sets of many sizes, and asks the CPU what caches it has. */
#ifndef MCA_SWEEP_CALIBRATE_WALKS_H
#define MCA_SWEEP_CALIBRATE_WALKS_H

#include "measure/measure.h"

enum { WALK_LINE = 64, MOST_ROUNDS = 21, MOST_CHASES = 40 };

/* The places where a load may find its data. */
typedef enum { IN_L1D, IN_L2, IN_L3, IN_MEMORY, PLACES } Place;

/* All zeros if there is none. */
typedef struct {
    double size;
    int ways;
    int line_size;
} StatedCache;

typedef struct {
    double bytes;               /* two or three times a power of two */
    double cycles[MOST_ROUNDS]; /* for a line */
} Walk;

typedef struct {
    StatedCache l1i;
    StatedCache caches[IN_MEMORY];

    /* These are of no bytes if there is no such place. */
    Walk hits[PLACES];    /* dependent loads of lines that were just put there */
    Walk streams[PLACES]; /* a load from each line, in order */

    /* Dependent loads in random order, round and round. NAN once no cache is any help. */
    Walk chases[MOST_CHASES];
    int chase_count;
    int rounds;
} MemorySurvey;

/* Fills in the caches, as far as the CPU states them. */
void ask_for_caches(MemorySurvey *survey);

/* Times every walk once in each round, until the deadline. There are no rounds if the memory for
 * them cannot be had. */
void time_walks(MemorySurvey *survey, const Stopwatch *stopwatch);

#endif
