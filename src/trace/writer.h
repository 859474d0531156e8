/* Writes a recording. The file appears, or replaces another, only when it is complete. */
#ifndef MCA_SWEEP_TRACE_WRITER_H
#define MCA_SWEEP_TRACE_WRITER_H

#include "trace/recording.h"

typedef struct RecordingWriter RecordingWriter;

RecordingWriter *recording_writer_new(const char *path, const char *arch, const char *command,
                                      GError **error);
/* Removes what was written, unless it was finished. */
void recording_writer_free(RecordingWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordingWriter, recording_writer_free)

/* These two copy what they are given and return its index, which is the same for equal ones. */
uint32_t recording_writer_block(RecordingWriter *writer, uint64_t address, uint32_t count,
                                const uint8_t *lengths, const uint8_t *code);
uint32_t recording_writer_step(RecordingWriter *writer, uint32_t block, uint32_t instructions,
                               const RecordedAccess *accesses, uint32_t access_count);

/* The step runs once, with an address for each of its accesses. Returns false once a write has
 * failed, which recording_writer_finish then reports. */
bool recording_writer_run(RecordingWriter *writer, uint32_t step, const uint64_t *addresses);

/* Ends the chunk before it is full. */
void recording_writer_end_chunk(RecordingWriter *writer);

/* In any order. Where two overlap, the one that begins later takes over. */
void recording_writer_symbol(RecordingWriter *writer, const RecordedSymbol *symbol);
void recording_writer_note(RecordingWriter *writer, const char *sentence);

/* At least one step must have run. */
bool recording_writer_finish(RecordingWriter *writer, GError **error);

#endif
