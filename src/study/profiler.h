/* Runs a recording at one point, and sums what befell its instructions by function and by loop. */
#ifndef MCA_SWEEP_STUDY_PROFILER_H
#define MCA_SWEEP_STUDY_PROFILER_H

#include "views/profile.h"
#include "llvm/bridge.h"

/* The scenario must outlive the profile. The `most` worst loads and branches get their text. */
bool profile_recording(Profile *profile, Target *target, const Scenario *scenario, guint most,
                       GError **error);

#endif
