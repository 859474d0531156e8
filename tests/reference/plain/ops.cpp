#include "ops.h"

namespace plain
{
namespace
{

// The stack engine adds a part only where it has an offset to add.
std::vector<Op> list_ops(const Parts &parts, const Run &run)
{
    std::vector<Op> ops;
    int stack_offset = 0;
    for (size_t n = 0; n < run.executions.size(); n++) {
        const Decoding &decoding = parts.decodings[run.executions[n].index];
        int first = decoding.first_part + (decoding.may_skip_sync && stack_offset == 0);
        int last = decoding.first_part + decoding.part_count - 1;
        for (int p = first; p <= last; p++)
            ops.push_back({&parts.work.instructions[p], &parts.parts[p], int64_t(ops.size()),
                           int64_t(n), p == first, p == last, p == decoding.load_part});
        stack_offset = decoding.names_stack_pointer ? 0 : stack_offset + decoding.stack_growth;
    }
    return ops;
}

void add_input(Op &op, const Op &producer, const Dependence &dependence)
{
    op.inputs.push_back({&producer, producer.work->latency + dependence.lag,
                         dependence.through_memory, dependence.through_memory});
}

void wait_for_store(const Machine &machine, const Parts &parts, Op &load, const Op &last_part,
                    bool forwards)
{
    std::array<Dependence, 2> found{};
    int count = dependences_on_store(&machine, &parts, last_part.part->instruction, 0, forwards,
                                     found.data());
    for (int d = 0; d < count; d++)
        add_input(load, *(&last_part - found[d].distance), found[d]);
    const Mechanisms &on = machine.mechanisms;
    int64_t latency = forwards ? on.store_forward_latency : on.forward_failure_latency;
    load.lateness =
        std::clamp<int64_t>(latency - on.caches[CACHE_L1D].latency, -load.work->latency, 0);
    load.needs_no_line = forwards;
}

} // namespace

std::vector<Op> ops_of(const Machine &machine, const Parts &parts, const Run &run)
{
    std::vector<Op> ops = list_ops(parts, run);
    std::vector<const Op *> last_parts;
    const Op *atomic = nullptr;
    for (Op &op : ops) {
        const Execution &execution = run.executions[op.instruction];
        for (int d = 0; d < op.part->dependence_count; d++)
            if (const Dependence &on = op.part->dependences[d]; on.distance <= op.sequence)
                add_input(op, ops[op.sequence - on.distance], on);
        if (op.is_load_part && execution.store && machine.mechanisms.memory_dependences)
            wait_for_store(machine, parts, op, *last_parts[*execution.store],
                           execution.store_forwards);
        if (op.is_load_part && parts.decodings[execution.index].follows_atomics) {
            if (atomic)
                op.inputs.push_back({atomic, machine.mechanisms.atomic_latency, true, true});
            atomic = &op;
        }
        if (op.ends_instruction)
            last_parts.push_back(&op);
    }
    return ops;
}

} // namespace plain
