/* A stretch of a run, ready to go through the pipeline. What the caches hold and what the predictor
 * guesses follows from the order of the instructions alone, so it is worked out beforehand, once
 * for all the points that share a geometry: see warming/. The pipeline adds the timing. */
#ifndef MCA_SWEEP_SIM_STRETCH_H
#define MCA_SWEEP_SIM_STRETCH_H

#include "model/machine.h"

enum {
    LEVEL_MEMORY = CACHE_LEVELS, /* below every CacheLevel */
    STORE_REACH = 512            /* instructions back to a store that a load can wait for */
};

#define END_OF_LIST UINT32_MAX

typedef struct {
    uint32_t instruction : 23; /* its index in the kernel */
    uint32_t is_target : 1;    /* a taken branch led to it */
    uint32_t address : 8;      /* the lowest bits */
} Executed;

/* The youngest earlier store that overlaps a load. */
typedef struct {
    uint32_t load; /* its place in the path */
    uint16_t distance;
    bool forwards; /* it supplies all the bytes */
} StoreDependence;

/* The instructions, whatever the machine. Those from `first` to `end` are measured. The ones before
 * fill the pipeline, and the ones after keep it full. */
typedef struct {
    Executed *executed; /* with a blank one after the last */
    int64_t count;
    int64_t first;
    int64_t end;
    StoreDependence *dependences; /* in order, up to END_OF_LIST */
} Path;

/* The journey of one line to a cache that lacked it. */
typedef struct {
    uint32_t after; /* 1 + the transfer that was still bringing the line to `from`, or 0 */
    uint8_t to;
    uint8_t from;
    uint8_t prefetches;                    /* the transfers right after this one start with it */
    uint8_t write_backs[LEVEL_MEMORY + 1]; /* the lines that it pushes out, by where they go */
} Transfer;

typedef enum { ACCESS_FETCH, ACCESS_LOAD, ACCESS_STORE, ACCESS_PREFETCH } AccessKind;

/* An access to a line that may not have arrived. The first of them to issue starts the transfer. */
typedef struct {
    uint32_t instruction; /* its place in the path */
    uint32_t transfer : 30;
    uint32_t kind : 2;
} LineWait;

/* What keeps the front end from an instruction, in the order in which it gets past them. */
enum {
    GATE_MISPREDICT = 1, /* of the branch before it */
    GATE_TARGET = 2,     /* the target buffer lacks that branch */
    GATE_LINE = 4,
    GATE_END = 8
};
enum { MARK_DECODED = 16 }; /* the micro-op cache lacks it */

/* What a path meets in the caches and predictors of one geometry. */
typedef struct {
    uint8_t *marks;  /* by place: GATE_MISPREDICT, GATE_TARGET and MARK_DECODED; NULL for a loop */
    LineWait *waits; /* in order, up to END_OF_LIST */
    Transfer *transfers;
    int64_t transfer_count;
} Misses;

/* The next level down that there is. */
static inline int level_below(const Cache caches[CACHE_LEVELS], int level)
{
    level = level < CACHE_L2 ? CACHE_L2 : level + 1;
    while (level < LEVEL_MEMORY && !caches[level].size)
        level++;
    return level;
}

#endif
