// A design point, applied to LLVM's own tables and descriptors.
#ifndef MCA_SWEEP_TESTS_CHANGED_MODEL_H
#define MCA_SWEEP_TESTS_CHANGED_MODEL_H

#include <deque>

#include <llvm/MCA/Context.h>
#include <llvm/MCA/InstrBuilder.h>

#include "reference.h"

// While it lives, the target's subtarget has the changed model.
class ChangedModel
{
  public:
    ChangedModel(Target &target, const std::vector<Setting> &settings);
    ChangedModel(const ChangedModel &) = delete;
    ~ChangedModel();

    // The instructions stay valid while this object lives. Call it once.
    std::vector<std::unique_ptr<llvm::mca::Instruction>> lower(const Code &code);

    llvm::mca::PipelineOptions options{0, 0, 0, 0, 0, 0, true};

  private:
    void apply(const Setting &setting);
    bool matches(const Parameter &parameter, const llvm::mca::Instruction &instruction,
                 llvm::StringRef mnemonic) const;
    std::unique_ptr<llvm::mca::Instruction> retime(const llvm::mca::Instruction &instruction,
                                                   llvm::StringRef mnemonic);

    Target &target;
    const llvm::MCSchedModel &stock;
    llvm::MCSchedModel model;
    llvm::MCExtraProcessorInfo extra{};
    std::vector<llvm::MCProcResourceDesc> resources;
    std::vector<llvm::MCRegisterFileDesc> files;
    unsigned call_latency = 100;
    std::vector<Setting> timings; // of instructions, in order of precedence
    std::unique_ptr<llvm::mca::InstrBuilder> builder;
    std::deque<llvm::mca::InstrDesc> descriptors;
};

#endif
