/* The instructions that stand for each kind of work. */
#ifndef MCA_SWEEP_LLVM_PROBES_H
#define MCA_SWEEP_LLVM_PROBES_H

#include "llvm/bridge.h"

G_BEGIN_DECLS

#include "model/work_kind.h"

/* A kernel of that one instruction, or NULL if the CPU or its model lacks it. */
Kernel *lower_probe(Target *target, WorkKind kind);

G_END_DECLS

#ifdef __cplusplus
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCSchedule.h>

#include <optional>

namespace bridge
{
// From an opcode and its operands: registers, numbers, and "-" for no register.
llvm::MCInst spell_instruction(Target &target, llvm::StringRef words);
// Null if the model lacks the instruction.
const llvm::MCSchedClassDesc *class_of(Target &target, const llvm::MCInst &inst);
std::optional<llvm::MCInst> probe(Target &target, WorkKind kind);
} // namespace bridge
#endif

#endif
