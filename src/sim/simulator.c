/* Loads kernels, sets up and chooses a pipeline for each run, and puts its outcome together. */
#include <stdlib.h>
#include <string.h>

#include "model/mechanisms.h"
#include "sim/loop.h"
#include "sim/shortcuts/reuse.h"
#include "sim/shortcuts/signature.h"

/* A front end whose micro-op queue is not given gets one that seldom binds. */
enum { DEFAULT_UOP_QUEUE = 64, DEFAULT_UOP_QUEUE_CYCLES = 4 };

/* The timing wheel reaches past most misses. */
enum { MISS_HORIZON = 510 };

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
    arena_free(&simulator->stretch_arena);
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
    for (int i = 0; i < kernel->count; i++) {
        if (kernel->instructions[i].has_no_port) {
            simulator->load_failure = FAILURE_NO_PORT;
            simulator->portless = i;
            return;
        }
    }
    Plan *plan = &simulator->plan;
    if (!plan_load(plan, &simulator->units, arena, machine, kernel)) {
        simulator->load_failure = FAILURE_TOO_MANY_UNITS;
        return;
    }
    simulator->source = kernel->program ? program_source(plan, arena) : loop_source(plan, arena);
    simulator->horizon =
        plan->longest_latency + (int)larger(plan->early_cycles, simulator->source.max_lag);
    if ((kernel->program || machine->mechanisms.footprint) && !machine->in_order) {
        units_make_partial_cache(&simulator->units, arena);
        replay_load(&simulator->replay, plan, arena);
        simulator->horizon = (int)larger(simulator->horizon, MISS_HORIZON);
    }
    simulator->load_failure = FAILURE_NONE;
}

static int64_t most_in_rob(const Simulator *simulator)
{
    const Plan *plan = &simulator->plan;
    const int64_t strays = plan->parts.are_instructions ? 0 : 3 * MAX_PARTS;
    return (int64_t)simulator->sizes[SIZE_ROB] * plan->ops_per_entry + strays;
}

/* The instances that can be in flight, or that live renaming or a listener can still ask about. */
static int64_t most_in_flight(const Simulator *simulator)
{
    const Plan *plan = &simulator->plan;
    if (!plan->machine->in_order)
        return most_in_rob(simulator) * (simulator->renames_live ? plan->early_cycles + 2 : 1);
    int64_t without_slots = 0;
    for (int i = 0; i < plan->count; i++)
        without_slots += plan->ops[i].slots == 0;
    const int64_t width = simulator->sizes[SIZE_DISPATCH_WIDTH];
    const int64_t slots = simulator->source.slots;
    const int64_t a_cycle = (width + 1) + (width / larger(slots, 1) + 2) * without_slots;
    return slots ? smaller(a_cycle * (simulator->horizon + 1), MAX_IN_ORDER_BURST)
                 : MAX_IN_ORDER_BURST;
}

/* The window also holds all that an instance can look back to. A load can be waited for by a store
 * and by a barrier, and a store can wait for a whole iteration's loads. */
static void reserve_window(Simulator *simulator, int64_t in_flight)
{
    Arena *arena = &simulator->run_arena;
    Window *window = &simulator->window;
    const Plan *plan = &simulator->plan;
    const InstructionSource *source = &simulator->source;
    const int64_t entries = power_of_two_above(larger(in_flight, source->max_distance));
    const int64_t links_each =
        plan->renamer.max_inputs + source->max_dependences + MAX_PREDECESSORS + 2;
    const int64_t most_links = links_each + (plan->kernel->program ? in_flight : source->instances);
    const int64_t links = (plan->machine->in_order ? 0 : in_flight * links_each) + 2 * most_links;
    const int64_t unit_uses = plan->machine->in_order ? 0 : entries * plan->most_uses;
    const int64_t buckets = power_of_two_above(simulator->horizon + 1);
    const int classes = simulator->units.class_count;
    const int words = simulator->units.class_words;
    *window = (Window){.mask = entries - 1,
                       .entries = ARENA_RAW_ARRAY(arena, RobEntry, entries),
                       .details = ARENA_RAW_ARRAY(arena, EntryDetail, entries),
                       .unit_uses = ARENA_RAW_ARRAY(arena, UnitUse, unit_uses),
                       .links = ARENA_RAW_ARRAY(arena, Link, links),
                       .link_details = ARENA_RAW_ARRAY(arena, LinkDetail, links),
                       .link_count = links,
                       .wheel = ARENA_RAW_ARRAY(arena, Bucket, buckets),
                       .wheel_mask = buckets - 1,
                       .queues = ARENA_RAW_ARRAY(arena, RobEntry, classes),
                       .ready_classes = words > 1 ? ARENA_ARRAY(arena, uint64_t, words)
                                                  : &window->only_ready_word,
                       .sequences = ARENA_RAW_ARRAY(arena, int64_t, entries)};
    for (Op *op = plan->ops; op < plan->ops + plan->op_count; op++)
        op->ready_queue = &window->queues[op->unit_class];
}

static Mark reserve_mark(Arena *arena, size_t words, size_t tallies)
{
    return (Mark){.signature.words = ARENA_RAW_ARRAY(arena, int64_t, words),
                  .tallies = (Tallies *)ARENA_RAW_ARRAY(arena, int64_t, tallies)};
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
    const size_t words = simulator->plan.kernel->program ? 0 : signature_capacity(simulator);
    period->current.words = ARENA_RAW_ARRAY(arena, int64_t, words);
    period->mark = reserve_mark(arena, words, tallies);
    period->blind_mark = reserve_mark(arena, words, tallies);

    simulator->counters.tallies = (Tallies *)ARENA_RAW_ARRAY(arena, int64_t, tallies);
    simulator->report_arrays = ARENA_RAW_ARRAY(arena, int64_t, WAIT_KINDS * simulator->plan.count);
    simulator->replay.weighted = ARENA_RAW_ARRAY(arena, __int128, tallies);
    simulator->replay.syncs = ARENA_RAW_ARRAY(arena, int64_t, simulator->plan.count);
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

static void reset_window(Simulator *simulator)
{
    Window *window = &simulator->window;
    window->head = window->tail = 0;
    window->free_links = NULL;
    window->unused_link = window->links;
    memset(window->wheel, 0, sizeof(Bucket) * (size_t)(window->wheel_mask + 1));
    memset(window->ready_classes, 0, sizeof(uint64_t) * (size_t)simulator->units.class_words);
    for (int c = 0; c < simulator->units.class_count; c++)
        window->queues[c] = (RobEntry){
            .priority = INT64_MIN, .next = &window->queues[c], .previous = &window->queues[c]};

    /* What the first loads read was stored long ago. */
    for (int64_t sequence = -simulator->source.looks_before; sequence < 0; sequence++)
        entry_at(window, sequence)->done = -NEVER;
}

void start_records(Simulator *simulator)
{
    memset(&simulator->peak, 0, offsetof(Simulator, counters) - offsetof(Simulator, peak));
    counters_start(&simulator->counters, simulator->counters.tallies, &simulator->plan,
                   simulator->options.level, simulator->options.histogram_bins);
    simulator->has_rooms = false;
    period_start(simulator);
}

void empty_pipeline(Simulator *simulator, int64_t total)
{
    const InstructionSource *source = &simulator->source;
    State *state = &simulator->state;
    reset_window(simulator);
    memset(&simulator->now, 0, offsetof(Simulator, peak) - offsetof(Simulator, now));
    simulator->counters.rob_level = 0;
    simulator->counters.queue_levels = 0;
    simulator->total = total;
    state->next = simulator->renames_live ? source->first_unrenamed : source->first;
    state->front_end.to_predecode = state->front_end.to_decode = source->first_fetch;
    if (simulator->renames_live)
        renamer_reset(&simulator->plan.renamer);
    memory_order_reset(&state->memory);
    units_reset(&simulator->units);
}

void settle_counters(Simulator *simulator)
{
    simulator->counters.tallies->cycles = simulator->now + 1;
    if (simulator->plan.machine->in_order)
        return;
    int64_t *peaks = simulator->counters.peaks.structures;
    for (int s = 0; s < simulator->plan.structure_count; s++)
        peaks[s] = larger(peaks[s], fill_of(simulator, &simulator->peak, s));
    memset(&simulator->peak, 0, sizeof simulator->peak);
    counters_settle(&simulator->counters, &simulator->window, simulator->now, simulator->observed);
}

bool outgrew_fast_build(const Simulator *simulator)
{
    for (int s = 0; !simulator->general && s < simulator->plan.structure_count; s++)
        if (simulator->need.narrow[s] > NARROW_LIMIT)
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

static void run_fast(Simulator *simulator)
{
/* The sanitized tests take the portable build, so that both are tested. */
#if defined(__x86_64__) && !defined(MCA_SWEEP_SANITIZE)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        run_fast_avx2_build(simulator);
        return;
    }
#endif
    run_fast_build(simulator);
}

static bool suits_fast_build(const Simulator *simulator)
{
    const Plan *plan = &simulator->plan;
    /* A hold that no op checks still toggles in the general build, and can double the length of a
     * steady period. Results with a micro-op queue are stored with that length. */
    if (simulator->units.hazards && simulator->uop_queue_size)
        return false;
    const bool has_edges = simulator->replays
                               ? simulator->replay.slots.uses != NULL
                               : simulator->source.has_edges && !simulator->renames_live;
    return !plan->machine->in_order && !simulator->observed && has_edges && !plan->has_hazards &&
           plan->structure_count <= NARROW_STRUCTURES && simulator->units.class_words == 1;
}

void run_build(Simulator *simulator)
{
    if (!simulator->general)
        run_fast(simulator);
    else if (simulator->plan.machine->in_order)
        run_in_order(simulator);
    else if (simulator->observed)
        run_observed_build(simulator);
    else
        run_general_build(simulator);
}

static void run_from_start(Simulator *simulator, int64_t total)
{
    empty_pipeline(simulator, total);
    start_records(simulator);
    run_build(simulator);
}

/* The choice of build never depends on a size that the run did not reach, so that an outcome which
 * is reused for other sizes is the one that they would have had, period and all. */
static void run_loop(Simulator *simulator)
{
    const InstructionSource *source = &simulator->source;
    const int64_t iterations = simulator->options.iterations;
    const int64_t total = iterations == ITERATIONS_STEADY ? NEVER : iterations * source->instances;
    run_from_start(simulator, total);
    if (outgrew_fast_build(simulator)) {
        simulator->general = true;
        clear_outcome(simulator);
        run_from_start(simulator, total);
    }
    simulator->outcome.simulated_instructions =
        (int64_t)((__int128)simulator->window.tail * source->instructions / source->instances);
    if (!simulator->outcome.failure)
        period_finish(simulator);
    report_outcome(simulator, source, simulator->period.iterations);
}

void report_outcome(Simulator *simulator, const InstructionSource *source, int64_t iterations)
{
    Counters *counters = &simulator->counters;
    Outcome *outcome = &simulator->outcome;
    Statistics *statistics = &outcome->statistics;
    if (outcome->failure) {
        counters_start(counters, counters->tallies, &simulator->plan, simulator->options.level,
                       simulator->options.histogram_bins);
        counters_report(counters, &simulator->plan, source, &simulator->units, 0,
                        simulator->report_arrays, statistics);
        outcome->extrapolated = false;
        return;
    }
    counters_report(counters, &simulator->plan, source, &simulator->units, iterations,
                    simulator->report_arrays, statistics);
    statistics->rob_occupancy =
        (double)(counters->tallies->rob_occupancy + simulator->period.skipped_rob_occupancy);
    if (simulator->options.top_down && !simulator->plan.machine->in_order)
        counters_report_top_down(counters, &simulator->plan, simulator->width, statistics);
    report_needs(simulator);
}

static int64_t uop_queue_size(const Simulator *simulator)
{
    const Machine *machine = simulator->plan.machine;
    if (machine->in_order)
        return 0;
    const bool can_stop = simulator->plan.kernel->program && stops_front_end(&machine->mechanisms);
    if (simulator->sizes[SIZE_UOP_QUEUE] || !(limits_front_end(&machine->mechanisms) || can_stop))
        return simulator->sizes[SIZE_UOP_QUEUE];
    return larger(DEFAULT_UOP_QUEUE, DEFAULT_UOP_QUEUE_CYCLES * simulator->width);
}

static Failure prepare(Simulator *simulator, bool is_large)
{
    const InstructionSource *source = &simulator->source;
    const RunOptions *options = &simulator->options;
    if (simulator->load_failure == FAILURE_NO_PORT)
        simulator->outcome.failed_instruction = simulator->portless;
    if (simulator->load_failure)
        return simulator->load_failure;
    if (options->iterations > NEVER / 64 / larger(source->slots, source->instances))
        return FAILURE_OVERFLOW;
    simulator->width = simulator->sizes[SIZE_DISPATCH_WIDTH];
    simulator->retire_width = simulator->sizes[SIZE_RETIRE_WIDTH];
    simulator->uop_queue_size = uop_queue_size(simulator);
    simulator->samples = options->level == LEVEL_FULL || has_pressure_listener(options);
    simulator->observed = simulator->samples || options->listener_count;
    simulator->renames_live = !simulator->plan.machine->in_order &&
                              (!source->first || simulator->width > source->unbudgeted_width);
    simulator->general = is_large || !suits_fast_build(simulator);
    if (simulator->replays) {
        simulator->renames_live = simulator->general;
        simulator->replay.reach =
            larger(power_of_two_above(most_in_rob(simulator)) - 1, source->max_distance);
    }
    return reserve(simulator) ? FAILURE_NONE : FAILURE_OUT_OF_MEMORY;
}

bool begin_run(Simulator *simulator, const int32_t sizes[SIZE_COUNT], const RunOptions *options,
               const StretchSource *stretches)
{
    simulator->sizes = sizes;
    simulator->options = *options;
    simulator->replays = stretches != NULL;
    clear_outcome(simulator);
    simulator->outcome.failure = prepare(simulator, stretches && stretches->is_large);
    return !simulator->outcome.failure;
}

const Outcome *end_run(Simulator *simulator)
{
    Outcome *outcome = &simulator->outcome;
    if (outcome->failure == FAILURE_NEVER_DISPATCHES || outcome->failure == FAILURE_NEVER_ISSUES)
        outcome->statistics.status = STATUS_STUCK;
    else if (outcome->failure)
        outcome->statistics.status = STATUS_INVALID;
    return outcome;
}

const Outcome *simulator_run(Simulator *simulator, const int32_t sizes[SIZE_COUNT],
                             const RunOptions *options)
{
    if (begin_run(simulator, sizes, options, NULL))
        run_loop(simulator);
    return end_run(simulator);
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
        [FAILURE_NO_PORT] = "is left with no port by runs.PORT.X",
        [FAILURE_TAKES_NO_TIME] = "the kernel has no micro-ops, and so takes no time on this core",
        [FAILURE_OVERFLOW] = "the counts do not fit in 63 bits; use fewer iterations",
        [FAILURE_STOPPED] = "the simulation was stopped",
        [FAILURE_OUT_OF_MEMORY] = "there is not enough memory for the instructions in flight",
        [FAILURE_UNREADABLE] = "the recording has changed, or can no longer be read"};
    return texts[failure];
}
