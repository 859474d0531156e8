#include "toy.h"

TEST(a_trillion_iterations_are_exact)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 3, A, A);
    const Outcome *outcome = toy_run(toy, MAX_ITERATIONS, true);
    CU_ASSERT_EQUAL(outcome->statistics.cycles, 3 * MAX_ITERATIONS + 3);
    CU_ASSERT_EQUAL(outcome->statistics.resource_cycles[PORT_0], MAX_ITERATIONS / 2);
    CU_ASSERT_EQUAL(outcome->statistics.issue_histogram[1], MAX_ITERATIONS);
    CU_ASSERT_TRUE(outcome->simulated_instructions < 100);
}

TEST(steady_is_one_shortest_period)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 3, A, A);
    const Statistics *statistics = &toy_run(toy, ITERATIONS_STEADY, false)->statistics;
    CU_ASSERT_EQUAL(statistics->status, STATUS_GOOD);
    CU_ASSERT_EQUAL(statistics->iterations, 2);
    CU_ASSERT_EQUAL(statistics->cycles, 6);
    CU_ASSERT_EQUAL(statistics->resource_cycles[PORT_0], 1);
    CU_ASSERT_DOUBLE_EQUAL(statistics->rob_occupancy, 6 * 32, 0);
}

TEST(steady_is_approximate_if_the_window_is_still_filling)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 1, A, NO_REGISTER);
    toy->machine.sizes[SIZE_ROB] = MAX_SIZE;
    toy->machine.sizes[SIZE_BUFFER + ANY_PORT] = UNLIMITED;
    const Statistics *statistics = &toy_run(toy, ITERATIONS_STEADY, true)->statistics;
    CU_ASSERT_EQUAL(statistics->status, STATUS_APPROXIMATE);
    CU_ASSERT_DOUBLE_EQUAL((double)statistics->cycles / (double)statistics->iterations, 1, 0.001);
}

TEST(a_need_is_the_least_size_without_a_stall)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 4, A, NO_REGISTER);
    const int32_t need = toy_run(toy, 100, true)->needs[SIZE_REGISTER_FILE + 1];
    CU_ASSERT_EQUAL(need, 12);
    toy->machine.sizes[SIZE_REGISTER_FILE + 1] = need;
    CU_ASSERT_EQUAL(toy_run(toy, 100, true)->statistics.stalls[STALL_REGISTER_FILE], 0);
    toy->machine.sizes[SIZE_REGISTER_FILE + 1] = need - 1;
    const Outcome *outcome = toy_run(toy, 100, true);
    CU_ASSERT_TRUE(outcome->statistics.stalls[STALL_REGISTER_FILE] > 0);
    CU_ASSERT_TRUE(outcome->needs[SIZE_REGISTER_FILE + 1] > need - 1);
}

TEST(a_blind_mark_saves_the_period_in_which_the_hash_would_repeat)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 3, A, A);
    toy_add(toy, ANY_PORT, 1, B, NO_REGISTER);
    toy->machine.sizes[SIZE_ROB] = 4;
    CU_ASSERT_EQUAL(toy_run(toy, 1000, true)->simulated_instructions, 12); /* 14 without it */
}
