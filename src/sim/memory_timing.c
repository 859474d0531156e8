#include "sim/memory_timing.h"

#include <string.h>

void memory_start(MemoryTiming *memory, Arena *arena, const Mechanisms *limits,
                  const Misses *misses)
{
    *memory = (MemoryTiming){.limits = limits,
                             .misses = misses,
                             .arrivals = ARENA_RAW_ARRAY(arena, int64_t, misses->transfer_count)};
    memset(memory->arrivals, -1, sizeof(int64_t) * (size_t)misses->transfer_count);
    for (int level = 0; level < CACHE_LEVELS; level++)
        if (limits->caches[level].size && limits->caches[level].mshrs != UNLIMITED)
            memory->mshrs[level] = ARENA_ARRAY(arena, int64_t, limits->caches[level].mshrs);
}

static void replace_earliest(int64_t *heap, int64_t count, int64_t cycle)
{
    int64_t place = 0;
    for (int64_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= cycle)
            break;
        heap[place] = heap[child];
    }
    heap[place] = cycle;
}

/* A level takes its lines in the order in which they are asked for. Returns when these begin. */
static int64_t take_bandwidth(MemoryTiming *memory, int level, int64_t lines, int64_t cycle)
{
    const Mechanisms *limits = memory->limits;
    const int64_t bandwidth = level == CACHE_L2   ? limits->l2_bandwidth
                              : level == CACHE_L3 ? limits->l3_bandwidth
                                                  : limits->memory_bandwidth;
    if (bandwidth == UNLIMITED)
        return cycle;
    const int64_t begin = larger(memory->sent[level], cycle * bandwidth);
    memory->sent[level] = begin + lines * limits->line_size;
    return begin / bandwidth;
}

/* On its way down, a request waits for a miss register of each level that lacks the line, and for
 * its turn at the level below. It holds those registers until the line arrives. */
static int64_t arrival_of(MemoryTiming *memory, int64_t index, int64_t now)
{
    if (memory->arrivals[index] >= 0)
        return memory->arrivals[index];
    const Cache *caches = memory->limits->caches;
    const Transfer *transfer = &memory->misses->transfers[index];
    const int64_t earliest = transfer->after ? arrival_of(memory, transfer->after - 1, now) : 0;
    int64_t cycle = now;
    for (int level = transfer->to; level != transfer->from; level = level_below(caches, level)) {
        if (memory->mshrs[level])
            cycle = larger(cycle, memory->mshrs[level][0]);
        cycle = take_bandwidth(memory, level_below(caches, level), 1, cycle);
    }
    const int64_t latency = transfer->from == LEVEL_MEMORY ? memory->limits->memory_latency
                                                           : caches[transfer->from].latency;
    const int64_t arrival = memory->arrivals[index] = larger(cycle + latency, earliest);
    for (int level = transfer->to; level != transfer->from; level = level_below(caches, level))
        if (memory->mshrs[level])
            replace_earliest(memory->mshrs[level], caches[level].mshrs, arrival);
    for (int level = CACHE_L2; level <= LEVEL_MEMORY; level++)
        if (transfer->write_backs[level])
            take_bandwidth(memory, level, transfer->write_backs[level], now);
    for (int ahead = 1; ahead <= transfer->prefetches; ahead++)
        arrival_of(memory, index + ahead, now);
    return arrival;
}

int64_t memory_request(MemoryTiming *memory, LineWaits waits, AccessKind kind, int64_t now)
{
    int64_t arrival = 0;
    const LineWait *first = memory->misses->waits + waits.first;
    for (const LineWait *wait = first; waits.kinds & bit(kind) && wait < first + waits.count;
         wait++)
        if (wait->kind == kind)
            arrival = larger(arrival, arrival_of(memory, wait->transfer, now));
    return arrival;
}
