/* Fills the rows of a piece for one thread, by simulating or by reuse. */
#ifndef MCA_SWEEP_SWEEP_FILLER_H
#define MCA_SWEEP_SWEEP_FILLER_H

#include "store/piece.h"
#include "sweep/sweep.h"

typedef enum { ROW_SIMULATED, ROW_EXTRAPOLATED, ROW_REUSED, ROW_STOPPED, ROW_FAILED } RowSource;

typedef struct Filler Filler;

/* Rows are kept for reuse until that takes `memory` bytes. `stop` is as in RunOptions. */
Filler *filler_new(const Sweep *sweep, const Layout *layout, bool shortcuts, size_t memory,
                   const atomic_int *stop);
void filler_free(Filler *filler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filler, filler_free)

/* Whether this is the row that the piece in hand takes next. */
bool filler_continues(const Filler *filler, int lane, int64_t row);

/* Starts a piece. Any piece in hand must have been taken. */
void filler_start(Filler *filler, int lane, int64_t row);

/* Adds the next row, unless stopped. ROW_FAILED, with an error, is for what ends the whole run. */
RowSource filler_add(Filler *filler, GError **error);

/* Gives the rows so far, if there are any, and goes on with a new piece after them. */
bool filler_take(Filler *filler, Piece *piece);

#endif
