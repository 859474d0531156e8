/* Turns the plugin's events into the steps of a recording. */
#ifndef MCA_SWEEP_TRACE_COLLECTOR_H
#define MCA_SWEEP_TRACE_COLLECTOR_H

#include "trace/arch.h"
#include "trace/functions.h"
#include "trace/writer.h"

/* The part of a run to record. `skip` and `limit` count the instructions within the function. */
typedef struct {
    const char *function; /* a pattern, or NULL */
    uint64_t skip;
    uint64_t limit; /* 0: none */
} Excerpt;

typedef struct {
    uint64_t skipped, recorded;
    uint64_t hidden_accesses; /* instructions whose addresses QEMU did not tell */
    uint64_t forks;
    bool at_limit;
    bool garbled; /* the events made no sense */
    /* The last instruction of the last block. */
    uint64_t last_address;
    InstructionKind last_kind;
} Collected;

/* How much of the last block ran. */
typedef enum { LAST_BLOCK_WHOLE, LAST_INSTRUCTION_ILLEGAL, LAST_BLOCK_FAULTED } LastBlock;

typedef struct Collector Collector;

Collector *collector_new(const Arch *arch, Excerpt excerpt, Functions *functions,
                         RecordingWriter *writer);
void collector_free(Collector *collector);

/* Takes the next words, cut anywhere. Returns whether more are wanted. */
bool collector_feed(Collector *collector, const uint64_t *words, size_t count);

/* Writes the steps that are pending. */
Collected collector_finish(Collector *collector, LastBlock last);

#endif
