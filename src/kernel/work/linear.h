/* Integers as sums of unknowns. They show how far an address moves in an iteration, and how a
 * loop's bound follows from the count that the source gave. */
#ifndef MCA_SWEEP_KERNEL_WORK_LINEAR_H
#define MCA_SWEEP_KERNEL_WORK_LINEAR_H

#include "model/kernel.h"

enum { MAX_TERMS = 8 };

/* What is known of an unknown. */
typedef enum {
    TERM_ROUNDED = 1, /* it was divided or masked, as a trip count is for a wider loop */
    TERM_LENGTH = 2,  /* before that it was scaled, or such as end less start, so it may be bytes */
    TERM_LEFT_OVER = 4, /* it is the low bits of something */
    TERM_OBSCURE = 8    /* it may be a count that is already scaled */
} TermTrait;

typedef struct {
    uint64_t name;
    double factor;
    unsigned traits;
} Term;

typedef struct {
    int64_t constant;
    int count;
    Term terms[MAX_TERMS];
} Linear;

Linear linear_unknown(uint64_t name, unsigned traits);

/* For the kinds up to EFFECT_MIX. What is not linear becomes an unknown, named after its inputs. */
Linear linear_apply(EffectKind kind, const Linear *left, const Linear *right);

/* Equal for two values that differ by a constant. */
uint64_t linear_family(const Linear *value);
uint64_t linear_hash(const Linear *value);

/* A bit for each unknown that may be a pointer. Two addresses in one array share a bit. */
uint64_t linear_roots(const Linear *value);

#endif
