#include "comparison.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/FormatVariadic.h>

namespace
{

const char *const FACT_NAMES[FACT_KINDS] = {"dispatch cycle",
                                            "ready cycle",
                                            "issue cycle",
                                            "completion cycle",
                                            "retire cycle",
                                            "eliminated",
                                            "critical register's producer",
                                            "critical register's wait",
                                            "critical register",
                                            "critical memory producer",
                                            "critical memory wait",
                                            "blocking resources",
                                            "cycles of resource pressure",
                                            "cycles of register pressure",
                                            "cycles of memory pressure"};

struct Recorder {
    std::vector<History> histories;
    std::vector<Starvation> starvations{};

    static History &history(void *context, int64_t sequence)
    {
        return static_cast<Recorder *>(context)->histories.at(sequence);
    }

    template <Fact fact, typename... Details>
    static void stamp(void *context, InstructionEvent event, Details...)
    {
        history(context, event.sequence).facts[fact] = event.cycle;
    }

    static void dispatched(void *context, InstructionEvent event, const DispatchDetails *details)
    {
        if (details->carried_over)
            return;
        stamp<FACT_DISPATCH>(context, event);
        history(context, event.sequence).facts[FACT_ELIMINATED] = details->eliminated;
    }

    static void issued(void *context, InstructionEvent event, const IssueDetails *details)
    {
        auto &[facts, units] = history(context, event.sequence);
        facts[FACT_ISSUE] = event.cycle;
        facts[FACT_BLOCKED_BY] = int64_t(details->blocked_by);
        if (const Dependency &dependency = details->register_dependency; dependency.cycles) {
            facts[FACT_REGISTER_PRODUCER] = dependency.sequence;
            facts[FACT_REGISTER_WAIT] = dependency.cycles;
            facts[FACT_REGISTER] = dependency.reg;
        }
        if (const Dependency &dependency = details->memory_dependency; dependency.cycles) {
            facts[FACT_MEMORY_PRODUCER] = dependency.sequence;
            facts[FACT_MEMORY_WAIT] = dependency.cycles;
        }
        for (const UnitUse &use : llvm::ArrayRef(details->units, details->unit_count))
            units.push_back({use.resource, use.unit, use.cycles});
    }

    static void pressure(void *context, const PressureEvent *event)
    {
        int fact = FACT_RESOURCE_PRESSURE + (event->cause - PRESSURE_RESOURCE);
        for (int64_t sequence : llvm::ArrayRef(event->sequences, event->count))
            history(context, sequence).facts[fact]++;
    }

    static void starved(void *context, InstructionEvent event, FrontEndLimit cause)
    {
        static_cast<Recorder *>(context)->starvations.push_back(
            {event.cycle, event.sequence, cause});
    }

    Listener listener()
    {
        Listener listener{};
        listener.context = this;
        listener.dispatched = dispatched;
        listener.ready = stamp<FACT_READY>;
        listener.issued = issued;
        listener.executed = stamp<FACT_COMPLETION>;
        listener.retired = stamp<FACT_RETIREMENT, const int *>;
        listener.pressure = pressure;
        listener.starved = starved;
        return listener;
    }
};

std::string describe(const History &history, const Machine &machine)
{
    const auto &facts = history.facts;
    std::string text = llvm::formatv("dispatch {0} ready {1} issue {2} complete {3} retire {4}",
                                     facts[FACT_DISPATCH], facts[FACT_READY], facts[FACT_ISSUE],
                                     facts[FACT_COMPLETION], facts[FACT_RETIREMENT]);
    for (auto [resource, unit, cycles] : history.units)
        text += llvm::formatv(", {0}.{1} for {2}", machine.resources[resource].name, unit, cycles);
    return text;
}

bool are_parts_of_one_register(const Machine &machine, RegisterId a, RegisterId b)
{
    auto with_wider = [&](RegisterId id) {
        const Register &part = machine.registers[id];
        std::vector<RegisterId> wider(part.above, part.above + part.above_count);
        wider.push_back(id);
        return wider;
    };
    std::vector<RegisterId> around_b = with_wider(b);
    return llvm::any_of(with_wider(a),
                        [&](RegisterId id) { return llvm::is_contained(around_b, id); });
}

// Where writes to several parts of an operand are due at once, LLVM blames the one that lies
// lowest on the heap, so either is right.
void accept_ties(std::vector<History> &ours, const std::vector<History> &theirs,
                 const Machine &machine)
{
    for (size_t i = 0; i < ours.size(); i++) {
        auto &a = ours[i].facts;
        const auto &b = theirs[i].facts;
        if (a[FACT_REGISTER_WAIT] == b[FACT_REGISTER_WAIT] &&
            a[FACT_REGISTER] != b[FACT_REGISTER] &&
            are_parts_of_one_register(machine, a[FACT_REGISTER], b[FACT_REGISTER])) {
            a[FACT_REGISTER_PRODUCER] = b[FACT_REGISTER_PRODUCER];
            a[FACT_REGISTER] = b[FACT_REGISTER];
        }
    }
}

// The plain simulator does not say what an instruction waited for.
void keep_plain_facts(std::vector<History> &histories)
{
    for (History &history : histories) {
        History kept;
        kept.units = history.units;
        for (Fact fact : {FACT_DISPATCH, FACT_COMPLETION, FACT_RETIREMENT})
            kept.facts[fact] = history.facts[fact];
        history = kept;
    }
}

std::string compare_starvations(const std::vector<Starvation> &ours,
                                const std::vector<Starvation> &theirs)
{
    auto [a, b] = std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end());
    auto spell = [](auto found, auto end) -> std::string {
        if (found == end)
            return "no more";
        auto [cycle, sequence, limit] = *found;
        return llvm::formatv("in cycle {0} before instruction {1} by limit {2}", cycle, sequence,
                             limit);
    };
    if (a == ours.end() && b == theirs.end())
        return "";
    return "starved " + spell(a, ours.end()) + ", the reference " + spell(b, theirs.end());
}

// The difference that comes first in time, since all later ones may follow from it.
std::string compare_histories(const std::vector<History> &ours, const std::vector<History> &theirs,
                              const Applied &applied)
{
    std::string difference;
    int64_t earliest = INT64_MAX;
    Fact issue = applied.judge == Judge::LLVM ? FACT_ISSUE : FACT_COMPLETION;
    auto note = [&](size_t sequence, int64_t cycle, const std::string &what) {
        earliest = cycle;
        size_t count = applied.kernel->count;
        difference = llvm::formatv(
            "instruction {0} [{1},{2}]: {3}\n  ours:      {4}\n  reference: {5}", sequence,
            sequence / count, sequence % count, what, describe(ours[sequence], applied.machine),
            describe(theirs[sequence], applied.machine));
    };
    for (size_t i = 0; i < ours.size(); i++) {
        for (int fact = 0; fact < FACT_KINDS; fact++) {
            int64_t a = ours[i].facts[fact];
            int64_t b = theirs[i].facts[fact];
            int stage = fact <= FACT_RETIREMENT ? fact : issue;
            auto cycle = int64_t(std::min<uint64_t>(ours[i].facts[stage], theirs[i].facts[stage]));
            if (a != b && cycle < earliest)
                note(i, cycle,
                     llvm::formatv("{0} is {1}, the reference has {2}", FACT_NAMES[fact], a, b));
        }
        if (ours[i].units != theirs[i].units && ours[i].facts[issue] < earliest)
            note(i, ours[i].facts[issue], "the units differ");
    }
    return difference;
}

// Runs without listeners take a faster path through the simulator.
void compare_quiet_runs(Simulator *simulator, const Applied &applied, const Statistics &expected,
                        Random &random, Verdict &verdict)
{
    for (StatisticsLevel level : {LEVEL_EVENTS, LEVEL_FULL, LEVEL_SUMMARY}) {
        for (bool extrapolate : {false, true}) {
            RunOptions options = applied.options_for(expected.iterations, level);
            options.top_down &= random.chance(70);
            options.extrapolate = extrapolate;
            const Outcome *outcome = simulator_run(simulator, applied.machine.sizes, &options);
            verdict.extrapolated |= outcome->extrapolated;
            std::string how = llvm::formatv("level {0}, extrapolate {1}, top_down {2}", int(level),
                                            extrapolate, options.top_down);
            std::string found = compare_statistics(outcome->statistics, expected, options, applied);
            if (found.empty()) {
                auto sizes = covered_sizes(*outcome, applied.machine, random);
                for (int i = 0; i < SIZE_COUNT; i++)
                    if (sizes[i] != applied.machine.sizes[i])
                        how += llvm::formatv(", reused for sizes[{0}] = {1}", i, sizes[i]);
                outcome = simulator_run(simulator, sizes.data(), &options);
                found = compare_statistics(outcome->statistics, expected, options, applied);
            }
            if (!found.empty()) {
                verdict.difference = llvm::formatv("{0} ({1})", found, how);
                return;
            }
        }
    }
}

// Once the reference has warmed up, one more period must add just what a steady run reports.
void compare_steady_run(Simulator *simulator, const Applied &applied, Random &random,
                        Verdict &verdict)
{
    enum { MOST_INSTRUCTIONS = 3000 };
    RunOptions options = applied.options_for(
        ITERATIONS_STEADY, random.pick<StatisticsLevel>({LEVEL_EVENTS, LEVEL_FULL}));
    const Outcome *outcome = simulator_run(simulator, applied.machine.sizes, &options);
    const Statistics &period = outcome->statistics;
    if (period.status != STATUS_GOOD || outcome->simulated_instructions > MOST_INSTRUCTIONS)
        return;
    // The end of a run must not show in the front end's two queues before the period is over.
    int queue = applied.machine.sizes[SIZE_UOP_QUEUE];
    int ahead = applied.judge == Judge::LLVM ? queue : 2 * (queue ? queue : 64);
    int warm = int(outcome->simulated_instructions + ahead) / applied.kernel->count + 2;
    auto figures_after = [&](int iterations) {
        return figures_of(applied.expect(iterations, options.level).statistics, options, applied);
    };
    std::vector<Figure> ours = figures_of(period, options, applied);
    std::vector<Figure> before = figures_after(warm);
    std::vector<Figure> added = figures_after(warm + int(period.iterations));
    for (size_t i = 0; i < added.size(); i++) {
        // A peak of the whole run bounds that of a period. So does the reorder buffer's level on an
        // in-order core, where it rises without end if LLVM loses instructions.
        llvm::StringRef name = added[i].name;
        bool is_bound =
            name.ends_with("_peak") || (applied.machine.in_order && name == "rob_occupancy");
        added[i].value =
            is_bound ? std::min(added[i].value, ours[i].value) : added[i].value - before[i].value;
    }
    verdict.compared_steady = true;
    if (std::string found = compare_figures(ours, added); !found.empty())
        verdict.difference = llvm::formatv("{0} (a steady period of {1} iterations, after {2})",
                                           found, period.iterations, warm);
}

} // namespace

Verdict compare_case(Simulator *simulator, const Case &test, Judge judge, Random &random)
{
    Applied applied(simulator, test, judge);
    Recorder recorder{std::vector<History>(size_t(test.iterations) * test.kernel->count)};
    Listener listener = recorder.listener();
    RunOptions options = applied.options_for(test.iterations, LEVEL_FULL);
    options.listeners = &listener;
    options.listener_count = 1;
    const Outcome *outcome = simulator_run(simulator, applied.machine.sizes, &options);
    Verdict verdict{"", outcome->statistics.status};
    if (is_beyond_references(outcome->failure))
        return verdict;
    if (judge == Judge::PLAIN_SIMULATOR && !plain_covers(applied.machine, *applied.kernel))
        return {"", STATUS_INVALID};
    // To LLVM the pooled scheduler is one more resource.
    if (judge == Judge::LLVM && applied.machine.sizes[SIZE_SCHEDULER] != UNLIMITED &&
        applied.machine.resource_count == MAX_RESOURCES)
        return {"", STATUS_INVALID};

    ReferenceResult expected = applied.expect(test.iterations, LEVEL_FULL);
    if (judge == Judge::LLVM)
        accept_ties(recorder.histories, expected.histories, applied.machine);
    else
        keep_plain_facts(recorder.histories);
    if (verdict.status == STATUS_GOOD || expected.statistics.status == STATUS_GOOD)
        verdict.difference = compare_histories(recorder.histories, expected.histories, applied);
    if (verdict.difference.empty() && judge == Judge::PLAIN_SIMULATOR)
        verdict.difference = compare_starvations(recorder.starvations, expected.starvations);
    if (verdict.difference.empty())
        verdict.difference =
            compare_statistics(outcome->statistics, expected.statistics, options, applied);
    if (verdict.difference.empty())
        compare_quiet_runs(simulator, applied, expected.statistics, random, verdict);
    if (verdict.difference.empty())
        compare_steady_run(simulator, applied, random, verdict);
    return verdict;
}

Timing time_case(Simulator *simulator, const Case &test)
{
    Applied applied(simulator, test, Judge::LLVM);
    RunOptions options = applied.options_for(test.iterations, LEVEL_EVENTS);
    double start = cpu_seconds();
    const Outcome *outcome = simulator_run(simulator, applied.machine.sizes, &options);
    double seconds = cpu_seconds() - start;
    if (outcome->statistics.status != STATUS_GOOD)
        return {};
    ReferenceResult expected = applied.expect(test.iterations, LEVEL_EVENTS);
    return {seconds, expected.seconds, expected.statistics.instructions};
}
