/* Loads kernels, sets up and chooses a pipeline for each run, and puts its outcome together. */
#include "sim/state.h"

#include <stdlib.h>
#include <string.h>

Simulator *simulator_new(void)
{
    Simulator *simulator = aligned_alloc(_Alignof(Simulator), sizeof(Simulator));
    return simulator ? memset(simulator, 0, sizeof(Simulator)) : NULL;
}

void simulator_free(Simulator *simulator)
{
    if (!simulator)
        return;
    arena_free(&simulator->kernel_arena);
    arena_free(&simulator->run_arena);
    free(simulator);
}

void simulator_load(Simulator *simulator, const Machine *machine, const Kernel *kernel)
{
    Arena *arena = &simulator->kernel_arena;
    arena_reset(arena);
    simulator->reserved.in_flight = 0;
    simulator->reserved.tallies = 0;
    simulator->load_failure = FAILURE_OUT_OF_MEMORY;
    if (setjmp(arena->exhausted))
        return;
    if (!units_load(&simulator->units, arena, machine, kernel)) {
        simulator->load_failure = FAILURE_TOO_MANY_UNITS;
        return;
    }
    plan_load(&simulator->plan, &simulator->units, arena, kernel);
    simulator->load_failure = FAILURE_NONE;
}

/* The instructions that can be in flight, or that live renaming can still wait for. */
static int64_t most_in_flight(const Simulator *simulator)
{
    const Plan *plan = &simulator->plan;
    if (!plan->machine->in_order)
        return (int64_t)simulator->sizes[SIZE_ROB] *
               (simulator->renames_live ? plan->early_cycles + 2 : 1);
    int64_t free_riders = 0;
    for (int i = 0; i < plan->count; i++)
        free_riders += plan->ops[i].uops == 0;
    const int64_t width = simulator->sizes[SIZE_DISPATCH_WIDTH];
    const int64_t a_cycle = (width + 1) + (width / larger(plan->uops, 1) + 2) * free_riders;
    return plan->uops ? smaller(a_cycle * (plan->horizon + 1), MAX_IN_ORDER_BURST)
                      : MAX_IN_ORDER_BURST;
}

/* The window also holds all that an instruction can look back to. A load can be waited for by a
 * store and by a barrier, and a store can wait for a whole iteration's loads. */
static void reserve_window(Simulator *simulator, int64_t in_flight)
{
    Arena *arena = &simulator->run_arena;
    Window *window = &simulator->window;
    const Plan *plan = &simulator->plan;
    const int64_t slots = power_of_two_above(larger(in_flight, plan->max_distance));
    const int64_t links_each = plan->renamer.max_inputs + MAX_PREDECESSORS + 2;
    const int64_t most_links = links_each + plan->count;
    const int64_t links = (plan->machine->in_order ? 0 : in_flight * links_each) + 2 * most_links;
    const int64_t days = power_of_two_above(plan->horizon + 1);
    const int classes = simulator->units.class_count;
    *window = (Window){.mask = slots - 1,
                       .slots = ARENA_RAW_ARRAY(arena, Slot, slots),
                       .details = ARENA_RAW_ARRAY(arena, SlotDetail, slots),
                       .links = ARENA_RAW_ARRAY(arena, Link, links),
                       .link_details = ARENA_RAW_ARRAY(arena, LinkDetail, links),
                       .link_count = links,
                       .calendar = ARENA_RAW_ARRAY(arena, Day, days),
                       .day_mask = days - 1,
                       .queues = ARENA_RAW_ARRAY(arena, Slot, classes),
                       .ready_classes = ARENA_ARRAY(arena, uint64_t, simulator->units.class_words),
                       .sequences = ARENA_RAW_ARRAY(arena, int64_t, slots)};
    window->wrap_link = window->links + links - most_links;
}

/* Memory is taken before the first cycle, and kept for later runs that need no more. */
static bool reserve(Simulator *simulator)
{
    const RunOptions *options = &simulator->options;
    const int64_t in_flight =
        larger(power_of_two_above(most_in_flight(simulator)) - 1, simulator->reserved.in_flight);
    const size_t tallies =
        counters_tally_count(&simulator->plan, options->level, options->histogram_bins);
    if (in_flight == simulator->reserved.in_flight && tallies == simulator->reserved.tallies)
        return true;

    Arena *arena = &simulator->run_arena;
    arena_reset(arena);
    simulator->reserved.in_flight = 0;
    if (setjmp(arena->exhausted))
        return false;
    reserve_window(simulator, in_flight);
    Period *period = &simulator->period;
    period->marked.words = ARENA_RAW_ARRAY(arena, int64_t, signature_capacity(simulator));
    period->current.words = ARENA_RAW_ARRAY(arena, int64_t, signature_capacity(simulator));
    period->mark.tallies = (Tallies *)ARENA_RAW_ARRAY(arena, int64_t, tallies);

    simulator->counters.tallies = (Tallies *)ARENA_RAW_ARRAY(arena, int64_t, tallies);
    simulator->report_arrays = ARENA_RAW_ARRAY(arena, int64_t, WAIT_KINDS * simulator->plan.count);
    simulator->inputs = ARENA_RAW_ARRAY(arena, Input, simulator->plan.renamer.max_inputs);
    simulator->reserved.in_flight = in_flight;
    simulator->reserved.tallies = tallies;
    return true;
}

static void clear_outcome(Simulator *simulator)
{
    memset(&simulator->outcome, 0, sizeof simulator->outcome);
    simulator->outcome.failed_instruction = -1;
    simulator->outcome.statistics.histogram_bins = simulator->options.histogram_bins;
    for (int size = 0; size < SIZE_COUNT; size++)
        simulator->outcome.needs[size] = INT32_MAX;
}

static void reset(Simulator *simulator, int64_t total)
{
    Window *window = &simulator->window;
    Plan *plan = &simulator->plan;
    window->head = window->tail = 0;
    window->free_link = window->links;
    memset(window->calendar, 0, sizeof(Day) * (size_t)(window->day_mask + 1));
    memset(window->ready_classes, 0, sizeof(uint64_t) * (size_t)simulator->units.class_words);
    for (int c = 0; c < simulator->units.class_count; c++)
        window->queues[c] = (Slot){
            .priority = INT64_MIN, .next = &window->queues[c], .previous = &window->queues[c]};

    memset(&simulator->now, 0, offsetof(Simulator, counters) - offsetof(Simulator, now));
    simulator->total = total;
    simulator->width = simulator->sizes[SIZE_DISPATCH_WIDTH];
    simulator->retire_width = simulator->sizes[SIZE_RETIRE_WIDTH];
    simulator->step = simulator->renames_live ? plan->unrenamed_steps : plan->steps;
    if (simulator->renames_live)
        renamer_reset(&plan->renamer);
    memory_order_reset(&simulator->memory);
    units_reset(&simulator->units);
    counters_start(&simulator->counters, simulator->counters.tallies, plan,
                   simulator->options.level, simulator->options.histogram_bins);
    period_start(simulator);
}

static int32_t lane_need(const Simulator *simulator, int lane)
{
    return simulator->detailed ? simulator->need.wide[lane] : simulator->need.narrow[lane];
}

void collect_lane_peaks(Simulator *simulator)
{
    int64_t *peaks = simulator->counters.peaks.lanes;
    for (int lane = 0; lane < simulator->plan.lane_count; lane++)
        peaks[lane] = larger(peaks[lane], simulator->detailed ? simulator->peak.wide[lane]
                                                              : simulator->peak.narrow[lane]);
    memset(&simulator->peak, 0, sizeof simulator->peak);
}

static bool outgrew_narrow_lanes(const Simulator *simulator)
{
    for (int lane = 0; lane < simulator->plan.lane_count; lane++)
        if (simulator->need.narrow[lane] > NARROW_LIMIT)
            return true;
    return false;
}

/* An issue event says which units blocked the instruction, and only the samples know that. */
static bool has_pressure_listener(const RunOptions *options)
{
    for (int l = 0; l < options->listener_count; l++)
        if (options->listeners[l].pressure || options->listeners[l].issued)
            return true;
    return false;
}

static void run_lean(Simulator *simulator)
{
/* The sanitized tests take the portable build, so that both are tested. */
#if defined(__x86_64__) && !defined(MCA_SWEEP_SANITIZE)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        run_out_of_order_avx2(simulator);
        return;
    }
#endif
    run_out_of_order_lean(simulator);
}

/* The choice of build never depends on a size that the run did not reach, so that an outcome which
 * is reused for other sizes is the one that they would have had, period and all. */
static void run_pipeline(Simulator *simulator, int64_t total)
{
    const RunOptions *options = &simulator->options;
    simulator->samples = options->level == LEVEL_FULL || has_pressure_listener(options);
    simulator->detailed = simulator->plan.machine->in_order || !simulator->plan.is_plain ||
                          simulator->renames_live || simulator->samples ||
                          options->listener_count || simulator->sizes[SIZE_UOP_QUEUE];
    reset(simulator, total);
    if (!simulator->detailed) {
        run_lean(simulator);
        if (!outgrew_narrow_lanes(simulator))
            return;
        simulator->detailed = true;
        clear_outcome(simulator);
        reset(simulator, total);
    }
    if (simulator->plan.machine->in_order)
        run_in_order(simulator);
    else
        run_out_of_order_full(simulator);
}

/* A structure that the kernel never asks for cannot bind, and an in-order core has only a width. */
static void report_needs(Simulator *simulator)
{
    const Plan *plan = &simulator->plan;
    int32_t *needs = simulator->outcome.needs;
    for (int size = 0; size < SIZE_COUNT; size++)
        needs[size] = 1;
    needs[SIZE_DISPATCH_WIDTH] = INT32_MAX;
    if (plan->machine->in_order)
        return;
    needs[SIZE_UOP_QUEUE] = INT32_MAX;
    needs[SIZE_DECODER_THROUGHPUT] = simulator->sizes[SIZE_UOP_QUEUE] ? INT32_MAX : 1;
    needs[SIZE_RETIRE_WIDTH] = simulator->most_retired < simulator->sizes[SIZE_RETIRE_WIDTH]
                                   ? (int32_t)larger(simulator->most_retired, 1)
                                   : INT32_MAX;
    for (int lane = 0; lane < plan->lane_count; lane++)
        needs[plan->lane_size[lane]] = (int32_t)larger(lane_need(simulator, lane), 1);
}

static void report(Simulator *simulator)
{
    Outcome *outcome = &simulator->outcome;
    outcome->simulated_instructions = simulator->window.tail;
    if (outcome->failure) {
        counters_start(&simulator->counters, simulator->counters.tallies, &simulator->plan,
                       simulator->options.level, simulator->options.histogram_bins);
        counters_report(&simulator->counters, &simulator->plan, &simulator->units, 0,
                        simulator->report_arrays, &outcome->statistics);
        outcome->extrapolated = false;
        return;
    }
    period_finish(simulator);
    counters_report(&simulator->counters, &simulator->plan, &simulator->units,
                    simulator->period.iterations, simulator->report_arrays, &outcome->statistics);
    outcome->statistics.rob_occupancy = (double)(simulator->counters.tallies->rob_occupancy +
                                                 simulator->period.skipped_rob_occupancy);
    report_needs(simulator);
}

static Failure run(Simulator *simulator)
{
    const Plan *plan = &simulator->plan;
    if (simulator->load_failure)
        return simulator->load_failure;
    const int64_t iterations = simulator->options.iterations;
    if (iterations > NEVER / 64 / larger(plan->uops, plan->count))
        return FAILURE_OVERFLOW;
    simulator->renames_live =
        !plan->machine->in_order &&
        (!plan->steps || simulator->sizes[SIZE_DISPATCH_WIDTH] > plan->unbudgeted_width);
    if (!reserve(simulator))
        return FAILURE_OUT_OF_MEMORY;
    run_pipeline(simulator, iterations == ITERATIONS_STEADY ? NEVER : iterations * plan->count);
    report(simulator);
    return simulator->outcome.failure;
}

const Outcome *simulator_run(Simulator *simulator, const int32_t sizes[SIZE_COUNT],
                             const RunOptions *options)
{
    Outcome *outcome = &simulator->outcome;
    simulator->sizes = sizes;
    simulator->options = *options;
    clear_outcome(simulator);
    outcome->failure = run(simulator);
    if (outcome->failure == FAILURE_NEVER_DISPATCHES || outcome->failure == FAILURE_NEVER_ISSUES)
        outcome->statistics.status = STATUS_STUCK;
    else if (outcome->failure)
        outcome->statistics.status = STATUS_INVALID;
    return outcome;
}

const char *failure_text(Failure failure)
{
    static const char *const texts[] = {
        [FAILURE_NONE] = "",
        [FAILURE_NEVER_DISPATCHES] = "is never dispatched: a buffer of size 0 stays held",
        [FAILURE_NEVER_ISSUES] = "never issues: what it waits for never comes",
        [FAILURE_BUSY_UNIT_TAKEN] =
            "must issue to a unit that is busy, which leaves LLVM's model in an undefined state",
        [FAILURE_TOO_MANY_UNITS] = "the kernel can use more than 64 execution units",
        [FAILURE_TAKES_NO_TIME] = "the kernel has no micro-ops, and so takes no time on this core",
        [FAILURE_OVERFLOW] = "the counts do not fit in 63 bits; use fewer iterations",
        [FAILURE_STOPPED] = "the simulation was stopped",
        [FAILURE_OUT_OF_MEMORY] = "there is not enough memory for the instructions in flight"};
    return texts[failure];
}
