/* Small integer helpers for the pipelines. */
#ifndef MCA_SWEEP_SIM_BITS_H
#define MCA_SWEEP_SIM_BITS_H

#include <stdbool.h>
#include <stdint.h>

#define HOT static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* The sanitizer build checks what must always hold; the others spend no time on it. */
#ifdef MCA_SWEEP_SANITIZE
#undef NDEBUG
#include <assert.h>
#define CHECKS_INVARIANTS 1
#define INVARIANT(condition) assert(condition)
#else
#define CHECKS_INVARIANTS 0
#define INVARIANT(condition) ((void)(0 && (condition)))
#endif

/* Runs the statement that follows with `index` set to each bit of the mask in turn. */
#define FOR_EACH_BIT(index, mask)                                                                  \
    for (uint64_t index##_left = (mask), index = 0;                                                \
         index##_left && ((index) = (uint64_t)__builtin_ctzll(index##_left), 1);                   \
         index##_left &= index##_left - 1)

HOT uint64_t bit(uint64_t index)
{
    return UINT64_C(1) << index;
}

HOT uint64_t lowest_bit(uint64_t mask)
{
    return mask & -mask;
}

/* For choices that the host cannot predict, of which the compiler would make branches. */
HOT uint64_t mask_if(bool condition)
{
    return -(uint64_t)condition;
}

HOT int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

HOT int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t power_of_two_above(int64_t value)
{
    return INT64_C(2) << (63 - __builtin_clzll((uint64_t)value | 1));
}

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

HOT uint64_t mix(uint64_t hash, uint64_t value)
{
    return ((hash << 27 | hash >> 37) ^ value) * GOLDEN_RATIO;
}

#endif
