#include "analysis/saltelli.h"

#include <glib.h>
#include <gsl/gsl_rng.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdbool.h>

/* The bootstrap draws batches of blocks, so its cost does not grow with the design. */
enum { MOST_BATCHES = 256, REPLICATES = 200 };

/* The sums of one batch; two more for each factor follow them. */
enum { BLOCKS, SUM, SQUARES, FACTOR_SUMS };

static bool is_whole(const double *block, int factor_count)
{
    for (int i = 0; i < factor_count + 2; i++)
        if (isnan(block[i]))
            return false;
    return true;
}

static void add_block(double *sums, const double *block, int factor_count, double mean)
{
    double a = block[0] - mean, b = block[1] - mean;
    sums[BLOCKS]++;
    sums[SUM] += (a + b) / 2;
    sums[SQUARES] += (a * a + b * b) / 2;
    for (int f = 0; f < factor_count; f++) {
        double change = block[2 + f] - block[0];
        sums[FACTOR_SUMS + 2 * f] += b * change;
        sums[FACTOR_SUMS + 2 * f + 1] += change * change / 2;
    }
}

static void add_sums(double *restrict sums, const double *restrict batch, size_t width)
{
    for (size_t i = 0; i < width; i++)
        sums[i] += batch[i];
}

static double index_from(const double *sums, size_t which)
{
    double variance = sums[SQUARES] - sums[SUM] * sums[SUM] / sums[BLOCKS];
    return variance > 0 ? sums[which] / variance : 0;
}

static Estimate *estimate_for(Share *shares, size_t which)
{
    Share *share = &shares[(which - FACTOR_SUMS) / 2];
    return (which - FACTOR_SUMS) % 2 ? &share->total : &share->first_order;
}

static void bootstrap(const double *batches, size_t batch_count, size_t width, Share *shares)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_taus2);
    g_autofree double *sums = g_new0(double, REPLICATES *width);
    for (size_t r = 0; r < REPLICATES; r++)
        for (size_t i = 0; i < batch_count; i++)
            add_sums(sums + r * width, batches + gsl_rng_uniform_int(random, batch_count) * width,
                     width);
    gsl_rng_free(random);

    for (size_t which = FACTOR_SUMS; which < width; which++) {
        double replicates[REPLICATES];
        for (size_t r = 0; r < REPLICATES; r++)
            replicates[r] = index_from(sums + r * width, which);
        *estimate_for(shares, which) = estimate_within(estimate_for(shares, which)->value,
                                                       gsl_stats_sd(replicates, 1, REPLICATES));
    }
}

void saltelli_shares(const double *response, size_t block_count, int factor_count, Share *shares)
{
    size_t stride = (size_t)factor_count + 2, width = FACTOR_SUMS + 2 * (size_t)factor_count;
    size_t whole = 0;
    for (size_t i = 0; i < block_count; i++)
        whole += is_whole(response + i * stride, factor_count);
    for (int f = 0; f < factor_count; f++)
        shares[f] = plain_share(NAN, NAN);
    if (whole < 2)
        return;

    size_t batch_count = MIN(whole, MOST_BATCHES), taken = 0;
    g_autofree double *batches = g_new0(double, (batch_count + 1) * width);
    double mean = moments_of(response, block_count * stride).mean;
    for (size_t i = 0; i < block_count; i++)
        if (is_whole(response + i * stride, factor_count))
            add_block(batches + taken++ * batch_count / whole * width, response + i * stride,
                      factor_count, mean);
    double *all = batches + batch_count * width;
    for (size_t i = 0; i < batch_count; i++)
        add_sums(all, batches + i * width, width);
    for (size_t which = FACTOR_SUMS; which < width; which++)
        estimate_for(shares, which)->value = index_from(all, which);
    bootstrap(batches, batch_count, width, shares);
}
