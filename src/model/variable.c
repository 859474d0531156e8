#include "model/variable.h"

#include <glib.h>
#include <string.h>

const char *const status_names[] = {"good", "approximate", "stuck", "invalid", NULL};
const char *const level_names[] = {"summary", "events", "full", NULL};

static const char *const stall_labels[STALL_KINDS + 1] = {
    "register_file", "rob", "scheduler", "load_queue", "store_queue", "dispatch_group", "custom"};
static const char *const cause_labels[PRESSURE_KINDS + 1] = {"any", "resource", "register",
                                                             "memory"};
static const char *const wait_labels[WAIT_KINDS + 1] = {"queued", "ready", "retire"};
const char *const slot_names[SLOT_USES + 1] = {"retiring", "front_end", "bad_speculation", "memory",
                                               "core"};
const char *const cache_names[CACHE_LEVELS + 1] = {"l1i", "l1d", "l2", "l3"};
const char *const fetch_miss_names[] = {"l1i", "btb", NULL};
const char *const front_end_names[FRONT_END_LIMITS + 1] = {
    [BOUND_BY_FETCH_BYTES] = "fetch_bytes",
    [BOUND_BY_PREDECODE_WIDTH] = "predecode_width",
    [BOUND_BY_LENGTH_PREFIX_PENALTY] = "length_prefix_penalty",
    [BOUND_BY_DECODE_WIDTH] = "decode_width",
    [BOUND_BY_COMPLEX_DECODERS] = "complex_decoders",
    [BOUND_BY_DECODER_UOPS] = "decoder_uops",
    [BOUND_BY_MICROCODE_PENALTY] = "microcode_penalty",
    [BOUND_BY_UOP_CACHE_WIDTH] = "uop_cache_width",
    [BOUND_BY_TAKEN_BRANCHES] = "taken_branches",
    [BOUND_BY_DECODER_THROUGHPUT] = "decoder_throughput",
    [BOUND_BY_UOP_QUEUE] = "uop_queue"};

const DimensionInfo dimensions[DIMENSION_KINDS] = {
    [DIMENSION_KERNEL] = {"kernel", "Kernel name", NULL},
    [DIMENSION_POINT] = {"point", "Design point, from 0", NULL},
    [DIMENSION_CURVE] = {"curve", "One value of one axis, with the rest at the baseline", NULL},
    [DIMENSION_INSTRUCTION] = {"instruction", "All kernels' instructions, end to end", NULL},
    [DIMENSION_PARAMETER] = {"parameter", "Parameter of the baseline", NULL},
    [DIMENSION_STALL] = {"stall", "Cause of a dispatch stall", stall_labels},
    [DIMENSION_COUNT] = {"count", "Histogram bin; the last means this many or more", NULL},
    [DIMENSION_REGISTER_FILE] = {"register_file", "Register file; the first is their pool", NULL},
    [DIMENSION_BUFFER] = {"buffer", "Scheduler buffer", NULL},
    [DIMENSION_RESOURCE] = {"resource", "Processor resource that is not a group", NULL},
    [DIMENSION_CAUSE] = {"cause", "Cause of backend pressure", cause_labels},
    [DIMENSION_WAIT] = {"wait", "Dispatch to issue, ready to issue, completion to retirement",
                        wait_labels},
    [DIMENSION_SLOT] = {"slot", "What became of a dispatch slot", slot_names},
    [DIMENSION_FRONT_END] = {"front_end_limit", "Parameter that held the front end back",
                             front_end_names},
    [DIMENSION_CACHE] = {"cache", "Level of cache", cache_names},
    [DIMENSION_FETCH_MISS] = {"fetch_miss", "Where the front end missed", fetch_miss_names},
};

#define AT(member) offsetof(Statistics, member)
#define IS_REAL(member) _Generic(((Statistics *)NULL)->member, double : true, default : false)
#define SHAPE(a, b, c)                                                                             \
    {                                                                                              \
        DIMENSION_##a, DIMENSION_##b, DIMENSION_##c                                                \
    }
#define POINTS(labels) SHAPE(KERNEL, POINT, labels)
#define ALONG(dimension) SHAPE(dimension, NONE, NONE)

#define STATUS(name, shape, meaning)                                                               \
    {                                                                                              \
        name, shape, VALUE_STATUS, LEVEL_SUMMARY, "1", meaning, true, false, .field = AT(status)   \
    }
#define COUNT(name, shape, level, member, units, meaning)                                          \
    {                                                                                              \
        name, shape, VALUE_COUNT, LEVEL_##level, units, meaning, true, false, .field = AT(member)  \
    }
#define COUNTS_AT(name, shape, level, member, units, meaning)                                      \
    {                                                                                              \
        name, shape, VALUE_COUNT, LEVEL_##level, units, meaning, true, true, .field = AT(member)   \
    }
#define PEAK(name, shape, member, units, meaning)                                                  \
    {                                                                                              \
        name, shape, VALUE_SIZE, LEVEL_EVENTS, units, meaning, true, false, .field = AT(member)    \
    }
#define RATIO(name, shape, level, member, per, units, meaning)                                     \
    {                                                                                              \
        name, shape, VALUE_REAL, LEVEL_##level, units, meaning, true, false, AT(member), AT(per),  \
            .real_field = IS_REAL(member)                                                          \
    }
#define GIVEN(name, shape, level, type, units, meaning)                                            \
    {                                                                                              \
        name, shape, VALUE_##type, LEVEL_##level, units, meaning, .simulated = false               \
    }
#define OF_CODE(name, type, units, meaning)                                                        \
    {                                                                                              \
        name, ALONG(KERNEL), VALUE_##type, LEVEL_SUMMARY, units, meaning, .is_optional = true      \
    }
#define QUEUE_MEAN(name, member, meaning)                                                          \
    {                                                                                              \
        name, POINTS(NONE), VALUE_REAL, LEVEL_EVENTS, "entries", meaning, true, false, AT(member), \
            AT(cycles), .is_top_down = true                                                        \
    }
#define SLOT_SHARES(name, shape, member, meaning)                                                  \
    {                                                                                              \
        name, shape, VALUE_REAL, LEVEL_SUMMARY, "1", meaning, true, false, AT(member), AT(slots),  \
            .real_field = true, .real_divisor = true, .is_top_down = true                          \
    }
#define QUEUE_PEAK(name, member, meaning)                                                          \
    {                                                                                              \
        name, POINTS(NONE), VALUE_SIZE, LEVEL_EVENTS, "entries", meaning, true, false, AT(member), \
            .is_top_down = true                                                                    \
    }
#define MISS_COUNT(name, shape, member, units, meaning)                                            \
    {                                                                                              \
        name, shape, VALUE_COUNT, LEVEL_SUMMARY, units, meaning, true, false,                      \
            .field = AT(member), .is_top_down = true, .is_of_misses = true                         \
    }
#define MISS_SHARE(name, shape, member, per, meaning)                                              \
    {                                                                                              \
        name, shape, VALUE_REAL, LEVEL_SUMMARY, "1", meaning, true, false, AT(member), AT(per),    \
            .real_field = true, .real_divisor = IS_REAL(per), .is_top_down = true,                 \
            .is_of_misses = true                                                                   \
    }

const Variable variables[] = {
    STATUS("status", POINTS(NONE), "0 good, 1 approximate, 2 stuck, 3 invalid"),
    COUNT("iterations", POINTS(NONE), SUMMARY, iterations, "iterations",
          "Iterations counted; for a steady run, those of one period"),
    COUNT("cycles", POINTS(NONE), SUMMARY, cycles, "cycles", "Total cycles"),
    COUNT("instructions", POINTS(NONE), SUMMARY, instructions, "instructions",
          "Total instructions"),
    COUNT("uops", POINTS(NONE), SUMMARY, uops, "micro-ops", "Total micro-ops"),
    RATIO("ipc", POINTS(NONE), SUMMARY, instructions, cycles, "instructions/cycle",
          "Instructions per cycle"),
    RATIO("cycles_per_iteration", POINTS(NONE), SUMMARY, cycles, iterations, "cycles/iteration",
          "Cycles per iteration"),
    COUNT("stalls", POINTS(STALL), SUMMARY, stalls, "cycles",
          "Dispatch stalls by cause; one cycle can count for several"),

    COUNTS_AT("dispatch_histogram", POINTS(COUNT), EVENTS, dispatch_histogram, "cycles",
              "Cycles that dispatched N micro-ops"),
    COUNTS_AT("issue_histogram", POINTS(COUNT), EVENTS, issue_histogram, "cycles",
              "Cycles that issued N micro-ops"),
    COUNTS_AT("retire_histogram", POINTS(COUNT), EVENTS, retire_histogram, "cycles",
              "Cycles that retired N instructions"),
    COUNT("mappings_created", POINTS(REGISTER_FILE), EVENTS, mappings_created, "registers",
          "Register mappings created"),
    /* An in-order core can lose instructions, and then this and rob_peak grow with the run. */
    COUNT("mappings_peak", POINTS(REGISTER_FILE), EVENTS, mappings_peak, "registers",
          "Most register mappings in use"),
    RATIO("buffer_mean", POINTS(BUFFER), EVENTS, buffer_occupancy, cycles, "entries",
          "Mean scheduler-buffer entries in use"),
    PEAK("buffer_peak", POINTS(BUFFER), buffer_peak, "entries",
         "Most scheduler-buffer entries in use"),
    RATIO("rob_mean", POINTS(NONE), EVENTS, rob_occupancy, cycles, "entries",
          "Mean reorder-buffer entries in use"),
    COUNT("rob_peak", POINTS(NONE), EVENTS, rob_peak, "entries",
          "Most reorder-buffer entries in use"),
    COUNT("resource_cycles", POINTS(RESOURCE), EVENTS, resource_cycles, "cycles",
          "Busy cycles, summed over a resource's units"),

    COUNT("pressure_cycles", POINTS(CAUSE), FULL, pressure_cycles, "cycles",
          "Cycles in which backend pressure rose, by cause"),
    COUNT("resource_pressure_cycles", POINTS(RESOURCE), FULL, resource_pressure_cycles, "cycles",
          "Cycles in which a busy resource raised backend pressure"),
    COUNTS_AT("instruction_wait", SHAPE(INSTRUCTION, POINT, WAIT), FULL, instruction_wait, "cycles",
              "An instruction's waits, summed over iterations"),
    COUNTS_AT("instruction_resource_cycles", SHAPE(INSTRUCTION, POINT, RESOURCE), FULL,
              instruction_resource_cycles, "cycles",
              "Cycles that an instruction held a resource, summed over iterations"),
    GIVEN("instruction_kernel", ALONG(INSTRUCTION), FULL, TEXT, "1",
          "The kernel that an instruction belongs to"),
    GIVEN("instruction_text", ALONG(INSTRUCTION), FULL, TEXT, "1", "An instruction's text"),

    STATUS("baseline_status", ALONG(KERNEL), "Status of the baseline"),
    COUNT("baseline_iterations", ALONG(KERNEL), SUMMARY, iterations, "iterations",
          "Iterations of the baseline"),
    COUNT("baseline_cycles", ALONG(KERNEL), SUMMARY, cycles, "cycles", "Cycles of the baseline"),
    RATIO("baseline_cycles_per_iteration", ALONG(KERNEL), SUMMARY, cycles, iterations,
          "cycles/iteration", "Cycles per iteration of the baseline"),
    COUNT("baseline_stalls", SHAPE(KERNEL, STALL, NONE), SUMMARY, stalls, "cycles",
          "Dispatch stalls of the baseline"),
    GIVEN("baseline_value", ALONG(PARAMETER), SUMMARY, REAL, "1",
          "A parameter's value in the baseline"),
    GIVEN("weight", ALONG(KERNEL), SUMMARY, REAL, "1", "A kernel's weight in the suite"),
    GIVEN("work", ALONG(KERNEL), SUMMARY, REAL, "1/iteration", "Work done per iteration"),
    GIVEN("cost", ALONG(POINT), SUMMARY, REAL, "1", "A point's cost, as [goal] defines it"),
    GIVEN("kernel_length", ALONG(KERNEL), SUMMARY, SIZE, "instructions", "A kernel's length"),
    GIVEN("kernel_text", ALONG(KERNEL), SUMMARY, TEXT, "1", "A kernel's assembly"),
    OF_CODE("elements", REAL, "1/iteration", "Trips of the source's loop in one iteration"),
    OF_CODE("flops", REAL, "1/iteration", "Floating-point operations in one iteration"),
    OF_CODE("bytes_loaded", REAL, "bytes/iteration", "Bytes loaded in one iteration"),
    OF_CODE("bytes_stored", REAL, "bytes/iteration", "Bytes stored in one iteration"),
    OF_CODE("peak_flops", REAL, "1/cycle", "The baseline's peak at the kernel's precision"),
    OF_CODE("kernel_function", TEXT, "1", "The function that a kernel is in; empty if none"),
    OF_CODE("kernel_role", TEXT, "1", "Of a function's loop: main, remainder or fallback"),
    OF_CODE("kernel_loop", SIZE, "1", "A main loop's place among its function's, from 1; else 0"),

    GIVEN("curve_parameter", ALONG(CURVE), SUMMARY, TEXT, "1",
          "The parameter that differs from the baseline"),
    GIVEN("curve_value", ALONG(CURVE), SUMMARY, REAL, "1", "That parameter's value"),
    STATUS("curve_status", SHAPE(KERNEL, CURVE, NONE), "Status along the curves"),
    COUNT("curve_iterations", SHAPE(KERNEL, CURVE, NONE), SUMMARY, iterations, "iterations",
          "Iterations along the curves"),
    RATIO("curve_cycles_per_iteration", SHAPE(KERNEL, CURVE, NONE), SUMMARY, cycles, iterations,
          "cycles/iteration", "Cycles per iteration along the curves"),
    COUNT("curve_stalls", SHAPE(KERNEL, CURVE, STALL), SUMMARY, stalls, "cycles",
          "Dispatch stalls along the curves"),

    SLOT_SHARES("topdown", POINTS(SLOT), top_down, "Shares of the dispatch slots, which sum to 1"),
    SLOT_SHARES("topdown_front_end", POINTS(FRONT_END), front_end_slots,
                "The front end's share of the dispatch slots, by the parameter that lost them"),
    QUEUE_MEAN("load_queue_mean", load_queue_occupancy,
               "Mean loads between dispatch and retirement"),
    QUEUE_PEAK("load_queue_peak", load_queue_peak, "Most loads between dispatch and retirement"),
    QUEUE_MEAN("store_queue_mean", store_queue_occupancy,
               "Mean stores between dispatch and retirement"),
    QUEUE_PEAK("store_queue_peak", store_queue_peak, "Most stores between dispatch and retirement"),
    SLOT_SHARES("baseline_topdown", SHAPE(KERNEL, SLOT, NONE), top_down,
                "Shares of the baseline's dispatch slots"),
    SLOT_SHARES("baseline_topdown_front_end", SHAPE(KERNEL, FRONT_END, NONE), front_end_slots,
                "The front end's share of the baseline's slots, by parameter"),
    {"baseline_limit", ALONG(KERNEL), VALUE_TEXT, LEVEL_SUMMARY, "1",
     "What limits the baseline, as explain names it; empty if it fails or is a recording",
     .is_top_down = true, .is_optional = true},
    SLOT_SHARES("curve_topdown", SHAPE(KERNEL, CURVE, SLOT), top_down,
                "Shares of the dispatch slots along the curves"),
    SLOT_SHARES("curve_topdown_front_end", SHAPE(KERNEL, CURVE, FRONT_END), front_end_slots,
                "The front end's share along the curves, by parameter"),

    MISS_COUNT("cache_accesses", POINTS(CACHE), cache_accesses, "accesses",
               "Demand accesses; of l1i, the lines that fetch entered"),
    MISS_COUNT("cache_misses", POINTS(CACHE), cache_misses, "accesses",
               "Demand misses; an access that joins a miss in flight is no new one"),
    MISS_COUNT("branches", POINTS(NONE), branches, "branches",
               "Branches, jumps, calls and returns"),
    MISS_COUNT("mispredicts", POINTS(NONE), mispredicts, "branches",
               "Those of them whose direction or target was mispredicted"),
    MISS_SHARE("sampling_error", POINTS(NONE), cycles_error, cycles,
               "Half the 95% interval of cycles_per_iteration, as a share of it"),
    MISS_SHARE("topdown_fetch", POINTS(FETCH_MISS), fetch_slots, slots,
               "The rest of the front end's share of the dispatch slots, by what missed"),
    MISS_COUNT("baseline_instructions", ALONG(KERNEL), instructions, "instructions",
               "Instructions of the baseline"),
    MISS_COUNT("baseline_cache_accesses", SHAPE(KERNEL, CACHE, NONE), cache_accesses, "accesses",
               "Demand accesses of the baseline"),
    MISS_COUNT("baseline_cache_misses", SHAPE(KERNEL, CACHE, NONE), cache_misses, "accesses",
               "Demand misses of the baseline"),
    MISS_COUNT("baseline_branches", ALONG(KERNEL), branches, "branches",
               "Branches of the baseline"),
    MISS_COUNT("baseline_mispredicts", ALONG(KERNEL), mispredicts, "branches",
               "Mispredicted branches of the baseline"),
    MISS_SHARE("baseline_sampling_error", ALONG(KERNEL), cycles_error, cycles,
               "The sampling error of the baseline"),
    MISS_SHARE("baseline_topdown_fetch", SHAPE(KERNEL, FETCH_MISS, NONE), fetch_slots, slots,
               "The baseline's slots that misses of the front end lost"),
    MISS_COUNT("curve_cache_misses", SHAPE(KERNEL, CURVE, CACHE), cache_misses, "accesses",
               "Demand misses along the curves"),
    MISS_SHARE("curve_sampling_error", SHAPE(KERNEL, CURVE, NONE), cycles_error, cycles,
               "The sampling error along the curves"),
};

const int variable_count = sizeof variables / sizeof *variables;

const char *front_end_limit_text(FrontEndLimit limit)
{
    g_autofree char *text = g_strconcat("front end: ", front_end_names[limit], NULL);
    return g_intern_string(text);
}

const char *memory_limit_text(CacheLevel level)
{
    g_autofree char *text =
        g_strconcat("memory: ", level < CACHE_LEVELS ? cache_names[level] : "main memory", NULL);
    return g_intern_string(text);
}

const Variable *variable_find(const char *name)
{
    for (int i = 0; i < variable_count; i++)
        if (strcmp(variables[i].name, name) == 0)
            return &variables[i];
    return NULL;
}

int variable_rank(const Variable *variable)
{
    int rank = 0;
    while (rank < MAX_RANK && variable->shape[rank] != DIMENSION_NONE)
        rank++;
    return rank;
}

bool variable_is_along(const Variable *variable, Dimension dimension)
{
    for (int i = 0; i < MAX_RANK; i++)
        if (variable->shape[i] == dimension)
            return true;
    return false;
}

Dimension variable_labels(const Variable *variable)
{
    Dimension last = variable->shape[variable_rank(variable) - 1];
    return last >= DIMENSION_STALL ? last : DIMENSION_NONE;
}
