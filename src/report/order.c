#include "report/order.h"

static int greater_key_first(gconstpointer a, gconstpointer b, gpointer keys)
{
    double left = ((double *)keys)[*(const int *)a], right = ((double *)keys)[*(const int *)b];
    return isnan(left) || isnan(right) ? !isnan(right) - !isnan(left)
                                       : (left < right) - (left > right);
}

/* The indices by falling key, NaN last. Equal keys keep their order. */
static int *order_by(double *keys, int count)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < count; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, greater_key_first, keys);
    return (int *)g_array_free(order, FALSE);
}

int *axes_by_effect(const Answers *answers)
{
    int count = answers->study->axis_count;
    g_autofree double *keys = g_new0(double, count);
    for (int a = 0; a < count; a++)
        if (answers->axes[a].shares)
            keys[a] = answers->axes[a].shares[answers->suite].total.value;
    return order_by(keys, count);
}

int *kernels_by_spread(const Answers *answers)
{
    bool swept = answers->study->parameter_count > 0;
    g_autofree double *keys = g_new(double, answers->suite);
    for (int k = 0; k < answers->suite; k++)
        keys[k] = answers->summaries[k].worst /
                  (swept ? answers->summaries[k].best : answers->summaries[k].divisor);
    return order_by(keys, answers->suite);
}

int *kernels_by_misses(const Answers *answers)
{
    g_autofree double *keys = g_new0(double, answers->suite);
    for (int k = 0; answers->misses && k < answers->suite; k++) {
        const MissRates *rates = &answers->misses[k];
        keys[k] = fmax(rates->mispredicts, 0);
        for (int level = 0; level < CACHE_LEVELS; level++)
            keys[k] += fmax(rates->caches[level], 0);
    }
    return order_by(keys, answers->suite);
}
