#include "simulated.h"

#include <math.h>
#include <string.h>

#include "measure/prediction.h"

/* Each timing is up to 1% off. */
static void simulate_probes(Calibration *calibration, Probe *const *probes, int count)
{
    const Simulated *host = (Simulated *)calibration;
    for (int i = 0; i < count; i++) {
        Probe *probe = probes[i];
        if (!probe->kernel)
            continue;
        const double cycles =
            predict_as_timed(target_machine(calibration->target), probe->kernel, host->truth);
        const bool is_shared = !g_strcmp0(host->shared_opcode, probe->kernel->instructions->opcode);
        probe->figure = is_shared ? (Figure){1.6 * cycles, 0.3, UNSTEADY_SHARED}
                                  : (Figure){cycles * (0.99 + 0.01 * (i % 3)), 0.005, STEADY};
        probe->obstacle = unsteadiness_text(probe->figure.steadiness);
    }
}

void simulated_init(Simulated *host, const char *cpu, const char *truth)
{
    *host = (Simulated){0};
    if (!calibration_init(&host->calibration, open_host_target(cpu, NULL), NULL))
        g_error("%s cannot be calibrated", cpu);
    host->calibration.time_probes = simulate_probes;
    host->truth = g_array_copy(host->calibration.defaults);
    g_auto(GStrv) words = g_strsplit_set(truth, " =", -1);
    for (char **word = words; *word; word += 2) {
        Setting setting = {named_parameter(&host->calibration, "%s", word[0]),
                           g_ascii_strtod(word[1], NULL)};
        g_array_append_val(host->truth, setting);
    }
}

void simulated_clear(Simulated *host)
{
    Target *target = host->calibration.target;
    calibration_clear(&host->calibration);
    g_array_unref(host->truth);
    target_close(target);
}

double found(const Simulated *host, const char *name)
{
    const GArray *findings = host->calibration.findings;
    for (guint i = findings->len; i-- > 0;) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        if (strcmp(finding->parameter.name, name) == 0 && !finding->obstacle)
            return finding->value;
    }
    return NAN;
}

char *line_of(const Simulated *host, const char *name)
{
    g_autoptr(GString) overlay = g_string_new(NULL);
    append_host_overlay(overlay, &(OverlayHeading){"cpu", "22", 3}, host->calibration.findings);
    while (g_string_replace(overlay, "  ", " ", 0) > 0)
        continue;
    g_auto(GStrv) lines = g_strsplit(overlay->str, "\n", -1);
    g_autofree char *start = g_strconcat(name, " = ", NULL);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line + (**line == ';'), start))
            return g_strdup(*line);
    return g_strdup("");
}
