/* Joins pieces into a results file. */
#ifndef MCA_SWEEP_STORE_WRITER_H
#define MCA_SWEEP_STORE_WRITER_H

#include <stdatomic.h>

#include "store/part.h"

typedef struct {
    int cause;               /* an errno, EINTR if it was stopped, or 0 for a damaged piece */
    const Piece *unreadable; /* or NULL if writing failed */
} WriteFailure;

/* The pieces must cover every lane; they may overlap, and are sorted here. Adds a warning to the
 * file for each lane that has a stuck or invalid row. Gives up once `*stop` is set. */
bool write_results(const char *path, const Layout *layout, GArray *pieces, int threads,
                   const atomic_int *stop, WriteFailure *failure);

#endif
