#include "sim/warming/prefetcher.h"

#include <stdlib.h>
#include <string.h>

#include "sim/bits.h"

enum {
    LONGEST_STRIDE = 16, /* lines */
    LONGEST_SKIP = 2,    /* that still counts as going on to the next line */
    DEGREE = 4           /* the most lines for one miss */
};

/* Two moves in a row make a stream, if they are equal, or short and the same way. */
static int64_t confirmed_stride(int64_t before, int64_t move)
{
    if (llabs(move) <= LONGEST_SKIP && llabs(before) <= LONGEST_SKIP && move * before > 0)
        return move > 0 ? 1 : -1;
    return move == before ? move : 0;
}

Prefetches prefetcher_train(Prefetcher *prefetcher, uint64_t line, int64_t distance)
{
    PrefetchStream *streams = prefetcher->streams;
    int found = 0;
    while (found < PREFETCH_STREAMS &&
           line - streams[found].line + LONGEST_STRIDE > UINT64_C(2) * LONGEST_STRIDE)
        found++;
    const PrefetchStream before =
        found < PREFETCH_STREAMS ? streams[found] : (PrefetchStream){.line = line};
    memmove(streams + 1, streams, sizeof *streams * (size_t)smaller(found, PREFETCH_STREAMS - 1));
    const int64_t move = (int64_t)(line - before.line);
    streams[0] = move ? (PrefetchStream){line, (int32_t)move, 0} : before;
    const int64_t stride = confirmed_stride(before.stride, move);
    if (!stride)
        return (Prefetches){0};
    const int64_t ahead = larger((before.lead - move) / stride, 0);
    const int count = (int)smaller(distance - ahead, DEGREE);
    streams[0].lead = (int32_t)((ahead + count) * stride);
    return (Prefetches){line + (uint64_t)((ahead + 1) * stride), stride, count};
}
