/* The table of result variables. It drives the HDF5 file, the CSV export and the reference page. */
#ifndef MCA_SWEEP_MODEL_VARIABLE_H
#define MCA_SWEEP_MODEL_VARIABLE_H

#include <stddef.h>

#include "model/statistics.h"

typedef enum {
    DIMENSION_NONE,
    DIMENSION_KERNEL,
    DIMENSION_POINT,
    DIMENSION_CURVE,
    DIMENSION_INSTRUCTION,
    DIMENSION_PARAMETER,
    DIMENSION_STALL,
    DIMENSION_COUNT,
    DIMENSION_REGISTER_FILE,
    DIMENSION_BUFFER,
    DIMENSION_RESOURCE,
    DIMENSION_CAUSE,
    DIMENSION_WAIT,
    DIMENSION_SLOT,
    DIMENSION_FRONT_END,
    DIMENSION_CACHE,
    DIMENSION_FETCH_MISS,
    DIMENSION_KINDS
} Dimension;

typedef struct {
    const char *name;
    const char *meaning;
    const char *const *labels; /* ends with NULL; NULL if the study decides them */
} DimensionInfo;

extern const DimensionInfo dimensions[DIMENSION_KINDS];

typedef enum {
    VALUE_STATUS,
    VALUE_COUNT, /* an integer that grows with the length of a run */
    VALUE_SIZE,  /* an integer that always fits in 32 bits */
    VALUE_REAL,
    VALUE_TEXT
} ValueType;

enum { MAX_RANK = 3 };

typedef struct {
    const char *name;
    Dimension shape[MAX_RANK]; /* padded with DIMENSION_NONE */
    ValueType type;
    StatisticsLevel level; /* the lowest that stores it */
    const char *units;
    const char *meaning;

    /* Where the value of a simulation comes from; all 0 for what describes the study. */
    bool simulated;
    bool indirect;   /* the field points to the values */
    size_t field;    /* an offset in Statistics */
    size_t divisor;  /* likewise, for VALUE_REAL */
    bool real_field; /* it holds a double; any other holds int64_t */
    bool real_divisor;

    bool is_top_down;  /* only a study with Description.top_down has it */
    bool is_of_misses; /* and it must also have Description.has_misses */
    bool is_optional;  /* it describes the study, and is left out by one that cannot fill it */
} Variable;

extern const Variable variables[];
extern const int variable_count;

/* NULL if there is none. */
const Variable *variable_find(const char *name);
int variable_rank(const Variable *variable);
bool variable_is_along(const Variable *variable, Dimension dimension);

/* The dimension that gives a simulation several values in a row, or DIMENSION_NONE. */
Dimension variable_labels(const Variable *variable);

/* How a limit is named to users: "front end: decode_width". The text is never freed. */
const char *front_end_limit_text(FrontEndLimit limit);
const char *memory_limit_text(CacheLevel level); /* CACHE_LEVELS stands for memory */
#define STORE_FORWARDING_LIMIT "store forwarding"

#define NEEDS_ADDRESSES "a recording or a footprint, on an out-of-order CPU"

extern const char *const cache_names[];      /* by CacheLevel; ends with NULL */
extern const char *const fetch_miss_names[]; /* as Statistics.fetch_slots; ends with NULL */
extern const char *const slot_names[];       /* by SlotUse; ends with NULL */
extern const char *const front_end_names[];  /* by FrontEndLimit, as parameters; ends with NULL */
extern const char *const status_names[];     /* by Status; ends with NULL */
extern const char *const level_names[];      /* by StatisticsLevel; ends with NULL */

#endif
