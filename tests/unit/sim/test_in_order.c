#include "toy.h"

static Toy *in_order_toy(void)
{
    Toy *toy = toy_new();
    toy->machine.in_order = true;
    return toy;
}

TEST(an_in_order_core_counts_each_cycle_of_a_register_wait)
{
    Toy *toy = in_order_toy();
    toy_add(toy, PORT_0, 4, A, NO_REGISTER);
    toy_add(toy, PORT_1, 1, B, A);
    const Statistics *statistics = &toy_trace(toy, 1)->statistics;
    CU_ASSERT_EQUAL(statistics->stalls[STALL_REGISTER_FILE], 4);
    CU_ASSERT_EQUAL(statistics->cycles, 6);
    CU_ASSERT_EQUAL(toy->trace[0].retired, 4);
}

TEST(results_are_written_back_in_order)
{
    Toy *toy = in_order_toy();
    toy_add(toy, PORT_0, 4, A, NO_REGISTER);
    Instruction *quick = toy_add(toy, PORT_1, 1, B, NO_REGISTER);
    toy_trace(toy, 1);
    CU_ASSERT_EQUAL(toy->trace[1].issued, 3);
    quick->retires_out_of_order = true;
    toy_trace(toy, 1);
    CU_ASSERT_EQUAL(toy->trace[1].issued, 0);
}

TEST(a_wait_instruction_stalls_until_its_counter_is_within_the_limit)
{
    Toy *toy = in_order_toy();
    Instruction *load = toy_add(toy, PORT_0, 7, A, NO_REGISTER);
    load->counted_by = 1 << WAIT_SCALAR;
    load->retires_out_of_order = true;
    toy_add(toy, PORT_1, 1, NO_REGISTER, NO_REGISTER)->waits = true;
    CU_ASSERT_EQUAL(toy_trace(toy, 1)->statistics.stalls[STALL_CUSTOM], 7);
}

TEST(instructions_lost_during_a_carry_keep_their_registers_through_extrapolation)
{
    Toy *toy = in_order_toy();
    toy_add(toy, PORT_0, 1, A, NO_REGISTER);
    toy_add(toy, PORT_1, 3, B, NO_REGISTER)->uops = 5;
    toy_trace(toy, 1);
    CU_ASSERT_EQUAL(toy->trace[0].retired, -1);

    const Statistics plain = toy_run(toy, 1000, false)->statistics;
    const Outcome *outcome = toy_run(toy, 1000, true);
    CU_ASSERT_TRUE(outcome->extrapolated);
    CU_ASSERT_TRUE(plain.mappings_peak[1] >= 1000);
    CU_ASSERT_EQUAL(outcome->statistics.mappings_peak[1], plain.mappings_peak[1]);
    CU_ASSERT_EQUAL(outcome->statistics.rob_peak, plain.rob_peak);
    CU_ASSERT_DOUBLE_EQUAL(outcome->statistics.rob_occupancy, plain.rob_occupancy, 0);
}

TEST(a_kernel_that_takes_no_time_has_no_steady_state)
{
    Toy *toy = in_order_toy();
    Instruction *hint = toy_add(toy, PORT_0, 0, NO_REGISTER, NO_REGISTER);
    hint->uops = hint->use_count = 0;
    CU_ASSERT_EQUAL(toy_run(toy, 1000, true)->statistics.cycles, 1);
    CU_ASSERT_EQUAL(toy_run(toy, ITERATIONS_STEADY, true)->failure, FAILURE_TAKES_NO_TIME);
}
