/* Parses a recording's tables, and refuses any that would mislead their users. */
#include "support/text.h"
#include "trace/arch.h"
#include "trace/format.h"

typedef struct {
    Cursor cursor;
    Recording *recording;
} Parser;

static void require(Parser *parser, bool condition)
{
    parser->cursor.failed |= !condition;
}

/* Reads a count and makes room for that many items and a zeroed one. Each item takes at least
 * `least_bytes` of the tables, which keeps a false count from claiming much memory. */
static void *take_array(Parser *parser, uint32_t *count, size_t least_bytes, size_t item_size)
{
    Cursor *cursor = &parser->cursor;
    *count = take_between(cursor, 0, (cursor->end - cursor->at) / least_bytes);
    void *items = g_try_malloc0_n(*count + 1, item_size);
    require(parser, items);
    if (cursor->failed)
        *count = 0;
    g_ptr_array_add(parser->recording->storage, items);
    return items;
}

static char *take_text(Parser *parser)
{
    uint64_t length = take_number(&parser->cursor);
    const char *bytes = (const char *)take_bytes(&parser->cursor, length);
    g_autofree char *raw = bytes ? g_strndup(bytes, length) : g_strdup("");
    char *text = terminal_text(raw);
    g_ptr_array_add(parser->recording->storage, text);
    return text;
}

static void take_description(Parser *parser)
{
    Recording *recording = parser->recording;
    recording->arch = take_text(parser);
    require(parser, arch_named(recording->arch));
    recording->command = take_text(parser);
    recording->notes = take_array(parser, &recording->note_count, 1, sizeof(char *));
    for (uint32_t i = 0; i < recording->note_count && !parser->cursor.failed; i++)
        recording->notes[i] = take_text(parser);
}

static void take_blocks(Parser *parser)
{
    Recording *recording = parser->recording;
    Cursor *cursor = &parser->cursor;
    recording->blocks = take_array(parser, &recording->block_count, 4, sizeof(CodeBlock));
    uint64_t address = 0;
    for (uint32_t i = 0; i < recording->block_count && !cursor->failed; i++) {
        CodeBlock *block = &recording->blocks[i];
        block->address = address += unzigzag(take_number(cursor));
        block->count = take_between(cursor, 1, MAX_BLOCK_INSTRUCTIONS);
        block->lengths = take_bytes(cursor, block->count);
        for (uint32_t k = 0; k < block->count && block->lengths; k++) {
            require(parser, block->lengths[k] >= 1 && block->lengths[k] <= MAX_INSTRUCTION_BYTES);
            block->bytes += block->lengths[k];
        }
        block->code = take_bytes(cursor, block->bytes);
        require(parser, block->address <= UINT64_MAX - block->bytes);
    }
}

static void take_accesses(Parser *parser, RecordedStep *step, const CodeBlock *block)
{
    RecordedAccess *accesses = take_array(parser, &step->access_count, 2, sizeof *accesses);
    step->accesses = accesses;
    require(parser, step->access_count <= MAX_STEP_ACCESSES);
    uint32_t instruction = 0;
    for (uint32_t i = 0; i < step->access_count; i++) {
        instruction += take_between(&parser->cursor, 0, block->count - 1 - instruction);
        uint64_t kind = take_between(&parser->cursor, 2, 2 * MAX_ACCESS_BYTES + 1);
        accesses[i] = (RecordedAccess){instruction, kind >> 1, kind & 1};
    }
}

static void take_steps(Parser *parser)
{
    Recording *recording = parser->recording;
    Cursor *cursor = &parser->cursor;
    recording->steps = take_array(parser, &recording->step_count, 4, sizeof(RecordedStep));
    require(parser, recording->block_count && recording->step_count);
    for (uint32_t i = 0; i < recording->step_count && !cursor->failed; i++) {
        RecordedStep *step = &recording->steps[i];
        step->block = take_between(cursor, 0, recording->block_count - 1);
        const CodeBlock *block = &recording->blocks[step->block];
        step->instructions =
            take_between(cursor, block->count, block->count == 1 ? MAX_FOLDED_BYTES : block->count);
        step->runs =
            take_between(cursor, 0, (INT64_MAX - recording->instructions) / step->instructions);
        recording->instructions += step->runs * step->instructions;
        take_accesses(parser, step, block);
    }
}

static void take_symbols(Parser *parser)
{
    Recording *recording = parser->recording;
    Cursor *cursor = &parser->cursor;
    recording->symbols = take_array(parser, &recording->symbol_count, 4, sizeof(RecordedSymbol));
    uint64_t end = 0;
    for (uint32_t i = 0; i < recording->symbol_count && !cursor->failed; i++) {
        RecordedSymbol *symbol = &recording->symbols[i];
        symbol->address = end + take_between(cursor, 0, UINT64_MAX - end);
        symbol->bytes = take_between(cursor, 1, UINT64_MAX - symbol->address);
        symbol->name = take_text(parser);
        symbol->module = take_text(parser);
        end = symbol->address + symbol->bytes;
    }
}

static void take_chunks(Parser *parser)
{
    Recording *recording = parser->recording;
    Cursor *cursor = &parser->cursor;
    recording->chunks = take_array(parser, &recording->chunk_count, 6, sizeof(ChunkEntry));
    uint64_t instructions = 0;
    uint64_t offset = HEADER_BYTES;
    for (uint32_t i = 0; i < recording->chunk_count && !cursor->failed; i++) {
        ChunkEntry *entry = &recording->chunks[i];
        entry->first_instruction = instructions;
        entry->offset = offset;
        entry->instructions = take_between(cursor, 1, CHUNK_INSTRUCTIONS + MAX_BLOCK_INSTRUCTIONS);
        entry->step_count = take_between(cursor, 1, entry->instructions);
        entry->address_count = take_between(cursor, 0, CHUNK_ADDRESSES + MAX_STEP_ACCESSES);
        entry->stored_bytes = take_between(cursor, 1, MAX_CHUNK_BYTES);
        entry->plain_bytes = take_between(cursor, 1, MAX_CHUNK_BYTES);
        entry->checksum = take_between(cursor, 0, UINT32_MAX);
        instructions += entry->instructions;
        offset += entry->stored_bytes;
    }
    require(parser, instructions && instructions == recording->instructions);
}

bool parse_tables(Recording *recording, const uint8_t *tables, size_t bytes)
{
    Parser parser = {{tables, tables + bytes, false}, recording};
    take_description(&parser);
    take_blocks(&parser);
    take_steps(&parser);
    take_symbols(&parser);
    take_chunks(&parser);
    return !parser.cursor.failed && parser.cursor.at == parser.cursor.end;
}
