/* What is known against the figures of a kernel. To add a kind, give it a name in doubt.c and a row
 * in docs/answers.md, and call doubts_add where it is found: the reports need no change. */
#ifndef MCA_SWEEP_MODEL_DOUBT_H
#define MCA_SWEEP_MODEL_DOUBT_H

#include <glib.h>

typedef enum {
    DOUBT_BORROWED_MODEL, /* it holds for every kernel alike */
    DOUBT_CALL,
    DOUBT_PLACEHOLDER,
    DOUBT_PATH,
    DOUBT_MEMORY,
    DOUBT_GATHER,
    DOUBT_ATOMIC,
    DOUBT_REPEAT,
    DOUBT_EXTENSION,
    DOUBT_VECTOR_STATE,
    DOUBT_UNSTEADY,
    DOUBT_RANGE, /* of a knee, and not of a kernel */
    DOUBT_WORK,  /* of a comparison */
    DOUBT_KINDS
} DoubtKind;

/* As results files and reports spell them. */
extern const char *const DOUBT_NAMES[DOUBT_KINDS];

enum { NO_INSTRUCTION = -1 };

typedef struct {
    DoubtKind kind;
    int instruction;  /* the index of the one at fault, or NO_INSTRUCTION */
    const char *text; /* a short sentence without a full stop; interned */
} Doubt;

/* Appends to an array of Doubt, which is made if it is NULL. */
void doubts_add(GArray **doubts, DoubtKind kind, int instruction, const char *text);

#endif
