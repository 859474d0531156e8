/* The path that the program has taken, as today's cores keep it: only taken branches enter it. */
#ifndef MCA_SWEEP_SIM_WARMING_HISTORY_H
#define MCA_SWEEP_SIM_WARMING_HISTORY_H

#include "sim/bits.h"

enum { HISTORY_LENGTHS = 7, HISTORY_RING = 256 };

/* A rolling hash of all taken branches. That of the latest few is the difference of two of them. */
typedef struct {
    uint64_t rolling[HISTORY_RING];
    uint64_t count;
    uint64_t latest[HISTORY_LENGTHS]; /* hashes of the last 2, 4, 8 and so on up to 128 */
} History;

HOT void history_add(History *history, uint64_t branch, uint64_t target)
{
    const uint64_t rolling =
        history->rolling[history->count % HISTORY_RING] * GOLDEN_RATIO + (branch ^ target << 21);
    history->rolling[++history->count % HISTORY_RING] = rolling;
    uint64_t power = GOLDEN_RATIO;
#pragma GCC unroll 7
    for (int i = 0; i < HISTORY_LENGTHS; i++) {
        power *= power;
        history->latest[i] =
            rolling - power * history->rolling[(history->count - bit(i + 1)) % HISTORY_RING];
    }
}

/* The upper half picks an entry, and the bits below it make a tag. */
HOT uint64_t hash_with_history(uint64_t branch, uint64_t history)
{
    const uint64_t sum = history + branch * UINT64_C(0xd6e8feb86659fd93);
    return (sum ^ sum >> 32) * GOLDEN_RATIO;
}

HOT uint64_t entry_of_hash(uint64_t hash, uint64_t entries)
{
    return (hash >> 32) * entries >> 32;
}

#endif
