#include "observer.h"

#include <llvm/ADT/bit.h>

namespace mca = llvm::mca;
using Event = mca::HWInstructionEvent;

Observer::Observer(const llvm::MCSchedModel &model, int kernel_size, int resource_count,
                   const ReferenceOptions &options, ReferenceResult &result)
    : result(result), totals(result.statistics), kernel_size(kernel_size),
      resource_count(resource_count), full(options.level == LEVEL_FULL),
      load_queue(model.getExtraProcessorInfo().LoadQueueID),
      store_queue(model.getExtraProcessorInfo().StoreQueueID), masks(model.NumProcResourceKinds)
{
    mca::computeProcResourceMasks(model, masks);
    for (int i = 0; i < resource_count; i++)
        bit_owners.at(mca::getResourceStateIndex(masks[i + 1])) = i;
}

void Observer::onCycleEnd()
{
    int last_bin = totals.histogram_bins - 1;
    totals.dispatch_histogram[std::min(std::exchange(dispatched, 0), last_bin)]++;
    totals.issue_histogram[std::min(std::exchange(issued, 0), last_bin)]++;
    totals.retire_histogram[std::min(std::exchange(retired, 0), last_bin)]++;
    totals.rob_occupancy += double(rob);
    totals.rob_peak = std::max(totals.rob_peak, rob);
    for (int i = 0; i < resource_count; i++) {
        totals.buffer_occupancy[i] += buffered[i];
        totals.buffer_peak[i] = std::max(totals.buffer_peak[i], buffered[i]);
    }
    for (int cause = 0; cause < PRESSURE_KINDS; cause++)
        totals.pressure_cycles[cause] += std::exchange(pressed[cause], false);
    totals.cycles++;
}

// The resources that stand for the load and store queues count from dispatch to completion.
void Observer::add_to_queues(const mca::Instruction &instruction, int entries)
{
    if (load_queue && instruction.getMayLoad())
        buffered[load_queue - 1] += entries;
    if (store_queue && instruction.getMayStore())
        buffered[store_queue - 1] += entries;
}

void Observer::add_to_buffers(llvm::ArrayRef<unsigned> buffers, int entries)
{
    for (unsigned buffer : buffers)
        if (buffer != load_queue && buffer != store_queue)
            buffered[buffer - 1] += entries;
}

void Observer::onReservedBuffers(const mca::InstRef &, llvm::ArrayRef<unsigned> buffers)
{
    add_to_buffers(buffers, 1);
}

void Observer::onReleasedBuffers(const mca::InstRef &, llvm::ArrayRef<unsigned> buffers)
{
    add_to_buffers(buffers, -1);
}

void Observer::count_dispatch(const mca::HWInstructionDispatchedEvent &event)
{
    dispatched += int(event.MicroOpcodes);
    rob += event.MicroOpcodes;
    for (auto [file, taken] : llvm::enumerate(event.UsedPhysRegs)) {
        mappings[file] += taken;
        totals.mappings_created[file] += taken;
        totals.mappings_peak[file] = std::max(totals.mappings_peak[file], mappings[file]);
    }
    int64_t sequence = event.IR.getSourceIndex();
    if (std::exchange(last_dispatched, sequence) != sequence)
        add_to_queues(*event.IR.getInstruction(), 1);
}

void Observer::count_issue(const mca::HWInstructionIssuedEvent &event)
{
    issued += int(event.IR.getInstruction()->getNumMicroOps());
    for (const auto &[unit, cycles] : event.UsedResources)
        totals.resource_cycles[unit.first - 1] += cycles.getNumerator();
}

void Observer::count_retirement(const mca::HWInstructionRetiredEvent &event)
{
    retired++;
    rob -= event.IR.getInstruction()->getNumMicroOps();
    for (auto [file, freed] : llvm::enumerate(event.FreedPhysRegs))
        mappings[file] -= freed;
}

void Observer::onEvent(const Event &event)
{
    last_event_cycle = totals.cycles;
    if (event.Type == Event::Dispatched)
        count_dispatch(static_cast<const mca::HWInstructionDispatchedEvent &>(event));
    else if (event.Type == Event::Issued)
        count_issue(static_cast<const mca::HWInstructionIssuedEvent &>(event));
    else if (event.Type == Event::Executed)
        add_to_queues(*event.IR.getInstruction(), -1);
    else if (event.Type == Event::Retired)
        count_retirement(static_cast<const mca::HWInstructionRetiredEvent &>(event));
    if (full)
        record(event);
}

ResourceMask Observer::in_model_order(uint64_t mask) const
{
    ResourceMask resources = 0;
    for (; mask; mask &= mask - 1)
        resources |= ResourceMask(1) << bit_owners[llvm::countr_zero(mask)];
    return resources;
}

void Observer::record_issue(const mca::HWInstructionIssuedEvent &event)
{
    unsigned sequence = event.IR.getSourceIndex();
    History &history = result.histories[sequence];
    const mca::Instruction &instruction = *event.IR.getInstruction();
    history.facts[FACT_ISSUE] = totals.cycles;
    history.facts[FACT_ELIMINATED] = instruction.isEliminated();
    history.facts[FACT_BLOCKED_BY] = int64_t(in_model_order(instruction.getCriticalResourceMask()));
    if (const auto &dependency = instruction.getCriticalRegDep(); dependency.Cycles) {
        history.facts[FACT_REGISTER_PRODUCER] = dependency.IID;
        history.facts[FACT_REGISTER_WAIT] = dependency.Cycles;
        history.facts[FACT_REGISTER] = dependency.RegID;
    }
    if (const auto &dependency = instruction.getCriticalMemDep(); dependency.Cycles) {
        history.facts[FACT_MEMORY_PRODUCER] = dependency.IID;
        history.facts[FACT_MEMORY_WAIT] = dependency.Cycles;
    }
    for (const auto &[unit, held] : event.UsedResources) {
        int resource = int(unit.first) - 1;
        int cycles = int(held.getNumerator());
        history.units.push_back({resource, llvm::countr_zero(unit.second), cycles});
        totals.instruction_resource_cycles[sequence % kernel_size * resource_count + resource] +=
            cycles;
    }
}

void Observer::record(const Event &event)
{
    unsigned sequence = event.IR.getSourceIndex();
    auto &facts = result.histories[sequence].facts;
    int64_t now = totals.cycles;
    if (event.Type == Event::Dispatched && facts[FACT_DISPATCH] < 0) {
        facts[FACT_DISPATCH] = now;
    } else if (event.Type == Event::Ready) {
        facts[FACT_READY] = now;
    } else if (event.Type == Event::Issued) {
        record_issue(static_cast<const mca::HWInstructionIssuedEvent &>(event));
    } else if (event.Type == Event::Executed) {
        facts[FACT_COMPLETION] = now;
    } else if (event.Type == Event::Retired) {
        facts[FACT_RETIREMENT] = now;
        int64_t *waits = &result.waits[size_t(sequence % kernel_size) * WAIT_KINDS];
        waits[WAIT_QUEUED] += facts[FACT_ISSUE] - facts[FACT_DISPATCH];
        waits[WAIT_READY] += facts[FACT_ISSUE] - facts[FACT_READY];
        waits[WAIT_RETIRE] += std::max<int64_t>(0, now - 1 - facts[FACT_COMPLETION]);
    }
}

void Observer::onEvent(const mca::HWStallEvent &event)
{
    static const Stall causes[] = {STALL_KINDS,          STALL_REGISTER_FILE, STALL_ROB,
                                   STALL_DISPATCH_GROUP, STALL_SCHEDULER,     STALL_LOAD_QUEUE,
                                   STALL_STORE_QUEUE,    STALL_CUSTOM};
    static_assert(std::size(causes) == mca::HWStallEvent::LastGenericEvent);
    totals.stalls[causes[event.Type]]++;
}

void Observer::onEvent(const mca::HWPressureEvent &event)
{
    static_assert(int(PRESSURE_RESOURCE) == mca::HWPressureEvent::RESOURCES &&
                  int(PRESSURE_REGISTER) == mca::HWPressureEvent::REGISTER_DEPS &&
                  int(PRESSURE_MEMORY) == mca::HWPressureEvent::MEMORY_DEPS);
    if (!full)
        return;
    pressed[PRESSURE_ANY] = pressed[event.Reason] = true;
    int fact = FACT_RESOURCE_PRESSURE + (event.Reason - mca::HWPressureEvent::RESOURCES);
    for (const mca::InstRef &held_back : event.AffectedInstructions) {
        // The bottleneck view skips those that these resources do not block, by 32 bits of the
        // mask.
        uint64_t blocking = held_back.getInstruction()->getCriticalResourceMask();
        if (!event.ResourceMask || uint32_t(blocking & event.ResourceMask))
            result.histories[held_back.getSourceIndex()].facts[fact]++;
    }

    // A group's bit is charged to each of its members.
    for (uint64_t rest = event.ResourceMask; rest; rest &= rest - 1) {
        uint64_t bit = rest & -rest;
        uint64_t whole = masks[bit_owners[llvm::countr_zero(bit)] + 1];
        for (uint64_t units = whole == bit ? bit : whole ^ bit; units; units &= units - 1)
            totals.resource_pressure_cycles[bit_owners[llvm::countr_zero(units)]]++;
    }
}
