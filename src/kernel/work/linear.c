#include "kernel/work/linear.h"

#include <math.h>
#include <string.h>

#include "support/hash.h"

enum {
    WIDE_MASK = 1 << 20, /* one this large only cuts a value to its type */
    SIGN_SHIFT = 31      /* a shift this far leaves a sign, or ends a division by a constant */
};

Linear linear_unknown(uint64_t name, unsigned traits)
{
    return (Linear){.count = 1, .terms = {{name, 1, traits}}};
}

uint64_t linear_family(const Linear *value)
{
    uint64_t sum = 0;
    for (int i = 0; i < value->count; i++) {
        uint64_t bits;
        memcpy(&bits, &value->terms[i].factor, sizeof bits);
        sum += scramble(value->terms[i].name + scramble(bits));
    }
    return sum;
}

uint64_t linear_hash(const Linear *value)
{
    return scramble(linear_family(value) + (uint64_t)value->constant + 1);
}

uint64_t linear_roots(const Linear *value)
{
    uint64_t roots = 0;
    for (int i = 0; i < value->count; i++)
        if (value->terms[i].factor == 1 && !value->terms[i].traits)
            roots |= UINT64_C(1) << value->terms[i].name % 64;
    return roots;
}

static unsigned traits_of(const Linear *value)
{
    unsigned traits = 0;
    for (int i = 0; i < value->count; i++)
        traits |= value->terms[i].traits;
    return traits;
}

static uint64_t name_after(EffectKind kind, const Linear *left, const Linear *right)
{
    return scramble(linear_hash(left) + scramble(linear_hash(right) + kind));
}

static Linear scaled(Linear value, double factor, int64_t constant)
{
    for (int i = 0; i < value.count; i++)
        value.terms[i].factor *= factor;
    value.count = factor == 0 ? 0 : value.count;
    value.constant = constant;
    return value;
}

static Linear times(const Linear *value, int64_t factor)
{
    return scaled(*value, (double)factor, (int64_t)((uint64_t)value->constant * (uint64_t)factor));
}

static Linear sum_of(const Linear *left, const Linear *right)
{
    Linear sum = *left;
    for (int r = 0; r < right->count; r++) {
        int i = 0;
        while (i < sum.count && sum.terms[i].name != right->terms[r].name)
            i++;
        if (i == MAX_TERMS) {
            sum = linear_unknown(linear_family(left) + linear_family(right), TERM_OBSCURE);
            break;
        }
        if (i == sum.count)
            sum.terms[sum.count++] = right->terms[r];
        else if ((sum.terms[i].factor += right->terms[r].factor) == 0)
            sum.terms[i] = sum.terms[--sum.count];
    }
    sum.constant = (int64_t)((uint64_t)left->constant + (uint64_t)right->constant);
    return sum;
}

/* The value with its low bits cleared. The first rounding starts a new unknown, since what a
 * compiler rounds is the count of trips, however the source computed it. */
static Linear rounded(const Linear *value, int bits)
{
    bool is_exact = true;
    for (int i = 0; i < value->count; i++)
        is_exact &= fmod(value->terms[i].factor, ldexp(1, bits)) == 0;
    if (is_exact)
        return scaled(*value, 1, (int64_t)((uint64_t)value->constant >> bits << bits));
    uint64_t name = scramble(linear_hash(value) + bits);
    if (bits >= SIGN_SHIFT)
        return linear_unknown(name, TERM_OBSCURE);
    if (traits_of(value) & TERM_ROUNDED)
        return *value;
    bool may_be_bytes = value->count > 1 || fabs(value->terms[0].factor) > 1;
    return linear_unknown(name, TERM_ROUNDED | (may_be_bytes ? TERM_LENGTH : 0));
}

static Linear masked(const Linear *value, const Linear *mask)
{
    if (value->count == 0)
        return (Linear){.constant = value->constant & mask->constant};
    if (mask->constant >= 0 && mask->constant < WIDE_MASK)
        return linear_unknown(name_after(EFFECT_AND, value, mask), TERM_LEFT_OVER | TERM_OBSCURE);
    return rounded(value, __builtin_ctzll((uint64_t)mask->constant));
}

/* The greater of a count and 1 is a count still. That cannot be said once it is scaled, or meets a
 * constant that could be a divisor. */
static Linear mixed(EffectKind kind, const Linear *left, const Linear *right)
{
    unsigned inherited = traits_of(left) | traits_of(right);
    bool is_plain = !(inherited & (TERM_ROUNDED | TERM_OBSCURE));
    for (const Linear *input = left; input; input = input == left ? right : NULL) {
        is_plain &= input->count > 0 || input->constant <= 1 || input->constant >= WIDE_MASK;
        for (int i = 0; i < input->count; i++)
            is_plain &= fabs(input->terms[i].factor) == 1;
    }
    return linear_unknown(name_after(kind, left, right),
                          (inherited & TERM_LEFT_OVER) | (is_plain ? 0 : TERM_OBSCURE));
}

Linear linear_apply(EffectKind kind, const Linear *left, const Linear *right)
{
    if (kind == EFFECT_ADD)
        return sum_of(left, right);
    if (kind == EFFECT_SUBTRACT) {
        Linear negative = times(right, -1);
        return sum_of(left, &negative);
    }
    if (right->count > 0 && left->count == 0 && (kind == EFFECT_MULTIPLY || kind == EFFECT_AND))
        return kind == EFFECT_AND ? masked(right, left) : times(right, left->constant);
    if (right->count > 0)
        return mixed(kind, left, right);
    int bits = (int)(right->constant & 63);
    if (kind == EFFECT_MULTIPLY)
        return times(left, right->constant);
    if (kind == EFFECT_AND)
        return masked(left, right);
    if (kind == EFFECT_SHIFT_LEFT)
        return times(left, (int64_t)(UINT64_C(1) << bits));
    if (kind == EFFECT_SHIFT_RIGHT) {
        Linear whole = rounded(left, bits);
        return scaled(whole, ldexp(1, -bits), whole.constant >> bits);
    }
    if (kind == EFFECT_XOR && right->constant == -1)
        return scaled(*left, -1, ~left->constant);
    return mixed(kind, left, right);
}
