// One execution of a part of an instruction. It is kept to the end of the run.
#ifndef MCA_SWEEP_TESTS_PLAIN_OP_H
#define MCA_SWEEP_TESTS_PLAIN_OP_H

#include <algorithm>

#include "../reference.h"
#include "run.h"

extern "C" {
#include "sim/lowering/parts.h"
}

namespace plain
{

constexpr int64_t NEVER = INT64_MAX / 2;

struct Op;

// An op may issue `delay` cycles after its producer did, and later if that one is late.
struct Input {
    const Op *producer;
    int64_t delay;
    bool through_memory = false;
    bool by_address = false; // and not by the order of loads and stores
    bool ignores_lateness = false;
};

struct Op {
    const Instruction *work;
    const Part *part;
    int64_t sequence;    // among ops
    int64_t instruction; // among instructions
    bool begins_instruction;
    bool ends_instruction;
    bool is_load_part;

    int64_t dispatched = NEVER;
    int64_t issued = NEVER;
    int64_t completed = NEVER;
    int64_t retired = NEVER;
    int64_t lateness =
        0; // by a miss; negative if a store hands it the data sooner than a hit would

    std::vector<Input> inputs{};
    int users = 0;
    bool eliminated = false;
    bool needs_no_line = false;                      // since a store has all its bytes
    std::array<int, MAX_REGISTER_FILES> registers{}; // that it holds until it retires
    std::vector<std::array<int, 3>> units{};

    // The cycle from which all its inputs through memory, or all its others, are there.
    int64_t due(bool through_memory) const
    {
        int64_t cycle = dispatched;
        for (const Input &input : inputs) {
            if (input.through_memory != through_memory)
                continue;
            if (input.producer->issued == NEVER)
                return NEVER;
            int64_t delay = input.delay + (input.ignores_lateness ? 0 : input.producer->lateness);
            cycle = std::max(cycle, input.producer->issued + std::max<int64_t>(delay, 0));
        }
        return cycle;
    }

    bool waits_only_for_stores() const
    {
        return ready() == NEVER &&
               std::all_of(inputs.begin(), inputs.end(), [](const Input &input) {
                   return input.by_address || input.producer->issued != NEVER;
               });
    }

    int64_t ready() const
    {
        return std::max(due(false), due(true));
    }
};

} // namespace plain

#endif
