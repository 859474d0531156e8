/* Which of a function's loops are further copies of one loop in the source. */
#ifndef MCA_SWEEP_KERNEL_WORK_ROLES_H
#define MCA_SWEEP_KERNEL_WORK_ROLES_H

#include "kernel/graph.h"

typedef struct {
    Kernel *kernel;
    int node; /* of the function's graph, through which it is entered */
    bool has_vectors;
    bool branches;
    bool is_rounded;     /* it may leave some trips for another loop */
    double step;         /* the bytes that its fastest stream moves in an iteration, or 0 */
    double bytes_loaded; /* apart from those that stay in one place */
    double bytes_stored; /* likewise */
    uint64_t roots[2];   /* of the streams that it loads and stores; 0 if they are unknown */
    bool knows_approach; /* the code from the function's entry to it was followed */
} LoopCopy;

/* Sets each kernel's role, and corrects the elements of a copy by those of its main loop.
 * The loops are in the order of the text, and have their counts. */
void assign_roles(const Graph *graph, const LoopCopy *loops, int count);

#endif
