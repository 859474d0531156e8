#include "calibrate/calibration.h"

#include <math.h>
#include <string.h>

#include "config/study.h"
#include "kernel/addresses.h"
#include "measure/prediction.h"
#include "llvm/listing.h"

const double LEAST_GAIN = 0.04;

/* Most values are small whole numbers, which need less than measure's precision. */
static const Agreement ROUGH_AGREEMENT = {.count = 3, .spread = 0.03, .frames = 256};
static const double PROBE_SECONDS = 2;
static const double FAILED_RUN = 100;    /* its misfit */
static const double LONG_LATENCY = 1000; /* No extra_latency takes it down to 0. */

const char *obstacle_to(const Measurand *measurand)
{
    return measurand->failure ? measurand->failure
                              : unsteadiness_text(measurand->timing.figure.steadiness);
}

static void time_on_host(Calibration *calibration, Probe *const *probes, int count)
{
    g_autofree Measurand *measurands = g_new0(Measurand, count);
    for (int i = 0; i < count; i++)
        measurands[i] =
            (Measurand){probes[i]->code, .failure = probes[i]->code ? NULL : probes[i]->obstacle};
    measure_together(&calibration->stopwatch, measurands, count);
    for (int i = 0; i < count; i++) {
        const Measurand *measurand = &measurands[i];
        probes[i]->figure = measurand->timing.figure;
        probes[i]->obstacle = obstacle_to(measurand);
        if (measurand->is_illegal)
            g_clear_pointer(&probes[i]->kernel, kernel_free);
    }
}

bool calibration_init(Calibration *calibration, Target *target, GError **error)
{
    *calibration =
        (Calibration){target, .defaults = g_array_new(FALSE, FALSE, sizeof(Setting)),
                      .findings = finding_list_new(),
                      .stopwatch = {COUNT_CLOCK, PROBE_SECONDS, .agreement = ROUGH_AGREEMENT},
                      .time_probes = time_on_host};
    const Machine *stock = target_machine(target);
    if (stock->in_order)
        return fail(error, ERROR_USAGE,
                    "LLVM's model of %s is in-order, and lacks what calibrate measures; name an "
                    "out-of-order CPU with --cpu",
                    stock->cpu);
    /* The warning of a CPU without a machine file is about what calibration now supplies. */
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (!read_machine("hardware", NULL, stock, calibration->defaults, warnings, error))
        return false;
    calibration->settings = g_array_copy(calibration->defaults);
    return true;
}

void calibration_clear(Calibration *calibration)
{
    g_clear_pointer(&calibration->defaults, g_array_unref);
    g_clear_pointer(&calibration->settings, g_array_unref);
    g_clear_pointer(&calibration->findings, g_array_unref);
    stopwatch_clear(&calibration->stopwatch);
}

static Kernel *assemble(Target *target, const char *text)
{
    g_autoptr(Listing) listing =
        listing_parse(target, "probe", text, strlen(text), &(ParseOptions){0}, NULL);
    if (!listing)
        return NULL;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    for (int i = 0; i < listing_count(listing); i++) {
        if (listing_statements(listing)[i].kind == STATEMENT_ERROR)
            return NULL;
        if (listing_statements(listing)[i].kind == STATEMENT_INSTRUCTION)
            g_array_append_val(steps, (Step){.index = i});
    }
    g_autoptr(GArray) lacking = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(Kernel) kernel =
        listing_lower(listing, (const Step *)steps->data, (int)steps->len, lacking, NULL);
    if (!kernel || lacking->len > 0)
        return NULL;
    kernel->name = g_strdup("probe");
    analyze_addresses(kernel);
    return g_steal_pointer(&kernel);
}

Probe *probe_new(const Calibration *calibration, const char *text, ProbeKind kind)
{
    Target *target = calibration->target;
    Probe *probe = g_new(Probe, 1);
    *probe = (Probe){assemble(target, text), .figure = {NAN, NAN, UNSTEADY_SHARED},
                     .obstacle = "the model lacks an instruction of its probe"};
    if (probe->kernel && kind != PROBE_SIMULATED)
        probe->code = host_code_of_kernel(target, probe->kernel, NULL);
    return probe;
}

void probe_free(Probe *probe)
{
    g_clear_pointer(&probe->kernel, kernel_free);
    host_code_free(probe->code);
    g_free(probe);
}

GPtrArray *probe_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)probe_free);
}

static Machine machine_under(const Calibration *calibration, const GArray *settings)
{
    return changed_machine(target_machine(calibration->target), (const Setting *)settings->data,
                           (int)settings->len);
}

Machine calibrated_machine(const Calibration *calibration)
{
    return machine_under(calibration, calibration->settings);
}

Parameter named_parameter(const Calibration *calibration, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Parameter parameter;
    if (!parameter_find(target_machine(calibration->target), name, &parameter, NULL))
        g_error("calibration names %s, which is no parameter", name);
    return parameter;
}

static double value_in_effect(const Calibration *calibration, const GArray *settings,
                              const Parameter *parameter, const Kernel *kernel)
{
    Machine machine = machine_under(calibration, settings);
    if (!kernel || parameter_row(parameter)->subject != OF_INSTRUCTIONS)
        return parameter_value(parameter, &machine, NULL, 0);
    g_autoptr(GArray) used = settings_for_kernel(settings, kernel);
    g_autofree Kernel *changed =
        changed_kernel(kernel, &machine, (const Setting *)used->data, (int)used->len);

    /* Fusion leaves no one count of micro-ops, so the model's own stands for it. */
    for (int i = 0; parameter->kind == PARAMETER_UOPS && i < changed->count; i++)
        if (parameter_matches(parameter, &changed->instructions[i]))
            return changed->instructions[i].uops;
    return parameter_value(parameter, &machine, (const Kernel *[]){changed}, 1);
}

double added_latency(const Calibration *calibration, const GArray *settings,
                     const Parameter *parameter, const Kernel *kernel)
{
    if (!kernel || parameter->kind != PARAMETER_LATENCY)
        return 0;
    const Setting trial = {*parameter, LONG_LATENCY};
    g_autoptr(GArray) tried = settings_for_kernel(settings, kernel);
    g_array_append_val(tried, trial);
    return value_in_effect(calibration, tried, parameter, kernel) - LONG_LATENCY;
}

double value_under(const Calibration *calibration, const GArray *settings,
                   const Parameter *parameter, const Kernel *kernel)
{
    return value_in_effect(calibration, settings, parameter, kernel) -
           added_latency(calibration, settings, parameter, kernel);
}

double predict_probe(const Calibration *calibration, const Probe *probe)
{
    return predict_as_timed(target_machine(calibration->target), probe->kernel,
                            calibration->settings);
}

double misfit(const Calibration *calibration, Probe *const *probes, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        double error = fabs(log(predict_probe(calibration, probes[i]) / probes[i]->figure.cycles));
        sum += isfinite(error) ? error : FAILED_RUN;
    }
    return sum / count;
}

double misfit_with(Calibration *calibration, Setting trial, Probe *const *probes, int count)
{
    g_array_append_val(calibration->settings, trial);
    double error = misfit(calibration, probes, count);
    g_array_set_size(calibration->settings, calibration->settings->len - 1);
    return error;
}

/* Of values that fit alike, the one nearest to the present one claims the least. */
double best_value(Calibration *calibration, const Parameter *parameter, int least, int most,
                  Probe *const *probes, int count)
{
    static const double ALIKE = 1e-3;
    const double present =
        value_under(calibration, calibration->settings, parameter, probes[0]->kernel);
    double best = present;
    double least_error = misfit(calibration, probes, count) - LEAST_GAIN / count;
    for (int value = least; value <= most && least_error > 0; value++) {
        if (value == present || !parameter_check(parameter, value, NULL))
            continue;
        double error = misfit_with(calibration, (Setting){*parameter, value}, probes, count);
        bool is_nearer = fabs(value - present) < fabs(best - present);
        if (error < least_error + (is_nearer ? ALIKE : -ALIKE)) {
            best = value;
            least_error = fmax(error, ALIKE);
        }
    }
    return best;
}

void add_finding(Calibration *calibration, Finding finding, const Kernel *kernel)
{
    finding.section = calibration->section;
    finding.standard = value_under(calibration, calibration->defaults, &finding.parameter, kernel);
    if (!finding.obstacle && !parameter_check(&finding.parameter, finding.value, NULL))
        finding.obstacle = g_strdup("no value in its range explains the timing");
    if (!finding.obstacle) {
        Setting setting = {finding.parameter, finding.value};
        g_array_append_val(calibration->settings, setting);
    }
    put_finding(calibration->findings, finding);
}

void raise_to(Calibration *calibration, const char *name, double least, const char *reason)
{
    Finding finding = {.parameter = named_parameter(calibration, "%s", name), .spread = NAN};
    finding.value = fmin(least, (double)parameter_row(&finding.parameter)->maximum);
    if (value_under(calibration, calibration->settings, &finding.parameter, NULL) >= finding.value)
        return;
    finding.evidence = g_strconcat("not timed, but ", reason, NULL);
    add_finding(calibration, finding, NULL);
}
