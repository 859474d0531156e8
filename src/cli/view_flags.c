#include "cli/view_flags.h"

enum { DEFAULT_TIMELINE_ITERATIONS = 10, DEFAULT_TIMELINE_CYCLES = 80 };

void add_view_flags(GArray *flags, ViewFlags *values)
{
    *values = (ViewFlags){.views = {[VIEW_SUMMARY].on = true,
                                    [VIEW_INSTRUCTION_INFO].on = true,
                                    [VIEW_RESOURCE_PRESSURE].on = true},
                          .timeline_cycles = DEFAULT_TIMELINE_CYCLES,
                          .output_variant = -1};
    Switch *views = values->views;
    const Flag rows[] = {
        {"iterations", FLAG_NUMBER, &values->iterations, "N", .help = "Times to run the kernel",
         .maximum = MAX_ITERATIONS},
        {"no-shortcuts", FLAG_SWITCH, &values->no_shortcuts,
         .help = "Simulate every cycle; the report is the same"},
        {"o", FLAG_TEXT, &values->output, "FILE", .help = "Write the report here"},
        {"json", FLAG_SWITCH, &values->json, .help = "Write it as JSON"},
        {"all-views", FLAG_SWITCH, &values->all_views, .help = "Every view"},
        {"all-stats", FLAG_SWITCH, &values->all_stats, .help = "The four views named *-stats"},
        {"summary-view", FLAG_SWITCH, &views[VIEW_SUMMARY], .help = "Totals and rates (default)"},
        {"bottleneck-analysis", FLAG_SWITCH, &views[VIEW_BOTTLENECKS],
         .help = "Causes of waiting, and the critical sequence"},
        {"instruction-info", FLAG_SWITCH, &views[VIEW_INSTRUCTION_INFO],
         .help = "The model's figures for each instruction (default)"},
        {"show-encoding", FLAG_SWITCH, &values->encodings, .help = "... with machine code"},
        {"show-barriers", FLAG_SWITCH, &values->barriers, .help = "... with memory barriers"},
        {"dispatch-stats", FLAG_SWITCH, &views[VIEW_DISPATCH], .help = "Dispatch and its stalls"},
        {"scheduler-stats", FLAG_SWITCH, &views[VIEW_SCHEDULER], .help = "Issue and buffer use"},
        {"retire-stats", FLAG_SWITCH, &views[VIEW_RETIRE],
         .help = "Retirement and reorder-buffer use"},
        {"register-file-stats", FLAG_SWITCH, &views[VIEW_REGISTER_FILES],
         .help = "Register mappings and eliminated moves"},
        {"resource-pressure", FLAG_SWITCH, &views[VIEW_RESOURCE_PRESSURE],
         .help = "Each unit's busy cycles (default)"},
        {"timeline", FLAG_SWITCH, &views[VIEW_TIMELINE],
         .help = "Each instruction's stages, cycle by cycle"},
        {"timeline-max-iterations", FLAG_NUMBER, &values->timeline_iterations, "N",
         .help = "... for so many iterations (10)", .maximum = MAX_ITERATIONS},
        {"timeline-max-cycles", FLAG_NUMBER, &values->timeline_cycles, "N",
         .help = "... and so many cycles (80); 0 for all", .maximum = INT64_MAX},
        {"instruction-tables", FLAG_CHOICE, &values->tables, "none|normal|full",
         .help = "Only the model's figures, with no simulation", .bare_value = "normal"},
        {"output-asm-variant", FLAG_NUMBER, &values->output_variant, "N",
         .help = "Syntax to print; on x86, 0 is AT&T and 1 Intel", .minimum = INT32_MIN,
         .maximum = INT32_MAX},
        {"print-imm-hex", FLAG_SWITCH, &values->hex_immediates,
         .help = "Print immediates in hexadecimal"},
    };
    g_array_append_vals(flags, rows, G_N_ELEMENTS(rows));
}

static Switch later(Switch a, Switch b)
{
    return b.position > a.position ? b : a;
}

/* Of a view's own option and those that cover it, the last one counts. */
static Switch view_switch(const ViewFlags *flags, ViewKind kind, bool in_order)
{
    Switch own = flags->views[kind];
    if (in_order && (kind == VIEW_BOTTLENECKS || kind == VIEW_RETIRE))
        return own;
    bool is_statistics = kind >= VIEW_DISPATCH && kind <= VIEW_REGISTER_FILES;
    return later(is_statistics ? later(own, flags->all_stats) : own, flags->all_views);
}

bool asks_for_views(const ViewFlags *flags)
{
    for (ViewKind kind = 0; kind < VIEW_KINDS; kind++) {
        Switch view = view_switch(flags, kind, false);
        if (view.position && view.on)
            return true;
    }
    return flags->tables != TABLES_NONE || flags->encodings.on || flags->barriers.on;
}

ViewOptions view_options_of(const ViewFlags *flags, const Machine *machine)
{
    ViewOptions options = {.tables = flags->tables,
                           .encodings = flags->encodings.on,
                           .barriers = flags->barriers.on,
                           .timeline_iterations = flags->timeline_iterations,
                           .timeline_cycles = flags->timeline_cycles};
    if (!options.timeline_iterations)
        options.timeline_iterations = DEFAULT_TIMELINE_ITERATIONS;
    for (ViewKind kind = 0; kind < VIEW_KINDS; kind++)
        options.shown[kind] = view_switch(flags, kind, machine->in_order).on;
    return options;
}

TargetOptions printing_options_of(const ViewFlags *flags)
{
    return (TargetOptions){.sets_output_variant = flags->output_variant >= 0,
                           .output_variant = (int)flags->output_variant,
                           .hex_immediates = flags->hex_immediates.on,
                           .encodings = flags->encodings.on};
}

json_t *document_json(const Machine *machine, json_t *regions, json_t *parameters)
{
    json_object_update_new(parameters, json_pack("{ssssss}", "-mcpu", machine->llvm_cpu, "-mtriple",
                                                 machine->triple, "-march", machine->arch));
    return json_pack("{sososo}", "CodeRegions", regions, "SimulationParameters", parameters,
                     "TargetInfo", target_json(machine));
}

const char *report_path(const ViewFlags *flags)
{
    return flags->output && *flags->output ? flags->output : "-";
}
