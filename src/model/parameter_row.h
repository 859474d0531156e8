/* The table's row for a name in a results file, where no machine is at hand. */
#ifndef MCA_SWEEP_MODEL_PARAMETER_ROW_H
#define MCA_SWEEP_MODEL_PARAMETER_ROW_H

#include "model/parameter.h"

/* "l1d.size" has a row of its own, and "prf.JFpuPRF" has that of prf. NULL if there is none. */
const ParameterRow *parameter_row_named(const char *name);

#endif
