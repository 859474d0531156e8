/* Exact variance shares of a response known on a grid.
 *
 * With holes in the grid (filtered or failed points) the shares are exact for the points that
 * remain, but the parameters are no longer independent there: a first-order share includes what
 * its parameter has in common with the others, and can exceed the total. */
#ifndef MCA_SWEEP_ANALYSIS_GRID_H
#define MCA_SWEEP_ANALYSIS_GRID_H

#include <stdbool.h>

#include "analysis/factor.h"
#include "analysis/share.h"

typedef struct Grid Grid;

/* Borrows the factors. Returns NULL if the points fill too little of the grid that they span. */
Grid *grid_new(const Factor *factors, int factor_count);
void grid_free(Grid *grid);

/* Whether every cell has a point. */
bool grid_is_full(const Grid *grid);

/* Fills one share for each factor. `pairs` may be NULL; otherwise pairs[i * factor_count + j],
 * for i < j, gets the share of the interaction of those two. */
void grid_shares(Grid *grid, const double *response, Share *shares, double *pairs);

#endif
