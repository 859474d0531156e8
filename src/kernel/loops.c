/* Natural loops. A depth-first search finds the edges that lead back to an ancestor. Walking back
 * from them collects the body; if that walk escapes the ancestor's subtree, there is a way in that
 * avoids the header, and the cycle is no loop. */
#include "kernel/graph.h"

/* A failed walk longer than this is not repeated, which keeps tangled code from taking long. */
enum { LONG_WALK = 1000 };

typedef struct {
    int entered; /* its number in the search, from 1 */
    int left;    /* the highest number in its subtree */
    int root;    /* the search starts again at whatever the entry does not reach */
    int edge;    /* the next to follow */
    int walk;    /* 1 + the header of the latest walk that met it */
    bool is_on_trip;
    bool has_loop; /* it is in, or heads, a loop that was already found */
} Node;

static void search_from(const Graph *graph, Node *nodes, int root, GArray *order)
{
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(int));
    g_array_append_val(stack, root);
    while (stack->len) {
        int here = g_array_index(stack, int, stack->len - 1);
        Node *node = &nodes[here];
        if (!node->entered) {
            g_array_append_val(order, here);
            *node =
                (Node){.entered = (int)order->len, .root = root, .edge = graph->out.start[here]};
        }
        if (node->edge == graph->out.start[here + 1]) {
            node->left = (int)order->len;
            g_array_set_size(stack, stack->len - 1);
            continue;
        }
        int next = graph->out.nodes[node->edge++];
        if (!nodes[next].entered)
            g_array_append_val(stack, next);
    }
}

static bool descends(const Node *node, const Node *ancestor)
{
    return node->entered >= ancestor->entered && node->entered <= ancestor->left;
}

typedef enum { NO_LOOP, OUTER_LOOP, INNERMOST_LOOP } Finding;

static Finding collect_body(const Graph *graph, Node *nodes, int header, GArray *body)
{
    Finding finding = NO_LOOP;
    g_array_set_size(body, 0);
    g_array_append_val(body, header);
    nodes[header].walk = header + 1;
    for (guint i = 0; i < body->len; i++) {
        int here = g_array_index(body, int, i);
        for (int edge = graph->in.start[here]; edge < graph->in.start[here + 1]; edge++) {
            int before = graph->in.nodes[edge];
            Node *node = &nodes[before];
            bool is_inside = descends(node, &nodes[header]);
            if (node->root != nodes[header].root || (here == header && !is_inside))
                continue;
            if (!is_inside)
                return body->len > LONG_WALK ? OUTER_LOOP : NO_LOOP;
            if (node->has_loop)
                return OUTER_LOOP;
            finding = INNERMOST_LOOP;
            if (node->walk != header + 1)
                g_array_append_val(body, before);
            node->walk = header + 1;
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
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    for (int root = 0; root < graph->count; root++)
        if (!nodes[root].entered)
            search_from(graph, nodes, root, order);

    GArray *loops = g_array_new(false, false, sizeof(Loop));
    g_array_set_clear_func(loops, loop_clear);
    g_autoptr(GArray) body = g_array_new(false, false, sizeof(int));
    for (int i = graph->count - 1; i >= 0; i--) { /* inner headers come later in the search */
        int header = g_array_index(order, int, i);
        Finding finding = collect_body(graph, nodes, header, body);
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
