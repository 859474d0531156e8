/* Which parts of a source are kernels: its regions, else its loops, else all of it. */
#include <string.h>

#include "kernel/function_names.h"
#include "kernel/graph.h"
#include "kernel/lines.h"

typedef struct {
    const char *name; /* NULL for code before the first function */
    int first;        /* statements, with the end excluded */
    int end;
} Function;

static bool has_return(const Source *source)
{
    for (int i = 0; i < listing_count(source->listing); i++)
        if (statement_at(source, i)->flow == FLOW_STOP)
            return true;
    return false;
}

static bool has_declared_function(const Source *source)
{
    for (int i = 0; i < listing_count(source->listing); i++)
        if (statement_at(source, i)->is_function)
            return true;
    return false;
}

static GHashTable *branch_targets(const Source *source)
{
    GHashTable *targets = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < listing_count(source->listing); i++) {
        const Statement *statement = statement_at(source, i);
        if (statement->target && !statement->is_call && statement->flow != FLOW_NEXT)
            g_hash_table_add(targets, (void *)statement->target);
    }
    return targets;
}

static GHashTable *branch_addresses(const Source *source)
{
    GHashTable *addresses = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int i = 0; i < listing_count(source->listing); i++) {
        const Statement *statement = statement_at(source, i);
        if (statement->has_target_address)
            g_hash_table_add(addresses, (void *)&statement->target_address);
    }
    return addresses;
}

static bool falls_on(const Statement *instruction)
{
    return !instruction->is_call &&
           (instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH);
}

/* A listing heads a hand-written label as it heads a function, but code falls into a label. */
static bool is_fallen_into(const Source *source, int index)
{
    const Statement *label = statement_at(source, index);
    const Statement *before[2] = {0}; /* the last two instructions, padding aside */
    for (int i = index - 1, found = 0; i >= 0 && found < 2; i--) {
        const Statement *statement = statement_at(source, i);
        if (statement->kind == STATEMENT_LABEL && !statement->is_local)
            break;
        if (statement->kind == STATEMENT_INSTRUCTION && !statement->is_nop)
            before[found++] = statement;
    }
    return before[0] && before[0]->section == label->section && falls_on(before[0]) &&
           !(before[1] && before[1]->has_delay_slot);
}

/* Of the instruction after a listing's label: by its address, or by the label made of that. */
static bool is_branched_to(const Source *source, int index, GHashTable *labels,
                           GHashTable *addresses)
{
    if (index + 1 == listing_count(source->listing) || !statement_at(source, index)->line)
        return false;
    const Statement *next = statement_at(source, index + 1);
    return next->kind == STATEMENT_LABEL ? g_hash_table_contains(labels, next->text)
                                         : g_hash_table_contains(addresses, &next->address);
}

/* Pasted code declares no function, and Mach-O no static one, whose name begins with "_". There a
 * function is a label that nothing branches or falls to. */
static GArray *find_functions(const Source *source)
{
    GArray *functions = g_array_new(false, false, sizeof(Function));
    g_autoptr(GHashTable) targets = branch_targets(source);
    g_autoptr(GHashTable) addresses = branch_addresses(source);
    bool returns = has_return(source);
    bool declares = has_declared_function(source);
    const Statement *last = NULL; /* the current function's latest instruction */
    Function current = {0};
    for (int i = 0; i < listing_count(source->listing); i++) {
        const Statement *statement = statement_at(source, i);
        if (statement->kind == STATEMENT_INSTRUCTION)
            last = statement;
        if (statement->kind != STATEMENT_LABEL || statement->is_local)
            continue;
        char initial = statement->text[0];
        bool seems_function = returns && (declares ? initial == '_' : initial != '.') &&
                              (last ? !falls_on(last) : !current.name) &&
                              !g_hash_table_contains(targets, statement->text);
        if (!statement->is_function && !seems_function && source->form == FORM_ASSEMBLY)
            continue;
        if (source->form != FORM_ASSEMBLY && is_branched_to(source, i, targets, addresses) &&
            is_fallen_into(source, i))
            continue;
        current.end = i;
        if (last)
            g_array_append_val(functions, current);
        current = (Function){statement->text, i, i};
        last = NULL;
    }
    current.end = listing_count(source->listing);
    if (last)
        g_array_append_val(functions, current);
    return functions;
}

/* The reader of listings puts a number before each label, to keep those of functions apart. */
static char *label_text(const Source *source, const char *label)
{
    GString *text = g_string_new(label);
    if (source->form != FORM_ASSEMBLY)
        rewrite(text, "^\\.L\\d+_", "");
    return g_string_free(text, false);
}

static Fragment *fragment_of_path(const Source *source, const Graph *graph, const GArray *path,
                                  char *name, char *origin)
{
    Fragment *fragment = fragment_new(name, origin);
    for (guint i = 0; i < path->len; i++) {
        int index = graph->statements[g_array_index(path, int, i)];
        fragment_add(fragment, index);
        while (--index >= 0 && statement_at(source, index)->kind != STATEMENT_INSTRUCTION)
            if (statement_at(source, index)->kind == STATEMENT_LABEL)
                g_ptr_array_add(fragment->labels,
                                label_text(source, statement_at(source, index)->text));
    }
    int top = graph->statements[g_array_index(path, int, 0)];
    fragment->line = user_line(source, statement_at(source, top)->line);
    return fragment;
}

static char *loop_origin(const Source *source, const Graph *graph, const Loop *loop)
{
    int index = graph->statements[loop->header];
    const Statement *header = statement_at(source, index);
    if (source->form == FORM_DISASSEMBLY && header->size)
        return g_strdup_printf("loop at 0x%" G_GINT64_MODIFIER "x", header->address);
    for (int edge = graph->in.start[loop->header]; edge < graph->in.start[loop->header + 1];
         edge++) {
        const Statement *branch = statement_at(source, graph->statements[graph->in.nodes[edge]]);
        if (!branch->target || graph->in.nodes[edge] + 1 == loop->header ||
            g_str_has_prefix(branch->target, OFFSET_LABEL))
            continue;
        g_autofree char *label = label_text(source, branch->target);
        bool is_address = source->form != FORM_ASSEMBLY && matches("^[0-9a-f]+$", label);
        return g_strconcat("loop at ", is_address ? "0x" : "", label, NULL);
    }
    return g_strdup("loop");
}

/* Compilers pad x86's calls for thread-local storage with prefixes, on lines of their own. */
static void drop_padding_prefixes(const Source *source, Fragment *loop)
{
    guint kept = 0;
    for (guint i = 0; i < loop->steps->len; i++) {
        Step step = g_array_index(loop->steps, Step, i);
        const char *opcode = statement_at(source, step.index)->opcode;
        if (strcmp(opcode, "DATA16_PREFIX") != 0 && strcmp(opcode, "REX64_PREFIX") != 0)
            g_array_index(loop->steps, Step, kept++) = step;
    }
    g_array_set_size(loop->steps, kept);
}

static void add_each_loop(const Graph *graph, const Function *function, const GArray *loops,
                          GPtrArray *fragments)
{
    const Source *source = graph->source;
    for (guint i = 0; i < loops->len; i++) {
        const Loop *loop = &g_array_index(loops, Loop, i);
        bool is_outer = loop->height > 0;
        g_autofree char *origin = loop_origin(source, graph, loop);
        char *name = g_strdup_printf("%s%s%s%u", function->name ? function->name : "",
                                     function->name ? ":" : "", is_outer ? "outer" : "", i + 1);
        Fragment *fragment = fragment_of_path(source, graph, loop->path, name,
                                              g_strconcat(is_outer ? "outer " : "", origin, NULL));
        fragment->branches = loop->branches;
        fragment->height = loop->height;
        fragment->is_outer = fragment->needs_selection = is_outer;
        fragment->body = g_array_copy(loop->body);
        for (int *node = (int *)fragment->body->data, left = (int)loop->body->len; left--; node++)
            *node = graph->statements[*node];
        drop_padding_prefixes(source, fragment);
        g_ptr_array_add(fragments, fragment);
    }
}

/* Returns the number of innermost loops. */
static guint add_loops(const Source *source, const Function *function, GPtrArray *fragments)
{
    g_autoptr(Graph) graph = graph_new(source, function->first, function->end);
    g_autoptr(GArray) loops = innermost_loops(graph);
    guint first_fragment = fragments->len;
    add_each_loop(graph, function, loops, fragments);
    if (loops->len && source->is_selected_from) {
        g_autoptr(GArray) outer = outer_loops(graph, loops);
        add_each_loop(graph, function, outer, fragments);
    }
    if (loops->len == 0 && function->name && graph->count > 0) {
        bool branches = false;
        g_autoptr(GArray) path = straight_path(graph, &branches);
        Fragment *fragment =
            fragment_of_path(source, graph, path, g_strdup(function->name), g_strdup("function"));
        fragment->needs_selection = true;
        fragment->branches = branches;
        g_ptr_array_add(fragments, fragment);
    }
    for (guint i = first_fragment; i < fragments->len; i++)
        ((Fragment *)fragments->pdata[i])->function = function->name;
    return loops->len;
}

Fragment *whole_source(const Source *source)
{
    Fragment *fragment = fragment_new(NULL, g_strdup("snippet"));
    g_autoptr(Graph) graph = graph_new(source, 0, listing_count(source->listing));
    for (int node = 0; node < graph->count; node++)
        fragment_add(fragment, graph->statements[node]);
    return fragment;
}

static bool has_named_function(const GArray *functions)
{
    return functions->len > 1 || (functions->len && g_array_index(functions, Function, 0).name);
}

static bool ends_in_branch_to_start(const Graph *graph)
{
    for (int edge = graph->in.start[0]; edge < graph->in.start[1]; edge++)
        if (graph->in.nodes[edge] == graph->count - 1)
            return true;
    return false;
}

/* Text with code around a loop is a function, even without a name. Text that is all one loop is
 * the body that its author meant, whatever loops it holds. */
static bool has_code_around_loop(const Source *source)
{
    g_autoptr(Graph) graph = graph_new(source, 0, listing_count(source->listing));
    g_autoptr(GArray) loops = innermost_loops(graph);
    return loops->len > 0 && (int)g_array_index(loops, Loop, 0).body->len < graph->count &&
           !ends_in_branch_to_start(graph);
}

bool is_whole_program(const Source *source)
{
    g_autoptr(GArray) functions = find_functions(source);
    return (has_named_function(functions) && has_return(source)) || has_code_around_loop(source);
}

static GPtrArray *unmarked_fragments(const Source *source, const GArray *functions)
{
    GPtrArray *fragments = fragment_array_new();
    bool is_nameless = source->form == FORM_ASSEMBLY && !has_named_function(functions);
    bool is_snippet =
        (is_nameless || source->form == FORM_BARE_DISASSEMBLY) && !has_code_around_loop(source);
    guint loops = 0;
    for (guint i = 0; !is_snippet && i < functions->len; i++)
        loops += add_loops(source, &g_array_index(functions, Function, i), fragments);
    if (is_nameless && loops > 0) {
        Fragment *first = fragments->pdata[0];
        first->takes_stem = loops == 1;
        note(source->notes, first->line,
             "the code around a loop is left out; to simulate all of it as one body, put it "
             "between LLVM-MCA-BEGIN and LLVM-MCA-END comments");
    }
    bool is_compiled = has_named_function(functions) && has_return(source) &&
                       (has_declared_function(source) || source->form != FORM_ASSEMBLY);
    is_compiled = is_compiled || listing_is_excerpt(source->listing);
    if (functions->len > 0 && (is_snippet || (!loops && functions->len == 1 && !is_compiled))) {
        Fragment *snippet = whole_source(source);
        snippet->function = g_array_index(functions, Function, 0).name;
        g_ptr_array_set_size(fragments, 0);
        g_ptr_array_add(fragments, snippet);
    }
    return fragments;
}

static int first_index(const Fragment *fragment)
{
    return g_array_index(fragment->steps, Step, 0).index;
}

/* A loop that sets the vector state itself starts each trip with what the last one left. */
static void inherit_vector_state(const Source *source, Fragment *fragment, Instruments state)
{
    Step *steps = (Step *)fragment->steps->data;
    bool is_loop = fragment->body != NULL;
    for (guint i = 0; is_loop && i < fragment->steps->len; i++)
        advance_vector_state(source, steps[i].index, &state);
    if (fragment->marked && !state.values[INSTRUMENT_LMUL])
        return; /* as in llvm-mca, then */
    for (guint i = 0; i < fragment->steps->len; i++) {
        advance_vector_state(source, steps[i].index, &state);
        steps[i].instruments.values[INSTRUMENT_LMUL] = state.values[INSTRUMENT_LMUL];
        steps[i].instruments.values[INSTRUMENT_SEW] = state.values[INSTRUMENT_SEW];
    }
}

/* Takes the fragments that start in the function, from `*next` on; they are in the order of the
 * text.
 */
static void place_in_function(const Source *source, const Function *function, GPtrArray *fragments,
                              guint *next)
{
    g_autoptr(Graph) graph = NULL;
    g_autofree Instruments *states = NULL;
    int node = 0;
    for (; *next < fragments->len && first_index(fragments->pdata[*next]) < function->end;
         ++*next) {
        Fragment *fragment = fragments->pdata[*next];
        fragment->function = function->name;
        fragment->function_first = function->first;
        fragment->function_end = function->end;
        if (!target_is(source->target, "RISCV") || !fragment->name)
            continue;
        if (!graph) {
            graph = graph_new(source, function->first, function->end);
            states = reaching_vector_state(source, graph);
        }
        node = fragment->is_outer ? 0 : node;
        while (node < graph->count && graph->statements[node] < first_index(fragment))
            node++;
        inherit_vector_state(source, fragment, states[node]);
    }
}

/* llvm-mca reads the comment that follows a vsetvli before the instruction itself, so the
 * instruction overrides it. */
static void override_early_comment(const Source *source, int comment, Instruments *state)
{
    int before = comment;
    while (statement_at(source, before)->is_read_early)
        before--;
    if (statement_at(source, before)->kind != STATEMENT_INSTRUCTION)
        return;
    Instruments asked = *state;
    listing_update_instruments(source->listing, before, state, NULL);
    if (memcmp(&asked, state, sizeof asked) != 0)
        note(source->notes, user_line(source, statement_at(source, comment)->line),
             "this comment yields to the vsetvli just before it, as in llvm-mca; put a blank line "
             "between them");
}

/* In llvm-mca, a latency comment that is not a number cancels the one before it. */
static bool check_latency(const Source *source, const Statement *comment, bool like_llvm_mca,
                          GError **error)
{
    static const char WORD[] = "LLVM-MCA-LATENCY ";
    if (comment->kind != STATEMENT_COMMENT || !g_str_has_prefix(skip_blanks(comment->text), WORD))
        return true;
    g_autofree char *value = g_strstrip(g_strdup(skip_blanks(comment->text) + strlen(WORD)));
    guint64 most = like_llvm_mca ? G_MAXUINT32 : MAX_CYCLES;
    if (!*value || g_ascii_string_to_unsigned(value, 10, 0, most, NULL, NULL))
        return true;
    int line = user_line(source, comment->line);
    g_autofree char *shown = excerpt_text(value);
    if (like_llvm_mca) {
        note(source->notes, line, "the latency '%s' is ignored, as in llvm-mca; a sweep refuses it",
             shown);
        return true;
    }
    g_autofree char *place = place_text(source->path, line);
    return fail(error, ERROR_USAGE,
                "%s: LLVM-MCA-LATENCY cannot be '%s'; write digits alone: a latency is at most %d",
                place, shown, MAX_CYCLES);
}

bool set_instruments(const Source *source, GPtrArray *fragments, bool like_llvm_mca, GError **error)
{
    int count = listing_count(source->listing);
    g_autofree Instruments *states = g_new0(Instruments, count + 1);
    Instruments state = {0};
    for (int i = 0; i < count; i++) {
        if (!check_latency(source, statement_at(source, i), like_llvm_mca, error) ||
            !listing_update_instruments(source->listing, i, &state, error))
            return false;
        if (like_llvm_mca && statement_at(source, i)->is_read_early)
            override_early_comment(source, i, &state);
        if (!like_llvm_mca || !statement_at(source, i)->has_no_location)
            states[i] = state;
    }
    for (guint i = 0; i < fragments->len; i++) {
        GArray *steps = ((Fragment *)fragments->pdata[i])->steps;
        for (guint j = 0; j < steps->len; j++)
            g_array_index(steps, Step, j).instruments = states[g_array_index(steps, Step, j).index];
    }
    return true;
}

/* Arm's low-overhead loops run this branch once, and then repeat the body without it. */
static void drop_loop_end(const Source *source, Fragment *fragment)
{
    GArray *steps = fragment->steps;
    const Statement *last = statement_at(source, g_array_index(steps, Step, steps->len - 1).index);
    if (steps->len == 1 || !matches("^(t2LE(Update)?|MVE_LETP)$", last->opcode))
        return;
    g_array_set_size(steps, steps->len - 1);
    note(source->notes, user_line(source, last->line),
         "the le or letp that closes a loop costs nothing after the first trip, so it is left out");
}

GPtrArray *find_fragments(const Source *source, GError **error)
{
    bool has_markers = false;
    g_autoptr(GPtrArray) fragments = find_regions(source, MARKERS_ALL, &has_markers, error);
    if (!fragments)
        return NULL;
    g_autoptr(GArray) functions = find_functions(source);
    if (!has_markers) {
        g_ptr_array_unref(fragments);
        fragments = unmarked_fragments(source, functions);
    }
    if (fragments->len == 1 && !((Fragment *)fragments->pdata[0])->steps->len)
        g_ptr_array_set_size(fragments, 0);
    for (guint i = 0; target_is(source->target, "ARM") && i < fragments->len; i++)
        drop_loop_end(source, fragments->pdata[i]);
    if (!set_instruments(source, fragments, false, error))
        return NULL;
    guint next = 0;
    for (guint i = 0; i < functions->len; i++)
        place_in_function(source, &g_array_index(functions, Function, i), fragments, &next);
    name_fragments(source, fragments);
    return g_steal_pointer(&fragments);
}
