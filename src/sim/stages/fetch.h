/* Fetch and predecode: finding where the instructions of a block of bytes begin. */
#ifndef MCA_SWEEP_SIM_STAGES_FETCH_H
#define MCA_SWEEP_SIM_STAGES_FETCH_H

#include "sim/builds/build.h"
#include "sim/stages/redirect.h"

/* What a stage of the front end did in a cycle. */
typedef struct {
    FrontEndLimit limit; /* that kept it from doing more */
    bool moved;          /* its state changed */
} FrontEndStep;

/* The predecoder sees one aligned block in a cycle, and an instruction belongs to the block in
 * which it ends. One whose opcode lies in the block before takes up a place there too. A prefix
 * that changes an instruction's length stalls the following cycles. A taken branch ends the block,
 * and in a loop its target is aligned. The instruction queue is as long as the micro-op queue. */
HOT FrontEndStep fetch(Simulator *simulator, Features features)
{
    const Mechanisms *limits = &simulator->plan.machine->mechanisms;
    FrontEnd *front = &simulator->state.front_end;
    if (RARELY(front->predecode_wait)) {
        front->predecode_wait--;
        return (FrontEndStep){BOUND_BY_LENGTH_PREFIX_PENALTY, true};
    }
    for (int marked = 0;; marked++) {
        const Fetch *next = front->to_predecode;
        if (features.replays && (next->gates || next->is_in_uop_cache))
            return (FrontEndStep){BOUND_BY_FETCH_BYTES, marked > 0};
        const bool is_spent = marked == limits->predecode_width;
        if (front->block_offset + next->bytes > limits->fetch_bytes) {
            if (is_spent && front->block_offset + next->prefix_bytes < limits->fetch_bytes)
                return (FrontEndStep){BOUND_BY_PREDECODE_WIDTH, true};
            front->block_offset -= limits->fetch_bytes;
            return (FrontEndStep){BOUND_BY_FETCH_BYTES, true};
        }
        if (is_spent)
            return (FrontEndStep){BOUND_BY_PREDECODE_WIDTH, true};
        if (front->predecoded == simulator->uop_queue_size)
            return (FrontEndStep){BOUND_BY_UOP_QUEUE, marked > 0};

        front->predecoded++;
        front->to_predecode = next->next;
        front->block_offset += next->bytes;
        front->predecode_wait += next->prefix_penalty;
        if (next->is_taken_branch && next->bytes) {
            front->block_offset = features.replays ? next->next->address % limits->fetch_bytes : 0;
            return (FrontEndStep){BOUND_BY_FETCH_BYTES, true};
        }
    }
}

#endif
