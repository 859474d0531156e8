/* A program spends much of its time, and varies most, where it meets new code and data: as it
 * starts, and as it enters a phase. So half of the windows are spread evenly, and half follow a
 * rough count of such novelties. A window in a crowded place then stands for less. */
#include "replay/placement.h"

#include "support/hash.h"

enum {
    AUTO_WINDOWS = 480,
    WINDOW_ROOM = WINDOW_LEAD_IN + WINDOW_MEASURED + WINDOW_TAIL + 4 * MAX_BLOCK_INSTRUCTIONS,
    LEAST_CELL = WINDOW_ROOM + 500,
    MOST_CELLS = 1 << 18,
    RECENT_LINES = 1 << 14,
    KNOWN_LINES = 1 << 19,
    RECENT_STEPS = 1 << 13,
    UNKNOWN_WEIGHT = 20, /* as memory is to a third-level cache that overlaps its misses */
    LINE_BYTES = 64
};

/* The run is cut into equal cells, each of which has room for one window. */
typedef struct Survey {
    uint32_t chunks_taken; /* by some thread, which will finish them even if it is asked to stop */
    uint32_t chunks_done;
    bool has_gap; /* a chunk could not be read */
    int64_t cell_length;
    int64_t cell_count;
    int64_t total;
    int64_t position;
    uint32_t lines[RECENT_LINES];
    uint32_t known_lines[KNOWN_LINES];
    uint32_t steps[RECENT_STEPS];
    int64_t novelties[]; /* by cell */
} Survey;

int64_t sampled_windows(const Program *program)
{
    const int64_t wanted = program->windows == WINDOWS_AUTO ? AUTO_WINDOWS : program->windows;
    return wanted > 0 && 3 * wanted * LEAST_CELL <= 2 * program->executed ? wanted : 0;
}

static bool replaces(uint32_t *entry, uint32_t key)
{
    const bool is_new = *entry != key;
    *entry = key;
    return is_new;
}

/* A line that is not known at all costs most, unless a stream leads to it. */
static int64_t novelty_of_line(Survey *survey, uint64_t line)
{
    const uint32_t tag = (uint32_t)(line / RECENT_LINES) + 1;
    if (!replaces(&survey->lines[line % RECENT_LINES], tag))
        return 0;
    const bool follows = survey->lines[(line - 1) % RECENT_LINES] == tag &&
                         survey->lines[(line - 2) % RECENT_LINES] == tag;
    const bool is_unknown =
        replaces(&survey->known_lines[line % KNOWN_LINES], (uint32_t)(line / KNOWN_LINES) + 1);
    return is_unknown && !follows ? UNKNOWN_WEIGHT : 1;
}

static void survey_chunk(Survey *survey, const Recording *recording, const RecordedChunk *chunk)
{
    const uint64_t *address = chunk->addresses;
    for (uint32_t s = 0; s < chunk->step_count;) {
        const int64_t cell = MIN(survey->position / survey->cell_length, survey->cell_count - 1);
        const int64_t end = (cell + 1) * survey->cell_length;
        const uint64_t *first_address = address;
        int64_t novelties = 0;
        do {
            const uint32_t index = chunk->steps[s];
            const CodeBlock *block = &recording->blocks[recording->steps[index].block];
            if (replaces(&survey->steps[index % RECENT_STEPS], index))
                novelties += 1 + novelty_of_line(survey, block->address / LINE_BYTES);
            address += recording->steps[index].access_count;
            survey->position += block->count;
        } while (++s < chunk->step_count && survey->position < end);
        for (const uint64_t *next = first_address; next < address; next++)
            novelties += novelty_of_line(survey, *next / LINE_BYTES);
        survey->novelties[cell] += novelties;
        survey->total += novelties;
    }
}

/* The cells' chances are laid end to end and cut into equal strata, and one is drawn from each, so
 * that the windows cannot fall in step with a loop. A cell that is drawn twice counts twice. */
static GArray *draw_cells(const Survey *survey, int64_t wanted)
{
    GArray *placements = g_array_new(false, false, sizeof(WindowPlace));
    const double mean = (double)(survey->total + 1) / (double)survey->cell_count;
    const double stratum = (double)(2 * survey->total + 1) / (double)wanted;
    double end = 0;
    for (int64_t cell = 0, drawn = 0; cell < survey->cell_count; cell++) {
        const double chance = mean + (double)survey->novelties[cell];
        const int64_t before = drawn;
        end += chance;
        while (drawn < wanted &&
               ((double)drawn + 0x1p-64 * (double)scramble((uint64_t)drawn + 1)) * stratum < end)
            drawn++;
        const uint64_t room = (uint64_t)(survey->cell_length - WINDOW_ROOM);
        const WindowPlace placement = {cell * survey->cell_length +
                                           (int64_t)(scramble(~(uint64_t)cell) % room),
                                       (double)(drawn - before) / chance};
        if (drawn > before)
            g_array_append_val(placements, placement);
    }
    return placements;
}

static Survey *survey_new(const Program *program)
{
    const int64_t cells = MIN(program->executed / LEAST_CELL, MOST_CELLS);
    Survey *survey = g_malloc0(sizeof *survey + (size_t)cells * sizeof *survey->novelties);
    survey->cell_count = cells;
    survey->cell_length = program->executed / cells;
    return survey;
}

/* Chunks are surveyed in order and under the program's lock, but several threads can decode theirs
 * at once. A survey with a gap is dropped by the last to leave it, so that a later call tries
 * afresh. */
static Failure survey_next_chunk(Program *program, ChunkReader *reader)
{
    Survey *survey = program->survey;
    const uint32_t index = survey->chunks_taken++;
    RecordedChunk chunk;
    g_mutex_unlock(&program->lock);
    const bool is_read = chunk_reader_read(reader, index, &chunk, NULL);
    g_mutex_lock(&program->lock);
    while (survey->chunks_done < index)
        g_cond_wait(&program->surveyed, &program->lock);
    survey->chunks_done++;
    survey->has_gap |= !is_read;
    const bool fails = survey->has_gap;
    if (!fails)
        survey_chunk(survey, program->recording, &chunk);
    if (!fails && survey->chunks_done == program->recording->chunk_count)
        program->placements = draw_cells(survey, sampled_windows(program));
    if (program->placements || (fails && survey->chunks_done == survey->chunks_taken))
        g_clear_pointer(&program->survey, g_free);
    g_cond_broadcast(&program->surveyed);
    return fails ? FAILURE_UNREADABLE : FAILURE_NONE;
}

const GArray *place_windows(Program *program, const StopFlag *stop, Failure *failure)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&program->lock);
    if (program->placements)
        return program->placements;
    g_autoptr(ChunkReader) reader = chunk_reader_new(program->recording, NULL);
    while (!program->placements && !*failure) {
        if (!program->survey)
            program->survey = survey_new(program);
        const Survey *survey = program->survey;
        if (stop && *stop)
            *failure = FAILURE_STOPPED;
        else if (!reader || survey->has_gap)
            *failure = FAILURE_UNREADABLE;
        else if (survey->chunks_taken < program->recording->chunk_count)
            *failure = survey_next_chunk(program, reader);
        else
            g_cond_wait(&program->surveyed, &program->lock);
    }
    return program->placements;
}
