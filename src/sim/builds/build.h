/* The out-of-order pipeline is written once, in out_of_order.h and stages/, and each file of this
 * folder compiles it without the code that some runs do not need. All builds give the same timing.
 *
 * GENERAL adds what few runs use: aliasing and barriers, buffers of size 0, renaming that depends
 * on time, and very many or very large structures. OBSERVED adds listeners and pressure samples. */
#ifndef MCA_SWEEP_SIM_BUILDS_BUILD_H
#define MCA_SWEEP_SIM_BUILDS_BUILD_H

#include <stdbool.h>

#ifndef GENERAL
#define GENERAL 1
#define OBSERVED 1
#endif

/* These are constants wherever they are passed, so a build holds one copy of the cycle for each
 * combination that it calls. A feature that is compiled in still works when it is not in use. */
typedef struct {
    bool counts_queues; /* the model has load and store queues among its buffers */
    bool mechanisms;    /* a front end, split instructions, an issue width or top-down counts */
    bool replays;       /* a stretch, with its misses; it is compiled in only where it is in use */
} Features;

#endif
