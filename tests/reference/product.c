#include "product.h"

#include "replay/run.h"
#include "replay/streams.h"
#include "sim/state.h"
#include "sim/warming/branch_predictor.h"

struct Guesser {
    BranchPredictor predictor;
};

Guesser *guesser_new(int64_t predictor_size)
{
    Guesser *guesser = g_new(Guesser, 1);
    guesser->predictor = branch_predictor_new(
        &(Mechanisms){.predictor_size = predictor_size, .btb_size = UNLIMITED});
    return guesser;
}

void guesser_free(Guesser *guesser)
{
    branch_predictor_clear(&guesser->predictor);
    g_free(guesser);
}

bool guesser_is_right(Guesser *guesser, const Instruction *branch, uint64_t address, uint64_t next,
                      uint64_t target)
{
    const Branch told = {.address = address,
                         .next = next,
                         .operation = branch->operation,
                         .is_indirect = branch->is_indirect};
    return !branch_predictor_follow(&guesser->predictor, &told, target);
}

GArray *accesses_in_footprint(const Kernel *kernel, const Mechanisms *mechanisms, int warm,
                              int iterations)
{
    GArray *all = g_array_new(false, false, sizeof(TripAccess));
    g_auto(Streams) streams = streams_of(kernel, mechanisms->footprint, mechanisms->line_size);
    for (int trip = -warm; trip < iterations; trip++) {
        for (guint a = 0; a < streams.accesses->len; a++) {
            const LoopAccess *access = &g_array_index(streams.accesses, LoopAccess, a);
            const TripAccess made = {trip, access->instruction, access->kind,
                                     stream_address(&streams, access, trip + warm), access->bytes};
            g_array_append_val(all, made);
        }
    }
    return all;
}

static DetailedWindow window_of_loop(const Replayed *replayed, int64_t iterations)
{
    const int count = replayed->stock->count;
    WindowWriter *writer = window_writer_new(iterations * count, false, false);
    Hierarchy hierarchy = hierarchy_new(&replayed->machine->mechanisms);
    for (guint a = 0; a < replayed->accesses->len; a++) {
        const TripAccess *access = &g_array_index(replayed->accesses, TripAccess, a);
        if (access->trip >= 0) {
            if (!hierarchy.log)
                hierarchy.counts = (CacheCounts){0};
            hierarchy.log = writer->log;
            hierarchy.log->place = (uint32_t)(access->trip * count + access->instruction);
        }
        hierarchy_access(&hierarchy, access->kind, access->address, (uint64_t)access->bytes);
    }
    Path *path = &writer->window.path;
    for (path->end = iterations * count; path->count < path->end; path->count++)
        path->executed[path->count] = (Executed){.instruction = (uint32_t)(path->count % count)};
    writer->window.events.caches = hierarchy.counts;
    hierarchy_clear(&hierarchy);
    return window_writer_finish(writer);
}

static DetailedWindow window_of_recording(const Replayed *replayed)
{
    g_autoptr(Pass) pass =
        pass_new(replayed->stock, &replayed->machine->mechanisms, PASS_BOTH, NULL, NULL);
    DetailedWindow window;
    if (!pass_next_window(pass, &window))
        abort();
    return window;
}

static bool give_once(void *context, Stretch *stretch)
{
    Stretch *only = context;
    *stretch = *only;
    only->path = NULL;
    return stretch->path;
}

Outcome replay_as_one_stretch(const Replayed *replayed, const int32_t *sizes,
                              const RunOptions *options, int64_t *retire_cycles)
{
    DetailedWindow window = replayed->accesses ? window_of_loop(replayed, options->iterations)
                                               : window_of_recording(replayed);
    Stretch stretch = {.path = &window.path, .misses = &window.misses, .weight = 1};
    stretch.retire_cycles = retire_cycles;
    simulator_run_stretches(replayed->simulator, sizes, options,
                            &(StretchSource){give_once, &stretch, replayed->is_large});
    Outcome outcome = *simulator_weigh(replayed->simulator, options->iterations, 1, 1);
    Statistics *statistics = &outcome.statistics;
    for (int level = 0; level < CACHE_LEVELS; level++) {
        if (!replayed->machine->mechanisms.caches[level].size)
            continue;
        statistics->cache_accesses[level] = window.events.caches.accesses[level];
        statistics->cache_misses[level] = window.events.caches.misses[level];
    }
    statistics->branches = window.events.branches;
    statistics->mispredicts = window.events.mispredicts;
    window_clear(&window);
    return outcome;
}

Outcome replay_as_swept(const Replayed *replayed, const int32_t *sizes, const RunOptions *options)
{
    static KernelRunner *runner; /* It owns the arrays of the outcome. */
    runner = runner ? runner : kernel_runner_new();
    const Loaded loaded = {replayed->simulator, replayed->machine, replayed->stock, .sizes = sizes};
    return *run_kernel(runner, &loaded, options, NULL);
}

bool ran_in_fast_build(const Simulator *simulator)
{
    return !simulator->general;
}
