#include <glib.h>
#include <gsl/gsl_qrng.h>
#include <math.h>

#include "analysis/grid.h"
#include "analysis/saltelli.h"
#include "analysis/sample.h"
#include "unit.h"

enum { MOST_FACTORS = 6 };

/* A function on the unit cube whose indices are known in closed form. */
typedef struct {
    int factor_count;
    double (*at)(const double *x);
    double first_order[MOST_FACTORS], total[MOST_FACTORS];
} Known;

static double ishigami_at(const double *x)
{
    double a = G_PI * (2 * x[0] - 1), b = G_PI * (2 * x[1] - 1), c = G_PI * (2 * x[2] - 1);
    return sin(a) + 7 * pow(sin(b), 2) + 0.1 * pow(c, 4) * sin(a);
}

static const Known ishigami = {3, ishigami_at, {0.3139, 0.4424, 0}, {0.5576, 0.4424, 0.2437}};
static const double g_weights[MOST_FACTORS] = {0, 1, 4.5, 9, 99, 99};

static double sobol_g_at(const double *x)
{
    double product = 1;
    for (int i = 0; i < MOST_FACTORS; i++)
        product *= (fabs(4 * x[i] - 2) + g_weights[i]) / (1 + g_weights[i]);
    return product;
}

static Known sobol_g(void)
{
    Known known = {.factor_count = MOST_FACTORS, .at = sobol_g_at};
    double parts[MOST_FACTORS], product = 1;
    for (int i = 0; i < MOST_FACTORS; i++) {
        parts[i] = 1 / (3 * pow(1 + g_weights[i], 2));
        product *= 1 + parts[i];
    }
    for (int i = 0; i < MOST_FACTORS; i++) {
        known.first_order[i] = parts[i] / (product - 1);
        known.total[i] = known.first_order[i] * product / (1 + parts[i]);
    }
    return known;
}

static void expect(const Known *known, const Share *shares, double first, double total)
{
    for (int f = 0; f < known->factor_count; f++) {
        CU_ASSERT_DOUBLE_EQUAL(shares[f].first_order.value, known->first_order[f], first);
        CU_ASSERT_DOUBLE_EQUAL(shares[f].total.value, known->total[f], total);
    }
}

/* Draws from `random`, or from Sobol's sequence if that is NULL. */
static void run_saltelli(const Known *known, size_t blocks, GRand *random, Share *shares)
{
    int count = known->factor_count;
    g_autofree double *response = g_new(double, blocks *(count + 2));
    gsl_qrng *sequence = gsl_qrng_alloc(gsl_qrng_sobol, 2 * count);
    double *next = response, x[2 * MOST_FACTORS];
    for (size_t i = 0; i < blocks; i++) {
        gsl_qrng_get(sequence, x);
        for (int f = 0; random && f < 2 * count; f++)
            x[f] = g_rand_double(random);
        *next++ = known->at(x);
        *next++ = known->at(x + count);
        for (int f = 0; f < count; f++) {
            double kept = x[f];
            x[f] = x[count + f];
            *next++ = known->at(x);
            x[f] = kept;
        }
    }
    response[1] = NAN;
    saltelli_shares(response, blocks, count, shares);
    gsl_qrng_free(sequence);
}

TEST(saltelli_finds_the_known_indices)
{
    Share shares[MOST_FACTORS];
    run_saltelli(&ishigami, 8192, NULL, shares);
    expect(&ishigami, shares, 0.01, 0.01);
    Known g = sobol_g();
    run_saltelli(&g, 8192, NULL, shares);
    expect(&g, shares, 0.01, 0.01);
}

TEST(bootstrap_intervals_hold_the_truth_95_times_in_100)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int held = 0;
    for (int trial = 0; trial < 100; trial++) {
        Share shares[3];
        run_saltelli(&ishigami, 512, random, shares);
        for (int f = 0; f < 3; f++)
            held += shares[f].total.low <= ishigami.total[f] &&
                    ishigami.total[f] <= shares[f].total.high;
    }
    CU_ASSERT(held >= 270 && held <= 296);
}

static void run_sample(const Known *known, Share *shares)
{
    enum { POINTS = 4096 };
    static double columns[MOST_FACTORS][POINTS], response[POINTS];
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < POINTS; i++) {
        double x[MOST_FACTORS];
        for (int f = 0; f < known->factor_count; f++)
            x[f] = columns[f][i] = g_rand_double(random);
        response[i] = i % 100 ? known->at(x) : NAN;
    }
    Factor factors[MOST_FACTORS];
    for (int f = 0; f < known->factor_count; f++)
        factors[f] = factor_from_values(columns[f], POINTS);
    sample_shares(factors, known->factor_count, response, FULL_REPLICATES, shares);
    for (int f = 0; f < known->factor_count; f++) {
        CU_ASSERT(shares[f].total.low <= known->total[f] + 0.01);
        CU_ASSERT(shares[f].total.high >= known->total[f] - 0.01);
        factor_clear(&factors[f]);
    }
}

TEST(a_plain_sample_comes_near_the_known_indices)
{
    Share shares[MOST_FACTORS];
    run_sample(&ishigami, shares);
    expect(&ishigami, shares, 0.03, 0.05);
    Known g = sobol_g();
    run_sample(&g, shares);
    expect(&g, shares, 0.03, 0.05);
}

/* 2a + b + 3ac on a, b, c = -1 or 1 has the variance 4 + 1 + 9. The level a = 9 only fails. */
static void expect_polynomial(int stride)
{
    enum { POINTS = 12 };
    double columns[3][POINTS], response[POINTS], pairs[9];
    for (int i = 0; i < POINTS; i++) {
        int cell = i * stride % POINTS;
        double a = cell < 4 ? -1 : cell < 8 ? 1 : 9, b = cell & 2 ? 1 : -1, c = cell & 1 ? 1 : -1;
        columns[0][i] = a;
        columns[1][i] = b;
        columns[2][i] = c > 0 ? INFINITY : c;
        response[i] = a == 9 ? NAN : 1000 + 2 * a + b + 3 * a * c;
    }
    Factor factors[3];
    for (int f = 0; f < 3; f++)
        factors[f] = factor_from_values(columns[f], POINTS);
    Grid *grid = grid_new(factors, 3);
    Share shares[3];
    CU_ASSERT(grid_is_full(grid));
    grid_shares(grid, response, shares, pairs);
    Known known = {3, NULL, {4 / 14.0, 1 / 14.0, 0}, {13 / 14.0, 1 / 14.0, 9 / 14.0}};
    expect(&known, shares, 1e-12, 1e-12);
    CU_ASSERT(pairs[1] == 0 && pairs[5] == 0);
    CU_ASSERT_DOUBLE_EQUAL(pairs[2], 9 / 14.0, 1e-12);

    for (int i = 0; i < POINTS; i++)
        response[i] = 0.1;
    grid_shares(grid, response, shares, NULL);
    CU_ASSERT(shares[0].first_order.value == 0 && shares[0].total.value == 0);
    grid_free(grid);
    for (int f = 0; f < 3; f++)
        factor_clear(&factors[f]);
}

TEST(grid_shares_are_exact_in_any_order_of_points)
{
    expect_polynomial(1);
    expect_polynomial(5);
}

TEST(a_filter_gives_an_idle_parameter_no_total_share)
{
    const double a[] = {1, 2, 2}, b[] = {1, 1, 2};
    Factor factors[] = {factor_from_values(a, 3), factor_from_values(b, 3)};
    Grid *grid = grid_new(factors, 2);
    Share shares[2];
    grid_shares(grid, a, shares, NULL);
    CU_ASSERT_FALSE(grid_is_full(grid));
    CU_ASSERT_DOUBLE_EQUAL(shares[0].total.value, 0.75, 1e-12);
    CU_ASSERT_EQUAL(shares[1].total.value, 0);
    grid_free(grid);
    factor_clear(&factors[0]);
    factor_clear(&factors[1]);
}

TEST(lines_share_the_sum_of_their_variances)
{
    Share shares[4];
    one_at_a_time_shares((const double[]){1, 3, 0, NAN, 4, 7, 7, NAN},
                         (const size_t[]){0, 2, 5, 7, 8}, 4, shares);
    CU_ASSERT_DOUBLE_EQUAL(shares[0].first_order.value, 0.2, 1e-15);
    CU_ASSERT_DOUBLE_EQUAL(shares[1].first_order.value, 0.8, 1e-15);
    CU_ASSERT_EQUAL(shares[2].first_order.value, 0);
    CU_ASSERT(isnan(shares[3].first_order.value));
}
