#include "sim/warming/tage.h"

#include <glib.h>

enum {
    TABLES = HISTORY_LENGTHS,
    TAG_BITS = 11,
    BASE_TAKEN = 2, /* a counter says so from here up */
    BASE_MOST = 3,
    TAKEN = 4,
    COUNTER_MOST = 7,
    USEFUL_MOST = 3,
    DISTRUST_MOST = 15
};

/* The base table and each tagged one get an equal share of the bytes. */
Tage tage_new(int64_t bytes)
{
    const int64_t share = bytes / (TABLES + 1);
    Tage tage = {.base_entries = (uint64_t)larger(4 * share, 1),
                 .entries = (uint64_t)larger(share / (int64_t)sizeof(TageEntry), 1)};
    tage.base = g_new0(uint8_t, tage.base_entries);
    tage.tagged = g_new0(TageEntry, TABLES * tage.entries);
    return tage;
}

void tage_clear(Tage *tage)
{
    g_free(tage->base);
    g_free(tage->tagged);
}

HOT int nudged(int counter, bool up, int most)
{
    return counter + (up & (counter < most)) - (!up & (counter > 0));
}

/* A mistake takes an entry with a longer history that is of no use, or else makes all those less
 * useful. Every other time it starts one table further, so that two branches do not take turns. */
static void allocate(Tage *tage, TageEntry **entries, const unsigned *tags, int first, bool taken)
{
    first += first + 1 < TABLES && tage->mistakes++ % 2;
    for (int t = first; t < TABLES; t++) {
        if (!entries[t]->useful) {
            *entries[t] = (TageEntry){.tag = tags[t], .counter = TAKEN - !taken};
            return;
        }
    }
    for (int t = first; t < TABLES; t++)
        entries[t]->useful--;
}

HOT int longest_of(unsigned tables)
{
    return 30 - __builtin_clz(tables << 1 | 1);
}

bool tage_guess(Tage *tage, const History *history, uint64_t branch, bool taken)
{
    TageEntry *entries[TABLES];
    unsigned tags[TABLES], matches = 0;
#pragma GCC unroll 7
    for (int t = 0; t < TABLES; t++) {
        const uint64_t hash = hash_with_history(branch, history->latest[t]);
        entries[t] = &tage->tagged[t * tage->entries + entry_of_hash(hash, tage->entries)];
        tags[t] = (uint32_t)hash >> (32 - TAG_BITS);
        matches |= (unsigned)(entries[t]->tag == tags[t]) << t;
    }
    uint8_t *base = &tage->base[entry_of_hash(hash_with_history(branch, 0), tage->base_entries)];
    bool guess = *base >= BASE_TAKEN;
    if (!matches) {
        *base = (uint8_t)nudged(*base, taken, BASE_MOST);
        if (guess != taken)
            allocate(tage, entries, tags, 0, taken);
        return guess == taken;
    }

    const int longest = longest_of(matches), second = longest_of(matches ^ 1U << longest);
    TageEntry *provider = entries[longest];
    const bool own = provider->counter >= TAKEN;
    const bool other = second < 0 ? guess : entries[second]->counter >= TAKEN;
    const bool is_weak = provider->counter == TAKEN || provider->counter == TAKEN - 1;
    guess = is_weak && tage->distrust > DISTRUST_MOST / 2 ? other : own;
    if (own != other) {
        if (is_weak)
            tage->distrust = nudged(tage->distrust, other == taken, DISTRUST_MOST);
        provider->useful = nudged(provider->useful, own == taken, USEFUL_MOST);
    }
    if (is_weak && own != taken && second < 0)
        *base = (uint8_t)nudged(*base, taken, BASE_MOST);
    else if (is_weak && own != taken)
        entries[second]->counter = nudged(entries[second]->counter, taken, COUNTER_MOST);
    provider->counter = nudged(provider->counter, taken, COUNTER_MOST);
    if (guess != taken && own != taken)
        allocate(tage, entries, tags, longest + 1, taken);
    return guess == taken;
}
