#include "kernel/graph.h"

#include "kernel/conditions.h"
#include "kernel/lines.h"

enum { NO_NODE = -1, X86_LONG_JUMP_SIZE = 5 };

static const char NEVER_RETURNS[] =
    "^_?(abort|_?exit|_Exit|longjmp|__stack_chk_fail|__assert_(fail|rtn)|_Unwind_Resume|"
    "__cxa_(re)?throw|_ZSt\\d+(__throw_|terminate)\\w*|_gfortran_(stop|runtime_error)\\w*)(@\\w+)?"
    "$";

typedef struct {
    int from;
    int to;
} Edge;

/* Finds the statement that a branch goes to. */
typedef struct {
    const Source *source;
    GHashTable *by_label;
    GHashTable *by_address;
} Places;

static int place_of(const Places *places, const Statement *branch)
{
    void *found = NULL;
    if (branch->flow != FLOW_BRANCH && branch->flow != FLOW_JUMP)
        return NO_NODE;
    if (branch->target)
        found = g_hash_table_lookup(places->by_label, branch->target);
    else if (branch->has_target_address)
        found = g_hash_table_lookup(places->by_address, &branch->target_address);
    return GPOINTER_TO_INT(found) - 1;
}

static void index_places(Places *places, int first, int end)
{
    int next_instruction = NO_NODE;
    for (int i = end - 1; i >= first; i--) {
        const Statement *statement = statement_at(places->source, i);
        if (statement->kind == STATEMENT_INSTRUCTION)
            next_instruction = i;
        void *place = GINT_TO_POINTER(next_instruction + 1);
        if (statement->kind == STATEMENT_LABEL)
            g_hash_table_insert(places->by_label, (void *)statement->text, place);
        else if (statement->kind == STATEMENT_INSTRUCTION && statement->size)
            g_hash_table_insert(places->by_address, (void *)&statement->address, place);
    }
}

static bool falls_through(const Statement *statement)
{
    if (statement->is_call && statement->target && matches(NEVER_RETURNS, statement->target))
        return false;
    return statement->flow == FLOW_NEXT || statement->flow == FLOW_BRANCH;
}

/* Padding is a run of no-ops that ends at a branch target, or that nothing falls into. */
static bool *find_padding(const Places *places, int first, int end)
{
    const Source *source = places->source;
    bool *is_padding = g_new0(bool, end - first + 1);
    if (source->form == FORM_ASSEMBLY)
        return is_padding;
    g_autofree bool *is_target = g_new0(bool, end - first + 1);
    bool knows_targets = source->form != FORM_BARE_DISASSEMBLY;
    for (int i = first; i < end; i++) {
        int place = place_of(places, statement_at(source, i));
        if (place != NO_NODE)
            is_target[place - first] = knows_targets = true;
    }
    bool before_target = true;
    for (int i = end - 1; i >= first; i--) {
        const Statement *statement = statement_at(source, i);
        if (statement->kind != STATEMENT_INSTRUCTION)
            continue;
        is_padding[i - first] =
            statement->is_nop && !is_target[i - first] && (before_target || !knows_targets);
        before_target = is_target[i - first] || is_padding[i - first];
    }
    bool is_dead = false;
    for (int i = first; i < end; i++) {
        const Statement *statement = statement_at(source, i);
        if (statement->kind != STATEMENT_INSTRUCTION)
            continue;
        is_dead = is_dead && statement->is_nop && !is_target[i - first];
        is_padding[i - first] = is_padding[i - first] || is_dead;
        is_dead = is_dead || (!falls_through(statement) && !statement->has_delay_slot);
    }
    return is_padding;
}

static Edges group_edges(const GArray *list, int count, bool by_target)
{
    Edges edges = {g_new0(int, count + 2), g_new(int, list->len + 1)};
    const Edge *all = (const Edge *)list->data;
    for (guint i = 0; i < list->len; i++)
        edges.start[(by_target ? all[i].to : all[i].from) + 2]++;
    for (int node = 0; node < count; node++)
        edges.start[node + 2] += edges.start[node + 1];
    for (guint i = 0; i < list->len; i++) {
        int node = by_target ? all[i].to : all[i].from;
        edges.nodes[edges.start[node + 1]++] = by_target ? all[i].from : all[i].to;
    }
    return edges;
}

/* Jump tables are not read: what nothing else reaches is a case of the indirect jump before it. */
static void add_cases(const Source *source, const Graph *graph, GArray *edges)
{
    g_autofree bool *is_reached = g_new0(bool, graph->count + 1);
    for (guint i = 0; i < edges->len; i++)
        is_reached[g_array_index(edges, Edge, i).to] = true;
    int jump = NO_NODE;
    for (int node = 0; node < graph->count; node++) {
        const Statement *statement = statement_at(source, graph->statements[node]);
        /* In stripped code this is the only sign that another function begins. */
        if (source->form != FORM_ASSEMBLY && g_str_has_prefix(statement->opcode, "ENDBR"))
            jump = NO_NODE;
        if (!is_reached[node] && jump != NO_NODE)
            g_array_append_vals(edges, &(Edge){jump, node}, 1);
        if (statement->flow == FLOW_INDIRECT_JUMP)
            jump = node;
    }
}

/* In an unlinked x86 listing, a jump to another function seems to go to the next instruction. */
static bool is_unlinked_jump(const Statement *jump)
{
    return jump->has_target_address && jump->size >= X86_LONG_JUMP_SIZE &&
           jump->target_address == jump->address + (uint64_t)jump->size;
}

static GArray *list_edges(const Places *places, const Graph *graph, const int *node_of, int first)
{
    GArray *edges = g_array_new(false, false, sizeof(Edge));
    const Statement *delayed = NULL;
    for (int node = 0; node < graph->count; node++) {
        const Statement *own = statement_at(places->source, graph->statements[node]);
        const Statement *control = delayed ? delayed : own;
        delayed = !delayed && own->has_delay_slot ? own : NULL;
        if (node + 1 < graph->count && (delayed || falls_through(control)) &&
            own->section == statement_at(places->source, graph->statements[node + 1])->section)
            g_array_append_vals(edges, &(Edge){node, node + 1}, 1);
        int place = delayed || is_unlinked_jump(control) ? NO_NODE : place_of(places, control);
        bool is_unresolved =
            places->source->form != FORM_ASSEMBLY && place == graph->statements[node];
        if (is_unresolved && control->flow == FLOW_BRANCH)
            note(places->source->notes, control->line,
                 "the linker has yet to fill in this branch's target, so loops may be missed; give "
                 "the object file itself");
        if (place != NO_NODE && !is_unresolved)
            g_array_append_vals(edges, &(Edge){node, node_of[place - first]}, 1);
    }
    add_cases(places->source, graph, edges);
    return edges;
}

Graph *graph_new(const Source *source, int first, int end)
{
    g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
    Places places = {source, by_label, by_address};
    index_places(&places, first, end);
    g_autofree bool *is_padding = find_padding(&places, first, end);
    g_autofree int *node_of = g_new0(int, end - first + 1);

    Graph *graph = g_new0(Graph, 1);
    graph->source = source;
    graph->statements = g_new(int, end - first + 1);
    for (int i = first; i < end; i++) {
        if (statement_at(source, i)->kind == STATEMENT_INSTRUCTION && !is_padding[i - first]) {
            node_of[i - first] = graph->count;
            graph->statements[graph->count++] = i;
        }
    }
    g_autoptr(GArray) edges = list_edges(&places, graph, node_of, first);
    graph->out = group_edges(edges, graph->count, false);
    graph->in = group_edges(edges, graph->count, true);
    return graph;
}

void graph_free(Graph *graph)
{
    g_free(graph->statements);
    g_free(graph->out.start);
    g_free(graph->out.nodes);
    g_free(graph->in.start);
    g_free(graph->in.nodes);
    g_free(graph);
}

GArray *straight_path(const Graph *graph, bool *branches)
{
    GArray *path = g_array_new(false, false, sizeof(int));
    g_autofree bool *is_taken = g_new0(bool, graph->count + 1);
    for (int node = 0; node < graph->count && !is_taken[node];) {
        is_taken[node] = true;
        g_array_append_val(path, node);
        int first = graph->out.start[node], end = graph->out.start[node + 1];
        if (first == end)
            break;
        *branches |=
            graph->out.nodes[first] != graph->out.nodes[end - 1] ||
            statement_at(graph->source, graph->statements[node])->flow == FLOW_INDIRECT_JUMP;
        int decided = decided_edge(graph, path);
        node = graph->out.nodes[decided == UNDECIDED ? first : decided];
    }
    *branches |= (int)path->len < graph->count;
    return path;
}
