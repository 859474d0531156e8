/* The made-up addresses of a stencil. Its code does not tell how long its rows and planes are, so
 * they get lengths that no displacement can reach, and a footprint then gives them real ones. */
#ifndef MCA_SWEEP_MODEL_GRID_H
#define MCA_SWEEP_MODEL_GRID_H

#include <stdbool.h>
#include <stdint.h>

/* Made-up addresses of different arrays lie much further apart. */
enum { SAME_ARRAY_BYTES = 1 << 20 };

/* How many rows or planes two accesses to one array can be apart. */
enum { GRID_REACH = 16 };

/* From one access to another in the same array. */
typedef struct {
    int64_t bytes;
    int rows;
    int planes;
} GridOffset;

uint64_t grid_distance(GridOffset offset);

/* The inverse of that. False if the distance leads to another array. */
bool grid_offset(uint64_t distance, GridOffset *offset);

#endif
