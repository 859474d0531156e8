/* Opens a recording and checks the whole file. */
#include "trace/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "trace/format.h"

bool read_exactly(int file, const char *path, uint64_t offset, void *buffer, size_t bytes,
                  GError **error)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pread(file, (char *)buffer + done, bytes - done, (off_t)(offset + done));
        if (count == 0)
            return fail(error, ERROR_JOB, "%s: the recording changed while it was in use", path);
        if (count < 0 && errno != EINTR)
            return fail(error, ERROR_JOB, "%s: %s", path, g_strerror(errno));
        done += MAX(count, 0);
    }
    return true;
}

static bool has_magic(int file)
{
    char magic[MAGIC_BYTES];
    return pread(file, magic, MAGIC_BYTES, 0) == MAGIC_BYTES &&
           memcmp(magic, RECORDING_MAGIC, MAGIC_BYTES) == 0;
}

bool is_recording(const char *path)
{
    /* Opening a pipe would disturb its writer. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool found = has_magic(file);
    close(file);
    return found;
}

static bool damaged(const Recording *recording, const char *how, GError **error)
{
    return fail(error, ERROR_JOB, "%s: the recording is damaged (%s); copy or record it again",
                recording->path, how);
}

static bool out_of_memory(const Recording *recording, GError **error)
{
    return fail(error, ERROR_JOB, "%s: not enough memory for the recording", recording->path);
}

static bool check_header(Recording *recording, int file, GError **error)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !has_magic(file))
        return fail(error, ERROR_USAGE, "%s: not a recording; 'mca-sweep record' makes one",
                    recording->path);
    recording->file_bytes = status.st_size;
    if (recording->file_bytes < HEADER_BYTES + TRAILER_BYTES)
        return damaged(recording, "it is cut short", error);
    uint8_t header[HEADER_BYTES];
    if (!read_exactly(file, recording->path, 0, header, sizeof header, error))
        return false;
    uint32_t version = little_endian_32(header + MAGIC_BYTES);
    return version == FORMAT_VERSION ||
           fail(error, ERROR_JOB,
                "%s: the recording has format %u, and this mca-sweep reads format %d; it is from "
                "a later release, or damaged",
                recording->path, version, FORMAT_VERSION);
}

static bool read_tables(Recording *recording, int file, GError **error)
{
    uint8_t trailer[TRAILER_BYTES];
    uint64_t end = recording->file_bytes - TRAILER_BYTES;
    if (!read_exactly(file, recording->path, end, trailer, sizeof trailer, error))
        return false;
    if (memcmp(trailer + TRAILER_BYTES - MAGIC_BYTES, RECORDING_MAGIC, MAGIC_BYTES) != 0)
        return damaged(recording, "it is cut short, or its end is changed", error);
    uint32_t stored_bytes = little_endian_32(trailer);
    uint32_t plain_bytes = little_endian_32(trailer + 4);
    if (!stored_bytes || stored_bytes > end - HEADER_BYTES || !plain_bytes ||
        plain_bytes > MAX_TABLE_BYTES)
        return damaged(recording, "its tables have an impossible size", error);

    g_autofree uint8_t *stored = g_try_malloc(stored_bytes);
    if (!stored)
        return out_of_memory(recording, error);
    if (!read_exactly(file, recording->path, end - stored_bytes, stored, stored_bytes, error))
        return false;
    uint32_t checksum = libdeflate_crc32(libdeflate_crc32(0, stored, stored_bytes), trailer, 8);
    if (checksum != little_endian_32(trailer + 8))
        return damaged(recording, "its tables fail their checksum", error);

    uint8_t *plain = g_try_malloc(plain_bytes);
    if (!plain)
        return out_of_memory(recording, error);
    g_ptr_array_add(recording->storage, plain);
    if (ZSTD_decompress(plain, plain_bytes, stored, stored_bytes) != plain_bytes ||
        !parse_tables(recording, plain, plain_bytes))
        return damaged(recording, "its tables make no sense", error);
    const ChunkEntry *last = &recording->chunks[recording->chunk_count - 1];
    if (last->offset + last->stored_bytes != end - stored_bytes)
        return damaged(recording, "bytes were lost or added", error);
    /* The tables hold the checksum of every chunk. */
    recording->hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, plain, plain_bytes);
    return true;
}

static bool check_chunks(const Recording *recording, int file, GError **error)
{
    enum { PIECE_BYTES = 1 << 18 };
    g_autofree uint8_t *piece = g_malloc(PIECE_BYTES);
    for (uint32_t i = 0; i < recording->chunk_count; i++) {
        const ChunkEntry *entry = &recording->chunks[i];
        uint32_t checksum = 0;
        for (uint32_t done = 0; done < entry->stored_bytes; done += PIECE_BYTES) {
            size_t bytes = MIN(entry->stored_bytes - done, PIECE_BYTES);
            if (!read_exactly(file, recording->path, entry->offset + done, piece, bytes, error))
                return false;
            checksum = libdeflate_crc32(checksum, piece, bytes);
        }
        if (checksum != entry->checksum)
            return damaged(recording, "a chunk fails its checksum", error);
    }
    return true;
}

Recording *recording_open(const char *path, GError **error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        fail(error, ERROR_USAGE, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(Recording) recording = g_new0(Recording, 1);
    g_autofree char *folder = g_get_current_dir();
    recording->path = g_strdup(path);
    recording->absolute_path = g_build_filename(*path == '/' ? "" : folder, path, NULL);
    recording->storage = g_ptr_array_new_with_free_func(g_free);
    bool sound = check_header(recording, file, error) && read_tables(recording, file, error) &&
                 check_chunks(recording, file, error);
    close(file);
    return sound ? g_steal_pointer(&recording) : NULL;
}

void recording_free(Recording *recording)
{
    if (!recording)
        return;
    g_free(recording->path);
    g_free(recording->absolute_path);
    g_free(recording->hash);
    g_ptr_array_unref(recording->storage);
    g_free(recording);
}

const RecordedSymbol *recording_symbol_at(const Recording *recording, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = recording->symbol_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (recording->symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const RecordedSymbol *symbol = low ? &recording->symbols[low - 1] : NULL;
    return symbol && address - symbol->address < symbol->bytes ? symbol : NULL;
}
