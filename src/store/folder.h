/* The names in a folder of parts: KEY.study describes the study, KEY.*.part are its parts,
 * KEY.search is how far its search has come, and KEY.HOST.PID.*.tmp are still being written. Other
 * files are left alone. */
#ifndef MCA_SWEEP_STORE_FOLDER_H
#define MCA_SWEEP_STORE_FOLDER_H

#include "store/description.h"

#define STUDY_SUFFIX ".study"
#define SEARCH_SUFFIX ".search"
#define PART_SUFFIX ".part"

/* Every `char *` returned is the caller's to g_free. */
char *folder_key(const Description *description);
char *folder_file(const char *folder, const char *key, const char *suffix);
char *folder_new_part_path(const char *folder, const char *key);
char *folder_temporary_path(const char *folder, const char *key);

/* The sorted paths that end so and have this key, or any key if it is NULL. */
GPtrArray *folder_list(const char *folder, const char *key, const char *suffix);

/* The sorted paths of other studies' descriptions and parts. */
GPtrArray *folder_list_foreign(const char *folder, const char *key);

/* Removes what killed processes of this host were writing. */
void folder_remove_abandoned(const char *folder);

/* Removes the key's files, and the folder if that leaves it empty. */
void folder_remove(const char *folder, const char *key);

#endif
