/* A set-associative table that drops the least recently used key of a set. */
#ifndef MCA_SWEEP_SIM_WARMING_LRU_H
#define MCA_SWEEP_SIM_WARMING_LRU_H

#include <glib.h>
#include <stdbool.h>

#include "sim/bits.h"

/* An entry is its key, shifted past these. */
enum { LRU_DIRTY = 1, LRU_PREFETCHED = 2, LRU_VALID = 4, LRU_SHIFT = 3 };

typedef struct {
    uint64_t *entries; /* each set has its most recent first */
    uint64_t sets;
    uint64_t ways;
} Lru;

/* The capacity is rounded down to whole sets, and is at least one. */
static inline Lru lru_new(int64_t capacity, int64_t ways)
{
    Lru lru = {.ways = (uint64_t)larger(smaller(ways, capacity), 1)};
    lru.sets = (uint64_t)larger(capacity / (int64_t)lru.ways, 1);
    lru.entries = g_new0(uint64_t, lru.sets * lru.ways);
    return lru;
}

HOT uint64_t lru_entry(uint64_t key)
{
    return key << LRU_SHIFT | LRU_VALID;
}

HOT uint64_t *lru_set(const Lru *lru, uint64_t key)
{
    const uint64_t sets = lru->sets;
    return lru->entries + (RARELY(sets & (sets - 1)) ? key % sets : key & (sets - 1)) * lru->ways;
}

/* Makes the key the first of its set, with the flags that it had, and returns whether it was there.
 * If not, `dropped` is the entry that made room, or 0. */
HOT bool lru_touch(const Lru *lru, uint64_t *set, uint64_t key, uint64_t *dropped)
{
    const uint64_t wanted = lru_entry(key);
    uint64_t carried = wanted;
    for (uint64_t way = 0; way < lru->ways; way++) {
        const uint64_t entry = set[way];
        set[way] = carried;
        carried = entry;
        if ((entry & ~(uint64_t)(LRU_DIRTY | LRU_PREFETCHED)) == wanted) {
            set[0] = entry;
            return true;
        }
    }
    *dropped = carried;
    return false;
}

/* For a table of code addresses, whose low bits are far from even. */
HOT bool lru_touch_address(const Lru *lru, uint64_t address)
{
    const uint64_t key = address * GOLDEN_RATIO >> 24;
    uint64_t dropped;
    return lru_touch(lru, lru_set(lru, key), key, &dropped);
}

#endif
