#include "trace/format.h"

#include <glib/gstdio.h>
#include <unistd.h>

#include "support/hash.h"
#include "trace/properties.h"
#include "trace/writer.h"
#include "unit.h"

/* The four accesses of run `i` use every kind of column. */
static void addresses_of(uint64_t i, uint64_t addresses[4])
{
    addresses[0] = scramble(i);
    addresses[1] = 0x7000;
    addresses[2] = scramble(i) - 24;
    addresses[3] = 0x900000 - 8 * i;
}

/* A loop of three instructions, with a lone one after some of its runs. */
static void write_loop(const char *path, uint64_t runs, uint64_t runs_in_chunk)
{
    g_autoptr(RecordingWriter) writer = recording_writer_new(path, "x86_64", "loop 1", NULL);
    const uint8_t *code = (const uint8_t *)"abcdef";
    uint32_t body = recording_writer_block(writer, 0x1000, 3, (uint8_t[]){1, 2, 3}, code);
    uint32_t lone = recording_writer_block(writer, 0x800, 1, (uint8_t[]){2}, code);
    const RecordedAccess accesses[] = {{0, 8, false}, {0, 8, true}, {2, 32, false}, {2, 1, true}};
    recording_writer_step(writer, body, 3, accesses, 4);
    recording_writer_step(writer, lone, 1, NULL, 0);
    CU_ASSERT_EQUAL(recording_writer_step(writer, body, 3, accesses, 4), 0);
    for (uint64_t i = 0; i < runs; i++) {
        uint64_t addresses[4];
        addresses_of(i, addresses);
        recording_writer_run(writer, 0, addresses);
        if (scramble(i) % 3 == 0)
            recording_writer_run(writer, 1, NULL);
        if ((i + 1) % runs_in_chunk == 0)
            recording_writer_end_chunk(writer);
    }
    recording_writer_symbol(writer, &(RecordedSymbol){0x1000, 6, "body\033", "loop"});
    recording_writer_symbol(writer, &(RecordedSymbol){0x800, 0x900, "lone", "loop"});
    recording_writer_note(writer, "a note");
    CU_ASSERT(recording_writer_finish(writer, NULL));
}

TEST(a_recording_reads_back_as_it_was_written)
{
    enum { RUNS = 400000 };
    g_autofree char *path = temporary_file();
    write_loop(path, RUNS, RUNS);
    CU_ASSERT(is_recording(path));
    g_autoptr(Recording) recording = recording_open(path, NULL);
    CU_ASSERT_FATAL(recording && recording->chunk_count == 2);
    CU_ASSERT_STRING_EQUAL(recording->command, "loop 1");
    CU_ASSERT_STRING_EQUAL(recording->notes[0], "a note");
    CU_ASSERT_EQUAL(recording->steps[0].runs, RUNS);
    CU_ASSERT_EQUAL(recording->steps[0].accesses[2].bytes, 32);
    CU_ASSERT_EQUAL(recording->blocks[1].address, 0x800);
    CU_ASSERT_NSTRING_EQUAL(recording->blocks[0].code, "abcdef", 6);
    CU_ASSERT_STRING_EQUAL(recording_symbol_at(recording, 0xfff)->name, "lone");
    CU_ASSERT_STRING_EQUAL(recording_symbol_at(recording, 0x1005)->name, "body\\x1b");
    CU_ASSERT(!recording_symbol_at(recording, 0x1006) && !recording_symbol_at(recording, 0x7ff));

    g_autoptr(ChunkReader) reader = chunk_reader_new(recording, NULL);
    uint64_t run = 0, instructions = 0, wrong = 0;
    for (uint32_t index = 0; index < recording->chunk_count; index++) {
        RecordedChunk chunk;
        CU_ASSERT_FATAL(chunk_reader_read(reader, index, &chunk, NULL));
        CU_ASSERT_EQUAL(chunk.first_instruction, instructions);
        for (uint32_t i = 0; i < chunk.step_count; i++) {
            instructions += recording->steps[chunk.steps[i]].instructions;
            if (chunk.steps[i] == 1) {
                wrong += scramble(run - 1) % 3 != 0;
                continue;
            }
            uint64_t expected[4];
            addresses_of(run++, expected);
            wrong += memcmp(chunk.addresses, expected, sizeof expected) != 0;
            chunk.addresses += 4;
        }
    }
    CU_ASSERT(run == RUNS && instructions == recording->instructions && !wrong);
    g_unlink(path);
}

static char *bytes_of_loop(const char *path, size_t *length)
{
    write_loop(path, 12, 5);
    char *bytes = NULL;
    g_file_get_contents(path, &bytes, length, NULL);
    return bytes;
}

static bool refused(const char *path, const char *bytes, size_t length)
{
    replace_file(path, bytes, length);
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = recording_open(path, &error);
    return !recording && g_str_has_prefix(error->message, path);
}

TEST(any_changed_lost_or_added_byte_is_refused)
{
    g_autofree char *path = temporary_file();
    size_t length;
    g_autofree char *bytes = bytes_of_loop(path, &length);
    for (size_t i = 0; i < length; i++) {
        CU_ASSERT(refused(path, bytes, i));
        g_autoptr(GString) changed = g_string_new_len(bytes, length);
        changed->str[i] ^= 1 << i % 8;
        CU_ASSERT(refused(path, changed->str, length));
        g_string_erase(changed, i, 1);
        CU_ASSERT(refused(path, changed->str, length - 1));
        g_string_insert_len(changed, i, (char[]){bytes[i], bytes[i]}, 2);
        CU_ASSERT(refused(path, changed->str, length + 1));
    }
    CU_ASSERT(!refused(path, bytes, length));
    g_unlink(path);
}

TEST(a_recording_that_changes_after_it_is_opened_is_noticed)
{
    g_autofree char *path = temporary_file();
    write_loop(path, 100, 100);
    g_autoptr(Recording) recording = recording_open(path, NULL);
    write_loop(path, 101, 101);
    g_autoptr(Recording) other = recording_open(path, NULL);
    CU_ASSERT_STRING_NOT_EQUAL(recording->hash, other->hash);
    g_autoptr(ChunkReader) reader = chunk_reader_new(recording, NULL);
    g_autoptr(GError) error = NULL;
    CU_ASSERT_FATAL(!chunk_reader_read(reader, 0, &(RecordedChunk){0}, &error));
    CU_ASSERT(strstr(error->message, "changed while it was in use") != NULL);
    g_unlink(path);
}

/* What `seal` takes, from a recording of one chunk. */
static GByteArray *unseal(const char *path)
{
    enum { ROOM = 4096 };
    g_autoptr(Recording) recording = recording_open(path, NULL);
    g_autofree char *file = NULL;
    g_file_get_contents(path, &file, NULL, NULL);
    const ChunkEntry *entry = &recording->chunks[0];
    uint8_t plain[ROOM] = {entry->plain_bytes, entry->plain_bytes >> 8};
    size_t size = 2, tables_at = HEADER_BYTES + entry->stored_bytes;
    size += ZSTD_decompress(plain + size, ROOM - size, file + HEADER_BYTES, entry->stored_bytes);
    size += ZSTD_decompress(plain + size, ROOM - size, file + tables_at,
                            recording->file_bytes - TRAILER_BYTES - tables_at);
    for (int numbers = 0; numbers < 3; numbers += plain[size - 1] < 0x80)
        size--;
    return g_byte_array_append(g_byte_array_new(), plain, size);
}

static void mutate(GString *bytes, GRand *random)
{
    int at = g_rand_int_range(random, 2, (int)bytes->len);
    uint8_t large[MAX_NUMBER_BYTES];
    switch (g_rand_int_range(random, 0, 5)) {
    case 0:
        bytes->str[at] = (char)g_rand_int(random);
        break;
    case 1:
        g_string_erase(bytes, at, 1);
        break;
    case 2:
        g_string_insert_len(g_string_erase(bytes, at, 1), at, (const char *)large,
                            put_number(large, UINT64_MAX >> g_rand_int_range(random, 0, 64)) -
                                large);
        break;
    default:
        bytes->str[at] = (char)(bytes->str[at] + g_rand_int_range(random, -2, 3));
    }
}

TEST(damage_behind_right_checksums_is_refused_or_harmless)
{
    g_autofree char *path = temporary_file();
    write_loop(path, 6, 6);
    g_autoptr(GByteArray) sound = unseal(path);
    seal(path, sound->data, sound->len);
    CU_ASSERT_EQUAL_FATAL(read_whole(path), READ_WHOLE);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int readings[READING_COUNT] = {0};
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) bytes = g_string_new_len((const char *)sound->data, sound->len);
        for (int i = 0; i <= round % 3; i++)
            mutate(bytes, random);
        seal(path, (const uint8_t *)bytes->str, bytes->len);
        readings[read_whole(path)]++;
    }
    CU_ASSERT_EQUAL(readings[READ_WRONGLY], 0);
    CU_ASSERT(readings[TABLES_REFUSED] > 100 && readings[CHUNK_REFUSED] > 100 &&
              readings[READ_WHOLE] > 100);
    g_unlink(path);
}

TEST(a_later_format_is_named)
{
    g_autofree char *path = temporary_file();
    size_t length;
    g_autofree char *bytes = bytes_of_loop(path, &length);
    bytes[MAGIC_BYTES] = FORMAT_VERSION + 1;
    replace_file(path, bytes, length);
    g_autoptr(GError) error = NULL;
    CU_ASSERT_FATAL(!recording_open(path, &error));
    CU_ASSERT(strstr(error->message, "from a later release") != NULL);
    g_unlink(path);
}

/* It is of the x86 walk in tests/commands/test_record_code.py. Never write it again. */
TEST(a_recording_of_format_1_opens_whole)
{
    const char *path = SOURCE_DIR "/tests/commands/format-1/walk.trace";
    CU_ASSERT_EQUAL_FATAL(read_whole(path), READ_WHOLE);
    g_autoptr(Recording) recording = recording_open(path, NULL);
    CU_ASSERT_STRING_EQUAL(recording->arch, "x86_64");
    CU_ASSERT_STRING_EQUAL(recording->hash,
                           "e4424379931ca87e8f1f5fe1e7039c0157ab4554204c9ea61dc3d0bd223b5200");
    CU_ASSERT_EQUAL(recording->instructions, 7005);
    CU_ASSERT_STRING_EQUAL(recording->symbols[1].name, "copy");
    g_autoptr(ChunkReader) reader = chunk_reader_new(recording, NULL);
    RecordedChunk chunk;
    CU_ASSERT_FATAL(chunk_reader_read(reader, 0, &chunk, NULL));
    /* Each round calls, loads, stores and returns. */
    CU_ASSERT_EQUAL_FATAL(recording->chunks[0].address_count, 4000);
    for (uint64_t i = 0; i < 1000; i++)
        CU_ASSERT(chunk.addresses[4 * i + 1] == 0x400000 + 16 * i &&
                  chunk.addresses[4 * i + 2] == 0x400008 + 16 * i);
}
