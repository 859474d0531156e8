// Listings: their statements, and decoding, printing and encoding instructions.
#include "llvm/internal.h"

#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCSymbol.h>
#include <llvm/MC/MCValue.h>
#include <llvm/MCA/CodeEmitter.h>

using llvm::MCInst;
using llvm::StringRef;

namespace
{

enum { ARM_ALWAYS = 14, X86_FLAG_LOCK = 16 };

// On Arm any instruction may be conditional, and any that writes the program counter jumps.
Flow arm_flow(Target &target, const MCInst &inst, Flow flow)
{
    const llvm::MCInstrDesc &description = target.instr_info->get(inst.getOpcode());
    if (flow == FLOW_NEXT && !description.isCall() &&
        description.mayAffectControlFlow(inst, *target.register_info))
        flow = FLOW_STOP;
    int predicate = description.findFirstPredOperandIdx();
    if (predicate < 0 || predicate >= static_cast<int>(inst.size()) ||
        !inst.getOperand(predicate).isImm() || flow == FLOW_NEXT)
        return flow;
    if (inst.getOperand(predicate).getImm() != ARM_ALWAYS)
        return FLOW_BRANCH;
    return flow == FLOW_BRANCH ? FLOW_JUMP : flow;
}

// SystemZ's tables describe the branches that the compiler makes, not those that are assembled.
Flow systemz_flow(const Target &target, const MCInst &inst, StringRef opcode)
{
    if (opcode == "J" || opcode == "JG")
        return FLOW_JUMP;
    if (opcode == "BR")
        return StringRef(target.register_info->getName(inst.getOperand(0).getReg())) == "R14D"
                   ? FLOW_STOP
                   : FLOW_INDIRECT_JUMP;
    bool is_relative = opcode.contains("JAsm") || opcode.starts_with("JGAsm") ||
                       opcode.starts_with("BRC") || opcode.starts_with("BRX");
    return is_relative ? FLOW_BRANCH : FLOW_NEXT;
}

Flow flow_of(const llvm::MCInstrAnalysis &analysis, const llvm::MCInstrDesc &description,
             const MCInst &inst)
{
    if (analysis.isConditionalBranch(inst))
        return FLOW_BRANCH;
    if (analysis.isReturn(inst) || description.isTrap())
        return FLOW_STOP;
    if (analysis.isIndirectBranch(inst))
        return FLOW_INDIRECT_JUMP;
    return analysis.isUnconditionalBranch(inst) ? FLOW_JUMP : FLOW_NEXT;
}

const char *label_of(Listing &listing, const MCInst &inst)
{
    for (const llvm::MCOperand &operand : llvm::reverse(inst)) {
        llvm::MCValue value;
        if (operand.isExpr() && operand.getExpr()->evaluateAsRelocatable(value, nullptr) &&
            value.getAddSym() && !value.getConstant())
            return listing.keep(value.getAddSym()->getName());
    }
    return nullptr;
}

bool is_nop(const Listing &listing, const MCInst &inst, StringRef opcode)
{
    if (opcode.starts_with("NOOP") || opcode.starts_with("NOP") || opcode == "C_NOP")
        return true;
    if (opcode == "XCHG16ar") // two bytes of padding
        return StringRef(listing.target->register_info->getName(inst.getOperand(0).getReg())) ==
               "AX";
    bool is_zero_hint = opcode.ends_with("HINT") || opcode == "ADDI" || opcode == "ORI";
    return is_zero_hint && bridge::print(listing, inst) == "nop";
}

bool find_target_address(const Target &target, const MCInst &inst, uint64_t address, uint64_t size,
                         uint64_t &result)
{
    if (!target.triple.isSystemZ())
        return target.analysis && target.analysis->evaluateBranch(inst, address, size, result);
    // The distance is the last operand.
    if (!inst.size() || !inst.getOperand(inst.size() - 1).isImm())
        return false;
    result = address + inst.getOperand(inst.size() - 1).getImm();
    return true;
}

// The size is of the bytes to skip if they are no instruction.
bool decode(Listing &listing, llvm::ArrayRef<uint8_t> bytes, uint64_t address, MCInst &inst,
            uint64_t &size)
{
    const Target &target = *listing.target;
    size = 0;
    bool decoded = listing.disassembler &&
                   listing.disassembler->getInstruction(
                       inst, size, bytes, address, llvm::nulls()) != llvm::MCDisassembler::Fail;
    size = std::clamp<uint64_t>(size, 1, bytes.size());
    return decoded && inst.getOpcode() < target.instr_info->getNumOpcodes();
}

// The assembler makes one instruction of "lock add", so the disassembler's two are joined.
void join_lock_prefix(Listing &listing, llvm::ArrayRef<uint8_t> bytes, uint64_t address,
                      MCInst &inst, uint64_t &size)
{
    MCInst locked;
    uint64_t locked_size = 0;
    if (listing.target->instr_info->getName(inst.getOpcode()) != "LOCK_PREFIX" ||
        size == bytes.size() ||
        !decode(listing, bytes.drop_front(size), address + size, locked, locked_size))
        return;
    inst = locked;
    inst.setFlags(inst.getFlags() | X86_FLAG_LOCK);
    size += locked_size;
}

} // namespace

bool bridge::set_dialect(Listing &listing, unsigned dialect)
{
    const Target &target = *listing.target;
    llvm::MCInstPrinter *printer = target.backend->createMCInstPrinter(
        target.triple, dialect, *target.asm_info, *target.instr_info, *target.register_info);
    if (!printer)
        return false;
    printer->setPrintImmHex(target.options.hex_immediates);
    listing.printer.reset(printer);
    listing.dialect = dialect;
    return true;
}

Statement bridge::describe_instruction(Listing &listing, const MCInst &inst, int line)
{
    Target &target = *listing.target;
    const llvm::MCInstrAnalysis plain(target.instr_info.get());
    const llvm::MCInstrAnalysis &analysis = target.analysis ? *target.analysis : plain;
    const llvm::MCInstrDesc &description = target.instr_info->get(inst.getOpcode());
    Statement statement{};
    statement.kind = STATEMENT_INSTRUCTION;
    statement.line = line;
    statement.opcode = target.instr_info->getName(inst.getOpcode()).data();
    statement.flow = flow_of(analysis, description, inst);
    if (target.triple.isARM() || target.triple.isThumb())
        statement.flow = arm_flow(target, inst, statement.flow);
    if (target.triple.isSystemZ())
        statement.flow = systemz_flow(target, inst, statement.opcode);
    statement.is_call = analysis.isCall(inst);
    if (statement.flow == FLOW_BRANCH || statement.flow == FLOW_JUMP || statement.is_call)
        statement.target = label_of(listing, inst);
    statement.is_nop = is_nop(listing, inst, statement.opcode);
    statement.has_delay_slot = description.hasDelaySlot();
    return statement;
}

void bridge::append(Listing &listing, Statement statement, const MCInst &inst)
{
    statement.section = listing.section;
    listing.statements.push_back(statement);
    listing.insts.push_back(inst);
}

std::string bridge::print(const Listing &listing, const MCInst &inst)
{
    std::string text;
    llvm::raw_string_ostream stream(text);
    listing.printer->printInst(&inst, 0, "", *listing.target->subtarget, stream);
    return StringRef(text).ltrim().str();
}

std::string bridge::encode(const Listing &listing, const MCInst &inst)
{
    const Target &target = *listing.target;
    std::unique_ptr<llvm::MCCodeEmitter> emitter(
        target.backend->createMCCodeEmitter(*target.instr_info, *listing.context));
    std::unique_ptr<llvm::MCAsmBackend> backend(target.backend->createMCAsmBackend(
        *target.subtarget, *target.register_info, target.mc_options));
    if (!emitter || !backend)
        return "";
    return llvm::mca::CodeEmitter(*target.subtarget, *backend, *emitter, inst).getEncoding(0).str();
}

Listing *listing_new(Target *target, const char *file)
{
    auto *listing = new Listing;
    listing->target = target;
    listing->file = file;
    listing->context = std::make_unique<llvm::MCContext>(
        target->triple, target->asm_info.get(), target->register_info.get(),
        target->subtarget.get(), &listing->sources);
    listing->context->setDiagnosticHandler([](const auto &, bool, const auto &, auto &) {});
    listing->object_info.reset(target->backend->createMCObjectFileInfo(*listing->context, false));
    listing->context->setObjectFileInfo(listing->object_info.get());
    const TargetOptions &options = target->options;
    if (!options.sets_output_variant || !bridge::set_dialect(*listing, options.output_variant))
        bridge::set_dialect(*listing, target->asm_info->getAssemblerDialect());
    return listing;
}

void listing_add_function(Listing *listing, const char *name, int section, int line)
{
    Statement label{};
    label.kind = STATEMENT_LABEL;
    label.line = line;
    label.text = listing->keep(name);
    label.is_function = true;
    listing->section = section;
    bridge::append(*listing, label);
}

bool bridge::add_code(Listing &listing, llvm::ArrayRef<uint8_t> code, uint64_t address, int line)
{
    const Target &target = *listing.target;
    if (!listing.disassembler)
        listing.disassembler.reset(
            target.backend->createMCDisassembler(*target.subtarget, *listing.context));
    bool all_decoded = true;
    llvm::ArrayRef<uint8_t> rest(listing.keep_bytes(code), code.size());
    while (!rest.empty() && listing.statements.size() <= MAX_STATEMENTS) {
        MCInst inst;
        uint64_t size = 0;
        Statement statement{};
        if (decode(listing, rest, address, inst, size)) {
            join_lock_prefix(listing, rest, address, inst, size);
            statement = describe_instruction(listing, inst, line);
            statement.has_target_address =
                (statement.flow == FLOW_BRANCH || statement.flow == FLOW_JUMP) &&
                find_target_address(target, inst, address, size, statement.target_address);
        } else {
            statement.kind = STATEMENT_DATA;
            statement.line = line;
            all_decoded = false;
        }
        statement.bytes = rest.data();
        statement.size = static_cast<int>(size);
        statement.address = address;
        append(listing, statement, inst);
        rest = rest.drop_front(size);
        address += size;
    }
    return all_decoded && rest.empty();
}

bool listing_add_code(Listing *listing, const uint8_t *bytes, size_t size, uint64_t address,
                      int line)
{
    bool decoded = false;
    bridge::survives([&] { decoded = bridge::add_code(*listing, {bytes, size}, address, line); });
    return decoded;
}

void listing_free(Listing *listing)
{
    delete listing;
}

const Statement *listing_statements(const Listing *listing)
{
    return listing->statements.data();
}

int listing_count(const Listing *listing)
{
    return static_cast<int>(listing->statements.size());
}

char *listing_print(const Listing *listing, int index)
{
    std::string text = listing->statements[index].opcode;
    bridge::survives([&] { text = bridge::print(*listing, listing->insts[index]); });
    return bridge::copy(text);
}
