#include "model/mechanisms.h"

#include <string.h>

/* About what a load loses on Intel's and AMD's cores when it must wait for a store to commit. */
enum { FAILED_FORWARD_PENALTY = 10 };

Mechanisms stock_mechanisms(const Machine *machine)
{
    const int load_latency = machine->basics.load_latency;
    return (Mechanisms){.fetch_bytes = UNLIMITED,
                        .predecode_width = UNLIMITED,
                        .decode_width = UNLIMITED,
                        .complex_decoders = UNLIMITED,
                        .last_decoder_fuses = true,
                        .decoder_uops = UNLIMITED,
                        .uop_cache_width = UNLIMITED,
                        .taken_branches = UNLIMITED,
                        .arithmetic_fusion = true,
                        .store_forward_latency = load_latency,
                        .forward_failure_latency = load_latency + FAILED_FORWARD_PENALTY,
                        /* Until a level is given a size, the rest only stands ready. */
                        .caches = {[CACHE_L1I] = {UNLIMITED, 8, load_latency, UNLIMITED},
                                   [CACHE_L1D] = {UNLIMITED, 8, load_latency, UNLIMITED},
                                   [CACHE_L2] = {0, 8, 14, UNLIMITED},
                                   [CACHE_L3] = {0, 16, 45, UNLIMITED}},
                        .l2_bandwidth = UNLIMITED,
                        .l3_bandwidth = UNLIMITED,
                        .line_size = 64,
                        .memory_latency = 250,
                        .memory_bandwidth = UNLIMITED,
                        .predictor_size = UNLIMITED,
                        .btb_size = UNLIMITED,
                        .mispredict_penalty = 15};
}

bool has_mechanisms(const Machine *machine)
{
    const Mechanisms stock = stock_mechanisms(machine);
    return memcmp(&machine->mechanisms, &stock, sizeof stock) != 0;
}

bool limits_front_end(const Mechanisms *mechanisms)
{
    return mechanisms->fetch_bytes != UNLIMITED || mechanisms->predecode_width != UNLIMITED ||
           mechanisms->length_prefix_penalty || mechanisms->decode_width != UNLIMITED ||
           mechanisms->complex_decoders != UNLIMITED || mechanisms->decoder_uops != UNLIMITED ||
           mechanisms->uop_cache_width != UNLIMITED || mechanisms->taken_branches != UNLIMITED;
}

bool stops_front_end(const Mechanisms *mechanisms)
{
    return mechanisms->caches[CACHE_L1I].size != UNLIMITED ||
           mechanisms->predictor_size != UNLIMITED || mechanisms->btb_size != UNLIMITED;
}

bool recounts_uops(const Machine *machine)
{
    const Mechanisms *on = &machine->mechanisms;
    return !machine->in_order && (on->split_uops || on->micro_fusion || on->macro_fusion ||
                                  on->move_elimination || on->stack_engine || on->partial_merge);
}
