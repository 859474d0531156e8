// The semantics of AArch64, read from the names of LLVM's opcodes.
#include "llvm/semantics.h"

#include <llvm/ADT/StringSwitch.h>

using bridge::Names;
using bridge::Semantics;
using bridge::Slot;
using bridge::SLOT_ADDRESS;
using bridge::SLOT_TEMPORARY;
using bridge::starts_among;
using llvm::StringRef;

namespace
{

enum { QUADWORD_BYTES = 16, PAGE_BITS = 12 };

bool consume_one(StringRef &name, Names starts)
{
    return llvm::any_of(starts, [&](StringRef start) { return name.consume_front(start); });
}

Condition condition_of(int64_t code)
{
    enum { EQUAL = 0, CARRY = 1, HIGHER = 4, GREATER_OR_EQUAL = 5, GREATER = 6 };
    int64_t test = code / 2; // the lowest bit negates it
    if (test == CARRY || test == HIGHER)
        return CONDITION_CARRY;
    return test == EQUAL || test == GREATER_OR_EQUAL || test == GREATER ? CONDITION_SIGNED
                                                                        : CONDITION_OTHER;
}

// Of the part of an opcode that names a scalar's type, such as X, BB, SW or SHX.
int scalar_bytes(StringRef type)
{
    if (type.size() > 1)
        type.consume_front("S");
    return llvm::StringSwitch<int>(type.take_front())
        .Case("B", 1)
        .Case("H", 2)
        .Cases({"X", "D", "M"}, 8) // M is the end of PRFM
        .Case("Q", 16)
        .Default(4);
}

// Of an element of a scalable vector, for which S is a word too; 0 if the letter is none.
int element_bytes(StringRef letter)
{
    return !letter.empty() && StringRef("BHWSDQ").contains(letter[0])
               ? scalar_bytes(letter.take_front())
               : 0;
}

// A run of ones, rotated within an element that is repeated to fill 64 bits.
int64_t logical_immediate(uint64_t fields)
{
    unsigned size = llvm::bit_floor(static_cast<unsigned>((fields >> 6 & 64) | (~fields & 63) | 2));
    uint64_t pattern = llvm::maskTrailingOnes<uint64_t>((fields & (size - 1)) + 1);
    for (unsigned filled = size; filled < 64; filled *= 2)
        pattern |= pattern << filled;
    return static_cast<int64_t>(llvm::rotr(pattern, static_cast<int>(fields >> 6 & 63)));
}

class AArch64
{
  public:
    explicit AArch64(Semantics &semantics)
        : s(semantics), lowered(semantics.lowered),
          stem(s.opcode.take_until([](char c) { return !llvm::isUpper(c); })),
          form(s.opcode.drop_front(stem.size())), vector_bytes(target_vector_bytes(&s.target))
    {
    }

    void describe()
    {
        if (s.opcode == "Bcc" || s.opcode == "BCcc")
            lowered.condition = condition_of(s.number(0));
        else if (lowered.operation == OPERATION_CALL)
            give_call_a_result();
        else if (starts_among(stem, {"LD", "ST", "GLD", "SST", "CAS", "SWP", "PRF"}))
            describe_memory();
        else if (!describe_vector_length() && !describe_vector_move())
            describe_integer();
    }

  private:
    Semantics &s;
    Instruction &lowered;
    const StringRef stem; // LDRXroW has the stem LDRX and the form roW
    const StringRef form;
    const int vector_bytes;
    MemoryOperand operand{};

    int last() const
    {
        return static_cast<int>(s.inst.size()) - 1;
    }

    void give_call_a_result()
    {
        Slot result = s.slot_of(bridge::find_register(s.target, "X0"));
        s.compute(EFFECT_MIX, result, result, SLOT_ZERO);
    }

    // The last operand that could be the stack pointer, or -1.
    int find_base() const
    {
        for (int i = static_cast<int>(s.description.getNumOperands()) - 1; i >= 0; i--) {
            int kind = s.description.operands()[i].RegClass;
            const llvm::MCRegisterInfo &registers = *s.target.register_info;
            if (kind >= 0 &&
                registers.getRegClassName(&registers.getRegClass(kind)) == StringRef("GPR64sp"))
                return i;
        }
        return -1;
    }

    void set_base(int base)
    {
        operand.base = s.reg(base);
        s.mark_address(base);
    }

    void set_index(int index, int scale)
    {
        operand.index = s.reg(index);
        operand.scale = scale;
        s.mark_address(index);
    }

    void describe_memory()
    {
        bool is_store = starts_among(stem, {"ST", "SST"});
        bool is_atomic = starts_among(stem, {"CAS", "SWP", "LDADD", "LDCLR", "LDEOR", "LDSET",
                                             "LDSM", "LDUM", "LDFADD", "LDFM", "LDBF"});
        operand.scale = 1;
        operand.loads = !is_store;
        operand.stores = is_store || is_atomic;
        if (!is_atomic && !starts_among(stem, {"STX", "STLX"}))
            lowered.operation = OPERATION_TRANSFER;

        StringRef type = stem;
        bool is_scalar = !form.empty() && llvm::isLower(form[0]);
        if (is_scalar && consume_one(type, {"LDP", "STP", "LDNP", "STNP"}))
            return describe_scalars(scalar_bytes(type), 2);
        if (is_scalar && consume_one(type, {"LDR", "STR", "LDUR", "STUR", "LDTR", "STTR", "LDAPUR",
                                            "STLUR", "PRFU", "PRF"}))
            return describe_scalars(scalar_bytes(type), 1);
        if (s.register_name(0).starts_with("Z") || form.starts_with("_P") ||
            stem.starts_with("PRF"))
            return describe_scalable();
        int base = find_base();
        if (base < 0)
            return;
        set_base(base);
        if (!form.empty() && llvm::isDigit(form[0]) && stem.size() == 2)
            return describe_structures(base);
        bool is_pair = stem.drop_back().ends_with("XP") || stem.starts_with("CASP");
        operand.bytes = scalar_bytes(stem.take_back()) * (is_pair ? 2 : 1);
        s.access(operand);
    }

    // The operands are the new base if there is one, the data, the base, and an offset or index.
    void describe_scalars(int size, int count)
    {
        bool moves_base = form == "pre" || form == "post";
        int data = moves_base;
        int base = data + count;
        std::optional<uint64_t> pc;
        bool is_scaled = (form == "ui" || count == 2) && !s.is_symbol(base + 1);
        int64_t offset = s.number(base + 1) * (is_scaled ? size : 1);
        operand.bytes = size * count;
        if (form == "l") {
            operand.is_pc_relative = true;
            operand.displacement = s.number(base) * (s.is_symbol(base) ? 1 : 4);
            if (!s.is_symbol(base))
                pc = s.offset;
        } else {
            set_base(base);
            if (form.starts_with("ro"))
                set_index(base + 1, s.number(base + 3) ? size : 1);
            operand.displacement = form == "post" ? 0 : offset;
        }
        s.access(operand, pc);
        for (int i = 0; i < count; i++) {
            if (stem.starts_with("PRF"))
                s.prefetch();
            else if (operand.stores)
                s.store(s.slot(data + i), size, i * size);
            else
                s.load(s.slot(data + i), size, i * size);
        }
        if (moves_base)
            s.add(s.slot(base), SLOT_ADDRESS, form == "post" ? offset : 0);
    }

    // Such as LD1Twov4s, LD3Rv8b_POST and ST2i32.
    void describe_structures(int base)
    {
        int count = form[0] - '0';
        int size = 0;
        StringRef shape = form.drop_front();
        if (shape.consume_front("i")) {
            shape.consumeInteger(10, size);
            size /= 8;
        } else {
            auto [registers, arrangement] = shape.split('v');
            int lanes = 1;
            arrangement.consumeInteger(10, lanes);
            size = scalar_bytes(arrangement.take_front().upper()) * (registers == "R" ? 1 : lanes);
            count = llvm::StringSwitch<int>(registers)
                        .Case("Two", 2)
                        .Case("Three", 3)
                        .Case("Four", 4)
                        .Default(count);
        }
        operand.bytes = size * count;
        s.access(operand);
        if (!form.ends_with("_POST"))
            return;
        Slot step = s.slot(base + 1);
        s.mark_address(base + 1);
        s.compute(EFFECT_ADD, s.slot(base), SLOT_ADDRESS, step,
                  step == SLOT_ZERO ? operand.bytes : 0);
    }

    // Such as LD1W, ST1B_S_IMM, LD1RD_IMM, GLD1W_UXTW_SCALED and LDR_ZXI.
    void describe_scalable()
    {
        StringRef shape = form;
        int count = 1;
        shape.consumeInteger(10, count);
        bool replicates = shape.consume_front("R");
        int replicated = shape.consume_front("Q_") ? QUADWORD_BYTES : 0;
        shape.consume_front("S");
        bool is_prefetch = stem.starts_with("PRF");
        int element = std::max(element_bytes(is_prefetch ? stem.take_back() : shape), 1);
        StringRef lane = shape.split('_').second.split('_').first;
        int least = stem == "LDR" || stem == "STR"
                        ? (form.starts_with("_P") ? vector_bytes / 8 : vector_bytes)
                    : lane.size() == 1 ? vector_bytes * element / std::max(element_bytes(lane), 1)
                                       : vector_bytes * count;
        bool is_scattered = starts_among(stem, {"GLD", "SST"}) || form.contains("_ZZR") ||
                            (is_prefetch && !form.starts_with("_PR"));
        if (replicates || is_scattered)
            least = replicated ? replicated : element;
        operand.bytes = replicates ? least : 0;
        set_base(s.is_register(last()) && find_base() == last() ? last() : last() - 1);
        if (!s.is_register(last()))
            operand.displacement = s.number(last()) * (replicated ? 1 : least);
        else if (find_base() != last())
            set_index(last(), is_scattered && !form.ends_with("_SCALED") ? 1 : element);
        s.access(operand);
        if (is_prefetch)
            s.prefetch();
        else if (operand.stores)
            s.store(s.slot(0), least);
        else
            s.load(s.slot(0), least);
    }

    bool describe_vector_length()
    {
        if (form == "_XPiI" && starts_among(stem, {"CNT", "INC", "DEC"})) {
            int64_t elements = s.number(last()) * vector_bytes / scalar_bytes(stem.take_back());
            s.add(s.slot(0), s.slot(1), stem.starts_with("DEC") ? -elements : elements);
        } else if (stem == "ADDVL" || stem == "RDVLI") {
            s.add(s.slot(0), s.slot(1), s.number(last()) * vector_bytes);
        } else {
            return false;
        }
        return true;
    }

    bool describe_vector_move()
    {
        if (stem.starts_with("MOVI") && s.number(1) == 0 && !form.ends_with("_msl")) {
            lowered.operation = OPERATION_ZERO_IDIOM;
            s.add(s.slot(0), SLOT_ZERO, 0);
        } else if (s.opcode == "ORRv16i8" && s.reg(1) == s.reg(2)) {
            copy(1);
        } else {
            return false;
        }
        return true;
    }

    void copy(int source)
    {
        if (s.slot(source) == SLOT_ZERO)
            lowered.operation = OPERATION_ZERO_IDIOM;
        else if (s.slot(source) != s.slot(0))
            lowered.operation = OPERATION_MOVE;
        s.add(s.slot(0), s.slot(source), 0);
    }

    void describe_integer()
    {
        StringRef name = stem.drop_back(); // without the W or X
        lowered.encoding.has_immediate = form == "ri" || form == "i";
        if (stem == "ADRP" || stem == "ADR")
            describe_code_address();
        else if (!stem.ends_with("W") && !stem.ends_with("X") && !stem.ends_with("L"))
            return;
        else if (name == "MOVZ" || name == "MOVN")
            describe_constant(name == "MOVN");
        else if (name == "UBFM" || name == "SBFM")
            describe_bit_field(stem.ends_with("W") ? 32 : 64);
        else if (form == "rrr" && (name.ends_with("MADD") || name.ends_with("MSUB")))
            multiply_and(name.ends_with("ADD") ? EFFECT_ADD : EFFECT_SUBTRACT);
        else if (name == "LSLV")
            s.compute(EFFECT_SHIFT_LEFT, s.slot(0), s.slot(1), s.slot(2));
        else if (form == "ri" || form == "rs" || form.starts_with("rx"))
            describe_two_sources(name);
    }

    // The page of a symbol is taken as zero, and its :lo12: as all of its address.
    void describe_code_address()
    {
        if (s.is_symbol(1))
            s.add(s.slot(0), SLOT_ZERO, stem == "ADR" ? s.number(1) : 0);
        else if (stem == "ADRP" && s.number(1) == 0)
            s.add(s.slot(0), SLOT_ZERO, s.unlinked_address());
        else if (stem == "ADR")
            s.compute(EFFECT_CODE_ADDRESS, s.slot(0), SLOT_ZERO, SLOT_ZERO,
                      static_cast<int64_t>(s.offset + s.number(1)));
        else
            s.add(s.slot(0), SLOT_ZERO, s.number(1) * (1 << PAGE_BITS));
    }

    void describe_constant(bool inverts)
    {
        uint64_t value = static_cast<uint64_t>(s.number(1)) << (s.number(2) & 63);
        if (value == 0 && !inverts)
            lowered.operation = OPERATION_ZERO_IDIOM;
        s.add(s.slot(0), SLOT_ZERO, static_cast<int64_t>(inverts ? ~value : value));
    }

    // A field that reaches the top of a word is taken to hold all of the value.
    Slot low_bits(Slot source, int64_t count)
    {
        if (count >= 32)
            return source;
        s.compute(EFFECT_AND, SLOT_TEMPORARY, source, SLOT_ZERO, (int64_t{1} << count) - 1);
        return SLOT_TEMPORARY;
    }

    void describe_bit_field(int width)
    {
        int64_t rotation = s.number(2) & 63;
        int64_t top = s.number(3) & 63;
        Slot field = top + 1 == rotation ? s.slot(1) : low_bits(s.slot(1), top + 1);
        if (top >= rotation)
            s.compute(EFFECT_SHIFT_RIGHT, s.slot(0), field, SLOT_ZERO, rotation);
        else
            s.compute(EFFECT_SHIFT_LEFT, s.slot(0), field, SLOT_ZERO, width - rotation);
    }

    void multiply_and(EffectKind kind)
    {
        s.compute(EFFECT_MULTIPLY, SLOT_TEMPORARY, s.slot(1), s.slot(2));
        s.compute(kind, s.slot(0), s.slot(3), SLOT_TEMPORARY);
    }

    // A register that is shifted or extended.
    Slot second_source()
    {
        int64_t modifier = s.number(3);
        if (form != "rs")
            return s.shifted(low_bits(s.slot(2), 8 << (modifier >> 3 & 3)), modifier & 7);
        if (modifier >> 6 == 0)
            return s.shifted(s.slot(2), modifier);
        s.compute(EFFECT_SHIFT_RIGHT, SLOT_TEMPORARY, s.slot(2), SLOT_ZERO, modifier & 63);
        return SLOT_TEMPORARY;
    }

    void describe_two_sources(StringRef name)
    {
        bool sets_flags = name.consume_back("S");
        bool is_plain = form == "ri" || (form == "rs" && s.number(3) == 0);
        if (name == "ORR" && form == "rs" && is_plain && s.slot(1) == SLOT_ZERO)
            return copy(2);
        // Compilers use an orr to add to an index that is aligned, or that they shift left.
        bool is_disjoint = form == "ri" || (!is_plain && s.number(3) >> 6 == 0);
        EffectKind kind = llvm::StringSwitch<EffectKind>(name)
                              .Case("ADD", EFFECT_ADD)
                              .Case("SUB", EFFECT_SUBTRACT)
                              .Case("AND", EFFECT_AND)
                              .Case("ORR", is_disjoint ? EFFECT_ADD : EFFECT_MIX)
                              .Case("EOR", EFFECT_XOR)
                              .Default(EFFECT_MIX);
        bool only_compares = s.slot(0) == SLOT_ZERO;
        if (sets_flags && is_plain && kind == EFFECT_AND)
            lowered.operation = only_compares ? OPERATION_TEST : OPERATION_AND;
        else if (sets_flags && is_plain && kind != EFFECT_MIX)
            lowered.operation = only_compares ? OPERATION_COMPARE : OPERATION_ADD;
        if (kind == EFFECT_MIX || only_compares)
            return;
        if (form != "ri")
            return s.compute(kind, s.slot(0), s.slot(1), second_source());
        int64_t constant =
            name == "ADD" || name == "SUB"
                ? static_cast<int64_t>(static_cast<uint64_t>(s.number(2)) << (s.number(3) & 63))
                : logical_immediate(s.number(2));
        if (stem.ends_with("W") && !s.is_symbol(2))
            constant = static_cast<int32_t>(constant);
        s.compute(kind, s.slot(0), s.slot(1), SLOT_ZERO, constant);
    }
};

} // namespace

void bridge::describe_aarch64(Semantics &semantics)
{
    AArch64(semantics).describe();
}
