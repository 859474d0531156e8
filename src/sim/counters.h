/* The counters behind Statistics. The pipelines raise their events through these inline functions,
 * and timing never reads what they keep. */
#ifndef MCA_SWEEP_SIM_COUNTERS_H
#define MCA_SWEEP_SIM_COUNTERS_H

#include "sim/window.h"

enum { HISTOGRAM_DISPATCH, HISTOGRAM_ISSUE, HISTOGRAM_RETIRE, HISTOGRAMS };

/* Sums that only grow, so that a repeated period adds the same to each. Nothing but int64_t. */
typedef struct {
    int64_t cycles;
    int64_t stalls[STALL_KINDS];
    int64_t rob_occupancy;
    int64_t queue_occupancy[2];
    int64_t unit_cycles[MAX_UNITS];
    int64_t pressure_cycles[PRESSURE_KINDS];
    int64_t resource_pressure_cycles[MAX_RESOURCES];
    int64_t arrays[]; /* the histograms and the sums by instruction */
} Tallies;

typedef struct {
    int64_t rob;
    int64_t queues[2];
    int64_t lanes[MAX_LANES];
} Gauges;

typedef struct {
    Tallies *tallies;
    size_t tally_count;
    int last_bin;
    int64_t *histograms[HISTOGRAMS];
    int64_t *eliminations; /* by instruction, as are the next three */
    int64_t *waits[WAIT_KINDS];
    int64_t *instruction_resource_cycles; /* NULL below LEVEL_FULL */
    int resource_count;

    /* As llvm-mca's views count them: the reorder buffer by micro-ops dispatched and retired, and
     * the load and store queues from dispatch to completion. */
    int64_t rob_level;
    uint64_t queue_levels;
    Gauges peaks; /* since they were last cleared */

    /* Micro-ops dispatched, micro-ops issued and instructions retired in this cycle. */
    int64_t this_cycle[HISTOGRAMS];
} Counters;

size_t counters_tally_count(const Plan *plan, StatisticsLevel level, int bins);
void counters_start(Counters *counters, Tallies *memory, const Plan *plan, StatisticsLevel level,
                    int bins);

/* Counts the waits of the instructions in flight up to the end of this cycle. */
void counters_settle(Counters *counters, Window *window, int64_t now, bool detailed);
void gauges_raise(Gauges *peaks, const Gauges *other);

/* Fills in all but the status. `arrays` has room for each instruction's waits. */
void counters_report(const Counters *counters, const Plan *plan, const Units *units,
                     int64_t iterations, int64_t *arrays, Statistics *statistics);

HOT void count_dispatched(Counters *counters, int64_t uops)
{
    counters->this_cycle[HISTOGRAM_DISPATCH] += uops;
    counters->rob_level += uops;
}

HOT void count_unit(Counters *counters, UnitMask unit, int cycles)
{
    counters->tallies->unit_cycles[__builtin_ctzll(unit)] += cycles;
}

HOT void count_resource_use(Counters *counters, const Op *op, int resource, int cycles)
{
    if (counters->instruction_resource_cycles)
        counters->instruction_resource_cycles[op->index * counters->resource_count + resource] +=
            cycles;
}

HOT void count_wait(Counters *counters, const Op *op, Wait wait, int64_t cycles)
{
    counters->waits[wait][op->index] += cycles;
}

HOT void count_issued(Counters *counters, const Op *op)
{
    counters->this_cycle[HISTOGRAM_ISSUE] += op->uops;
}

HOT void count_retired(Counters *counters, const Op *op)
{
    counters->this_cycle[HISTOGRAM_RETIRE]++;
    counters->rob_level -= op->uops;
}

/* `causes` has a bit for each Stall. */
HOT void count_stalls(Counters *counters, unsigned causes, int64_t cycles)
{
    FOR_EACH_BIT (cause, causes)
        counters->tallies->stalls[cause] += cycles;
}

/* Cycles in which nothing enters or leaves. Bin 0 of a histogram is worked out in the report. */
HOT void count_cycles(Counters *counters, int64_t cycles)
{
    counters->tallies->cycles += cycles;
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

HOT void count_cycle_end(Counters *counters)
{
    for (int histogram = 0; histogram < HISTOGRAMS; histogram++) {
        const int64_t bin = smaller(counters->this_cycle[histogram], counters->last_bin);
        counters->histograms[histogram][bin]++;
        counters->this_cycle[histogram] = 0;
    }
    counters->peaks.rob = larger(counters->peaks.rob, counters->rob_level);
    count_cycles(counters, 1);
}

/* `causes` has a bit for each Pressure. A blocked group is charged to its members. */
void count_pressure(Counters *counters, const Machine *machine, unsigned causes,
                    ResourceMask blocked);

#endif
