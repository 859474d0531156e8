/* One attempt to time code in a child process. */
#ifndef MCA_SWEEP_MEASURE_TRIAL_H
#define MCA_SWEEP_MEASURE_TRIAL_H

#include "measure/harness.h"

enum { CHUNK_SIZE = 1 << 16, MAX_CHUNKS = 48 };

typedef struct {
    const HostCode *code;
    Looping looping;
    TimeSource counter;
    double time_limit; /* CPU seconds */
    int most_frames;
    int copies[2]; /* in the short run and in the long one */
    uint64_t registers[GENERAL_REGISTERS];
    uintptr_t chunks[MAX_CHUNKS]; /* of scratch memory */
    int chunk_count;
    uint64_t filling; /* of every word in them */
} Trial;

typedef enum {
    TRIAL_EXITED, /* by the code's own doing */
    TRIAL_TIMED,
    TRIAL_SIGNALLED,
    TRIAL_NO_MEMORY,
    TRIAL_NO_SANDBOX,
    TRIAL_NO_PROCESS
} TrialEnd;

typedef struct {
    TrialEnd end;
    int signal;
    bool unmapped; /* the signal came from an address with no memory: */
    uintptr_t address;
    TimeSource counter;
    Estimate estimate; /* of one copy */
    double seconds;    /* of CPU time */
} TrialReport;

TrialReport run_trial(const Trial *trial);

#endif
