/* Where the cycles of a recording go, and what differs between two runs of recordings.
 * study/profiler.h makes a profile. */
#ifndef MCA_SWEEP_VIEWS_PROFILE_H
#define MCA_SWEEP_VIEWS_PROFILE_H

#include "replay/pass.h"
#include "views/report.h"

typedef enum { BY_FUNCTION, BY_LOOP, BY_LOAD, BY_BRANCH, PROFILE_TABLES } ProfileTable;

/* A function, a loop with all its paths, or one instruction. */
typedef struct {
    char *name;         /* of a function, or else of a place in one; distinct within its table */
    char *function;     /* or NULL */
    const char *module; /* or NULL */
    char *text;         /* of one of the worst instructions, or NULL */
    uint64_t address;
    double instructions; /* that ran */
    double trips;        /* of a loop */
    double cycles;
    double misses[CACHE_LEVELS];
    double mispredicts;
} ProfileRow;

typedef struct {
    const Scenario *scenario;
    Statistics totals; /* its pointers are not to be followed */
    int64_t windows;   /* from which the cycles are estimated, or 0 if they are exact */
    GArray *tables[PROFILE_TABLES]; /* of ProfileRow, those with the most cycles first */
} Profile;

void profile_clear(Profile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Profile, profile_clear)

/* Each table is cut to `most` rows. */
void profile_print(const Profile *profile, guint most, GString *out);
json_t *profile_json(const Profile *profile, guint most);

/* The profiles may be of different recordings, whose rows are paired by name. */
void profile_contrast_print(const Profile profiles[2], guint most, GString *out);
json_t *profile_contrast_json(const Profile profiles[2], guint most);

/* The rest is for those two files. */
extern const char *const PROFILE_TABLE_KEYS[PROFILE_TABLES];

bool profile_has_cache(const Profile *profile, CacheLevel level);
double per_thousand(const Profile *profile, int64_t count);

#endif
