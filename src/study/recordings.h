/* [kernels] record.NAME: recordings that a study makes for itself, once, beside its results. */
#ifndef MCA_SWEEP_STUDY_RECORDINGS_H
#define MCA_SWEEP_STUDY_RECORDINGS_H

#include "study/run.h"

/* Has `program`, which is mca-sweep, make those that are missing, and adds them all to the config's
 * files. A dry request records nothing, and only tells what it would: `complete` is then false,
 * and the config cannot be loaded. `complete` may be NULL. */
bool provide_recordings(Config *config, const RunRequest *request, const char *program,
                        bool *complete, GError **error);

#endif
