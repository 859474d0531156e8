#include "run.h"

#include <algorithm>
#include <memory>

extern "C" {
#include "model/program.h"
}

namespace plain
{
namespace
{

constexpr int RETURN_ADDRESSES = 32;
constexpr int WAYS = 8; // of the target buffer and of the micro-op cache
constexpr int INSTRUCTIONS_IN_AN_ENTRY = 8;
constexpr int64_t INSTRUCTIONS_BACK_TO_A_STORE = 512;

bool always_jumps(Operation operation)
{
    return operation == OPERATION_JUMP || operation == OPERATION_CALL ||
           operation == OPERATION_RETURN;
}

uint64_t key_of_code(uint64_t address)
{
    return address * UINT64_C(0x9e3779b97f4a7c15) >> 24;
}

void append(std::vector<Need> &needs, const std::vector<Need> &more)
{
    needs.insert(needs.end(), more.begin(), more.end());
}

class Follower
{
  public:
    Follower(const Mechanisms &on, const Kernel &kernel, Run &run)
        : on(on), kernel(kernel), program(*kernel.program), run(run),
          tables(guesser_new(on.predictor_size), guesser_free), targets(on.btb_size, WAYS),
          uop_cache(on.uop_cache_size / INSTRUCTIONS_IN_AN_ENTRY, WAYS)
    {
    }

    void follow(const RecordedStep &step, const uint64_t *addresses)
    {
        const CodeBlock &block = program.recording->blocks[step.block];
        const auto first = int64_t(run.executions.size());
        uint64_t address = block.address;
        for (uint32_t i = 0; i < block.count; address += block.lengths[i++]) {
            Execution next{int(program.instructions[program.first_sites[step.block] + i])};
            next.address = address;
            if (i == 0 && first > 0)
                predict(run.executions.back(), next);
            next.is_in_uop_cache = look_up_uops(block.address + i);
            run.executions.push_back(next);
        }
        fall_through = address;
        fetch(block, first);
        for (uint32_t a = 0; a < step.access_count; a++)
            touch(first + step.accesses[a].instruction, step.accesses[a], addresses[a]);
    }

  private:
    struct Store {
        int64_t place;
        uint64_t begin, end;
    };

    // The return stack is a ring: what overflows is lost, and what underflows comes round again.
    void predict(Execution &branch, Execution &next)
    {
        const Instruction &instruction = kernel.instructions[branch.index];
        if (instruction.operation != OPERATION_BRANCH && !always_jumps(instruction.operation))
            return;
        bool is_right = guesser_is_right(tables.get(), &instruction, branch.address, fall_through,
                                         next.address);
        if (instruction.operation == OPERATION_CALL) {
            returns.pop_front();
            returns.push_back(fall_through);
        } else if (instruction.operation == OPERATION_RETURN) {
            is_right = returns.back() == next.address;
            std::rotate(returns.begin(), returns.end() - 1, returns.end());
        }
        branch.is_taken = always_jumps(instruction.operation) || next.address != fall_through;
        bool is_known = !branch.is_taken || targets.use(key_of_code(branch.address)).hits;
        next.follows_mispredict = !is_right && on.predictor_size != UNLIMITED;
        next.follows_unknown_target =
            !is_known && on.btb_size != UNLIMITED && !next.follows_mispredict;
        run.branches++;
        run.mispredicts += next.follows_mispredict;
    }

    bool look_up_uops(uint64_t name)
    {
        if (on.uop_cache_size == 0 || on.uop_cache_size == UNLIMITED)
            return on.uop_cache_size == UNLIMITED;
        if (run.executions.empty() || run.executions.back().is_taken ||
            in_entry == INSTRUCTIONS_IN_AN_ENTRY) {
            in_entry = 1;
            return uop_cache.use(key_of_code(name)).hits;
        }
        in_entry++;
        return run.executions.back().is_in_uop_cache;
    }

    // The line in which the block before ended is still at hand.
    void fetch(const CodeBlock &block, int64_t place)
    {
        const uint64_t size = on.line_size, first = block.address / size;
        for (uint64_t line = first; line * size < block.address + block.bytes; line++) {
            if (line != line_at_hand)
                append(run.executions[place].needs,
                       run.caches.access(place, ACCESS_FETCH, line * size, 1));
            line_at_hand = line;
        }
    }

    void touch(int64_t place, const RecordedAccess &access, uint64_t address)
    {
        Execution &execution = run.executions[place];
        const uint64_t end = address + access.bytes;
        append(execution.needs, run.caches.access(place, access.stores ? ACCESS_STORE : ACCESS_LOAD,
                                                  address, access.bytes));
        if (access.stores) {
            stores.push_front({place, address, end});
            return;
        }
        while (!stores.empty() && place - stores.back().place > INSTRUCTIONS_BACK_TO_A_STORE)
            stores.pop_back();
        auto store = std::find_if(stores.begin(), stores.end(), [&](const Store &earlier) {
            return earlier.place < place && earlier.begin < end && address < earlier.end;
        });
        if (store == stores.end())
            return;
        execution.store = std::max(execution.store.value_or(0), store->place);
        execution.store_forwards &= store->begin <= address && end <= store->end;
    }

    const Mechanisms &on;
    const Kernel &kernel;
    const Program &program;
    Run &run;
    std::unique_ptr<Guesser, void (*)(Guesser *)> tables;
    LruTable targets;
    LruTable uop_cache;
    std::deque<uint64_t> returns = std::deque<uint64_t>(RETURN_ADDRESSES);
    std::deque<Store> stores; // the youngest first
    uint64_t fall_through = 0;
    std::optional<uint64_t> line_at_hand;
    int in_entry = 0;
};

} // namespace

Run::Run(const Mechanisms &on, const Kernel &kernel, int iterations) : caches(on)
{
    for (int n = 0; n < iterations * kernel.count; n++) {
        int index = n % kernel.count;
        executions.push_back({index, (kernel.is_loop && index == kernel.count - 1) ||
                                         always_jumps(kernel.instructions[index].operation)});
    }
}

Run::Run(const Mechanisms &on, const Kernel &kernel, int iterations,
         const std::vector<TripAccess> &accesses)
    : Run(on, kernel, iterations)
{
    for (const TripAccess &access : accesses)
        if (access.trip < 0)
            caches.access(0, access.kind, access.address, access.bytes);
    caches.settle();
    for (const TripAccess &access : accesses)
        if (int64_t place = access.trip * kernel.count + access.instruction; access.trip >= 0)
            append(executions[place].needs,
                   caches.access(place, access.kind, access.address, access.bytes));
}

Run::Run(const Mechanisms &on, const Kernel &kernel) : caches(on)
{
    const Recording &recording = *kernel.program->recording;
    Follower follower(on, kernel, *this);
    g_autoptr(ChunkReader) reader = chunk_reader_new(&recording, nullptr);
    for (uint32_t c = 0; c < recording.chunk_count; c++) {
        RecordedChunk chunk;
        if (!chunk_reader_read(reader, c, &chunk, nullptr))
            abort();
        for (uint32_t s = 0; s < chunk.step_count; s++) {
            const RecordedStep &step = recording.steps[chunk.steps[s]];
            follower.follow(step, chunk.addresses);
            chunk.addresses += step.access_count;
        }
    }
}

} // namespace plain
