#include "replay/weights.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

/* With fewer windows, the fit would follow their noise, and they are weighted alike. */
enum { LEAST_FITTED_WINDOWS = 4 * COUNTED_EVENTS };

/* Rates go together closely, and a ridge keeps the fit from playing them off against each other. */
static const double RIDGE = 0.01;

/* A rate that the windows miss by much more than they vary is corrected only in part, since one
 * or two of them would get all the weight. */
static const double CAUTION = 4;

/* Rates are for each instruction, less their mean over the windows, in units of their spread. */
typedef struct {
    double mean[COUNTED_EVENTS];
    double scale[COUNTED_EVENTS];     /* 0 for a rate that is left out */
    double shortfall[COUNTED_EVENTS]; /* the whole run's */
    double factor[COUNTED_EVENTS]
                 [COUNTED_EVENTS]; /* Cholesky's, of their covariance with the ridge */
    int used;
    double all_shares;
} Fit;

static double rate_of(const EventCounts *events, int kind)
{
    return (double)((const int64_t *)events)[kind] / (double)events->instructions;
}

static double standard_rate(const Fit *fit, const EventCounts *events, int kind)
{
    return (rate_of(events, kind) - fit->mean[kind]) * fit->scale[kind];
}

static double share_of(const Fit *fit, const DetailedWindow *window)
{
    return window->share / fit->all_shares;
}

static Fit fit_rates(const DetailedWindow *windows, int64_t count, const EventCounts *whole)
{
    const DetailedWindow *end = windows + count;
    Fit fit = {0};
    for (const DetailedWindow *w = windows; w < end; w++)
        fit.all_shares += w->share;
    for (int kind = 0; count >= LEAST_FITTED_WINDOWS && kind < COUNTED_EVENTS; kind++) {
        double variance = 0;
        for (const DetailedWindow *w = windows; w < end; w++)
            fit.mean[kind] += share_of(&fit, w) * rate_of(&w->events, kind);
        for (const DetailedWindow *w = windows; w < end; w++)
            variance += share_of(&fit, w) * pow(rate_of(&w->events, kind) - fit.mean[kind], 2);
        fit.scale[kind] = variance > FLT_EPSILON * FLT_EPSILON ? 1 / sqrt(variance) : 0;
        fit.shortfall[kind] = standard_rate(&fit, whole, kind);
        fit.used += fit.scale[kind] > 0;
    }
    for (const DetailedWindow *w = windows; w < end; w++) {
        double rates[COUNTED_EVENTS];
        for (int a = 0; a < COUNTED_EVENTS; a++) {
            rates[a] = standard_rate(&fit, &w->events, a);
            for (int b = 0; b <= a; b++)
                fit.factor[a][b] += share_of(&fit, w) * rates[a] * rates[b];
        }
    }
    for (int kind = 0; kind < COUNTED_EVENTS; kind++)
        fit.factor[kind][kind] += RIDGE + CAUTION * pow(fit.shortfall[kind], 2);
    gsl_matrix_view matrix = gsl_matrix_view_array(fit.factor[0], COUNTED_EVENTS, COUNTED_EVENTS);
    gsl_linalg_cholesky_decomp1(&matrix.matrix);
    return fit;
}

static void solve(const Fit *fit, double values[COUNTED_EVENTS])
{
    gsl_matrix_const_view matrix =
        gsl_matrix_const_view_array(fit->factor[0], COUNTED_EVENTS, COUNTED_EVENTS);
    gsl_vector_view vector = gsl_vector_view_array(values, COUNTED_EVENTS);
    gsl_linalg_cholesky_svx(&matrix.matrix, &vector.vector);
}

static double along(const Fit *fit, const EventCounts *events, const double slopes[COUNTED_EVENTS])
{
    double sum = 0;
    for (int kind = 0; kind < COUNTED_EVENTS; kind++)
        sum += slopes[kind] * standard_rate(fit, events, kind);
    return sum;
}

void weigh_windows(DetailedWindow *windows, int64_t count, const EventCounts *whole)
{
    Fit fit = fit_rates(windows, count, whole);
    solve(&fit, fit.shortfall);
    g_autofree double *shares = g_new(double, count);
    double sum = 0;
    for (int64_t w = 0; w < count; w++)
        sum += shares[w] =
            windows[w].share * fmax(1 + along(&fit, &windows[w].events, fit.shortfall), 0);
    for (int64_t w = 0; w < count; w++)
        windows[w].weight = llround(WEIGHT_ONE * shares[w] / sum * (double)whole->instructions /
                                    (double)windows[w].events.instructions);
}

/* The variance is that of what the rates do not explain. Each window is compared with the one
 * before it, since the strata leave no error from slow changes. */
double sampling_error(const DetailedWindow *windows, int64_t count, const EventCounts *whole,
                      const int64_t *cycles)
{
    if (count < 2)
        return NAN;
    const Fit fit = fit_rates(windows, count, whole);
    double mean = 0, slopes[COUNTED_EVENTS] = {0};
    for (int64_t w = 0; w < count; w++) {
        const double part = share_of(&fit, &windows[w]) * (double)cycles[w] /
                            (double)windows[w].events.instructions;
        mean += part;
        for (int kind = 0; kind < COUNTED_EVENTS; kind++)
            slopes[kind] += part * standard_rate(&fit, &windows[w].events, kind);
    }
    solve(&fit, slopes);

    double total = 0, variance = 0, last_residual = 0;
    for (int64_t w = 0; w < count; w++) {
        const double expected = (double)windows[w].events.instructions *
                                (mean + along(&fit, &windows[w].events, slopes));
        const double residual = (double)windows[w].weight * ((double)cycles[w] - expected);
        total += (double)windows[w].weight * (double)cycles[w];
        variance += w ? pow(residual - last_residual, 2) / 2 : 0;
        last_residual = residual;
    }
    const double freedom = (double)(count - 1 - fit.used);
    return gsl_cdf_tdist_Pinv(0.975, freedom) * sqrt(variance * (double)count / freedom) / total;
}
