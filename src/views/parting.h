/* The first place where the timelines of two runs part. */
#ifndef MCA_SWEEP_VIEWS_PARTING_H
#define MCA_SWEEP_VIEWS_PARTING_H

#include "views/trace.h"

void print_parting(const Trace traces[2], GString *out);

/* null if the recorded timelines agree. */
json_t *parting_json(const Trace traces[2]);

#endif
