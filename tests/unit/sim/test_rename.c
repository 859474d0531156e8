#include "toy.h"

TEST(a_read_advance_shortens_the_wait)
{
    static const ReadAdvance advance = {.cycles = 2};
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 5, A, A);
    CU_ASSERT_EQUAL(toy_run(toy, 3, false)->statistics.cycles, 18);
    toy->reads[0].advances = &advance;
    toy->reads[0].advance_count = 1;
    CU_ASSERT_EQUAL(toy_run(toy, 3, false)->statistics.cycles, 14);
}

TEST(a_negative_read_advance_reaches_a_retired_writer)
{
    static const ReadAdvance advance = {.cycles = -6};
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 1, A, NO_REGISTER);
    toy_add(toy, PORT_1, 1, B, A);
    toy->reads[1].advances = &advance;
    toy->reads[1].advance_count = 1;
    toy->machine.sizes[SIZE_ROB] = 1;
    toy_trace(toy, 1);
    CU_ASSERT_EQUAL(toy->trace[1].dispatched, 3);
    CU_ASSERT_EQUAL(toy->trace[1].issued, 8);
}

TEST(a_partial_write_waits_for_the_old_value_and_takes_no_register)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 6, A, NO_REGISTER);
    toy_add(toy, PORT_1, 3, LOW_A, NO_REGISTER);
    CU_ASSERT_EQUAL(toy_trace(toy, 1)->statistics.mappings_created[1], 1);
    CU_ASSERT_EQUAL(toy->trace[1].issued, 5);
}

TEST(an_alias_names_a_register_and_not_a_value)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 1, B, A)->optimizable_move = true;
    toy_add(toy, PORT_0, 9, A, NO_REGISTER);
    toy_add(toy, PORT_1, 1, C, B);
    toy_trace(toy, 1);
    CU_ASSERT_TRUE(toy->trace[0].eliminated);
    CU_ASSERT_EQUAL(toy->trace[0].executed, 0);
    CU_ASSERT_EQUAL(toy->trace[2].issued, 10);
}

TEST(the_move_budget_is_for_one_cycle)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 1, B, A)->optimizable_move = true;
    toy->machine.files[1].moves_per_cycle = 1;
    CU_ASSERT_EQUAL(toy_trace(toy, 4)->statistics.mappings_created[1], 2);
    for (int i = 0; i < 4; i++)
        CU_ASSERT_EQUAL(toy->trace[i].eliminated, i % 2 == 0);
}

TEST(a_file_may_eliminate_only_moves_of_zero)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 1, B, A)->optimizable_move = true;
    toy_add(toy, PORT_1, 1, A, NO_REGISTER);
    toy->writes[1].writes_zero = true;
    toy->machine.files[1].eliminates_only_zero_moves = true;
    toy_trace(toy, 2);
    CU_ASSERT_FALSE(toy->trace[0].eliminated);
    CU_ASSERT_TRUE(toy->trace[2].eliminated);
}
