#include "replay/streams.h"

#include <math.h>
#include <stdlib.h>

#include "support/hash.h"

enum {
    STAGGER_LINES = 17, /* keeps arrays of equal size out of each other's sets */
    ELEMENT_BYTES = 8   /* of a grid; another size would change its rows but little */
};

static bool is_random(const Stream *stream)
{
    return stream->kind == STREAM_INDIRECT || stream->kind == STREAM_IRREGULAR;
}

static int find_array(Streams *streams, const Stream *stream, GridOffset *offset)
{
    for (guint a = 0; a < streams->arrays->len; a++) {
        const Stream *known = &g_array_index(streams->arrays, LoopArray, a).stream;
        if (known->kind == stream->kind && known->stride == stream->stride &&
            grid_offset(stream->address - known->address, offset))
            return (int)a;
    }
    *offset = (GridOffset){0};
    /* A stride that the code does not tell is taken to be one line. */
    const LoopArray array = {*stream, .stride = stream->kind == STREAM_UNKNOWN_STRIDE
                                                    ? streams->line_size
                                                    : stream->stride};
    return (int)g_array_append_val(streams->arrays, array)->len - 1;
}

static bool only_prefetches(const Instruction *instruction)
{
    for (int e = 0; e < instruction->effect_count; e++)
        if (instruction->effects[e].kind == EFFECT_PREFETCH)
            return true;
    return false;
}

static void add_accesses(Streams *streams, const Instruction *instruction, int index)
{
    for (int m = 0; m < instruction->memory_operand_count; m++) {
        const MemoryOperand *operand = &instruction->memory_operands[m];
        const Stream *stream = &operand->stream;
        if ((stream->kind == STREAM_STRIDED && !stream->stride) ||
            !(operand->loads || operand->stores))
            continue;
        LoopAccess access = {index, only_prefetches(instruction) ? ACCESS_PREFETCH : ACCESS_LOAD,
                             .bytes = MAX(operand->bytes, 1)};
        access.array = find_array(streams, stream, &access.in_grid);
        if (operand->loads)
            g_array_append_val(streams->accesses, access);
        access.kind = ACCESS_STORE;
        if (operand->stores && !only_prefetches(instruction))
            g_array_append_val(streams->accesses, access);
    }
}

/* Strided arrays share the footprint so that they all last the same number of trips. */
static void lay_out(Streams *streams, int64_t footprint)
{
    const int64_t line = streams->line_size;
    int64_t bytes_a_trip = 0, start = 0;
    for (guint a = 0; a < streams->arrays->len; a++)
        bytes_a_trip += llabs(g_array_index(streams->arrays, LoopArray, a).stride);
    streams->trips = bytes_a_trip ? MAX(footprint / bytes_a_trip, 1) : 0;
    for (guint a = 0; a < streams->arrays->len; a++) {
        LoopArray *array = &g_array_index(streams->arrays, LoopArray, a);
        const int64_t stride = llabs(array->stride);
        streams->has_random |= is_random(&array->stream);
        streams->lines_a_trip += stride ? fmin((double)stride / (double)line, 1) : 1;
        array->bytes = MAX((stride ? streams->trips * stride : footprint) / line, 1) * line;
        if (!stride)
            continue;
        array->start = start;
        array->phase = (int64_t)a * STAGGER_LINES * line;
        start += array->bytes;
        streams->longest_stride = MAX(streams->longest_stride, stride);
        streams->shortest_stride = MIN(streams->shortest_stride, stride);
    }
}

/* An odd number of lines, which keeps the rows out of each other's sets. */
static int64_t in_lines(const Streams *streams, double elements)
{
    return ((int64_t)(elements * ELEMENT_BYTES) / streams->line_size | 1) * streams->line_size;
}

/* The arrays of a stencil are taken to be squares, or cubes if it reaches into other planes. */
static void place_accesses(Streams *streams)
{
    LoopAccess *accesses = (LoopAccess *)streams->accesses->data;
    bool has_planes = false;
    for (guint i = 0; i < streams->accesses->len; i++)
        has_planes |= accesses[i].in_grid.planes != 0;
    for (guint i = 0; i < streams->accesses->len; i++) {
        const LoopArray *array = &g_array_index(streams->arrays, LoopArray, accesses[i].array);
        const GridOffset *offset = &accesses[i].in_grid;
        const double elements = (double)array->bytes / ELEMENT_BYTES;
        const double side = has_planes ? cbrt(elements) : sqrt(elements);
        accesses[i].offset = offset->bytes + offset->rows * in_lines(streams, side) +
                             offset->planes * in_lines(streams, side * side);
    }
}

Streams streams_of(const Kernel *kernel, int64_t footprint, int64_t line_size)
{
    Streams streams = {.arrays = g_array_new(false, false, sizeof(LoopArray)),
                       .accesses = g_array_new(false, false, sizeof(LoopAccess)),
                       .line_size = line_size,
                       .shortest_stride = line_size};
    for (int i = 0; i < kernel->count; i++)
        add_accesses(&streams, &kernel->instructions[i], i);
    lay_out(&streams, footprint);
    place_accesses(&streams);
    return streams;
}

void streams_clear(Streams *streams)
{
    g_array_unref(streams->arrays);
    g_array_unref(streams->accesses);
}

uint64_t stream_address(const Streams *streams, const LoopAccess *access, int64_t trip)
{
    const LoopArray *array = &g_array_index(streams->arrays, LoopArray, access->array);
    const uint64_t lines = (uint64_t)(array->bytes / streams->line_size);
    const int64_t base =
        array->stride
            ? array->phase + array->stride * (trip % streams->trips)
            : (int64_t)(scramble(scramble((uint64_t)trip) + (uint64_t)access->array) % lines) *
                  streams->line_size;
    const int64_t place = (base + access->offset) % array->bytes;
    return (uint64_t)(array->start + (place < 0 ? place + array->bytes : place));
}

int64_t count_accesses(const Kernel *kernel)
{
    int64_t count = 0;
    for (int i = 0; i < kernel->count; i++) {
        const Instruction *instruction = &kernel->instructions[i];
        for (int m = 0; m < instruction->memory_operand_count && !only_prefetches(instruction); m++)
            count += instruction->memory_operands[m].loads + instruction->memory_operands[m].stores;
    }
    return count;
}
