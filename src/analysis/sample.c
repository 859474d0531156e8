#include "analysis/sample.h"

#include <glib.h>
#include <gsl/gsl_rng.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "analysis/tree.h"

/* Beyond this, more points change an estimate by less than the binning does. */
enum { MOST_ROWS = 1 << 17 };

typedef struct {
    const Factor *factors;
    int factor_count;
    size_t count, drawn_count;
    Observation *rows; /* responses are centred */
    uint8_t *bins;
    double variance;
    gsl_rng *random;
    Observation *drawn; /* the present bootstrap sample */
    bool *is_drawn;
    TreeNode *tree;
} Sample;

/* The lowest levels get the narrowest bins: that is where a size starts to bind. */
static uint8_t bin_of(const Factor *factor, size_t point)
{
    size_t level = factor_level(factor, point);
    if (factor->level_count <= MOST_BINS)
        return (uint8_t)level;
    size_t stretched = (size_t)(MOST_BINS * pow((double)level / (double)factor->level_count, 0.75));
    return (uint8_t)MIN(level, stretched);
}

static void take_rows(Sample *sample, const double *response, Moments all)
{
    size_t wanted = MIN(all.count, MOST_ROWS), remaining = all.count;
    sample->rows = g_new(Observation, wanted);
    sample->bins = g_malloc_n(wanted, sample->factor_count);
    for (size_t point = 0; sample->count < wanted; point++) {
        if (isnan(response[point]) || gsl_rng_uniform(sample->random) * (double)remaining-- >=
                                          (double)(wanted - sample->count))
            continue;
        uint8_t *bins = sample->bins + sample->count * sample->factor_count;
        for (int f = 0; f < sample->factor_count; f++)
            bins[f] = bin_of(&sample->factors[f], point);
        sample->rows[sample->count++] = (Observation){bins, response[point] - all.mean};
    }
}

/* The correlation ratio, adjusted for the bins' degrees of freedom. */
static double first_order_of(const Sample *sample, const Observation *rows, size_t count,
                             int factor)
{
    int bins = (int)MIN(sample->factors[factor].level_count, MOST_BINS), merged = 0;
    while ((size_t)(bins >> merged) * 4 > sample->count)
        merged++;
    double sums[MOST_BINS] = {0}, counts[MOST_BINS] = {0}, sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        int bin = rows[i].bins[factor] >> merged;
        sums[bin] += rows[i].response;
        counts[bin]++;
        sum += rows[i].response;
        squares += rows[i].response * rows[i].response;
    }
    double n = (double)count, within = squares, used = 0, all = squares - sum * sum / n;
    for (int bin = 0; bin < bins; bin++) {
        if (counts[bin] > 0) {
            within -= sums[bin] * sums[bin] / counts[bin];
            used++;
        }
    }
    return all > 0 ? 1 - (within / (n - used)) / (all / (n - 1)) : 0;
}

static void draw(Sample *sample)
{
    memset(sample->is_drawn, 0, sample->count * sizeof *sample->is_drawn);
    for (size_t i = 0; i < sample->drawn_count; i++) {
        size_t row = gsl_rng_uniform_int(sample->random, sample->count);
        sample->drawn[i] = sample->rows[row];
        sample->is_drawn[row] = true;
    }
}

/* Sets totals[f * stride] for each factor, from the rows that the tree has not seen. */
static void shuffle_totals(Sample *sample, double *totals, size_t stride)
{
    int factor_count = sample->factor_count;
    g_autofree uint8_t *bins = g_malloc(factor_count);
    size_t tested = 0, start = gsl_rng_uniform_int(sample->random, sample->count);
    for (size_t i = 0; i < sample->count && tested < MOST_SAMPLES_A_TREE / 2; i++) {
        size_t at = (start + i) % sample->count;
        if (sample->is_drawn[at])
            continue;
        const Observation *row = &sample->rows[at];
        const Observation *other =
            &sample->rows[gsl_rng_uniform_int(sample->random, sample->count)];
        double error = row->response - tree_predict(sample->tree, row->bins);
        memcpy(bins, row->bins, factor_count);
        for (int f = 0; f < factor_count; f++) {
            bins[f] = other->bins[f];
            double shuffled = row->response - tree_predict(sample->tree, bins);
            totals[f * stride] += shuffled * shuffled - error * error;
            bins[f] = row->bins[f];
        }
        tested++;
    }
    for (int f = 0; tested > 0 && f < factor_count; f++)
        totals[f * stride] /= 2 * sample->variance * (double)tested;
}

/* Each replicate has a seed of its own, so that the threads do not affect the result. */
static void replicate(Sample sample, size_t r, size_t replicates, double *firsts, double *totals)
{
    g_autofree Observation *drawn = sample.drawn = g_new(Observation, sample.drawn_count);
    sample.is_drawn = g_new(bool, sample.count);
    g_autofree TreeNode *tree = sample.tree = g_new(TreeNode, 2 * sample.drawn_count);
    sample.random = gsl_rng_alloc(gsl_rng_taus2);
    gsl_rng_set(sample.random, r + 2); /* 1 chose the rows */
    draw(&sample);
    for (int f = 0; firsts && f < sample.factor_count; f++)
        firsts[f * replicates + r] = first_order_of(&sample, drawn, sample.drawn_count, f);
    tree_grow(tree, drawn, sample.drawn_count, sample.factor_count);
    shuffle_totals(&sample, totals + r, replicates);
    g_free(sample.is_drawn);
    gsl_rng_free(sample.random);
}

static void estimate(const Sample *sample, size_t replicates, Share *shares)
{
    bool intervals = replicates >= FEWEST_REPLICATES_FOR_INTERVALS;
    g_autofree double *firsts = g_new0(double, replicates * sample->factor_count);
    g_autofree double *totals = g_new0(double, replicates * sample->factor_count);

#pragma omp parallel for schedule(dynamic) if (replicates > 1)
    for (size_t r = 0; r < replicates; r++)
        replicate(*sample, r, replicates, intervals ? firsts : NULL, totals);
    double to_all_rows = sqrt((double)sample->drawn_count / (double)sample->count);
    for (int f = 0; f < sample->factor_count; f++) {
        double first = first_order_of(sample, sample->rows, sample->count, f);
        double first_error = intervals ? gsl_stats_sd(firsts + f * replicates, 1, replicates) : NAN;
        double total = gsl_stats_mean(totals + f * replicates, 1, replicates);
        double total_error = intervals ? gsl_stats_sd(totals + f * replicates, 1, replicates) : NAN;
        shares[f].first_order = estimate_within(first, first_error * to_all_rows);
        shares[f].total = estimate_within(fmax(total, first), total_error);
    }
}

void sample_shares(const Factor *factors, int factor_count, const double *response, int replicates,
                   Share *shares)
{
    Moments all = moments_of(response, factors[0].point_count);
    if (all.count < FEWEST_SAMPLES || all.variance == 0) {
        double share = all.count < FEWEST_SAMPLES ? NAN : 0;
        for (int f = 0; f < factor_count; f++)
            shares[f] = plain_share(share, share);
        return;
    }
    Sample sample = {.factors = factors,
                     .factor_count = factor_count,
                     .variance = all.variance,
                     .random = gsl_rng_alloc(gsl_rng_taus2)};
    take_rows(&sample, response, all);
    sample.drawn_count = MIN(sample.count, MOST_SAMPLES_A_TREE);
    estimate(&sample, replicates, shares);
    g_free(sample.bins);
    g_free(sample.rows);
    gsl_rng_free(sample.random);
}
