/* What the tests of replays need from those headers of the product that only C can read. */
#ifndef MCA_SWEEP_TESTS_PRODUCT_H
#define MCA_SWEEP_TESTS_PRODUCT_H

#include <glib.h>

G_BEGIN_DECLS

#include "model/kernel.h"
#include "sim/simulator.h"

/* TAGE and the tables of indirect branches, which the plain simulator borrows. */
typedef struct Guesser Guesser;

Guesser *guesser_new(int64_t predictor_size);
void guesser_free(Guesser *guesser);

/* Every branch must be told. The answer for a return means nothing. */
bool guesser_is_right(Guesser *guesser, const Instruction *branch, uint64_t address, uint64_t next,
                      uint64_t target);

typedef struct {
    int64_t trip;
    int instruction;
    AccessKind kind;
    uint64_t address;
    int bytes;
} TripAccess;

/* Those that a loop makes in its footprint, from trip -`warm` up to `iterations`. */
GArray *accesses_in_footprint(const Kernel *kernel, const Mechanisms *mechanisms, int warm,
                              int iterations);

/* What a simulator has loaded, and a loop's accesses. */
typedef struct {
    Simulator *simulator;
    const Machine *machine;
    const Kernel *stock;
    const GArray *accesses; /* NULL for a recording */
    bool is_large;          /* which takes the general build */
} Replayed;

/* Runs all of it as one stretch, and fills in the cycle in which each instruction retires. */
Outcome replay_as_one_stretch(const Replayed *replayed, const int32_t *sizes,
                              const RunOptions *options, int64_t *retire_cycles);

/* Runs it as a sweep does. */
Outcome replay_as_swept(const Replayed *replayed, const int32_t *sizes, const RunOptions *options);

bool ran_in_fast_build(const Simulator *simulator);

G_END_DECLS

#endif
