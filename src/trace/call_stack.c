#include "trace/call_stack.h"

/* Code that calls and never returns must not take ever more memory or time. */
enum { MOST_FRAMES = 1 << 20, FRAMES_SEARCHED = 1 << 12 };

typedef struct {
    uint64_t return_address;
    const Function *caller;
    bool within; /* as it was at the call */
} Frame;

struct CallStack {
    BlockFlow previous;
    bool within;
    uint64_t depth;
    uint64_t forgotten; /* frames below this depth are overwritten */
    Frame frames[MOST_FRAMES];
};

CallStack *call_stack_new(void)
{
    return g_new0(CallStack, 1);
}

void call_stack_free(CallStack *stack)
{
    g_free(stack);
}

/* Goes back to the latest frame that returns to the block, or else that is of its function. */
static bool unwind(CallStack *stack, const BlockFlow *block, bool exactly)
{
    uint64_t count = MIN(stack->depth - stack->forgotten, FRAMES_SEARCHED);
    for (uint64_t back = 1; back <= count; back++) {
        const Frame *frame = &stack->frames[(stack->depth - back) % MOST_FRAMES];
        if (exactly ? frame->return_address == block->address : frame->caller == block->function) {
            stack->within = frame->within;
            stack->depth -= back;
            return true;
        }
    }
    return false;
}

/* An exception or longjmp lands in the middle of another function. */
static bool lands_midway(const BlockFlow *from, const BlockFlow *to)
{
    return to->function && to->function != from->function &&
           to->address != to->function->symbol.address;
}

bool call_stack_follow(CallStack *stack, const BlockFlow *block)
{
    const BlockFlow *previous = &stack->previous;
    if (previous->ending == INSTRUCTION_CALL) {
        stack->frames[stack->depth++ % MOST_FRAMES] =
            (Frame){previous->end, previous->function, stack->within};
        stack->forgotten += stack->depth - stack->forgotten > MOST_FRAMES;
    } else if (previous->ending == INSTRUCTION_RETURN) {
        if (!unwind(stack, block, true) && lands_midway(previous, block))
            unwind(stack, block, false);
    } else if (previous->ending == INSTRUCTION_INDIRECT_JUMP && lands_midway(previous, block)) {
        unwind(stack, block, false);
    }
    stack->previous = *block;
    stack->within |= block->function && block->function->chosen;
    return stack->within;
}
