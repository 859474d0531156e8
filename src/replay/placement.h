/* Where a program's windows lie. That follows from the recording alone, so it is the same at every
 * point and on every CPU. */
#ifndef MCA_SWEEP_REPLAY_PLACEMENT_H
#define MCA_SWEEP_REPLAY_PLACEMENT_H

#include "model/program.h"
#include "sim/simulator.h"

/* Lengths in instructions. A part of a window ends with the block in which it reaches its length.
 */
enum {
    WINDOW_LEAD_IN = 1000,
    WINDOW_MEASURED = 4000,
    WINDOW_TAIL = 500,
    WHOLE_WINDOW = 1 << 20 /* where every instruction is simulated, and nothing overlaps */
};

typedef struct {
    int64_t position;
    double share; /* in proportion to how much of the run it stands for */
} WindowPlace;

/* About how many windows stand for the program, or 0 if they would be so many that all is run. */
int64_t sampled_windows(const Program *program);

/* For a program that is sampled. The first calls read the whole recording between them. Returns an
 * array of WindowPlace that the program owns, or NULL with a failure. */
const GArray *place_windows(Program *program, const StopFlag *stop, Failure *failure);

#endif
