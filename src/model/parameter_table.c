#include "model/parameter.h"

enum {
    MAX_UNITS = 32,
    MAX_PORTS = 16,
    MAX_CACHE_BYTES = 1 << 29,
    MAX_WAYS = 64,
    MAX_MISSES = 1024
};
#define MAX_FOOTPRINT (INT64_C(1) << 40)

#define SIZE(index, least) .size = (index), .minimum = (least), .maximum = MAX_SIZE
#define OTHER(least, most) .size = -1, .minimum = (least), .maximum = (most)
#define PORTS(name, text)                                                                          \
    {                                                                                              \
        name, NULL, OF_MACHINE, OTHER(1, MAX_PORTS), .acts_in_order = true, .units = "ports",      \
                                                     .help = (text)                                \
    }

/* A mechanism's row is named after its member of Mechanisms. */
#define MECHANISM(member, ...) [MECHANISM_KIND(member)] = {#member, NULL, OF_MACHINE, __VA_ARGS__}
#define WIDTH(member, least, per, text)                                                            \
    MECHANISM(member, OTHER(least, MAX_SIZE), .allows_unlimited = true, .units = (per),            \
              .help = (text))
#define CYCLES(member, text)                                                                       \
    MECHANISM(member, OTHER(0, MAX_CYCLES), .slows = true, .units = "cycles", .help = (text))
#define SWITCH(member, text)                                                                       \
    MECHANISM(member, OTHER(0, 1), .is_switch = true, .units = "1", .help = (text))
#define SLOWING_SWITCH(member, text)                                                               \
    MECHANISM(member, OTHER(0, 1), .is_switch = true, .slows = true, .units = "1", .help = (text))
#define NAMED(member, name, ...) [MECHANISM_KIND(member)] = {name, NULL, OF_MACHINE, __VA_ARGS__}
#define BYTES(least, most) OTHER(least, most), .is_binary = true, .units = "bytes"
#define BANDWIDTH(member, name, text)                                                              \
    NAMED(member, name, OTHER(1, MAX_SIZE), .allows_unlimited = true, .units = "bytes per cycle",  \
          .help = (text))
#define CACHE(level, name, cache, latency_text)                                                    \
    NAMED(caches[level].size, name ".size", BYTES(0, MAX_CACHE_BYTES), .allows_unlimited = true,   \
          .help = "The size of the " cache ". 0: there is none. Unlimited: it always hits."),      \
        NAMED(caches[level].ways, name ".ways", OTHER(1, MAX_WAYS), .units = "ways",               \
              .help = "The lines in each of its sets, of which the least recently used goes."),    \
        NAMED(caches[level].latency, name ".latency", OTHER(0, MAX_CYCLES), .slows = true,         \
              .units = "cycles", .help = (latency_text)),                                          \
        NAMED(caches[level].mshrs, name ".mshrs", OTHER(1, MAX_MISSES), .allows_unlimited = true,  \
              .units = "misses", .help = "The lines that it can be waiting for at once.")

const ParameterRow PARAMETER_TABLE[PARAMETER_KINDS] = {
    [PARAMETER_DISPATCH_WIDTH] = {"dispatch_width", NULL, OF_MACHINE, SIZE(SIZE_DISPATCH_WIDTH, 1),
                                  .acts_in_order = true, .units = "micro-ops per cycle",
                                  .help = "Micro-ops dispatched in a cycle. On an in-order core, "
                                          "its issue width."},
    [PARAMETER_RETIRE_WIDTH] = {"retire_width", NULL, OF_MACHINE, SIZE(SIZE_RETIRE_WIDTH, 1),
                                .allows_unlimited = true, .units = "instructions per cycle",
                                .help = "Instructions retired in a cycle."},
    [PARAMETER_ROB_SIZE] = {"rob_size", NULL, OF_MACHINE, SIZE(SIZE_ROB, 1), .units = "entries",
                            .help = "Reorder-buffer entries, one for each micro-op."},
    [PARAMETER_PRF] = {"prf", "FILE", OF_FILE, SIZE(SIZE_REGISTER_FILE, 1),
                       .allows_unlimited = true, .units = "registers",
                       .help = "Registers that one register file has for renaming."},
    [PARAMETER_REGISTER_FILE_SIZE] = {"register_file_size", NULL, OF_MACHINE,
                                      SIZE(SIZE_REGISTER_FILE, 1), .allows_unlimited = true,
                                      .units = "registers",
                                      .help = "One pooled limit over all register files, as in "
                                              "llvm-mca."},
    [PARAMETER_BUFFER] = {"buffer", "RESOURCE", OF_RESOURCE, SIZE(SIZE_BUFFER, 0),
                          .allows_unlimited = true, .units = "entries",
                          .help = "Scheduler entries for a resource's users. With 0, dispatch "
                                  "waits until the resource is free."},
    [PARAMETER_UNITS] = {"units", "RESOURCE", OF_UNIT, OTHER(1, MAX_UNITS), .acts_in_order = true,
                         .units = "units", .help = "Units of a resource that is not a group."},
    [PARAMETER_LOAD_QUEUE] = {"load_queue", NULL, OF_MACHINE, SIZE(SIZE_LOAD_QUEUE, 1),
                              .allows_unlimited = true, .units = "entries",
                              .help = "Loads between dispatch and retirement."},
    [PARAMETER_STORE_QUEUE] = {"store_queue", NULL, OF_MACHINE, SIZE(SIZE_STORE_QUEUE, 1),
                               .allows_unlimited = true, .units = "entries",
                               .help = "Stores between dispatch and retirement."},
    [PARAMETER_NOALIAS] = {"noalias", NULL, OF_MACHINE, OTHER(0, 1), .is_switch = true,
                           .acts_in_order = true, .units = "1",
                           .help = "Whether a load may pass an earlier store: yes (1) or no (0)."},
    [PARAMETER_UOP_QUEUE] = {"uop_queue", NULL, OF_MACHINE, SIZE(SIZE_UOP_QUEUE, 1),
                             .units = "micro-ops",
                             .help = "A micro-op queue between the decoders and dispatch. A stock "
                                     "machine has none, shown as 0."},
    [PARAMETER_DECODER_THROUGHPUT] = {"decoder_throughput", NULL, OF_MACHINE,
                                      SIZE(SIZE_DECODER_THROUGHPUT, 1), .allows_unlimited = true,
                                      .units = "instructions per cycle",
                                      .help = "Instructions that enter the micro-op queue in a "
                                              "cycle. Needs uop_queue."},
    [PARAMETER_CALL_LATENCY] = {"call_latency", NULL, OF_MACHINE, OTHER(0, MAX_CYCLES),
                                .acts_in_order = true, .slows = true, .units = "cycles",
                                .help = "The latency assumed for a call."},
    [PARAMETER_LATENCY] = {"latency", "X", OF_INSTRUCTIONS, OTHER(0, MAX_CYCLES),
                           .acts_in_order = true, .slows = true, .units = "cycles",
                           .help = "Sets the latency of the instructions X and of their slowest "
                                   "writes; no write is left slower."},
    [PARAMETER_EXTRA_LATENCY] = {"extra_latency", "X", OF_INSTRUCTIONS,
                                 OTHER(-MAX_CYCLES, MAX_CYCLES), .acts_in_order = true,
                                 .slows = true, .units = "cycles",
                                 .help = "Adds cycles to the instructions X and to all their "
                                         "writes, never going below 0."},
    [PARAMETER_BUSY] = {"busy", "X", OF_INSTRUCTIONS, OTHER(0, MAX_CYCLES), .acts_in_order = true,
                        .slows = true, .units = "cycles",
                        .help = "The most cycles that the instructions X hold any one unit; 1 "
                                "makes them fully pipelined, and with 0 they need no unit."},
    [PARAMETER_UOPS] = {"uops", "X", OF_INSTRUCTIONS, OTHER(1, 255), .acts_in_order = true,
                        .slows = true, .units = "micro-ops",
                        .help = "The dispatch slots and reorder-buffer entries that the "
                                "instructions X take; 1 fuses them. Their use of units stays."},

    [PARAMETER_SCHEDULER_SIZE] = {"scheduler_size", NULL, OF_MACHINE, SIZE(SIZE_SCHEDULER, 1),
                                  .allows_unlimited = true, .units = "entries",
                                  .help = "One pooled limit on the instructions that wait to "
                                          "issue, on top of the model's own buffers."},
    [PARAMETER_ISSUE_WIDTH] = {"issue_width", NULL, OF_MACHINE, SIZE(SIZE_ISSUE_WIDTH, 1),
                               .allows_unlimited = true, .units = "micro-ops per cycle",
                               .help = "Micro-ops issued in a cycle, over all ports."},
    [PARAMETER_PRF_INT] =
        {"prf.int", NULL, OF_MACHINE, SIZE(SIZE_REGISTER_FILE, 1), .allows_unlimited = true,
         .units = "registers",
         .help = "Integer registers for renaming: the model's own file, or a new one."},
    [PARAMETER_PRF_FP] = {"prf.fp", NULL, OF_MACHINE, SIZE(SIZE_REGISTER_FILE, 1),
                          .allows_unlimited = true, .units = "registers",
                          .help = "The same for floating-point and vector registers."},
    [PARAMETER_ALU_PORTS] = PORTS("alu_ports", "Ports that take simple integer work."),
    [PARAMETER_FP_PORTS] = PORTS("fp_ports", "Ports that take floating-point arithmetic."),
    [PARAMETER_LOAD_PORTS] = PORTS("load_ports", "Ports that take loads."),
    [PARAMETER_STORE_PORTS] = PORTS("store_ports", "Ports that take stores."),
    [PARAMETER_NEW_PORT] = {"new_ports", NULL, OF_NEW_PORT, OTHER(0, 1), .is_switch = true,
                            .acts_in_order = true, .units = "1",
                            .help = "Ports that the model lacks. Each has one unit, and no work "
                                    "until runs.PORT.X gives it some."},
    [PARAMETER_RUNS] = {"runs", "PORT.X", OF_INSTRUCTIONS, OTHER(0, 1), .is_switch = true,
                        .acts_in_order = true, .units = "1",
                        .help = "Whether the instructions X may issue to this port."},

    WIDTH(fetch_bytes, 1, "bytes per cycle", "The aligned block that is fetched in a cycle."),
    WIDTH(predecode_width, 1, "instructions per cycle",
          "Instructions whose lengths are found in a cycle."),
    CYCLES(length_prefix_penalty,
           "The stall for a prefix that changes the length of an immediate, as in add $1000, %ax."),
    WIDTH(decode_width, 1, "instructions per cycle",
          "Instructions decoded in a cycle. A macro-fused pair counts as one."),
    WIDTH(complex_decoders, 1, "decoders",
          "How many of the decoders, from the first, take an instruction of several micro-ops, or "
          "one that looks like it."),
    SWITCH(last_decoder_fuses, "Whether the last decoder takes an instruction that could begin a "
                               "macro-fused pair. With no, that waits for the next cycle."),
    WIDTH(decoder_uops, 1, "micro-ops per cycle",
          "Micro-ops that the decoders give in a cycle. An instruction with more comes from "
          "microcode."),
    CYCLES(microcode_penalty, "The stall for each instruction that comes from microcode."),
    WIDTH(uop_cache_size, 0, "micro-ops",
          "A loop that fits in the micro-op cache bypasses fetch and decode. 0: there is none."),
    WIDTH(uop_cache_width, 1, "micro-ops per cycle",
          "Micro-ops that the micro-op cache delivers in a cycle."),
    WIDTH(taken_branches, 1, "branches per cycle",
          "The front end's cycle ends with this many taken branches."),
    SWITCH(split_uops, "Whether an instruction's load, computation, store address and store data "
                       "issue on their own, and retire_width counts micro-ops."),
    SWITCH(micro_fusion, "Whether a load and its computation, or a store's address and data, share "
                         "a dispatch slot and a reorder-buffer entry."),
    MECHANISM(unlamination, OTHER(0, 2), .slows = true, .units = "1",
              .help = "Which fused micro-ops with an index register come apart at dispatch: none "
                      "(0), loads of three-operand instructions (1), or all (2)."),
    SWITCH(macro_fusion, "Whether a comparison and the conditional branch after it are one "
                         "micro-op."),
    SWITCH(arithmetic_fusion, "Whether add, sub, and, inc and dec also take part in macro_fusion."),
    SWITCH(move_elimination, "Whether all register moves and zero idioms take neither a port nor "
                             "time. With no, the scheduling model decides."),
    SWITCH(stack_engine, "Whether pushes and pops move the stack pointer for free, at one micro-op "
                         "for its next explicit use."),
    SLOWING_SWITCH(partial_merge,
                   "Whether a write of 8 or 16 bits waits for the rest of its x86 register. "
                   "With no, the scheduling model decides."),
    CYCLES(complex_lea_latency,
           "The latency of an lea with a base, an index and a displacement, which then runs on the "
           "multiplier's port. 0: as the scheduling model says."),
    SLOWING_SWITCH(
        memory_dependences,
        "Whether a load waits for just the stores that it overlaps. With yes, noalias has no "
        "effect."),
    CYCLES(store_forward_latency, "With memory_dependences, from a store's data to the result of "
                                  "an integer load that lies within it."),
    CYCLES(forward_failure_latency,
           "The same for a load that needs more than that one store wrote."),
    SWITCH(fast_pointer_chase, "Whether a load is a cycle faster if its base comes from a load, "
                               "with no index and a displacement from 0 to 2047."),
    CYCLES(atomic_latency, "From the start of one locked instruction to that of the next."),

    CACHE(CACHE_L1I, "l1i", "instruction cache",
          "The part of a lower level's latency that the front end hides on a miss."),
    CACHE(CACHE_L1D, "l1d", "first-level data cache",
          "From an integer load to its use, on a hit. Every other load moves with it."),
    CACHE(CACHE_L2, "l2", "second-level cache", "From a load to its use, if the line is there."),
    CACHE(CACHE_L3, "l3", "third-level cache", "From a load to its use, if the line is there."),
    BANDWIDTH(l2_bandwidth, "l2.bandwidth",
              "What the second-level cache can deliver and take back in a cycle."),
    BANDWIDTH(l3_bandwidth, "l3.bandwidth", "The same for the third level."),
    MECHANISM(line_size, BYTES(16, 1024), .help = "The line of every cache."),
    NAMED(memory_latency, "memory.latency", OTHER(0, MAX_CYCLES), .slows = true, .units = "cycles",
          .help = "From a load to its use, if no cache has the line."),
    BANDWIDTH(memory_bandwidth, "memory.bandwidth",
              "What memory can deliver to this core, and take back from it, in a cycle."),
    MECHANISM(prefetch_distance, OTHER(0, 64), .units = "lines",
              .help = "How far the prefetcher runs ahead of a stream. 0: there is none."),
    MECHANISM(footprint, BYTES(0, MAX_FOOTPRINT), .slows = true,
              .help = "The data that a loop passes over again and again, shared among its "
                      "streams. 0: every access hits. A recording has its own addresses."),

    MECHANISM(predictor_size, BYTES(0, 1 << 24), .allows_unlimited = true,
              .help = "The tables that predict branches. Unlimited: they are never wrong."),
    MECHANISM(btb_size, OTHER(1, 1 << 20), .allows_unlimited = true, .is_binary = true,
              .units = "entries", .help = "The taken branches whose targets are remembered."),
    CYCLES(mispredict_penalty, "What a mispredicted branch costs if its operands are ready."),
};
