#include "llvm/classes.h"

#include "llvm/internal.h"

using namespace llvm;

struct SnippetReader {
    ::Target *target;
    std::unique_ptr<MCContext> context;
    std::unique_ptr<MCDisassembler> disassembler; // null if the architecture has none
    std::unique_ptr<MCInstPrinter> printer;
};

void target_resources(const ::Target *target, ModelResources *resources)
{
    const MCSchedModel &model = target->subtarget->getSchedModel();
    resources->resource_count = target->machine.resource_count;
    for (int r = 1; r <= resources->resource_count; r++) {
        const MCProcResourceDesc &resource = *model.getProcResource(r);
        int slot_count = resource.SubUnitsIdxBegin ? static_cast<int>(resource.NumUnits) : 0;
        resources->resources[r] = {resource.Name, resource.SubUnitsIdxBegin, slot_count};
    }
}

void target_class(const ::Target *target, unsigned class_id, SchedulingClass *description)
{
    const MCSubtargetInfo &subtarget = *target->subtarget;
    const MCSchedModel &model = subtarget.getSchedModel();
    const MCSchedClassDesc &row = *model.getSchedClassDesc(class_id);
    *description = {};
    description->name = bridge::intern(model.getSchedClassName(class_id));
    description->valid = row.isValid();
    description->uops = row.NumMicroOps;
    description->inverse_throughput = MCSchedModel::getReciprocalThroughput(subtarget, row);
    for (unsigned i = 0; i < row.NumWriteLatencyEntries; i++)
        description->latency =
            std::max<int>(description->latency, subtarget.getWriteLatencyEntry(&row, i)->Cycles);
    for (const MCReadAdvanceEntry &entry : subtarget.getReadAdvanceEntries(row))
        description->read_advance = std::max<int>(description->read_advance, entry.Cycles);
    for (const MCWriteProcResEntry &entry :
         make_range(subtarget.getWriteProcResBegin(&row), subtarget.getWriteProcResEnd(&row)))
        description->cycles[entry.ProcResourceIdx] += entry.ReleaseAtCycle;
}

SnippetReader *snippet_reader_new(::Target *target)
{
    auto *reader = new SnippetReader();
    reader->target = target;
    reader->context =
        std::make_unique<MCContext>(target->triple, target->asm_info.get(),
                                    target->register_info.get(), target->subtarget.get());
    reader->disassembler.reset(
        target->backend->createMCDisassembler(*target->subtarget, *reader->context));
    reader->printer.reset(target->backend->createMCInstPrinter(
        target->triple, 0, *target->asm_info, *target->instr_info, *target->register_info));
    return reader;
}

void snippet_reader_free(SnippetReader *reader)
{
    delete reader;
}

static std::optional<MCOperand> read_operand(const SnippetReader &reader, StringRef word)
{
    uint64_t integer = 0;
    double real = 0;
    if (word.starts_with("i_0x") && to_integer(word.drop_front(4), integer, 16))
        return MCOperand::createImm(static_cast<int64_t>(integer));
    if (word.starts_with("f_") && to_float(word.drop_front(2), real))
        return MCOperand::createDFPImm(bit_cast<uint64_t>(real));
    if (word == "INVALID")
        return MCOperand();
    unsigned reg = bridge::find_register(*reader.target, word);
    if (reg == 0 && word != "%noreg")
        return std::nullopt;
    return MCOperand::createReg(reg);
}

static bool refuse_word(const char *kind, StringRef word, GError **error)
{
    return fail(error, ERROR_JOB, "LLVM %s has no %s '%s'", llvm_version(), kind,
                word.take_front(80).str().c_str());
}

static bool read_instruction(const SnippetReader &reader, StringRef spelling, MCInst &inst,
                             GError **error)
{
    auto [name, operands] = getToken(spelling);
    inst.setOpcode(bridge::find_opcode(*reader.target, name));
    if (reader.target->instr_info->getName(inst.getOpcode()) != name)
        return refuse_word("opcode", name, error);
    SmallVector<StringRef> words;
    SplitString(operands, words);
    for (StringRef word : words) {
        std::optional<MCOperand> operand = read_operand(reader, word);
        if (!operand)
            return refuse_word("register or operand", word, error);
        inst.addOperand(*operand);
    }
    return true;
}

static bool has_all_operands(const MCInstrInfo &info, const MCInst &inst, GError **error)
{
    unsigned wanted = info.get(inst.getOpcode()).getNumOperands();
    return inst.getNumOperands() >= wanted ||
           fail(error, ERROR_JOB, "%s takes %u operands, not %u",
                bridge::intern(info.getName(inst.getOpcode())), wanted, inst.getNumOperands());
}

bool snippet_read_opcode(SnippetReader *reader, const char *spelling, OpcodeFacts *facts,
                         GError **error)
{
    MCInst inst;
    if (!read_instruction(*reader, spelling, inst, error))
        return false;
    const MCInstrInfo &info = *reader->target->instr_info;
    const MCSubtargetInfo &subtarget = *reader->target->subtarget;
    const MCSchedModel &model = subtarget.getSchedModel();
    const MCInstrDesc &row = info.get(inst.getOpcode());
    *facts = {inst.getOpcode(), bridge::intern(info.getName(inst.getOpcode())), row.getSchedClass(),
              false, row.mayLoad() || row.mayStore()};
    while (facts->class_id != 0 && model.getSchedClassDesc(facts->class_id)->isVariant()) {
        if (!has_all_operands(info, inst, error))
            return false;
        facts->variant = true;
        facts->class_id = subtarget.resolveVariantSchedClass(facts->class_id, &inst, &info,
                                                             model.getProcessorID());
    }
    return true;
}

bool snippet_add_to_listing(SnippetReader *reader, const char *spelling, Listing *listing, int line,
                            GError **error)
{
    MCInst inst;
    if (!read_instruction(*reader, spelling, inst, error) ||
        !has_all_operands(*reader->target->instr_info, inst, error))
        return false;
    Statement statement{};
    if (!bridge::survives([&] {
            bridge::print(*listing, inst);
            statement = bridge::describe_instruction(*listing, inst, line);
        }))
        return fail(error, ERROR_JOB, "the operands do not suit the opcode in '%.80s'", spelling);
    bridge::append(*listing, statement, inst);
    return true;
}

bool snippet_print_bytes(SnippetReader *reader, const uint8_t *bytes, size_t size, GString *text,
                         size_t *used)
{
    MCInst inst;
    uint64_t length = size;
    bool decoded = reader->disassembler &&
                   reader->disassembler->getInstruction(inst, length, {bytes, size}, 0, nulls()) !=
                       MCDisassembler::Fail;
    if (length == 0)
        length = reader->disassembler->suggestBytesToSkip({bytes, size}, 0);
    *used = std::clamp<size_t>(length, 1, size);
    if (!decoded)
        return false;
    SmallString<128> printed;
    raw_svector_ostream stream(printed);
    reader->printer->printInst(&inst, 0, "", *reader->target->subtarget, stream);
    StringRef trimmed = printed.str().trim();
    g_string_append_len(text, trimmed.data(), static_cast<gssize>(trimmed.size()));
    return true;
}
