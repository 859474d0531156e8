#include "reference.h"

#include <ctime>
#include <fcntl.h>

#include <llvm/Support/SaveAndRestore.h>

#include "changed_model.h"
#include "observer.h"
#include "llvm/internal.h"

namespace mca = llvm::mca;

namespace
{

using Instructions = std::vector<std::unique_ptr<mca::Instruction>>;

// A last stage that ends a run in which nothing can happen any more, as LLVM itself never would.
class Watchdog : public mca::Stage
{
  public:
    Watchdog(const Observer &observer, int64_t patience) : observer(observer), patience(patience) {}

    bool hasWorkToComplete() const override
    {
        return false;
    }

    llvm::Error execute(mca::InstRef &) override
    {
        return llvm::Error::success();
    }

    llvm::Error cycleEnd() override
    {
        if (observer.quiet_cycles() > patience)
            return llvm::createStringError("stuck");
        return llvm::Error::success();
    }

  private:
    const Observer &observer;
    int64_t patience;
};

// More cycles than a live machine can pass without an event.
int64_t longest_silence(const Instructions &instructions)
{
    constexpr int64_t MARGIN = 500; // for read-advances and target hazards
    int64_t longest = 0;
    for (const auto &instruction : instructions) {
        int64_t cycles = int64_t(instruction->getLatency()) + instruction->getNumMicroOps();
        for (const mca::WriteState &write : instruction->getDefs())
            cycles += write.getLatency();
        for (const auto &[mask, usage] : instruction->getDesc().Resources)
            cycles += usage.size();
        longest = std::max(longest, cycles);
    }
    return 2 * longest + MARGIN;
}

} // namespace

ReferenceResult::ReferenceResult(int kernel_size, int resource_count,
                                 const ReferenceOptions &options)
{
    size_t bins = statistics.histogram_bins = options.histogram_bins;
    histograms.resize(3 * bins);
    statistics.dispatch_histogram = &histograms[0];
    statistics.issue_histogram = &histograms[bins];
    statistics.retire_histogram = &histograms[2 * bins];
    histories.resize(size_t(kernel_size) * options.iterations);
    waits.resize(size_t(kernel_size) * WAIT_KINDS);
    instruction_resource_cycles.resize(size_t(kernel_size) * resource_count);
    statistics.instruction_wait = waits.data();
    statistics.instruction_resource_cycles = instruction_resource_cycles.data();
}

double cpu_seconds()
{
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return double(now.tv_sec) + 1e-9 * double(now.tv_nsec);
}

ReferenceResult run_reference(const Code &code, const std::vector<Setting> &settings,
                              const ReferenceOptions &options)
{
    Target &target = *code.target;
    const llvm::MCSubtargetInfo &subtarget = *target.subtarget;
    ChangedModel changed(target, settings);
    changed.options.EnableBottleneckAnalysis = options.level == LEVEL_FULL;
    Instructions instructions = changed.lower(code);
    ReferenceResult result(int(instructions.size()), changed.edited.resource_count, options);
    Observer observer(subtarget.getSchedModel(), int(instructions.size()),
                      changed.edited.resource_count, options, result);

    // AMDGPU's hazard check warns of each wait that names a register.
    static const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    llvm::SaveAndRestore silence(llvm::errs().FD, nowhere);

    double start = cpu_seconds();
    mca::CircularSourceMgr source(instructions, options.iterations);
    std::unique_ptr<mca::CustomBehaviour> behaviour(
        target.backend->createCustomBehaviour(subtarget, source, *target.instr_info));
    if (!behaviour)
        behaviour = std::make_unique<mca::CustomBehaviour>(subtarget, source, *target.instr_info);
    mca::Context context(*target.register_info, subtarget);
    auto pipeline = context.createDefaultPipeline(changed.options, source, *behaviour);
    changed.add_register_files(context);
    pipeline->appendStage(std::make_unique<Watchdog>(observer, longest_silence(instructions)));
    pipeline->addEventListener(&observer);
    bool stuck = llvm::errorToBool(pipeline->run().takeError());
    result.seconds = cpu_seconds() - start;

    Statistics &totals = result.statistics;
    totals.status = stuck ? STATUS_STUCK : STATUS_GOOD;
    totals.iterations = options.iterations;
    totals.instructions = totals.iterations * int64_t(instructions.size());
    for (const auto &instruction : instructions)
        totals.uops += totals.iterations * instruction->getNumMicroOps();
    return result;
}
