#include <string.h>

#include "model/kernel.h"
#include "store/range.h"
#include "unit.h"

enum { KERNELS = 3, POINTS = 700, SERIES = SECTION_DESIGN * KERNELS + 1 };

typedef int Cover[SERIES][POINTS];

static Description small_study(char *method)
{
    static int lengths[KERNELS] = {5, 40, 12};
    static char *texts[KERNELS] = {"nop", "nop", "nop"};
    return (Description){.method = method,
                         .kernel_texts = texts,
                         .kernel_count = KERNELS,
                         .kernel_lengths = lengths,
                         .point_count = POINTS,
                         .curve_count = 9,
                         .slab_points = 256,
                         .count_bytes = 4};
}

static void add_cover(Cover cover, const GArray *ranges)
{
    for (guint i = 0; i < ranges->len; i++) {
        RowRange range = g_array_index(ranges, RowRange, i);
        for (int64_t row = range.first; row < range.end; row++)
            cover[range.series][row]++;
    }
}

static GArray *random_ranges(GRand *random)
{
    GArray *ranges = ranges_new();
    for (int count = g_rand_int_range(random, 0, 30); count > 0; count--) {
        int first = g_rand_int_range(random, 0, POINTS),
            end = first + g_rand_int_range(random, 1, 200);
        RowRange range = {g_rand_int_range(random, 0, KERNELS), first, MIN(end, POINTS)};
        g_array_append_val(ranges, range);
    }
    ranges_sort(ranges);
    return ranges;
}

TEST(taking_ranges_away_leaves_exactly_the_other_rows)
{
    Description description = small_study("grid");
    g_autoptr(RowLayout) layout = layout_new(&description);
    g_autoptr(GArray) all = ranges_of_layout(layout);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 200; trial++) {
        g_autoptr(GArray) first = random_ranges(random);
        g_autoptr(GArray) second = random_ranges(random);
        g_autoptr(GArray) some = ranges_without(all, first);
        g_autoptr(GArray) rest = ranges_without(some, second);
        Cover removed = {0}, left = {0};
        add_cover(removed, first);
        add_cover(removed, second);
        add_cover(left, rest);
        int wrong = 0;
        for (int series = 0; series < KERNELS; series++)
            for (int row = 0; row < POINTS; row++)
                wrong += left[series][row] != !removed[series][row];
        CU_ASSERT_EQUAL(wrong, 0);
    }
}

static void check_shares(const RowLayout *layout, const GArray *ranges, int count)
{
    Cover whole = {0}, shared = {0};
    add_cover(whole, ranges);
    int64_t even = ranges_points(layout, ranges) / count;
    for (int i = 0; i < count; i++) {
        g_autoptr(GArray) share = ranges_share(layout, ranges, i, count);
        add_cover(shared, share);
        CU_ASSERT(ABS(ranges_points(layout, share) - even) <= KERNELS);
    }
    CU_ASSERT_EQUAL(memcmp(whole, shared, sizeof whole), 0);
}

TEST(shares_are_even_and_hold_each_row_once)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int count = 1; count < 4000; count += 1 + count / 2) {
        Description description = small_study(count % 2 ? "grid" : "random");
        g_autoptr(RowLayout) layout = layout_new(&description);
        g_autoptr(GArray) all = ranges_of_layout(layout);
        g_autoptr(GArray) done = random_ranges(random);
        g_autoptr(GArray) missing = ranges_without(all, done);
        check_shares(layout, all, count);
        check_shares(layout, missing, count);
    }
}

TEST(every_share_has_as_much_of_a_recording)
{
    Description description = small_study("grid");
    description.kernel_texts = (char *[]){"nop", RECORDING_TEXT, "nop"};
    description.point_count = 40;
    g_autoptr(RowLayout) layout = layout_new(&description);
    g_autoptr(GArray) all = ranges_of_layout(layout);
    check_shares(layout, all, 4);
    for (int i = 0; i < 4; i++) {
        g_autoptr(GArray) share = ranges_share(layout, all, i, 4);
        Cover cover = {0};
        add_cover(cover, share);
        int rows = 0;
        for (int row = 0; row < POINTS; row++)
            rows += cover[1][row];
        CU_ASSERT_EQUAL(rows, 10);
    }
}

TEST(slabs_hold_whole_periods_and_waste_little)
{
    Description description = small_study("grid");
    CU_ASSERT_EQUAL(choose_slab_points(&description, 1), POINTS);
    description.point_count = 8193;
    CU_ASSERT_EQUAL(choose_slab_points(&description, 1), 4097);
    description.point_count = 92160;
    CU_ASSERT_EQUAL(choose_slab_points(&description, 6144), 6144);
}
