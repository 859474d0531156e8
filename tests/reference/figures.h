// A case on the simulator, and the statistics by which it is compared with a reference.
#ifndef MCA_SWEEP_TESTS_FIGURES_H
#define MCA_SWEEP_TESTS_FIGURES_H

#include "cases.h"
#include "plain/pipeline.h"

enum class Judge { LLVM, PLAIN_SIMULATOR };

// A case as the product applies it, loaded into the simulator.
struct Applied {
    Applied(Simulator *simulator, const Case &test, Judge judge)
        : test(test), judge(judge), machine(*target_machine(test.code.target)),
          kernel(changeable_kernel(test.kernel.get()), g_free)
    {
        int count = int(test.settings.size());
        apply_to_machine(&machine, test.settings.data(), count);
        apply_to_kernel(kernel.get(), test.kernel.get(), &machine, test.settings.data(), count);
        simulator_load(simulator, &machine, kernel.get());
    }

    ReferenceResult expect(int iterations, StatisticsLevel level) const
    {
        ReferenceOptions options{iterations, level, test.histogram_bins};
        return judge == Judge::LLVM ? run_reference(test.code, test.settings, options)
                                    : run_plain(machine, *kernel, options);
    }

    RunOptions options_for(int64_t iterations, StatisticsLevel level) const
    {
        RunOptions options{};
        options.iterations = iterations;
        options.level = level;
        options.histogram_bins = test.histogram_bins;
        options.top_down = judge == Judge::PLAIN_SIMULATOR;
        return options;
    }

    const Case &test;
    Judge judge;
    Machine machine;
    std::unique_ptr<Kernel, void (*)(void *)> kernel;
};

struct Figure {
    const char *name;
    int index;
    double value;
};

// Every statistic that a run with these options promises.
std::vector<Figure> figures_of(const Statistics &statistics, const RunOptions &options,
                               const Applied &applied);

// These two return the first difference, or nothing.
std::string compare_figures(const std::vector<Figure> &ours, const std::vector<Figure> &theirs);
std::string compare_statistics(const Statistics &ours, const Statistics &theirs,
                               const RunOptions &options, const Applied &applied);

// Other sizes for which the outcome claims to hold.
std::array<int32_t, SIZE_COUNT> covered_sizes(const Outcome &outcome, const Machine &machine,
                                              Random &random);

inline bool is_beyond_references(Failure failure)
{
    return failure == FAILURE_BUSY_UNIT_TAKEN || failure == FAILURE_TOO_MANY_UNITS ||
           failure == FAILURE_NO_PORT;
}

#endif
