#include "replay/footprint.h"

#include <math.h>

#include "replay/streams.h"

enum {
    LOOP_WINDOWS = 6,
    SPREAD_WINDOWS = 24,
    LEAST_LEAD_IN = 2048, /* instructions, as is the next */
    MOST_LEAD_IN = 32768,
    MEASURED_LEAD_INS = 3,
    LEAST_TRIPS = 4
};

typedef struct {
    const Kernel *kernel;
    Streams streams;
    Hierarchy hierarchy;
    int64_t capacity; /* the lines that all the data caches hold */
    int64_t trip;
    const StopFlag *stop; /* may be NULL */
} Walk;

static bool is_stopped(const Walk *walk)
{
    return walk->stop && *walk->stop;
}

static void run_trip(Walk *walk, uint32_t first_place)
{
    const GArray *accesses = walk->streams.accesses;
    for (guint a = 0; a < accesses->len; a++) {
        const LoopAccess *access = &g_array_index(accesses, LoopAccess, a);
        if (walk->hierarchy.log)
            walk->hierarchy.log->place = first_place + (uint32_t)access->instruction;
        hierarchy_access(&walk->hierarchy, access->kind,
                         stream_address(&walk->streams, access, walk->trip),
                         (uint64_t)access->bytes);
    }
}

/* Of the trips that stay within the same lines, one is enough. */
static void keep_warm(Walk *walk, int64_t trips)
{
    const Streams *streams = &walk->streams;
    const int64_t end = walk->trip + trips;
    const int64_t step =
        streams->has_random ? 1 : MAX(streams->line_size / MAX(streams->longest_stride, 1), 1);
    for (; walk->trip < end && !is_stopped(walk); walk->trip += step)
        run_trip(walk, 0);
    walk->trip = end;
}

static int64_t trips_for_lines(const Walk *walk, double lines)
{
    return (int64_t)ceil(lines / walk->streams.lines_a_trip);
}

/* Two passes leave every level in its steady state, and so does filling all of them with some to
 * spare. Random addresses would take far longer to reach every line, so those are first touched in
 * order. */
static void warm_up(Walk *walk, const Mechanisms *geometry)
{
    const int64_t lines = MIN(geometry->footprint / geometry->line_size + 1, walk->capacity);
    for (int64_t line = 0; walk->streams.has_random && line < lines; line++)
        if (line * geometry->line_size < geometry->footprint)
            hierarchy_access_line(&walk->hierarchy, ACCESS_LOAD, (uint64_t)line);
    const int64_t random_trips =
        walk->streams.has_random ? trips_for_lines(walk, (double)lines) : 0;
    const int64_t filling_trips = trips_for_lines(walk, 1.2 * (double)walk->capacity);
    keep_warm(walk, MAX(MIN(2 * walk->streams.trips, filling_trips), random_trips));
}

/* False if nothing can miss. */
static bool start_walk(Walk *walk, const Kernel *kernel, const Mechanisms *geometry,
                       const StopFlag *stop)
{
    *walk = (Walk){.kernel = kernel,
                   .streams = streams_of(kernel, geometry->footprint, geometry->line_size),
                   .hierarchy = hierarchy_new(geometry),
                   .stop = stop};
    for (int level = CACHE_L1D; level < CACHE_LEVELS; level++)
        walk->capacity +=
            (int64_t)(walk->hierarchy.levels[level].sets * walk->hierarchy.levels[level].ways);
    if (!walk->streams.accesses->len || geometry->caches[CACHE_L1D].size == UNLIMITED)
        return false;
    warm_up(walk, geometry);
    return true;
}

static void end_walk(Walk *walk)
{
    streams_clear(&walk->streams);
    hierarchy_clear(&walk->hierarchy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, end_walk)

/* Returns the length of the path. */
static int64_t write_trips(Walk *walk, WindowWriter *writer, int64_t trips)
{
    Path *path = &writer->window.path;
    walk->hierarchy.log = writer->log;
    for (const int64_t end = walk->trip + trips; walk->trip < end; walk->trip++) {
        run_trip(walk, (uint32_t)path->count);
        for (int i = 0; i < walk->kernel->count; i++)
            path->executed[path->count++] = (Executed){.instruction = (uint32_t)i};
    }
    walk->hierarchy.log = NULL;
    return path->count;
}

static void add_window(Warming *warming, Walk *walk, int64_t lead_in, int64_t measured,
                       int64_t tail)
{
    WindowWriter *writer =
        window_writer_new((lead_in + measured + tail) * walk->kernel->count, false, false);
    DetailedWindow *window = &writer->window;
    window->share = 1;
    window->weight = 1;
    window->path.first = write_trips(walk, writer, lead_in);
    walk->hierarchy.counts = (CacheCounts){0};
    window->path.end = write_trips(walk, writer, measured);
    window->events =
        (EventCounts){window->path.end - window->path.first, .caches = walk->hierarchy.counts};
    add_events(&warming->events, &window->events, 1);
    write_trips(walk, writer, tail);
    const DetailedWindow finished = window_writer_finish(writer);
    g_array_append_val(warming->windows, finished);
}

static Warming *unless_all_hit(Warming *warming)
{
    for (guint w = 0; w < warming->windows->len; w++)
        if (g_array_index(warming->windows, DetailedWindow, w).misses.transfer_count)
            return warming;
    warming_release(warming);
    return warming_new();
}

/* The lines that were prefetched before a window count as there, so its lead-in uses them up. */
static int64_t lead_in_trips(const Walk *walk, const Mechanisms *geometry)
{
    const int64_t count = walk->kernel->count;
    const int64_t prefetched =
        2 * geometry->prefetch_distance * geometry->line_size / walk->streams.shortest_stride;
    return MAX(CLAMP(prefetched, LEAST_LEAD_IN / count, MOST_LEAD_IN / count), LEAST_TRIPS);
}

/* Near the size of a cache, some of its sets overflow and others do not, so the windows are spread
 * over a whole pass. */
Warming *warm_loop(const Kernel *kernel, const Mechanisms *geometry, const StopFlag *stop)
{
    Warming *warming = warming_new();
    g_auto(Walk) walk;
    if (!start_walk(&walk, kernel, geometry, stop))
        return warming;
    const int64_t lead_in = lead_in_trips(&walk, geometry);
    const int64_t measured = MEASURED_LEAD_INS * lead_in, tail = lead_in / 4;
    const bool is_near = walk.streams.trips <= trips_for_lines(&walk, 2 * (double)walk.capacity);
    const int64_t span = lead_in + measured + tail;
    const int64_t count =
        is_near ? CLAMP(walk.streams.trips / span, LOOP_WINDOWS, SPREAD_WINDOWS) : LOOP_WINDOWS;
    const int64_t gap = is_near ? walk.streams.trips / count - span : 0;
    for (int w = 0; w < count; w++) {
        keep_warm(&walk, MAX(gap, 0));
        add_window(warming, &walk, lead_in, measured, tail);
    }
    warming = unless_all_hit(warming);
    warming->failure = is_stopped(&walk) ? FAILURE_STOPPED : FAILURE_NONE;
    return warming;
}

Warming *warm_first_iterations(const Kernel *kernel, const Mechanisms *geometry, int64_t iterations)
{
    Warming *warming = warming_new();
    g_auto(Walk) walk;
    if (start_walk(&walk, kernel, geometry, NULL))
        add_window(warming, &walk, 0, iterations, 0);
    return unless_all_hit(warming);
}
