/* The shortest ways from a function's entry to each of its instructions. */
#ifndef MCA_SWEEP_KERNEL_WORK_ROUTES_H
#define MCA_SWEEP_KERNEL_WORK_ROUTES_H

#include "kernel/graph.h"

enum { UNREACHED = -1 };

typedef struct {
    Graph *graph;
    Dominance *dominance; /* NULL until it is needed */
    int *previous;        /* by node; the entry is its own */
    int *order;           /* likewise: a nearer node has a smaller number */
} Routes;

Routes routes_of(const Source *source, const Fragment *fragment);
void routes_clear(Routes *routes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Routes, routes_clear)

bool routes_dominate(Routes *routes, int header, int node);

/* The node of the fragment that is reached first, or UNREACHED; and the index of its step. */
int find_entry(const Routes *routes, const Fragment *fragment, int *step);

#endif
