#include "toy.h"

TEST(a_group_hands_out_its_members_in_turn_from_the_last)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 1, A, A);
    CU_ASSERT_EQUAL(toy_trace(toy, 5)->statistics.resource_cycles[PORT_1], 3);
    for (int i = 0; i < 5; i++)
        CU_ASSERT_EQUAL(toy->trace[i].port, i % 2 ? PORT_0 : PORT_1);
}

TEST(an_instruction_with_more_users_overtakes_an_older_one)
{
    Toy *toy = toy_new();
    toy->machine.sizes[SIZE_DISPATCH_WIDTH] = 4;
    toy_add(toy, PORT_0, 1, A, NO_REGISTER);
    toy_add(toy, PORT_0, 1, B, NO_REGISTER);
    toy_add(toy, PORT_1, 1, NO_REGISTER, B);
    toy_trace(toy, 1);
    CU_ASSERT_EQUAL(toy->trace[0].issued, 1);
    toy_add(toy, PORT_1, 1, NO_REGISTER, B);
    toy_trace(toy, 1);
    CU_ASSERT_EQUAL(toy->trace[0].issued, 2);
}

TEST(a_reserved_group_blocks_its_users_and_holds_no_unit)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 1, A, NO_REGISTER)->groups = 1 << ANY_PORT;
    toy->uses[0] = (ResourceUse){.resource = ANY_PORT, .cycles = 4, .units = 2, .reserved = true};
    toy_add(toy, PORT_0, 1, B, NO_REGISTER);
    CU_ASSERT_EQUAL(toy_trace(toy, 2)->statistics.resource_cycles[PORT_1], 0);
    CU_ASSERT_EQUAL(toy->trace[1].issued, 1);
    CU_ASSERT_EQUAL(toy->trace[2].issued, 5);
}

TEST(an_instruction_that_needs_more_members_than_exist_never_issues)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 1, A, NO_REGISTER);
    toy_add(toy, ANY_PORT, 1, B, NO_REGISTER);
    toy->uses[1].units = 3;
    const Outcome *outcome = toy_run(toy, 100, true);
    CU_ASSERT_EQUAL(outcome->failure, FAILURE_NEVER_ISSUES);
    CU_ASSERT_EQUAL(outcome->failed_instruction, 1);
}

TEST(immediate_issue_to_a_busy_unit_is_invalid)
{
    Toy *toy = toy_new();
    toy_add(toy, PORT_0, 1, A, NO_REGISTER)->issues_immediately = true;
    const Outcome *outcome = toy_run(toy, 2, true);
    CU_ASSERT_EQUAL(outcome->failure, FAILURE_BUSY_UNIT_TAKEN);
    CU_ASSERT_EQUAL(outcome->statistics.status, STATUS_INVALID);
}

TEST(a_store_follows_the_issue_of_a_load_or_with_aliasing_its_completion)
{
    Toy *toy = toy_new();
    toy->machine.sizes[SIZE_DISPATCH_WIDTH] = 4;
    toy_add(toy, PORT_0, 4, A, NO_REGISTER);
    toy_add(toy, PORT_0, 3, B, A)->may_load = true;
    toy_add(toy, PORT_1, 1, NO_REGISTER, NO_REGISTER)->may_store = true;
    toy_trace(toy, 1);
    CU_ASSERT_EQUAL(toy->trace[2].issued, 5);
    toy->machine.noalias = false;
    toy_trace(toy, 1);
    CU_ASSERT_EQUAL(toy->trace[2].issued, 8);
}

TEST(a_load_waits_for_a_barrier_to_complete)
{
    Toy *toy = toy_new();
    Instruction *barrier = toy_add(toy, PORT_0, 5, NO_REGISTER, NO_REGISTER);
    barrier->may_load = barrier->load_barrier = true;
    toy_add(toy, PORT_1, 1, A, NO_REGISTER)->may_load = true;
    toy_trace(toy, 1);
    CU_ASSERT_EQUAL(toy->trace[1].issued, 6);
}
