/* What stops the front end of a recorded program: a mispredicted branch, a target that it does not
 * know, and a line that the instruction cache lacks. The wrong path is not simulated. */
#ifndef MCA_SWEEP_SIM_STAGES_REDIRECT_H
#define MCA_SWEEP_SIM_STAGES_REDIRECT_H

#include "sim/state.h"

enum {
    CYCLES_TO_RESOLVE = 2, /* from dispatch, for a branch whose operands are ready */
    FETCH_AHEAD = 64       /* instructions by which the predictor leads a fetch that misses */
};

HOT FrontEndLimit limit_of_gates(unsigned gates)
{
    return gates & GATE_MISPREDICT ? AWAITING_BRANCH
           : gates & GATE_TARGET   ? BOUND_BY_BTB_SIZE
           : gates & GATE_LINE     ? BOUND_BY_L1I_SIZE
                                   : BOUND_BY_UOP_QUEUE;
}

/* The lines that the predictor already knows to come next are asked for along with this one. */
static inline int64_t fetch_lines(Simulator *simulator, LineWaits waits)
{
    MemoryTiming *memory = &simulator->memory;
    const Misses *misses = memory->misses;
    const int64_t arrival = memory_request(memory, waits, ACCESS_FETCH, simulator->now);
    const uint32_t here = misses->waits[waits.first].instruction;
    const uint32_t end = (uint32_t)smaller(here + FETCH_AHEAD, simulator->replay.path->count);
    uint32_t known = here + 1;
    while (known < end && !(misses->marks[known] & (GATE_MISPREDICT | GATE_TARGET)))
        known++;
    for (uint32_t w = waits.first + waits.count; misses->waits[w].instruction < known; w++)
        memory_request(memory, (LineWaits){w, 1, waits.kinds}, ACCESS_FETCH, simulator->now);
    return arrival - memory->limits->caches[CACHE_L1I].latency;
}

/* NEVER until the last instance that the front end delivered has issued. */
HOT int64_t branch_resolution(const Simulator *simulator)
{
    const int64_t branch = simulator->state.front_end.fetched - 1;
    if (branch >= simulator->window.tail)
        return NEVER;
    return branch < 0 ? 0 : entry_at(&simulator->window, branch)->done;
}

/* For a front end that has delivered all that comes before a gate. Each is passed in its turn, and
 * sets when the front end goes on. Returns whether it does so now. */
static inline bool pass_gates(Simulator *simulator)
{
    FrontEnd *front = &simulator->state.front_end;
    const int64_t penalty = simulator->memory.limits->mispredict_penalty;
    Fetch *next = (Fetch *)front->to_decode;
    while (simulator->now >= front->resumes_at) {
        if (!next->gates)
            return true;
        const unsigned gate = (unsigned)lowest_bit(next->gates);
        front->stopped_by = limit_of_gates(gate);
        if (gate == GATE_END || (gate == GATE_MISPREDICT && branch_resolution(simulator) == NEVER))
            return false;
        if (gate == GATE_MISPREDICT)
            front->resumes_at =
                branch_resolution(simulator) + larger(penalty - CYCLES_TO_RESOLVE, 0);
        else if (gate == GATE_TARGET)
            front->resumes_at = simulator->now + penalty / 2;
        else
            front->resumes_at = fetch_lines(simulator, next->waits);
        next->gates ^= gate;
    }
    return false;
}

HOT bool is_stopped(const Simulator *simulator)
{
    const FrontEnd *front = &simulator->state.front_end;
    return front->to_decode->gates || simulator->now < front->resumes_at;
}

#endif
