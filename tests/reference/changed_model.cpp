#include "changed_model.h"

#include <cmath>

#include <llvm/MCA/HardwareUnits/RegisterFile.h>

#include "llvm/internal.h"

namespace mca = llvm::mca;

namespace
{

// To LLVM a queue of size 0 is the model's own, so no limit has to be a large one.
constexpr unsigned ENDLESS_QUEUE = 1U << 30;

unsigned queue_size(const llvm::MCSchedModel &model, unsigned resource)
{
    int size = resource ? model.getProcResource(resource)->BufferSize : 0;
    return size > 0 ? size : ENDLESS_QUEUE;
}

// The X86 post-processor erases the stack pointer's write without checking that there is one.
bool crashes_post_processor(const Target &target, const mca::Instruction &instruction)
{
    llvm::StringRef opcode = target.instr_info->getName(instruction.getOpcode());
    return target.triple.isX86() && (opcode.starts_with("PUSH") || opcode.starts_with("POP")) &&
           llvm::none_of(instruction.getDefs(), [&](const mca::WriteState &write) {
               return llvm::StringRef(target.register_info->getName(write.getRegisterID())) ==
                      "RSP";
           });
}

void copy_descriptor(mca::InstrDesc &to, const mca::InstrDesc &from)
{
    to.Resources = from.Resources;
    to.UsedBuffers = from.UsedBuffers;
    to.UsedProcResUnits = from.UsedProcResUnits;
    to.UsedProcResGroups = from.UsedProcResGroups;
    to.MaxLatency = from.MaxLatency;
    to.NumMicroOps = from.NumMicroOps;
    to.SchedClassID = from.SchedClassID;
    to.MustIssueImmediately = from.MustIssueImmediately;
    to.IsRecyclable = from.IsRecyclable;
    to.HasPartiallyOverlappingGroups = from.HasPartiallyOverlappingGroups;
}

// Instructions share descriptors, so one that is to change needs a descriptor of its own.
std::unique_ptr<mca::Instruction> with_descriptor(const mca::Instruction &from,
                                                  mca::InstrDesc &descriptor)
{
    copy_descriptor(descriptor, from.getDesc());
    auto to = std::make_unique<mca::Instruction>(descriptor, from.getOpcode());
    descriptor.Writes.reserve(from.Defs.size());
    for (mca::WriteState write : from.Defs) {
        write.WD = &descriptor.Writes.emplace_back(*write.WD);
        to->Defs.push_back(write);
    }
    to->Uses = from.Uses;
    to->Operands = from.Operands;
    to->IsOptimizableMove = from.IsOptimizableMove;
    to->setLoadBarrier(from.isALoadBarrier());
    to->setStoreBarrier(from.isAStoreBarrier());
    to->setMayLoad(from.getMayLoad());
    to->setMayStore(from.getMayStore());
    to->setHasSideEffects(from.getHasSideEffects());
    to->setBeginGroup(from.getBeginGroup());
    to->setEndGroup(from.getEndGroup());
    to->setRetireOOO(from.getRetireOOO());
    return to;
}

void set_latency(mca::InstrDesc &descriptor, unsigned latency)
{
    unsigned slowest = 0;
    for (const mca::WriteDescriptor &write : descriptor.Writes)
        slowest = std::max(slowest, write.Latency);
    for (mca::WriteDescriptor &write : descriptor.Writes)
        if (write.Latency == slowest || write.Latency > latency)
            write.Latency = latency;
    descriptor.MaxLatency = latency;
}

void add_latency(mca::InstrDesc &descriptor, int cycles)
{
    auto add = [cycles](unsigned &latency) { latency = std::max(0, int(latency) + cycles); };
    add(descriptor.MaxLatency);
    for (mca::WriteDescriptor &write : descriptor.Writes)
        add(write.Latency);
}

void set_busy(mca::InstrDesc &descriptor, unsigned cycles, bool may_lengthen)
{
    if (cycles == 0) {
        descriptor.Resources.clear();
        descriptor.UsedBuffers = descriptor.UsedProcResUnits = descriptor.UsedProcResGroups = 0;
        descriptor.MustIssueImmediately = descriptor.HasPartiallyOverlappingGroups = false;
    }
    unsigned longest = 0;
    for (const auto &[mask, usage] : descriptor.Resources)
        longest = std::max(longest, usage.size());
    for (auto &[mask, usage] : descriptor.Resources)
        if (usage.size() > cycles || (may_lengthen && usage.size() == longest))
            usage.CS.setEnd(usage.CS.begin() + cycles);
}

} // namespace

ChangedModel::ChangedModel(Target &target, const std::vector<Setting> &settings)
    : edited(changed_machine(&target.machine, settings.data(), int(settings.size()))),
      target(target), settings(settings), stock(target.subtarget->getSchedModel()), model(stock),
      resources(stock.ProcResourceTable, stock.ProcResourceTable + stock.NumProcResourceKinds)
{
    if (stock.hasExtraProcessorInfo())
        extra = stock.getExtraProcessorInfo();
    files.assign(extra.RegisterFiles, extra.RegisterFiles + extra.NumRegisterFiles);
    extra.RegisterFiles = files.data();
    model.ExtraProcessorInfo = &extra;
    model.ProcResourceTable = resources.data();
    options.LoadQueueSize = queue_size(stock, extra.LoadQueueID);
    options.StoreQueueSize = queue_size(stock, extra.StoreQueueID);

    for (const Setting &setting : settings)
        apply(setting);
    llvm::sort(timings, [](const Setting &a, const Setting &b) {
        return std::pair(a.parameter.match, a.parameter.index) <
               std::pair(b.parameter.match, b.parameter.index);
    });
    target.subtarget->CPUSchedModel = &model;
}

ChangedModel::~ChangedModel()
{
    target.subtarget->CPUSchedModel = &stock;
}

void ChangedModel::apply(const Setting &setting)
{
    const Parameter &parameter = setting.parameter;
    bool unlimited = std::isinf(setting.value);
    int value = std::isfinite(setting.value) ? int(setting.value) : 0;
    bool is_of_new_port =
        (parameter.kind == PARAMETER_BUFFER || parameter.kind == PARAMETER_UNITS) &&
        parameter.index >= target.machine.resource_count;
    if (is_port_count(&parameter) || parameter.kind == PARAMETER_NEW_PORT ||
        parameter.kind == PARAMETER_RUNS || is_of_new_port) {
        edits_ports = true;
        return;
    }
    switch (parameter.kind) {
    case PARAMETER_DISPATCH_WIDTH:
        model.IssueWidth = options.DispatchWidth = value;
        break;
    case PARAMETER_RETIRE_WIDTH:
        extra.MaxRetirePerCycle = value;
        break;
    case PARAMETER_ROB_SIZE:
        extra.ReorderBufferSize = value;
        break;
    case PARAMETER_PRF:
    case PARAMETER_PRF_INT:
    case PARAMETER_PRF_FP:
        if (!edited.has_added_files)
            files.at(parameter.index).NumPhysRegs = value;
        break;
    case PARAMETER_SCHEDULER_SIZE:
        scheduler_size = value;
        break;
    case PARAMETER_REGISTER_FILE_SIZE:
        options.RegisterFileSize = value;
        break;
    case PARAMETER_BUFFER:
        resources.at(parameter.index + 1).BufferSize = unlimited ? -1 : value;
        break;
    case PARAMETER_UNITS:
        resources.at(parameter.index + 1).NumUnits = value;
        break;
    case PARAMETER_LOAD_QUEUE:
        options.LoadQueueSize = unlimited ? ENDLESS_QUEUE : value;
        break;
    case PARAMETER_STORE_QUEUE:
        options.StoreQueueSize = unlimited ? ENDLESS_QUEUE : value;
        break;
    case PARAMETER_NOALIAS:
        options.AssumeNoAlias = value;
        break;
    case PARAMETER_UOP_QUEUE:
        options.MicroOpQueueSize = value;
        break;
    case PARAMETER_DECODER_THROUGHPUT:
        options.DecodersThroughput = value;
        break;
    case PARAMETER_CALL_LATENCY:
        call_latency = value;
        break;
    default:
        llvm::erase_if(timings, [&](const Setting &earlier) {
            return llvm::StringRef(earlier.parameter.name).equals_insensitive(parameter.name);
        });
        timings.push_back(setting);
    }
}

bool ChangedModel::matches(const Parameter &parameter, const mca::Instruction &instruction,
                           llvm::StringRef mnemonic) const
{
    llvm::StringRef name = llvm::StringRef(parameter.name).split('.').second.split('.').second;
    if (parameter.match == MATCH_OPCODE)
        return name.equals_insensitive(target.instr_info->getName(instruction.getOpcode()));
    if (parameter.match == MATCH_MNEMONIC)
        return name.equals_insensitive(mnemonic);
    if (parameter.match == MATCH_LOAD)
        return instruction.getMayLoad();
    const auto *sched_class = model.getSchedClassDesc(instruction.getDesc().SchedClassID);
    return std::any_of(target.subtarget->getWriteProcResBegin(sched_class),
                       target.subtarget->getWriteProcResEnd(sched_class), [&](const auto &entry) {
                           return entry.ReleaseAtCycle &&
                                  name == resources[entry.ProcResourceIdx].Name;
                       });
}

std::unique_ptr<mca::Instruction> ChangedModel::retime(const mca::Instruction &instruction,
                                                       llvm::StringRef mnemonic)
{
    mca::InstrDesc &descriptor = descriptors.emplace_back();
    auto changed = with_descriptor(instruction, descriptor);
    bool has_latency = false;
    bool has_busy = false;
    bool has_uops = false;
    int extra_cycles = 0;
    for (const auto &[parameter, value] : timings) {
        if (std::isnan(value) || !matches(parameter, instruction, mnemonic))
            continue;
        if (parameter.kind == PARAMETER_EXTRA_LATENCY)
            extra_cycles += int(value);
        else if (parameter.kind == PARAMETER_LATENCY && !std::exchange(has_latency, true))
            set_latency(descriptor, unsigned(value));
        else if (parameter.kind == PARAMETER_BUSY && !std::exchange(has_busy, true))
            set_busy(descriptor, unsigned(value), parameter.match <= MATCH_MNEMONIC);
        else if (parameter.kind == PARAMETER_UOPS && !std::exchange(has_uops, true))
            descriptor.NumMicroOps = unsigned(value);
    }
    add_latency(descriptor, extra_cycles);
    return changed;
}

std::vector<std::unique_ptr<mca::Instruction>> ChangedModel::lower(const Code &code)
{
    builder = std::make_unique<mca::InstrBuilder>(*target.subtarget, *target.instr_info,
                                                  *target.register_info, target.analysis.get(),
                                                  *target.instrument_manager, call_latency);
    builder->FirstCallInst = builder->FirstReturnInst = false; // keeps its warnings off stderr
    std::unique_ptr<mca::InstrPostProcess> post_processor(
        target.backend->createInstrPostProcess(*target.subtarget, *target.instr_info));

    std::vector<std::unique_ptr<mca::Instruction>> lowered;
    for (const Step &step : code.steps) {
        const llvm::MCInst &inst = code.listing->insts[step.index];
        bridge::ActiveInstruments instruments(target, step.instruments);
        auto instruction = llvm::cantFail(builder->createInstruction(inst, instruments.list));
        if (post_processor && !crashes_post_processor(target, *instruction))
            post_processor->postProcessInstruction(*instruction, inst);
        if (!timings.empty() || edits_ports || scheduler_size)
            instruction = retime(*instruction, code.kernel->instructions[lowered.size()].mnemonic);
        lowered.push_back(std::move(instruction));
    }

    if (edits_ports) {
        g_autofree Kernel *kernel = changeable_kernel(code.kernel);
        apply_to_kernel(kernel, code.kernel, &edited, settings.data(), int(settings.size()));
        take_edited_resources();
        for (int i = 0; i < kernel->count; i++)
            take_edited_uses(descriptors[i], kernel->instructions[i]);
    }
    if (scheduler_size)
        add_scheduler();
    model.ProcResourceTable = resources.data();
    model.NumProcResourceKinds = resources.size();
    for (auto [instruction, descriptor] : llvm::zip(lowered, descriptors))
        instruction->UsedBuffers = descriptor.UsedBuffers; // it keeps a copy
    return lowered;
}

void ChangedModel::take_edited_resources()
{
    resources.resize(1);
    for (int r = 0; r < edited.resource_count; r++) {
        const Resource &resource = edited.resources[r];
        std::vector<unsigned> &list = members.emplace_back();
        for (ResourceMask left = resource.members; left; left &= left - 1)
            list.push_back(llvm::countr_zero(left) + 1);
        int size = edited.sizes[SIZE_BUFFER + r];
        resources.push_back({resource.name, unsigned(list.empty() ? resource.units : list.size()),
                             unsigned(resource.super + 1), size == UNLIMITED ? -1 : size,
                             list.empty() ? nullptr : list.data()});
    }
    model.ProcResourceTable = resources.data();
    model.NumProcResourceKinds = resources.size();
    masks.resize(resources.size());
    mca::computeProcResourceMasks(model, masks);
}

void ChangedModel::take_edited_uses(mca::InstrDesc &descriptor,
                                    const Instruction &instruction) const
{
    auto in_llvm_order = [&](ResourceMask set) {
        uint64_t bits = 0;
        for (; set; set &= set - 1)
            bits |= llvm::bit_floor(masks[llvm::countr_zero(set) + 1]);
        return bits;
    };
    descriptor.Resources.clear();
    descriptor.UsedProcResUnits = 0;
    for (const ResourceUse &use : llvm::ArrayRef(instruction.uses, instruction.use_count)) {
        uint64_t mask = masks[use.resource + 1];
        descriptor.Resources.emplace_back(
            mask, mca::ResourceUsage(mca::CycleSegment(0, use.cycles, use.reserved), use.units));
        descriptor.UsedProcResUnits |= llvm::has_single_bit(mask) ? mask : 0;
    }
    descriptor.UsedBuffers = in_llvm_order(instruction.buffers);
    descriptor.UsedProcResGroups = in_llvm_order(instruction.groups);
    descriptor.HasPartiallyOverlappingGroups = instruction.overlapping_groups;
    descriptor.MustIssueImmediately = instruction.issues_immediately;
}

// It is the buffer of a last group, to which nothing issues.
void ChangedModel::add_scheduler()
{
    auto port = llvm::find_if(llvm::drop_begin(resources), [](const auto &resource) {
        return resource.NumUnits && !resource.SubUnitsIdxBegin;
    });
    members.push_back({unsigned(port - resources.begin())});
    uint64_t bit = uint64_t{1} << (resources.size() - 1);
    resources.push_back({"scheduler", 1, 0, scheduler_size, members.back().data()});
    for (mca::InstrDesc &descriptor : descriptors)
        descriptor.UsedBuffers |= descriptor.Resources.empty() ? 0 : bit;
}

// Files in the model's tables would also change how parts of registers are renamed.
void ChangedModel::add_register_files(mca::Context &context) const
{
    if (!edited.has_added_files)
        return;
    auto &renamer = static_cast<mca::RegisterFile &>(*context.Hardware[edited.in_order ? 0 : 1]);
    for (int file = 1; file < edited.file_count; file++) {
        int size = edited.sizes[SIZE_REGISTER_FILE + file];
        renamer.RegisterFiles.emplace_back(size == UNLIMITED ? 0 : size);
    }
    for (int reg = 0; reg < edited.register_count; reg++)
        renamer.RegisterMappings[reg].second.IndexPlusCost.first = edited.registers[reg].bank;
}
