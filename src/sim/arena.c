#include "sim/arena.h"

#include <stdlib.h>
#include <string.h>

enum { LINE = 64, FIRST_CHUNK = 1 << 16 };

struct ArenaChunk {
    ArenaChunk *older;
    size_t size;
    size_t used;
    _Alignas(LINE) char bytes[];
};

void *arena_take_raw(Arena *arena, size_t bytes)
{
    bytes = (bytes + LINE - 1) / LINE * LINE;
    ArenaChunk *chunk = arena->chunks;
    if (!chunk || chunk->size - chunk->used < bytes) {
        const size_t size = (chunk ? 2 * chunk->size : FIRST_CHUNK) + bytes;
        chunk = aligned_alloc(LINE, sizeof(ArenaChunk) + size);
        if (!chunk)
            longjmp(arena->exhausted, 1);
        *chunk = (ArenaChunk){.older = arena->chunks, .size = size};
        arena->chunks = chunk;
    }
    void *taken = chunk->bytes + chunk->used;
    chunk->used += bytes;
    return taken;
}

void *arena_take(Arena *arena, size_t bytes)
{
    return memset(arena_take_raw(arena, bytes), 0, (bytes + LINE - 1) / LINE * LINE);
}

static void free_chunks(ArenaChunk *chunk)
{
    while (chunk) {
        ArenaChunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

void arena_reset(Arena *arena)
{
    if (!arena->chunks)
        return;
    free_chunks(arena->chunks->older);
    arena->chunks->older = NULL;
    arena->chunks->used = 0;
}

void arena_free(Arena *arena)
{
    free_chunks(arena->chunks);
    arena->chunks = NULL;
}
