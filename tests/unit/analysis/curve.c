#include <math.h>

#include "analysis/curve.h"
#include "analysis/pareto.h"
#include "analysis/suite.h"
#include "unit.h"

TEST(a_dip_before_a_hump_is_not_the_knee)
{
    const double cycles[] = {150, 101.5, 109, 109, 102, 100};
    CU_ASSERT_EQUAL(curve_knee(cycles, 6, 100, 0.02), 4);
    CU_ASSERT_EQUAL(curve_knee(cycles, 6, 100, 0.09), 1);
    CU_ASSERT_EQUAL(curve_knee(cycles, 6, 100, 0), 5);
    CU_ASSERT_EQUAL(curve_knee(cycles, 4, 100, 0.02), NOWHERE);
    Rise rise = curve_greatest_rise(cycles, 6);
    CU_ASSERT(rise.from == 1 && rise.to == 2);
    CU_ASSERT_DOUBLE_EQUAL(rise.loss, 109 / 101.5 - 1, 1e-15);
}

TEST(a_loss_of_exactly_the_limit_is_within_it)
{
    for (int cycles = 50; cycles < 5000; cycles += 50) {
        CU_ASSERT(within_loss(cycles * 1.02 / 100, cycles / 100.0, 0.02));
        CU_ASSERT_FALSE(within_loss((cycles * 1.02 + 1) / 100, cycles / 100.0, 0.02));
    }
}

TEST(a_failed_simulation_is_never_safe_or_best)
{
    const double cycles[] = {NAN, 100, NAN, 100};
    CU_ASSERT_EQUAL(curve_knee(cycles, 4, 100, 0.02), 3);
    CU_ASSERT_EQUAL(curve_knee(cycles, 4, NAN, 0.02), NOWHERE);
    CU_ASSERT_EQUAL(curve_ceiling(cycles, 4, 100, 0.02), NOWHERE);
    CU_ASSERT_EQUAL(curve_ceiling(cycles + 1, 3, 100, 0.02), 0);
    CU_ASSERT_EQUAL(curve_best(cycles, 4), 1);
    CU_ASSERT_EQUAL(curve_best(cycles, 1), NOWHERE);
    CU_ASSERT_FALSE(curve_is_flat(cycles, 4));
    CU_ASSERT_EQUAL(curve_greatest_rise(cycles, 4).loss, 0);
}

TEST(the_suite_is_a_weighted_geometric_mean)
{
    Suite suite = suite_new(3);
    suite_add(&suite, 0, (const double[]){16, 1, 2}, 2, 1);
    suite_add(&suite, 1, (const double[]){5, 10, NAN}, 5, 2);
    suite_finish(&suite);
    CU_ASSERT_DOUBLE_EQUAL(suite.ratio[0], 2, 1e-14);
    CU_ASSERT_DOUBLE_EQUAL(suite.ratio[1], cbrt(2), 1e-14);
    CU_ASSERT(isnan(suite.ratio[2]));
    CU_ASSERT(suite.worst_kernel[0] == 0 && suite.worst_kernel[1] == 1);
    CU_ASSERT(suite.worst_ratio[0] == 8 && isnan(suite.worst_ratio[2]));
    suite_clear(&suite);
}

static bool is_beaten(const Candidate *all, size_t count, Candidate c)
{
    for (size_t i = 0; i < count; i++)
        if (all[i].cost <= c.cost && all[i].cycles <= c.cycles &&
            (all[i].cost < c.cost || all[i].cycles < c.cycles || i < c.point))
            return true;
    return false;
}

TEST(the_front_agrees_with_brute_force)
{
    enum { COUNT = 500 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) front = g_array_new(FALSE, FALSE, sizeof(Candidate));
    Candidate all[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        int cost = g_rand_int_range(random, 0, 40);
        all[i] = (Candidate){i, cost, 50 - cost + g_rand_int_range(random, 0, 20)};
        pareto_offer(front, all[i]);
    }
    pareto_offer(front, (Candidate){COUNT, -1, NAN});
    pareto_offer(front, (Candidate){COUNT, INFINITY, 1});
    guint unbeaten = 0;
    for (size_t i = 0; i < COUNT; i++)
        unbeaten += !is_beaten(all, COUNT, all[i]);
    CU_ASSERT(unbeaten > 10 && front->len == unbeaten);
    for (guint i = 0; i < front->len; i++)
        CU_ASSERT_FALSE(is_beaten(all, COUNT, g_array_index(front, Candidate, i)));
}
