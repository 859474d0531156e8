/* Runs the stretches of a sample, and weighs what they counted into one outcome. */
#include <string.h>

#include "model/program.h"
#include "sim/shortcuts/reuse.h"
#include "sim/state.h"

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

static void run_stretch(Simulator *simulator, const Stretch *stretch)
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
    memset(tallies, 0, simulator->replay.weighted_count * sizeof *tallies);
    const int64_t end = run_until(simulator, stretch->path->end);
    simulator->counters.tallies->cycles = end - begin;
    for (size_t t = 0; t < simulator->replay.weighted_count; t++)
        simulator->replay.weighted[t] += (__int128)stretch->weight * tallies[t];
    simulator->replay.all_cycles += end;
    if (stretch->cycles)
        *stretch->cycles = end - begin;
}

bool simulator_run_stretches(Simulator *simulator, const int32_t sizes[SIZE_COUNT],
                             const RunOptions *options, const StretchSource *source)
{
    const Plan *plan = &simulator->plan;
    Replay *replay = &simulator->replay;
    replay->has_begun = begin_run(simulator, sizes, options, source);
    if (!replay->has_begun)
        return true;
    start_records(simulator);
    replay->weighted_count = plan->kernel->program
                                 ? (size_t)(simulator->counters.waits[0] - tally_values(simulator))
                                 : simulator->counters.tally_count;
    memset(replay->weighted, 0, replay->weighted_count * sizeof *replay->weighted);
    memset(replay->syncs, 0, sizeof(int64_t) * (size_t)plan->count);
    replay->all_cycles = replay->made_in_all = 0;
    Stretch stretch;
    while (!simulator->outcome.failure && !outgrew_fast_build(simulator) &&
           source->next(source->context, &stretch))
        run_stretch(simulator, &stretch);
    return !outgrew_fast_build(simulator);
}

void simulator_merge(Simulator *simulator, const Simulator *other)
{
    Replay *replay = &simulator->replay;
    Counters *counters = &simulator->counters;
    if (other->outcome.failure && !simulator->outcome.failure) {
        simulator->outcome.failure = other->outcome.failure;
        simulator->outcome.failed_instruction = other->outcome.failed_instruction;
    }
    if (simulator->outcome.failure)
        return;
    for (size_t t = 0; t < replay->weighted_count; t++)
        replay->weighted[t] += other->replay.weighted[t];
    for (size_t t = replay->weighted_count; t < counters->tally_count; t++)
        tally_values(simulator)[t] += tally_values(other)[t];
    for (int i = 0; i < simulator->plan.count; i++)
        replay->syncs[i] += other->replay.syncs[i];
    replay->all_cycles += other->replay.all_cycles;
    replay->made_in_all += other->replay.made_in_all;

    gauges_raise(&counters->peaks, &other->counters.peaks, simulator->plan.structure_count);
    counters->most_retired = larger(counters->most_retired, other->counters.most_retired);
    counters->most_issued = larger(counters->most_issued, other->counters.most_issued);
    for (int s = 0; s < simulator->plan.structure_count; s++) {
        if (simulator->general)
            simulator->need.wide[s] = MAX(simulator->need.wide[s], other->need.wide[s]);
        else
            simulator->need.narrow[s] = MAX(simulator->need.narrow[s], other->need.narrow[s]);
    }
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
static InstructionSource whole_program(Simulator *simulator)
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
        counters->waits[WAIT_QUEUED][i] =
            scaled(simulator, counters->waits[WAIT_QUEUED][i], counters->tallies->cycles,
                   simulator->replay.all_cycles);
    }
    return source;
}

const Outcome *simulator_weigh(Simulator *simulator, int64_t iterations, int64_t multiplier,
                               int64_t divisor)
{
    const Replay *replay = &simulator->replay;
    if (!replay->has_begun)
        return end_run(simulator);
    simulator->outcome.simulated_instructions = replay->made_in_all;
    for (size_t t = 0; t < replay->weighted_count; t++)
        tally_values(simulator)[t] = scaled(simulator, replay->weighted[t], multiplier, divisor);
    const InstructionSource source =
        simulator->plan.kernel->program && replay->all_cycles && !simulator->outcome.failure
            ? whole_program(simulator)
            : simulator->source;
    report_outcome(simulator, &source, iterations);
    return end_run(simulator);
}
