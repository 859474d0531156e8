#include "sim/shortcuts/signature.h"

#include <string.h>

/* A run that seeks no period still checks its stop flag once in this many instances. */
enum { STOP_INSTANCES = 1 << 16 };

static bool is_steady(const Simulator *simulator)
{
    return simulator->options.iterations == ITERATIONS_STEADY;
}

static int64_t steady_budget(const InstructionSource *source)
{
    return larger(STEADY_INSTANCES, STEADY_ITERATIONS * source->instances);
}

void period_start(Simulator *simulator)
{
    Period *period = &simulator->period;
    const bool watches = is_steady(simulator) || simulator->options.extrapolate;
    period->phase = watches ? PERIOD_SEARCHING : PERIOD_OFF;
    period->next_visit_at = watches ? simulator->source.instances : STOP_INSTANCES;
    period->visits = 0;
    period->last_cycle = 0;
    period->until = is_steady(simulator) ? steady_budget(&simulator->source) : NEVER;
    period->mark.visit = period->blind_mark.visit = 0;
    period->mark_expires = 0;
    period->earlier_peaks = (Gauges){0};
    period->skipped_rob_occupancy = 0;
    period->iterations = simulator->options.iterations;
    period->salt += GOLDEN_RATIO;
}

static void set_mark(Simulator *simulator, Mark *mark)
{
    Period *period = &simulator->period;
    Counters *counters = &simulator->counters;
    settle_counters(simulator);
    gauges_raise(&period->earlier_peaks, &counters->peaks, simulator->plan.structure_count);
    counters->peaks = (Gauges){0};
    mark->visit = period->visits;
    mark->tail = simulator->window.tail;
    mark->rob_level = counters->rob_level;
    memcpy(mark->registers, counters->registers, sizeof counters->registers);
    memcpy(mark->tallies, counters->tallies, counters->tally_count * sizeof(int64_t));
}

static int64_t *values_of(Tallies *tallies)
{
    return (int64_t *)tallies;
}

/* A steady run reports what happened since the mark, and nothing else. */
static void keep_since_mark(Simulator *simulator)
{
    Period *period = &simulator->period;
    const int64_t count = simulator->source.instances;
    for (size_t t = 0; t < simulator->counters.tally_count; t++)
        values_of(simulator->counters.tallies)[t] -= values_of(period->mark.tallies)[t];
    period->earlier_peaks = (Gauges){0};
    period->iterations = simulator->window.tail / count - period->mark.tail / count;
    period->phase = PERIOD_MEASURED;
}

/* An in-order core can lose instructions, whose registers and micro-ops are then never given back.
 * These levels climb by the same amount in each period, and so does a period's occupancy. */
static void repeat_leaks(Simulator *simulator, int64_t times)
{
    Period *period = &simulator->period;
    Counters *counters = &simulator->counters;
    const int64_t cycles = period->mark.tallies->cycles;
    const int64_t climb = counters->rob_level - period->mark.rob_level;
    period->skipped_rob_occupancy = (__int128)times * (times + 1) / 2 * climb * cycles;
    counters->rob_level += times * climb;
    counters->peaks.rob += times * climb;
    for (int file = 0; file < simulator->plan.machine->file_count; file++) {
        const int64_t leak = times * (counters->registers[file] - period->mark.registers[file]);
        counters->registers[file] += leak;
        counters->peaks.structures[FIRST_FILE_STRUCTURE + file] += leak;
    }
}

/* How many instances the pipeline has asked its source for. */
static int64_t fetched(const Simulator *simulator)
{
    const State *state = &simulator->state;
    return larger(state->front_end.fetched, simulator->window.tail + state->blocked.present);
}

/* Drops whole periods from the run. At least one instance stays to be fetched, so that none of
 * the dropped periods would have noticed the end. Returns how many. */
static int64_t skip_periods(Simulator *simulator)
{
    Period *period = &simulator->period;
    const int64_t instances = simulator->window.tail - period->mark.tail;
    const int64_t times = larger(simulator->total - fetched(simulator) - 1, 0) / instances;
    simulator->total -= times * instances;
    simulator->outcome.extrapolated = times > 0;
    period->times = times;

    /* The mark's tallies become one period's. */
    const int64_t *tallies = values_of(simulator->counters.tallies);
    int64_t *growth = values_of(period->mark.tallies);
    const size_t count = simulator->counters.tally_count;
    int64_t bound = 1;
    for (size_t t = 0; t < count; t++) {
        growth[t] = tallies[t] - growth[t];
        bound |= growth[t] < 0 ? -growth[t] : growth[t];
    }
    if (times > NEVER / bound)
        stop_run(simulator, FAILURE_OVERFLOW, NULL);
    else
        repeat_leaks(simulator, times);
    period->phase = PERIOD_OFF;
    period->next_visit_at = NEVER;
    return times;
}

/* The stretch since the mark is one period. */
static int64_t use_period(Simulator *simulator)
{
    settle_counters(simulator);
    if (!is_steady(simulator))
        return skip_periods(simulator);
    keep_since_mark(simulator);
    return 0;
}

static void found_period(Simulator *simulator)
{
    Period *period = &simulator->period;
    if (!simulator->options.listener_count) {
        use_period(simulator);
        return;
    }
    period->phase = PERIOD_SETTLING;
    period->length = period->visits - period->mark.visit;
    period->until = simulator->window.tail;
    const InstructionSource *source = &simulator->source;
    for (int l = 0; l < simulator->options.listener_count; l++) {
        const int64_t needed = simulator->options.listeners[l].needs_instructions;
        const int64_t iterations = (needed + source->instructions - 1) / source->instructions;
        period->until = larger(period->until, iterations * source->instances);
    }
}

static void mark_state(Simulator *simulator, Mark *mark, uint64_t hash)
{
    set_mark(simulator, mark);
    write_signature(simulator, &mark->signature);
    mark->hash = hash;
}

static bool is_as_marked(Simulator *simulator, const Mark *mark, uint64_t hash)
{
    Signature *current = &simulator->period.current;
    if (!mark->visit || hash != mark->hash)
        return false;
    write_signature(simulator, current);
    return current->count == mark->signature.count &&
           !memcmp(current->words, mark->signature.words, current->count * sizeof(int64_t));
}

/* Setting either mark clears the peaks, and a steady run or an in-order core needs all those of
 * its period. */
static bool uses_blind_mark(const Simulator *simulator)
{
    return !is_steady(simulator) && !simulator->plan.machine->in_order;
}

/* If it is, the blind mark becomes the mark. */
static bool is_as_blindly_marked(Simulator *simulator, uint64_t hash)
{
    Period *period = &simulator->period;
    if (!is_as_marked(simulator, &period->blind_mark, hash))
        return false;
    const Mark blind = period->blind_mark;
    period->blind_mark = period->mark;
    period->mark = blind;
    return true;
}

/* Every visit with the mark's hash is compared with it, so the first match is a shortest period.
 * A mark lasts until its hash should have come round again, and longer as the run goes on, since
 * the same hash may hide different states. Periods too long for the table of sightings are caught
 * by marks at doubling distances. */
static void search(Simulator *simulator, uint64_t hash)
{
    Period *period = &simulator->period;
    if (is_as_marked(simulator, &period->mark, hash) || is_as_blindly_marked(simulator, hash)) {
        found_period(simulator);
        return;
    }
    Sighting *sighting = &period->sightings[hash >> (64 - SIGHTING_BITS)];
    const bool seen = sighting->tag == (hash ^ period->salt);
    const int64_t distance = seen ? period->visits - sighting->visit : period->visits;
    *sighting = (Sighting){hash ^ period->salt, period->visits};

    const bool overdue = period->visits >= 2 * period->mark.visit + (1 << SIGHTING_BITS);
    if (period->visits >= period->mark_expires && (seen || overdue)) {
        mark_state(simulator, &period->mark, hash);
        period->mark_expires = period->visits + larger(distance, period->visits / 8);
    }
    if (period->visits == larger(2 * period->blind_mark.visit, FIRST_BLIND_VISIT) &&
        uses_blind_mark(simulator))
        mark_state(simulator, &period->blind_mark, hash);
}

static void begin_replay(Simulator *simulator)
{
    Period *period = &simulator->period;
    set_mark(simulator, &period->mark);
    period->phase = PERIOD_REPLAYING;
    period->until = period->visits + period->length;
    for (int l = 0; l < simulator->options.listener_count; l++)
        if (simulator->options.listeners[l].period_began)
            simulator->options.listeners[l].period_began(simulator->options.listeners[l].context);
}

static void begin_window(Simulator *simulator)
{
    set_mark(simulator, &simulator->period.mark);
    simulator->period.phase = PERIOD_WINDOW;
    simulator->period.until = simulator->window.tail + steady_budget(&simulator->source);
    simulator->outcome.statistics.status = STATUS_APPROXIMATE;
}

bool period_visit(Simulator *simulator, uint64_t hash)
{
    Period *period = &simulator->period;
    const int64_t tail = simulator->window.tail;
    if (simulator->options.stop && *simulator->options.stop) {
        stop_run(simulator, FAILURE_STOPPED, NULL);
        return false;
    }
    if (period->phase == PERIOD_OFF) {
        period->next_visit_at = tail + STOP_INSTANCES;
        return true;
    }
    while (period->next_visit_at <= tail)
        period->next_visit_at += simulator->source.instances;
    period->visits++;

    /* Once the last instruction is fetched, the run no longer does what an endless one would. */
    if (fetched(simulator) >= simulator->total) {
        period->next_visit_at = NEVER;
        if (period->phase == PERIOD_REPLAYING)
            NOTIFY(simulator, period_repeated, 0);
    } else if (period->phase == PERIOD_SEARCHING && tail >= period->until) {
        begin_window(simulator);
    } else if (period->phase == PERIOD_SEARCHING) {
        for (int s = 0; s < simulator->units.group_selector_count; s++) {
            const Selector *selector = &simulator->units.selectors[s];
            hash = mix(hash, selector->round + 3 * (selector->all ^ selector->next_round));
        }
        hash = mix(hash, (uint64_t)(period->next_visit_at - tail));
        search(simulator, mix(hash, (uint64_t)(simulator->now - period->last_cycle)));
        period->last_cycle = simulator->now;
    } else if (period->phase == PERIOD_SETTLING && simulator->window.head >= period->until) {
        begin_replay(simulator);
    } else if (period->phase == PERIOD_REPLAYING && period->visits == period->until) {
        const int64_t times = use_period(simulator);
        NOTIFY(simulator, period_repeated, times);
    } else if (period->phase == PERIOD_WINDOW && tail >= period->until) {
        use_period(simulator);
    }
    return period->phase != PERIOD_MEASURED && !simulator->outcome.failure;
}

void period_finish(Simulator *simulator)
{
    Period *period = &simulator->period;
    Counters *counters = &simulator->counters;
    if (period->phase != PERIOD_MEASURED)
        settle_counters(simulator);
    gauges_raise(&counters->peaks, &period->earlier_peaks, simulator->plan.structure_count);
    const size_t count = simulator->outcome.extrapolated ? counters->tally_count : 0;
    const int64_t times = period->times;
    for (size_t t = 0; t < count; t++)
        values_of(counters->tallies)[t] += times * values_of(period->mark.tallies)[t];
}
