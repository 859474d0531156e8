/* A recording as a kernel. The kernel holds each distinct instruction once, and this says which of
 * them the recorded code is made of. */
#ifndef MCA_SWEEP_MODEL_PROGRAM_H
#define MCA_SWEEP_MODEL_PROGRAM_H

#include "model/kernel.h"
#include "trace/recording.h"

/* A site is one instruction of one block. */
struct Program {
    Recording *recording;
    uint32_t *first_sites;  /* by block, with one more for the end */
    uint32_t *instructions; /* by site: the index in the kernel */
    int64_t *runs;          /* by instruction of the kernel */
    int64_t executed;       /* their sum, in which each step of a `rep` counts once */
    int64_t windows;        /* how many are simulated in detail, WINDOWS_AUTO or WINDOWS_ALL */

    /* What simulations of it keep for each other: see replay/placement.h and program_run.c. */
    GMutex lock;
    GCond surveyed;
    struct Survey *survey; /* while it lasts */
    GArray *placements;
    void *shared;
    GDestroyNotify free_shared;
};

/* Takes the recording. The arrays are left to be filled. */
Program *program_new(Recording *recording);
Program *program_acquire(Program *program);
void program_release(Program *program);

#endif
