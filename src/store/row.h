/* Packs values into the rows of a series, in the types of the file. */
#ifndef MCA_SWEEP_STORE_ROW_H
#define MCA_SWEEP_STORE_ROW_H

#include "store/layout.h"

/* Which of a machine's resources the labels of `buffer` and `resource` stand for. */
typedef struct {
    int buffers[MAX_RESOURCES];
    int resources[MAX_RESOURCES];
} Labelling;

/* False if a count is too large for its type. */
bool pack_statistics(const RowLayout *layout, const RowSeries *series, const Labelling *labelling,
                     const Statistics *statistics, uint8_t *row);

void pack_design_point(const RowSeries *series, int64_t index, const double *values, double cost,
                       uint8_t *row);

#endif
