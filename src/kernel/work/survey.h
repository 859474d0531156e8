/* Runs the way into a loop and a few of its iterations on unknowns, and notes what they do. */
#ifndef MCA_SWEEP_KERNEL_WORK_SURVEY_H
#define MCA_SWEEP_KERNEL_WORK_SURVEY_H

#include "kernel/work/lanes.h"
#include "kernel/work/linear.h"

typedef enum { MOTION_NONE, MOTION_EVEN, MOTION_OTHER } Motion;

/* How a value changes from one iteration to the next. */
typedef struct {
    Motion motion;
    int64_t step;    /* of MOTION_EVEN, without its sign */
    uint64_t family; /* as in linear.h */
    int64_t constant;
} Course;

/* A load or a store. Each half of a pair is one. */
typedef struct {
    const Instruction *instruction;
    const MemoryOperand *operand;
    bool stores;
    bool is_broadcast; /* each of its numbers meets every lane of a vector */
    int bytes;
    int element_bytes; /* by the instruction, or by those that use or make its data; 0 if unknown */
    Course address;
    uint64_t roots; /* of that address, as in linear.h */
} DataAccess;

/* The difference of the two values that decide a conditional branch. */
typedef struct {
    Linear value;
    Course course;
} BranchTest;

typedef struct {
    GArray *accesses; /* of DataAccess */
    GArray *tests;    /* of BranchTest */
    Arithmetic arithmetic;
    int flop_bytes;      /* as in Workload */
    int most_flop_lanes; /* in one instruction */
    bool has_vectors;
    bool hides_flops;
    bool hides_bytes;
} Survey;

typedef struct {
    const Kernel *code; /* the instructions that lead to the loop, or NULL */
    bool is_whole;      /* they start where the function does */
    int entry;          /* the index of the loop's instruction that they lead to */
} Approach;

Survey survey_loop(const Kernel *loop, Approach approach, LaneReader *read_lanes,
                   LaneContext context);
void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

#endif
