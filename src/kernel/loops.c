/* Natural loops: an edge to a node that dominates its source closes one, and the body is what can
 * reach that source without passing the header. */
#include "kernel/graph.h"

typedef struct {
    int edge; /* the next to follow */
    int walk; /* 1 + the header of the latest walk that met it */
    bool is_on_trip;
    bool has_loop; /* it is in, or heads, a loop that was already found */
} Node;

static bool dominates(const Dominance *header, const Dominance *node)
{
    return node->place >= header->place && node->place < header->place + header->size;
}

typedef enum { NO_LOOP, OUTER_LOOP, INNERMOST_LOOP } Finding;

static Finding collect_body(const Graph *graph, const Dominance *dominance, Node *nodes, int header,
                            GArray *body)
{
    Finding finding = NO_LOOP;
    g_array_set_size(body, 0);
    g_array_append_val(body, header);
    nodes[header].walk = header + 1;
    for (guint i = 0; i < body->len; i++) {
        int here = g_array_index(body, int, i);
        for (int edge = graph->in.start[here]; edge < graph->in.start[here + 1]; edge++) {
            int before = graph->in.nodes[edge];
            if (!dominates(&dominance[header], &dominance[before]))
                continue;
            if (nodes[before].has_loop)
                return OUTER_LOOP;
            finding = INNERMOST_LOOP;
            if (nodes[before].walk != header + 1)
                g_array_append_val(body, before);
            nodes[before].walk = header + 1;
        }
    }
    return finding;
}

/* From the header round to it again, falling through wherever that stays in the body. */
static GArray *one_trip(const Graph *graph, Node *nodes, int header)
{
    GArray *path = g_array_new(false, false, sizeof(int));
    g_array_append_val(path, header);
    nodes[header].edge = graph->out.start[header];
    while (path->len) {
        int here = g_array_index(path, int, path->len - 1);
        if (nodes[here].edge == graph->out.start[here + 1]) {
            g_array_set_size(path, path->len - 1);
            continue;
        }
        int next = graph->out.nodes[nodes[here].edge++];
        if (next == header)
            break;
        if (nodes[next].walk == header + 1 && !nodes[next].is_on_trip) {
            nodes[next].is_on_trip = true;
            nodes[next].edge = graph->out.start[next];
            g_array_append_val(path, next);
        }
    }
    return path;
}

static void start_at_top(GArray *path)
{
    guint top = 0;
    for (guint i = 1; i < path->len; i++)
        if (g_array_index(path, int, i) < g_array_index(path, int, top))
            top = i;
    g_autofree int *before = g_memdup2(path->data, top * sizeof(int));
    g_array_remove_range(path, 0, top);
    g_array_append_vals(path, before, top);
}

static int by_position(const void *one, const void *other)
{
    return g_array_index(((const Loop *)one)->path, int, 0) -
           g_array_index(((const Loop *)other)->path, int, 0);
}

static void loop_clear(void *loop)
{
    g_array_unref(((Loop *)loop)->path);
}

GArray *innermost_loops(const Graph *graph)
{
    g_autofree Node *nodes = g_new0(Node, graph->count + 1);
    g_autofree Dominance *dominance = find_dominance(graph);
    g_autofree int *order = g_new0(int, graph->count + 1);
    for (int node = 0; node < graph->count; node++)
        order[dominance[node].place] = node;

    GArray *loops = g_array_new(false, false, sizeof(Loop));
    g_array_set_clear_func(loops, loop_clear);
    g_autoptr(GArray) body = g_array_new(false, false, sizeof(int));
    for (int i = graph->count - 1; i >= 0; i--) { /* an inner header has a later place */
        int header = order[i];
        Finding finding = collect_body(graph, dominance, nodes, header, body);
        for (guint j = 0; finding != NO_LOOP && j < body->len; j++)
            nodes[g_array_index(body, int, j)].has_loop = true;
        if (finding != INNERMOST_LOOP)
            continue;
        Loop loop = {one_trip(graph, nodes, header), header, false};
        loop.branches = loop.path->len < body->len;
        start_at_top(loop.path);
        g_array_append_val(loops, loop);
    }
    g_array_sort(loops, by_position);
    return loops;
}
