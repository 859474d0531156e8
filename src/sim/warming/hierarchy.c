#include "sim/warming/hierarchy.h"

Hierarchy hierarchy_new(const Mechanisms *geometry)
{
    const Cache *caches = geometry->caches;
    const uint64_t line = (uint64_t)geometry->line_size;
    Hierarchy hierarchy = {.geometry = geometry,
                           .line_shift = line == lowest_bit(line) ? __builtin_ctzll(line) : 0,
                           .prefetch_level = !geometry->prefetch_distance ? LEVEL_MEMORY
                                             : caches[CACHE_L1D].size && !caches[CACHE_L2].size
                                                 ? CACHE_L1D
                                                 : level_below(caches, CACHE_L1D)};
    for (int level = 0; level < CACHE_LEVELS; level++)
        if (caches[level].size && caches[level].size != UNLIMITED)
            hierarchy.levels[level] =
                lru_new(caches[level].size / geometry->line_size, caches[level].ways);
    return hierarchy;
}

void hierarchy_clear(Hierarchy *hierarchy)
{
    for (int level = 0; level < CACHE_LEVELS; level++)
        g_free(hierarchy->levels[level].entries);
}

/* Puts the line into one level, with the flags. Returns whether it was there already. */
HOT bool enter_level(const Hierarchy *hierarchy, int level, uint64_t line, uint64_t flags,
                     uint64_t *dropped)
{
    *dropped = 0;
    if (level == LEVEL_MEMORY)
        return true;
    const Lru *lru = &hierarchy->levels[level];
    if (!lru->entries)
        return hierarchy->geometry->caches[level].size != 0;
    uint64_t *set = lru_set(lru, line);
    const bool was_there = lru_touch(lru, set, line, dropped);
    *set |= was_there ? flags & LRU_DIRTY : flags;
    return was_there;
}

static void write_back(Hierarchy *hierarchy, int level, uint64_t dropped, Transfer *transfer)
{
    while (dropped & LRU_DIRTY) {
        level = level_below(hierarchy->geometry->caches, level);
        transfer->write_backs[level]++;
        hierarchy->counts.traffic[level]++;
        enter_level(hierarchy, level, dropped >> LRU_SHIFT, LRU_DIRTY, &dropped);
    }
}

/* Finds a line that `to` lacked. What `to` dropped for it is written back afterwards. */
static Transfer bring(Hierarchy *hierarchy, int to, uint64_t line, uint64_t flags, uint64_t dropped,
                      CacheCounts *counts)
{
    const Cache *caches = hierarchy->geometry->caches;
    Transfer transfer = {.to = (uint8_t)to};
    int level = level_below(caches, to);
    counts->misses[to]++;
    for (uint64_t pushed_out; level < LEVEL_MEMORY; level = level_below(caches, level), flags = 0) {
        counts->accesses[level]++;
        if (enter_level(hierarchy, level, line, flags, &pushed_out))
            break;
        counts->misses[level]++;
        write_back(hierarchy, level, pushed_out, &transfer);
    }
    transfer.from = (uint8_t)level;
    hierarchy->counts.traffic[level]++;
    write_back(hierarchy, to, dropped, &transfer);
    return transfer;
}

/* A line that is prefetched into the first level is marked, since its use must move the stream on
 * as a miss would. */
static void prefetch(Hierarchy *hierarchy, uint64_t missed)
{
    const int level = hierarchy->prefetch_level;
    if (level == LEVEL_MEMORY)
        return;
    const Prefetches wanted =
        prefetcher_train(&hierarchy->prefetcher, missed, hierarchy->geometry->prefetch_distance);
    CacheCounts uncounted = {0};
    for (int i = 0, started = 0; i < wanted.count; i++) {
        const uint64_t line = wanted.first + (uint64_t)(i * wanted.stride);
        uint64_t dropped;
        if (enter_level(hierarchy, level, line, level == CACHE_L1D ? LRU_PREFETCHED : 0, &dropped))
            continue;
        const Transfer transfer = bring(hierarchy, level, line, 0, dropped, &uncounted);
        if (hierarchy->log)
            log_prefetch(hierarchy->log, transfer, line, started++);
    }
}

/* Whether this is the first use of a line that the prefetcher put into the first level. */
static bool takes_mark(const Hierarchy *hierarchy, uint64_t line)
{
    const Lru *lru = &hierarchy->levels[CACHE_L1D];
    if (hierarchy->prefetch_level != CACHE_L1D || !lru->entries)
        return false;
    uint64_t *entry = lru_set(lru, line);
    const bool is_marked = *entry & LRU_PREFETCHED;
    *entry &= ~(uint64_t)LRU_PREFETCHED;
    return is_marked;
}

void hierarchy_touch(Hierarchy *hierarchy, AccessKind kind, uint64_t line)
{
    const int top = kind == ACCESS_FETCH ? CACHE_L1I : CACHE_L1D;
    const uint64_t flags = kind == ACCESS_STORE ? LRU_DIRTY : 0;
    uint64_t dropped;
    if (enter_level(hierarchy, top, line, flags, &dropped)) {
        if (hierarchy->log && (kind == ACCESS_LOAD || kind == ACCESS_STORE))
            log_hit(hierarchy->log, kind, line);
        if (top == CACHE_L1D && takes_mark(hierarchy, line))
            prefetch(hierarchy, line);
        return;
    }
    CacheCounts uncounted = {0};
    const Transfer transfer =
        bring(hierarchy, top, line, hierarchy->levels[top].entries ? 0 : flags, dropped,
              kind == ACCESS_PREFETCH ? &uncounted : &hierarchy->counts);
    if (hierarchy->log)
        log_miss(hierarchy->log, kind, transfer, line);
    if (top == CACHE_L1D)
        prefetch(hierarchy, line);
}

void hierarchy_access_lines(Hierarchy *hierarchy, AccessKind kind, uint64_t first, uint64_t last)
{
    const CacheCounts before = hierarchy->counts;
    for (uint64_t line = first; line <= last; line++)
        hierarchy_access_line(hierarchy, kind, line);
    CacheCounts *counts = &hierarchy->counts;
    for (int level = CACHE_L1D; level < CACHE_LEVELS; level++) {
        counts->accesses[level] = smaller(counts->accesses[level], before.accesses[level] + 1);
        counts->misses[level] = smaller(counts->misses[level], before.misses[level] + 1);
    }
}
