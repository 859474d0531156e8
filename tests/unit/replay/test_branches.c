#include "model/program.h"
#include "sim/toy.h"
#include "sim/warming/branch_predictor.h"
#include "support/hash.h"

enum { KIB = 1024, TRIES = 20000, CODE = 0x400000 };

static BranchPredictor predictor_of(int64_t bytes, int64_t targets)
{
    return branch_predictor_new(&(Mechanisms){.predictor_size = bytes, .btb_size = targets});
}

/* Branches lie 16 bytes apart, and only calls and jumps that say so are indirect. */
static unsigned follow(BranchPredictor *predictor, Operation operation, int index, uint64_t target,
                       bool is_indirect)
{
    const uint64_t address = CODE + 16 * (uint64_t)index;
    const Branch branch = {address, address + 4, operation, is_indirect};
    return branch_predictor_follow(predictor, &branch, target ? target : branch.next);
}

/* The share of mistakes, after as many tries to learn, for a branch in a loop. */
static double mistakes_on(int64_t bytes, bool (*is_taken_at)(int turn, int period), int period)
{
    BranchPredictor predictor = predictor_of(bytes, UNLIMITED);
    int mistakes = 0;
    for (int turn = 0; turn < 2 * TRIES; turn++) {
        const uint64_t target = is_taken_at(turn, period) ? CODE + 8 : 0;
        mistakes += follow(&predictor, OPERATION_BRANCH, 0, target, false) && turn >= TRIES;
        follow(&predictor, OPERATION_JUMP, 1, CODE, false);
    }
    branch_predictor_clear(&predictor);
    return (double)mistakes / TRIES;
}

static bool repeats_noise(int turn, int period)
{
    return scramble((uint64_t)(turn % period) + 1) >> 40 & 1;
}

static bool stays_in_loop(int turn, int period)
{
    return turn % period != 0;
}

TEST(a_periodic_pattern_is_learnt)
{
    CU_ASSERT_DOUBLE_EQUAL(mistakes_on(8 * KIB, repeats_noise, 7), 0, 0);
    CU_ASSERT_DOUBLE_EQUAL(mistakes_on(8 * KIB, repeats_noise, 100), 0, 0.001);
}

/* A trip has two taken branches, and the longest history has 128. */
TEST(the_exit_of_a_loop_is_learnt_if_the_history_spans_the_loop)
{
    CU_ASSERT_DOUBLE_EQUAL(mistakes_on(8 * KIB, stays_in_loop, 10), 0, 0);
    CU_ASSERT_DOUBLE_EQUAL(mistakes_on(8 * KIB, stays_in_loop, 60), 0, 0);
    CU_ASSERT_DOUBLE_EQUAL(mistakes_on(8 * KIB, stays_in_loop, 200), 1.0 / 200, 0.001);
}

TEST(half_of_random_branches_are_missed)
{
    CU_ASSERT_DOUBLE_EQUAL(mistakes_on(64 * KIB, repeats_noise, 2 * TRIES), 0.5, 0.015);
    CU_ASSERT_DOUBLE_EQUAL(mistakes_on(UNLIMITED, repeats_noise, 2 * TRIES), 0, 0);
}

TEST(a_larger_predictor_learns_a_longer_pattern)
{
    CU_ASSERT_TRUE(mistakes_on(KIB / 2, repeats_noise, 2000) > 0.3);
    CU_ASSERT_TRUE(mistakes_on(64 * KIB, repeats_noise, 2000) < 0.05);
}

TEST(returns_are_right_to_the_depth_of_the_stack)
{
    BranchPredictor predictor = predictor_of(8 * KIB, UNLIMITED);
    const int depth = RETURN_STACK + 5;
    for (int call = 0; call < depth; call++)
        CU_ASSERT_EQUAL(follow(&predictor, OPERATION_CALL, call, CODE, false), 0);
    for (int call = depth - 1; call >= 0; call--)
        CU_ASSERT_EQUAL(follow(&predictor, OPERATION_RETURN, depth, CODE + 16 * call + 4, false),
                        call < 5 ? GATE_MISPREDICT : 0);
    branch_predictor_clear(&predictor);
}

static double mistakes_among_four_targets(int period)
{
    BranchPredictor predictor = predictor_of(32 * KIB, UNLIMITED);
    int mistakes = 0;
    for (int turn = 0; turn < 2 * TRIES; turn++) {
        const uint64_t target = CODE + 64 * (scramble((uint64_t)(turn % period) + 1) >> 40 & 3);
        mistakes += follow(&predictor, OPERATION_JUMP, 0, target, true) && turn >= TRIES;
    }
    branch_predictor_clear(&predictor);
    return (double)mistakes / TRIES;
}

TEST(indirect_targets_are_learnt_if_they_repeat)
{
    CU_ASSERT_DOUBLE_EQUAL(mistakes_among_four_targets(1), 0, 0);
    CU_ASSERT_DOUBLE_EQUAL(mistakes_among_four_targets(20), 0, 0);
    CU_ASSERT_DOUBLE_EQUAL(mistakes_among_four_targets(2 * TRIES), 0.75, 0.015);
}

TEST(the_target_buffer_knows_as_many_jumps_as_it_has_entries)
{
    for (int jumps = 8; jumps <= 9; jumps++) {
        BranchPredictor predictor = predictor_of(UNLIMITED, 8);
        for (int turn = 0; turn < 3 * jumps; turn++)
            CU_ASSERT_EQUAL(follow(&predictor, OPERATION_JUMP, turn % jumps, CODE, false),
                            turn < jumps || jumps > 8 ? GATE_TARGET : 0);
        branch_predictor_clear(&predictor);
    }
}

static bool give_once(void *context, Stretch *stretch)
{
    Stretch *only = context;
    *stretch = *only;
    only->path = NULL;
    return stretch->path;
}

/* From one branch's retirement to that of the next, where each leaves this gate. */
static int64_t cycles_between_branches(uint8_t gate, int64_t penalty)
{
    Toy *toy = toy_new();
    toy_add(toy, ANY_PORT, 1, NO_REGISTER, NO_REGISTER)->operation = OPERATION_BRANCH;
    toy->machine.mechanisms.predictor_size = KIB;
    toy->machine.mechanisms.mispredict_penalty = penalty;
    Program program = {0};
    toy->kernel.program = &program;
    const Path path = {.executed = (Executed[4]){0},
                       .count = 3,
                       .end = 3,
                       .dependences = &(StoreDependence){.load = END_OF_LIST}};
    const Misses misses = {.marks = (uint8_t[]){0, gate, gate, 0},
                           .waits = &(LineWait){.instruction = END_OF_LIST}};
    int64_t retired[3] = {0};
    Stretch stretch = {&path, &misses, 1, .retire_cycles = retired};
    simulator_load(toy->simulator, &toy->machine, &toy->kernel);
    simulator_run_stretches(toy->simulator, toy->machine.sizes,
                            &(RunOptions){.iterations = 1, .histogram_bins = 2},
                            &(StretchSource){.next = give_once, .context = &stretch});
    toy->kernel.program = NULL;
    return retired[2] - retired[1];
}

TEST(a_mispredict_costs_the_penalty_and_an_unknown_target_half_of_it)
{
    CU_ASSERT_EQUAL(cycles_between_branches(GATE_MISPREDICT, 15), 15);
    CU_ASSERT_EQUAL(cycles_between_branches(GATE_MISPREDICT, 1000), 1000);
    CU_ASSERT_EQUAL(cycles_between_branches(GATE_TARGET, 16), 1 + 8);
}
