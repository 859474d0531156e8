#include <math.h>

#include "replay/weights.h"
#include "unit.h"

enum { WINDOWS = 200, STRATUM = 50, LENGTH = 4000, RUNS = 200 };

/* A run whose cycles follow from its mispredicts but for some noise, and one window of each
 * stratum.
 */
typedef struct {
    DetailedWindow windows[WINDOWS];
    int64_t cycles[WINDOWS];
    EventCounts whole;
    double true_cycles;
} Sample;

static void draw(Sample *sample, guint32 seed)
{
    GRand *random = g_rand_new_with_seed(seed);
    *sample = (Sample){0};
    for (int w = 0; w < WINDOWS; w++) {
        for (int part = 0; part < STRATUM; part++) {
            const EventCounts events = {.instructions = LENGTH,
                                        .mispredicts = g_rand_int_range(random, 0, 50 + w)};
            sample->windows[w] = (DetailedWindow){.events = events, .share = 1};
            sample->cycles[w] = 1000 + 15 * events.mispredicts + g_rand_int_range(random, 0, 600);
            add_events(&sample->whole, &events, 1);
            sample->true_cycles += (double)sample->cycles[w];
        }
    }
    g_rand_free(random);
    weigh_windows(sample->windows, WINDOWS, &sample->whole);
}

static double times(const DetailedWindow *window, int64_t count)
{
    return (double)window->weight / WEIGHT_ONE * (double)count;
}

TEST(weights_reproduce_the_totals_of_the_run)
{
    static Sample sample;
    double weighted_error = 0, plain_error = 0;
    for (guint32 seed = 0; seed < 20; seed++) {
        draw(&sample, seed);
        double instructions = 0, weighted = 0, plain = 0;
        for (const DetailedWindow *window = sample.windows; window < sample.windows + WINDOWS;
             window++) {
            instructions += times(window, window->events.instructions);
            weighted += times(window, window->events.mispredicts);
            plain += STRATUM * (double)window->events.mispredicts;
        }
        CU_ASSERT_DOUBLE_EQUAL(instructions / (double)sample.whole.instructions, 1, 1e-6);
        weighted_error += fabs(weighted - (double)sample.whole.mispredicts);
        plain_error += fabs(plain - (double)sample.whole.mispredicts);
    }
    CU_ASSERT_TRUE(weighted_error < plain_error / 10);
}

/* The noise has a deviation of 173 cycles in a mean of about 2,420, so the interval should be
 * 1.97 * 173 / 2420 / sqrt(200), which is 1%. */
TEST(the_interval_covers_the_truth_and_is_no_wider_than_it_must_be)
{
    static Sample sample;
    int covered = 0;
    double widths = 0;
    for (guint32 seed = 0; seed < RUNS; seed++) {
        draw(&sample, seed);
        double estimate = 0;
        for (int w = 0; w < WINDOWS; w++)
            estimate += times(&sample.windows[w], sample.cycles[w]);
        const double error = sampling_error(sample.windows, WINDOWS, &sample.whole, sample.cycles);
        covered += fabs(estimate - sample.true_cycles) <= error * estimate;
        widths += error;
    }
    CU_ASSERT_TRUE(covered >= RUNS * 90 / 100);
    CU_ASSERT_DOUBLE_EQUAL(widths / RUNS, 0.01, 0.001);
}
