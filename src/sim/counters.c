#include "sim/counters.h"

#include <string.h>

#include "model/ports.h"

size_t counters_tally_count(const Plan *plan, StatisticsLevel level, int bins)
{
    const size_t count = (size_t)plan->count;
    const size_t resources = level == LEVEL_FULL ? (size_t)plan->machine->resource_count : 0;
    return sizeof(Tallies) / sizeof(int64_t) + HISTOGRAMS * (size_t)bins +
           (WAIT_KINDS + 1) * count + (1 + count) * resources;
}

void counters_start(Counters *counters, Tallies *memory, const Plan *plan, StatisticsLevel level,
                    int bins)
{
    *counters = (Counters){.tallies = memory,
                           .tally_count = counters_tally_count(plan, level, bins),
                           .last_bin = bins - 1,
                           .resource_count = plan->machine->resource_count};
    memset(memory, 0, counters->tally_count * sizeof(int64_t));
    int64_t *next = memory->arrays;
    for (int histogram = 0; histogram < HISTOGRAMS; histogram++, next += bins)
        counters->histograms[histogram] = next;
    for (int wait = 0; wait < WAIT_KINDS; wait++, next += plan->count)
        counters->waits[wait] = next;
    counters->eliminations = next;
    if (level == LEVEL_FULL) {
        counters->resource_pressure_cycles = next + plan->count;
        counters->instruction_resource_cycles =
            counters->resource_pressure_cycles + counters->resource_count;
    }
}

static void settle_wait(Counters *counters, const Op *op, Wait wait, int64_t *since, int64_t now)
{
    count_wait(counters, op, wait, now - *since);
    *since = now;
}

void counters_settle(Counters *counters, Window *window, int64_t now, bool observed)
{
    for (int64_t sequence = window->head; sequence < window->tail; sequence++) {
        RobEntry *entry = entry_at(window, sequence);
        EntryDetail *detail = detail_of(window, entry);
        if (entry->done == NEVER)
            settle_wait(counters, entry->op, WAIT_QUEUED, &entry->queued_since, now);
        if (observed && entry->previous)
            settle_wait(counters, entry->op, WAIT_READY, &detail->ready_since, now);
        if (observed && entry->done <= now)
            settle_wait(counters, entry->op, WAIT_RETIRE, &detail->done_since, now);
    }
}

void gauges_raise(Gauges *peaks, const Gauges *other, int structure_count)
{
    peaks->rob = larger(peaks->rob, other->rob);
    for (int queue = 0; queue < 2; queue++)
        peaks->queues[queue] = larger(peaks->queues[queue], other->queues[queue]);
    for (int structure = 0; structure < structure_count; structure++)
        peaks->structures[structure] =
            larger(peaks->structures[structure], other->structures[structure]);
}

void count_pressure(Counters *counters, const Machine *machine, unsigned causes,
                    ResourceMask blocked)
{
    if (!counters->resource_pressure_cycles)
        return;
    Tallies *tallies = counters->tallies;
    tallies->pressure_cycles[PRESSURE_ANY] += causes != 0;
    FOR_EACH_BIT (cause, causes)
        tallies->pressure_cycles[cause]++;
    FOR_EACH_BIT (resource, blocked)
        FOR_EACH_BIT (port, ports_of(machine, (int)resource))
            counters->resource_pressure_cycles[port]++;
}

static int64_t *report_histogram(const Counters *counters, int histogram)
{
    int64_t *bins = counters->histograms[histogram];
    bins[0] = counters->tallies->cycles;
    for (int bin = 1; bin <= counters->last_bin; bin++)
        bins[0] -= bins[bin];
    return bins;
}

static void report_registers(const Counters *counters, const Plan *plan,
                             const InstructionSource *source, Statistics *statistics)
{
    for (int file = 0; file < plan->machine->file_count; file++) {
        int64_t created = 0;
        for (int i = 0; i < plan->count; i++)
            created +=
                plan->ops[i].registers[file] *
                larger(statistics->iterations * source->instances_of[i] - counters->eliminations[i],
                       0);
        statistics->mappings_created[file] = created;
        statistics->mappings_peak[file] = counters->peaks.structures[FIRST_FILE_STRUCTURE + file];
    }
}

/* A buffer's occupancy is the time that its instructions spent queued. */
static void report_buffers(const Counters *counters, const Plan *plan, Statistics *statistics)
{
    for (int structure = plan->first_buffer; structure < plan->load_queue; structure++) {
        const int resource = (int)plan->size_of[structure] - SIZE_BUFFER;
        for (int i = 0; i < plan->count; i++)
            statistics->buffer_occupancy[resource] +=
                plan->ops[i].wide[CAPACITY_TAKEN][structure] * counters->waits[WAIT_QUEUED][i];
        statistics->buffer_peak[resource] = counters->peaks.structures[structure];
    }
    const int queues[] = {plan->machine->load_queue_resource, plan->machine->store_queue_resource};
    for (int queue = 0; queue < 2; queue++) {
        if (queues[queue] == NO_RESOURCE)
            continue;
        statistics->buffer_occupancy[queues[queue]] = counters->tallies->queue_occupancy[queue];
        statistics->buffer_peak[queues[queue]] = counters->peaks.queues[queue];
    }
}

static void report_resources(const Counters *counters, const Plan *plan,
                             const InstructionSource *source, const Units *units,
                             Statistics *statistics)
{
    FOR_EACH_BIT (unit, units->all)
        statistics->resource_cycles[units->units[unit].resource] +=
            counters->tallies->chosen_unit_cycles[unit];
    for (int i = 0; i < plan->count; i++) {
        const Claims *claims = &plan->ops[i].claims;
        for (const Claim *claim = claims->all; claim < claims->all + claims->count; claim++)
            if (!claim->group && !claim->reserves)
                statistics->resource_cycles[claim->resource] +=
                    claim->cycles * statistics->iterations * source->instances_of[i];
    }
}

static void report_full(const Counters *counters, const Plan *plan, int64_t *arrays,
                        Statistics *statistics)
{
    const Tallies *tallies = counters->tallies;
    memcpy(statistics->pressure_cycles, tallies->pressure_cycles, sizeof tallies->pressure_cycles);
    memcpy(statistics->resource_pressure_cycles, counters->resource_pressure_cycles,
           sizeof(int64_t) * (size_t)counters->resource_count);
    statistics->instruction_resource_cycles = counters->instruction_resource_cycles;
    statistics->resource_count = counters->resource_count;
    statistics->instruction_wait = arrays;
    for (int i = 0; i < plan->count; i++) {
        const Op *op = &plan->ops[i];
        for (int wait = 0; wait < WAIT_KINDS; wait++)
            if (wait == WAIT_RETIRE ? op->ends_instruction : op->part->is_main)
                arrays[op->part->instruction * WAIT_KINDS + wait] = counters->waits[wait][i];
    }
}

void counters_report(const Counters *counters, const Plan *plan, const InstructionSource *source,
                     const Units *units, int64_t iterations, int64_t *arrays,
                     Statistics *statistics)
{
    const Tallies *tallies = counters->tallies;
    statistics->iterations = iterations;
    statistics->cycles = tallies->cycles;
    statistics->instructions = iterations * source->instructions;
    statistics->uops = iterations * source->slots;
    for (uint64_t failed = 1; failed < CHECK_SETS; failed++)
        if (RARELY(tallies->stalled[failed]))
            FOR_EACH_BIT (stall, stalls_from_checks(failed))
                statistics->stalls[stall] += tallies->stalled[failed];

    statistics->dispatch_histogram = report_histogram(counters, HISTOGRAM_DISPATCH);
    statistics->issue_histogram = report_histogram(counters, HISTOGRAM_ISSUE);
    statistics->retire_histogram = report_histogram(counters, HISTOGRAM_RETIRE);
    statistics->rob_peak = counters->peaks.rob;
    report_registers(counters, plan, source, statistics);
    report_buffers(counters, plan, statistics);
    report_resources(counters, plan, source, units, statistics);
    if (counters->instruction_resource_cycles)
        report_full(counters, plan, arrays, statistics);
}

void counters_report_top_down(const Counters *counters, const Plan *plan, int64_t width,
                              Statistics *statistics)
{
    const Tallies *tallies = counters->tallies;
    double *shares = statistics->top_down;
    for (int limit = 0; limit < FRONT_END_LIMITS; limit++) {
        statistics->front_end_slots[limit] = (double)tallies->lost_to_front_end[limit];
        shares[SLOT_FRONT_END] += statistics->front_end_slots[limit];
    }
    for (int limit = BOUND_BY_L1I_SIZE; limit <= BOUND_BY_BTB_SIZE; limit++) {
        statistics->fetch_slots[limit - BOUND_BY_L1I_SIZE] =
            (double)tallies->lost_to_front_end[limit];
        shares[SLOT_FRONT_END] += (double)tallies->lost_to_front_end[limit];
    }
    shares[SLOT_BAD_SPECULATION] = (double)tallies->lost_to_front_end[AWAITING_BRANCH];
    shares[SLOT_MEMORY] = (double)tallies->lost_to_memory;
    shares[SLOT_CORE] = (double)tallies->lost_to_core;
    statistics->slots = (double)width * (double)tallies->cycles;
    shares[SLOT_RETIRING] = statistics->slots - shares[SLOT_FRONT_END] -
                            shares[SLOT_BAD_SPECULATION] - shares[SLOT_MEMORY] - shares[SLOT_CORE];

    statistics->load_queue_occupancy = tallies->held_until_retired[0];
    statistics->store_queue_occupancy = tallies->held_until_retired[1];
    statistics->load_queue_peak = counters->peaks.structures[plan->load_queue];
    statistics->store_queue_peak = counters->peaks.structures[plan->load_queue + 1];
}
