#include "inputs.h"

#include <set>

namespace plain
{
namespace
{

int advance_for(const Read &read, const Write &write)
{
    for (const ReadAdvance *a = read.advances; a < read.advances + read.advance_count; a++)
        if (!a->write_resource || a->write_resource == write.write_resource)
            return a->cycles;
    return 0;
}

// A load moves its base register on without waiting for its data.
bool moves_base_on(const Instruction &work, const Write &write)
{
    return write.latency < work.latency &&
           std::any_of(work.memory_operands, work.memory_operands + work.memory_operand_count,
                       [&](const MemoryOperand &operand) { return operand.base == write.reg; });
}

// A write stops counting down when its op completes.
void wait_for_write(Op &op, Op &writer, const Write &write, int advance)
{
    Input input{&writer, write.latency - advance};
    input.ignores_lateness = moves_base_on(*writer.work, write);
    int64_t now = op.dispatched;
    int64_t completed = writer.completed - (input.ignores_lateness ? writer.lateness : 0);
    if (writer.retired <= now)
        input.delay = advance < 0 ? writer.work->latency - advance : 0;
    else if (completed <= now)
        input.delay += now - completed;
    op.inputs.push_back(input);
    writer.users++;
}

} // namespace

RegisterId Renamer::root_of(RegisterId reg) const
{
    return machine.registers[reg].root ? machine.registers[reg].root : reg;
}

bool Renamer::is_partial(const Write &write) const
{
    return root_of(write.reg) != write.reg && !write.clears_above;
}

std::vector<RegisterId> Renamer::covered(RegisterId reg, bool with_above) const
{
    const Register &whole = machine.registers[reg];
    std::vector<RegisterId> all{reg};
    for (int b = 0; b < whole.below_count; b++)
        if (!machine.registers[whole.below[b]].artificial)
            all.push_back(whole.below[b]);
    if (with_above)
        all.insert(all.end(), whole.above, whole.above + whole.above_count);
    return all;
}

void Renamer::charge(RegisterId reg, std::array<int, MAX_REGISTER_FILES> &files) const
{
    for (int file : std::set{0, file_of(&machine, &machine.registers[reg])})
        files[file] += machine.registers[reg].cost;
}

std::array<int, MAX_REGISTER_FILES> Renamer::demand(const Op &op) const
{
    std::array<int, MAX_REGISTER_FILES> files{};
    for (int w = 0; w < op.work->write_count && !op.part->takes_no_register; w++)
        charge(op.work->writes[w].reg, files);
    return files;
}

// The first read goes with the last write.
bool Renamer::can_eliminate(const Op &op)
{
    const Instruction &move = *op.work;
    int count = move.write_count;
    if (!move.optimizable_move || move.read_count != count || count < 1 || count > 2)
        return false;
    int file = machine.registers[move.writes[0].reg].file;
    for (int i = 0; i < count; i++) {
        RegisterId source = move.reads[i].reg;
        const Write &write = move.writes[count - 1 - i];
        const Register &destination = machine.registers[write.reg];
        if (machine.registers[source].file != file || destination.file != file ||
            !machine.registers[destination.root].allows_move_elimination || is_partial(write) ||
            (machine.files[file].eliminates_only_zero_moves && !states[source].is_zero))
            return false;
    }
    return moves[{op.dispatched, file}] + count <= machine.files[file].moves_per_cycle;
}

void Renamer::eliminate(Op &op)
{
    const Instruction &move = *op.work;
    int count = move.write_count;
    std::vector<bool> zeros(count);
    for (int i = 0; i < count; i++) {
        RegisterId source = root_of(move.reads[i].reg);
        const Write &write = move.writes[count - 1 - i];
        RegisterId alias = states[source].alias ? states[source].alias : source;
        for (RegisterId reg : covered(root_of(write.reg), false))
            states[reg].alias = alias;
        zeros[count - 1 - i] = write.writes_zero || states[move.reads[i].reg].is_zero;
        moves[{op.dispatched, machine.registers[write.reg].file}]++;
    }
    for (int w = 0; w < count; w++)
        mark_zero(move.writes[w], zeros[w]);
    op.eliminated = true;
}

void Renamer::bind_read(Op &op, const Read &read)
{
    RegisterId reg = states[read.reg].alias ? states[read.reg].alias : read.reg;
    const Register &whole = machine.registers[reg];
    std::vector<RegisterId> parts(whole.below, whole.below + whole.below_count);
    parts.push_back(reg);
    std::set<std::pair<Op *, const Write *>> writes;
    for (RegisterId part : parts)
        if (states[part].writer)
            writes.emplace(states[part].writer, states[part].write);
    for (auto [writer, write] : writes)
        wait_for_write(op, *writer, *write, advance_for(read, *write));
}

void Renamer::mark_zero(const Write &write, bool is_zero)
{
    RegisterId written = write.clears_above ? root_of(write.reg) : write.reg;
    for (RegisterId reg : covered(written, write.clears_above))
        states[reg].is_zero = is_zero;
}

void Renamer::record_write(Op &op, const Write &write)
{
    RegisterId target = root_of(write.reg);
    const State old = states[target];
    if (is_partial(write) && old.writer && old.writer != &op)
        wait_for_write(op, *old.writer, *old.write, std::max(write.latency - 1, 0));
    if (!is_partial(write) && !write.writes_zero && !op.part->takes_no_register)
        charge(target, op.registers);
    mark_zero(write, write.writes_zero);
    if (old.writer == &op && old.write->latency > write.latency)
        return;
    for (RegisterId reg : covered(target, write.clears_above))
        states[reg] = {&op, &write, NO_REGISTER, states[reg].is_zero};
}

void Renamer::rename(Op &op)
{
    if (can_eliminate(op)) {
        eliminate(op);
        return;
    }
    for (int r = 0; r < op.work->read_count; r++)
        if (!op.work->reads[r].independent)
            bind_read(op, op.work->reads[r]);
    for (int w = 0; w < op.work->write_count; w++)
        record_write(op, op.work->writes[w]);
}

// The newest group waits until all members of an earlier one have issued, or completed.
void MemoryOrder::follow(int earlier, bool needs_data)
{
    for (const Op *member : groups[earlier].members)
        groups.back().inputs.push_back(
            {member, needs_data ? member->work->latency : 0, true, false, !needs_data});
}

void MemoryOrder::begin_group(const Instruction &work, int loads)
{
    int group = int(groups.size());
    groups.emplace_back();
    if (work.may_store) {
        follow(loads, !noalias);
        follow(store, !noalias);
        follow(store_barrier, true);
        store = group;
        store_barrier = work.store_barrier ? group : store_barrier;
    } else {
        follow(work.load_barrier ? loads : load_barrier, true);
        follow(noalias ? 0 : store, true);
    }
    if (work.may_load) {
        load = group;
        load_barrier = work.load_barrier ? group : load_barrier;
    }
}

void MemoryOrder::add(Op &op)
{
    const Instruction &work = *op.work;
    if (!work.may_load && !work.may_store)
        return;
    auto all_members = [&](int group, int64_t Op::*event) {
        return std::all_of(groups[group].members.begin(), groups[group].members.end(),
                           [&](const Op *member) { return member->*event <= op.dispatched; });
    };
    for (int *latest : {&load, &store, &load_barrier, &store_barrier})
        if (all_members(*latest, &Op::completed))
            *latest = 0;

    int loads = std::max(load, load_barrier);
    bool joins = !work.may_store && !work.load_barrier && loads != load_barrier && loads > store &&
                 !all_members(loads, &Op::issued);
    if (!joins)
        begin_group(work, loads);
    Group &group = joins ? groups[loads] : groups.back();
    group.members.push_back(&op);
    op.inputs.insert(op.inputs.end(), group.inputs.begin(), group.inputs.end());
}

} // namespace plain
