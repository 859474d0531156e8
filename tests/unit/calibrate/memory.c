#include <math.h>

#include "calibrate/curves.h"
#include "calibrate/memory.h"
#include "simulated.h"
#include "unit.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

static const double LATENCIES[PLACES] = {4, 14, 50, 400};
static const double BANDWIDTHS[PLACES] = {64, 32, 16, 8};

/* Of the stated last cache, `share` bytes can be used. A neighbour takes half of every
 * cache in every third round, and slows the rest. */
static MemorySurvey *survey_with(double stated, double share, int rounds)
{
    MemorySurvey *survey = g_new(MemorySurvey, 1);
    *survey = (MemorySurvey){.l1i = {32 * KIB, 8, 64},
                             .caches = {{48 * KIB, 12, 64}, {1280 * KIB, 10, 64}, {stated, 16, 64}},
                             .rounds = rounds};
    plan_walks(survey);
    for (int round = 0; round < rounds; round++) {
        const double load = round % 3 == 1 ? 2 : 1;
        const double sizes[PLACES] = {48 * KIB, 1280 * KIB, share, INFINITY};
        for (Place place = 0; place < PLACES; place++) {
            survey->hits[place].cycles[round] = LATENCIES[place] * load;
            survey->streams[place].cycles[round] = WALK_LINE / BANDWIDTHS[place] * load;
        }
        for (Walk *walk = survey->chases; walk < survey->chases + survey->chase_count; walk++) {
            Place place = 0;
            while (walk->bytes * load > sizes[place])
                place++;
            walk->cycles[round] = LATENCIES[place];
        }
    }
    return survey;
}

TEST(caches_are_read_off_the_walks)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake", "");
    g_autofree MemorySurvey *survey = survey_with(32 * MIB, 32 * MIB, 9);
    add_memory_findings(&host.calibration, survey);
    CU_ASSERT_EQUAL(found(&host, "l1d.size"), 48 * KIB);
    CU_ASSERT_EQUAL(found(&host, "l2.size"), 1280 * KIB);
    CU_ASSERT_EQUAL(found(&host, "l3.size"), 32 * MIB);
    CU_ASSERT_EQUAL(found(&host, "l2.ways"), 10);
    CU_ASSERT_EQUAL(found(&host, "l2.latency"), 14);
    CU_ASSERT_EQUAL(found(&host, "l3.latency"), 50);
    CU_ASSERT_EQUAL(found(&host, "l3.bandwidth"), 16);
    CU_ASSERT_EQUAL(found(&host, "memory.latency"), 400);
    CU_ASSERT_EQUAL(found(&host, "memory.bandwidth"), 8);
    CU_ASSERT_EQUAL(found(&host, "prefetch_distance"), 400.0 * 8 / WALK_LINE);
    g_autofree char *line = line_of(&host, "l2.size");
    CU_ASSERT(g_str_has_prefix(line, "l2.size = 1280K ; "));
}

TEST(a_shared_last_cache_counts_as_far_as_it_can_be_used)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake", "");
    g_autofree MemorySurvey *survey = survey_with(32 * MIB, 7 * MIB, 9);
    add_memory_findings(&host.calibration, survey);
    CU_ASSERT_EQUAL(found(&host, "l3.size"), 7 * MIB);
}

TEST(a_cpu_may_have_no_third_level)
{
    g_auto(Simulated) host;
    simulated_init(&host, "skylake", "");
    g_autofree MemorySurvey *survey = survey_with(0, 0, 9);
    add_memory_findings(&host.calibration, survey);
    CU_ASSERT_EQUAL(found(&host, "l2.size"), 1280 * KIB);
    CU_ASSERT_EQUAL(found(&host, "l3.size"), 0);
    CU_ASSERT(isnan(found(&host, "l3.latency")));
}

TEST(too_few_rounds_leave_what_is_timed_alone)
{
    for (int rounds = 0; rounds < 3; rounds++) {
        g_auto(Simulated) host;
        simulated_init(&host, "skylake", "");
        g_autofree MemorySurvey *survey = survey_with(32 * MIB, 32 * MIB, rounds);
        add_memory_findings(&host.calibration, survey);
        CU_ASSERT(isnan(found(&host, "memory.latency")) && isnan(found(&host, "l3.size")));
        CU_ASSERT_EQUAL(found(&host, "line_size"), 64);
    }
}

TEST(a_step_survives_a_disturbed_point_and_a_missing_one)
{
    const CurvePoint curve[] = {{1, 10}, {2, 90}, {4, 10}, {8, NAN}, {16, 50}, {32, NAN}};
    CU_ASSERT_DOUBLE_EQUAL(size_at_step(curve, 6, 10, 50), 8, 1e-9);
    CU_ASSERT(isnan(size_at_step(curve, 6, 10, 11)));
    CU_ASSERT(isnan(size_at_step(curve, 3, 10, 50)));
}
