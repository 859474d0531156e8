/* Dominators, by the Semi-NCA algorithm of Georgiadis. Vertices are numbered in the order of a
 * depth-first search, from 1; vertex 0 stands above the entry and above all unreachable code. */
#include "kernel/graph.h"

typedef struct {
    int node;
    int root;     /* where its search began */
    int parent;   /* in the search, and in the end its immediate dominator */
    int ancestor; /* the parent, with paths compressed */
    int semi;
    int least; /* the least semi-dominator on the compressed path */
    int edge;  /* the next to follow */
    int free;  /* the next place for a child in the dominator tree */
} Vertex;

static void search(const Graph *graph, Vertex *vertices, int *numbers)
{
    int count = 0;
    for (int root = 0; root < graph->count; root++) {
        int here = 0;
        for (int next = root; next >= 0 || here;) {
            if (next >= 0 && !numbers[next]) {
                numbers[next] = ++count;
                vertices[count] =
                    (Vertex){next, root, here, here, count, count, graph->out.start[next], 0};
                here = count;
            }
            Vertex *vertex = &vertices[here];
            bool has_edge = here && vertex->edge < graph->out.start[vertex->node + 1];
            next = has_edge ? graph->out.nodes[vertex->edge++] : -1;
            here = has_edge ? here : vertex->parent;
        }
    }
}

/* Over the path from a vertex up to, and not including, its first ancestor not above `limit`. */
static int least_semi(Vertex *vertices, int start, int limit, int *stack)
{
    int depth = 0;
    for (int v = start; vertices[v].ancestor > limit; v = vertices[v].ancestor)
        stack[depth++] = v;
    while (depth-- > 0) {
        Vertex *vertex = &vertices[stack[depth]];
        vertex->least = MIN(vertex->least, vertices[vertex->ancestor].least);
        vertex->ancestor = vertices[vertex->ancestor].ancestor;
    }
    return vertices[start].least;
}

static void find_semi_dominators(const Graph *graph, Vertex *vertices, const int *numbers)
{
    g_autofree int *stack = g_new(int, graph->count + 1);
    for (int v = graph->count; v > 0; v--) {
        Vertex *vertex = &vertices[v];
        vertex->semi = vertex->parent;
        for (int edge = graph->in.start[vertex->node]; edge < graph->in.start[vertex->node + 1];
             edge++) {
            int before = numbers[graph->in.nodes[edge]];
            if (vertices[before].root != vertex->root)
                continue;
            int semi = before <= v ? before : least_semi(vertices, before, v, stack);
            vertex->semi = MIN(vertex->semi, semi);
        }
        vertex->least = vertex->semi;
    }
}

Dominance *find_dominance(const Graph *graph)
{
    g_autofree Vertex *vertices = g_new0(Vertex, graph->count + 1);
    g_autofree int *numbers = g_new0(int, graph->count + 1);
    search(graph, vertices, numbers);
    find_semi_dominators(graph, vertices, numbers);
    for (Vertex *vertex = vertices + 1; vertex <= vertices + graph->count; vertex++)
        while (vertex->parent > vertex->semi)
            vertex->parent = vertices[vertex->parent].parent;

    Dominance *dominance = g_new0(Dominance, graph->count + 1);
    for (int v = graph->count; v > 0; v--) {
        int size = ++dominance[vertices[v].node].size;
        if (vertices[v].parent)
            dominance[vertices[vertices[v].parent].node].size += size;
    }
    for (Vertex *vertex = vertices + 1; vertex <= vertices + graph->count; vertex++) {
        Dominance *own = &dominance[vertex->node];
        own->place = vertices[vertex->parent].free;
        vertices[vertex->parent].free += own->size;
        vertex->free = own->place + 1;
    }
    return dominance;
}
