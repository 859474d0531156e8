/* The fill of every structure of the out-of-order pipeline, checked and changed as vectors.
 * Part of out_of_order.h: lanes are 16 bits wide in its lean build, and 32 in the full one. */
#ifndef MCA_SWEEP_SIM_CAPACITY_H
#define MCA_SWEEP_SIM_CAPACITY_H

#include "sim/build.h"
#include "sim/state.h"

#ifdef __SSE2__
#include <emmintrin.h>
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

typedef Lane Vector __attribute__((vector_size(16), may_alias));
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
#if defined(__SSE2__) && !DETAILED
    return (Vector)_mm_max_epi16((__m128i)a, (__m128i)b);
#else
    return (a & (a > b)) | (b & ~(a > b));
#endif
}

HOT bool any_lane(Vector truth)
{
#ifdef __SSE2__
    return _mm_movemask_epi8((__m128i)truth) != 0;
#else
    typedef uint64_t Halves __attribute__((vector_size(16)));
    return (((Halves)truth)[0] | ((Halves)truth)[1]) != 0;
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
        const Lane entries = (Lane)smaller(LANES(*op)[LANES_DEMAND][ROB_LANE], sizes[ROB_LANE]);
        LANES(*op)[LANES_TAKEN][ROB_LANE] = entries;
        LANES(*op)[LANES_FREED_AT_RETIRE][ROB_LANE] = entries;
    }
}

/* Also records how large each structure would have to be for the instruction to fit unclamped. */
HOT bool capacity_lacks_room(Simulator *simulator, const Op *op)
{
    const Vector *used = (const Vector *)LANES(simulator->used);
    Vector *need = (Vector *)LANES(simulator->need);
    Vector full = {0};
    for (int v = 0; v < vector_count(simulator); v++) {
        need[v] = vector_max(need[v], used[v] + table_of(op, LANES_DEMAND)[v]);
        full |= used[v] > table_of(op, LANES_ROOM)[v];
    }
    return any_lane(full);
}

/* A bit for each of `count` lanes from `first` that lacks room. */
HOT uint64_t full_lanes(const Simulator *simulator, const Op *op, int first, int count)
{
#if defined(__SSE2__) && !DETAILED
    const Vector *used = (const Vector *)LANES(simulator->used);
    const Vector *room = table_of(op, LANES_ROOM);
    const uint64_t full = (uint64_t)_mm_movemask_epi8(
        _mm_packs_epi16((__m128i)(used[0] > room[0]), (__m128i)(used[1] > room[1])));
    return full >> first & (bit(count) - 1);
#else
    uint64_t full = 0;
    for (int lane = 0; lane < count; lane++)
        if (LANES(simulator->used)[first + lane] > LANES(*op)[LANES_ROOM][first + lane])
            full |= bit(lane);
    return full;
#endif
}

/* The reorder buffer, the register files and the scheduler are all asked, so a cycle can count
 * three stalls. The scheduler gives its first reason only. Returns a bit for each Stall. */
HOT unsigned capacity_stalls(const Simulator *simulator, const Op *op)
{
    const Plan *plan = &simulator->plan;
    const int buffers = plan->first_buffer_lane;
    const int queues = plan->load_queue_lane;
    const bool rob = full_lanes(simulator, op, ROB_LANE, 1);
    const bool file = full_lanes(simulator, op, FIRST_FILE_LANE, buffers - FIRST_FILE_LANE);
    const bool buffer = full_lanes(simulator, op, buffers, queues - buffers);
    const uint64_t scheduler = (uint64_t)buffer << STALL_SCHEDULER |
                               full_lanes(simulator, op, queues, 2) << STALL_LOAD_QUEUE;
    const bool held = DETAILED && op->holds & simulator->held;
    return (unsigned)((uint64_t)rob << STALL_ROB | (uint64_t)file << STALL_REGISTER_FILE |
                      (held ? bit(STALL_DISPATCH_GROUP) : lowest_bit(scheduler)));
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
    typedef uint64_t Halves __attribute__((vector_size(16), may_alias));
    for (int v = 0; v < vector_count(simulator); v++) {
        const Halves used = ((const Halves *)LANES(simulator->used))[v];
        hash = mix(mix(hash, used[0]), used[1]);
    }
    return hash;
}

#endif
