#include "exegesis/pressure.h"

#include "unit.h"

enum { P0 = 1, P1, P5, P01, P015 };

static const unsigned p01[] = {P0, P1};
static const unsigned p015[] = {P0, P1, P5};
static const ModelResources model = {P015,
                                     {[P0] = {"P0", NULL, 0},
                                      [P1] = {"P1", NULL, 0},
                                      [P5] = {"P5", NULL, 0},
                                      [P01] = {"P01", p01, 2},
                                      [P015] = {"P015", p015, 3}}};

TEST(a_group_does_not_count_its_members_cycles_again)
{
    SchedulingClass description = {.cycles = {[P0] = 1, [P01] = 1, [P015] = 1}};
    PortPressure pressure = port_pressure(&model, &description);
    CU_ASSERT_EQUAL(pressure.own_cycles[P01] + pressure.own_cycles[P015], 0);
    CU_ASSERT_EQUAL(pressure.ideal[P0], 1);
    CU_ASSERT_EQUAL(pressure.ideal[P1], 0);
}

TEST(the_least_loaded_ports_fill_first)
{
    SchedulingClass description = {.cycles = {[P01] = 1, [P015] = 3}};
    PortPressure pressure = port_pressure(&model, &description);
    CU_ASSERT_EQUAL(pressure.own_cycles[P015], 2);
    for (int port = P0; port <= P5; port++)
        CU_ASSERT_EQUAL(pressure.ideal[port], 1);
}
