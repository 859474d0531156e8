/* What must hold for any file; shared by the seeded tests and the fuzzer. */
#ifndef MCA_SWEEP_TESTS_TRACE_PROPERTIES_H
#define MCA_SWEEP_TESTS_TRACE_PROPERTIES_H

#include <glib/gstdio.h>
#include <libdeflate.h>
#include <unistd.h>
#include <zstd.h>

#include "trace/format.h"

static inline char *temporary_file(void)
{
    char *path;
    close(g_file_open_tmp("recording-XXXXXX", &path, NULL));
    return path;
}

static inline void replace_file(const char *path, const char *bytes, size_t length)
{
    g_unlink(path);
    g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

/* Returns the size of what it appends. */
static inline size_t append_compressed(GString *file, const void *bytes, size_t count)
{
    size_t start = file->len, room = ZSTD_compressBound(count);
    size_t size =
        ZSTD_compress(g_string_set_size(file, start + room)->str + start, room, bytes, count, 1);
    g_string_truncate(file, start + size);
    return size;
}

static inline void append_word(GString *file, uint32_t word)
{
    g_string_append_len(file, (const char *)&(uint32_t){GUINT32_TO_LE(word)}, 4);
}

/* Makes a file with the right checksums of any bytes, so that they reach the parsers. The bytes are
 * the size of a plain chunk in 16 bits, that chunk, and the tables without their last 3 numbers. */
static inline void seal(const char *path, const uint8_t *bytes, size_t size)
{
    size_t chunk_bytes = MIN((size_t)(bytes[0] | bytes[1] << 8), size - 2);
    g_autoptr(GString) file = g_string_new(RECORDING_MAGIC);
    append_word(file, FORMAT_VERSION);
    size_t stored = append_compressed(file, bytes + 2, chunk_bytes);

    size_t table_bytes = size - 2 - chunk_bytes;
    g_autofree uint8_t *tables = g_malloc(table_bytes + 3 * MAX_NUMBER_BYTES);
    memcpy(tables, bytes + 2 + chunk_bytes, table_bytes);
    uint8_t *end = put_number(put_number(tables + table_bytes, stored), chunk_bytes);
    end = put_number(end, libdeflate_crc32(0, file->str + HEADER_BYTES, stored));
    size_t start = file->len;
    append_word(file, append_compressed(file, tables, end - tables));
    append_word(file, end - tables);
    append_word(file, libdeflate_crc32(0, file->str + start, file->len - start));
    g_string_append(file, RECORDING_MAGIC);
    replace_file(path, file->str, file->len);
}

static inline bool tables_keep_their_promises(const Recording *recording)
{
    bool kept = recording->instructions && !recording->notes[recording->note_count];
    for (uint32_t i = 0; i < recording->step_count; i++) {
        const RecordedStep *step = &recording->steps[i];
        if (step->block >= recording->block_count)
            return false;
        const CodeBlock *block = &recording->blocks[step->block];
        kept &= block->count && block->bytes >= block->count && step->instructions >= block->count;
        for (uint32_t k = 0; k < step->access_count; k++)
            kept &= step->accesses[k].instruction < block->count && step->accesses[k].bytes &&
                    (!k || step->accesses[k].instruction >= step->accesses[k - 1].instruction);
    }
    for (uint32_t i = 0; i < recording->symbol_count; i++) {
        const RecordedSymbol *symbol = &recording->symbols[i];
        kept &= recording_symbol_at(recording, symbol->address + symbol->bytes - 1) == symbol &&
                g_utf8_validate(symbol->name, -1, NULL) && !strchr(symbol->name, '\033');
    }
    return kept;
}

typedef enum { READ_WRONGLY, TABLES_REFUSED, CHUNK_REFUSED, READ_WHOLE, READING_COUNT } Reading;

static inline Reading read_whole(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = recording_open(path, &error);
    if (!recording)
        return g_str_has_prefix(error->message, path) ? TABLES_REFUSED : READ_WRONGLY;
    if (!tables_keep_their_promises(recording))
        return READ_WRONGLY;
    g_autoptr(ChunkReader) reader = chunk_reader_new(recording, NULL);
    uint64_t instructions = 0;
    for (uint32_t index = 0; index < recording->chunk_count; index++) {
        RecordedChunk chunk;
        if (!chunk_reader_read(reader, index, &chunk, &error))
            return g_str_has_prefix(error->message, path) ? CHUNK_REFUSED : READ_WRONGLY;
        uint64_t addresses = 0;
        for (uint32_t i = 0; i < chunk.step_count; i++) {
            if (chunk.steps[i] >= recording->step_count)
                return READ_WRONGLY;
            instructions += recording->steps[chunk.steps[i]].instructions;
            addresses += recording->steps[chunk.steps[i]].access_count;
        }
        if (addresses != recording->chunks[index].address_count)
            return READ_WRONGLY;
    }
    return instructions == recording->instructions ? READ_WHOLE : READ_WRONGLY;
}

#endif
