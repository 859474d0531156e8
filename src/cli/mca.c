/* mca-sweep mca: llvm-mca's command line and report, on our pipelines. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/delivery.h"
#include "cli/mca_flags.h"
#include "config/study.h"
#include "kernel/regions.h"
#include "model/prerequisites.h"
#include "study/assignments.h"
#include "llvm/options.h"

enum { DEFAULT_ITERATIONS = 100 };

typedef struct {
    const McaFlags *flags;
    const Machine *stock;
    Machine machine;
    GArray *settings;
    ViewOptions options;
    GPtrArray *warnings;
} Analysis;

/* Of one parameter, an overlay's value yields to llvm-mca's flag, and that to --set. */
static bool change_machine(Analysis *analysis, GError **error)
{
    const McaFlags *flags = analysis->flags;
    GArray *settings = analysis->settings;
    if (!read_machine(flags->model, flags->overlays, analysis->stock, settings, analysis->warnings,
                      error))
        return false;
    add_flag_settings(flags, analysis->stock, settings, analysis->warnings);
    analysis->machine =
        changed_machine(analysis->stock, (const Setting *)settings->data, (int)settings->len);

    guint first_set = settings->len;
    for (guint i = 0; i < flags->assignments->len; i++)
        if (!read_assignments("--set", flags->assignments->pdata[i], analysis->stock,
                              &analysis->machine, settings, error))
            return false;
    analysis->machine =
        changed_machine(analysis->stock, (const Setting *)settings->data, (int)settings->len);
    warn_of_inert_settings(settings, first_set, &analysis->machine, analysis->warnings);

    analysis->options = view_options_of(&flags->view, &analysis->machine);
    analysis->options.summary_width = flags->limits[LIMIT_DISPATCH];
    for (guint i = first_set; i < settings->len; i++)
        if (g_array_index(settings, Setting, i).parameter.kind == PARAMETER_DISPATCH_WIDTH)
            analysis->options.summary_width = 0;
    return true;
}

static void warn_of_doubts(const Analysis *analysis, const GPtrArray *regions)
{
    g_autofree const Kernel **kernels = g_new(const Kernel *, regions->len);
    for (guint i = 0; i < regions->len; i++)
        kernels[i] = ((const Region *)regions->pdata[i])->kernel;
    for (guint i = 0; i < analysis->settings->len; i++) {
        const Setting *setting = &g_array_index(analysis->settings, Setting, i);
        parameter_warn(&setting->parameter, setting->value, &analysis->machine, kernels,
                       (int)regions->len, analysis->warnings);
        warn_of_prerequisite(&setting->parameter, &analysis->machine, NULL, analysis->warnings);
        warn_if_overruled(&setting->parameter, &analysis->machine,
                          (const Setting *)analysis->settings->data, (int)i, kernels,
                          (int)regions->len, analysis->warnings);
    }
    if (analysis->machine.in_order && analysis->options.shown[VIEW_BOTTLENECKS])
        g_ptr_array_add(analysis->warnings,
                        g_strdup_printf("%s is in-order, so the bottleneck analysis names no units "
                                        "and no critical sequence",
                                        analysis->machine.cpu));
}

static void print_heading(const Region *region, guint number, GString *text)
{
    const char *name = region->kernel->name;
    if (region->marked)
        g_string_append_printf(text, "\n[%u] Code Region%s%s\n\n", number, *name ? " - " : "",
                               name);
}

/* Appends to `json_regions` if there is one, else to `text`. */
static bool report_region(const Analysis *analysis, const Region *region, guint number,
                          GString *text, json_t *json_regions, GError **error)
{
    const ViewFlags *flags = &analysis->flags->view;
    int64_t iterations = flags->iterations ? flags->iterations : DEFAULT_ITERATIONS;
    g_auto(Scenario) scenario = scenario_of(analysis->stock, region->kernel, analysis->settings,
                                            iterations, !flags->no_shortcuts.on);
    g_auto(Scenario) listed = {0};
    if (region->listed) {
        listed =
            scenario_of(analysis->stock, region->listed, analysis->settings, iterations, false);
        scenario.listed = &listed;
    }
    g_autoptr(ViewReport) report = view_report_new(&scenario, &analysis->options, error);
    if (!report)
        return false;
    if (json_regions) {
        json_array_append_new(json_regions, view_report_json(report, region->kernel->name));
    } else {
        print_heading(region, number, text);
        view_report_print(report, text);
    }
    return true;
}

static bool report_regions(Analysis *analysis, const GPtrArray *regions, GError **error)
{
    const McaFlags *flags = analysis->flags;
    g_auto(Delivery) delivery = {.path = report_path(&flags->view)};
    analysis->options.drain = delivery_drain(&delivery);
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *json_regions = flags->view.json.on ? json_array() : NULL;
    for (guint i = 0; i < regions->len; i++)
        if (!report_region(analysis, regions->pdata[i], i, text, json_regions, error))
            return false;
    if (json_regions)
        print_json(text, document_json(&analysis->machine, json_incref(json_regions),
                                       flags_json(flags, &analysis->machine)));
    return delivery_finish(&delivery, text, error);
}

static bool analyse(const McaFlags *flags, GPtrArray *warnings, GError **error)
{
    TargetOptions target_options = target_options_of(flags);
    if (g_strcmp0(target_options.cpu, "help") == 0 || g_str_equal(target_options.features, "help"))
        return llvm_print_cpu_help(target_options.triple, target_options.march, error);
    if (!check_destination(report_path(&flags->view), flags->input, error))
        return false;
    g_autoptr(Target) target = target_open(&target_options, error);
    if (!target)
        return false;

    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(Setting));
    Analysis analysis = {.flags = flags,
                         .stock = target_machine(target),
                         .settings = settings,
                         .warnings = warnings};
    if (!change_machine(&analysis, error))
        return false;

    RegionOptions options = {.skips_parse_failures = flags->skip & SKIP_PARSE_FAILURES,
                             .skips_unscheduled = flags->skip & SKIP_UNSCHEDULED,
                             .may_alias = !analysis.machine.noalias ||
                                          (analysis.machine.mechanisms.memory_dependences &&
                                           !analysis.machine.in_order)};
    g_autoptr(GPtrArray) regions = load_regions(target, flags->input, &options, warnings, error);
    if (!regions)
        return false;
    warn_of_doubts(&analysis, regions);
    return report_regions(&analysis, regions, error);
}

bool mca_command(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    g_auto(McaFlags) flags = {0};
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (parse_mca_flags(argv, &flags, error)) {
        if (flags.version.on)
            printf("mca-sweep %s\nLLVM version %s\n  Default target: %s\n  Host CPU: %s\n",
                   MCA_SWEEP_VERSION, llvm_version(), host_triple(), host_cpu());
        else
            analyse(&flags, warnings, error);
    }
    report_warnings(warnings);
    if (*error)
        (*error)->code = ERROR_JOB; /* llvm-mca has one status for every failure. */
    return !*error;
}
