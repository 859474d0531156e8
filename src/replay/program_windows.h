/* The weighted windows of a program at one point. */
#ifndef MCA_SWEEP_REPLAY_PROGRAM_WINDOWS_H
#define MCA_SWEEP_REPLAY_PROGRAM_WINDOWS_H

#include "replay/pass.h"
#include "replay/warming.h"

typedef struct {
    DetailedWindow *windows; /* they borrow from the two warmings */
    int64_t count;
    EventCounts events; /* of the whole run */
    Failure failure;
    Warming *branches;
    Warming *caches;
} ProgramWindows;

/* Whether they are few enough to keep. Otherwise each point makes a pass of its own. */
bool keeps_windows(const Program *program);

/* With `sites`, which it fills, the store is not used. */
ProgramWindows program_windows(WarmingStore *store, const Kernel *kernel,
                               const Mechanisms *mechanisms, SiteEvents *sites,
                               const StopFlag *stop);
void program_windows_clear(ProgramWindows *windows);

#endif
