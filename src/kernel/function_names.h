/* From the linker's names for functions to those of the source. */
#ifndef MCA_SWEEP_KERNEL_FUNCTION_NAMES_H
#define MCA_SWEEP_KERNEL_FUNCTION_NAMES_H

#include "kernel/source.h"

typedef enum {
    NAME_SHORT,   /* ns::dot<float>, heat::relax */
    NAME_FORTRAN, /* the same in code from Fortran, where relax_ is relax */
    NAME_FULL,    /* with what tells overloads apart: parameters, or Rust's hash */
} NameStyle;

/* A copy of the symbol if it is readable as it is. A suffix such as ._omp_fn.0 stays. */
char *readable_name(const char *symbol, NameStyle style);

/* Cuts off what marks a compiler's copy of a function, or a part that it outlined. */
void drop_copy_suffix(GString *name);

/* Respells the names of one source's fragments, and tells each its function in the source. */
void name_fragments(const Source *source, GPtrArray *fragments);

#endif
