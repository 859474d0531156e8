/* What the caches hold, as accesses come in program order. A line goes into every level that it
 * passes, and a dirty one that is dropped goes into the next level down. */
#ifndef MCA_SWEEP_SIM_WARMING_HIERARCHY_H
#define MCA_SWEEP_SIM_WARMING_HIERARCHY_H

#include "sim/warming/lru.h"
#include "sim/warming/miss_log.h"
#include "sim/warming/prefetcher.h"

typedef struct {
    int64_t accesses[CACHE_LEVELS]; /* on demand, as are the misses */
    int64_t misses[CACHE_LEVELS];
    int64_t traffic[LEVEL_MEMORY + 1]; /* the lines that a level has given or taken back */
} CacheCounts;

typedef struct {
    const Mechanisms *geometry;
    Lru levels[CACHE_LEVELS]; /* without entries if it is absent or always hits */
    int line_shift;           /* 0 if the line's size is no power of two */
    int prefetch_level;       /* LEVEL_MEMORY if there is no prefetcher */
    Prefetcher prefetcher;
    CacheCounts counts;
    MissLog *log; /* NULL while the caches are only kept warm */
} Hierarchy;

Hierarchy hierarchy_new(const Mechanisms *geometry);
void hierarchy_clear(Hierarchy *hierarchy);

HOT uint64_t line_of(const Hierarchy *hierarchy, uint64_t address)
{
    return hierarchy->line_shift ? address >> hierarchy->line_shift
                                 : address / (uint64_t)hierarchy->geometry->line_size;
}

void hierarchy_touch(Hierarchy *hierarchy, AccessKind kind, uint64_t line);

HOT void hierarchy_access_line(Hierarchy *hierarchy, AccessKind kind, uint64_t line)
{
    const Lru *first = &hierarchy->levels[kind == ACCESS_FETCH ? CACHE_L1I : CACHE_L1D];
    uint64_t *set = first->entries && !hierarchy->log ? lru_set(first, line) : NULL;
    if (set && (*set & ~(uint64_t)LRU_DIRTY) == lru_entry(line))
        *set |= kind == ACCESS_STORE;
    else
        hierarchy_touch(hierarchy, kind, line);
}

void hierarchy_access_lines(Hierarchy *hierarchy, AccessKind kind, uint64_t first, uint64_t last);

/* A load, a store or a prefetch. However many lines it has, it counts once at each level. */
HOT void hierarchy_access(Hierarchy *hierarchy, AccessKind kind, uint64_t address, uint64_t bytes)
{
    const uint64_t first = line_of(hierarchy, address);
    const uint64_t last = line_of(hierarchy, address + bytes - 1);
    hierarchy->counts.accesses[CACHE_L1D] += kind != ACCESS_PREFETCH;
    if (RARELY(first != last))
        hierarchy_access_lines(hierarchy, kind, first, last);
    else
        hierarchy_access_line(hierarchy, kind, first);
}

#endif
