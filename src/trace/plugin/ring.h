/* SPDX-License-Identifier: MIT
 * The memory that the plugin shares with `mca-sweep record`. An event is safe once it is here,
 * whatever then becomes of QEMU. */
#ifndef MCA_SWEEP_TRACE_PLUGIN_RING_H
#define MCA_SWEEP_TRACE_PLUGIN_RING_H

#include <stdatomic.h>
#include <stdint.h>

enum { RING_WORDS = 1 << 20, THREAD_COUNTERS = 64, RING_PATH_BYTES = 4096 };

/* An event is one word. An odd one is an access: from bit 1 up, whether it stores, the logarithm of
 * its size, its instruction's index in the block, and its address. */
enum {
    EVENT_ACCESS = 1,
    ACCESS_STORES = 2,
    ACCESS_SIZE_AT = 2,
    ACCESS_INSTRUCTION_AT = 5,
    ACCESS_ADDRESS_AT = 14
};

/* An even one has a kind, and a value above it. */
enum {
    EVENT_RUN = 0,     /* the block with this id begins */
    EVENT_BLOCK = 2,   /* a BlockMessage of this many bytes follows, padded to whole words */
    EVENT_MAPPING = 4, /* likewise a MappingMessage */
    EVENT_FORK = 6,
    EVENT_KIND_MASK = 7,
    EVENT_VALUE_AT = 3
};

/* Comes before the block first runs. Ids count from 1, and begin again when QEMU drops its code. */
typedef struct {
    uint64_t address;
    uint32_t id;
    uint32_t count;
    uint8_t bytes[]; /* each instruction's length, and then the code */
} BlockMessage;

/* Comes before the first block in a mapping. */
typedef struct {
    uint64_t start, end;
    uint64_t offset;  /* of `start` in the file */
    uint64_t address; /* of that block */
    char path[RING_PATH_BYTES];
} MappingMessage;

typedef struct {
    _Alignas(128) _Atomic uint64_t written;
    _Alignas(128) _Atomic uint64_t read;
    atomic_int interface; /* QEMU's version of it; 0 until the plugin is loaded */
    atomic_bool closed;   /* no more is wanted */
    atomic_bool in_exec;  /* it stays set if the call succeeds */
    char exec_path[RING_PATH_BYTES];
    struct {
        _Alignas(64) uint64_t instructions;
    } other_threads[THREAD_COUNTERS];
    uint64_t words[RING_WORDS];
} Ring;

#endif
