/* What the writer and the readers of the file share. */
#ifndef MCA_SWEEP_TRACE_FORMAT_H
#define MCA_SWEEP_TRACE_FORMAT_H

#include <string.h>

#include "trace/recording.h"

#define RECORDING_MAGIC "\x89MCAREC\n"

enum {
    FORMAT_VERSION = 1,
    MAGIC_BYTES = 8,
    HEADER_BYTES = MAGIC_BYTES + 4,
    TRAILER_BYTES = 12 + MAGIC_BYTES,
    MAX_TABLE_BYTES = 1 << 30,
    MAX_NUMBER_BYTES = 10,
    /* A chunk ends with the step that reaches one of these. */
    CHUNK_INSTRUCTIONS = 1 << 20,
    CHUNK_ADDRESSES = 1 << 21,
    CHUNK_DISTINCT_STEPS = 1 << 16,
    MAX_CHUNK_BYTES = 64 << 20
};

/* A column is the addresses of one access in all runs of its step. After the first address come:
 * each difference; their common value; or nothing, as they are those of an earlier column. */
enum { COLUMN_DIFFERENCES, COLUMN_STRIDE, COLUMN_LIKE_PREVIOUS };

/* Small differences of either sign become small numbers. */
static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}

/* LEB128. Returns the end. */
static inline uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

static inline uint32_t little_endian_32(const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return GUINT32_FROM_LE(value);
}

/* Reads untrusted bytes. A read that goes wrong sets `failed` and gives a harmless value. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Cursor;

static inline uint64_t take_number(Cursor *cursor)
{
    if (G_LIKELY(cursor->at < cursor->end && *cursor->at < 0x80))
        return *cursor->at++;
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    cursor->failed = true;
    return 0;
}

static inline uint64_t take_between(Cursor *cursor, uint64_t least, uint64_t most)
{
    uint64_t number = take_number(cursor);
    if (number >= least && number <= most)
        return number;
    cursor->failed = true;
    return least;
}

/* NULL if there are not so many. */
static inline const uint8_t *take_bytes(Cursor *cursor, uint64_t count)
{
    if (count > (uint64_t)(cursor->end - cursor->at)) {
        cursor->failed = true;
        return NULL;
    }
    cursor->at += count;
    return cursor->at - count;
}

/* Fills in the recording from its plain tables, which it then points into. */
bool parse_tables(Recording *recording, const uint8_t *tables, size_t bytes);

/* All of the bytes, or an error that names the path. */
bool read_exactly(int file, const char *path, uint64_t offset, void *buffer, size_t bytes,
                  GError **error);

#endif
