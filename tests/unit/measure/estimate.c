#include <math.h>

#include "measure/estimate.h"
#include "unit.h"

enum { GRAIN = 26, WORK = 1000, CHAIN_CYCLES = 960, CANARY_CYCLES = 500 };

static const double TICKS_PER_CYCLE = 0.7;
static const Agreement WANTED = {.count = 5, .spread = 0.01};

static float ticks_of(GRand *random, double cycles)
{
    return (float)(GRAIN * floor(cycles * TICKS_PER_CYCLE / GRAIN + g_rand_double(random)));
}

/* Work of 2 cycles, read off a coarse clock. A neighbour slows everything in a share of the frames,
 * and an interrupt falls into some runs. */
static Estimate estimate_beside_neighbour(double share)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree Frames *frames = g_new(Frames, 1);
    *frames = (Frames){WORK, CHAIN_CYCLES, .count = MAX_FRAMES};
    for (Frame *frame = frames->frames; frame < frames->frames + MAX_FRAMES; frame++) {
        const bool is_shared = g_rand_double(random) < share;
        const double slowing = is_shared ? 1.6 : 1;
        for (int i = 0; i < 2; i++) {
            const double interrupt = g_rand_double(random) < 0.02 ? 50000 : 0;
            frame->canaries[i] = ticks_of(random, CANARY_CYCLES * slowing);
            frame->runs[i] = ticks_of(random, (900 + i * 2 * WORK) * slowing + interrupt);
            frame->chains[i] = ticks_of(random, (300 + i * CHAIN_CYCLES) * (is_shared ? 1.2 : 1));
        }
    }
    return quietest_estimate(frames);
}

TEST(a_few_quiet_frames_are_enough)
{
    static const double SHARES[] = {0, 0.5, 0.96};
    for (size_t i = 0; i < G_N_ELEMENTS(SHARES); i++) {
        const Estimate estimate = estimate_beside_neighbour(SHARES[i]);
        CU_ASSERT_DOUBLE_EQUAL(estimate.cycles, 2, 0.03);
        CU_ASSERT_DOUBLE_EQUAL(estimate.canary, CANARY_CYCLES, 10);
    }
}

TEST(the_canary_shows_a_core_that_was_never_free)
{
    CU_ASSERT(estimate_beside_neighbour(1).canary > 1.25 * CANARY_CYCLES);
}

TEST(estimates_from_a_shared_core_are_left_out_however_many_agree)
{
    Estimate estimates[20];
    for (int i = 0; i < 20; i++)
        estimates[i] = i % 4 == 3 ? (Estimate){8, 505} : (Estimate){12.2, 780};
    Figure figure = combine_estimates(estimates, 20, 500, WANTED);
    CU_ASSERT(figure.cycles == 8 && figure.steadiness == STEADY);
    figure = combine_estimates(estimates, 16, 500, WANTED);
    CU_ASSERT(figure.cycles == 8 && figure.steadiness == UNSTEADY_SHARED);
    CU_ASSERT(combine_estimates(estimates, 0, 500, WANTED).steadiness != STEADY);
}

TEST(work_that_no_neighbour_slows_needs_fewer_quiet_estimates)
{
    Estimate estimates[] = {{3, 500}, {3.01, 790}, {2.99, 800}, {3.4, 700}, {3, 810}, {3, 505}};
    const Figure figure = combine_estimates(estimates, 6, 500, WANTED);
    CU_ASSERT(figure.cycles == 3 && figure.steadiness == STEADY);
    estimates[5].canary = 780;
    CU_ASSERT_EQUAL(combine_estimates(estimates, 6, 500, WANTED).steadiness, UNSTEADY_SHARED);
}

static Steadiness steadiness_of(int count, double range)
{
    g_autofree Estimate *estimates = g_new(Estimate, count);
    for (int i = 0; i < count; i++)
        estimates[i] = (Estimate){1 + range * i / (count - 1), 500};
    return combine_estimates(estimates, count, 500, WANTED).steadiness;
}

TEST(more_estimates_make_up_for_some_scatter_but_not_for_much)
{
    CU_ASSERT_EQUAL(steadiness_of(5, 0.015), STEADY);
    CU_ASSERT_EQUAL(steadiness_of(5, 0.035), UNSTEADY_SCATTERED);
    CU_ASSERT_EQUAL(steadiness_of(25, 0.035), STEADY);
    CU_ASSERT_EQUAL(steadiness_of(2000, 0.06), UNSTEADY_SCATTERED);
}

TEST(one_canary_with_a_misjudged_clock_does_not_set_the_standard)
{
    g_autoptr(GArray) canaries = g_array_new(FALSE, FALSE, sizeof(double));
    for (int i = 0; i < 64; i++)
        g_array_append_val(canaries, (double){i == 7 ? 360 : i % 10 ? 800 : 500});
    CU_ASSERT_EQUAL(lone_canary(canaries), 500);
}
