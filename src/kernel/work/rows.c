/* The way into the loop is run on made-up values, alone and then with one more trip of each of the
 * two loops around it. That shows how far an address moves from row to row and from plane to plane.
 * Two pointers are in one array if a few such moves take one of them to the other.
 *
 * The note in the layout is " arrays" and then a word INSTRUCTION.OPERAND=ADDRESS for each stream.
 */
#include "kernel/work/rows.h"

#include <inttypes.h>
#include <string.h>

#include "kernel/addresses.h"
#include "model/grid.h"

enum {
    LONGEST_WAY = 2000,
    MOST_POINTERS = 128,
    NEAR_BYTES = 1024, /* Two local arrays may lie a little further apart than this. */
    OUTER_LOOPS = 2
};

static const char NOTE[] = " arrays";

/* The accesses that the loop's own code shows to be in one array. */
typedef struct {
    Stream stream;                    /* of the first of them, as are the next two */
    int operand;                      /* counted through the kernel */
    uint64_t starts[1 + OUTER_LOOPS]; /* in the first row, the next row and the next plane */
    int leader;                       /* the first pointer into its array */
    GridOffset offset;                /* from that one */
} Pointer;

static bool is_moving(const Stream *stream)
{
    return stream->kind == STREAM_STRIDED && stream->stride;
}

static Pointer *pointer_of(const GArray *pointers, const Stream *stream)
{
    for (guint i = 0; is_moving(stream) && i < pointers->len; i++) {
        Pointer *pointer = &g_array_index(pointers, Pointer, i);
        if (pointer->stream.stride == stream->stride &&
            grid_offset(stream->address - pointer->stream.address, &(GridOffset){0}))
            return pointer;
    }
    return NULL;
}

static GArray *list_pointers(const Kernel *kernel, int *operand_count)
{
    GArray *pointers = g_array_new(false, false, sizeof(Pointer));
    for (int i = 0; i < kernel->count; i++) {
        for (int m = 0; m < kernel->instructions[i].memory_operand_count; m++, ++*operand_count) {
            const Stream *stream = &kernel->instructions[i].memory_operands[m].stream;
            const Pointer pointer = {*stream, *operand_count, .leader = (int)pointers->len};
            if (pointers->len < MOST_POINTERS && is_moving(stream) && !pointer_of(pointers, stream))
                g_array_append_val(pointers, pointer);
        }
    }
    return pointers;
}

/* Appends the nodes from `from` up to but without `to`, which `previous` leads back along. */
static void append_way(GArray *way, const int *previous, int from, int to)
{
    guint first = way->len;
    for (; to != from; to = previous[to])
        g_array_append_val(way, previous[to]);
    int *nodes = (int *)way->data;
    for (guint last = way->len; first + 1 < last; first++) {
        const int node = nodes[first];
        nodes[first] = nodes[--last];
        nodes[last] = node;
    }
}

static bool is_header(Routes *routes, int node)
{
    const Edges *in = &routes->graph->in;
    for (int edge = in->start[node]; edge < in->start[node + 1]; edge++)
        if (routes_dominate(routes, node, in->nodes[edge]))
            return true;
    return false;
}

/* The nodes from a loop's entry through `header` and back, or NULL if that heads no loop around it.
 */
static GArray *way_round(Routes *routes, int entry, int header)
{
    if (!is_header(routes, header) || !routes_dominate(routes, header, entry))
        return NULL;
    const Graph *graph = routes->graph;
    g_autofree int *previous = g_new(int, graph->count);
    g_autofree int *queue = g_new(int, graph->count);
    for (int node = 0; node < graph->count; node++)
        previous[node] = UNREACHED;
    previous[entry] = queue[0] = entry;
    for (int done = 0, found = 1; done < found && previous[header] == UNREACHED; done++) {
        const int here = queue[done];
        for (int edge = graph->out.start[here]; edge < graph->out.start[here + 1]; edge++) {
            const int next = graph->out.nodes[edge];
            if (previous[next] == UNREACHED && routes_dominate(routes, header, next)) {
                previous[next] = here;
                queue[found++] = next;
            }
        }
    }
    if (previous[header] == UNREACHED)
        return NULL;
    GArray *way = g_array_new(false, false, sizeof(int));
    append_way(way, previous, entry, header);
    append_way(way, routes->previous, header, entry);
    return way;
}

static Kernel *lower_way(const Graph *graph, const GArray *way)
{
    if (way->len == 0 || way->len > LONGEST_WAY)
        return NULL;
    g_autofree Step *steps = g_new(Step, way->len);
    for (guint i = 0; i < way->len; i++)
        steps[i] = (Step){.index = graph->statements[g_array_index(way, int, i)]};
    g_autoptr(GArray) unsupported = g_array_new(false, false, sizeof(int));
    return listing_lower(graph->source->listing, steps, (int)way->len, unsupported, NULL);
}

/* The way in, and then the ways round the outer loops that there are. */
static GPtrArray *lower_ways(Routes *routes, int entry)
{
    GPtrArray *ways = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    g_autoptr(GArray) way_in = g_array_new(false, false, sizeof(int));
    append_way(way_in, routes->previous, 0, entry);
    Kernel *code = lower_way(routes->graph, way_in);
    if (code)
        g_ptr_array_add(ways, code);
    for (guint i = way_in->len; code && ways->len <= OUTER_LOOPS && i-- > 0;) {
        g_autoptr(GArray) way = way_round(routes, entry, g_array_index(way_in, int, i));
        if (way && (code = lower_way(routes->graph, way)))
            g_ptr_array_add(ways, code);
    }
    return ways;
}

static uint64_t size_of(uint64_t distance)
{
    return MIN(distance, -distance);
}

/* How far both move in a trip of an outer loop; 0 if they part, or hardly move. */
static uint64_t common_move(const Pointer *one, const Pointer *other, int loop)
{
    const uint64_t move = one->starts[loop] - one->starts[0];
    return move == other->starts[loop] - other->starts[0] && size_of(move) > NEAR_BYTES ? move : 0;
}

static bool find_offset(const Pointer *leader, const Pointer *pointer, GridOffset *offset)
{
    const uint64_t row = common_move(leader, pointer, 1), plane = common_move(leader, pointer, 2);
    const int row_reach = row ? GRID_REACH : 0, plane_reach = plane ? GRID_REACH : 0;
    uint64_t nearest = NEAR_BYTES;
    int fewest = G_MAXINT;
    for (int planes = -plane_reach; planes <= plane_reach; planes++) {
        for (int rows = -row_reach; rows <= row_reach; rows++) {
            const uint64_t rest = pointer->starts[0] - leader->starts[0] - (uint64_t)rows * row -
                                  (uint64_t)planes * plane;
            const int moves = ABS(rows) + ABS(planes);
            if (size_of(rest) < nearest || (size_of(rest) == nearest && moves < fewest)) {
                *offset = (GridOffset){(int64_t)rest, rows, planes};
                nearest = size_of(rest);
                fewest = moves;
            }
        }
    }
    return fewest < G_MAXINT;
}

/* Returns whether any pointer has found another's array. */
static bool join_pointers(Pointer *pointers, int count)
{
    bool joins = false;
    for (int i = 1; i < count; i++) {
        Pointer *pointer = &pointers[i];
        for (int j = 0; j < i && pointer->leader == i; j++)
            if (pointers[j].leader == j && pointers[j].stream.stride == pointer->stream.stride &&
                find_offset(&pointers[j], pointer, &pointer->offset))
                pointer->leader = j;
        joins |= pointer->leader != i;
    }
    return joins;
}

static void move_streams(Kernel *kernel, const GArray *pointers)
{
    GString *layout = g_string_append(g_string_new(kernel->layout), NOTE);
    for (int i = 0; i < kernel->count; i++) {
        for (int m = 0; m < kernel->instructions[i].memory_operand_count; m++) {
            Stream *stream = &kernel->instructions[i].memory_operands[m].stream;
            const Pointer *pointer = pointer_of(pointers, stream);
            if (!pointer)
                continue;
            stream->address += g_array_index(pointers, Pointer, pointer->leader).stream.address +
                               grid_distance(pointer->offset) - pointer->stream.address;
            g_string_append_printf(layout, " %d.%d=%" PRIx64, i, m, stream->address);
        }
    }
    g_free(kernel->layout);
    kernel->layout = g_string_free(layout, false);
}

void find_rows(Routes *routes, const Fragment *fragment, Kernel *kernel)
{
    int operand_count = 0, first_step = 0;
    g_autoptr(GArray) pointers = list_pointers(kernel, &operand_count);
    const int entry = pointers->len > 1 ? find_entry(routes, fragment, &first_step) : UNREACHED;
    if (entry == UNREACHED)
        return;
    g_autoptr(GPtrArray) ways = lower_ways(routes, entry);
    g_autofree uint64_t *addresses = g_new0(uint64_t, operand_count);
    for (guint loop = 0; ways->len > 0 && loop <= OUTER_LOOPS; loop++) {
        const Kernel *before[] = {ways->pdata[0], loop < ways->len ? ways->pdata[loop] : NULL};
        if (before[1])
            find_first_addresses(before, loop ? 2 : 1, kernel, first_step, addresses);
        for (guint i = 0; i < pointers->len; i++) {
            Pointer *pointer = &g_array_index(pointers, Pointer, i);
            pointer->starts[loop] = before[1] ? addresses[pointer->operand] : pointer->starts[0];
        }
    }
    if (ways->len > 0 && join_pointers((Pointer *)pointers->data, (int)pointers->len))
        move_streams(kernel, pointers);
}

const char *rows_in_layout(const char *layout)
{
    return layout ? strstr(layout, NOTE) : NULL;
}

bool restore_rows(Kernel *kernel, const char *note)
{
    for (const char *word = note + strlen(NOTE); *word;) {
        char *end;
        const guint64 i = g_ascii_strtoull(word, &end, 10);
        if (*end != '.' || i >= (guint64)kernel->count)
            return false;
        const guint64 m = g_ascii_strtoull(end + 1, &end, 10);
        if (*end != '=' || m >= (guint64)kernel->instructions[i].memory_operand_count)
            return false;
        kernel->instructions[i].memory_operands[m].stream.address =
            g_ascii_strtoull(end + 1, &end, 16);
        word = end;
    }
    char *layout = g_strconcat(kernel->layout, note, NULL);
    g_free(kernel->layout);
    kernel->layout = layout;
    return true;
}
