/* The control-flow graph of one function, with a node for each instruction, and its loops. */
#ifndef MCA_SWEEP_KERNEL_GRAPH_H
#define MCA_SWEEP_KERNEL_GRAPH_H

#include "kernel/source.h"

/* Node n's neighbours are nodes[start[n]] up to nodes[start[n + 1]]. */
typedef struct {
    int *start;
    int *nodes;
} Edges;

typedef struct {
    const Source *source;
    int count;
    int *statements; /* each node's index in the listing; node 0 is the entry */
    Edges out;       /* the fall-through edge comes first */
    Edges in;
} Graph;

/* Of the statements from `first` up to `end`, less a disassembly's alignment padding. */
Graph *graph_new(const Source *source, int first, int end);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

/* The nodes that a node dominates, itself first, have `size` consecutive places. */
typedef struct {
    int place;
    int size;
} Dominance;

Dominance *find_dominance(const Graph *graph); /* by node; for g_free */

static inline bool dominates(const Dominance *header, const Dominance *node)
{
    return node->place >= header->place && node->place < header->place + header->size;
}

typedef struct {
    GArray *path;  /* the nodes of one trip, from the first in the text on */
    GArray *body;  /* all its nodes */
    int header;    /* the node through which it is entered */
    bool branches; /* there are other ways round */
    int height;    /* 0 for an innermost one */
} Loop;

/* The innermost natural loops, in the order of the text. The array frees their paths. */
GArray *innermost_loops(const Graph *graph);
/* The loops around those. On their paths, each innermost loop makes one trip. */
GArray *outer_loops(const Graph *graph, const GArray *innermost);

/* From the entry to where control leaves, falling through every branch that an earlier one does
 * not decide. `branches` says whether there was a choice. */
GArray *straight_path(const Graph *graph, bool *branches);

/* RISC-V's LMUL and SEW on reaching each node, where every way there agrees on them. */
Instruments *reaching_vector_state(const Source *source, const Graph *graph);
/* Moves that state past a node and the comments before it, and gives what holds at the node. */
void advance_vector_state(const Source *source, int index, Instruments *state);

#endif
