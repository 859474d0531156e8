#include "replay/weights.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

/* With fewer windows, the fit would follow their noise, and their places alone weigh them. */
enum { LEAST_FITTED_WINDOWS = 60, MOST_ROUNDS = 8, LEAST_FREEDOM = 5 };

/* Rates go together closely, and a ridge keeps the fit from playing them off against each other. */
static const double RIDGE = 0.01;

/* A rate that the windows miss by much more than they vary is corrected only in part, since one
 * or two of them would get all the weight. */
static const double CAUTION = 4;

/* Rates are for each instruction, less their centre, in units of their spread. A window's say in
 * the fit goes with the square of its share, since those with small shares are the erratic ones. */
typedef struct {
    const DetailedWindow *windows;
    const double *shares; /* by window */
    double all_shares;
    double all_says;
    double centre[COUNTED_EVENTS];
    double scale[COUNTED_EVENTS];                  /* 0 for a rate that is left out */
    double shortfall[COUNTED_EVENTS];              /* from the whole run's */
    double factor[COUNTED_EVENTS][COUNTED_EVENTS]; /* Cholesky's, of their covariance */
} Fit;

static double rate_of(const EventCounts *events, int kind)
{
    return (double)((const int64_t *)events)[kind] / (double)events->instructions;
}

static double standard_rate(const Fit *fit, int64_t window, int kind)
{
    return (rate_of(&fit->windows[window].events, kind) - fit->centre[kind]) * fit->scale[kind];
}

static double share_of(const Fit *fit, int64_t window)
{
    return fit->shares[window] / fit->all_shares;
}

static double say_of(const Fit *fit, int64_t window)
{
    return fit->shares[window] * fit->shares[window] / fit->all_says;
}

static void standardise(Fit *fit, int64_t count, const EventCounts *whole, int kind)
{
    double mean = 0, variance = 0;
    for (int64_t w = 0; w < count; w++) {
        mean += share_of(fit, w) * rate_of(&fit->windows[w].events, kind);
        fit->centre[kind] += say_of(fit, w) * rate_of(&fit->windows[w].events, kind);
    }
    for (int64_t w = 0; w < count; w++)
        variance +=
            say_of(fit, w) * pow(rate_of(&fit->windows[w].events, kind) - fit->centre[kind], 2);
    fit->scale[kind] = variance > FLT_EPSILON * FLT_EPSILON ? 1 / sqrt(variance) : 0;
    fit->shortfall[kind] = (rate_of(whole, kind) - mean) * fit->scale[kind];
}

static Fit fit_rates(const DetailedWindow *windows, const double *shares, int64_t count,
                     const EventCounts *whole)
{
    Fit fit = {windows, .shares = shares};
    for (int64_t w = 0; w < count; w++) {
        fit.all_shares += shares[w];
        fit.all_says += shares[w] * shares[w];
    }
    for (int kind = 0; count >= LEAST_FITTED_WINDOWS && kind < COUNTED_EVENTS; kind++)
        standardise(&fit, count, whole, kind);
    for (int64_t w = 0; w < count; w++) {
        double rates[COUNTED_EVENTS];
        for (int a = 0; a < COUNTED_EVENTS; a++) {
            rates[a] = standard_rate(&fit, w, a);
            for (int b = 0; b <= a; b++)
                fit.factor[a][b] += say_of(&fit, w) * rates[a] * rates[b];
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

static double along(const Fit *fit, int64_t window, const double slopes[COUNTED_EVENTS])
{
    double sum = 0;
    for (int kind = 0; kind < COUNTED_EVENTS; kind++)
        sum += slopes[kind] * standard_rate(fit, window, kind);
    return sum;
}

static double *list_shares(const DetailedWindow *windows, int64_t count)
{
    double *shares = g_new(double, count);
    for (int64_t w = 0; w < count; w++)
        shares[w] = windows[w].share;
    return shares;
}

/* A window whose weight comes out negative is dropped, and the others are fitted again. */
void weigh_windows(DetailedWindow *windows, int64_t count, const EventCounts *whole)
{
    g_autofree double *shares = list_shares(windows, count);
    g_autofree double *weights = g_new0(double, count);
    double sum = 0;
    bool has_dropped = true;
    for (int round = 0; has_dropped && round < MOST_ROUNDS; round++) {
        Fit fit = fit_rates(windows, shares, count, whole);
        solve(&fit, fit.shortfall);
        has_dropped = false;
        sum = 0;
        for (int64_t w = 0; w < count; w++) {
            const double weight =
                share_of(&fit, w) + say_of(&fit, w) * along(&fit, w, fit.shortfall);
            has_dropped |= weight < 0;
            shares[w] = weight < 0 ? 0 : shares[w];
            sum += weights[w] = fmax(weight, 0);
        }
    }
    for (int64_t w = 0; w < count; w++)
        windows[w].weight = llround(WEIGHT_ONE * weights[w] / sum * (double)whole->instructions /
                                    (double)windows[w].events.instructions);
}

/* How much of its own residual a window hides, by drawing the fit towards itself. */
static double leverage_of(const Fit *fit, int64_t window)
{
    double rates[COUNTED_EVENTS];
    for (int kind = 0; kind < COUNTED_EVENTS; kind++)
        rates[kind] = standard_rate(fit, window, kind);
    solve(fit, rates);
    return say_of(fit, window) * along(fit, window, rates);
}

/* The variance is that of what the rates do not explain, as if each window were left out of the fit
 * in turn. Each is compared with the one before it, since the strata leave no error from slow
 * changes. */
double sampling_error(const DetailedWindow *windows, int64_t count, const EventCounts *whole,
                      const int64_t *cycles)
{
    if (count < 2)
        return NAN;
    g_autofree double *shares = list_shares(windows, count);
    const Fit fit = fit_rates(windows, shares, count, whole);
    double slopes[COUNTED_EVENTS] = {0};
    for (int64_t w = 0; w < count; w++)
        for (int kind = 0; kind < COUNTED_EVENTS; kind++)
            slopes[kind] += say_of(&fit, w) * standard_rate(&fit, w, kind) * (double)cycles[w] /
                            (double)windows[w].events.instructions;
    solve(&fit, slopes);
    double level = 0;
    for (int64_t w = 0; w < count; w++)
        level += share_of(&fit, w) * ((double)cycles[w] / (double)windows[w].events.instructions -
                                      along(&fit, w, slopes));

    double total = 0, variance = 0, squares = 0, last_residual = 0;
    for (int64_t w = 0; w < count; w++) {
        const double expected =
            (double)windows[w].events.instructions * (level + along(&fit, w, slopes));
        const double residual =
            (double)windows[w].weight * ((double)cycles[w] - expected) / (1 - leverage_of(&fit, w));
        total += (double)windows[w].weight * (double)cycles[w];
        const double part = w ? pow(residual - last_residual, 2) / 2 : 0;
        variance += part;
        squares += part * part;
        last_residual = residual;
    }
    /* Where a few windows make most of the variance, it is itself known poorly (Satterthwaite). */
    const double freedom =
        fmin(fmax(variance * variance / squares, LEAST_FREEDOM), (double)(count - 1));
    return gsl_cdf_tdist_Pinv(0.975, freedom) *
           sqrt(variance * (double)count / (double)(count - 1)) / total;
}
