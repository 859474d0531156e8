// A scheduling model as a Machine.
#include "llvm/internal.h"

extern "C" {
#include "model/mechanisms.h"
}

namespace
{

enum { DEFAULT_CALL_LATENCY = 100 };

int32_t limit_of(int size)
{
    return size > 0 ? size : UNLIMITED;
}

void describe_resources(Target &target, const llvm::MCSchedModel &model)
{
    Machine &machine = target.machine;
    std::vector<int> &members = target.group_members;
    size_t total_units = 0;
    for (int i = 0; i < machine.resource_count; i++)
        total_units += model.getProcResource(i + 1)->NumUnits;
    members.reserve(total_units); // the resources point into it

    for (int i = 0; i < machine.resource_count; i++) {
        const llvm::MCProcResourceDesc &source = *model.getProcResource(i + 1);
        Resource &resource = machine.resources[i];
        resource.name = source.Name;
        resource.units = static_cast<int>(source.NumUnits);
        resource.super = static_cast<int>(source.SuperIdx) - 1;
        machine.sizes[SIZE_BUFFER + i] = source.BufferSize < 0 ? UNLIMITED : source.BufferSize;
        if (!source.SubUnitsIdxBegin)
            continue;
        resource.member_list = members.data() + members.size();
        for (unsigned member : llvm::ArrayRef(source.SubUnitsIdxBegin, source.NumUnits)) {
            members.push_back(static_cast<int>(member) - 1);
            resource.members |= ResourceMask{1} << members.back();
        }
    }
}

void describe_registers(Target &target)
{
    const llvm::MCRegisterInfo &info = *target.register_info;
    std::vector<RegisterId> &related = target.related_registers;
    target.registers.resize(info.getNumRegs());
    target.printed_in.resize(info.getNumRegs());
    for (unsigned id = 0; id < info.getNumRegs(); id++) {
        Register &reg = target.registers[id];
        reg.name = info.getName(id);
        reg.cost = 1;
        if (id == NO_REGISTER)
            continue;
        reg.artificial = info.isArtificial(id);
        for (llvm::MCPhysReg below : info.subregs(id)) {
            related.push_back(below);
            reg.below_count++;
        }
        for (llvm::MCPhysReg above : info.superregs(id)) {
            related.push_back(above);
            reg.above_count++;
        }
    }
    for (const llvm::MCRegisterClass &registers : info.regclasses()) {
        llvm::StringRef name = info.getRegClassName(&registers);
        if (target.triple.isX86() && (name == "GR8" || name == "GR16"))
            for (llvm::MCPhysReg id : registers)
                target.registers[id].is_narrow_part = true;
    }
    const RegisterId *next = related.data();
    for (Register &reg : target.registers) {
        reg.below = next;
        reg.above = reg.below + reg.below_count;
        next = reg.above + reg.above_count;
    }
    target.machine.registers = target.registers.data();
    target.machine.register_count = static_cast<int>(target.registers.size());
}

// A listed register is its own root, and the root of its sub-registers that have no file yet.
void place_class(Target &target, int file, const llvm::MCRegisterCostEntry &entry)
{
    for (llvm::MCPhysReg id : target.register_info->getRegClass(entry.RegisterClassID)) {
        auto place = [&](Register &reg) {
            reg.file = file;
            reg.cost = static_cast<int>(entry.Cost);
            reg.root = id;
        };
        Register &listed = target.registers[id];
        place(listed);
        listed.allows_move_elimination = entry.AllowMoveElimination;
        for (RegisterId below : llvm::ArrayRef(listed.below, listed.below_count))
            if (!target.registers[below].file)
                place(target.registers[below]);
    }
}

void describe_extras(Target &target, const llvm::MCSchedModel &model)
{
    const llvm::MCExtraProcessorInfo &extra = model.getExtraProcessorInfo();
    Machine &machine = target.machine;
    if (extra.ReorderBufferSize)
        machine.sizes[SIZE_ROB] = machine.listed_rob_size =
            static_cast<int>(extra.ReorderBufferSize);
    machine.sizes[SIZE_RETIRE_WIDTH] = limit_of(static_cast<int>(extra.MaxRetirePerCycle));
    machine.load_queue_resource = static_cast<int>(extra.LoadQueueID) - 1;
    machine.store_queue_resource = static_cast<int>(extra.StoreQueueID) - 1;
    if (extra.LoadQueueID)
        machine.sizes[SIZE_LOAD_QUEUE] =
            limit_of(model.getProcResource(extra.LoadQueueID)->BufferSize);
    if (extra.StoreQueueID)
        machine.sizes[SIZE_STORE_QUEUE] =
            limit_of(model.getProcResource(extra.StoreQueueID)->BufferSize);

    // The model's entry 0 is a placeholder, so its files keep their numbers.
    for (; machine.file_count < static_cast<int>(extra.NumRegisterFiles); machine.file_count++) {
        int file = machine.file_count;
        const llvm::MCRegisterFileDesc &source = extra.RegisterFiles[file];
        machine.files[file] = {source.Name, limit_of(source.MaxMovesEliminatedPerCycle),
                               source.AllowZeroMoveEliminationOnly};
        machine.sizes[SIZE_REGISTER_FILE + file] = limit_of(source.NumPhysRegs);
        for (unsigned i = 0; i < source.NumRegisterCostEntries; i++)
            place_class(target, file, extra.RegisterCostTable[source.RegisterCostEntryIdx + i]);
    }
}

// The register classes whose members, with their parts and tuples, make up each bank.
Bank bank_of_class(llvm::StringRef name)
{
    static const std::array INTEGER{"GR64", "GPR64all", "GPR", "G8RC", "GR64Bit", "GPR32"};
    static const std::array FP{"VR512", "VR64", "FPR128", "VR", "DPR", "VSRC", "VR128Bit", "FGR32"};
    return llvm::is_contained(INTEGER, name) ? BANK_INT
           : llvm::is_contained(FP, name)    ? BANK_FP
                                             : BANK_NONE;
}

int vector_bits(const Target &target)
{
    if (target.triple.isX86())
        return target_has_feature(&target, "avx512f") ? 512
               : target_has_feature(&target, "avx")   ? 256
                                                      : 128;
    if (target.triple.isRISCV() && !target_has_feature(&target, "zve32x"))
        return 64;
    return target.triple.isRISCV() || target.triple.isAArch64() ? 8 * target_vector_bytes(&target)
                                                                : 128;
}

void describe_banks(Target &target)
{
    const llvm::MCRegisterInfo &info = *target.register_info;
    for (const llvm::MCRegisterClass &registers : info.regclasses())
        if (Bank bank = bank_of_class(info.getRegClassName(&registers)))
            for (llvm::MCPhysReg id : registers)
                for (llvm::MCPhysReg related : info.sub_and_superregs_inclusive(id))
                    target.registers[related].bank = bank;

    // A model may take two of its registers for one of the widest.
    Machine &machine = target.machine;
    int parts = 1;
    for (const Register &reg : target.registers) {
        if (reg.bank && !machine.bank_files[reg.bank])
            machine.bank_files[reg.bank] = reg.file;
        if (reg.bank == BANK_FP && target.triple.isX86())
            parts = std::max(parts, reg.cost);
    }
    machine.register_bits[BANK_INT] = target.triple.isArch32Bit() ? 32 : 64;
    machine.register_bits[BANK_FP] = vector_bits(target) / parts;
}

} // namespace

bool bridge::describe_machine(Target &target, GError **error)
{
    const llvm::MCSchedModel &model = target.subtarget->getSchedModel();
    Machine &machine = target.machine;
    machine.cpu = target.options.cpu;
    machine.llvm_cpu = bridge::intern(target.subtarget->getCPU());
    machine.triple = intern(target.triple.str());
    machine.arch = intern(target.triple.getArchName());
    machine.in_order = !model.isOutOfOrder();
    machine.noalias = true;
    machine.call_latency = DEFAULT_CALL_LATENCY;
    machine.has_extra_info = model.hasExtraProcessorInfo();
    machine.resource_count = static_cast<int>(model.getNumProcResourceKinds()) - 1;
    machine.load_queue_resource = machine.store_queue_resource = NO_RESOURCE;
    machine.files[0] = {"all", UNLIMITED, false};
    machine.file_count = 1;
    if (machine.resource_count > MAX_RESOURCES ||
        (machine.has_extra_info &&
         model.getExtraProcessorInfo().NumRegisterFiles > MAX_REGISTER_FILES))
        return fail(error, ERROR_USAGE,
                    "the model of '%s' has more than %d resources or %d register files",
                    machine.cpu, MAX_RESOURCES, MAX_REGISTER_FILES - 1);

    std::fill_n(machine.sizes, SIZE_COUNT, UNLIMITED);
    machine.sizes[SIZE_DISPATCH_WIDTH] = static_cast<int>(model.IssueWidth);
    machine.listed_rob_size = static_cast<int>(model.MicroOpBufferSize);
    machine.sizes[SIZE_ROB] = std::max(1, machine.listed_rob_size);
    machine.sizes[SIZE_UOP_QUEUE] = 0;
    describe_resources(target, model);
    describe_registers(target);
    if (machine.has_extra_info)
        describe_extras(target, model);
    describe_banks(target);
    describe_basics(target);
    machine.mechanisms = stock_mechanisms(&machine);
    return true;
}
