#include "views/report.h"

#include "model/port_rules.h"
#include "views/view.h"

static const ViewType *const view_types[VIEW_KINDS] = {
    [VIEW_SUMMARY] = &summary_view,
    [VIEW_TOP_DOWN] = &top_down_view,
    [VIEW_BOTTLENECKS] = &bottleneck_view,
    [VIEW_INSTRUCTION_INFO] = &instruction_info_view,
    [VIEW_DISPATCH] = &dispatch_view,
    [VIEW_SCHEDULER] = &scheduler_view,
    [VIEW_RETIRE] = &retire_view,
    [VIEW_REGISTER_FILES] = &register_file_view,
    [VIEW_RESOURCE_PRESSURE] = &resource_pressure_view,
    [VIEW_TIMELINE] = &timeline_view,
};

struct ViewReport {
    const Kernel *kernel;
    View *views[VIEW_KINDS];
    int count;
};

Scenario scenario_of(const Machine *stock, const Kernel *kernel, const GArray *settings,
                     int64_t iterations, bool extrapolate)
{
    const Setting *values = (const Setting *)settings->data;
    int count = (int)settings->len;
    Machine *machine = g_new(Machine, 1);
    *machine = changed_machine(stock, values, count);
    Kernel *changed = changeable_kernel(kernel);
    apply_to_kernel(changed, kernel, machine, values, count);
    const int64_t most = machine->mechanisms.footprint && !machine->in_order
                             ? MAX(MOST_VIEWED_WITH_MISSES / kernel->count, 1)
                             : iterations;
    return (Scenario){.experiment = {stock, kernel, values, .setting_count = count},
                      .machine = machine,
                      .kernel = changed,
                      .iterations = MIN(iterations, most),
                      .is_cut_short = most < iterations,
                      .extrapolate = extrapolate};
}

void scenario_clear(Scenario *scenario)
{
    g_free(scenario->machine);
    g_free(scenario->kernel);
}

static bool is_shown(const Scenario *scenario, const ViewOptions *options, ViewKind kind)
{
    if (kind == VIEW_TOP_DOWN)
        return runs_mechanisms(scenario->machine) &&
               (is_shown(scenario, options, VIEW_SUMMARY) ||
                is_shown(scenario, options, VIEW_BOTTLENECKS));
    bool is_table = kind == VIEW_INSTRUCTION_INFO || kind == VIEW_RESOURCE_PRESSURE;
    return options->shown[kind] && (is_table || options->tables == TABLES_NONE);
}

ViewReport *view_report_new(const Scenario *scenario, const ViewOptions *options, GError **error)
{
    const Experiment *given = &scenario->experiment;
    if (!check_port_rules(given->stock, &given->kernel, 1, given->settings, given->setting_count,
                          error))
        return NULL;
    g_autoptr(ViewReport) report = g_new0(ViewReport, 1);
    report->kernel = scenario->kernel;
    for (ViewKind kind = 0; kind < VIEW_KINDS; kind++) {
        if (!is_shown(scenario, options, kind))
            continue;
        bool is_listed = kind == VIEW_INSTRUCTION_INFO && scenario->listed;
        View *view =
            view_new(view_types[kind], is_listed ? scenario->listed : scenario, options, error);
        if (!view)
            return NULL;
        report->views[report->count++] = view;
    }
    if (options->tables == TABLES_NONE &&
        !simulate_for_views(scenario, report->views, report->count, error))
        return NULL;
    return g_steal_pointer(&report);
}

void view_report_free(ViewReport *report)
{
    for (int i = 0; i < report->count; i++)
        view_free(report->views[i]);
    g_free(report);
}

void view_report_print(const ViewReport *report, GString *out)
{
    for (int i = 0; i < report->count; i++)
        report->views[i]->type->print(report->views[i], out);
}

json_t *view_report_json(const ViewReport *report, const char *name)
{
    json_t *texts = json_array();
    for (int i = 0; i < report->kernel->count; i++)
        json_array_append_new(texts, json_text(report->kernel->instructions[i].text));
    json_t *region = json_pack("{soso}", "Name", json_text(name), "Instructions", texts);
    for (int i = 0; i < report->count; i++) {
        const View *view = report->views[i];
        json_object_set_new(region, view->type->json_key, view->type->json(view));
    }
    return region;
}

json_t *target_json(const Machine *machine)
{
    json_t *names = json_array();
    g_autoptr(GString) name = g_string_new(NULL);
    for (int r = 0; r < machine->resource_count; r++) {
        const Resource *resource = &machine->resources[r];
        for (int unit = 0; !resource->members && unit < resource->units; unit++) {
            g_string_assign(name, resource->name);
            /* LLVM writes the character with the unit's number as its code. */
            if (resource->units > 1)
                g_string_append_unichar(put(name, "."), unit);
            json_array_append_new(names, json_stringn(name->str, name->len));
        }
    }
    return json_pack("{ssso}", "CPUName", machine->llvm_cpu, "Resources", names);
}

static int append_json(const char *text, size_t size, void *out)
{
    g_string_append_len(out, text, (gssize)size);
    return 0;
}

void print_json(GString *out, json_t *document)
{
    json_dump_callback(document, append_json, out, JSON_INDENT(2) | JSON_SORT_KEYS);
    put(out, "\n");
    json_decref(document);
}
