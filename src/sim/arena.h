/* Memory that is taken piecemeal, and given back all at once, as when another kernel is loaded. */
#ifndef MCA_SWEEP_SIM_ARENA_H
#define MCA_SWEEP_SIM_ARENA_H

#include <setjmp.h>
#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

typedef struct {
    ArenaChunk *chunks;
    jmp_buf exhausted; /* where arena_take goes when memory runs out */
} Arena;

/* Aligned to a cache line, and zeroed unless it is raw. */
void *arena_take_raw(Arena *arena, size_t bytes);
void *arena_take(Arena *arena, size_t bytes);
#define ARENA_ARRAY(arena, type, count) ((type *)arena_take(arena, sizeof(type) * (size_t)(count)))
#define ARENA_RAW_ARRAY(arena, type, count)                                                        \
    ((type *)arena_take_raw(arena, sizeof(type) * (size_t)(count)))

/* Forgets what was taken, and keeps the largest chunk for the next load. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#endif
