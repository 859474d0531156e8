#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise */
#include "calibrate/walks.h"

#if HOST_CAN_MEASURE

#include <cpuid.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "support/order.h"

enum {
    HUGE_PAGE = 2 << 20,
    STRETCHES = 12, /* in a walk. Each is timed, and is short beside a time slice. */
    CHASE_STRETCH = 1024,
    STREAM_STRETCH = 8192,
    LONGEST_WARM_UP = 1 << 20,
    MULTIPLIER = 1664557,
    INCREMENT = 1013904223
};

typedef enum { WALK_CHASE, WALK_HITS, WALK_MISSES, WALK_STREAM } WalkKind;

static const double NO_HELP = 0.8; /* of memory's latency */

typedef struct Line {
    const struct Line *next;
    char rest[WALK_LINE - sizeof(void *)];
} Line;

/* Intel's leaf and AMD's have one layout. */
static void read_cache_leaf(MemorySurvey *survey, unsigned leaf)
{
    enum { NO_MORE, INSTRUCTIONS = 2, MOST_CACHES = 8 };
    unsigned kind, shape, sets, flags;
    for (unsigned i = 0;
         i < MOST_CACHES && __get_cpuid_count(leaf, i, &kind, &shape, &sets, &flags) &&
         (kind & 0x1f) != NO_MORE;
         i++) {
        const unsigned level = kind >> 5 & 7;
        StatedCache cache = {.ways = (int)(shape >> 22) + 1, .line_size = (int)(shape & 0xfff) + 1};
        cache.size = (sets + 1.0) * ((shape >> 12 & 0x3ff) + 1) * cache.ways * cache.line_size;
        if ((kind & 0x1f) == INSTRUCTIONS && level == 1)
            survey->l1i = cache;
        else if ((kind & 0x1f) != INSTRUCTIONS && level >= 1 && level <= IN_MEMORY)
            survey->caches[level - 1] = cache;
    }
}

void ask_for_caches(MemorySurvey *survey)
{
    read_cache_leaf(survey, 4);
    read_cache_leaf(survey, 0x8000001d);
}

/* This generator visits every line of such a number of them, in an order that no prefetcher
 * follows, and unlike a shuffle it is written in one sweep. */
static void link_lines(Line *lines, size_t count)
{
    const size_t step = MULTIPLIER % count;
    for (size_t i = 0, next = INCREMENT % count; i < count; i++) {
        lines[i].next = &lines[next];
        next += next + step < count ? step : step - count;
    }
}

/* Loads every line in the order of the chain, but many at a time. Beside busy neighbours, a line
 * may leave the last cache sooner than a chase that misses comes round to it again. */
static void load_lines(const volatile Line *lines, size_t count)
{
    const int bits = __builtin_ctzll(count);
    const size_t mask = ((size_t)1 << bits) - 1;
    const bool has_thirds = count >> bits == 3;
    for (size_t i = 0, low = 0, third = 0; i < count; i++) {
        /* The place that leaves these remainders, when divided by the power of two and by 3. */
        const size_t part = has_thirds ? ((third + 3 - low % 3) << (bits & 1)) % 3 : 0;
        (void)lines[part << bits | low].next;
        low = (low * MULTIPLIER + INCREMENT) & mask;
        third = third == 2 ? 0 : third + 1;
    }
}

/* Evicts the lines of one stretch, and leaves their pages in the TLB. */
static void flush_stretch(const Line *line)
{
    for (int i = 0; i < CHASE_STRETCH; i++) {
        const Line *next = line->next;
        __builtin_ia32_clflush(line);
        line = next;
    }
    __builtin_ia32_mfence();
}

static const Line *chase(const Line *line, size_t loads)
{
    for (size_t i = 0; i < loads; i++)
        line = ((const volatile Line *)line)->next;
    return line;
}

/* Returns where it stopped. */
static size_t stream(const volatile Line *lines, size_t count, size_t place, size_t loads)
{
    for (size_t i = 0; i < loads; i += 4) {
        (void)lines[place].next;
        (void)lines[place + 1].next;
        (void)lines[place + 2].next;
        (void)lines[place + 3].next;
        place = place + 4 < count ? place + 4 : 0;
    }
    return place;
}

/* The lower quartile of the stretches, since whatever else runs only adds time. */
static double time_walk(Line *lines, double bytes, WalkKind kind)
{
    const size_t count = (size_t)bytes / sizeof *lines;
    const Line *line = lines;
    size_t place = 0;
    if (kind == WALK_STREAM) {
        place = stream(lines, count, 0, MIN(3 * count, LONGEST_WARM_UP));
    } else {
        link_lines(lines, count);
        load_lines(lines, count);
        load_lines(lines, count);
    }
    if (kind == WALK_CHASE)
        line = chase(line, MIN(2 * count, LONGEST_WARM_UP));
    double ticks[STRETCHES];
    for (int i = 0; i < STRETCHES; i++) {
        if (kind == WALK_HITS)
            load_lines(line = lines, count);
        else if (kind == WALK_MISSES)
            flush_stretch(line);
        const int64_t start = read_counter(NO_COUNTER);
        if (kind == WALK_STREAM)
            place = stream(lines, count, place, STREAM_STRETCH);
        else
            line = chase(line, CHASE_STRETCH);
        ticks[i] = (double)(read_counter(NO_COUNTER) - start);
    }
    qsort(ticks, STRETCHES, sizeof *ticks, compare_doubles);
    return ticks[STRETCHES / 4] * cycles_per_tick() /
           (kind == WALK_STREAM ? STREAM_STRETCH : CHASE_STRETCH);
}

static bool time_round(MemorySurvey *survey, const Stopwatch *stopwatch, Line *lines)
{
    const int round = survey->rounds;
    for (Place place = 0; place < PLACES && !is_past_deadline(stopwatch); place++) {
        Walk *hits = &survey->hits[place];
        Walk *streams = &survey->streams[place];
        if (hits->bytes > 0)
            hits->cycles[round] =
                time_walk(lines, hits->bytes, place == IN_MEMORY ? WALK_MISSES : WALK_HITS);
        if (streams->bytes > 0)
            streams->cycles[round] = time_walk(lines, streams->bytes, WALK_STREAM);
    }
    int unhelped = 0;
    for (int i = 0; i < survey->chase_count && !is_past_deadline(stopwatch); i++) {
        double *cycles = &survey->chases[i].cycles[round];
        *cycles = unhelped < 2 ? time_walk(lines, survey->chases[i].bytes, WALK_CHASE) : NAN;
        unhelped = *cycles < NO_HELP * survey->hits[IN_MEMORY].cycles[round] ? 0 : unhelped + 1;
    }
    if (stopwatch->progress)
        stopwatch->progress(stopwatch->context, round + 1, MOST_ROUNDS);
    return !is_past_deadline(stopwatch);
}

/* The model has no TLB, so huge pages are asked for. */
void time_walks(MemorySurvey *survey, const Stopwatch *stopwatch)
{
    const size_t size = (size_t)survey->streams[IN_MEMORY].bytes;
    Line *lines = is_past_deadline(stopwatch) ? NULL : aligned_alloc(HUGE_PAGE, size);
    if (!lines)
        return;
    madvise(lines, size, MADV_HUGEPAGE);
    link_lines(lines, size / sizeof *lines); /* Pages that were never written would be one. */
    while (survey->rounds < MOST_ROUNDS && time_round(survey, stopwatch, lines))
        survey->rounds++;
    free(lines);
}

#else

void ask_for_caches(MemorySurvey *survey)
{
    (void)survey;
}

void time_walks(MemorySurvey *survey, const Stopwatch *stopwatch)
{
    (void)survey;
    (void)stopwatch;
}

#endif
