/* Loads and stores that wait for their lines. A load completes late. A store retires, and stays in
 * the store queue until its line and those of all older stores are there. */
#ifndef MCA_SWEEP_SIM_STAGES_MEMORY_H
#define MCA_SWEEP_SIM_STAGES_MEMORY_H

#include "sim/stages/capacity.h"

HOT int64_t hit_latency(const Simulator *simulator)
{
    return simulator->memory.limits->caches[CACHE_L1D].latency;
}

/* For an instance that issues now. */
static inline void request_lines(Simulator *simulator, RobEntry *entry)
{
    MemoryTiming *memory = &simulator->memory;
    const int64_t now = simulator->now;
    const int64_t late =
        memory_request(memory, entry->waits, ACCESS_LOAD, now) - now - hit_latency(simulator);
    memory_request(memory, entry->waits, ACCESS_STORE, now);
    memory_request(memory, entry->waits, ACCESS_PREFETCH, now);
    if (late <= 0)
        return;
    entry->delay = (int32_t)smaller(late, INT32_MAX);
    entry->done = now + entry->latency + entry->delay;
}

HOT int64_t stores_to_commit(const Simulator *simulator)
{
    return simulator->memory.retired - simulator->memory.committed;
}

HOT int64_t next_commit(const Simulator *simulator)
{
    const MemoryTiming *memory = &simulator->memory;
    return stores_to_commit(simulator) ? memory->commits[memory->committed % STORE_BUFFER] : NEVER;
}

HOT void commit_stores(Simulator *simulator)
{
    for (; RARELY(next_commit(simulator) <= simulator->now); simulator->memory.committed++)
        FILLS(simulator->used)[simulator->plan.load_queue + 1]--;
}

/* For an instance that is about to retire. False if it must wait for room. */
HOT bool buffer_store(Simulator *simulator, const RobEntry *entry)
{
    MemoryTiming *memory = &simulator->memory;
    const int64_t waiting = stores_to_commit(simulator);
    if (!RARELY(waiting | entry->waits.kinds) || !(entry->op->queue_entries >> 32))
        return true;
    if (waiting == STORE_BUFFER)
        return false;
    const int64_t commit = larger(
        memory_request(memory, entry->waits, ACCESS_STORE, simulator->now) - hit_latency(simulator),
        waiting ? memory->commits[(memory->retired - 1) % STORE_BUFFER] : 0);
    if (commit > simulator->now) {
        memory->commits[memory->retired++ % STORE_BUFFER] = commit;
        FILLS(simulator->used)[simulator->plan.load_queue + 1]++;
    }
    return true;
}

#endif
