/* Counters that stay exact when the simulator skips whole periods. A view keeps every sum that
 * grows with the run in one; peaks and the pipeline's current state need no such care. */
#ifndef MCA_SWEEP_VIEWS_TALLY_H
#define MCA_SWEEP_VIEWS_TALLY_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t value;
    int64_t before_period;
} Counter;

/* Starts out zeroed, and grows to hold any slot that is added to. */
typedef struct {
    Counter *counters;
    size_t size;
} Tally;

void tally_clear(Tally *tally);
void tally_add(Tally *tally, size_t slot, int64_t amount);
int64_t tally_get(const Tally *tally, size_t slot);

void tally_begin_period(Tally *tally);
/* Adds what was counted since the period began, so many more times. */
void tally_repeat_period(Tally *tally, int64_t times);

/* For counts, which are never negative: stops at INT64_MAX. */
int64_t saturating_sum(int64_t a, int64_t b);

#endif
