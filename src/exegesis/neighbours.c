#include "exegesis/neighbours.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { LEAF_POINTS = 16 };

/* Covers order[first, first + count). The children of node n are 2n + 1 and 2n + 2. */
typedef struct {
    int first;
    int count;
    int untaken;
} Node;

struct Neighbours {
    const double *const *points;
    int dimensions;
    double squared_radius;
    int *order;
    bool *taken;
    Node *nodes;
    double *boxes; /* [node][low, high][dimension] */
};

typedef struct {
    const double *const *points;
    int dimension;
} Axis;

double squared_distance(const double *a, const double *b, int dimensions)
{
    double sum = 0;
    for (int i = 0; i < dimensions; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
}

static double *box_of(const Neighbours *tree, int node)
{
    return tree->boxes + (size_t)node * 2 * tree->dimensions;
}

static int compare_along(const void *a, const void *b, void *context)
{
    const Axis *axis = context;
    double x = axis->points[*(const int *)a][axis->dimension];
    double y = axis->points[*(const int *)b][axis->dimension];
    return (x > y) - (x < y);
}

static void build(Neighbours *tree, int node, int first, int count)
{
    tree->nodes[node] = (Node){first, count, count};
    double *low = box_of(tree, node);
    double *high = low + tree->dimensions;
    Axis widest = {tree->points, 0};
    for (int d = 0; d < tree->dimensions; d++) {
        low[d] = INFINITY;
        high[d] = -INFINITY;
        for (int i = first; i < first + count; i++) {
            low[d] = MIN(low[d], tree->points[tree->order[i]][d]);
            high[d] = MAX(high[d], tree->points[tree->order[i]][d]);
        }
        if (high[d] - low[d] > high[widest.dimension] - low[widest.dimension])
            widest.dimension = d;
    }
    if (count <= LEAF_POINTS)
        return;
    qsort_r(tree->order + first, count, sizeof(int), compare_along, &widest);
    build(tree, 2 * node + 1, first, count / 2);
    build(tree, 2 * node + 2, first + count / 2, count - count / 2);
}

Neighbours *neighbours_new(const double *const *points, int count, int dimensions, double radius)
{
    size_t node_count = 4 * (size_t)count / LEAF_POINTS + 1;
    Neighbours *tree = g_new(Neighbours, 1);
    *tree = (Neighbours){.points = points,
                         .dimensions = dimensions,
                         .squared_radius = radius * radius,
                         .order = g_new(int, count),
                         .taken = g_new0(bool, count),
                         .nodes = g_new(Node, node_count),
                         .boxes = g_new(double, node_count * 2 * dimensions)};
    int present = 0;
    for (int i = 0; i < count; i++)
        if (points[i])
            tree->order[present++] = i;
    build(tree, 0, 0, present);
    return tree;
}

void neighbours_free(Neighbours *tree)
{
    g_free(tree->order);
    g_free(tree->taken);
    g_free(tree->nodes);
    g_free(tree->boxes);
    g_free(tree);
}

/* Sums as squared_distance does, so that rounding never hides a point on the very edge. */
static bool reaches_box(const Neighbours *tree, int node, const double *centre)
{
    const double *low = box_of(tree, node);
    const double *high = low + tree->dimensions;
    double sum = 0;
    for (int d = 0; d < tree->dimensions; d++) {
        double gap = CLAMP(centre[d], low[d], high[d]) - centre[d];
        sum += gap * gap;
    }
    return sum <= tree->squared_radius;
}

static bool is_near(const Neighbours *tree, int point, const double *centre)
{
    return squared_distance(tree->points[point], centre, tree->dimensions) <= tree->squared_radius;
}

static int count_below(const Neighbours *tree, int index, const double *centre, int enough)
{
    const Node *node = &tree->nodes[index];
    if (enough <= 0 || !reaches_box(tree, index, centre))
        return 0;
    int found = 0;
    if (node->count > LEAF_POINTS) {
        found = count_below(tree, 2 * index + 1, centre, enough);
        return found + count_below(tree, 2 * index + 2, centre, enough - found);
    }
    for (int i = 0; i < node->count && found < enough; i++)
        found += is_near(tree, tree->order[node->first + i], centre);
    return found;
}

int neighbours_count(const Neighbours *tree, const double *centre, int enough)
{
    return count_below(tree, 0, centre, enough);
}

static void take_below(Neighbours *tree, int index, const double *centre, GArray *indices)
{
    Node *node = &tree->nodes[index];
    if (node->untaken == 0 || !reaches_box(tree, index, centre))
        return;
    guint before = indices->len;
    if (node->count > LEAF_POINTS) {
        take_below(tree, 2 * index + 1, centre, indices);
        take_below(tree, 2 * index + 2, centre, indices);
    } else {
        for (int i = 0; i < node->count; i++) {
            int point = tree->order[node->first + i];
            if (!tree->taken[point] && is_near(tree, point, centre)) {
                tree->taken[point] = true;
                g_array_append_val(indices, point);
            }
        }
    }
    node->untaken -= (int)(indices->len - before);
}

static int compare_indices(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

void neighbours_take(Neighbours *tree, const double *centre, GArray *indices)
{
    guint before = indices->len;
    take_below(tree, 0, centre, indices);
    if (indices->len > before)
        qsort(&g_array_index(indices, int, before), indices->len - before, sizeof(int),
              compare_indices);
}
