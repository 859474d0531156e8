/* The fill of every structure of the out-of-order pipeline, checked and changed as vectors.
 * Part of out_of_order.h: lanes are 16 bits wide in its lean build, and 32 in the full one. */
#ifndef MCA_SWEEP_SIM_CAPACITY_H
#define MCA_SWEEP_SIM_CAPACITY_H

#include "sim/build.h"
#include "sim/state.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#if DETAILED
typedef int32_t Lane;
#define LANES(holder) ((holder).wide)
#define LANE_LIMIT UNLIMITED
#else
typedef int16_t Lane;
#define LANES(holder) ((holder).narrow)
#define LANE_LIMIT NARROW_LIMIT
#endif

#ifdef __AVX2__
typedef Lane Vector __attribute__((vector_size(32), may_alias));
#else
typedef Lane Vector __attribute__((vector_size(16), may_alias));
#endif
enum { LANES_PER_VECTOR = sizeof(Vector) / sizeof(Lane) };

HOT int vector_count(const Simulator *simulator)
{
    return ((DETAILED ? simulator->plan.lane_count : NARROW_LANES) + LANES_PER_VECTOR - 1) /
           LANES_PER_VECTOR;
}

HOT const Vector *table_of(const Op *op, LaneTable table)
{
    return (const Vector *)LANES(*op)[table];
}

HOT Vector vector_max(Vector a, Vector b)
{
#if defined(__AVX2__) && !DETAILED
    return (Vector)_mm256_max_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__) && !DETAILED
    return (Vector)_mm_max_epi16((__m128i)a, (__m128i)b);
#else
    return (a & (a > b)) | (b & ~(a > b));
#endif
}

/* A bit for each narrow lane; in the full build, only whether there is any. */
typedef unsigned LaneSet;

HOT LaneSet lanes_above(const Simulator *simulator, const Vector *a, const Vector *b)
{
#if defined(__AVX2__) && !DETAILED
    (void)simulator;
    const __m256i above = (__m256i)(a[0] > b[0]);
    return (LaneSet)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128(above), _mm256_extracti128_si256(above, 1)));
#elif defined(__SSE2__) && !DETAILED
    (void)simulator;
    return (LaneSet)_mm_movemask_epi8(
        _mm_packs_epi16((__m128i)(a[0] > b[0]), (__m128i)(a[1] > b[1])));
#else
    LaneSet set = 0;
    for (int lane = 0; lane < vector_count(simulator) * LANES_PER_VECTOR; lane++)
        set |= (LaneSet)(((const Lane *)a)[lane] > ((const Lane *)b)[lane])
               << (DETAILED ? 0 : lane);
    return set;
#endif
}

/* A demand is clamped to the size, so that anything fits into an empty structure, and a structure
 * without a demand is not checked. Only the reorder buffer also clamps what is taken. A buffer of
 * size 0 has a rule of its own. */
static inline void capacity_start(Simulator *simulator)
{
    const Plan *plan = &simulator->plan;
    _Alignas(Vector) Lane sizes[DETAILED ? MAX_LANES : NARROW_LANES] = {0};
    for (int lane = 0; lane < plan->lane_count; lane++) {
        const int32_t size = simulator->sizes[plan->lane_size[lane]];
        sizes[lane] = (Lane)(size ? smaller(size, LANE_LIMIT) : LANE_LIMIT);
    }
    for (int o = 0; o < plan->op_count; o++) {
        Op *op = &plan->ops[o];
        for (int v = 0; v < vector_count(simulator); v++) {
            const Vector demand = table_of(op, LANES_DEMAND)[v];
            const Vector room = vector_max(((Vector *)sizes)[v] - demand, (Vector){0});
            const Vector unchecked = (demand == 0) & (2 * (LANE_LIMIT - 1) + 1);
            ((Vector *)LANES(*op)[LANES_ROOM])[v] = vector_max(room, unchecked);
        }
        op->shapes_slots = op->begins_group || op->ends_group || op->uops > simulator->width;
        const Lane entries = (Lane)smaller(LANES(*op)[LANES_DEMAND][ROB_LANE], sizes[ROB_LANE]);
        LANES(*op)[LANES_TAKEN][ROB_LANE] = entries;
        LANES(*op)[LANES_FREED_AT_RETIRE][ROB_LANE] = entries;
    }
}

/* The structures that lack room. Also records how large each would have to be for the instruction
 * to fit unclamped. */
HOT LaneSet capacity_check(Simulator *simulator, const Op *op)
{
    const Vector *used = (const Vector *)LANES(simulator->used);
    Vector *need = (Vector *)LANES(simulator->need);
    const LaneSet full = lanes_above(simulator, used, table_of(op, LANES_ROOM));
    for (int v = 0; v < vector_count(simulator); v++)
        need[v] = vector_max(need[v], used[v] + table_of(op, LANES_DEMAND)[v]);
    return full;
}

/* A bit for each Stall. */
HOT uint64_t failed_checks(const Simulator *simulator, const Op *op, LaneSet full)
{
    const Plan *plan = &simulator->plan;
    if (!DETAILED)
        return plan->checks_of_lanes[0][full & 255] | plan->checks_of_lanes[1][full >> 8];
    uint64_t failed = 0;
    for (int lane = 0; lane < plan->lane_count; lane++)
        failed |= (uint64_t)(LANES(simulator->used)[lane] > LANES(*op)[LANES_ROOM][lane])
                  << plan->lane_check[lane];
    return failed;
}

HOT void capacity_take(Simulator *simulator, const Op *op)
{
    for (int v = 0; v < vector_count(simulator); v++)
        ((Vector *)LANES(simulator->used))[v] += table_of(op, LANES_TAKEN)[v];
}

HOT void capacity_free(Simulator *simulator, const Op *op, LaneTable table)
{
    for (int v = 0; v < vector_count(simulator); v++)
        ((Vector *)LANES(simulator->used))[v] -= table_of(op, table)[v];
}

HOT void capacity_note_peaks(Simulator *simulator)
{
    Vector *peak = (Vector *)LANES(simulator->peak);
    for (int v = 0; v < vector_count(simulator); v++)
        peak[v] = vector_max(peak[v], ((const Vector *)LANES(simulator->used))[v]);
}

HOT uint64_t capacity_hash(const Simulator *simulator, uint64_t hash)
{
    typedef uint64_t Word __attribute__((may_alias));
    const Word *used = (const Word *)LANES(simulator->used);
    for (size_t word = 0; word < vector_count(simulator) * sizeof(Vector) / sizeof(Word); word++)
        hash = mix(hash, used[word]);
    return hash;
}

#endif
