/* The names that a function, a label or a kernel answers to. Each function here adds to a search
 * the words of a selection that match any of them. */
#ifndef MCA_SWEEP_KERNEL_NAME_SEARCH_H
#define MCA_SWEEP_KERNEL_NAME_SEARCH_H

#include "kernel/selection.h"
#include "support/patterns.h"

typedef struct {
    const GPtrArray *words; /* by the ids of the patterns */
    Patterns *patterns;
    Patterns *lower_patterns; /* the same in lower case, for Fortran */
    bool excludes;
    GArray *ids; /* of the words that were found; it owns only this */
} NameSearch;

void name_search_clear(NameSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NameSearch, name_search_clear)

void match_name(NameSearch *search, const char *name);

/* For the names that no wildcard stands for. It frees the name. */
void match_exactly(NameSearch *search, char *name);

/* "Scramble" for Go's "main.Scramble", and "Hashing::bytes" for Java's "org.x.Hashing::bytes". */
void match_scopes(NameSearch *search, const char *name);

void match_symbol(NameSearch *search, const char *stem, const Symbol *symbol);

/* Nothing may show that "relax_" is from Fortran. It answers to "relax" if no other has that name.
 */
void match_underscored(NameSearch *search, const Source *source, const char *function);

void match_fragment(NameSearch *search, const Source *source, const Fragment *fragment,
                    const Symbol *symbols, const KernelNames *names);

#endif
