/* Which kernels of two builds or studies stand for the same loop of the source, and by what their
 * cycles are divided to compare them. */
#ifndef MCA_SWEEP_REPORT_PAIRING_H
#define MCA_SWEEP_REPORT_PAIRING_H

#include "report/remarks.h"
#include "store/description.h"

enum { SIDE_A, SIDE_B, SIDES };

/* What follows the "@" of a kernel's name, or NULL. */
const char *variant_of_kernel(const char *name);

/* The kernels of one function in one variant. A kernel that is no such loop is alone in its own. */
typedef struct {
    const Description *study;
    char *name;          /* "saxpy:saxpy": theirs, less the loop's number and the variant */
    const char *variant; /* or NULL */
    GArray *kernels;     /* of int: the main loops in the source's order, or else all there are */
    int side_loops;      /* the remainder and fallback loops that this leaves out */
} LoopFamily;

/* In the order of the kernels; the array frees them. Unless `by_function`, every kernel is alone,
 * under its own name less the variant. */
GPtrArray *loop_families(const Description *study, bool by_function);

/* The kernel's function, or NULL. */
const char *function_of_kernel(const Description *study, int kernel);

/* That of its loops, or NULL if it is no family of loops. */
const char *function_of_family(const LoopFamily *family);

/* Whether it is a remainder or a fallback. */
bool is_side_loop(const Description *study, int kernel);

/* For each kernel of `a`, the index in its study of its partner in `b`, or NOWHERE. For g_free. */
int *pair_loops(const LoopFamily *a, const LoopFamily *b);

/* How many of the source's loops the family stands for. */
int source_loop_count(const LoopFamily *family);

/* What the user gave as the work of an iteration, else its elements, else NaN. */
double work_of_kernel(const Description *study, int kernel);

typedef struct {
    const Description *study;
    int kernel;
} Rival;

/* Fills in what each side's cycles per iteration are to be divided by. Returns false if an
 * iteration had to count as one unit. Adds what speaks against the comparison to `doubts`, in
 * sentences that begin with `name`. */
bool weigh_rivals(const Rival rivals[SIDES], const char *name, double work[SIDES],
                  Remarks **doubts);

#endif
