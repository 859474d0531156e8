#include "exegesis/neighbours.h"

#include <stdbool.h>

#include "unit.h"

enum { MOST_POINTS = 700, DIMENSIONS = 3 };

/* Coordinates in hundredths put many pairs exactly on the edge. */
static void check_against_brute_force(int count, GRand *random)
{
    const double radius = 0.1;
    double values[MOST_POINTS][DIMENSIONS];
    const double *points[MOST_POINTS];
    bool taken[MOST_POINTS] = {false};
    for (int i = 0; i < count; i++) {
        for (int d = 0; d < DIMENSIONS; d++)
            values[i][d] = g_rand_int_range(random, 0, 40) / 100.0;
        points[i] = i % 50 == 7 ? NULL : values[i];
    }
    Neighbours *tree = neighbours_new(points, count, DIMENSIONS, radius);
    for (int centre = 0; centre < count; centre++) {
        g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(int));
        neighbours_take(tree, values[centre], found);
        int near = 0;
        guint fresh = 0;
        for (int i = 0; i < count; i++) {
            if (!points[i] ||
                squared_distance(points[i], values[centre], DIMENSIONS) > radius * radius)
                continue;
            near++;
            if (!taken[i])
                CU_ASSERT(fresh < found->len && g_array_index(found, int, fresh++) == i);
            taken[i] = true;
        }
        CU_ASSERT_EQUAL(found->len, fresh);
        CU_ASSERT_EQUAL(neighbours_count(tree, values[centre], count), near);
        CU_ASSERT_EQUAL(neighbours_count(tree, values[centre], 3), MIN(near, 3));
    }
    neighbours_free(tree);
}

TEST(the_tree_finds_what_a_full_scan_finds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int count = 1; count <= 70; count++)
        check_against_brute_force(count, random);
    check_against_brute_force(MOST_POINTS, random);
}
