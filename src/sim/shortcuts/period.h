/* Notices when the whole state of a pipeline repeats, and skips whole periods.
 *
 * The state is looked at between cycles, each time that dispatch has begun another iteration. A
 * cheap hash of it says when it may have been seen before. Only then is it written out in full,
 * with times and sequence numbers made relative, to be compared when the hash next comes up.
 *
 * Each such look is a visit. A sighting records the last visit that had some hash. The mark is the
 * visit whose full state, or signature, is kept: when a later one equals it, the stretch between
 * them is a period. That takes two periods, one for the hash to repeat and one to compare. So a
 * second mark is set blindly, at doubling distances, and often saves the first of them. */
#ifndef MCA_SWEEP_SIM_SHORTCUTS_PERIOD_H
#define MCA_SWEEP_SIM_SHORTCUTS_PERIOD_H

#include "sim/counters.h"
#include "sim/simulator.h"

enum {
    SIGHTING_BITS = 10,
    FIRST_BLIND_VISIT = 4,
    /* `steady` searches through the larger of these, then measures a window as long again. */
    STEADY_INSTANCES = 1 << 17,
    STEADY_ITERATIONS = 256
};

typedef enum {
    PERIOD_OFF,
    PERIOD_SEARCHING,
    PERIOD_SETTLING,  /* found, but listeners still remember instructions from before it */
    PERIOD_REPLAYING, /* one period for the listeners */
    PERIOD_WINDOW,    /* none found: measuring an approximation */
    PERIOD_MEASURED   /* a steady run is over */
} PeriodPhase;

typedef struct {
    uint64_t tag;
    int64_t visit;
} Sighting;

typedef struct {
    int64_t *words;
    size_t count;
} Signature;

typedef struct {
    int64_t visit;
    uint64_t hash;
    Signature signature;
    int64_t tail;
    int64_t rob_level;
    int64_t registers[MAX_REGISTER_FILES];
    Tallies *tallies;
} Mark;

typedef struct {
    PeriodPhase phase;
    int64_t next_visit_at; /* the tail that begins another iteration */
    int64_t visits;
    int64_t last_cycle;
    int64_t until;  /* the tail, head or visit that ends this phase */
    int64_t length; /* in visits */

    Mark mark;
    int64_t mark_expires;
    Mark blind_mark;
    Signature current;
    Gauges earlier_peaks; /* from before the mark */

    int64_t times; /* periods skipped */
    __int128 skipped_rob_occupancy;
    int64_t iterations; /* that the report covers */

    uint64_t salt; /* makes the sightings of earlier runs stale */
    Sighting sightings[1 << SIGHTING_BITS];
} Period;

void period_start(Simulator *simulator);

/* For the end of a cycle in which the tail reached next_visit_at. False ends the run. */
bool period_visit(Simulator *simulator, uint64_t hash);

/* Leaves in the counters what the run stands for. */
void period_finish(Simulator *simulator);

#endif
