// AMDGPU's wait instructions, and the counters that they wait on.
#include "llvm/internal.h"

#include <llvm/TargetParser/TargetParser.h>

using llvm::StringRef;

namespace
{

// The instructions that wait on one counter, by WaitCounter.
const StringRef SINGLE_WAITS[WAIT_COUNTERS] = {"S_WAITCNT_VMCNT_gfx10", "S_WAITCNT_EXPCNT_gfx10",
                                               "S_WAITCNT_LGKMCNT_gfx10", "S_WAITCNT_VSCNT_gfx10"};
const StringRef JOINT_WAITS[] = {"S_WAITCNT_gfx10", "S_WAITCNT_gfx6_gfx7", "S_WAITCNT_vi"};
const int WIDEST_LIMITS[WAIT_COUNTERS] = {63, 7, 31, 63};

// LLVM keeps its tags private, so ask it whether a wait for zero would stall on the instruction.
unsigned counters_of(Target &target, std::unique_ptr<llvm::mca::Instruction> &built)
{
    llvm::mca::CircularSourceMgr source(built, 1);
    std::unique_ptr<llvm::mca::CustomBehaviour> behaviour(
        target.backend->createCustomBehaviour(*target.subtarget, source, *target.instr_info));
    llvm::mca::InstRef executing(0, built.get());
    built->dispatch(0);
    built->execute(0);

    unsigned counters = 0;
    for (int counter = 0; behaviour && counter < WAIT_COUNTERS; counter++) {
        llvm::mca::Instruction wait(built->getDesc(),
                                    bridge::find_opcode(target, SINGLE_WAITS[counter]));
        auto zero = llvm::mca::MCAOperand::createImm(0);
        zero.setIndex(1);
        wait.addOperand(
            llvm::mca::MCAOperand::createReg(bridge::find_register(target, "SGPR_NULL")));
        wait.addOperand(zero);
        if (behaviour->checkCustomHazard(executing, {0, &wait}))
            counters |= 1U << counter;
    }
    return counters;
}

// The fields of s_waitcnt's operand, up to GFX10.
void unpack_limits(unsigned generation, int packed, int limits[WAIT_COUNTERS])
{
    int high_vector_bits = generation >= 9 ? (packed >> 14) & 3 : 0;
    limits[WAIT_VECTOR_MEMORY] = high_vector_bits << 4 | (packed & 15);
    limits[WAIT_EXPORT] = (packed >> 4) & 7;
    limits[WAIT_SCALAR] = (packed >> 8) & (generation >= 10 ? 63 : 15);
}

} // namespace

void bridge::tag_wait_counters(Target &target, std::unique_ptr<llvm::mca::Instruction> &built,
                               const llvm::MCInst &inst, Instruction &lowered)
{
    lowered.counted_by = counters_of(target, built);
    const StringRef *single = llvm::find(SINGLE_WAITS, lowered.opcode);
    bool is_joint = llvm::is_contained(JOINT_WAITS, lowered.opcode);
    lowered.waits = is_joint || single != std::end(SINGLE_WAITS);
    if (!lowered.waits)
        return;
    llvm::copy(WIDEST_LIMITS, lowered.wait_limits);
    const llvm::MCOperand &last = inst.getOperand(inst.size() - 1);
    int value = last.isImm() ? static_cast<int>(last.getImm() & 0xffff) : 0;
    if (is_joint)
        unpack_limits(llvm::AMDGPU::getIsaVersion(target.machine.cpu).Major, value,
                      lowered.wait_limits);
    else
        lowered.wait_limits[single - SINGLE_WAITS] = value;
}
