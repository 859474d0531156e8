#include "report/shared_points.h"

#include <math.h>

#include "analysis/curve.h"
#include "report/answers.h"
#include "report/sampling.h"

double change_between(double a, double b)
{
    return within_loss(a, b, 0) && within_loss(b, a, 0) ? 0 : b / a - 1;
}

static bool have_same_axes(const Description *a, const Description *b)
{
    int common = 0;
    for (int i = 0; i < a->axis_count; i++)
        for (int j = 0; j < b->axis_count; j++)
            common += g_str_equal(a->parameters[i], b->parameters[j]);
    return common > 0 && common == a->axis_count && common == b->axis_count;
}

typedef struct {
    const Factor *factors;
    int count;
} Axes;

static int compare_points(Axes a, int64_t in_a, Axes b, int64_t in_b)
{
    for (int f = 0; f < a.count; f++) {
        double left = factor_value(&a.factors[f], in_a), right = factor_value(&b.factors[f], in_b);
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

static int compare_within(gconstpointer a, gconstpointer b, gpointer axes)
{
    return compare_points(*(Axes *)axes, *(const int64_t *)a, *(Axes *)axes, *(const int64_t *)b);
}

static GArray *sorted_points(Axes axes)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t i = 0; i < (int64_t)axes.factors[0].point_count; i++)
        g_array_append_val(points, i);
    g_array_sort_with_data(points, compare_within, &axes);
    return points;
}

/* For each shared point, its index in A and then its index in B. */
static GArray *pair_points(Axes a, Axes b)
{
    g_autoptr(GArray) ours = sorted_points(a);
    g_autoptr(GArray) theirs = sorted_points(b);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(int64_t[SIDES]));
    for (guint i = 0, j = 0; i < ours->len && j < theirs->len;) {
        int64_t pair[SIDES] = {g_array_index(ours, int64_t, i), g_array_index(theirs, int64_t, j)};
        int order = compare_points(a, pair[SIDE_A], b, pair[SIDE_B]);
        if (order == 0)
            g_array_append_vals(pairs, pair, 1);
        i += order <= 0;
        j += order >= 0;
    }
    return pairs;
}

static bool count_wins(const Comparison *comparison, Contest *contest, const GArray *pairs,
                       double *const rows[SIDES], GError **error)
{
    for (int side = 0; side < SIDES; side++)
        if (!results_read(comparison->results[side], "cycles_per_iteration", contest->kernels[side],
                          0, comparison->studies[side]->point_count, rows[side], error))
            return false;
    const int64_t *pair = (const int64_t *)pairs->data;
    for (guint i = 0; i < pairs->len; i++, pair += SIDES) {
        double change = change_between(rows[SIDE_A][pair[SIDE_A]] / contest->work[SIDE_A],
                                       rows[SIDE_B][pair[SIDE_B]] / contest->work[SIDE_B]);
        contest->lost_count += isnan(change) && !isnan(rows[SIDE_A][pair[SIDE_A]]);
        if (isnan(change) || change == 0 || is_within_error(change, 0, contest->error))
            continue;
        Wins *wins = &contest->wins[change > 0 ? SIDE_A : SIDE_B];
        wins->count++;
        if (fabs(change) > fabs(wins->change))
            *wins = (Wins){wins->count, pair[SIDE_A], change};
    }
    return true;
}

bool compare_shared_points(Comparison *comparison, GError **error)
{
    const Description *a = comparison->studies[SIDE_A], *b = comparison->studies[SIDE_B];
    if (!have_same_axes(a, b))
        return true;
    int count = a->axis_count;
    g_autofree double *buffer = g_new(double, a->point_count + b->point_count);
    double *const rows[SIDES] = {buffer, buffer + a->point_count};
    comparison->factors = g_new0(Factor, count);
    g_autofree Factor *theirs = g_new0(Factor, count);
    g_autoptr(GArray) pairs = NULL;
    bool ok = read_point_factors(comparison->results[SIDE_A], a->parameters, count,
                                 comparison->factors, error) &&
              read_point_factors(comparison->results[SIDE_B], a->parameters, count, theirs, error);
    if (ok) {
        pairs = pair_points((Axes){comparison->factors, count}, (Axes){theirs, count});
        comparison->shared_points = pairs->len;
    }
    for (int f = 0; f < count; f++)
        factor_clear(&theirs[f]);
    for (guint i = 0; ok && pairs->len > 0 && i < comparison->contests->len; i++)
        ok = count_wins(comparison, &g_array_index(comparison->contests, Contest, i), pairs, rows,
                        error);
    return ok;
}
