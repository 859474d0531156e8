#include "views/tally.h"

#include "unit.h"

TEST(repeats_only_what_the_period_counted)
{
    Tally tally = {0};
    tally_add(&tally, 0, 5);
    tally_begin_period(&tally);
    tally_add(&tally, 0, 2);
    tally_add(&tally, 40, 3);
    tally_repeat_period(&tally, 1000000000000);
    tally_add(&tally, 0, 1);
    CU_ASSERT_EQUAL(tally_get(&tally, 0), 2000000000008);
    CU_ASSERT_EQUAL(tally_get(&tally, 40), 3000000000003);
    CU_ASSERT_EQUAL(tally_get(&tally, 1000), 0);
    tally_clear(&tally);
}

TEST(stops_at_the_largest_count)
{
    Tally tally = {0};
    tally_begin_period(&tally);
    tally_add(&tally, 0, INT64_MAX / 2);
    tally_repeat_period(&tally, 3);
    tally_add(&tally, 0, 1);
    CU_ASSERT_EQUAL(tally_get(&tally, 0), INT64_MAX);
    tally_clear(&tally);
}
