/* One pass through a recording with the caches and the predictor of one geometry. It hands out the
 * windows in turn, and keeps everything warm between them. */
#ifndef MCA_SWEEP_REPLAY_PASS_H
#define MCA_SWEEP_REPLAY_PASS_H

#include "replay/placement.h"
#include "replay/window.h"

/* What befell one site in the whole run. */
typedef struct {
    int64_t misses[CACHE_LEVELS]; /* of its data, and under CACHE_L1I of its code */
    int64_t mispredicts;
} SiteEvents;

/* What is kept warm between the windows. The counts and the misses of the rest mean nothing. */
typedef enum { PASS_BRANCHES, PASS_CACHES, PASS_BOTH } PassScope;

typedef struct Pass Pass;

/* `kernel` is lowered for the stock machine. `sites`, by site, and `stop` may be NULL. */
Pass *pass_new(const Kernel *kernel, const Mechanisms *geometry, PassScope scope, SiteEvents *sites,
               const StopFlag *stop);
void pass_free(Pass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pass, pass_free)

/* False after the last, when the pass has reached the end of the recording or has failed. */
bool pass_next_window(Pass *pass, DetailedWindow *window);

Failure pass_failure(const Pass *pass);
EventCounts pass_events(const Pass *pass); /* so far */

#endif
