/* What limits a run. */
#ifndef MCA_SWEEP_VIEWS_LIMIT_H
#define MCA_SWEEP_VIEWS_LIMIT_H

#include "views/chain.h"

/* "JFPU1 (92%)". Free with g_free. */
char *busiest_unit(const Trace *trace);

/* A unit or a width that is all but saturated; else a structure that the chain keeps finding full;
 * else what most of the chain's cycles went to. */
const char *limiting_resource(const Trace *trace, const Chain *chain);

#endif
