// Kernel.layout is "loop" or "straight", and then a word for each instruction:
//
//     loop 4/1 7/1+12=4:-8417529934401 2
//
// A word is the length in bytes, then /prefix bytes, +gap and =operand:value of each symbol, where
// there are any.
#include "llvm/layout.h"

#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCFixup.h>
#include <llvm/MC/MCSymbol.h>
#include <llvm/Support/xxhash.h>

using bridge::Layout;
using bridge::Placement;
using llvm::MCExpr;
using llvm::MCInst;
using llvm::StringRef;

namespace
{

enum { MARKER_INSTRUCTIONS = 2, MOST_BYTES = UINT8_MAX };

// A relocation's kind is ignored, so that all ways to name a symbol give the same value.
uint64_t made_up_value(const MCExpr &expression)
{
    int64_t constant = 0;
    if (const auto *relocated = llvm::dyn_cast<llvm::MCSpecifierExpr>(&expression))
        return made_up_value(*relocated->getSubExpr());
    if (expression.evaluateAsAbsolute(constant))
        return constant;
    if (const auto *reference = llvm::dyn_cast<llvm::MCSymbolRefExpr>(&expression))
        return llvm::xxh3_64bits(reference->getSymbol().getName());
    if (const auto *binary = llvm::dyn_cast<llvm::MCBinaryExpr>(&expression)) {
        uint64_t left = made_up_value(*binary->getLHS());
        uint64_t right = made_up_value(*binary->getRHS());
        return binary->getOpcode() == llvm::MCBinaryExpr::Sub ? left - right : left + right;
    }
    const auto *unary = llvm::dyn_cast<llvm::MCUnaryExpr>(&expression);
    return unary ? -made_up_value(*unary->getSubExpr()) : 0;
}

// Stored text keeps a symbol only as it was printed: the first word that can be nothing else.
uint64_t printed_value(Target &target, StringRef text)
{
    auto is_in_word = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; };
    StringRef operands = text.rsplit('\t').second;
    if (target.triple.isRISCV())
        operands = operands.take_back(operands.size() - (operands.rfind(' ') + 1));
    for (StringRef rest = operands; !(rest = rest.drop_until(is_in_word)).empty();) {
        StringRef word = rest.take_while(is_in_word);
        char before = word.begin() == operands.begin() ? ' ' : word.begin()[-1];
        rest = rest.drop_front(word.size());
        if (llvm::isDigit(word[0]) || before == '%' || rest.starts_with(":") || word == "ptr" ||
            word == "offset" || rest.starts_with(" ptr") ||
            bridge::find_register(target, word.upper()))
            continue;
        int64_t offset = 0;
        if (rest.starts_with("@"))
            rest = rest.drop_front().drop_while(is_in_word);
        if (rest.consume_front("+") || rest.starts_with("-"))
            rest.consumeInteger(0, offset);
        return llvm::xxh3_64bits(word) + offset;
    }
    return 0;
}

// Legacy prefixes and REX. As in the vendors' manuals, VEX and EVEX count as prefixes too.
int x86_prefix_bytes(const Target &target, StringRef code)
{
    bool is_64_bit = target.triple.isArch64Bit();
    size_t count = 0;
    while (count < code.size() &&
           (StringRef("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3").contains(code[count]) ||
            (is_64_bit && (code[count] & 0xf0) == 0x40)))
        count++;
    if (count + 2 < code.size() && (is_64_bit || (code[count + 1] & 0xc0) == 0xc0)) {
        auto first = static_cast<uint8_t>(code[count]);
        count += first == 0xc5 || first == 0xd5 ? 2 : first == 0xc4 ? 3 : first == 0x62 ? 4 : 0;
    }
    return static_cast<int>(std::min(count, code.size() - 1));
}

// The parser gives a symbol an immediate of one byte, which the assembler then widens.
int x86_immediate_growth(StringRef opcode, const MCInst &inst)
{
    if (!opcode.ends_with("i8") || inst.size() == 0)
        return 0;
    const llvm::MCOperand &last = inst.getOperand(inst.size() - 1);
    int64_t constant = 0;
    if (!last.isExpr() || last.getExpr()->evaluateAsAbsolute(constant))
        return 0;
    return opcode.contains("16") ? 1 : opcode.contains("32") || opcode.contains("64") ? 3 : 0;
}

// A branch's short form reaches this far; the long one is so much longer.
struct Relaxation {
    int reach;
    int growth;
};

Relaxation relaxation_of(const Target &target, StringRef opcode)
{
    if (target.triple.isX86() && (opcode == "JCC_1" || opcode == "JMP_1"))
        return {128, opcode == "JCC_1" ? 4 : 3};
    if (target.triple.isRISCV() && (opcode == "C_BEQZ" || opcode == "C_BNEZ" || opcode == "C_J"))
        return {opcode == "C_J" ? 2048 : 256, 2};
    return {};
}

bool is_label(const Statement &statement, StringRef name)
{
    return statement.kind == STATEMENT_LABEL && name == statement.text;
}

bool names_defined_label(const MCInst &inst)
{
    return llvm::any_of(inst, [](const llvm::MCOperand &operand) {
        const auto *label =
            operand.isExpr() ? llvm::dyn_cast<llvm::MCSymbolRefExpr>(operand.getExpr()) : nullptr;
        return label && label->getSymbol().isDefined();
    });
}

class Assembler
{
  public:
    Assembler(const Listing &listing, llvm::ArrayRef<int> indices)
        : listing(listing), target(*listing.target), indices(indices)
    {
    }

    // The place in the kernel of the branch that leads back to its start, or -1.
    int closing_branch() const
    {
        int last = static_cast<int>(indices.size()) - 1;
        if (last > 0 && listing.statements[indices[last - 1]].has_delay_slot)
            last--;
        const Statement &branch = listing.statements[indices[last]];
        if (branch.flow != FLOW_BRANCH && branch.flow != FLOW_JUMP)
            return -1;
        if (branch.has_target_address)
            return leads_to_start(last) ? last : -1;
        if (branch.target && names_defined_label(listing.insts[indices[last]]))
            return starts_at(branch.target) ? last : -1;
        // A loop's body is often pasted without its label. A jump out of the text is a tail call.
        return branch.flow == FLOW_BRANCH || listing.is_restored ? last : -1;
    }

    void measure(int index, Placement &placement)
    {
        const Statement &statement = listing.statements[index];
        StringRef code(reinterpret_cast<const char *>(statement.bytes), statement.size);
        if (code.empty() && !target.triple.isAArch64() && !target.triple.isRISCV())
            code = encode(listing.insts[index]);
        if (code.empty())
            return;
        placement.bytes = std::min<int>(static_cast<int>(code.size()), MOST_BYTES);
        if (!target.triple.isX86())
            return;
        placement.prefix_bytes = x86_prefix_bytes(target, code);
        placement.bytes += x86_immediate_growth(statement.opcode, listing.insts[index]);
    }

    int listed_bytes(int index) const
    {
        unsigned bytes = target.instr_info->get(listing.insts[index].getOpcode()).getSize();
        return static_cast<int>(bytes ? bytes
                                      : std::max(target.asm_info->getMinInstAlignment(), 1U));
    }

    // Gives the long form to each branch whose label is out of reach. The closing one comes last.
    void relax_branches(Layout &layout, int closing)
    {
        int64_t body = 0;
        for (int i = 0; i < static_cast<int>(indices.size()); i++) {
            const Statement &statement = listing.statements[indices[i]];
            Placement &placement = layout.placements[i];
            Relaxation relaxation = statement.target && !statement.size
                                        ? relaxation_of(target, statement.opcode)
                                        : Relaxation{};
            // On x86 a distance counts from the end of the branch.
            int64_t back = body + (target.triple.isX86() ? placement.bytes : 0);
            if (relaxation.growth &&
                (i == closing ? back > relaxation.reach : is_far(indices[i], relaxation.reach)))
                placement.bytes += relaxation.growth;
            body += placement.bytes;
        }
    }

  private:
    const Listing &listing;
    Target &target;
    llvm::ArrayRef<int> indices;
    std::unique_ptr<llvm::MCCodeEmitter> emitter; // made on first use
    llvm::SmallString<16> encoded;
    llvm::DenseMap<int, int> lengths; // by index, of the instructions that branches pass over

    StringRef encode(const MCInst &inst)
    {
        if (!emitter)
            emitter.reset(
                target.backend->createMCCodeEmitter(*target.instr_info, *listing.context));
        llvm::SmallVector<llvm::MCFixup> fixups;
        encoded.clear();
        if (emitter && !target.instr_info->get(inst.getOpcode()).isPseudo())
            emitter->encodeInstruction(inst, encoded, fixups, *target.subtarget);
        return encoded;
    }

    // A listing may show no addresses, and then only the branch's distance tells.
    bool leads_to_start(int place) const
    {
        const Statement &branch = listing.statements[indices[place]];
        uint64_t body = 0;
        for (int index : indices.take_front(place))
            body += listing.statements[index].size;
        return branch.target_address == listing.statements[indices[0]].address ||
               branch.target_address == branch.address - body;
    }

    // A region's marker may stand between a loop's label and its first instruction.
    bool starts_at(StringRef label) const
    {
        for (int i = indices[0] - 1, passed = 0; i >= 0 && passed <= MARKER_INSTRUCTIONS; i--) {
            if (is_label(listing.statements[i], label))
                return true;
            passed += listing.statements[i].kind == STATEMENT_INSTRUCTION;
        }
        return false;
    }

    int length_of(int index)
    {
        if (listing.statements[index].kind != STATEMENT_INSTRUCTION)
            return listing.statements[index].size;
        auto [place, is_new] = lengths.try_emplace(index);
        if (is_new) {
            Placement placement;
            placement.bytes = listed_bytes(index);
            measure(index, placement);
            place->second = placement.bytes;
        }
        return place->second;
    }

    // A label that is not in the text is taken to be near, as most are.
    bool is_far(int index, int reach)
    {
        if (!names_defined_label(listing.insts[index]))
            return false;
        StringRef label = listing.statements[index].target;
        int first = std::max(index - reach, 0);
        int end = std::min(index + reach, listing_count(&listing));
        int found = first;
        while (found < end && !is_label(listing.statements[found], label))
            found++;
        if (found == end)
            return true;
        int distance = 0;
        for (int i = std::min(found, index + 1); i <= std::max(found, index); i++)
            distance += length_of(i);
        return distance > reach - (found > index);
    }
};

void name_symbols(const Listing &listing, int index, Placement &placement)
{
    const MCInst &inst = listing.insts[index];
    for (int i = 0; i < static_cast<int>(inst.size()); i++) {
        const llvm::MCOperand &operand = inst.getOperand(i);
        if (!operand.isExpr() || llvm::isa<llvm::MCConstantExpr>(operand.getExpr()))
            continue;
        uint64_t value = listing.is_restored
                             ? printed_value(*listing.target, listing.statements[index].text)
                             : made_up_value(*operand.getExpr());
        placement.symbols.push_back({i, static_cast<int64_t>(value)});
    }
    if (auto found = listing.relocated.find(index); found != listing.relocated.end())
        placement.symbols.push_back(found->second);
}

bool read_placement(StringRef word, Placement &placement)
{
    if (word.consumeInteger(10, placement.bytes) ||
        (word.consume_front("/") && word.consumeInteger(10, placement.prefix_bytes)) ||
        (word.consume_front("+") && word.consumeInteger(10, placement.gap)))
        return false;
    while (word.consume_front("=")) {
        bridge::SymbolValue &symbol = placement.symbols.emplace_back();
        if (word.consumeInteger(10, symbol.operand) || !word.consume_front(":") ||
            word.consumeInteger(10, symbol.value))
            return false;
    }
    return word.empty() && placement.prefix_bytes >= 0 &&
           placement.prefix_bytes < placement.bytes && placement.bytes <= MOST_BYTES;
}

} // namespace

Layout bridge::lay_out(const Listing &listing, llvm::ArrayRef<int> indices)
{
    Layout layout;
    if (indices.empty())
        return layout;
    Assembler assembler(listing, indices);
    int closing = assembler.closing_branch();
    layout.is_loop = closing >= 0;
    layout.placements.resize(indices.size());
    bool is_decoded = true;
    for (size_t i = 0; i < indices.size(); i++) {
        const Statement &statement = listing.statements[indices[i]];
        Placement &placement = layout.placements[i];
        placement.bytes = assembler.listed_bytes(indices[i]);
        name_symbols(listing, indices[i], placement);
        is_decoded &= statement.size > 0;
        if (i == 0 || !is_decoded || indices[i] == indices[i - 1] + 1)
            continue;
        const Statement &before = listing.statements[indices[i - 1]];
        placement.gap = static_cast<int64_t>(statement.address - before.address - before.size);
    }
    auto measure_all = [&] {
        for (size_t i = 0; i < indices.size(); i++)
            assembler.measure(indices[i], layout.placements[i]);
        assembler.relax_branches(layout, closing);
    };
    if (is_decoded)
        measure_all();
    else // If LLVM's encoder fails, the lengths from its tables stand.
        survives(measure_all);
    return layout;
}

int listing_encoded_size(const Listing *listing, int index)
{
    Assembler assembler(*listing, index);
    bridge::Placement placement;
    placement.bytes = assembler.listed_bytes(index);
    bridge::survives([&] { assembler.measure(index, placement); });
    return placement.bytes;
}

std::string bridge::spell_layout(const Layout &layout)
{
    std::string text = layout.is_loop ? "loop" : "straight";
    for (const Placement &placement : layout.placements) {
        text.append(" ").append(std::to_string(placement.bytes));
        if (placement.prefix_bytes)
            text.append("/").append(std::to_string(placement.prefix_bytes));
        if (placement.gap)
            text.append("+").append(std::to_string(placement.gap));
        for (auto [operand, value] : placement.symbols)
            text += "=" + std::to_string(operand) + ":" + std::to_string(value);
    }
    return text;
}

std::shared_ptr<Layout> bridge::read_layout(const Listing &listing, StringRef text)
{
    auto layout = std::make_shared<Layout>();
    auto [shape, rest] = text.split(' ');
    layout->is_loop = shape == "loop";
    layout->placements.resize(listing.insts.size());
    for (Placement &placement : layout->placements) {
        StringRef word;
        std::tie(word, rest) = rest.split(' ');
        if (!read_placement(word, placement))
            return nullptr;
    }
    return rest.empty() && (layout->is_loop || shape == "straight") ? layout : nullptr;
}
