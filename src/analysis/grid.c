#include "analysis/grid.h"

#include <glib.h>
#include <math.h>

enum { MOST_CELLS_A_POINT = 8, SMALL_GRID = 1024, MOST_HOLES = 10 * 1000 * 1000 };

/* Cells are in row-major order: the last factor moves fastest. */
struct Grid {
    const Factor *factors;
    int factor_count;
    size_t point_count, cell_count, filled_count;
    double *cells; /* NULL if the points are the cells, in order */
};

typedef struct {
    double sum, count;
} Group;

static size_t cell_of(const Grid *grid, size_t point)
{
    size_t cell = 0;
    for (int f = 0; f < grid->factor_count; f++)
        cell = cell * grid->factors[f].level_count + factor_level(&grid->factors[f], point);
    return cell;
}

/* The number of combinations of the factors [from, to). */
static size_t span(const Grid *grid, int from, int to)
{
    size_t count = 1;
    for (int f = from; f < to; f++)
        count *= grid->factors[f].level_count;
    return count;
}

Grid *grid_new(const Factor *factors, int factor_count)
{
    size_t points = factor_count > 0 ? factors[0].point_count : 0;
    double cells = 1;
    for (int f = 0; f < factor_count; f++)
        cells *= (double)factors[f].level_count;
    if (points == 0 || cells > fmax(SMALL_GRID, (double)points * MOST_CELLS_A_POINT) ||
        cells > (double)points + MOST_HOLES)
        return NULL;

    Grid *grid = g_new(Grid, 1);
    *grid = (Grid){factors, factor_count, points, (size_t)cells, 0, NULL};
    g_autofree bool *filled = g_new0(bool, grid->cell_count);
    bool in_order = grid->cell_count == points;
    for (size_t i = 0; i < points; i++) {
        size_t cell = cell_of(grid, i);
        in_order = in_order && cell == i;
        grid->filled_count += !filled[cell];
        filled[cell] = true;
    }
    if (!in_order)
        grid->cells = g_new(double, grid->cell_count);
    return grid;
}

void grid_free(Grid *grid)
{
    if (grid)
        g_free(grid->cells);
    g_free(grid);
}

bool grid_is_full(const Grid *grid)
{
    return grid->filled_count == grid->cell_count;
}

static const double *lay_out(Grid *grid, const double *response)
{
    if (!grid->cells)
        return response;
    for (size_t i = 0; i < grid->cell_count; i++)
        grid->cells[i] = NAN;
    for (size_t i = 0; i < grid->point_count; i++)
        grid->cells[cell_of(grid, i)] = response[i];
    return grid->cells;
}

static void add_run(Group *group, const double *cells, size_t count, double mean)
{
    Group run = {0, 0};
    for (size_t i = 0; i < count; i++) {
        if (!isnan(cells[i])) {
            run.sum += cells[i] - mean;
            run.count++;
        }
    }
    group->sum += run.sum;
    group->count += run.count;
}

/* The sum of squares between the groups that share the levels of factors a <= b. */
static double squares_between(const Grid *grid, const double *cells, double mean, int a, int b)
{
    size_t outer = span(grid, 0, a), rows = a < b ? span(grid, a, a + 1) : 1;
    size_t middle = span(grid, a + 1, b), columns = span(grid, b, b + 1);
    size_t inner = span(grid, b + 1, grid->factor_count);
    g_autofree Group *groups = g_new0(Group, rows * columns);
    for (size_t o = 0; o < outer; o++)
        for (size_t row = 0; row < rows; row++)
            for (size_t m = 0; m < middle; m++)
                for (size_t column = 0; column < columns; column++, cells += inner)
                    add_run(&groups[row * columns + column], cells, inner, mean);
    double squares = 0;
    for (size_t i = 0; i < rows * columns; i++)
        if (groups[i].count > 0)
            squares += groups[i].sum * groups[i].sum / groups[i].count;
    return squares;
}

static double squares_of_line(const double *cells, size_t count, size_t stride)
{
    double origin = NAN, sum = 0, squares = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        double value = cells[i * stride];
        if (isnan(value))
            continue;
        if (known++ == 0)
            origin = value;
        sum += value - origin;
        squares += (value - origin) * (value - origin);
    }
    return known > 0 ? squares - sum * sum / known : 0;
}

/* The sum of squares within the lines along which only this factor moves. */
static double squares_along(const Grid *grid, const double *cells, int factor)
{
    size_t outer = span(grid, 0, factor), levels = span(grid, factor, factor + 1);
    size_t inner = span(grid, factor + 1, grid->factor_count);
    double squares = 0;
    for (size_t o = 0; o < outer; o++)
        for (size_t i = 0; i < inner; i++)
            squares += squares_of_line(cells + o * levels * inner + i, levels, inner);
    return squares;
}

static double as_share(double share)
{
    const double rounding = 1e-14;
    return share < rounding ? 0 : share > 1 ? 1 : share;
}

void grid_shares(Grid *grid, const double *response, Share *shares, double *pairs)
{
    const double *cells = lay_out(grid, response);
    Moments all = moments_of(cells, grid->cell_count);
    double scale = all.variance > 0 ? 1 / (all.variance * (double)all.count) : all.count ? 0 : NAN;
    int count = grid->factor_count;
    for (int f = 0; f < count; f++)
        shares[f] = plain_share(as_share(scale * squares_between(grid, cells, all.mean, f, f)),
                                as_share(scale * squares_along(grid, cells, f)));
    for (int a = 0; pairs && a < count; a++) {
        for (int b = a + 1; b < count; b++) {
            double alone = shares[a].first_order.value + shares[b].first_order.value;
            bool inert = shares[a].total.value == 0 || shares[b].total.value == 0;
            pairs[a * count + b] =
                inert ? 0 : as_share(scale * squares_between(grid, cells, all.mean, a, b) - alone);
        }
    }
}
