#include "model/mechanisms.h"
#include "sim/warming/hierarchy.h"
#include "unit.h"

enum { LINE = 64 };

/* Each level has one set of so many lines. */
static Mechanisms geometry_with(int64_t first, int64_t second)
{
    Mechanisms geometry = stock_mechanisms(&(Machine){0});
    geometry.caches[CACHE_L1D] = (Cache){.size = first * LINE, .ways = first};
    geometry.caches[CACHE_L2] = (Cache){.size = second * LINE, .ways = second};
    return geometry;
}

/* A letter names a line, and a capital stores to it. */
static void touch(Hierarchy *hierarchy, const char *lines)
{
    for (const char *line = lines; *line; line++)
        hierarchy_access(hierarchy, g_ascii_isupper(*line) ? ACCESS_STORE : ACCESS_LOAD,
                         (uint64_t)g_ascii_tolower(*line) * LINE, 8);
}

static int64_t misses_of(Mechanisms geometry, const char *lines, CacheLevel level)
{
    Hierarchy hierarchy = hierarchy_new(&geometry);
    touch(&hierarchy, lines);
    hierarchy_clear(&hierarchy);
    return hierarchy.counts.misses[level];
}

static int write_backs_of(Mechanisms geometry, const char *lines, int level)
{
    Hierarchy hierarchy = hierarchy_new(&geometry);
    hierarchy.log = miss_log_new();
    touch(&hierarchy, lines);
    Misses misses = miss_log_finish(hierarchy.log, NULL);
    int count = 0;
    for (int64_t t = 0; t < misses.transfer_count; t++)
        count += misses.transfers[t].write_backs[level];
    misses_clear(&misses);
    hierarchy_clear(&hierarchy);
    return count;
}

TEST(the_least_recently_used_line_goes)
{
    CU_ASSERT_EQUAL(misses_of(geometry_with(2, 0), "abacada", CACHE_L1D), 4);
    CU_ASSERT_EQUAL(misses_of(geometry_with(2, 0), "abacb", CACHE_L1D), 4);
    CU_ASSERT_EQUAL(misses_of(geometry_with(3, 0), "abcabcabc", CACHE_L1D), 3);
    CU_ASSERT_EQUAL(misses_of(geometry_with(3, 0), "abcdabcdabcd", CACHE_L1D), 12);
    CU_ASSERT_EQUAL(misses_of(geometry_with(3, 4), "abcdabcdabcd", CACHE_L2), 4);
}

TEST(lines_compete_only_within_their_set)
{
    Mechanisms three_sets = geometry_with(3, 0);
    three_sets.caches[CACHE_L1D].ways = 1;
    CU_ASSERT_EQUAL(misses_of(three_sets, "abcabc", CACHE_L1D), 3);
    CU_ASSERT_EQUAL(misses_of(three_sets, "adadad", CACHE_L1D), 6);
}

TEST(only_a_dirty_line_is_written_back_and_only_once)
{
    CU_ASSERT_EQUAL(write_backs_of(geometry_with(2, 0), "abcd", LEVEL_MEMORY), 0);
    CU_ASSERT_EQUAL(write_backs_of(geometry_with(2, 0), "AAb", LEVEL_MEMORY), 0);
    CU_ASSERT_EQUAL(write_backs_of(geometry_with(2, 0), "AAabcabc", LEVEL_MEMORY), 1);
    CU_ASSERT_EQUAL(write_backs_of(geometry_with(2, 0), "aAbc", LEVEL_MEMORY), 1);
}

TEST(a_dirty_line_goes_down_one_level_at_a_time)
{
    CU_ASSERT_EQUAL(write_backs_of(geometry_with(1, 4), "Abc", CACHE_L2), 1);
    CU_ASSERT_EQUAL(write_backs_of(geometry_with(1, 4), "Abc", LEVEL_MEMORY), 0);
    CU_ASSERT_EQUAL(write_backs_of(geometry_with(1, 4), "Abcdefg", LEVEL_MEMORY), 1);
}

TEST(an_access_across_two_lines_counts_once_and_brings_both)
{
    const Mechanisms geometry = geometry_with(2, 4);
    Hierarchy hierarchy = hierarchy_new(&geometry);
    hierarchy_access(&hierarchy, ACCESS_LOAD, 'b' * LINE - 4, 8);
    touch(&hierarchy, "ab");
    CU_ASSERT_EQUAL(hierarchy.counts.accesses[CACHE_L1D], 3);
    CU_ASSERT_EQUAL(hierarchy.counts.misses[CACHE_L1D], 1);
    CU_ASSERT_EQUAL(hierarchy.counts.accesses[CACHE_L2], 1);
    hierarchy_clear(&hierarchy);
}
