/* What limits a run. */
#ifndef MCA_SWEEP_VIEWS_LIMIT_H
#define MCA_SWEEP_VIEWS_LIMIT_H

#include "views/chain.h"

/* "JFPU1 (92%)". Free with g_free. */
char *busiest_unit(const Trace *trace);

/* "memory" or "memory: l2 cache" if a footprint slows the run; else a unit or a width that is all
 * but saturated; else a structure that the chain keeps finding full; else what most of the chain's
 * cycles went to: "front end: decode_width", or "store forwarding: " and the store. Free with
 * g_free. */
char *limiting_resource(const Trace *trace, const Chain *chain);

enum { NO_LOAD = -1 };

/* The index of the load whose waits for a store the chain keeps passing through, or NO_LOAD. */
int forwarded_load(const Trace *trace, const Chain *chain);

/* "0. movq (%rdi), %rax waits for store 2. movq %rax, (%rdi), 1 iteration back". Free with g_free.
 */
char *forwarding_text(const Kernel *kernel, int load, const MemoryDependence *dependence);
json_t *forwarding_json(int load, const MemoryDependence *dependence);

/* The share of the dispatch slots, in percent. */
double slot_percent(const Statistics *totals, double slots);

/* The top-down stack; and an object with a share for each name, up to a NULL. */
void print_slots(const Statistics *totals, GString *out);
json_t *slots_json(const Statistics *totals, const char *const *names, const double *slots);

#endif
