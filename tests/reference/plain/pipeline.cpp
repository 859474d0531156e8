#include "pipeline.h"

#include <utility>

#include "front_end.h"
#include "inputs.h"
#include "ops.h"
#include "units.h"

extern "C" {
#include "model/program.h"
}

namespace plain
{
namespace
{

// A machine that issues nothing for so long is stuck. No case has a wait of this length.
constexpr int64_t PATIENCE = 5000;

constexpr size_t MOST_RETIRED_STORES = 256;

// The entries in use.
struct Occupancy {
    int rob = 0;
    int loads = 0;
    int stores = 0;
    int scheduler = 0;
    std::array<int, MAX_REGISTER_FILES> registers{};
    std::array<int, MAX_RESOURCES> buffers{};
};

// What happened in one cycle.
struct Cycle {
    int64_t retired_instructions = 0;
    int64_t issued_uops = 0;
    int64_t dispatched_slots = 0;
    int64_t uops_into_scheduler = 0;
    bool is_starved = false;
    bool waits_for_queue = false; // of loads or stores
    std::set<int> blocking{};     // resources
};

class Pipeline
{
  public:
    Pipeline(const Machine &machine, const Kernel &kernel, const Parts &parts, const Run &run,
             const ReferenceOptions &options)
        : machine(machine), on(machine.mechanisms), sizes(machine.sizes),
          executions(run.executions), traffic(on), front_end(machine, kernel, parts, run, traffic),
          renamer(machine), units(machine), memory_order(machine.noalias || on.memory_dependences),
          result(kernel.count, machine.resource_count, options), totals(result.statistics),
          ops(ops_of(machine, parts, run))
    {
        keeps_memory_order = !on.memory_dependences;
        for (const Op &op : ops)
            keeps_memory_order |= op.work->load_barrier || op.work->store_barrier;
        result.histories.resize(executions.size());
        totals.iterations = options.iterations;
        totals.instructions =
            int64_t(kernel.program ? kernel.program->recording->instructions : executions.size());
    }

    ReferenceResult run()
    {
        for (; oldest < ops.size(); now++) {
            cycle = {};
            retire();
            issue();
            FrontEndLimit limit = run_front_end();
            dispatch();
            count_pressure();
            count_slots(limit);
            count_cycle();
            if (now - std::max(last_issue, traffic.last_arrival) > PATIENCE) {
                totals.status = STATUS_STUCK;
                return std::move(result);
            }
        }
        totals.cycles = now;
        for (const Op &op : ops)
            count_op(op);
        return std::move(result);
    }

  private:
    int rob_entries(const Op &op) const
    {
        return std::clamp(op.part->slots, 1, sizes[SIZE_ROB]);
    }

    FrontEndLimit run_front_end()
    {
        const Op *last = next > 0 ? &ops[next - 1] : nullptr;
        bool has_all =
            last && last->ends_instruction && last->instruction == front_end.last_delivered();
        return front_end.run_cycle(
            now, next < ops.size() ? ops[next].instruction : int64_t(executions.size()),
            has_all ? last->completed : NEVER);
    }

    // Returns the cycle from which the op would find its lines of this kind in the first level.
    int64_t ask_for_lines(const Op &op, AccessKind kind)
    {
        return traffic.send(executions[op.instruction].needs, kind, now) -
               on.caches[CACHE_L1D].latency;
    }

    void write_stores_to_cache()
    {
        while (!retired_stores.empty() &&
               ask_for_lines(*retired_stores.front(), ACCESS_STORE) <= now)
            retired_stores.pop_front();
    }

    // An op retires whole if any of the width is left.
    void retire()
    {
        write_stores_to_cache();
        for (int slots = 0; oldest < next && ops[oldest].completed < now; oldest++) {
            Op &op = ops[oldest];
            if (slots >= sizes[SIZE_RETIRE_WIDTH] ||
                (op.work->may_store && retired_stores.size() == MOST_RETIRED_STORES))
                return;
            if (op.work->may_store)
                retired_stores.push_back(&op);
            write_stores_to_cache();
            slots += on.split_uops ? op.part->slots : !op.part->is_fused;
            cycle.retired_instructions += op.ends_instruction;
            op.retired = now;
        }
    }

    void start(Op &op)
    {
        op.issued = last_issue = now;
        if (op.is_load_part && !op.needs_no_line)
            if (int64_t there = ask_for_lines(op, ACCESS_LOAD); there > now)
                op.lateness = there - now;
        if (op.ends_instruction)
            ask_for_lines(op, ACCESS_STORE);
        if (op.is_load_part)
            ask_for_lines(op, ACCESS_PREFETCH);
        op.completed = now + (op.eliminated ? 0 : op.work->latency + op.lateness);
        cycle.issued_uops += op.work->uops;
        if (!op.eliminated)
            op.units = units.take(*op.work, now);
    }

    // Micro-ops beyond the issue width stay in line for the slots of the next cycles.
    void issue()
    {
        cycle.issued_uops = uops_in_line;
        start_ready_ops();
        uops_in_line = std::max(uops_in_line - sizes[SIZE_ISSUE_WIDTH], 0);
        cycle.issued_uops -= uops_in_line;
    }

    static bool ranks_before(const Op &op, const Op &other)
    {
        return std::pair(op.sequence - op.users, op.sequence) <
               std::pair(other.sequence - other.users, other.sequence);
    }

    void start_ready_ops()
    {
        for (;;) {
            Op *best = nullptr;
            std::map<const Instruction *, std::set<int>> blocking; // alike in every iteration
            for (size_t n = oldest; n < next; n++) {
                Op &op = ops[n];
                if (op.issued != NEVER || op.ready() > now)
                    continue;
                if (!blocking.count(op.work))
                    blocking[op.work] = units.blocking(*op.work, now);
                if (blocking[op.work].empty() && (!best || ranks_before(op, *best)))
                    best = &op;
            }
            if (!best || uops_in_line >= sizes[SIZE_ISSUE_WIDTH]) {
                for (auto &[work, resources] : blocking)
                    cycle.blocking.merge(resources);
                return;
            }
            for (size_t n = oldest; n < next; n++)
                if (ops[n].issued == NEVER && ops[n].ready() <= now && ranks_before(ops[n], *best))
                    cycle.blocking.merge(blocking[ops[n].work]);
            start(*best);
            uops_in_line += best->work->use_count ? best->work->uops : 0;
        }
    }

    Occupancy occupancy() const
    {
        Occupancy used;
        used.stores = int(retired_stores.size());
        for (size_t n = oldest; n < next; n++) {
            const Op &op = ops[n];
            used.rob += op.part->is_fused ? 0 : rob_entries(op);
            used.loads += op.work->may_load;
            used.stores += op.work->may_store;
            used.scheduler += op.issued == NEVER && op.work->use_count;
            for (int file = 0; file < machine.file_count; file++)
                used.registers[file] += op.registers[file];
            for (int r = 0; op.issued == NEVER && r < machine.resource_count; r++)
                used.buffers[r] += uses_buffer(op, r);
        }
        return used;
    }

    static bool uses_buffer(const Op &op, int resource)
    {
        return op.work->buffers >> resource & 1;
    }

    // The reorder buffer, the register files and the scheduler each give at most one stall.
    bool has_room_for(const Op &op)
    {
        Occupancy used = occupancy();
        std::set<Stall> stalls;
        if (used.rob + rob_entries(op) > sizes[SIZE_ROB])
            stalls.insert(STALL_ROB);
        auto demand = renamer.demand(op);
        for (int file = 0; file < machine.file_count; file++) {
            int size = sizes[SIZE_REGISTER_FILE + file];
            if (demand[file] && used.registers[file] + std::min(demand[file], size) > size)
                stalls.insert(STALL_REGISTER_FILE);
        }
        bool lacks_buffer = op.work->use_count && used.scheduler >= sizes[SIZE_SCHEDULER];
        for (int r = 0; r < machine.resource_count; r++)
            lacks_buffer |= uses_buffer(op, r) && used.buffers[r] >= sizes[SIZE_BUFFER + r];
        bool lacks_load = op.work->may_load && used.loads >= sizes[SIZE_LOAD_QUEUE];
        bool lacks_store = op.work->may_store && used.stores >= sizes[SIZE_STORE_QUEUE];
        cycle.waits_for_queue = lacks_load || lacks_store;
        scheduler_refused = lacks_buffer || cycle.waits_for_queue;
        if (scheduler_refused)
            stalls.insert(lacks_buffer ? STALL_SCHEDULER
                          : lacks_load ? STALL_LOAD_QUEUE
                                       : STALL_STORE_QUEUE);
        for (Stall stall : stalls)
            totals.stalls[stall]++;
        return stalls.empty();
    }

    void enter(Op &op)
    {
        op.dispatched = now;
        for (const Input &input : op.inputs)
            ops[input.producer->sequence].users += !input.through_memory;
        renamer.rename(op);
        if (keeps_memory_order)
            memory_order.add(op);
        cycle.uops_into_scheduler += op.work->uops;
        if (op.eliminated || (!op.work->latency && !op.work->use_count && op.ready() <= now))
            start(op);
    }

    void dispatch()
    {
        const int width = sizes[SIZE_DISPATCH_WIDTH];
        cycle.dispatched_slots = std::min(carried_slots, width);
        carried_slots -= int(cycle.dispatched_slots);
        while (next < ops.size() && cycle.dispatched_slots < width) {
            Op &op = ops[next];
            int left = width - int(cycle.dispatched_slots);
            cycle.is_starved = !front_end.has_delivered(op.instruction);
            bool fits = on.split_uops || std::min(op.part->slots, width) <= left;
            if (cycle.is_starved || !fits || (op.work->begins_group && left < width) ||
                !has_room_for(op))
                return;
            enter(op);
            next++;
            cycle.dispatched_slots += std::min(op.part->slots, left);
            carried_slots = std::max(op.part->slots - left, 0);
            if (op.work->ends_group)
                return;
        }
    }

    void count_pressure()
    {
        if (!scheduler_refused && cycle.uops_into_scheduler <= cycle.issued_uops)
            return;
        bool on_registers = false;
        bool on_memory = false;
        for (size_t n = oldest; n < next; n++) {
            const Op &op = ops[n];
            if (op.issued != NEVER || op.dispatched == now ||
                !units.blocking(*op.work, now).empty())
                continue;
            on_memory |= op.waits_only_for_stores();
            if (op.ready() == NEVER)
                continue;
            on_registers |= op.due(false) > now;
            on_memory |= op.due(true) > now;
        }
        totals.pressure_cycles[PRESSURE_RESOURCE] += !cycle.blocking.empty();
        totals.pressure_cycles[PRESSURE_REGISTER] += on_registers;
        totals.pressure_cycles[PRESSURE_MEMORY] += on_memory;
        totals.pressure_cycles[PRESSURE_ANY] +=
            !cycle.blocking.empty() || on_registers || on_memory;
        for (int resource : cycle.blocking) {
            const std::set<int> &members = units.members_of(resource);
            for (int member : members.empty() ? std::set{resource} : members)
                totals.resource_pressure_cycles[member]++;
        }
    }

    void count_slots(FrontEndLimit limit)
    {
        double empty = double(sizes[SIZE_DISPATCH_WIDTH] - cycle.dispatched_slots);
        const Op *head = oldest < next ? &ops[oldest] : nullptr;
        bool memory_is_oldest = head && (head->work->may_load || head->work->may_store ||
                                         head->part->kind == PART_STORE_ADDRESS);
        totals.slots += sizes[SIZE_DISPATCH_WIDTH];
        totals.top_down[SLOT_RETIRING] += double(cycle.dispatched_slots);
        if (cycle.is_starved && limit == AWAITING_BRANCH) {
            bool is_behind_miss = front_end.awaits_branch() && head && head->lateness > 0;
            totals.top_down[is_behind_miss ? SLOT_MEMORY : SLOT_BAD_SPECULATION] += empty;
        } else if (cycle.is_starved) {
            totals.top_down[SLOT_FRONT_END] += empty;
            (limit < FRONT_END_LIMITS ? totals.front_end_slots[limit]
                                      : totals.fetch_slots[limit - BOUND_BY_L1I_SIZE]) += empty;
            result.starvations.push_back({now, ops[next].instruction, limit});
        } else {
            totals.top_down[cycle.waits_for_queue || memory_is_oldest ? SLOT_MEMORY : SLOT_CORE] +=
                empty;
        }
    }

    static void count_level(int64_t level, int64_t &sum, int64_t &peak)
    {
        sum += level;
        peak = std::max(peak, level);
    }

    void count_cycle()
    {
        int64_t last_bin = totals.histogram_bins - 1;
        totals.dispatch_histogram[std::min(cycle.dispatched_slots, last_bin)]++;
        totals.issue_histogram[std::min(cycle.issued_uops, last_bin)]++;
        totals.retire_histogram[std::min(cycle.retired_instructions, last_bin)]++;

        // llvm-mca's views count the reorder buffer by slots, and a queue until completion.
        int64_t rob = -carried_slots;
        int loading = 0;
        int storing = 0;
        for (size_t n = oldest; n < next; n++) {
            rob += ops[n].part->slots;
            loading += ops[n].work->may_load && ops[n].completed > now;
            storing += ops[n].work->may_store && ops[n].completed > now;
        }
        totals.rob_occupancy += double(rob);
        totals.rob_peak = std::max(totals.rob_peak, rob);

        Occupancy used = occupancy();
        for (int r = 0; r < machine.resource_count; r++)
            count_level(r == machine.load_queue_resource    ? loading
                        : r == machine.store_queue_resource ? storing
                                                            : used.buffers[r],
                        totals.buffer_occupancy[r], totals.buffer_peak[r]);
        count_level(used.loads, totals.load_queue_occupancy, totals.load_queue_peak);
        count_level(used.stores, totals.store_queue_occupancy, totals.store_queue_peak);
        for (int file = 0; file < machine.file_count; file++)
            totals.mappings_peak[file] =
                std::max<int64_t>(totals.mappings_peak[file], used.registers[file]);
    }

    // An instruction dispatches with its first part, and completes and retires with all of them.
    void count_op(const Op &op)
    {
        int64_t index = op.part->instruction;
        auto &[facts, taken] = result.histories[op.instruction];
        if (op.begins_instruction)
            facts[FACT_DISPATCH] = op.dispatched;
        facts[FACT_COMPLETION] = std::max(facts[FACT_COMPLETION], op.completed);
        facts[FACT_RETIREMENT] = op.retired;
        for (auto [resource, unit, cycles] : op.units) {
            taken.push_back({resource, unit, cycles});
            totals.resource_cycles[resource] += cycles;
            totals.instruction_resource_cycles[index * machine.resource_count + resource] += cycles;
        }
        totals.uops += op.part->slots;
        for (int file = 0; file < machine.file_count; file++)
            totals.mappings_created[file] += op.registers[file];
        int64_t *waits = &totals.instruction_wait[index * WAIT_KINDS];
        if (op.part->is_main) {
            waits[WAIT_QUEUED] += op.issued - op.dispatched;
            waits[WAIT_READY] += op.issued - op.ready();
        }
        if (op.ends_instruction)
            waits[WAIT_RETIRE] += op.retired - op.completed - 1;
    }

    const Machine &machine;
    const Mechanisms &on;
    const int32_t *sizes;
    const std::vector<Execution> &executions;
    Traffic traffic;
    FrontEnd front_end;
    Renamer renamer;
    Units units;
    MemoryOrder memory_order;
    bool keeps_memory_order;
    ReferenceResult result;
    Statistics &totals;

    std::vector<Op> ops;                   // of the whole run
    size_t oldest = 0;                     // that has not retired
    size_t next = 0;                       // to dispatch
    std::deque<const Op *> retired_stores; // that have not reached the cache
    int64_t now = 0;
    int64_t last_issue = 0;
    int carried_slots = 0;
    int uops_in_line = 0;
    bool scheduler_refused = false; // when it was last asked
    Cycle cycle;
};

} // namespace
} // namespace plain

bool plain_covers(const Machine &machine, const Kernel &kernel)
{
    for (int i = 0; i < kernel.count; i++)
        for (int r = 0; r < machine.resource_count; r++)
            if ((kernel.instructions[i].buffers >> r & 1) && machine.sizes[SIZE_BUFFER + r] == 0)
                return false;
    return !machine.in_order;
}

ReferenceResult run_plain(const Machine &machine, const Kernel &kernel,
                          const ReferenceOptions &options)
{
    plain::Run run(machine.mechanisms, kernel, options.iterations);
    return run_plain(machine, kernel, run, options);
}

ReferenceResult run_plain(const Machine &machine, const Kernel &kernel, plain::Run &run,
                          const ReferenceOptions &options)
{
    Arena arena{};
    if (setjmp(arena.exhausted))
        abort();
    Parts parts = lower_to_parts(&arena, &machine, &kernel);
    ReferenceResult result = plain::Pipeline(machine, kernel, parts, run, options).run();
    arena_free(&arena);
    return result;
}
