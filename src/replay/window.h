/* A window is a stretch of a run that is simulated in detail. Between windows, the caches and the
 * predictor are only kept warm. */
#ifndef MCA_SWEEP_REPLAY_WINDOW_H
#define MCA_SWEEP_REPLAY_WINDOW_H

#include "model/statistics.h"
#include "sim/warming/hierarchy.h"

/* What warming counts. Nothing but int64_t. */
typedef struct {
    int64_t instructions; /* in which each step of a `rep` counts once */
    CacheCounts caches;
    int64_t branches;
    int64_t mispredicts;
    int64_t unknown_targets;
    int64_t uop_cache_misses;
    int64_t latency; /* of the instructions, in the stock model */
} EventCounts;

enum { COUNTED_EVENTS = sizeof(EventCounts) / sizeof(int64_t) };

static inline void add_events(EventCounts *sum, const EventCounts *other, int64_t times)
{
    for (int kind = 0; kind < COUNTED_EVENTS; kind++)
        ((int64_t *)sum)[kind] += times * ((const int64_t *)other)[kind];
}

typedef struct {
    Path path;
    Misses misses;
    EventCounts events; /* of its measured part */
    double share;       /* in proportion to how much of the run it stands for, by its place */
    int64_t weight;     /* and by its events too */
    uint32_t *sites;    /* by place in the path, if a profile asks for them */
} DetailedWindow;

/* A level that is absent has no accesses. */
void report_caches(Statistics *statistics, const Machine *machine, const CacheCounts *counts,
                   double scale);

void path_clear(Path *path);
void window_clear(DetailedWindow *window);

enum { STORE_GRANULES = 4096 };

/* Writes down a window as the instructions go by. */
typedef struct {
    DetailedWindow window;
    int64_t capacity;
    MissLog *log;
    GArray *dependences;
    GArray *stores;
    uint32_t youngest[STORE_GRANULES]; /* by a hash of the address: 1 + an index in `stores` */
} WindowWriter;

/* Only a program has marks. */
WindowWriter *window_writer_new(int64_t capacity, bool has_marks, bool has_sites);

/* These are for the instruction at the log's place. */
void window_add_store(WindowWriter *writer, uint64_t address, int bytes);
void window_add_load(WindowWriter *writer, uint64_t address, int bytes);

/* Frees the writer. */
DetailedWindow window_writer_finish(WindowWriter *writer);

#endif
