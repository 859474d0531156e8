/* How full each structure of the out-of-order pipeline is, checked and changed as vectors. The fast
 * build counts in 16 bits, and the general ones in 32. */
#ifndef MCA_SWEEP_SIM_STAGES_CAPACITY_H
#define MCA_SWEEP_SIM_STAGES_CAPACITY_H

#include "sim/builds/build.h"
#include "sim/state.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#if GENERAL
typedef int32_t Fill;
#define FILLS(holder) ((holder).wide)
#define FILL_LIMIT UNLIMITED
#else
typedef int16_t Fill;
#define FILLS(holder) ((holder).narrow)
#define FILL_LIMIT NARROW_LIMIT
#endif

#ifdef __AVX2__
typedef Fill Vector __attribute__((vector_size(32), may_alias));
#else
typedef Fill Vector __attribute__((vector_size(16), may_alias));
#endif
enum { FILLS_PER_VECTOR = sizeof(Vector) / sizeof(Fill) };

HOT int vector_count(const Simulator *simulator)
{
    return ((GENERAL ? simulator->plan.structure_count : NARROW_STRUCTURES) + FILLS_PER_VECTOR -
            1) /
           FILLS_PER_VECTOR;
}

HOT const Vector *table_of(const Op *op, CapacityTable table)
{
    return (const Vector *)FILLS(*op)[table];
}

HOT Vector vector_max(Vector a, Vector b)
{
#if defined(__AVX2__) && !GENERAL
    return (Vector)_mm256_max_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__) && !GENERAL
    return (Vector)_mm_max_epi16((__m128i)a, (__m128i)b);
#else
    return (a & (a > b)) | (b & ~(a > b));
#endif
}

/* For the result of a comparison. */
HOT bool vector_any(Vector a)
{
#if defined(__AVX2__)
    return _mm256_movemask_epi8((__m256i)a);
#elif defined(__SSE2__)
    return _mm_movemask_epi8((__m128i)a);
#else
    Fill any = 0;
    for (int lane = 0; lane < FILLS_PER_VECTOR; lane++)
        any |= a[lane];
    return any;
#endif
}

/* Works out each op's CAPACITY_ROOM for the run's sizes. A demand is clamped to the size, so that
 * anything fits into an empty structure, and a structure without a demand is not checked. Only the
 * reorder buffer also clamps what is taken. A buffer of size 0 is checked through State.held. */
static inline void capacity_start(Simulator *simulator)
{
    const Plan *plan = &simulator->plan;
    _Alignas(Vector) Fill sizes[GENERAL ? MAX_STRUCTURES : NARROW_STRUCTURES] = {0};
    for (int structure = 0; structure < plan->structure_count; structure++) {
        const int32_t size = simulator->sizes[plan->size_of[structure]];
        sizes[structure] = (Fill)(size ? smaller(size, FILL_LIMIT) : FILL_LIMIT);
    }
    for (int o = 0; o < plan->op_count; o++) {
        Op *op = &plan->ops[o];
        for (int v = 0; v < vector_count(simulator); v++) {
            const Vector demand = table_of(op, CAPACITY_DEMAND)[v];
            const Vector room = vector_max(((Vector *)sizes)[v] - demand, (Vector){0});
            const Vector unchecked = (demand == 0) & (2 * (FILL_LIMIT - 1) + 1);
            ((Vector *)FILLS(*op)[CAPACITY_ROOM])[v] = vector_max(room, unchecked);
        }
        const Fill demand = FILLS(*op)[CAPACITY_DEMAND][ROB_STRUCTURE];
        const Fill entries = (Fill)(op->part->is_fused ? 0 : smaller(demand, sizes[ROB_STRUCTURE]));
        FILLS(*op)[CAPACITY_TAKEN][ROB_STRUCTURE] = entries;
        FILLS(*op)[CAPACITY_FREED_AT_RETIRE][ROB_STRUCTURE] = entries;
    }
}

/* Whether any structure lacks room. Also records how large each would have to be for the op
 * to fit unclamped. */
HOT bool capacity_is_short(Simulator *simulator, const Op *op)
{
    const Vector *used = (const Vector *)FILLS(simulator->used);
    Vector *need = (Vector *)FILLS(simulator->need);
    Vector full = {0};
    for (int v = 0; v < vector_count(simulator); v++) {
        full |= used[v] > table_of(op, CAPACITY_ROOM)[v];
        need[v] = vector_max(need[v], used[v] + table_of(op, CAPACITY_DEMAND)[v]);
    }
    return vector_any(full);
}

/* A bit for each Stall. */
HOT uint64_t failed_checks(const Simulator *simulator, const Op *op)
{
    const Plan *plan = &simulator->plan;
#if defined(__SSE2__) && !GENERAL
    const __m128i *used = (const __m128i *)simulator->used.narrow;
    const __m128i *room = (const __m128i *)op->narrow[CAPACITY_ROOM];
    const unsigned full = (unsigned)_mm_movemask_epi8(
        _mm_packs_epi16(_mm_cmpgt_epi16(used[0], room[0]), _mm_cmpgt_epi16(used[1], room[1])));
    return plan->stalls_of_set[0][full & 255] | plan->stalls_of_set[1][full >> 8];
#else
    uint64_t failed = 0;
    for (int structure = 0; structure < plan->structure_count; structure++)
        failed |=
            (uint64_t)(FILLS(simulator->used)[structure] > FILLS(*op)[CAPACITY_ROOM][structure])
            << plan->stall_of[structure];
    return failed;
#endif
}

HOT void capacity_take(Simulator *simulator, const Op *op)
{
    for (int v = 0; v < vector_count(simulator); v++)
        ((Vector *)FILLS(simulator->used))[v] += table_of(op, CAPACITY_TAKEN)[v];
}

HOT void capacity_free(Simulator *simulator, const Op *op, CapacityTable table)
{
    for (int v = 0; v < vector_count(simulator); v++)
        ((Vector *)FILLS(simulator->used))[v] -= table_of(op, table)[v];
}

HOT void capacity_note_peaks(Simulator *simulator)
{
    Vector *peak = (Vector *)FILLS(simulator->peak);
    for (int v = 0; v < vector_count(simulator); v++)
        peak[v] = vector_max(peak[v], ((const Vector *)FILLS(simulator->used))[v]);
}

HOT uint64_t capacity_hash(const Simulator *simulator, uint64_t hash)
{
    typedef uint64_t Word __attribute__((may_alias));
    const Word *used = (const Word *)FILLS(simulator->used);
    for (size_t word = 0; word < vector_count(simulator) * sizeof(Vector) / sizeof(Word); word++)
        hash = mix(hash, used[word]);
    return hash;
}

#endif
