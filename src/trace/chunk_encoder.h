/* Gathers the steps of one chunk, and gives its bytes before compression. */
#ifndef MCA_SWEEP_TRACE_CHUNK_ENCODER_H
#define MCA_SWEEP_TRACE_CHUNK_ENCODER_H

#include "trace/recording.h"

typedef struct ChunkEncoder ChunkEncoder;

ChunkEncoder *chunk_encoder_new(void);
void chunk_encoder_free(ChunkEncoder *encoder);

/* Returns whether the chunk is now full. */
bool chunk_encoder_add(ChunkEncoder *encoder, uint32_t index, const RecordedStep *step,
                       const uint64_t *addresses);

/* Sets the entry's counts and `plain_bytes`, and begins a new chunk. Returns NULL if there were no
 * steps. The bytes last until the next call. */
const uint8_t *chunk_encoder_finish(ChunkEncoder *encoder, ChunkEntry *entry);

#endif
