/* From the files that users have to named, lowered kernels. */
#ifndef MCA_SWEEP_KERNEL_LOAD_H
#define MCA_SWEEP_KERNEL_LOAD_H

#include "llvm/listing.h"

G_BEGIN_DECLS

enum { MAX_KERNEL_FILE_MIB = 256, MAX_KERNEL_INSTRUCTIONS = 100000 };

typedef struct {
    const char *name;
    const char *cflags; /* follow the common ones */
} Variant;

/* All zeros gives the defaults. */
typedef struct {
    const char *syntax;         /* "att" or "intel"; NULL: whichever the text is in */
    const char *const *select;  /* functions, labels, kernel names or patterns; ends with NULL */
    const char *select_origin;  /* "file:line" for its errors, or NULL */
    const char *const *exclude; /* words like those of `select` */
    const char *exclude_origin;
    const char *compiler; /* for C and C++ sources */
    const char *cflags;
    const char *directory; /* where the compiler runs; NULL: the working directory */
    GHashTable *texts;     /* by path, what is read in place of those files; or NULL */
    const Variant *variants;
    int variant_count;
    bool may_alias;        /* noalias is off, so dependencies through memory need no warning */
    int64_t windows;       /* of each recording, as in Program */
    bool takes_recordings; /* otherwise they are refused */
    double hot_share;      /* if not 0, a recording gives the loops that cover this much of it */
    GHashTable *hot_loops; /* then gains a HotLoop for each, by its kernel's name */
    bool only_lists;       /* they will not run, so what the model lacks does not matter */
} LoadOptions;

/* Returns at least one Kernel, in an array that frees them. `paths` ends with NULL.
 * Appends to `warnings`, which takes strings from g_malloc, the target's own warnings included. */
GPtrArray *load_kernels(Target *target, const char *const *paths, const LoadOptions *options,
                        GPtrArray *warnings, GError **error);

/* The same for text in memory; `path` only names the kernels and the messages. */
GPtrArray *load_kernels_from_text(Target *target, const char *path, const char *text, size_t length,
                                  const LoadOptions *options, GPtrArray *warnings, GError **error);

/* Lowers a Kernel.text and its Kernel.layout again, for the same CPU, to the kernel that they came
 * from. If `layout` is NULL, lengths and symbols are guessed, and a last branch makes a loop. */
Kernel *restore_kernel(Target *target, const char *name, const char *text, const char *layout,
                       GError **error);

/* Each makes one unnamed kernel of all the instructions, and fails if the model lacks any. */
Kernel *lower_whole_listing(const Listing *listing, GError **error);
Kernel *lower_machine_code(Target *target, const char *path, int line, const GByteArray *code,
                           GError **error);

/* As target_open, but the triple defaults to that of the first object file among the paths. */
Target *target_for_files(TargetOptions options, const char *const *paths, GError **error);

G_END_DECLS

#endif
