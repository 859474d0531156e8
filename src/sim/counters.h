/* The counters behind Statistics. The pipelines raise their events through these inline functions,
 * and timing never reads what they keep. */
#ifndef MCA_SWEEP_SIM_COUNTERS_H
#define MCA_SWEEP_SIM_COUNTERS_H

#include "sim/plan.h"
#include "sim/window.h"

enum { HISTOGRAM_DISPATCH, HISTOGRAM_ISSUE, HISTOGRAM_RETIRE, HISTOGRAMS };

/* The last kind of stall only ever comes alone. */
enum { CHECK_SETS = (1 << STALL_CUSTOM) + 1 };
_Static_assert(STALL_CUSTOM == STALL_KINDS - 1 && STALL_CUSTOM <= 8,
               "a set of the other stalls must fit in Tallies.stalled and Plan.stalls_of_set");

/* Sums that only grow, so that a repeated period adds the same to each. Nothing but int64_t. */
typedef struct {
    int64_t cycles;
    int64_t stalled[CHECK_SETS]; /* by the set of checks that failed */
    int64_t rob_occupancy;
    int64_t queue_occupancy[2];
    int64_t chosen_unit_cycles[MAX_UNITS];
    int64_t pressure_cycles[PRESSURE_KINDS];

    /* With RunOptions.top_down: empty dispatch slots, and the load and store queues' entries. */
    int64_t lost_to_front_end[STARVATIONS];
    int64_t lost_to_memory;
    int64_t lost_to_core;
    int64_t held_until_retired[2];

    int64_t arrays[]; /* the histograms and the sums by op */
} Tallies;

typedef struct {
    int64_t rob;
    int64_t queues[2];
    int64_t structures[MAX_STRUCTURES];
} Gauges;

typedef struct {
    Tallies *tallies;
    size_t tally_count;
    int64_t last_bin;
    int64_t *histograms[HISTOGRAMS];
    int64_t *eliminations; /* by op, as are the next three */
    int64_t *waits[WAIT_KINDS];
    int64_t *instruction_resource_cycles; /* NULL below LEVEL_FULL, as is the next */
    int64_t *resource_pressure_cycles;
    int resource_count;

    /* As llvm-mca's views count them: the reorder buffer by micro-ops dispatched and retired, and
     * the load and store queues from dispatch to completion. */
    int64_t rob_level;
    uint64_t queue_levels;
    Gauges peaks;                          /* since they were last cleared */
    int64_t most_retired;                  /* slots in one cycle */
    int64_t most_issued;                   /* likewise, and only under an issue width */
    int64_t registers[MAX_REGISTER_FILES]; /* that an in-order core has taken */
} Counters;

size_t counters_tally_count(const Plan *plan, StatisticsLevel level, int bins);
void counters_start(Counters *counters, Tallies *memory, const Plan *plan, StatisticsLevel level,
                    int bins);

/* Counts the waits of the instances in flight up to the end of this cycle. */
void counters_settle(Counters *counters, Window *window, int64_t now, bool observed);
void gauges_raise(Gauges *peaks, const Gauges *other, int structure_count);

/* Fills in all but the status. `arrays` has room for each instruction's waits. */
void counters_report(const Counters *counters, const Plan *plan, const InstructionSource *source,
                     const Units *units, int64_t iterations, int64_t *arrays,
                     Statistics *statistics);

/* Adds the top-down shares and the queues to a report. */
void counters_report_top_down(const Counters *counters, const Plan *plan, int64_t width,
                              Statistics *statistics);

/* Micro-ops dispatched, micro-ops issued, or instructions retired in one cycle. Cycles with none
 * need no call: bin 0 is worked out in the report. */
HOT void count_traffic(Counters *counters, int histogram, int64_t amount)
{
    counters->histograms[histogram][smaller(amount, counters->last_bin)]++;
}

HOT void count_dispatched(Counters *counters, int64_t uops)
{
    count_traffic(counters, HISTOGRAM_DISPATCH, uops);
    counters->rob_level += uops;
    counters->peaks.rob = larger(counters->peaks.rob, counters->rob_level);
}

HOT void count_retired(Counters *counters, const Op *op)
{
    counters->rob_level -= op->slots;
}

/* Only a group's choice needs counting: the rest follows from how often each op ran. */
HOT void count_chosen_unit(Counters *counters, UnitMask unit, int64_t cycles)
{
    counters->tallies->chosen_unit_cycles[__builtin_ctzll(unit)] += cycles;
}

HOT void count_resource_use(Counters *counters, const Op *op, int resource, int64_t cycles)
{
    if (counters->instruction_resource_cycles)
        counters->instruction_resource_cycles[op->part->instruction * counters->resource_count +
                                              resource] += cycles;
}

HOT void count_wait(Counters *counters, const Op *op, Wait wait, int64_t cycles)
{
    counters->waits[wait][op->index] += cycles;
}

/* A cycle, and the idle ones that follow it. `failed` has a bit for each Stall whose check failed.
 */
HOT void count_cycles(Counters *counters, int64_t cycles, uint64_t failed)
{
    counters->tallies->stalled[failed] += cycles;
    counters->tallies->rob_occupancy += counters->rob_level * cycles;
}

HOT void count_queues(Counters *counters)
{
    for (int queue = 0; queue < 2; queue++) {
        const int64_t level = (uint32_t)(counters->queue_levels >> (32 * queue));
        counters->tallies->queue_occupancy[queue] += level;
        counters->peaks.queues[queue] = larger(counters->peaks.queues[queue], level);
    }
}

/* The reorder buffer, the register files and the scheduler are all asked, so a cycle can count
 * three stalls. The scheduler gives only its first reason: a held buffer, a full one, the load
 * queue, the store queue. */
static inline uint64_t stalls_from_checks(uint64_t failed)
{
    const uint64_t apart = bit(STALL_REGISTER_FILE) | bit(STALL_ROB);
    const uint64_t held = failed & bit(STALL_DISPATCH_GROUP);
    return (failed & apart) | (held ? held : lowest_bit(failed & ~apart));
}

/* `causes` has a bit for each Pressure. A blocked group is charged to its members. */
void count_pressure(Counters *counters, const Machine *machine, unsigned causes,
                    ResourceMask blocked);

#endif
