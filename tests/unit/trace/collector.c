/* Events that the installed QEMU does not send, or seldom. */
#include "trace/collector.h"

#include "trace/properties.h"
#include "unit.h"

static void add_word(GArray *events, uint64_t word)
{
    g_array_append_val(events, word);
}

static void add_run(GArray *events, uint64_t id)
{
    add_word(events, id << EVENT_VALUE_AT | EVENT_RUN);
}

static void add_byte_access(GArray *events, uint64_t instruction, uint64_t address, bool stores)
{
    add_word(events, address << ACCESS_ADDRESS_AT | instruction << ACCESS_INSTRUCTION_AT |
                         (stores ? ACCESS_STORES : 0) | EVENT_ACCESS);
}

/* Begins with a block of two instructions of two bytes each, whose id is 1. */
static GArray *events_with_block(const char code[4])
{
    GArray *events = g_array_new(false, false, sizeof(uint64_t));
    add_word(events, (sizeof(BlockMessage) + 6) << EVENT_VALUE_AT | EVENT_BLOCK);
    g_array_append_vals(events, &(BlockMessage){.address = 0x1000, .id = 1, .count = 2}, 2);
    uint8_t bytes[8] = {2, 2};
    memcpy(bytes + 2, code, 4);
    return g_array_append_vals(events, bytes, 1);
}

static Recording *collect(const GArray *events, Collected *collected)
{
    g_autofree char *path = temporary_file();
    g_autoptr(RecordingWriter) writer = recording_writer_new(path, "x86_64", "", NULL);
    Functions *functions = functions_new(NULL);
    Collector *collector = collector_new(arch_named("x86_64"), (Excerpt){0}, functions, writer);
    for (guint i = 0; i < events->len; i++)
        collector_feed(collector, &g_array_index(events, uint64_t, i), 1);
    *collected = collector_finish(collector, LAST_BLOCK_WHOLE);
    collector_free(collector);
    functions_free(functions);
    CU_ASSERT(recording_writer_finish(writer, NULL));
    CU_ASSERT_EQUAL(read_whole(path), READ_WHOLE);
    Recording *recording = recording_open(path, NULL);
    g_unlink(path);
    return recording;
}

static uint64_t bytes_touched(const Recording *recording)
{
    uint64_t bytes = 0;
    for (const RecordedStep *step = recording->steps;
         step < recording->steps + recording->step_count; step++)
        for (uint32_t i = 0; i < step->access_count; i++)
            bytes += step->runs * step->accesses[i].bytes;
    return bytes;
}

TEST(elements_of_rep_within_one_run_count_each)
{
    g_autoptr(GArray) events = events_with_block("\x31\xc0\xf3\xaa"); /* xor; rep stosb */
    add_run(events, 1);
    for (uint64_t i = 0; i < 128; i++)
        add_byte_access(events, 1, 0x8000 + i, true);
    Collected collected;
    g_autoptr(Recording) recording = collect(events, &collected);
    CU_ASSERT_EQUAL(recording->instructions, 1 + 128);
    CU_ASSERT_EQUAL(bytes_touched(recording), 128);
    CU_ASSERT_EQUAL(recording->chunks[0].step_count, 3);
}

TEST(a_block_with_ever_new_patterns_is_divided_and_loses_nothing)
{
    enum { MOST = 30 };
    g_autoptr(GArray) events = events_with_block("\x8a\x03\x8a\x01");
    uint64_t bytes = 0;
    for (int run = 0; run < MOST * MOST; run++) {
        add_run(events, 1);
        for (int instruction = 0; instruction < 2; instruction++)
            for (int i = 0; i < (instruction ? run / MOST : run % MOST); i++, bytes++)
                add_byte_access(events, instruction, 0x8000 + 2 * i, false);
    }
    Collected collected;
    g_autoptr(Recording) recording = collect(events, &collected);
    CU_ASSERT_EQUAL(recording->instructions, 2 * MOST * MOST);
    CU_ASSERT_EQUAL(bytes_touched(recording), bytes);
    CU_ASSERT(recording->step_count < MOST * MOST / 2);
}

TEST(events_that_make_no_sense_end_the_recording)
{
    g_autoptr(GArray) events = events_with_block("\x31\xc0\x31\xc0");
    const uint64_t ids[] = {1, 1, 9, 1, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        add_run(events, ids[i]);
    Collected collected;
    g_autoptr(Recording) recording = collect(events, &collected);
    CU_ASSERT(collected.garbled && recording->instructions == 2);
}

TEST(a_damaged_program_still_has_a_function_at_every_address)
{
    enum { START = 0x10000000, HEADER_SPAN = 2048 };
    g_autofree char *sound = NULL;
    size_t size;
    CU_ASSERT_FATAL(g_file_get_contents("/bin/true", &sound, &size, NULL));
    g_autofree char *path = temporary_file();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int covered = 0;
    for (int round = 0; round < 300; round++) {
        g_autofree char *bytes = g_memdup2(sound, size);
        for (int i = 0; i < 40; i++) { /* The headers are at both ends. */
            size_t at = g_rand_int_range(random, 0, HEADER_SPAN);
            bytes[i % 2 ? at : size - 1 - at] = (char)g_rand_int(random);
        }
        replace_file(path, bytes, size);
        MappingMessage mapping = {START, START + size, 0, START + size / 3, ""};
        g_strlcpy(mapping.path, path, sizeof mapping.path);
        Functions *functions = functions_new("*");
        functions_add_mapping(functions, &mapping);
        const Function *function = function_at(functions, mapping.address);
        covered += function && mapping.address - function->symbol.address < function->symbol.bytes;
        functions_free(functions);
    }
    CU_ASSERT_EQUAL(covered, 300);
    g_unlink(path);
}
