/* The words of `select` or `exclude`, and the fragments that they pick. */
#ifndef MCA_SWEEP_KERNEL_SELECTION_H
#define MCA_SWEEP_KERNEL_SELECTION_H

#include "kernel/source.h"

typedef struct Selection Selection;

/* NULL if there are no words. A word with commas also stands for its parts. To be selected, an
 * outer loop or an OpenMP wrapper must be asked for; to be excluded, it need not. */
Selection *selection_new(const char *const *words, bool excludes);
void selection_free(Selection *selection);

/* Addresses and lines need these two: one before a file is read, and one before any pick. */
void selection_enter_file(Selection *selection, const char *bytes, size_t length);
void selection_find_places(Selection *selection, const Source *source, const GPtrArray *fragments,
                           const char *stem);

typedef struct {
    const char *stem;
    const char *name;
    const char *symbol_name; /* as in Kernel */
} KernelNames;

bool selection_picks(Selection *selection, const Source *source, const Fragment *fragment,
                     const KernelNames *names);

/* For a kernel that is a whole file, and has just its name and the file's stem. */
bool selection_picks_file(Selection *selection, const char *name, const char *stem);

/* Whether it could pick a fragment of this function, which has yet to be decoded. */
bool selection_may_pick(Selection *selection, const Listing *listing, const char *function,
                        const char *stem, uint64_t address, size_t size);

/* A word with commas that has matched as a whole is no list. Returns true if its parts have picked
 * something too, so that the files must be read again. */
bool selection_settle_lists(Selection *selection);

/* Fails on a word that has picked nothing. The message begins with `origin`. */
bool selection_check(const Selection *selection, const char *origin, GPtrArray *warnings,
                     GError **error);

#endif
