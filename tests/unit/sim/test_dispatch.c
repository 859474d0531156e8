#include "toy.h"

TEST(an_instruction_issues_after_dispatch_and_retires_after_completion)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 3, A, NO_REGISTER);
    CU_ASSERT_EQUAL(toy_trace(toy, 1)->statistics.cycles, 6);
    CU_ASSERT_EQUAL(toy->trace[0].dispatched, 0);
    CU_ASSERT_EQUAL(toy->trace[0].issued, 1);
    CU_ASSERT_EQUAL(toy->trace[0].executed, 4);
    CU_ASSERT_EQUAL(toy->trace[0].retired, 5);
}

TEST(a_wide_instruction_pays_for_its_slots_later)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 1, A, NO_REGISTER)->uops = 5;
    toy_add(toy, PORT_1, 1, B, NO_REGISTER);
    const Statistics *statistics = &toy_trace(toy, 1)->statistics;
    CU_ASSERT_EQUAL(toy->trace[0].issued, 1);
    CU_ASSERT_EQUAL(toy->trace[1].dispatched, 2);
    CU_ASSERT_EQUAL(statistics->dispatch_histogram[2], 3);
}

TEST(groups_begin_and_end_cycles_without_a_stall)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 1, A, NO_REGISTER)->ends_group = true;
    toy_add(toy, ANY_PORT, 1, B, NO_REGISTER);
    toy_add(toy, ANY_PORT, 1, C, NO_REGISTER)->begins_group = true;
    CU_ASSERT_EQUAL(toy_trace(toy, 1)->statistics.stalls[STALL_DISPATCH_GROUP], 0);
    CU_ASSERT_EQUAL(toy->trace[1].dispatched, 1);
    CU_ASSERT_EQUAL(toy->trace[2].dispatched, 2);
}

TEST(one_cycle_can_count_three_stalls_but_one_of_the_scheduler)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 3, A, NO_REGISTER)->may_load = true;
    toy->machine.sizes[SIZE_ROB] = 1;
    toy->machine.sizes[SIZE_REGISTER_FILE + 1] = 1;
    toy->machine.sizes[SIZE_BUFFER + ANY_PORT] = 1;
    toy->machine.sizes[SIZE_LOAD_QUEUE] = 1;
    const int64_t *stalls = toy_run(toy, 2, false)->statistics.stalls;
    CU_ASSERT_EQUAL(stalls[STALL_ROB], 5);
    CU_ASSERT_EQUAL(stalls[STALL_REGISTER_FILE], 5);
    CU_ASSERT_EQUAL(stalls[STALL_SCHEDULER], 1);
    CU_ASSERT_EQUAL(stalls[STALL_LOAD_QUEUE], 4);
}

TEST(decoders_limit_the_micro_op_queue)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 1, A, NO_REGISTER);
    CU_ASSERT_EQUAL(toy_run(toy, 10, false)->statistics.cycles, 8);
    toy->machine.sizes[SIZE_UOP_QUEUE] = 4;
    toy->machine.sizes[SIZE_DECODER_THROUGHPUT] = 1;
    CU_ASSERT_EQUAL(toy_run(toy, 10, false)->statistics.cycles, 13);
}

TEST(the_retire_width_counts_instructions)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 1, A, NO_REGISTER);
    toy->machine.sizes[SIZE_RETIRE_WIDTH] = 1;
    CU_ASSERT_EQUAL(toy_run(toy, 10, false)->statistics.retire_histogram[1], 10);
}

TEST(a_buffer_of_size_0_that_is_never_released_is_reported_as_stuck)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 1, A, NO_REGISTER)->buffers = 0;
    toy_add(toy, PORT_0, 1, B, NO_REGISTER);
    toy->machine.sizes[SIZE_BUFFER + ANY_PORT] = 0;
    const Outcome *outcome = toy_run(toy, 2, true);
    CU_ASSERT_EQUAL(outcome->statistics.status, STATUS_STUCK);
    CU_ASSERT_EQUAL(outcome->failure, FAILURE_NEVER_DISPATCHES);
    CU_ASSERT_EQUAL(outcome->failed_instruction, 1);
    CU_ASSERT_EQUAL(outcome->statistics.cycles, 0);
}

TEST(counts_beyond_16_bits_stay_exact)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 100, A, A);
    toy->machine.sizes[SIZE_ROB] = 40000;
    toy->machine.sizes[SIZE_BUFFER + ANY_PORT] = UNLIMITED;
    const Statistics *statistics = &toy_run(toy, 50000, false)->statistics;
    CU_ASSERT_EQUAL(statistics->cycles, 5000003);
    CU_ASSERT_EQUAL(statistics->mappings_peak[1], 40000);
}
