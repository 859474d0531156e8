/* What `mca` and `explain` share: the options that shape a report, and where it goes. */
#ifndef MCA_SWEEP_CLI_VIEW_FLAGS_H
#define MCA_SWEEP_CLI_VIEW_FLAGS_H

#include "cli/flags.h"
#include "views/report.h"
#include "llvm/bridge.h"

typedef struct {
    Switch views[VIEW_KINDS];
    Switch all_views;
    Switch all_stats;
    Switch encodings;
    Switch barriers;
    Switch json;
    Switch hex_immediates;
    Switch no_shortcuts;
    int tables;
    int64_t iterations; /* 0 if not given */
    int64_t timeline_iterations;
    int64_t timeline_cycles;
    int64_t output_variant;
    const char *output;
} ViewFlags;

/* Sets the defaults, and appends the rows that fill in `values`. */
void add_view_flags(GArray *flags, ViewFlags *values);

/* Whether any view was asked for by an option. */
bool asks_for_views(const ViewFlags *flags);

ViewOptions view_options_of(const ViewFlags *flags, const Machine *machine);

/* With the fields about printing set, and no others. */
TargetOptions printing_options_of(const ViewFlags *flags);

/* The whole of llvm-mca's JSON. Takes the references to `regions` and `parameters`. */
json_t *document_json(const Machine *machine, json_t *regions, json_t *parameters);

/* The file of -o, or "-". */
const char *report_path(const ViewFlags *flags);

#endif
