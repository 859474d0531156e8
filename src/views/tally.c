#include "views/tally.h"

#include <glib.h>
#include <string.h>

void tally_clear(Tally *tally)
{
    g_free(tally->counters);
    *tally = (Tally){0};
}

int64_t saturating_sum(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

void tally_add(Tally *tally, size_t slot, int64_t amount)
{
    if (slot >= tally->size) {
        size_t size = MAX(slot + 1, 2 * tally->size);
        tally->counters = g_renew(Counter, tally->counters, size);
        memset(tally->counters + tally->size, 0, (size - tally->size) * sizeof(Counter));
        tally->size = size;
    }
    tally->counters[slot].value = saturating_sum(tally->counters[slot].value, amount);
}

int64_t tally_get(const Tally *tally, size_t slot)
{
    return slot < tally->size ? tally->counters[slot].value : 0;
}

void tally_begin_period(Tally *tally)
{
    for (size_t slot = 0; slot < tally->size; slot++)
        tally->counters[slot].before_period = tally->counters[slot].value;
}

void tally_repeat_period(Tally *tally, int64_t times)
{
    for (size_t slot = 0; slot < tally->size; slot++) {
        Counter *counter = &tally->counters[slot];
        int64_t skipped;
        if (__builtin_mul_overflow(counter->value - counter->before_period, times, &skipped))
            skipped = INT64_MAX;
        counter->value = saturating_sum(counter->value, skipped);
    }
}
