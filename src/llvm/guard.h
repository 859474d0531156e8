// LLVM trusts its input; these keep its crashes and its appetite from ending the program.
#ifndef MCA_SWEEP_LLVM_GUARD_H
#define MCA_SWEEP_LLVM_GUARD_H

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>

namespace bridge
{

// Returns false if the work crashed. Calls do not nest.
bool survives(llvm::function_ref<void()> work);
std::string crash_reason(); // " (what LLVM said)" about the last crash, or nothing

enum { TRIAL_MIB = 768 };

// Tries the work in a child process, which is stopped past that much memory or CPU time.
bool stays_within_limits(int seconds, llvm::function_ref<void()> work);

} // namespace bridge

#endif
