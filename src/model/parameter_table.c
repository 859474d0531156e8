#include "model/parameter.h"

enum { MAX_UNITS = 32 };

#define SIZE(index, least) .size = (index), .minimum = (least), .maximum = MAX_SIZE
#define OTHER(least, most) .size = -1, .minimum = (least), .maximum = (most)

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
    [PARAMETER_NOALIAS] = {"noalias", NULL, OF_MACHINE, OTHER(0, 1), .acts_in_order = true,
                           .units = "1",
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
                                .acts_in_order = true, .units = "cycles",
                                .help = "The latency assumed for a call."},
    [PARAMETER_LATENCY] = {"latency", "X", OF_INSTRUCTIONS, OTHER(0, MAX_CYCLES),
                           .acts_in_order = true, .units = "cycles",
                           .help = "Sets the latency of the instructions X and of their slowest "
                                   "writes; no write is left slower."},
    [PARAMETER_EXTRA_LATENCY] = {"extra_latency", "X", OF_INSTRUCTIONS,
                                 OTHER(-MAX_CYCLES, MAX_CYCLES), .acts_in_order = true,
                                 .units = "cycles",
                                 .help = "Adds cycles to the instructions X and to all their "
                                         "writes, never going below 0."},
    [PARAMETER_BUSY] = {"busy", "X", OF_INSTRUCTIONS, OTHER(0, MAX_CYCLES), .acts_in_order = true,
                        .units = "cycles",
                        .help = "The most cycles that the instructions X hold any one unit; 1 "
                                "makes them fully pipelined, and with 0 they need no unit."},
    [PARAMETER_UOPS] = {"uops", "X", OF_INSTRUCTIONS, OTHER(1, 255), .acts_in_order = true,
                        .units = "micro-ops",
                        .help = "The dispatch slots and reorder-buffer entries that the "
                                "instructions X take; 1 fuses them. Their use of units stays."},
};
