#include "model/grid.h"

#include <stdlib.h>

enum { ROW_BITS = 34, PLANE_BITS = 42 };

uint64_t grid_distance(GridOffset offset)
{
    return (uint64_t)offset.bytes + ((uint64_t)offset.rows << ROW_BITS) +
           ((uint64_t)offset.planes << PLANE_BITS);
}

/* Takes the nearest multiple of 2^bits off the distance. */
static int take_steps(uint64_t *distance, int bits)
{
    const int64_t steps = (int64_t)(*distance + (UINT64_C(1) << (bits - 1))) >> bits;
    *distance -= (uint64_t)steps << bits;
    return (int)steps;
}

bool grid_offset(uint64_t distance, GridOffset *offset)
{
    offset->planes = take_steps(&distance, PLANE_BITS);
    offset->rows = take_steps(&distance, ROW_BITS);
    offset->bytes = (int64_t)distance;
    return abs(offset->planes) <= 2 * GRID_REACH && abs(offset->rows) <= 2 * GRID_REACH &&
           offset->bytes >= -SAME_ARRAY_BYTES && offset->bytes < SAME_ARRAY_BYTES;
}
