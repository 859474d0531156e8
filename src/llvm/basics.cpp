// BasicTimings and the sets of ports, from how the scheduling model treats a few instructions.
#include "llvm/internal.h"
#include "llvm/probes.h"

extern "C" {
#include "model/port_counts.h"
#include "model/ports.h"
}

using llvm::StringRef;

namespace
{

struct Timing {
    std::vector<ResourceUse> uses; // plain resources first, then groups from the smallest up
    ResourceMask resources = 0;    // of those uses
    int latency = 0;
    int uops = 0;
};

Timing time_instruction(Target &target, const std::optional<llvm::MCInst> &inst)
{
    const llvm::MCSchedClassDesc *sched_class = inst ? bridge::class_of(target, *inst) : nullptr;
    if (!sched_class)
        return {};
    const llvm::MCSubtargetInfo &subtarget = *target.subtarget;
    std::vector<ModelUse> entries;
    for (const auto &entry : llvm::ArrayRef(subtarget.getWriteProcResBegin(sched_class),
                                            sched_class->NumWriteProcResEntries))
        entries.push_back({entry.ProcResourceIdx - 1, entry.AcquireAtCycle, entry.ReleaseAtCycle});
    Timing timing{std::vector<ResourceUse>(entries.size()), 0,
                  llvm::MCSchedModel::computeInstrLatency(subtarget, *sched_class),
                  sched_class->NumMicroOps};
    Instruction lowered{};
    lowered.model_uses = entries.data();
    lowered.model_use_count = static_cast<int>(entries.size());
    lowered.uses = timing.uses.data();
    lower_ports(&lowered, &target.machine);
    timing.uses.resize(lowered.use_count);
    for (const ResourceUse &use : timing.uses)
        timing.resources |= ResourceMask{1} << use.resource;
    return timing;
}

Timing time_work(Target &target, WorkKind kind)
{
    return time_instruction(target, bridge::probe(target, kind));
}

// Empty for the instruction sets that have no hardware mechanisms.
StringRef stack_pointer_of(const llvm::Triple &triple)
{
    if (triple.isX86())
        return triple.isArch64Bit() ? "RSP" : "ESP";
    if (triple.isAArch64())
        return "SP";
    return triple.isRISCV() ? "X2" : "";
}

void describe_x86_basics(Target &target)
{
    BasicTimings &basics = target.machine.basics;
    llvm::MCInst add = bridge::spell_instruction(target, "ADD64rm RAX RAX RDI 1 - 8 -");
    basics.counts_fused_uops = time_instruction(target, add).uops == 1;
    Timing multiply = time_work(target, WORK_MULTIPLY);
    if (!multiply.uses.empty())
        basics.multiplier = multiply.uses[0].resource;
}

void describe_accesses(Machine &machine, const Timing &load, const Timing &store)
{
    BasicTimings &basics = machine.basics;
    basics.load = load.resources;
    basics.load_latency = load.latency;
    basics.store = store.resources;
    basics.store_latency = store.latency;
    ResourceMask load_ports = 0;
    for (const ResourceUse &use : load.uses)
        load_ports |= ports_of(&machine, use.resource);
    for (const ResourceUse &use : store.uses)
        if (!basics.store_data && !(ports_of(&machine, use.resource) & load_ports))
            basics.store_data = ResourceMask{1} << use.resource;
}

} // namespace

void bridge::describe_basics(Target &target)
{
    Machine &machine = target.machine;
    Timing add = time_work(target, WORK_ADD);
    Timing load = time_work(target, WORK_LOAD);
    Timing store = time_work(target, WORK_STORE);
    std::array<ResourceMask, WORK_KINDS> needs{};
    needs[WORK_ADD] = add.resources;
    needs[WORK_LOAD] = load.resources;
    needs[WORK_STORE] = store.resources;
    for (WorkKind kind : {WORK_FP_ADD, WORK_FP_MULTIPLY, WORK_FMA, WORK_VECTOR_FP})
        needs[kind] = time_work(target, kind).resources;
    find_port_sets(&machine, needs.data());

    BasicTimings &basics = machine.basics;
    basics.alu = basics.multiplier = NO_RESOURCE;
    if (stack_pointer_of(target.triple).empty())
        return;
    machine.stack_pointer = find_register(target, stack_pointer_of(target.triple));
    // Some models also list the resource that the ALUs are a part of.
    for (const ResourceUse &use : add.uses)
        if (basics.alu == NO_RESOURCE || machine.resources[use.resource].super == basics.alu)
            basics.alu = use.resource;
    describe_accesses(machine, load, store);
    if (target.triple.isX86())
        describe_x86_basics(target);
}
