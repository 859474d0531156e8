// The semantics of RISC-V, read from the names of LLVM's opcodes.
#include "llvm/semantics.h"

#include <llvm/ADT/StringSwitch.h>

using bridge::Semantics;
using bridge::Slot;
using llvm::StringRef;

namespace
{

enum { UPPER_SHIFT = 12, UPPER_BITS = 20, VLENB = 0xc22 };

// 0 if the letter names no size.
int bytes_of(StringRef letter)
{
    size_t code = letter.empty() ? StringRef::npos : StringRef("BHWDQ").find(letter[0]);
    return code == StringRef::npos ? 0 : 1 << code;
}

// A compressed instruction has the operands of its full form, except for c.mv and c.li.
class RiscV
{
  public:
    explicit RiscV(Semantics &semantics) : s(semantics), lowered(semantics.lowered), name(s.opcode)
    {
        name.consume_front("C_");
    }

    void describe()
    {
        int base = s.first_operand_of_type(llvm::MCOI::OPERAND_MEMORY);
        if (lowered.operation == OPERATION_CALL && !links_for_return())
            lowered.operation = OPERATION_JUMP;
        else if (lowered.operation == OPERATION_CALL)
            give_call_a_result();
        else if (base >= 0)
            describe_memory(base);
        else if (lowered.operation == OPERATION_OTHER && !describe_move())
            describe_integer();
    }

  private:
    Semantics &s;
    Instruction &lowered;
    StringRef name;

    // All of a symbol's address goes to its %lo or its %pcrel_hi, and none to the other half.
    int64_t low_part(int operand) const
    {
        return s.is_symbol(operand) && StringRef(lowered.text).contains("%pcrel_lo")
                   ? 0
                   : s.number(operand);
    }

    int64_t upper_part() const
    {
        if (s.number(1) == 0)
            return s.unlinked_address();
        return llvm::SignExtend64<UPPER_BITS>(s.number(1)) * (1 << UPPER_SHIFT);
    }

    // Only ra and t0 are link registers. A stub of the PLT links to t1, and nothing returns there.
    bool links_for_return() const
    {
        return (s.opcode != "JAL" && s.opcode != "JALR") || s.register_name(0) == "X1" ||
               s.register_name(0) == "X5";
    }

    void give_call_a_result()
    {
        Slot result = s.slot_of(bridge::find_register(s.target, "X10"));
        s.compute(EFFECT_MIX, result, result, SLOT_ZERO);
    }

    void describe_memory(int base)
    {
        MemoryOperand operand{};
        bool is_prefetch = name.starts_with("PREFETCH");
        bool is_atomic = name.starts_with("AMO") || name.starts_with("SC_");
        operand.base = s.reg(base);
        operand.scale = 1;
        operand.displacement = low_part(base + 1);
        operand.loads = s.description.mayLoad() || is_prefetch;
        operand.stores = s.description.mayStore() && !is_prefetch;
        s.mark_address(base);
        if (!is_atomic)
            lowered.operation = OPERATION_TRANSFER;

        StringRef type = name;
        type.consume_front("F");
        if (name.starts_with("V"))
            describe_vector_address(base, operand);
        else if (is_atomic || name.starts_with("LR_"))
            operand.bytes = bytes_of(name.split('_').second);
        else if (type.consume_front("L") || type.consume_front("S"))
            operand.bytes = bytes_of(type);
        s.access(operand);
        if (is_prefetch)
            s.prefetch();
        else if (!is_atomic && operand.stores)
            s.store(s.slot(0), operand.bytes);
        else if (!is_atomic && operand.loads)
            s.load(s.slot(0), operand.bytes);
    }

    // The length is unknown, so only the first element is followed.
    void describe_vector_address(int base, MemoryOperand &operand)
    {
        StringRef mode = name.drop_front(2);
        bool is_indexed = mode.starts_with("UX") || mode.starts_with("OX");
        bool is_strided =
            mode.starts_with("S") && (mode.starts_with("SSEG") || !mode.starts_with("SEG"));
        if (is_indexed)
            operand.index = s.reg(base + 1);
        if (is_indexed || is_strided)
            s.mark_address(base + 1);
    }

    bool describe_move()
    {
        bool adds_zero = name == "ADDI" && !s.is_symbol(2) && s.number(2) == 0;
        bool is_copy = adds_zero || name == "MV" || name == "VMV1R_V" ||
                       (name == "LI" && s.number(1) == 0) ||
                       (name.starts_with("FSGNJ_") && s.reg(1) == s.reg(2));
        if (!is_copy || s.slot(0) == SLOT_ZERO)
            return false;
        if (s.slot(1) == SLOT_ZERO)
            lowered.operation = OPERATION_ZERO_IDIOM;
        else if (s.slot(1) != s.slot(0))
            lowered.operation = OPERATION_MOVE;
        s.add(s.slot(0), s.slot(1), 0);
        return true;
    }

    // Every trip but the last gets all the elements that the registers hold.
    int64_t granted_length() const
    {
        int64_t eighths = 1 << (llvm::SignExtend64<3>(s.number(2)) + 4) >> 1; // LMUL times 8
        int64_t most = target_vector_bytes(&s.target) * eighths / 8 >> (s.number(2) >> 3 & 7);
        return name == "VSETIVLI" ? std::min(s.number(1), most) : most;
    }

    void describe_integer()
    {
        int last = static_cast<int>(s.inst.size()) - 1;
        lowered.encoding.has_immediate =
            last > 0 && !s.is_register(last) && !name.starts_with("F") && !name.starts_with("V");
        if (name == "LI" || (name == "AUIPC" && s.is_symbol(1)))
            s.add(s.slot(0), SLOT_ZERO, s.number(1));
        else if (name == "LUI")
            s.add(s.slot(0), SLOT_ZERO, s.is_symbol(1) ? 0 : upper_part());
        else if (name == "AUIPC")
            s.compute(EFFECT_CODE_ADDRESS, s.slot(0), SLOT_ZERO, SLOT_ZERO,
                      static_cast<int64_t>(s.offset + upper_part()));
        else if (name == "VSETVLI" || name == "VSETIVLI")
            s.add(s.slot(0), SLOT_ZERO, granted_length());
        else if (name == "VSETVL")
            s.compute(EFFECT_MIX, s.slot(0), s.slot(2), SLOT_ZERO);
        else if (name == "CSRRS" && s.number(1) == VLENB)
            s.add(s.slot(0), SLOT_ZERO, target_vector_bytes(&s.target));
        else if (name.starts_with("SH") && name.drop_front(3).starts_with("ADD"))
            s.compute(EFFECT_ADD, s.slot(0), s.shifted(s.slot(1), name[2] - '0'), s.slot(2));
        else if (s.opcode == "C_ZEXT_W")
            s.add(s.slot(0), s.slot(1), 0);
        else
            describe_two_sources();
    }

    void describe_two_sources()
    {
        StringRef operation = name;
        operation.consume_back("_UW") || operation.consume_back("W");
        // Compilers add a constant to an aligned index with an ori.
        EffectKind kind = llvm::StringSwitch<EffectKind>(operation)
                              .Cases({"ADD", "ADDI", "ADDI16SP", "ADDI4SPN", "ORI"}, EFFECT_ADD)
                              .Case("SUB", EFFECT_SUBTRACT)
                              .Case("MUL", EFFECT_MULTIPLY)
                              .Cases({"AND", "ANDI"}, EFFECT_AND)
                              .Cases({"XOR", "XORI"}, EFFECT_XOR)
                              .Cases({"SLL", "SLLI"}, EFFECT_SHIFT_LEFT)
                              .Cases({"SRL", "SRLI", "SRA", "SRAI"}, EFFECT_SHIFT_RIGHT)
                              .Default(EFFECT_MIX);
        if (kind != EFFECT_MIX)
            s.compute(kind, s.slot(0), s.slot(1), s.slot(2), low_part(2));
    }
};

} // namespace

void bridge::describe_riscv(Semantics &semantics)
{
    RiscV(semantics).describe();
}
