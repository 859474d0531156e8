/* The functions of a running program, from the files that it maps. */
#ifndef MCA_SWEEP_TRACE_FUNCTIONS_H
#define MCA_SWEEP_TRACE_FUNCTIONS_H

#include "trace/plugin/ring.h"
#include "trace/recording.h"

typedef struct {
    RecordedSymbol symbol;
    bool chosen;   /* one of its names matches the pattern */
    bool recorded; /* for the caller */
} Function;

typedef struct Functions Functions;

/* `pattern` may be NULL. */
Functions *functions_new(const char *pattern);
void functions_free(Functions *functions);

void functions_add_mapping(Functions *functions, const MappingMessage *mapping);

/* Every address of a mapping is in a function, which lasts as long as `functions`. NULL for others.
 */
Function *function_at(Functions *functions, uint64_t address);

/* The name most like the pattern among the functions that were asked for, or NULL. */
const char *functions_nearest_name(const Functions *functions);

#endif
