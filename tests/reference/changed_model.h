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

    // Adds the register files of prf.int and prf.fp to a pipeline whose model has none.
    void add_register_files(llvm::mca::Context &context) const;

    // The product's own view of the point. LLVM gets only edited ports from it.
    Machine edited;
    llvm::mca::PipelineOptions options{0, 0, 0, 0, 0, 0, true};

  private:
    void apply(const Setting &setting);
    bool matches(const Parameter &parameter, const llvm::mca::Instruction &instruction,
                 llvm::StringRef mnemonic) const;
    std::unique_ptr<llvm::mca::Instruction> retime(const llvm::mca::Instruction &instruction,
                                                   llvm::StringRef mnemonic);
    void take_edited_resources();
    void take_edited_uses(llvm::mca::InstrDesc &descriptor, const Instruction &instruction) const;
    void add_scheduler();

    Target &target;
    const std::vector<Setting> &settings;
    bool edits_ports = false;
    int scheduler_size = 0; // 0 for no limit
    const llvm::MCSchedModel &stock;
    llvm::MCSchedModel model;
    llvm::MCExtraProcessorInfo extra{};
    std::vector<llvm::MCProcResourceDesc> resources;
    std::deque<std::vector<unsigned>> members; // of edited groups
    llvm::SmallVector<uint64_t> masks;
    std::vector<llvm::MCRegisterFileDesc> files;
    unsigned call_latency = 100;
    std::vector<Setting> timings; // of instructions, in order of precedence
    std::unique_ptr<llvm::mca::InstrBuilder> builder;
    std::deque<llvm::mca::InstrDesc> descriptors;
};

#endif
