/* Runs the stretches of a sample, and weighs what they counted into one outcome. */
#include <string.h>

#include "model/program.h"
#include "sim/shortcuts/reuse.h"
#include "sim/state.h"

typedef struct {
    __int128 *weighted;
    size_t count;       /* a program's tallies by op are too many to weigh for each stretch */
    int64_t all_cycles; /* in which those grew, which includes the filling of the pipeline */
} Sums;

static int64_t *tally_values(const Simulator *simulator)
{
    return (int64_t *)simulator->counters.tallies;
}

/* Returns the cycles so far. */
static int64_t run_until(Simulator *simulator, int64_t retired)
{
    simulator->replay.until = retired;
    if (simulator->replay.retired < retired && !simulator->outcome.failure) {
        run_build(simulator);
        settle_counters(simulator);
        simulator->now++;
    }
    return simulator->now;
}

static void run_stretch(Simulator *simulator, const Stretch *stretch, Sums *sums)
{
    Arena *arena = &simulator->stretch_arena;
    arena_reset(arena);
    if (setjmp(arena->exhausted)) {
        stop_run(simulator, FAILURE_OUT_OF_MEMORY, NULL);
        return;
    }
    empty_pipeline(simulator, NEVER);
    memory_start(&simulator->memory, arena, &simulator->plan.machine->mechanisms, stretch->misses);
    replay_start(simulator, arena, stretch);

    int64_t *tallies = tally_values(simulator);
    const int64_t begin = run_until(simulator, stretch->path->first);
    memset(tallies, 0, sums->count * sizeof *tallies);
    const int64_t end = run_until(simulator, stretch->path->end);
    simulator->counters.tallies->cycles = end - begin;
    for (size_t t = 0; t < sums->count; t++)
        sums->weighted[t] += (__int128)stretch->weight * tallies[t];
    sums->all_cycles += end;
    if (stretch->cycles)
        *stretch->cycles = end - begin;
}

static void run_stretches(Simulator *simulator, const RunSample *sample, Sums *sums)
{
    start_records(simulator);
    memset(sums->weighted, 0, sums->count * sizeof *sums->weighted);
    memset(simulator->replay.syncs, 0, sizeof(int64_t) * (size_t)simulator->plan.count);
    sums->all_cycles = simulator->replay.made_in_all = 0;
    Stretch stretch;
    for (int64_t index = 0; !simulator->outcome.failure && !outgrew_fast_build(simulator) &&
                            sample->stretch_at(sample->context, index, &stretch);
         index++)
        run_stretch(simulator, &stretch, sums);
}

static int64_t scaled(Simulator *simulator, __int128 value, int64_t multiplier, int64_t divisor)
{
    const __int128 result = value * multiplier / divisor;
    if (result > NEVER)
        stop_run(simulator, FAILURE_OVERFLOW, NULL);
    return (int64_t)result;
}

/* How often each op ran is known for the whole program, but for those that the stack engine adds.
 */
static InstructionSource whole_program(Simulator *simulator, const Sums *sums)
{
    const Plan *plan = &simulator->plan;
    const Program *program = plan->kernel->program;
    const Replay *replay = &simulator->replay;
    Counters *counters = &simulator->counters;
    InstructionSource source = {.instructions = (int64_t)program->recording->instructions,
                                .instances_of = replay->syncs};
    for (int i = 0; i < plan->count; i++) {
        const Part *part = plan->ops[i].part;
        replay->syncs[i] =
            part->kind == PART_STACK_SYNC
                ? scaled(simulator, replay->syncs[i], program->executed, replay->made_in_all)
                : program->runs[part->instruction];
        source.slots += replay->syncs[i] * part->slots;
        counters->eliminations[i] =
            scaled(simulator, counters->eliminations[i], program->executed, replay->made_in_all);
        counters->waits[WAIT_QUEUED][i] = scaled(simulator, counters->waits[WAIT_QUEUED][i],
                                                 counters->tallies->cycles, sums->all_cycles);
    }
    return source;
}

static void run_sample(Simulator *simulator, const RunSample *sample)
{
    const Plan *plan = &simulator->plan;
    const bool is_program = plan->kernel->program != NULL;
    const RunOptions *options = &simulator->options;
    Sums sums = {.weighted = simulator->weighted_tallies,
                 .count = is_program ? counters_tally_count(&(Plan){.machine = plan->machine},
                                                            LEVEL_SUMMARY, options->histogram_bins)
                                     : simulator->reserved.tallies};
    run_stretches(simulator, sample, &sums);
    if (outgrew_fast_build(simulator)) {
        simulator->general = simulator->renames_live = true;
        if (!reserve_memory(simulator)) {
            stop_run(simulator, FAILURE_OUT_OF_MEMORY, NULL);
            return;
        }
        sums.weighted = simulator->weighted_tallies;
        run_stretches(simulator, sample, &sums);
    }
    simulator->outcome.simulated_instructions = simulator->replay.made_in_all;
    for (size_t t = 0; t < sums.count; t++)
        tally_values(simulator)[t] =
            scaled(simulator, sums.weighted[t], sample->multiplier, sample->divisor);
    const InstructionSource source = is_program && sums.all_cycles && !simulator->outcome.failure
                                         ? whole_program(simulator, &sums)
                                         : simulator->source;
    report_outcome(simulator, &source, sample->iterations);
}

const Outcome *simulator_run_sample(Simulator *simulator, const int32_t sizes[SIZE_COUNT],
                                    const RunOptions *options, const RunSample *sample)
{
    if (begin_run(simulator, sizes, options, true))
        run_sample(simulator, sample);
    return end_run(simulator);
}
