// Instructions to plain structs, through LLVM's InstrBuilder.
#include "llvm/semantics.h"

#include <llvm/MCA/InstrBuilder.h>

extern "C" {
#include "model/ports.h"
}

using llvm::MCInst;
using llvm::StringRef;
using llvm::mca::InstrBuilder;

namespace
{

// Given to InstrBuilder as the call latency, to see where that ends up.
constexpr unsigned CALL_LATENCY_MARK = MAX_CYCLES + 1;

// InstrBuilder prints a warning for its first call and its first return, and has no switch for
// that. An explicit instantiation may name the private flags.
void silence(InstrBuilder &builder);

template <bool InstrBuilder::*first_call, bool InstrBuilder::*first_return> struct Silencer {
    friend void silence(InstrBuilder &builder)
    {
        builder.*first_call = builder.*first_return = false;
    }
};
template struct Silencer<&InstrBuilder::FirstCallInst, &InstrBuilder::FirstReturnInst>;

// As llvm-mca cuts it: a block comment runs on for as many characters as precede its end.
char *comment_after(llvm::SMLoc location)
{
    const char *start = location.getPointer();
    const char *end = start ? strchr(start, '\n') : nullptr;
    if (!end)
        return nullptr;
    StringRef line(start, end - start);
    if (line.contains("/*") && line.contains("*/"))
        return bridge::copy(line.substr(line.find("/*"), line.find("*/")));
    return line.contains("//") ? bridge::copy(line.substr(line.find("//"))) : nullptr;
}

char *mnemonic_of(StringRef text)
{
    static const StringRef PREFIXES[] = {"lock", "rep", "repne", "notrack", "addr32", "data16"};
    auto [word, rest] = llvm::getToken(text);
    while ((llvm::is_contained(PREFIXES, word) || word.starts_with("{")) && !rest.trim().empty())
        std::tie(word, rest) = llvm::getToken(rest);
    return bridge::copy(word);
}

class Lowering
{
  public:
    explicit Lowering(const Listing &listing)
        : listing(listing), target(*listing.target), subtarget(*target.subtarget),
          model(subtarget.getSchedModel()),
          builder(subtarget, *target.instr_info, *target.register_info, target.analysis.get(),
                  *target.instrument_manager, CALL_LATENCY_MARK)
    {
        silence(builder);
        if (!target.options.no_custom_behaviour)
            post_process.reset(
                target.backend->createInstrPostProcess(subtarget, *target.instr_info));
    }

    std::vector<int> read_operands; // for each Read so far, its operand; negative if implicit

    // Returns false if the model lacks the instruction.
    bool lower(const Step &step, Instruction &lowered)
    {
        const MCInst &inst = listing.insts[step.index];
        const Statement &statement = listing.statements[step.index];
        bridge::ActiveInstruments instruments(target, usable(step.instruments, statement.opcode));
        auto result = builder.createInstruction(with_every_operand(inst), instruments.list);
        if (!result) {
            llvm::consumeError(result.takeError());
            return false;
        }
        std::unique_ptr<llvm::mca::Instruction> built = std::move(*result);
        // X86 removes a write from every push and pop, even from "push %fs", which has none.
        StringRef opcode = statement.opcode;
        bool is_stack = opcode.starts_with("PUSH") || opcode.starts_with("POP");
        if (post_process && !(is_stack && built->getDefs().empty()))
            post_process->postProcessInstruction(*built, inst);

        lowered.text = bridge::copy(statement.text ? statement.text : bridge::print(listing, inst));
        lowered.mnemonic = mnemonic_of(lowered.text);
        lowered.opcode = statement.opcode;
        lowered.line = statement.line;
        lowered.is_call = target.instr_info->get(inst.getOpcode()).isCall();
        lowered.is_fp_arithmetic = target.instr_info->get(inst.getOpcode()).mayRaiseFPException();
        copy_flags(*built, lowered);
        copy_writes(*built, lowered);
        copy_reads(*built, lowered);
        copy_class(*model.getSchedClassDesc(built->getDesc().SchedClassID), lowered);
        copy_source(inst, lowered.info);
        if (post_process && target.triple.isAMDGCN())
            bridge::tag_wait_counters(target, built, inst, lowered);
        return true;
    }

  private:
    const Listing &listing;
    Target &target;
    const llvm::MCSubtargetInfo &subtarget;
    const llvm::MCSchedModel &model;
    InstrBuilder builder;
    std::unique_ptr<llvm::mca::InstrPostProcess> post_process;

    // LLVM divides by SEW to size a vector load or store. Without one, take the access's own width.
    static Instruments usable(Instruments state, StringRef opcode)
    {
        if (!state.values[INSTRUMENT_LMUL] || state.values[INSTRUMENT_SEW] ||
            !(opcode.starts_with("VL") || opcode.starts_with("VS")) || !opcode.ends_with("_V"))
            return state;
        StringRef name = opcode.drop_back(2);
        name.consume_back("FF");
        for (const char *width : {"E8", "E16", "E32", "E64"})
            if (name.ends_with(width + 1))
                state.values[INSTRUMENT_SEW] = width;
        if (name == "VLM" || name == "VSM")
            state.values[INSTRUMENT_SEW] = "E8";
        return state;
    }

    // Assemblers leave out optional operands, and InstrBuilder then writes past its arrays.
    MCInst with_every_operand(MCInst inst) const
    {
        while (inst.size() < target.instr_info->get(inst.getOpcode()).getNumOperands())
            inst.addOperand(llvm::MCOperand::createImm(0));
        return inst;
    }

    int resolve_latency(unsigned latency, bool &takes_call_latency) const
    {
        takes_call_latency = latency == CALL_LATENCY_MARK;
        return takes_call_latency ? target.machine.call_latency : static_cast<int>(latency);
    }

    RegisterId use_register(RegisterId id)
    {
        std::string name;
        llvm::raw_string_ostream stream(name);
        if (id != NO_REGISTER && target.printed_in[id] != listing.dialect + 1) {
            listing.printer->printRegName(stream, id);
            target.registers[id].printed = bridge::intern(name);
            target.printed_in[id] = listing.dialect + 1;
        }
        return id;
    }

    void copy_flags(const llvm::mca::Instruction &built, Instruction &lowered) const
    {
        lowered.uops = static_cast<int>(built.getNumMicroOps());
        lowered.latency = resolve_latency(built.getLatency(), lowered.takes_call_latency);
        lowered.may_load = built.getMayLoad();
        lowered.may_store = built.getMayStore();
        lowered.load_barrier = built.isALoadBarrier();
        lowered.store_barrier = built.isAStoreBarrier();
        lowered.has_side_effects = built.getHasSideEffects();
        lowered.begins_group = built.getBeginGroup();
        lowered.ends_group = built.getEndGroup();
        lowered.retires_out_of_order = built.getRetireOOO();
        lowered.optimizable_move = built.isOptimizableMove();
    }

    void copy_writes(const llvm::mca::Instruction &built, Instruction &lowered)
    {
        lowered.writes = g_new0(Write, built.getDefs().size());
        for (const llvm::mca::WriteState &source : built.getDefs()) {
            Write &write = lowered.writes[lowered.write_count++];
            write.reg = use_register(source.getRegisterID());
            write.latency = resolve_latency(source.getLatency(), write.takes_call_latency);
            write.write_resource = source.getWriteResourceID();
            write.clears_above = source.clearsSuperRegisters();
            write.writes_zero = source.isWriteZero();
        }
    }

    const std::vector<ReadAdvance> &advances_of(const llvm::mca::ReadDescriptor &read)
    {
        auto [place, is_new] = target.advances.try_emplace({read.SchedClassID, read.UseIndex});
        const llvm::MCSchedClassDesc &sched_class = *model.getSchedClassDesc(read.SchedClassID);
        if (is_new)
            for (const auto &entry : subtarget.getReadAdvanceEntries(sched_class))
                if (entry.UseIdx == read.UseIndex)
                    place->second.push_back({entry.WriteResourceID, entry.Cycles});
        return place->second;
    }

    void copy_reads(const llvm::mca::Instruction &built, Instruction &lowered)
    {
        lowered.reads = g_new0(Read, built.getUses().size());
        for (const llvm::mca::ReadState &source : built.getUses()) {
            Read &read = lowered.reads[lowered.read_count++];
            const std::vector<ReadAdvance> &advances = advances_of(source.getDescriptor());
            read.reg = use_register(source.getRegisterID());
            read_operands.push_back(source.getDescriptor().OpIndex);
            read.independent = source.isIndependentFromDef();
            read.advances = advances.data();
            read.advance_count = static_cast<int>(advances.size());
        }
    }

    void copy_class(const llvm::MCSchedClassDesc &sched_class, Instruction &lowered) const
    {
        lowered.model_uses = g_new0(ModelUse, sched_class.NumWriteProcResEntries);
        for (const auto &entry : llvm::ArrayRef(subtarget.getWriteProcResBegin(&sched_class),
                                                sched_class.NumWriteProcResEntries))
            lowered.model_uses[lowered.model_use_count++] = {
                entry.ProcResourceIdx - 1, entry.AcquireAtCycle, entry.ReleaseAtCycle};
        lowered.uses = g_new(ResourceUse, lowered.model_use_count);
        lower_ports(&lowered, &target.machine);

        using Model = llvm::MCSchedModel;
        InstructionInfo &info = lowered.info;
        info.forwarding_delay = static_cast<int>(
            Model::getForwardingDelayCycles(subtarget.getReadAdvanceEntries(sched_class)));
        info.latency = Model::computeInstrLatency(subtarget, sched_class) + info.forwarding_delay;
        info.bypass_delay = static_cast<int>(Model::getBypassDelayCycles(subtarget, sched_class));
        info.reciprocal_throughput = Model::getReciprocalThroughput(subtarget, sched_class);
    }

    void copy_source(const MCInst &inst, InstructionInfo &info) const
    {
        info.comment = comment_after(inst.getLoc());
        if (!target.options.encodings)
            return;
        std::string pairs;
        for (char byte : bridge::encode(listing, inst))
            pairs += llvm::toHex(StringRef(&byte, 1), true) + " ";
        info.encoding = bridge::copy(pairs);
    }
};

} // namespace

Kernel *listing_lower(const Listing *listing, const Step *steps, int count, GArray *unsupported,
                      GError **error)
{
    g_autoptr(Kernel) kernel = g_new0(Kernel, 1);
    kernel->instructions = g_new0(Instruction, count);
    kernel->file = bridge::copy(listing->file);
    std::string text;
    std::vector<int> indices, read_operands;
    const Step *step = steps;
    bool survived = bridge::survives([&] {
        Lowering lowering(*listing);
        Instruments before{};
        for (; step < steps + count; step++) {
            Instruction &lowered = kernel->instructions[kernel->count++];
            if (lowering.lower(*step, lowered)) {
                bridge::store_step(*listing, *step, before, lowered.text, text);
                before = step->instruments;
                indices.push_back(step->index);
            } else {
                kernel->count--;
                g_array_append_val(unsupported, step->index);
            }
        }
        read_operands = std::move(lowering.read_operands);
    });
    int failed =
        survived ? bridge::describe_kernel(*listing, indices, read_operands, *kernel) : step->index;
    if (failed >= 0) {
        const Statement &statement = listing->statements[failed];
        fail(error, ERROR_USAGE, "%s:%d: LLVM fails on this instruction, %s%s; remove it",
             listing->file.c_str(), statement.line, statement.opcode,
             bridge::crash_reason().c_str());
        return nullptr;
    }
    kernel->text = bridge::copy(text);
    return std::exchange(kernel, nullptr);
}
