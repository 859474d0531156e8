/* The kinds of work by which a machine's ports are described. One instruction stands for each. */
#ifndef MCA_SWEEP_MODEL_WORK_KIND_H
#define MCA_SWEEP_MODEL_WORK_KIND_H

typedef enum {
    WORK_ADD,
    WORK_SHIFT,
    WORK_MULTIPLY,
    WORK_DIVIDE,
    WORK_BRANCH,
    WORK_LOAD,
    WORK_STORE,
    WORK_FP_ADD,
    WORK_FP_MULTIPLY,
    WORK_FMA,
    WORK_FP_DIVIDE,
    WORK_VECTOR_FP, /* where vectors have ports of their own */
    WORK_VECTOR_ADD,
    WORK_SHUFFLE,
    WORK_KINDS
} WorkKind;

#endif
