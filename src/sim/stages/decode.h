/* Decode: filling the micro-op queue from the decoders, the microcode or the micro-op cache.
 * What enters the queue can dispatch in the same cycle. */
#ifndef MCA_SWEEP_SIM_STAGES_DECODE_H
#define MCA_SWEEP_SIM_STAGES_DECODE_H

#include "sim/stages/fetch.h"

/* What has entered the queue in this cycle. */
typedef struct {
    int64_t instructions;
    int64_t decoders;
    int64_t uops;
    int64_t taken_branches;
} DecodeGroup;

/* An instruction that is larger than the queue fills it. */
HOT int64_t uop_queue_charge(const Simulator *simulator, int64_t uops)
{
    return smaller(uops, simulator->uop_queue_size);
}

/* Only the first decoders take an instruction of several micro-ops. A fused branch needs none. */
HOT FrontEndLimit decoder_limit(const Mechanisms *limits, const DecodeGroup *so_far,
                                const Fetch *next)
{
    const int64_t uops = next->decoded_uops;
    if (!uops)
        return NO_LIMIT;
    if (so_far->decoders && so_far->decoders + next->avoids_last_decoder >= limits->decode_width)
        return BOUND_BY_DECODE_WIDTH;
    if (next->needs_complex_decoder && so_far->decoders >= limits->complex_decoders)
        return BOUND_BY_COMPLEX_DECODERS;
    return so_far->uops && so_far->uops + uops > limits->decoder_uops ? BOUND_BY_DECODER_UOPS
                                                                      : NO_LIMIT;
}

HOT FrontEndLimit limit_on(const Simulator *simulator, const Fetch *next, const DecodeGroup *so_far,
                           bool from_cache, FrontEndLimit fetch_limit, Features features)
{
    const Mechanisms *limits = &simulator->plan.machine->mechanisms;
    const FrontEnd *front = &simulator->state.front_end;
    if (front->fetched == simulator->total ||
        front->uop_queue_used + uop_queue_charge(simulator, next->queued_uops) >
            simulator->uop_queue_size)
        return BOUND_BY_UOP_QUEUE;
    if (features.replays && RARELY(next->gates))
        return limit_of_gates(next->gates);
    if (features.replays && RARELY(next->is_in_uop_cache != from_cache))
        return from_cache ? BOUND_BY_UOP_CACHE_WIDTH : BOUND_BY_DECODE_WIDTH;
    if (so_far->taken_branches == limits->taken_branches)
        return !from_cache && !front->predecoded && simulator->source.has_more_blocks_than_jumps
                   ? fetch_limit
                   : BOUND_BY_TAKEN_BRANCHES;
    if (so_far->instructions == simulator->sizes[SIZE_DECODER_THROUGHPUT])
        return BOUND_BY_DECODER_THROUGHPUT;
    if (from_cache)
        return next->decoded_uops && so_far->uops >= limits->uop_cache_width
                   ? BOUND_BY_UOP_CACHE_WIDTH
                   : NO_LIMIT;
    const FrontEndLimit limit = decoder_limit(limits, so_far, next);
    return limit == NO_LIMIT && !front->predecoded ? fetch_limit : limit;
}

/* An instruction with more micro-ops than the decoders give in a cycle comes from microcode, at
 * that same rate, and the switch costs a penalty. It enters the queue at once, and the front end
 * stands still for the rest of that time. The micro-op cache may begin an instruction with any
 * width that is left, and takes the excess from the next cycle. */
HOT FrontEndStep decode(Simulator *simulator, bool from_cache, FrontEndLimit fetch_limit,
                        Features features)
{
    const Mechanisms *limits = &simulator->plan.machine->mechanisms;
    FrontEnd *front = &simulator->state.front_end;
    if (RARELY(front->decode_wait)) {
        front->decode_wait--;
        return (FrontEndStep){BOUND_BY_MICROCODE_PENALTY, true};
    }
    DecodeGroup so_far = {.uops = front->owed_uops};
    for (;;) {
        const Fetch *next = front->to_decode;
        const FrontEndLimit limit =
            limit_on(simulator, next, &so_far, from_cache, fetch_limit, features);
        if (limit != NO_LIMIT) {
            front->owed_uops = from_cache ? larger(so_far.uops - limits->uop_cache_width, 0) : 0;
            return (FrontEndStep){limit, so_far.instructions || so_far.uops};
        }
        front->to_decode = next->next;
        front->predecoded -= !from_cache;
        front->uop_queue_used += uop_queue_charge(simulator, next->queued_uops);
        front->fetched += next->instances;
        if (RARELY(next->decoded_uops > limits->decoder_uops)) {
            front->decode_wait =
                limits->microcode_penalty + (next->decoded_uops - 1) / limits->decoder_uops;
            front->owed_uops = 0;
            return (FrontEndStep){BOUND_BY_MICROCODE_PENALTY, true};
        }
        so_far.instructions++;
        so_far.decoders += next->decoded_uops != 0;
        so_far.uops += next->decoded_uops;
        so_far.taken_branches += next->is_taken_branch;
    }
}

/* In a cycle, instructions come either from the micro-op cache or from the decoders. */
HOT FrontEndStep run_front_end(Simulator *simulator, Features features)
{
    FrontEnd *front = &simulator->state.front_end;
    if (features.replays && RARELY(is_stopped(simulator)) && !pass_gates(simulator))
        return (FrontEndStep){(FrontEndLimit)front->stopped_by, false};
    if (!front->to_decode->is_in_uop_cache) {
        const FrontEndStep fetched = fetch(simulator, features);
        const FrontEndStep decoded = decode(simulator, false, fetched.limit, features);
        return (FrontEndStep){decoded.limit, fetched.moved || decoded.moved};
    }
    const FrontEndStep delivered = decode(simulator, true, NO_LIMIT, features);
    if (features.replays && RARELY(!front->to_decode->is_in_uop_cache)) {
        front->to_predecode = front->to_decode;
        front->block_offset =
            front->to_decode->address % simulator->plan.machine->mechanisms.fetch_bytes;
    }
    return delivered;
}

#endif
