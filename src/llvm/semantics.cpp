// The part of an instruction's semantics that all instruction sets share.
#include "llvm/semantics.h"

#include <llvm/MC/MCExpr.h>

using bridge::Semantics;
using bridge::Slot;

namespace
{

template <typename T> T *copy_array(const llvm::SmallVectorImpl<T> &items, int &count)
{
    count = static_cast<int>(items.size());
    return static_cast<T *>(g_memdup2(items.data(), items.size_in_bytes()));
}

} // namespace

Semantics::Semantics(Target &target, const llvm::MCInst &inst, const Placement &placement,
                     uint64_t offset, Instruction &lowered)
    : target(target), inst(inst), description(target.instr_info->get(inst.getOpcode())),
      opcode(lowered.opcode), offset(offset), lowered(lowered), placement(placement)
{
}

bool Semantics::is_register(int operand) const
{
    return static_cast<unsigned>(operand) < inst.size() && inst.getOperand(operand).isReg();
}

bool Semantics::is_symbol(int operand) const
{
    return llvm::any_of(placement.symbols,
                        [&](SymbolValue symbol) { return symbol.operand == operand; });
}

RegisterId Semantics::reg(int operand) const
{
    return is_register(operand) ? inst.getOperand(operand).getReg().id() : 0;
}

int64_t Semantics::number(int operand) const
{
    for (SymbolValue symbol : placement.symbols)
        if (symbol.operand == operand)
            return symbol.value;
    int64_t value = 0;
    if (static_cast<unsigned>(operand) < inst.size())
        inst.getOperand(operand).evaluateAsConstantImm(value);
    return value;
}

llvm::StringRef Semantics::register_name(int operand) const
{
    return target.register_info->getName(reg(operand));
}

int Semantics::first_operand_of_type(unsigned type) const
{
    for (int i = 0; i < static_cast<int>(description.getNumOperands()); i++)
        if (description.operands()[i].OperandType == type)
            return i;
    return -1;
}

// All sizes of a register share a slot. Outside x86 the largest would be a tuple of registers.
Slot Semantics::slot_of(RegisterId reg) const
{
    const llvm::MCRegisterInfo &registers = *target.register_info;
    if (reg == NO_REGISTER || registers.isConstant(reg))
        return SLOT_ZERO;
    if (target.triple.isX86())
        for (llvm::MCPhysReg above : registers.superregs(reg))
            if (registers.isSuperRegister(reg, above))
                reg = above;
    return SLOT_FIRST_REGISTER + static_cast<unsigned>(*registers.regunits(reg).begin());
}

void Semantics::compute(EffectKind kind, Slot result, Slot left, Slot right, int64_t constant)
{
    Effect effect{};
    effect.kind = kind;
    effect.result = result == SLOT_ZERO ? Slot{SLOT_DISCARDED} : result;
    effect.left = left;
    effect.right = right;
    effect.constant = constant;
    effects.push_back(effect);
}

void Semantics::add(Slot result, Slot source, int64_t constant)
{
    compute(EFFECT_ADD, result, source, SLOT_ZERO, constant);
}

Slot Semantics::shifted(Slot source, int64_t bits)
{
    if (bits == 0)
        return source;
    compute(EFFECT_SHIFT_LEFT, SLOT_TEMPORARY, source, SLOT_ZERO, bits);
    return SLOT_TEMPORARY;
}

void Semantics::find_address(Slot result, const MemoryOperand &operand, std::optional<uint64_t> pc)
{
    if (pc)
        return compute(EFFECT_CODE_ADDRESS, result, SLOT_ZERO, SLOT_ZERO,
                       static_cast<int64_t>(*pc + operand.displacement));
    Slot index = operand.index ? shifted(slot_of(operand.index), llvm::Log2_32(operand.scale))
                               : Slot{SLOT_ZERO};
    compute(EFFECT_ADD, result, slot_of(operand.base), index, operand.displacement);
}

void Semantics::access(const MemoryOperand &operand, std::optional<uint64_t> pc)
{
    memory_operands.push_back(operand);
    find_address(SLOT_ADDRESS, operand, pc);
}

void Semantics::transfer(EffectKind kind, Slot result, Slot source, int bytes, int offset)
{
    compute(kind, result, SLOT_ADDRESS, source, offset);
    effects.back().operand = static_cast<uint8_t>(memory_operands.size() - 1);
    effects.back().bytes = static_cast<uint8_t>(std::clamp(bytes, 1, UINT8_MAX));
}

void Semantics::load(Slot result, int bytes, int offset)
{
    transfer(EFFECT_LOAD, result, SLOT_ZERO, bytes, offset);
}

void Semantics::store(Slot source, int bytes, int offset)
{
    transfer(EFFECT_STORE, SLOT_DISCARDED, source, bytes, offset);
}

void Semantics::prefetch()
{
    transfer(EFFECT_PREFETCH, SLOT_DISCARDED, SLOT_ZERO, 1, 0);
}

void Semantics::mark_address(int operand)
{
    address_operands.push_back(operand);
}

void Semantics::mark_implicit_address(RegisterId reg)
{
    implicit_addresses.push_back(slot_of(reg));
}

bool Semantics::has_effect(EffectKind kind) const
{
    return llvm::any_of(effects, [&](const Effect &effect) { return effect.kind == kind; });
}

llvm::SmallVector<Slot> Semantics::unexplained_results() const
{
    llvm::SmallVector<Slot> results;
    auto consider = [&](Slot result) {
        if (result != SLOT_ZERO && !llvm::is_contained(results, result) &&
            llvm::none_of(effects, [&](const Effect &effect) { return effect.result == result; }))
            results.push_back(result);
    };
    for (int i = 0; i < static_cast<int>(description.getNumDefs()); i++)
        consider(slot(i));
    for (llvm::MCPhysReg written : description.implicit_defs())
        consider(slot_of(written));
    if (lowered.operation == OPERATION_BRANCH) // so that its effects show what it tests
        consider(bridge::SLOT_DISCARDED);
    return results;
}

void Semantics::mix_the_rest()
{
    MemoryOperand memory = memory_operands.empty() ? MemoryOperand{} : memory_operands.back();
    if (memory.loads && !has_effect(EFFECT_LOAD) && !has_effect(EFFECT_PREFETCH))
        load(SLOT_LOADED, memory.bytes);
    bool must_store = memory.stores && !has_effect(EFFECT_STORE);
    llvm::SmallVector<Slot> results = unexplained_results();
    if (results.empty() && !must_store)
        return;

    llvm::SmallVector<Slot> inputs;
    uint64_t seed = inst.getOpcode();
    if (llvm::any_of(effects, [](const Effect &effect) { return effect.result == SLOT_LOADED; }))
        inputs.push_back(SLOT_LOADED);
    for (int i = static_cast<int>(description.getNumDefs()); i < static_cast<int>(inst.size()); i++)
        if (!is_register(i))
            seed = seed * 1000003 + number(i);
        else if (reg(i) && !llvm::is_contained(address_operands, i))
            inputs.push_back(slot(i));
    for (llvm::MCPhysReg read : description.implicit_uses())
        inputs.push_back(slot_of(read));
    if (lowered.operation == OPERATION_ZERO_IDIOM)
        inputs.clear();

    inputs.resize(std::max<size_t>(inputs.size(), 2), SLOT_ZERO);
    Slot mixed = results.empty() ? Slot{SLOT_TEMPORARY} : results[0];
    for (size_t i = 1; i < inputs.size(); i++)
        compute(EFFECT_MIX, i + 1 == inputs.size() ? mixed : Slot{SLOT_TEMPORARY},
                i == 1 ? inputs[0] : Slot{SLOT_TEMPORARY}, inputs[i], static_cast<int64_t>(seed));
    for (size_t i = 1; i < results.size(); i++)
        compute(EFFECT_MIX, results[i], mixed, SLOT_ZERO, static_cast<int64_t>(i));
    if (must_store)
        store(mixed, memory.bytes);
}

void Semantics::finish(llvm::ArrayRef<int> read_operands)
{
    mix_the_rest();
    lowered.effects = copy_array(effects, lowered.effect_count);
    lowered.memory_operands = copy_array(memory_operands, lowered.memory_operand_count);
    for (int i = 0; i < lowered.read_count; i++) {
        Read &read = lowered.reads[i];
        read.is_address = read_operands[i] >= 0
                              ? llvm::is_contained(address_operands, read_operands[i])
                              : llvm::is_contained(implicit_addresses, slot_of(read.reg));
    }
}
