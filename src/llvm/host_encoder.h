// Builds a HostCode from instructions.
#ifndef MCA_SWEEP_LLVM_HOST_ENCODER_H
#define MCA_SWEEP_LLVM_HOST_ENCODER_H

#include "llvm/host_code.h"
#include "llvm/internal.h"

namespace bridge
{

// `source` is the kernel that they came from, if any.
HostCode *encode_for_host(const Listing &listing, llvm::ArrayRef<llvm::MCInst> insts,
                          const Kernel *source, GError **error);

} // namespace bridge

#endif
