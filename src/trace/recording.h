/* Reading a recording: the instructions that one thread of a program ran, with the addresses that
 * they touched. docs/recordings.md describes the file. */
#ifndef MCA_SWEEP_TRACE_RECORDING_H
#define MCA_SWEEP_TRACE_RECORDING_H

#include <stdbool.h>
#include <stdint.h>

#include "support/error.h"

enum {
    MAX_BLOCK_INSTRUCTIONS = 512,
    MAX_INSTRUCTION_BYTES = 15,
    MAX_STEP_ACCESSES = 4096,
    MAX_ACCESS_BYTES = 4096,
    MAX_FOLDED_BYTES = 64 /* of the elements of an x86 `rep` instruction in one step */
};

typedef struct {
    uint16_t instruction; /* index in its block */
    uint16_t bytes;
    bool stores;
} RecordedAccess;

/* Straight code: only its last instruction can branch. Blocks may overlap. */
typedef struct {
    uint64_t address;
    uint32_t count; /* of instructions, at least 1 */
    uint32_t bytes;
    const uint8_t *lengths;
    const uint8_t *code;
} CodeBlock;

/* A block with one pattern of accesses. A block has several steps if its pattern varies. */
typedef struct {
    uint32_t block;
    uint32_t instructions; /* the block's count, or the folded elements of a lone `rep` */
    uint32_t access_count;
    const RecordedAccess *accesses; /* in program order */
    uint64_t runs;                  /* in the whole recording */
} RecordedStep;

typedef struct {
    uint64_t address; /* at run time */
    uint64_t bytes;
    const char *name;   /* as the linker spells it, or such as "gzip+0x4a10" */
    const char *module; /* the file's name without its folder */
} RecordedSymbol;

/* What is known of a chunk without reading it. */
typedef struct {
    uint64_t first_instruction;
    uint32_t instructions;
    uint32_t step_count;
    uint32_t address_count;
    uint64_t offset;
    uint32_t stored_bytes;
    uint32_t plain_bytes;
    uint32_t checksum;
} ChunkEntry;

/* All texts but the paths are safe to print. */
typedef struct {
    char *path;
    char *absolute_path;
    const char *arch; /* "x86_64", "aarch64" or "riscv64" */
    char *command;
    char *hash;            /* of the contents: 64 hex digits */
    uint64_t instructions; /* at least 1 */
    uint64_t file_bytes;
    CodeBlock *blocks;
    uint32_t block_count;
    RecordedStep *steps;
    uint32_t step_count;
    RecordedSymbol *symbols; /* sorted, and none overlaps another */
    uint32_t symbol_count;
    ChunkEntry *chunks;
    uint32_t chunk_count;
    char **notes; /* sentences on what was left out, such as other threads; NULL ends them */
    uint32_t note_count;
    GPtrArray *storage;
} Recording;

/* Whether it is a regular file that begins as a recording does. */
bool is_recording(const char *path);

/* Checks every checksum and all tables. Keeps no file open; the chunks stay on disk. */
Recording *recording_open(const char *path, GError **error);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* NULL if no symbol covers the address. */
const RecordedSymbol *recording_symbol_at(const Recording *recording, uint64_t address);

/* About a million instructions. A step need not begin where the one before it leads: a signal
 * comes between them, or code that --function leaves out. */
typedef struct {
    uint64_t first_instruction;
    uint32_t step_count;
    const uint32_t *steps;
    const uint64_t *addresses; /* one for each access of each step, in order */
} RecordedChunk;

/* Each thread needs its own. The recording must outlive it. */
typedef struct ChunkReader ChunkReader;

ChunkReader *chunk_reader_new(const Recording *recording, GError **error);
/* Chunks can be read in any order. The arrays last until the next call. */
bool chunk_reader_read(ChunkReader *reader, uint32_t index, RecordedChunk *chunk, GError **error);
void chunk_reader_free(ChunkReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChunkReader, chunk_reader_free)

#endif
