#include "front_end.h"

extern "C" {
#include "model/mechanisms.h"
}

namespace plain
{

FrontEnd::FrontEnd(const Machine &machine, const Kernel &kernel, const Parts &parts, int iterations)
    : on(machine.mechanisms), queue_size(machine.sizes[SIZE_UOP_QUEUE]),
      throughput(machine.sizes[SIZE_DECODER_THROUGHPUT])
{
    int loop_uops = 0;
    for (int i = 0; i < kernel.count; i++)
        loop_uops += std::min<int64_t>(parts.decodings[i].decoded_uops, on.decoder_uops);
    is_cached = kernel.is_loop && loop_uops <= on.uop_cache_size;
    if (!queue_size && limits_front_end(&on))
        queue_size = std::max(64, 4 * machine.sizes[SIZE_DISPATCH_WIDTH]);

    int64_t address = 0;
    for (int n = 0; n < iterations * kernel.count; n++) {
        int index = n % kernel.count;
        const Encoding &encoding = kernel.instructions[index].encoding;
        Operation operation = kernel.instructions[index].operation;
        bool is_taken = (kernel.is_loop && index == kernel.count - 1) ||
                        operation == OPERATION_JUMP || operation == OPERATION_CALL ||
                        operation == OPERATION_RETURN;
        code.push_back({(address + encoding.prefix_bytes) / on.fetch_bytes,
                        (address + encoding.bytes - 1) / on.fetch_bytes,
                        encoding.prefix_changes_length, is_taken,
                        parts.decodings[index].decoded_uops,
                        std::min(parts.decodings[index].queued_uops, queue_size),
                        encoding.resembles_complex, parts.decodings[index].avoids_last_decoder});
        address += encoding.bytes;
        if (is_taken && on.fetch_bytes != UNLIMITED)
            address = (code.back().last_block + 1) * on.fetch_bytes;
    }
    int64_t spare_bytes = 0;
    for (int i = 0; i < kernel.count; i++)
        spare_bytes +=
            code[i].is_taken * int64_t(on.fetch_bytes) - kernel.instructions[i].encoding.bytes;
    outgrows_blocks = spare_bytes < 0;
}

FrontEndLimit FrontEnd::predecode(int64_t now)
{
    if (now < predecoder_resumes)
        return BOUND_BY_LENGTH_PREFIX_PENALTY;
    predecoder_resumes = now + 1;
    for (int passed = 0; predecoded < int64_t(code.size()); passed++) {
        const Fetched &next = code[predecoded];
        if (passed == on.predecode_width && next.opcode_block <= block)
            return BOUND_BY_PREDECODE_WIDTH;
        if (next.last_block > block) {
            block++;
            return BOUND_BY_FETCH_BYTES;
        }
        if (predecoded - delivered == queue_size)
            return BOUND_BY_UOP_QUEUE;
        predecoded++;
        if (next.changes_length)
            predecoder_resumes += on.length_prefix_penalty;
        if (next.is_taken && on.fetch_bytes != UNLIMITED) {
            block++;
            return BOUND_BY_FETCH_BYTES;
        }
    }
    return NO_LIMIT;
}

FrontEndLimit FrontEnd::decoder_limit(const Fetched &next, const Spent &spent) const
{
    if (next.decoded_uops == 0)
        return NO_LIMIT;
    if (is_cached)
        return spent.uops >= on.uop_cache_width ? BOUND_BY_UOP_CACHE_WIDTH : NO_LIMIT;
    if (spent.decoders == on.decode_width)
        return BOUND_BY_DECODE_WIDTH;
    if (next.avoids_last_decoder && on.decode_width > 1 && spent.decoders == on.decode_width - 1)
        return BOUND_BY_DECODE_WIDTH;
    if ((next.decoded_uops > 1 || next.resembles_complex) && spent.decoders >= on.complex_decoders)
        return BOUND_BY_COMPLEX_DECODERS;
    if (spent.decoders > 0 && spent.uops + next.decoded_uops > on.decoder_uops)
        return BOUND_BY_DECODER_UOPS;
    return NO_LIMIT;
}

// `supply` is to blame if the instruction queue runs empty.
FrontEndLimit FrontEnd::deliver(int64_t now, int64_t first_undispatched, FrontEndLimit supply)
{
    if (now < decoders_resume)
        return BOUND_BY_MICROCODE_PENALTY;
    Spent spent;
    spent.uops = int(cache_debt);
    cache_debt = std::max<int64_t>(cache_debt - on.uop_cache_width, 0);
    int queued = 0;
    for (int64_t n = first_undispatched; n < delivered; n++)
        queued += code[n].queued_uops;
    while (delivered < int64_t(code.size())) {
        const Fetched &next = code[delivered];
        if (queued + next.queued_uops > queue_size)
            return BOUND_BY_UOP_QUEUE;
        if (spent.taken_branches == on.taken_branches)
            return !is_cached && delivered == predecoded && outgrows_blocks
                       ? supply
                       : BOUND_BY_TAKEN_BRANCHES;
        if (spent.instructions == throughput)
            return BOUND_BY_DECODER_THROUGHPUT;
        if (FrontEndLimit limit = decoder_limit(next, spent); limit != NO_LIMIT)
            return limit;
        if (!is_cached && delivered == predecoded)
            return supply;
        delivered++;
        queued += next.queued_uops;
        spent.instructions++;
        spent.taken_branches += next.is_taken;
        spent.decoders += next.decoded_uops > 0;
        spent.uops += next.decoded_uops;
        if (next.decoded_uops > on.decoder_uops) {
            int cycles = (next.decoded_uops + on.decoder_uops - 1) / on.decoder_uops;
            decoders_resume = now + cycles + on.microcode_penalty;
            return BOUND_BY_MICROCODE_PENALTY;
        }
        if (is_cached)
            cache_debt = std::max<int64_t>(spent.uops - on.uop_cache_width, 0);
    }
    return NO_LIMIT;
}

FrontEndLimit FrontEnd::run_cycle(int64_t now, int64_t first_undispatched)
{
    if (!queue_size) {
        delivered = int64_t(code.size());
        return NO_LIMIT;
    }
    return deliver(now, first_undispatched, is_cached ? NO_LIMIT : predecode(now));
}

} // namespace plain
