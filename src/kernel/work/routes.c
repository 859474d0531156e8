#include "kernel/work/routes.h"

#include <stdlib.h>

void routes_clear(Routes *routes)
{
    g_clear_pointer(&routes->graph, graph_free);
    g_free(routes->dominance);
    g_free(routes->previous);
    g_free(routes->order);
}

Routes routes_of(const Source *source, const Fragment *fragment)
{
    Graph *graph = graph_new(source, fragment->function_first, fragment->function_end);
    Routes routes = {graph, NULL, g_new0(int, graph->count + 1), g_new0(int, graph->count + 1)};
    g_autofree int *queue = g_new0(int, graph->count + 1);
    for (int node = 1; node < graph->count; node++)
        routes.previous[node] = UNREACHED;
    for (int done = 0, found = graph->count > 0; done < found; done++) {
        int here = queue[done];
        for (int edge = graph->out.start[here]; edge < graph->out.start[here + 1]; edge++) {
            int next = graph->out.nodes[edge];
            if (routes.previous[next] != UNREACHED)
                continue;
            routes.previous[next] = here;
            routes.order[next] = found;
            queue[found++] = next;
        }
    }
    return routes;
}

bool routes_dominate(Routes *routes, int header, int node)
{
    if (!routes->dominance)
        routes->dominance = find_dominance(routes->graph);
    return dominates(&routes->dominance[header], &routes->dominance[node]);
}

static int by_number(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

int find_entry(const Routes *routes, const Fragment *fragment, int *step)
{
    const Graph *graph = routes->graph;
    int entry = UNREACHED;
    for (guint i = 0; i < fragment->steps->len; i++) {
        const int *found = bsearch(&g_array_index(fragment->steps, Step, i).index,
                                   graph->statements, graph->count, sizeof(int), by_number);
        int node = found ? (int)(found - graph->statements) : UNREACHED;
        if (found && routes->previous[node] != UNREACHED &&
            (entry == UNREACHED || routes->order[node] < routes->order[entry])) {
            entry = node;
            *step = (int)i;
        }
    }
    return entry;
}
