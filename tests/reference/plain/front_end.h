// The predecoder, the decoders and the micro-op cache, which fill the micro-op queue.
#ifndef MCA_SWEEP_TESTS_PLAIN_FRONT_END_H
#define MCA_SWEEP_TESTS_PLAIN_FRONT_END_H

#include "op.h"

namespace plain
{

// Instructions are known by their sequence numbers, so each queue is a range of those.
class FrontEnd
{
  public:
    FrontEnd(const Machine &machine, const Kernel &kernel, const Parts &parts, const Run &run,
             Traffic &traffic);

    // Returns what kept it from delivering more. `resolved` is when the last instruction that it
    // delivered completes, or NEVER.
    FrontEndLimit run_cycle(int64_t now, int64_t first_undispatched, int64_t resolved);

    bool awaits_branch() const
    {
        return !is_done() && !code[delivered].stops.empty() &&
               code[delivered].stops.front() == AWAITING_BRANCH;
    }

    int64_t last_delivered() const
    {
        return delivered - 1;
    }

    bool has_delivered(int64_t instruction) const
    {
        return instruction < delivered;
    }

  private:
    struct Fetched {
        int64_t first_block;
        int64_t opcode_block;
        int64_t last_block;
        bool changes_length;
        bool is_taken;
        int decoded_uops;
        int queued_uops;
        bool resembles_complex;
        bool avoids_last_decoder;
        bool is_cached;
        std::list<FrontEndLimit> stops; // that are still to be sat out before it
    };

    // What has been delivered in this cycle.
    struct Spent {
        int instructions = 0;
        int decoders = 0;
        int uops = 0;
        int taken_branches = 0;
    };

    bool is_done() const
    {
        return delivered == int64_t(code.size());
    }

    int64_t fetch_lines(int64_t now);
    bool sits_out_stops(int64_t now, int64_t resolved);
    FrontEndLimit predecode();
    FrontEndLimit decoder_limit(const Fetched &next, const Spent &spent) const;
    FrontEndLimit deliver(int64_t first_undispatched, FrontEndLimit supply);

    const Mechanisms &on;
    const Run &run;
    Traffic &traffic;
    std::vector<Fetched> code;
    int queue_size;
    int throughput;
    bool outgrows_blocks; // it has more bytes than one fetched block for each taken branch

    int64_t block = 0;
    int64_t predecoded = 0;
    int64_t delivered = 0;
    bool is_cached = false; // where this cycle's instructions come from
    int64_t resumes = 0;
    FrontEndLimit stopped_by = NO_LIMIT;
    int64_t predecoder_pause =
        0; // cycles, which count only while the front end runs, as do the next
    int64_t decoder_pause = 0;
    int64_t cache_debt = 0; // micro-ops of the last instruction that its own cycle could not hold
};

} // namespace plain

#endif
