#include "trace/chunk_encoder.h"

#include "trace/format.h"

enum {
    MOST_ADDRESSES = CHUNK_ADDRESSES + MAX_STEP_ACCESSES,
    COLUMNS_SEARCHED = 16 /* for one with the same differences */
};

/* A step that occurs in the chunk. */
typedef struct {
    uint32_t step;
    uint32_t access_count;
    uint32_t runs;
    uint32_t next_row; /* index in `rows` */
} Member;

struct ChunkEncoder {
    ChunkEntry entry;
    uint32_t member_count;
    GArray *member_of_step; /* uint16_t; right only if that member names the step */
    Member members[CHUNK_DISTINCT_STEPS];
    uint16_t order[CHUNK_INSTRUCTIONS];
    uint64_t addresses[MOST_ADDRESSES];
    uint64_t rows[MOST_ADDRESSES];
    uint8_t bytes[MAX_CHUNK_BYTES]; /* few of its pages are ever touched */
};

ChunkEncoder *chunk_encoder_new(void)
{
    ChunkEncoder *encoder = g_new0(ChunkEncoder, 1);
    encoder->member_of_step = g_array_new(false, true, sizeof(uint16_t));
    return encoder;
}

void chunk_encoder_free(ChunkEncoder *encoder)
{
    g_array_unref(encoder->member_of_step);
    g_free(encoder);
}

bool chunk_encoder_add(ChunkEncoder *encoder, uint32_t index, const RecordedStep *step,
                       const uint64_t *addresses)
{
    if (index >= encoder->member_of_step->len)
        g_array_set_size(encoder->member_of_step, index + 1);
    uint16_t *member = &g_array_index(encoder->member_of_step, uint16_t, index);
    if (*member >= encoder->member_count || encoder->members[*member].step != index) {
        *member = encoder->member_count++;
        encoder->members[*member] = (Member){.step = index, .access_count = step->access_count};
    }
    encoder->members[*member].runs++;
    ChunkEntry *entry = &encoder->entry;
    encoder->order[entry->step_count++] = *member;
    for (uint32_t i = 0; i < step->access_count; i++)
        encoder->addresses[entry->address_count + i] = addresses[i];
    entry->address_count += step->access_count;
    entry->instructions += step->instructions;
    return entry->instructions >= CHUNK_INSTRUCTIONS || entry->address_count >= CHUNK_ADDRESSES ||
           encoder->member_count == CHUNK_DISTINCT_STEPS;
}

static void group_by_step(ChunkEncoder *encoder)
{
    uint32_t row = 0;
    for (uint32_t i = 0; i < encoder->member_count; i++) {
        encoder->members[i].next_row = row;
        row += encoder->members[i].runs * encoder->members[i].access_count;
    }
    const uint64_t *address = encoder->addresses;
    for (uint32_t i = 0; i < encoder->entry.step_count; i++) {
        Member *member = &encoder->members[encoder->order[i]];
        for (uint32_t access = 0; access < member->access_count; access++)
            encoder->rows[member->next_row + access] = *address++;
        member->next_row += member->access_count;
    }
}

/* Whether the two columns keep the same distance. */
static bool parallel(const uint64_t *column, const uint64_t *other, size_t width, size_t end)
{
    for (size_t at = width; at < end; at += width)
        if (column[at] - other[at] != column[0] - other[0])
            return false;
    return true;
}

static uint8_t *put_column(uint8_t *out, const uint64_t *column, uint32_t access, size_t width,
                           size_t end)
{
    for (uint32_t back = 1; back <= MIN(access, COLUMNS_SEARCHED); back++)
        if (parallel(column, column - back, width, end))
            return put_number(out, COLUMN_LIKE_PREVIOUS + back - 1);
    if (parallel(column + width, column, width, end - width))
        return put_number(put_number(out, COLUMN_STRIDE), zigzag(column[width] - column[0]));
    out = put_number(out, COLUMN_DIFFERENCES);
    for (size_t at = width; at < end; at += width)
        out = put_number(out, zigzag(column[at] - column[at - width]));
    return out;
}

static uint8_t *put_rows(uint8_t *out, const ChunkEncoder *encoder)
{
    const uint64_t *rows = encoder->rows;
    uint64_t first = 0;
    for (uint32_t i = 0; i < encoder->member_count; i++) {
        const Member *member = &encoder->members[i];
        size_t width = member->access_count;
        for (uint32_t access = 0; access < width; access++) {
            out = put_number(out, zigzag(rows[access] - first));
            first = rows[access];
            if (member->runs > 1)
                out = put_column(out, rows + access, access, width, width * member->runs);
        }
        rows += width * member->runs;
    }
    return out;
}

const uint8_t *chunk_encoder_finish(ChunkEncoder *encoder, ChunkEntry *entry)
{
    if (!encoder->member_count)
        return NULL;
    uint8_t *out = put_number(encoder->bytes, encoder->member_count);
    uint64_t previous = 0;
    for (uint32_t i = 0; i < encoder->member_count; i++) {
        const Member *member = &encoder->members[i];
        out = put_number(put_number(out, zigzag(member->step - previous)), member->runs);
        previous = member->step;
    }
    for (uint32_t i = 0, count = encoder->entry.step_count; i < count; i++, out += 2)
        memcpy(out, &(uint16_t){GUINT16_TO_LE(encoder->order[i])}, 2);
    group_by_step(encoder);
    out = put_rows(out, encoder);

    *entry = encoder->entry;
    entry->plain_bytes = out - encoder->bytes;
    encoder->entry = (ChunkEntry){0};
    encoder->member_count = 0;
    return encoder->bytes;
}
