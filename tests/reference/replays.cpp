#include "replays.h"

#include <llvm/Support/FormatVariadic.h>

#include "plain/pipeline.h"

extern "C" {
#include "model/program.h"
}

namespace
{

std::string compare_events(const Statistics &ours, const plain::Run &run)
{
    std::vector<Figure> found{{"branches", 0, double(ours.branches)},
                              {"mispredicts", 0, double(ours.mispredicts)}};
    std::vector<Figure> expected{{"", 0, double(run.branches)}, {"", 0, double(run.mispredicts)}};
    for (int level = 0; level < CACHE_LEVELS; level++) {
        found.push_back({"cache_accesses", level, double(ours.cache_accesses[level])});
        found.push_back({"cache_misses", level, double(ours.cache_misses[level])});
        expected.push_back({"", level, double(run.caches.accesses[level])});
        expected.push_back({"", level, double(run.caches.misses[level])});
    }
    return compare_figures(found, expected);
}

std::string describe(const plain::Execution &execution, const History &history,
                     const Kernel &kernel)
{
    std::string text = llvm::formatv(
        "  dispatch {0} complete {1} retire {2}{3}{4}{5}: {6}", history.facts[FACT_DISPATCH],
        history.facts[FACT_COMPLETION], history.facts[FACT_RETIREMENT],
        execution.follows_mispredict ? ", after a mispredict" : "",
        execution.follows_unknown_target ? ", after an unknown target" : "",
        execution.is_in_uop_cache ? ", cached" : "", kernel.instructions[execution.index].text);
    if (execution.store)
        text += llvm::formatv(", from store {0}", *execution.store);
    for (auto [kind, request] : execution.needs)
        text +=
            llvm::formatv(", line of kind {0} at {1}", int(kind), request->arrival.value_or(-1));
    return text + "\n";
}

std::string compare_retirements(const std::vector<int64_t> &ours, const ReferenceResult &expected,
                                const plain::Run &run, const Kernel &kernel)
{
    enum { SHOWN = 8 };
    for (int n = 0; n < int(ours.size()); n++) {
        if (ours[n] == expected.histories[n].facts[FACT_RETIREMENT])
            continue;
        std::string text;
        for (int shown = std::max(n - SHOWN, 0); shown <= n; shown++)
            text += describe(run.executions[shown], expected.histories[shown], kernel);
        return llvm::formatv("{0}the last of these, instruction {1}, retires in cycle {2}", text, n,
                             ours[n]);
    }
    return "";
}

class ReplayComparison
{
  public:
    ReplayComparison(const Replayed &replayed, const Applied &applied, plain::Run &run)
        : replayed(replayed), applied(applied), run(run),
          expected(run_plain(applied.machine, *applied.kernel, run,
                             {applied.test.iterations, LEVEL_FULL, applied.test.histogram_bins}))
    {
    }

    void check(StatisticsLevel level, bool is_large, Random &random, Verdict &verdict)
    {
        RunOptions options = applied.options_for(applied.test.iterations, level);
        options.top_down = level == LEVEL_EVENTS || random.chance(50);
        replayed.is_large = is_large;
        std::string how = llvm::formatv("level {0}", int(level));
        Outcome outcome{};
        std::string found = check_stretch(applied.machine.sizes, options, outcome);
        verdict.took_fast_build |= ran_in_fast_build(replayed.simulator);
        how += ran_in_fast_build(replayed.simulator) ? ", fast" : ", general";
        if (found.empty()) {
            auto sizes = covered_sizes(outcome, applied.machine, random);
            how += ", reused";
            found = check_stretch(sizes.data(), options, outcome);
        }
        if (found.empty() && applied.kernel->program && !is_large) {
            how += ", as swept";
            found =
                check_totals(replay_as_swept(&replayed, applied.machine.sizes, &options), options);
        }
        if (!found.empty())
            verdict.difference = llvm::formatv("{0} ({1})", found, how);
    }

  private:
    // The product takes an access out of the model's queues once it has lasted so long, which
    // can lower their peaks and nothing else.
    void accept_lower_peaks(Statistics &ours) const
    {
        enum { LONGEST_COUNTED = 510 };
        if (llvm::none_of(expected.histories, [](const History &history) {
                return history.facts[FACT_COMPLETION] - history.facts[FACT_DISPATCH] >
                       LONGEST_COUNTED;
            }))
            return;
        for (int queue :
             {applied.machine.load_queue_resource, applied.machine.store_queue_resource})
            if (queue != NO_RESOURCE)
                ours.buffer_peak[queue] =
                    std::max(ours.buffer_peak[queue], expected.statistics.buffer_peak[queue]);
    }

    std::string check_totals(Outcome outcome, const RunOptions &options) const
    {
        accept_lower_peaks(outcome.statistics);
        std::string found = outcome.failure ? "" : compare_events(outcome.statistics, run);
        return found.empty()
                   ? compare_statistics(outcome.statistics, expected.statistics, options, applied)
                   : found;
    }

    std::string check_stretch(const int32_t *sizes, const RunOptions &options,
                              Outcome &outcome) const
    {
        std::vector<int64_t> retirements(run.executions.size(), -1);
        outcome = replay_as_one_stretch(&replayed, sizes, &options, retirements.data());
        std::string found = compare_events(outcome.statistics, run);
        if (found.empty() && expected.statistics.status == STATUS_GOOD)
            found = compare_retirements(retirements, expected, run, *applied.kernel);
        return found.empty() ? check_totals(outcome, options) : found;
    }

    Replayed replayed;
    const Applied &applied;
    const plain::Run &run;
    ReferenceResult expected;
};

std::unique_ptr<plain::Run> plain_run(const Applied &applied, const GArray *accesses)
{
    const Mechanisms &on = applied.machine.mechanisms;
    if (!accesses)
        return std::make_unique<plain::Run>(on, *applied.kernel);
    const TripAccess *first = &g_array_index(accesses, TripAccess, 0);
    return std::make_unique<plain::Run>(on, *applied.kernel, applied.test.iterations,
                                        std::vector(first, first + accesses->len));
}

} // namespace

Verdict compare_replay(Simulator *simulator, const Case &test, Random &random)
{
    Applied applied(simulator, test, Judge::PLAIN_SIMULATOR);
    g_autoptr(GArray) accesses =
        test.kernel->program
            ? nullptr
            : accesses_in_footprint(test.kernel.get(), &applied.machine.mechanisms,
                                    random.pick<int>({0, 30, 300}), test.iterations);
    const Replayed replayed{simulator, &applied.machine, test.kernel.get(), accesses, false};
    const RunOptions options = applied.options_for(test.iterations, LEVEL_SUMMARY);
    Failure failure =
        replay_as_one_stretch(&replayed, applied.machine.sizes, &options, nullptr).failure;
    if (is_beyond_references(failure) || !plain_covers(applied.machine, *applied.kernel))
        return {"", STATUS_INVALID};

    std::unique_ptr<plain::Run> run = plain_run(applied, accesses);
    ReplayComparison comparison(replayed, applied, *run);
    Verdict verdict{"", failure ? STATUS_STUCK : STATUS_GOOD};
    // The first two take the fast build where that can run, and the last takes the observed one.
    for (auto [level, is_large] : {std::pair(LEVEL_SUMMARY, false),
                                   {LEVEL_EVENTS, false},
                                   {LEVEL_EVENTS, true},
                                   {LEVEL_FULL, false}})
        if (verdict.difference.empty())
            comparison.check(level, is_large, random, verdict);
    return verdict;
}

Verdict compare_sampled_counts(Simulator *simulator, const Case &test)
{
    test.kernel->program->windows = 2;
    Applied applied(simulator, test, Judge::PLAIN_SIMULATOR);
    const Replayed replayed{simulator, &applied.machine, test.kernel.get(), nullptr, false};
    const RunOptions options = applied.options_for(1, LEVEL_SUMMARY);
    Outcome outcome = replay_as_swept(&replayed, applied.machine.sizes, &options);
    if (outcome.failure)
        return {"", outcome.statistics.status};
    if (outcome.simulated_instructions >= test.kernel->program->executed)
        return {"the recording was not sampled"};
    return {compare_events(outcome.statistics, *plain_run(applied, nullptr))};
}

Verdict compare_loop_with_recording(Simulator *simulator, const Case &loop, const Case &recorded)
{
    Applied as_loop(simulator, loop, Judge::LLVM);
    RunOptions options = as_loop.options_for(loop.iterations, LEVEL_EVENTS);
    Statistics statistics = simulator_run(simulator, as_loop.machine.sizes, &options)->statistics;
    const Status status = statistics.status;
    statistics.iterations = status == STATUS_GOOD;
    const std::vector<Figure> expected = figures_of(statistics, options, as_loop);

    Applied applied(simulator, recorded, Judge::LLVM);
    const Replayed replayed{simulator, &applied.machine, recorded.kernel.get(), nullptr, false};
    statistics = replay_as_swept(&replayed, applied.machine.sizes, &options).statistics;
    if (statistics.status != status)
        return {
            llvm::formatv("status is {0}, the loop has {1}", int(statistics.status), int(status))};
    if (status != STATUS_GOOD)
        return {"", status};
    return {compare_figures(figures_of(statistics, options, applied), expected)};
}
