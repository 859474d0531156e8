/* Follows calls and returns, to tell when a chosen function is running or waits for a callee. */
#ifndef MCA_SWEEP_TRACE_CALL_STACK_H
#define MCA_SWEEP_TRACE_CALL_STACK_H

#include "trace/arch.h"
#include "trace/functions.h"

/* What a block does to the stack. */
typedef struct {
    uint64_t address, end;
    const Function *function; /* may be NULL */
    InstructionKind ending;
} BlockFlow;

typedef struct CallStack CallStack;

CallStack *call_stack_new(void);
void call_stack_free(CallStack *stack);

/* Takes each block that runs. Returns whether it is within a call of a chosen function. */
bool call_stack_follow(CallStack *stack, const BlockFlow *block);

#endif
