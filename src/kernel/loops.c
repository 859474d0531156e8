/* Natural loops: an edge to a node that dominates its source closes one, and the body is what can
 * reach that source without passing the header. */
#include "kernel/conditions.h"
#include "kernel/graph.h"

enum { MAX_OUTER_LOOPS = 1000 }; /* in a function; each takes a walk over all those in it */

typedef struct {
    int first_way; /* which of its edges a trip follows first */
    int ways_tried;
    int walk; /* 1 + the header of the latest walk that met it */
    bool is_on_trip;
    bool has_loop; /* it is in, or heads, a loop that was already found */
} Node;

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

static bool is_in_body(const Node *nodes, int header, int node)
{
    return nodes[node].walk == header + 1;
}

/* Whether control can go two ways from the node, and stay in the loop on both. */
static bool forks(const Graph *graph, const Node *nodes, int header, int node)
{
    int way = -1;
    for (int edge = graph->out.start[node]; edge < graph->out.start[node + 1]; edge++) {
        int next = graph->out.nodes[edge];
        if (!is_in_body(nodes, header, next))
            continue;
        if (way >= 0 && way != next)
            return true;
        way = next;
    }
    return false;
}

/* Follows one path from the header back to the header. A branch falls through if that stays in the
 * body, unless an earlier branch has decided that it is taken. */
static GArray *one_trip(const Graph *graph, Node *nodes, int header)
{
    GArray *path = g_array_new(false, false, sizeof(int));
    g_array_append_val(path, header);
    while (path->len) {
        int here = g_array_index(path, int, path->len - 1);
        int first = graph->out.start[here], ways = graph->out.start[here + 1] - first;
        if (nodes[here].ways_tried == ways) {
            g_array_set_size(path, path->len - 1);
            continue;
        }
        int next =
            graph->out.nodes[first + (nodes[here].first_way + nodes[here].ways_tried++) % ways];
        if (next == header)
            break;
        if (is_in_body(nodes, header, next) && !nodes[next].is_on_trip) {
            nodes[next].is_on_trip = true;
            g_array_append_val(path, next);
            int decided = forks(graph, nodes, header, next) ? decided_edge(graph, path) : UNDECIDED;
            nodes[next].first_way = decided == UNDECIDED ? 0 : decided - graph->out.start[next];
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
    g_array_unref(((Loop *)loop)->body);
}

static GArray *loops_new(void)
{
    GArray *loops = g_array_new(false, false, sizeof(Loop));
    g_array_set_clear_func(loops, loop_clear);
    return loops;
}

static int *nodes_by_place(const Graph *graph, const Dominance *dominance)
{
    int *order = g_new0(int, graph->count + 1);
    for (int node = 0; node < graph->count; node++)
        order[dominance[node].place] = node;
    return order;
}

GArray *innermost_loops(const Graph *graph)
{
    g_autofree Node *nodes = g_new0(Node, graph->count + 1);
    g_autofree Dominance *dominance = find_dominance(graph);
    g_autofree int *order = nodes_by_place(graph, dominance);
    GArray *loops = loops_new();
    g_autoptr(GArray) body = g_array_new(false, false, sizeof(int));
    for (int i = graph->count - 1; i >= 0; i--) { /* an inner header has a later place */
        int header = order[i];
        Finding finding = collect_body(graph, dominance, nodes, header, body);
        for (guint j = 0; finding != NO_LOOP && j < body->len; j++)
            nodes[g_array_index(body, int, j)].has_loop = true;
        if (finding != INNERMOST_LOOP)
            continue;
        Loop loop = {one_trip(graph, nodes, header), g_array_copy(body), header, false, 0};
        for (guint j = 0; j < body->len; j++)
            loop.branches |= forks(graph, nodes, header, g_array_index(body, int, j));
        start_at_top(loop.path);
        g_array_append_val(loops, loop);
    }
    g_array_sort(loops, by_position);
    return loops;
}

/* A path may leave an inner loop at its first test, so that loop's own trip takes its place. */
static GArray *with_inner_trips(const GArray *path, const Loop *const *inner_of)
{
    GArray *whole = g_array_new(false, false, sizeof(int));
    const Loop *latest = NULL;
    for (guint i = 0; i < path->len; i++) {
        int node = g_array_index(path, int, i);
        if (!inner_of[node])
            g_array_append_val(whole, node);
        else if (inner_of[node] != latest)
            g_array_append_vals(whole, inner_of[node]->path->data, inner_of[node]->path->len);
        latest = inner_of[node];
    }
    return whole;
}

GArray *outer_loops(const Graph *graph, const GArray *innermost)
{
    g_autofree const Loop **inner_of = g_new0(const Loop *, graph->count + 1);
    for (guint i = 0; i < innermost->len; i++) {
        const Loop *inner = &g_array_index(innermost, Loop, i);
        for (guint j = 0; j < inner->body->len; j++)
            inner_of[g_array_index(inner->body, int, j)] = inner;
    }
    g_autofree Node *nodes = g_new0(Node, graph->count + 1);
    g_autofree int *heights = g_new0(int, graph->count + 1); /* by header */
    g_autofree Dominance *dominance = find_dominance(graph);
    g_autofree int *order = nodes_by_place(graph, dominance);
    GArray *loops = loops_new();
    g_autoptr(GArray) body = g_array_new(false, false, sizeof(int));
    for (int i = graph->count - 1; i >= 0 && loops->len < MAX_OUTER_LOOPS; i--) {
        int header = order[i];
        if (inner_of[header] || collect_body(graph, dominance, nodes, header, body) == NO_LOOP)
            continue;
        for (guint j = 0; j < body->len; j++) {
            int node = g_array_index(body, int, j);
            nodes[node] = (Node){.walk = header + 1};
            if (node != header)
                heights[header] = MAX(heights[header], heights[node] + 1);
        }
        g_autoptr(GArray) trip = one_trip(graph, nodes, header);
        Loop loop = {with_inner_trips(trip, inner_of), g_array_copy(body), header, true,
                     heights[header]};
        start_at_top(loop.path);
        g_array_append_val(loops, loop);
    }
    g_array_sort(loops, by_position);
    return loops;
}
