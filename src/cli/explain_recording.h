/* What `explain` does with recordings. */
#ifndef MCA_SWEEP_CLI_EXPLAIN_RECORDING_H
#define MCA_SWEEP_CLI_EXPLAIN_RECORDING_H

#include "cli/view_flags.h"
#include "study/stored_point.h"

typedef struct {
    int64_t rows;        /* 0 if not given */
    const char *windows; /* or NULL */
} ProfileFlags;

void add_profile_flags(GArray *flags, ProfileFlags *values);

/* Refuses the options that do not suit these two kernels, which may be the same one, and gives
 * recordings their --windows. */
bool suit_flags_to_kernels(const ViewFlags *view, const ProfileFlags *flags, Kernel *kernel,
                           Kernel *other, GError **error);

typedef struct {
    const StoredStudy *const *stored;
    const StoredPoint *points;
    const Scenario *scenarios;
    int count; /* of each: 1, or 2 for a contrast */
} ProfileSubjects;

/* Adds the profile or the contrast to `document` if there is one, else to `text`. */
bool add_profiles(const ProfileSubjects *subjects, const ProfileFlags *flags, GString *text,
                  json_t *document, GError **error);

#endif
