#include "trace/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#include "trace/chunk_encoder.h"
#include "trace/format.h"

enum { COMPRESSION_LEVEL = 3 };

/* Distinct items, each as the tables will hold it. */
typedef struct {
    GPtrArray *items;    /* GBytes */
    GHashTable *indices; /* from an item to its index plus 1 */
} Catalogue;

struct RecordingWriter {
    char *path, *draft, *arch, *command;
    int file;
    int failure; /* the errno of the first write that failed */
    ZSTD_CCtx *zstd;
    ChunkEncoder *encoder;
    GByteArray *scratch;
    Catalogue blocks;   /* the address, in 8 bytes, and then the rest */
    Catalogue patterns; /* the block and instructions, in 8 bytes, and then the accesses */
    GArray *steps;      /* RecordedStep, without `accesses` */
    GArray *symbols;
    GArray *chunks;
    GPtrArray *notes;
    GStringChunk *names;
};

static void append_number(GByteArray *bytes, uint64_t number)
{
    uint8_t buffer[MAX_NUMBER_BYTES];
    g_byte_array_append(bytes, buffer, put_number(buffer, number) - buffer);
}

static void append_text(GByteArray *bytes, const char *text)
{
    append_number(bytes, strlen(text));
    g_byte_array_append(bytes, (const uint8_t *)text, strlen(text));
}

static Catalogue catalogue_new(void)
{
    return (Catalogue){g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                       g_hash_table_new(g_bytes_hash, g_bytes_equal)};
}

static void catalogue_clear(Catalogue *catalogue)
{
    g_hash_table_unref(catalogue->indices);
    g_ptr_array_unref(catalogue->items);
}

static GByteArray *begin_item(RecordingWriter *writer, uint64_t key)
{
    g_byte_array_set_size(writer->scratch, 0);
    return g_byte_array_append(writer->scratch, (const uint8_t *)&key, sizeof key);
}

static uint32_t catalogue_index(Catalogue *catalogue, const GByteArray *bytes)
{
    g_autoptr(GBytes) item = g_bytes_new(bytes->data, bytes->len);
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(catalogue->indices, item));
    if (known)
        return known - 1;
    g_ptr_array_add(catalogue->items, g_bytes_ref(item));
    g_hash_table_insert(catalogue->indices, item, GUINT_TO_POINTER(catalogue->items->len));
    return catalogue->items->len - 1;
}

static void append_after_key(GByteArray *bytes, GBytes *item)
{
    size_t size;
    const uint8_t *data = g_bytes_get_data(item, &size);
    g_byte_array_append(bytes, data + sizeof(uint64_t), size - sizeof(uint64_t));
}

static void write_bytes(RecordingWriter *writer, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count && !writer->failure;) {
        ssize_t written = write(writer->file, (const char *)bytes + done, count - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            writer->failure = errno;
    }
}

static bool report_failure(const RecordingWriter *writer, GError **error)
{
    return fail(error, ERROR_JOB, "%s: cannot write the recording: %s", writer->path,
                g_strerror(writer->failure));
}

RecordingWriter *recording_writer_new(const char *path, const char *arch, const char *command,
                                      GError **error)
{
    g_autoptr(RecordingWriter) writer = g_new(RecordingWriter, 1);
    *writer = (RecordingWriter){
        .path = g_strdup(path),
        .draft = g_strconcat(path, ".part-XXXXXX", NULL),
        .arch = g_strdup(arch),
        .command = g_strdup(command),
        .zstd = ZSTD_createCCtx(),
        .encoder = chunk_encoder_new(),
        .scratch = g_byte_array_new(),
        .blocks = catalogue_new(),
        .patterns = catalogue_new(),
        .steps = g_array_new(false, false, sizeof(RecordedStep)),
        .symbols = g_array_new(false, false, sizeof(RecordedSymbol)),
        .chunks = g_array_new(false, false, sizeof(ChunkEntry)),
        .notes = g_ptr_array_new(),
        .names = g_string_chunk_new(4096),
    };
    writer->file = g_mkstemp_full(writer->draft, O_WRONLY | O_CLOEXEC, 0666);
    if (writer->file < 0) {
        writer->failure = errno;
        g_clear_pointer(&writer->draft, g_free);
    }
    write_bytes(writer, RECORDING_MAGIC, MAGIC_BYTES);
    write_bytes(writer, &(uint32_t){GUINT32_TO_LE(FORMAT_VERSION)}, 4);
    if (!writer->failure)
        return g_steal_pointer(&writer);
    report_failure(writer, error);
    return NULL;
}

void recording_writer_free(RecordingWriter *writer)
{
    if (!writer)
        return;
    if (writer->file >= 0)
        close(writer->file);
    if (writer->draft)
        unlink(writer->draft);
    g_free(writer->path);
    g_free(writer->draft);
    g_free(writer->arch);
    g_free(writer->command);
    ZSTD_freeCCtx(writer->zstd);
    chunk_encoder_free(writer->encoder);
    g_byte_array_unref(writer->scratch);
    catalogue_clear(&writer->blocks);
    catalogue_clear(&writer->patterns);
    g_array_unref(writer->steps);
    g_array_unref(writer->symbols);
    g_array_unref(writer->chunks);
    g_ptr_array_unref(writer->notes);
    g_string_chunk_free(writer->names);
    g_free(writer);
}

uint32_t recording_writer_block(RecordingWriter *writer, uint64_t address, uint32_t count,
                                const uint8_t *lengths, const uint8_t *code)
{
    uint32_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += lengths[i];
    GByteArray *item = begin_item(writer, address);
    append_number(item, count);
    g_byte_array_append(item, lengths, count);
    g_byte_array_append(item, code, bytes);
    return catalogue_index(&writer->blocks, item);
}

uint32_t recording_writer_step(RecordingWriter *writer, uint32_t block, uint32_t instructions,
                               const RecordedAccess *accesses, uint32_t access_count)
{
    GByteArray *item = begin_item(writer, (uint64_t)instructions << 32 | block);
    append_number(item, access_count);
    for (uint32_t i = 0; i < access_count; i++) {
        append_number(item, accesses[i].instruction - (i ? accesses[i - 1].instruction : 0));
        append_number(item, 2 * accesses[i].bytes + accesses[i].stores);
    }
    uint32_t index = catalogue_index(&writer->patterns, item);
    if (index == writer->steps->len) {
        RecordedStep step = {
            .block = block, .instructions = instructions, .access_count = access_count};
        g_array_append_val(writer->steps, step);
    }
    return index;
}

/* Leaves the compressed bytes in `scratch`. */
static void write_compressed(RecordingWriter *writer, const uint8_t *plain, size_t bytes)
{
    GByteArray *stored = g_byte_array_set_size(writer->scratch, ZSTD_compressBound(bytes));
    size_t size =
        ZSTD_compressCCtx(writer->zstd, stored->data, stored->len, plain, bytes, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        writer->failure = ENOMEM;
    else
        write_bytes(writer, g_byte_array_set_size(stored, size)->data, size);
}

void recording_writer_end_chunk(RecordingWriter *writer)
{
    ChunkEntry entry;
    const uint8_t *plain = chunk_encoder_finish(writer->encoder, &entry);
    if (!plain)
        return;
    write_compressed(writer, plain, entry.plain_bytes);
    entry.stored_bytes = writer->scratch->len;
    entry.checksum = libdeflate_crc32(0, writer->scratch->data, writer->scratch->len);
    g_array_append_val(writer->chunks, entry);
}

bool recording_writer_run(RecordingWriter *writer, uint32_t step, const uint64_t *addresses)
{
    RecordedStep *known = &g_array_index(writer->steps, RecordedStep, step);
    known->runs++;
    if (chunk_encoder_add(writer->encoder, step, known, addresses))
        recording_writer_end_chunk(writer);
    return !writer->failure;
}

void recording_writer_symbol(RecordingWriter *writer, const RecordedSymbol *symbol)
{
    RecordedSymbol copy = *symbol;
    copy.name = g_string_chunk_insert(writer->names, symbol->name);
    copy.module = g_string_chunk_insert_const(writer->names, symbol->module);
    g_array_append_val(writer->symbols, copy);
}

void recording_writer_note(RecordingWriter *writer, const char *sentence)
{
    g_ptr_array_add(writer->notes, g_string_chunk_insert(writer->names, sentence));
}

static void append_code(GByteArray *tables, const RecordingWriter *writer)
{
    append_number(tables, writer->blocks.items->len);
    uint64_t previous = 0;
    for (guint i = 0; i < writer->blocks.items->len; i++) {
        GBytes *item = writer->blocks.items->pdata[i];
        uint64_t address;
        memcpy(&address, g_bytes_get_data(item, NULL), sizeof address);
        append_number(tables, zigzag(address - previous));
        append_after_key(tables, item);
        previous = address;
    }
    append_number(tables, writer->steps->len);
    for (guint i = 0; i < writer->steps->len; i++) {
        const RecordedStep *step = &g_array_index(writer->steps, RecordedStep, i);
        append_number(tables, step->block);
        append_number(tables, step->instructions);
        append_number(tables, step->runs);
        append_after_key(tables, writer->patterns.items->pdata[i]);
    }
}

static int compare_symbols(const void *a, const void *b)
{
    const RecordedSymbol *left = a, *right = b;
    return (left->address > right->address) - (left->address < right->address);
}

static void append_symbols(GByteArray *tables, GArray *all)
{
    g_array_sort(all, compare_symbols);
    RecordedSymbol *symbols = (RecordedSymbol *)all->data;
    guint count = 0;
    for (guint i = 0; i < all->len; i++) {
        if (i + 1 < all->len)
            symbols[i].bytes = MIN(symbols[i].bytes, symbols[i + 1].address - symbols[i].address);
        if (symbols[i].bytes)
            symbols[count++] = symbols[i];
    }
    append_number(tables, count);
    uint64_t end = 0;
    for (guint i = 0; i < count; i++) {
        append_number(tables, symbols[i].address - end);
        append_number(tables, symbols[i].bytes);
        append_text(tables, symbols[i].name);
        append_text(tables, symbols[i].module);
        end = symbols[i].address + symbols[i].bytes;
    }
}

static GByteArray *make_tables(RecordingWriter *writer)
{
    GByteArray *tables = g_byte_array_new();
    append_text(tables, writer->arch);
    append_text(tables, writer->command);
    append_number(tables, writer->notes->len);
    for (guint i = 0; i < writer->notes->len; i++)
        append_text(tables, writer->notes->pdata[i]);
    append_code(tables, writer);
    append_symbols(tables, writer->symbols);
    append_number(tables, writer->chunks->len);
    for (guint i = 0; i < writer->chunks->len; i++) {
        const ChunkEntry *entry = &g_array_index(writer->chunks, ChunkEntry, i);
        append_number(tables, entry->instructions);
        append_number(tables, entry->step_count);
        append_number(tables, entry->address_count);
        append_number(tables, entry->stored_bytes);
        append_number(tables, entry->plain_bytes);
        append_number(tables, entry->checksum);
    }
    return tables;
}

bool recording_writer_finish(RecordingWriter *writer, GError **error)
{
    recording_writer_end_chunk(writer);
    g_autoptr(GByteArray) tables = make_tables(writer);
    if (tables->len > MAX_TABLE_BYTES)
        return fail(error, ERROR_JOB, "%s: the program ran too much distinct code; use --limit",
                    writer->path);
    write_compressed(writer, tables->data, tables->len);
    const GByteArray *stored = writer->scratch;
    uint32_t trailer[3] = {GUINT32_TO_LE(stored->len), GUINT32_TO_LE(tables->len)};
    uint32_t checksum = libdeflate_crc32(0, stored->data, stored->len);
    trailer[2] = GUINT32_TO_LE(libdeflate_crc32(checksum, trailer, 8));
    write_bytes(writer, trailer, sizeof trailer);
    write_bytes(writer, RECORDING_MAGIC, MAGIC_BYTES);
    /* A network's file system may tell of a full disk only now. */
    if (!writer->failure && (fsync(writer->file) != 0 || rename(writer->draft, writer->path) != 0))
        writer->failure = errno;
    if (writer->failure)
        return report_failure(writer, error);
    g_clear_pointer(&writer->draft, g_free);
    return true;
}
