/* Decodes chunks. The addresses are stored by step, so that their loops are long and regular; a
 * second pass puts them in program order. */
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>
#include <zstd.h>

#include "trace/format.h"

/* Addresses are copied this many at a time, as a count that varies would be mispredicted. */
enum { COPIED_TOGETHER = 4 };
/* A chunk has more streams of rows than a CPU's own prefetcher follows. */
enum { FETCHED_AHEAD = 16 };

/* A step that occurs in the chunk. */
typedef struct {
    uint32_t step;
    uint32_t access_count;
    uint32_t runs_left;
    uint32_t next_row; /* index in `rows` */
} Member;

struct ChunkReader {
    const Recording *recording;
    int file;
    ZSTD_DCtx *zstd;
    uint8_t *stored, *plain;
    Member *members;
    uint64_t *rows; /* for each member, the addresses of each of its runs */
    uint32_t *steps;
    uint64_t *addresses;
};

ChunkReader *chunk_reader_new(const Recording *recording, GError **error)
{
    ChunkEntry most = {0};
    for (uint32_t i = 0; i < recording->chunk_count; i++) {
        const ChunkEntry *entry = &recording->chunks[i];
        most.stored_bytes = MAX(most.stored_bytes, entry->stored_bytes);
        most.plain_bytes = MAX(most.plain_bytes, entry->plain_bytes);
        most.step_count = MAX(most.step_count, entry->step_count);
        most.address_count = MAX(most.address_count, entry->address_count);
    }
    int file = open(recording->absolute_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        fail(error, ERROR_JOB, "%s: %s", recording->path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(ChunkReader) reader = g_new(ChunkReader, 1);
    *reader = (ChunkReader){
        .recording = recording,
        .file = file,
        .zstd = ZSTD_createDCtx(),
        .stored = g_try_malloc(most.stored_bytes),
        .plain = g_try_malloc(most.plain_bytes),
        .members = g_try_new(Member, CHUNK_DISTINCT_STEPS),
        .rows = g_try_new(uint64_t, most.address_count + FETCHED_AHEAD),
        .steps = g_try_new(uint32_t, most.step_count),
        .addresses = g_try_new(uint64_t, most.address_count + COPIED_TOGETHER),
    };
    if (reader->zstd && reader->stored && reader->plain && reader->members && reader->rows &&
        reader->steps && reader->addresses)
        return g_steal_pointer(&reader);
    fail(error, ERROR_JOB, "%s: not enough memory for the recording", recording->path);
    return NULL;
}

void chunk_reader_free(ChunkReader *reader)
{
    if (!reader)
        return;
    close(reader->file);
    ZSTD_freeDCtx(reader->zstd);
    g_free(reader->stored);
    g_free(reader->plain);
    g_free(reader->members);
    g_free(reader->rows);
    g_free(reader->steps);
    g_free(reader->addresses);
    g_free(reader);
}

/* Returns how many there are, or 0 if they do not add up to what the entry says. */
static uint32_t take_members(ChunkReader *reader, Cursor *cursor, const ChunkEntry *entry)
{
    const Recording *recording = reader->recording;
    uint32_t count = take_between(cursor, 1, CHUNK_DISTINCT_STEPS);
    uint64_t index = 0, steps = 0, addresses = 0, instructions = 0;
    for (uint32_t i = 0; i < count; i++) {
        index += unzigzag(take_number(cursor));
        if (index >= recording->step_count)
            return 0;
        const RecordedStep *step = &recording->steps[index];
        uint64_t runs = take_between(cursor, 1, MIN(entry->step_count, step->runs));
        reader->members[i] = (Member){index, step->access_count, runs, addresses};
        steps += runs;
        addresses += runs * step->access_count;
        instructions += runs * step->instructions;
    }
    bool agree = steps == entry->step_count && addresses == entry->address_count &&
                 instructions == entry->instructions;
    return agree && !cursor->failed ? count : 0;
}

/* Fills in the column below its first address. */
static void take_column(Cursor *shared, uint64_t *column, uint32_t access, size_t width, size_t end)
{
    Cursor cursor = *shared; /* a copy can stay in registers */
    uint64_t address = column[0];
    uint64_t kind = take_between(&cursor, 0, COLUMN_LIKE_PREVIOUS - 1 + access);
    if (kind == COLUMN_DIFFERENCES) {
        for (size_t at = width; at < end; at += width)
            column[at] = address += unzigzag(take_number(&cursor));
    } else if (kind == COLUMN_STRIDE) {
        uint64_t stride = unzigzag(take_number(&cursor));
        for (size_t at = width; at < end; at += width)
            column[at] = address += stride;
    } else {
        const uint64_t *model = column - 1 - (kind - COLUMN_LIKE_PREVIOUS);
        uint64_t distance = address - model[0];
        for (size_t at = width; at < end; at += width)
            column[at] = model[at] + distance;
    }
    *shared = cursor;
}

static void take_rows(ChunkReader *reader, Cursor *cursor, uint32_t member_count)
{
    uint64_t first = 0;
    for (uint32_t i = 0; i < member_count; i++) {
        const Member *member = &reader->members[i];
        size_t width = member->access_count;
        for (uint32_t access = 0; access < width; access++) {
            uint64_t *column = reader->rows + member->next_row + access;
            column[0] = first += unzigzag(take_number(cursor));
            if (member->runs_left > 1)
                take_column(cursor, column, access, width, width * member->runs_left);
        }
    }
}

static bool interleave(ChunkReader *reader, const uint8_t *order, uint32_t step_count,
                       uint32_t member_count)
{
    Member *members = reader->members;
    const uint64_t *rows = reader->rows;
    uint32_t *steps = reader->steps;
    uint64_t *addresses = reader->addresses;
    for (size_t i = 0; i < step_count; i++) {
        uint16_t stored;
        memcpy(&stored, order + 2 * i, sizeof stored);
        uint32_t index = GUINT16_FROM_LE(stored);
        if (index >= member_count || members[index].runs_left-- == 0)
            return false;
        Member *member = &members[index];
        const uint64_t *row = rows + member->next_row;
        uint32_t count = member->access_count;
        member->next_row += count;
        steps[i] = member->step;
        __builtin_prefetch(row + count + FETCHED_AHEAD);
        memcpy(addresses, row, COPIED_TOGETHER * sizeof *row);
        for (size_t at = COPIED_TOGETHER; at < count; at += COPIED_TOGETHER)
            memcpy(addresses + at, row + at, COPIED_TOGETHER * sizeof *row);
        addresses += count;
    }
    return true;
}

static bool decode(ChunkReader *reader, const ChunkEntry *entry)
{
    if (ZSTD_decompressDCtx(reader->zstd, reader->plain, entry->plain_bytes, reader->stored,
                            entry->stored_bytes) != entry->plain_bytes)
        return false;
    Cursor cursor = {reader->plain, reader->plain + entry->plain_bytes, false};
    uint32_t member_count = take_members(reader, &cursor, entry);
    const uint8_t *order = take_bytes(&cursor, 2 * entry->step_count);
    if (!member_count || !order)
        return false;
    take_rows(reader, &cursor, member_count);
    return !cursor.failed && cursor.at == cursor.end &&
           interleave(reader, order, entry->step_count, member_count);
}

bool chunk_reader_read(ChunkReader *reader, uint32_t index, RecordedChunk *chunk, GError **error)
{
    const char *path = reader->recording->path;
    g_assert(index < reader->recording->chunk_count);
    const ChunkEntry *entry = &reader->recording->chunks[index];
    if (!read_exactly(reader->file, path, entry->offset, reader->stored, entry->stored_bytes,
                      error))
        return false;
    if (libdeflate_crc32(0, reader->stored, entry->stored_bytes) != entry->checksum)
        return fail(error, ERROR_JOB, "%s: the recording changed while it was in use", path);
    if (!decode(reader, entry))
        return fail(error, ERROR_JOB,
                    "%s: the recording is damaged (a chunk makes no sense); record it again", path);
    *chunk = (RecordedChunk){entry->first_instruction, entry->step_count, reader->steps,
                             reader->addresses};
    return true;
}
