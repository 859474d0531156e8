/* What an instruction does with data: on how many numbers, of what size, and with what arithmetic.
 * A lane counts even where a mask may switch it off. */
#ifndef MCA_SWEEP_KERNEL_WORK_LANES_H
#define MCA_SWEEP_KERNEL_WORK_LANES_H

#include "model/kernel.h"

/* Floating-point operations. A fused multiply-add is one of each. */
typedef struct {
    double additions; /* subtractions included */
    double subtractions;
    double multiplications;
    double divisions; /* and square roots */
} Arithmetic;

typedef struct {
    int count;        /* of the lanes that it computes; 0 if it is not known to compute any */
    int source_bytes; /* of a lane; 0 if compilers use the instruction for any type */
    int result_bytes;
    bool is_bitwise; /* its result has the type of its sources */
    bool broadcasts; /* one number of its last source, or from memory, goes to every lane */
    Arithmetic per_lane;

    int accessed_bytes;   /* where its MemoryOperand does not tell; else 0 */
    int accessed_element; /* the bytes of one element in memory, if the instruction tells */

    bool hides_flops;
    bool hides_bytes;
} Lanes;

enum { PREDICATES = 16 };

typedef struct {
    const Machine *machine;
    int vector_bytes; /* of a scalable register */

    /* By SVE predicate, the most lanes that can be active; 0 if that is unknown. */
    int active_lanes[PREDICATES];

    /* RISC-V's state, which its instructions change as they are read; 0 while it is unknown. */
    int length;
    int element_bytes;
} LaneContext;

typedef Lanes LaneReader(const Instruction *instruction, LaneContext *context);
LaneReader x86_lanes, aarch64_lanes, riscv_lanes;

/* Takes the words of a vsetvli or of LLVM-MCA comments, such as "e32, m2", in either case. */
void set_riscv_type(LaneContext *context, const char *words);

/* The length of the first of the blank-separated `starts` that the name begins with, or 0. */
size_t start_among(const char *name, const char *starts);

/* Operations by the beginnings of their names. A table ends with a row of zeros. */
typedef struct {
    const char *starts;
    Arithmetic per_lane;
} ArithmeticRow;

/* Fills `per_lane` from the first row that fits, and returns the length of its match, or 0. */
size_t find_arithmetic(const ArithmeticRow *table, const char *name, Arithmetic *per_lane);

#endif
