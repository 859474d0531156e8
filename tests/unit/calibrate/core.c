#include <math.h>
#include <string.h>

#include "calibrate/curves.h"
#include "simulated.h"
#include "unit.h"

TEST(a_wider_core_is_found_behind_a_borrowed_model)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake",
                   "dispatch_width=6 retire_width=8 alu_ports=5 load_ports=3 store_ports=2 "
                   "store_forward_latency=7 forward_failure_latency=21 move_elimination=0");
    calibrate_core(&host.calibration);
    CU_ASSERT_EQUAL(found(&host, "dispatch_width"), 6);
    CU_ASSERT_EQUAL(found(&host, "retire_width"), 6);
    CU_ASSERT_EQUAL(found(&host, "alu_ports"), 5);
    CU_ASSERT_EQUAL(found(&host, "load_ports"), 3);
    CU_ASSERT_EQUAL(found(&host, "store_ports"), 2);
    CU_ASSERT_EQUAL(found(&host, "store_forward_latency"), 7);
    CU_ASSERT_EQUAL(found(&host, "forward_failure_latency"), 21);
    CU_ASSERT_EQUAL(found(&host, "move_elimination"), 0);
    g_autofree char *line = line_of(&host, "load_ports");
    CU_ASSERT(
        g_pattern_match_simple("load_ports = 3 ; ?.?? loads a cycle, spread 0.5%; was 2", line));
}

TEST(a_host_that_is_like_its_model_changes_nothing)
{
    static const char *const CPUS[] = {"btver2", "x86-64", "alderlake", "znver4"};
    for (size_t i = 0; i < G_N_ELEMENTS(CPUS); i++) {
        g_auto(Simulated) host;
        simulated_init(&host, CPUS[i], "");
        calibrate_core(&host.calibration);
        const FindingCounts counts = count_findings(host.calibration.findings);
        CU_ASSERT(counts.measured >= 14);
        CU_ASSERT_EQUAL(counts.changed, 0);
    }
}

TEST(an_unsteady_value_keeps_its_default_and_says_so)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake", "store_ports=2");
    host.shared_opcode = "MOV64mr";
    calibrate_core(&host.calibration);
    g_autofree char *line = line_of(&host, "store_ports");
    CU_ASSERT(
        g_str_has_prefix(line, ";store_ports = 1 ; keeps its default, since too few timings"));
    CU_ASSERT(g_str_has_suffix(line, "spread 30.0%"));
    const Parameter ports = named_parameter(&host.calibration, "store_ports");
    CU_ASSERT_EQUAL(value_under(&host.calibration, host.calibration.settings, &ports, NULL), 1);
}

TEST(the_reorder_buffer_is_found_at_the_step)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake", "rob_size=150");
    calibrate_window(&host.calibration);
    CU_ASSERT_DOUBLE_EQUAL(found(&host, "rob_size"), 150, 4);
}

TEST(a_divider_that_is_not_pipelined_hides_the_reorder_buffer)
{
    g_auto(Simulated) host;
    simulated_init(&host, "btver2", "");
    calibrate_window(&host.calibration);
    g_autofree char *line = line_of(&host, "rob_size");
    CU_ASSERT(g_str_has_prefix(line, ";rob_size = 64 ; keeps its default, since no length"));
}

TEST(a_rate_shows_more_ports_than_it_exceeds)
{
    CU_ASSERT_EQUAL(ports_for_rate(3.27), 4);
    CU_ASSERT_EQUAL(ports_for_rate(3.1), 3);
    CU_ASSERT_EQUAL(ports_for_rate(5.65), 6);
    CU_ASSERT_EQUAL(ports_for_rate(0.5), 1);
}
