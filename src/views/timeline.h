/* The timeline's record of the first iterations. */
#ifndef MCA_SWEEP_VIEWS_TIMELINE_H
#define MCA_SWEEP_VIEWS_TIMELINE_H

#include "views/view.h"

/* The cycles in which one instruction reached each stage; 0 for a stage never reported. */
typedef struct {
    json_int_t dispatched, ready, issued, executed, retired;
    FrontEndLimit starved_by; /* that last kept it from dispatch, or NO_LIMIT */
    int store_distance;       /* back to the store whose data it waited for, or 0 */
    int64_t line_cycles;      /* of its execution, those for which a load awaited its line */
} Lifetime;

/* By sequence number. `view` is a timeline_view. */
const Lifetime *timeline_lifetimes(const View *view, int64_t *count);

/* "[2,0]": the iteration and the index in the kernel. */
void print_sequence(const Kernel *kernel, int64_t sequence, GString *out);

/* One of "D=eE-R", or 0 if the instruction is not in the pipeline in that cycle. */
char lifetime_stage(const Lifetime *lifetime, int64_t cycle);

#endif
