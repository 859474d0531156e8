/* The windows of a kernel under one geometry of caches and predictor, and a store in which the
 * points of that geometry share them. */
#ifndef MCA_SWEEP_REPLAY_WARMING_H
#define MCA_SWEEP_REPLAY_WARMING_H

#include "model/kernel.h"
#include "replay/window.h"
#include "sim/simulator.h"

typedef struct {
    GArray *windows;    /* of DetailedWindow */
    EventCounts events; /* of a whole program, or of the measured parts of a loop's windows */
    bool borrows_paths; /* from the store */
    Failure failure;
} Warming;

/* Of a run whose warming has failed. */
static inline Outcome failed_outcome(Failure failure)
{
    return (Outcome){
        .statistics.status = STATUS_INVALID, .failure = failure, .failed_instruction = -1};
}

Warming *warming_new(void);
void warming_release(Warming *warming);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Warming, warming_release)

typedef struct WarmingStore WarmingStore;

/* With `shares_paths`, all its warmings must be of one program. */
WarmingStore *warming_store_new(bool shares_paths);
void warming_store_free(WarmingStore *store);

typedef Warming *WarmingMaker(const Kernel *kernel, const Mechanisms *geometry,
                              const StopFlag *stop);

/* Makes it if the store lacks it. If another thread is making it, this waits, or else gives NULL.
 * Release the result. */
Warming *warming_store_get(WarmingStore *store, const Kernel *kernel, const Mechanisms *mechanisms,
                           WarmingMaker *make, const StopFlag *stop, bool waits);

/* The parameters that change what hits and what is predicted. The others are 0. */
Mechanisms geometry_of(const Kernel *kernel, const Mechanisms *mechanisms);

#endif
