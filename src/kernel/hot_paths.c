#include "kernel/hot_paths.h"

#include <string.h>

#include "support/hash.h"
#include "trace/arch.h"

enum {
    MOST_VISITS = 1 << 18, /* only endless recursion, or calls that never return, reach it */
    MOST_KEPT_BYTES = 64 << 20,
    TABLE_BYTES_A_PATH = 48
};

/* Blocks overlap, so a place in the code is the end of a block. */
typedef struct {
    uint64_t address;
    uint64_t end;
    uint32_t place; /* the first block with that end */
    uint32_t count;
    InstructionKind last;
} BlockFacts;

typedef struct {
    uint32_t block;
    uint32_t place;
    uint32_t earlier; /* the visit to that place before this one, or 0 */
    uint32_t depth;   /* of calls */
    uint32_t length;  /* of the path up to and including it */
} Visit;

typedef struct {
    const Recording *recording;
    BlockFacts *facts;
    uint32_t *latest; /* by place: its last visit, or 0 */
    Visit *visits;    /* from 1 to `top` */
    uint32_t top;
    uint32_t *calls; /* from 1 to `depth`: the visits that ended in the calls under way */
    uint32_t depth;

    GHashTable *paths;
    HotPath **recent; /* by first block */
    HotPath *trip;    /* room for the longest */
    size_t kept_bytes;
} Walk;

static size_t size_of_path(uint32_t block_count)
{
    return sizeof(HotPath) + block_count * sizeof(uint32_t);
}

static guint hash_path(const void *pointer)
{
    const HotPath *path = pointer;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < path->block_count; i++)
        hash = hash * 1000003 + path->blocks[i];
    return (guint)scramble(hash);
}

static int compare_blocks(const HotPath *a, const HotPath *b)
{
    for (uint32_t i = 0; i < MIN(a->block_count, b->block_count); i++)
        if (a->blocks[i] != b->blocks[i])
            return a->blocks[i] < b->blocks[i] ? -1 : 1;
    return (int)a->block_count - (int)b->block_count;
}

static gboolean same_path(const void *one, const void *other)
{
    return compare_blocks(one, other) == 0;
}

static int by_heat(const void *one, const void *other)
{
    const HotPath *a = *(HotPath *const *)one, *b = *(HotPath *const *)other;
    if (path_instructions(a) == path_instructions(b))
        return compare_blocks(a, b);
    return path_instructions(a) > path_instructions(b) ? -1 : 1;
}

static BlockFacts *describe_blocks(const Recording *recording)
{
    const Arch *arch = arch_named(recording->arch);
    BlockFacts *facts = g_new(BlockFacts, recording->block_count);
    g_autoptr(GHashTable) ends = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t b = 0; b < recording->block_count; b++) {
        const CodeBlock *block = &recording->blocks[b];
        const unsigned length = block->lengths[block->count - 1];
        facts[b] = (BlockFacts){block->address, block->address + block->bytes, b, block->count,
                                arch->classify(block->code + block->bytes - length, length)};
        const BlockFacts *first = g_hash_table_lookup(ends, &facts[b].end);
        if (first)
            facts[b].place = first->place;
        else
            g_hash_table_insert(ends, &facts[b].end, &facts[b]);
    }
    return facts;
}

static void walk_clear(Walk *walk)
{
    g_free(walk->facts);
    g_free(walk->latest);
    g_free(walk->visits);
    g_free(walk->calls);
    g_hash_table_unref(walk->paths);
    g_free(walk->recent);
    g_free(walk->trip);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static GPtrArray *take_paths(Walk *walk)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    void *path;
    for (g_hash_table_iter_init(&each, walk->paths); g_hash_table_iter_next(&each, &path, NULL);)
        g_ptr_array_add(paths, path);
    g_hash_table_steal_all(walk->paths);
    memset(walk->recent, 0, walk->recording->block_count * sizeof(HotPath *));
    walk->kept_bytes = 0;
    g_ptr_array_sort(paths, by_heat);
    return paths;
}

static HotPath *keep(Walk *walk, HotPath *path)
{
    g_hash_table_add(walk->paths, path);
    walk->kept_bytes += size_of_path(path->block_count) + TABLE_BYTES_A_PATH;
    return path;
}

static void forget_rare_paths(Walk *walk)
{
    g_autoptr(GPtrArray) paths = take_paths(walk);
    for (guint i = 0; i < paths->len && walk->kept_bytes < MOST_KEPT_BYTES / 2; i++)
        keep(walk, g_steal_pointer(&paths->pdata[i]));
}

/* The trip is the visits after `start`. */
static void count_trip(Walk *walk, uint32_t start)
{
    const Visit *first = walk->visits + start + 1, *last = walk->visits + walk->top;
    HotPath *trip = walk->trip;
    trip->length = last->length - first[-1].length;
    if (trip->length > LONGEST_TRIP)
        return;
    const Visit *head = last;
    for (const Visit *visit = first; visit < last; visit++)
        if (visit->depth == walk->depth &&
            walk->facts[visit->block].address < walk->facts[head->block].address)
            head = visit;
    trip->block_count = walk->top - start;
    for (uint32_t i = 0; i < trip->block_count; i++, head = head == last ? first : head + 1)
        trip->blocks[i] = head->block;

    HotPath **known = &walk->recent[trip->blocks[0]];
    if (!*known || !same_path(*known, trip))
        *known = g_hash_table_lookup(walk->paths, trip);
    if (!*known)
        *known = keep(walk, g_memdup2(trip, size_of_path(trip->block_count)));
    (*known)->trips++;
    if (walk->kept_bytes > MOST_KEPT_BYTES)
        forget_rare_paths(walk);
}

/* After this, coming back to the place of a later visit closes no trip. */
static void close_visits_after(Walk *walk, uint32_t kept)
{
    for (uint32_t v = walk->top; v > kept; v--)
        walk->latest[walk->visits[v].place] = walk->visits[v].earlier;
}

static void cut_path(Walk *walk, uint32_t kept)
{
    close_visits_after(walk, kept);
    walk->top = kept;
}

/* A return may pass over calls, after a longjmp or an exception, or be to a caller that was not
 * recorded. */
static void return_to(Walk *walk, uint64_t address)
{
    const uint32_t innermost = walk->depth;
    while (walk->depth && walk->facts[walk->visits[walk->calls[walk->depth]].block].end != address)
        walk->depth--;
    const uint32_t call = walk->calls[walk->depth];
    const bool is_inlined =
        call && walk->depth == innermost &&
        walk->visits[walk->top].length - walk->visits[call].length <= LONGEST_INLINED_CALL;
    (is_inlined ? close_visits_after : cut_path)(walk, call);
    walk->depth -= walk->depth > 0;
}

static void visit_block(Walk *walk, uint32_t block, InstructionKind arrival)
{
    const BlockFacts *facts = &walk->facts[block];
    if (arrival == INSTRUCTION_RETURN)
        return_to(walk, facts->address);
    else if (arrival == INSTRUCTION_CALL)
        walk->calls[++walk->depth] = walk->top;
    else if ((arrival == INSTRUCTION_REPEATS_ONE_ACCESS ||
              arrival == INSTRUCTION_REPEATS_TWO_ACCESSES) &&
             walk->visits[walk->top].place == facts->place)
        return;
    if (walk->top == MOST_VISITS) {
        cut_path(walk, 0);
        walk->depth = 0;
    }
    const uint32_t earlier = walk->latest[facts->place];
    const uint32_t length = walk->visits[walk->top].length + facts->count;
    walk->visits[++walk->top] = (Visit){block, facts->place, earlier, walk->depth, length};
    walk->latest[facts->place] = walk->top;
    if (earlier > walk->calls[walk->depth]) {
        count_trip(walk, earlier);
        cut_path(walk, earlier);
    }
}

GPtrArray *find_hot_paths(const Recording *recording, GError **error)
{
    g_autoptr(ChunkReader) reader = chunk_reader_new(recording, error);
    if (!reader)
        return NULL;
    g_auto(Walk) walk = {recording,
                         describe_blocks(recording),
                         .latest = g_new0(uint32_t, recording->block_count),
                         .visits = g_new0(Visit, MOST_VISITS + 1),
                         .calls = g_new0(uint32_t, MOST_VISITS + 1),
                         .paths = g_hash_table_new_full(hash_path, same_path, g_free, NULL),
                         .recent = g_new0(HotPath *, recording->block_count),
                         .trip = g_malloc0(size_of_path(LONGEST_TRIP))};
    InstructionKind arrival = INSTRUCTION_OTHER;
    for (uint32_t c = 0; c < recording->chunk_count; c++) {
        RecordedChunk chunk;
        if (!chunk_reader_read(reader, c, &chunk, error))
            return NULL;
        for (uint32_t s = 0; s < chunk.step_count; s++) {
            const uint32_t block = recording->steps[chunk.steps[s]].block;
            visit_block(&walk, block, arrival);
            arrival = walk.facts[block].last;
        }
    }
    return take_paths(&walk);
}

int64_t executed_instructions(const Recording *recording)
{
    int64_t count = 0;
    for (uint32_t s = 0; s < recording->step_count; s++)
        count +=
            (int64_t)recording->steps[s].runs * recording->blocks[recording->steps[s].block].count;
    return count;
}
