/* How many trips of the source's loop one iteration stands for. */
#ifndef MCA_SWEEP_KERNEL_WORK_ELEMENTS_H
#define MCA_SWEEP_KERNEL_WORK_ELEMENTS_H

#include "kernel/work/survey.h"

typedef struct {
    bool is_in_function;
    bool is_compiled; /* so its count is not one of vectors, as in hand-written code it may be */
    bool branches;    /* the iteration is one of several paths */
} Provenance;

/* NaN if the code does not tell. */
double count_elements(const Survey *survey, Provenance provenance);

/* Whether the count that the loop was given is rounded down to whole iterations. */
bool has_rounded_count(const Survey *survey);

/* Whether some lanes of its arithmetic may hold nothing, as when a pair of floats is in a register
 * of four. */
bool may_have_idle_lanes(const Survey *survey);

#endif
