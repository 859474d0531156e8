#include "front_end.h"

extern "C" {
#include "model/mechanisms.h"
}

namespace plain
{

namespace
{

constexpr int CYCLES_TO_RESOLVE = 2;
constexpr int64_t INSTRUCTIONS_FETCHED_AHEAD = 64;

// Blocks begin afresh at each multiple of this, which matters only if their size does not divide
// it.
constexpr uint64_t ALIGNMENT = 256;

std::list<FrontEndLimit> stops_before(const Execution &execution)
{
    std::list<FrontEndLimit> stops;
    if (execution.follows_mispredict)
        stops.push_back(AWAITING_BRANCH);
    if (execution.follows_unknown_target)
        stops.push_back(BOUND_BY_BTB_SIZE);
    if (std::any_of(execution.needs.begin(), execution.needs.end(),
                    [](const Need &need) { return need.kind == ACCESS_FETCH; }))
        stops.push_back(BOUND_BY_L1I_SIZE);
    return stops;
}

} // namespace

FrontEnd::FrontEnd(const Machine &machine, const Kernel &kernel, const Parts &parts, const Run &run,
                   Traffic &traffic)
    : on(machine.mechanisms), run(run), traffic(traffic), queue_size(machine.sizes[SIZE_UOP_QUEUE]),
      throughput(machine.sizes[SIZE_DECODER_THROUGHPUT])
{
    int loop_uops = 0;
    for (int i = 0; i < kernel.count; i++)
        loop_uops += std::min<int64_t>(parts.decodings[i].decoded_uops, on.decoder_uops);
    bool loop_is_cached = kernel.is_loop && loop_uops <= on.uop_cache_size;
    if (!queue_size && (limits_front_end(&on) || (kernel.program && stops_front_end(&on))))
        queue_size = std::max(64, 4 * machine.sizes[SIZE_DISPATCH_WIDTH]);

    // The code is laid out in the order in which it runs, with a new block after each jump.
    int64_t address = 0;
    for (const Execution &execution : run.executions) {
        const Encoding &encoding = kernel.instructions[execution.index].encoding;
        const Decoding &decoding = parts.decodings[execution.index];
        if (!code.empty() && (code.back().is_taken || code.back().is_cached) &&
            on.fetch_bytes != UNLIMITED)
            address = (code.back().last_block + 1) * on.fetch_bytes +
                      int64_t(execution.address % ALIGNMENT) % on.fetch_bytes;
        code.push_back(
            {address / on.fetch_bytes, (address + encoding.prefix_bytes) / on.fetch_bytes,
             (address + encoding.bytes - 1) / on.fetch_bytes, encoding.prefix_changes_length,
             execution.is_taken, decoding.decoded_uops, std::min(decoding.queued_uops, queue_size),
             encoding.resembles_complex, decoding.avoids_last_decoder,
             loop_is_cached || execution.is_in_uop_cache, stops_before(execution)});
        address += encoding.bytes;
    }
    int64_t spare_bytes = 0;
    for (int i = 0; i < kernel.count && !kernel.program; i++)
        spare_bytes +=
            code[i].is_taken * int64_t(on.fetch_bytes) - kernel.instructions[i].encoding.bytes;
    outgrows_blocks = spare_bytes < 0;
}

// Returns when the next instruction's lines are there.
int64_t FrontEnd::fetch_lines(int64_t now)
{
    int64_t arrival = traffic.send(run.executions[delivered].needs, ACCESS_FETCH, now);
    int64_t end = std::min(delivered + INSTRUCTIONS_FETCHED_AHEAD, int64_t(code.size()));
    for (int64_t n = delivered + 1; n < end; n++) {
        const Execution &later = run.executions[n];
        if (later.follows_mispredict || later.follows_unknown_target)
            break;
        traffic.send(later.needs, ACCESS_FETCH, now);
    }
    return arrival - on.caches[CACHE_L1I].latency;
}

bool FrontEnd::sits_out_stops(int64_t now, int64_t resolved)
{
    for (auto &stops = code[delivered].stops; now >= resumes && !stops.empty(); stops.pop_front()) {
        stopped_by = stops.front();
        if (stopped_by == BOUND_BY_L1I_SIZE)
            resumes = fetch_lines(now);
        else if (stopped_by == BOUND_BY_BTB_SIZE)
            resumes = now + on.mispredict_penalty / 2;
        else if (resolved != NEVER)
            resumes = resolved + std::max<int64_t>(on.mispredict_penalty - CYCLES_TO_RESOLVE, 0);
        else
            return true;
    }
    return now < resumes;
}

FrontEndLimit FrontEnd::predecode()
{
    if (predecoder_pause > 0) {
        predecoder_pause--;
        return BOUND_BY_LENGTH_PREFIX_PENALTY;
    }
    for (int passed = 0; predecoded < int64_t(code.size()); passed++) {
        const Fetched &next = code[predecoded];
        if (next.is_cached || !next.stops.empty())
            return BOUND_BY_FETCH_BYTES;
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
            predecoder_pause += on.length_prefix_penalty;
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
    if (spent.uops > 0 && spent.uops + next.decoded_uops > on.decoder_uops)
        return BOUND_BY_DECODER_UOPS;
    return NO_LIMIT;
}

// `supply` is to blame if the instruction queue runs empty.
FrontEndLimit FrontEnd::deliver(int64_t first_undispatched, FrontEndLimit supply)
{
    if (decoder_pause > 0) {
        decoder_pause--;
        return BOUND_BY_MICROCODE_PENALTY;
    }
    Spent spent;
    spent.uops = int(cache_debt);
    cache_debt = is_cached ? std::max<int64_t>(cache_debt - on.uop_cache_width, 0) : 0;
    int queued = 0;
    for (int64_t n = first_undispatched; n < delivered; n++)
        queued += code[n].queued_uops;
    while (!is_done()) {
        const Fetched &next = code[delivered];
        if (queued + next.queued_uops > queue_size)
            return BOUND_BY_UOP_QUEUE;
        if (!next.stops.empty())
            return next.stops.front();
        if (next.is_cached != is_cached)
            return is_cached ? BOUND_BY_UOP_CACHE_WIDTH : BOUND_BY_DECODE_WIDTH;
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
            decoder_pause = cycles - 1 + on.microcode_penalty;
            return BOUND_BY_MICROCODE_PENALTY;
        }
        if (is_cached)
            cache_debt = std::max<int64_t>(spent.uops - on.uop_cache_width, 0);
    }
    return NO_LIMIT;
}

FrontEndLimit FrontEnd::run_cycle(int64_t now, int64_t first_undispatched, int64_t resolved)
{
    if (!queue_size || is_done()) {
        delivered = int64_t(code.size());
        return NO_LIMIT;
    }
    if (sits_out_stops(now, resolved))
        return stopped_by;
    is_cached = code[delivered].is_cached;
    if (!is_cached && predecoded < delivered) {
        predecoded = delivered;
        block = code[delivered].first_block;
    }
    return deliver(first_undispatched, is_cached ? NO_LIMIT : predecode());
}

} // namespace plain
