/* Lays a loop's streams out in its footprint, and gives the address of each access in each trip. */
#ifndef MCA_SWEEP_REPLAY_STREAMS_H
#define MCA_SWEEP_REPLAY_STREAMS_H

#include "model/grid.h"
#include "model/kernel.h"
#include "sim/stretch.h"

/* The accesses that move together. */
typedef struct {
    Stream stream;  /* of the first of them */
    int64_t stride; /* 0 if it falls at random */
    int64_t start;
    int64_t bytes;
    int64_t phase; /* where in it the first trip falls */
} LoopArray;

typedef struct {
    int instruction;
    AccessKind kind;
    int bytes;
    int array;
    GridOffset in_grid; /* from the array's first access */
    int64_t offset;     /* the same in bytes */
} LoopAccess;

typedef struct {
    GArray *arrays;
    GArray
        *accesses; /* in program order; those that stay in one place always hit, and are left out */
    int64_t line_size;
    int64_t trips; /* in one pass over the strided arrays; 0 if there are none */
    int64_t shortest_stride;
    int64_t longest_stride;
    bool has_random;
    double lines_a_trip;
} Streams;

Streams streams_of(const Kernel *kernel, int64_t footprint, int64_t line_size);
void streams_clear(Streams *streams);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Streams, streams_clear)

uint64_t stream_address(const Streams *streams, const LoopAccess *access, int64_t trip);

/* The loads and stores of one iteration. */
int64_t count_accesses(const Kernel *kernel);

#endif
