/* Takes many timings of about a microsecond, between timings of two yardsticks. */
#ifndef MCA_SWEEP_MEASURE_FRAMES_H
#define MCA_SWEEP_MEASURE_FRAMES_H

#include "measure/estimate.h"

#if defined(__x86_64__) && defined(__linux__)
#define HOST_CAN_MEASURE 1
#else
#define HOST_CAN_MEASURE 0
#endif

enum { NO_COUNTER = -1 };

/* Does its work `rounds` times. Both routines of a frame get the same `seed`. */
typedef void (*Routine)(uint64_t rounds, uint32_t seed);

/* The routines differ only by `extra_work`, so that all else cancels in their difference. */
typedef struct {
    Routine shorter;
    Routine longer;
    double extra_work;
} RoutinePair;

/* `counter` is a perf event's descriptor, or NO_COUNTER for the time-stamp counter. */
int64_t read_counter(int counter);

/* Of the time-stamp counter, at the core's frequency of the moment. */
double cycles_per_tick(void);

/* Takes a few milliseconds, and makes no system call but to read the counter. */
void take_frames(const RoutinePair *pair, int counter, int most_frames, Frames *frames);

#endif
