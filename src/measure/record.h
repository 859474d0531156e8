/* What `measure` writes: CSV for kernels, and llvm-exegesis's YAML for opcodes. */
#ifndef MCA_SWEEP_MEASURE_RECORD_H
#define MCA_SWEEP_MEASURE_RECORD_H

#include "measure/measure.h"

typedef struct {
    const char *name;
    const HostCode *code; /* NULL if it could not be encoded */
    const char *failure;  /* or NULL, and then there is a measurement */
    Timing measurement;
    double predicted; /* NAN if the model has no answer */
} Record;

/* What the made-up data decided in the measurement, such as "an address"; or NULL. */
const char *decided_by_data(const Record *record);

/* Why a repeat may give another figure; or NULL. */
const char *why_unsteady(const Record *record);

void append_csv_header(GString *out);
void append_csv_record(GString *out, const Record *record);

/* `mode` is "latency" or "inverse_throughput". */
void append_yaml_record(GString *out, const Record *record, const char *mode,
                        const Machine *machine);

#endif
