#include "fit/summary.h"

#include <math.h>

enum { CHANGES_SHOWN = 15, KERNELS_SHOWN = 10, CODE_COLUMNS = 30 };

/* Relative errors of one part of the measurements. A kernel that fails counts as 100%. */
typedef struct {
    int count;
    double mean;
    double median;
    double close; /* the share that is within 10% */
} Accuracy;

static double error_of(const Measurement *measurement, bool after)
{
    double cycles = after ? measurement->after : measurement->before;
    return isnan(cycles) ? 1 : relative_error(cycles, measurement->cycles);
}

static int descending(double a, double b)
{
    return (a < b) - (a > b);
}

static int worst_first(const void *a, const void *b, void *after)
{
    return descending(error_of(*(const Measurement *const *)a, *(const bool *)after),
                      error_of(*(const Measurement *const *)b, *(const bool *)after));
}

static GPtrArray *ranked_part(const Fit *fit, bool held_out, bool after)
{
    GPtrArray *part = g_ptr_array_new();
    for (guint i = 0; i < fit->measurements->len; i++)
        if (g_array_index(fit->measurements, Measurement, i).held_out == held_out)
            g_ptr_array_add(part, &g_array_index(fit->measurements, Measurement, i));
    g_ptr_array_sort_with_data(part, worst_first, &after);
    return part;
}

static Accuracy fit_accuracy(const Fit *fit, bool held_out, bool after)
{
    g_autoptr(GPtrArray) part = ranked_part(fit, held_out, after);
    Accuracy accuracy = {.count = (int)part->len};
    for (guint i = 0; i < part->len; i++) {
        double error = error_of(part->pdata[i], after);
        accuracy.mean += error / part->len;
        accuracy.close += (error <= 0.1) / (double)part->len;
        accuracy.median += error * ((i == part->len / 2) + (i == (part->len - 1) / 2)) / 2;
    }
    return accuracy;
}

static int greatest_gain_first(const void *a, const void *b)
{
    return descending((*(const Tunable *const *)a)->gain, (*(const Tunable *const *)b)->gain);
}

static GPtrArray *ranked_changes(const Fit *fit)
{
    GPtrArray *changes = g_ptr_array_new();
    for (guint i = 0; i < fit->tunables->len; i++)
        if (!isnan(g_array_index(fit->tunables, Tunable, i).value))
            g_ptr_array_add(changes, &g_array_index(fit->tunables, Tunable, i));
    g_ptr_array_sort(changes, greatest_gain_first);
    return changes;
}

static const char *value_text(char buffer[NUMBER_TEXT_SIZE], const Parameter *parameter,
                              double value)
{
    if (parameter->kind == PARAMETER_NOALIAS)
        return value != 0 ? "yes" : "no";
    return isinf(value) ? "unlimited" : format_number(buffer, value);
}

static void append_accuracy(GString *out, const Fit *fit, bool held_out)
{
    Accuracy before = fit_accuracy(fit, held_out, false);
    Accuracy after = fit_accuracy(fit, held_out, true);
    if (after.count == 0)
        return;
    g_string_append_printf(out,
                           "%s mean error: %.1f%% before, %.1f%% after (%d kernel%s)\n"
                           "  median: %.1f%% before, %.1f%% after\n"
                           "  kernels within a tenth: %.0f%% before, %.0f%% after\n",
                           held_out ? "Held-out" : "Training", 100 * before.mean, 100 * after.mean,
                           after.count, after.count == 1 ? "" : "s", 100 * before.median,
                           100 * after.median, 100 * before.close, 100 * after.close);
}

static void append_changes(GString *out, const Fit *fit)
{
    g_autoptr(GPtrArray) changes = ranked_changes(fit);
    g_string_append_printf(out, "\nChanges that the data support: %u\n", changes->len);
    if (changes->len > 0)
        g_string_append_printf(out, "  %-42s %9s %9s %7s %7s %7s\n", "parameter", "from", "to",
                               "gain", "better", "worse");
    for (guint i = 0; i < MIN(changes->len, CHANGES_SHOWN); i++) {
        const Tunable *tunable = changes->pdata[i];
        char from[NUMBER_TEXT_SIZE];
        char to[NUMBER_TEXT_SIZE];
        g_autofree char *name = tunable->siblings && tunable->siblings->len > 0
                                    ? g_strdup_printf("%s and %u alike", tunable->parameter.name,
                                                      tunable->siblings->len)
                                    : g_strdup(tunable->parameter.name);
        g_string_append_printf(out, "  %-42s %9s %9s %7.2f %7d %7d\n", name,
                               value_text(from, &tunable->parameter, tunable->start),
                               value_text(to, &tunable->parameter, tunable->value),
                               100 * tunable->gain, tunable->improved, tunable->worsened);
    }
    if (changes->len > CHANGES_SHOWN)
        g_string_append_printf(out, "  and %u more in the overlay\n", changes->len - CHANGES_SHOWN);
}

static void append_mnemonics(GString *out, const Kernel *kernel)
{
    size_t start = out->len;
    int shown = 0;
    for (; shown < kernel->count && out->len - start < CODE_COLUMNS; shown++)
        g_string_append_printf(out, " %s", kernel->instructions[shown].mnemonic);
    if (shown < kernel->count)
        g_string_append_printf(out, " and %d more", kernel->count - shown);
    g_string_append_c(out, '\n');
}

static void append_worst(GString *out, const Fit *fit, bool held_out)
{
    g_autoptr(GPtrArray) part = ranked_part(fit, held_out, true);
    g_string_append_printf(out,
                           "\nWorst remaining %s kernels, in cycles per iteration:\n"
                           "  %-24s %8s %8s %8s %7s  %s\n",
                           held_out ? "held-out" : "training", "kernel", "measured", "before",
                           "after", "error", "instructions");
    for (guint i = 0; i < MIN(part->len, KERNELS_SHOWN); i++) {
        const Measurement *measurement = part->pdata[i];
        g_autofree char *name = excerpt_text(measurement->kernel->name);
        g_string_append_printf(out, "  %-24s %8.2f %8.2f %8.2f %+6.0f%% ", name,
                               measurement->cycles, measurement->before, measurement->after,
                               100 * (measurement->after / measurement->cycles - 1));
        append_mnemonics(out, measurement->kernel);
    }
}

static void append_check(GString *out, const char *name, const Validation *check)
{
    if (check->count > 0)
        g_string_append_printf(
            out, "  %s: %.1f%% mean error without the changes, %.1f%% with them (%d kernel%s)\n",
            name, 100 * check->before / check->count, 100 * check->after / check->count,
            check->count, check->count == 1 ? "" : "s");
}

char *fit_refusal(const Fit *fit)
{
    int changes = count_changes(fit->tunables);
    if (fit->verdict != VERDICT_NO_GAIN && fit->verdict != VERDICT_WORSE)
        return changes > 0 ? NULL
                           : g_strdup("does not help: the measurements support no change, so the "
                                      "stock values are kept");
    const char *finding = fit->verdict == VERDICT_WORSE
                              ? "does not help: it is worse on the held-out kernels"
                              : "does not help on held-out kernels by more than chance";
    return g_strconcat(finding, ", so the stock values are kept",
                       changes > 0 ? ", except those that were measured directly" : "", NULL);
}

static void append_verdict(GString *out, const Fit *fit)
{
    g_autofree char *refusal = fit_refusal(fit);
    if (refusal)
        g_string_append_printf(out, "The fit %s.\n", refusal);
    if (fit->verdict == VERDICT_HELPS)
        g_string_append(out, "The fit helps on kernels that it has not seen.\n");
    if (fit->verdict == VERDICT_UNCHECKED)
        return;
    append_check(out, "held out", &fit->held_out);
    append_check(out, "cross-validated", &fit->crossed);
    g_string_append_c(out, '\n');
}

void append_fit_report(GString *out, const Fit *fit)
{
    append_verdict(out, fit);
    bool any_held_out = fit_accuracy(fit, true, true).count > 0;
    append_accuracy(out, fit, true);
    if (!any_held_out)
        g_string_append(out, fit->verdict == VERDICT_UNCHECKED
                                 ? "Nothing is held out, so no other kernel has checked this fit.\n"
                                 : "Nothing is held out of the final fit.\n");
    append_accuracy(out, fit, false);
    append_changes(out, fit);
    append_worst(out, fit, any_held_out);
}

/* The study's settings and then the tunables', so that of two for one parameter the later counts.
 */
typedef struct {
    const Study *study;
    GArray *settings;
    GPtrArray *owners; /* for each its tunable, or NULL if it is not fitted */
} Lines;

static Lines list_lines(const Fit *fit)
{
    const Study *study = fit->study;
    Lines lines = {study, g_array_new(FALSE, FALSE, sizeof(Setting)), g_ptr_array_new()};
    g_array_append_vals(lines.settings, study->settings, study->setting_count);
    g_ptr_array_set_size(lines.owners, study->setting_count);
    for (guint i = 0; i < fit->tunables->len; i++) {
        Tunable *tunable = &g_array_index(fit->tunables, Tunable, i);
        append_tunable_settings(lines.settings, tunable, tunable->value, &study->baseline);
        while (lines.owners->len < lines.settings->len)
            g_ptr_array_add(lines.owners, tunable);
    }
    return lines;
}

static void append_lines_of(GString *out, const Lines *lines, const Tunable *owner,
                            const char *comment)
{
    const Setting *settings = (const Setting *)(void *)lines->settings->data;
    for (guint i = 0; i < lines->settings->len; i++) {
        bool counts = lines->owners->pdata[i] == owner && !isnan(settings[i].value) &&
                      settings[i].parameter.kind != PARAMETER_NEW_PORT &&
                      (owner || !is_from_model(lines->study, &settings[i]));
        if (!counts || find_setting(settings, (int)lines->settings->len, &settings[i].parameter) !=
                           &settings[i])
            continue;
        if (comment)
            g_string_append_printf(out, "\n; %s\n", g_steal_pointer(&comment));
        char value[NUMBER_TEXT_SIZE];
        g_string_append_printf(out, "%s = %s\n", settings[i].parameter.name,
                               value_text(value, &settings[i].parameter, settings[i].value));
    }
}

static void append_overlay_head(GString *out, const Fit *fit)
{
    g_string_append_printf(out, "; LLVM %s's model of %s, fitted to", llvm_version(),
                           fit->study->baseline.cpu);
    for (char **path = fit->paths; *path; path++) {
        g_autofree char *name = g_path_get_basename(*path);
        g_autofree char *shown = excerpt_text(name);
        g_string_append_printf(out, "%s %s", path == fit->paths ? "" : ",", shown);
    }
    bool held_out = fit_accuracy(fit, true, true).count > 0;
    Accuracy after = fit_accuracy(fit, held_out, true);
    g_string_append_printf(out,
                           ".\n; Mean error on %d %s kernel%s: %.1f%% before, %.1f%% after.\n"
                           "; A gain is the points of training error that come back without the "
                           "change.\n[machine]\n",
                           after.count, held_out ? "held-out" : "training",
                           after.count == 1 ? "" : "s",
                           100 * fit_accuracy(fit, held_out, false).mean, 100 * after.mean);
    if (fit->study->model != MODEL_LLVM)
        g_string_append_printf(out, "model = %s\n", MODEL_NAMES[fit->study->model]);
    append_dropped_settings(out, fit->study);
    append_new_ports(out, fit->study);
}

void append_fit_overlay(GString *out, const Fit *fit)
{
    append_overlay_head(out, fit);
    g_autofree char *refusal = fit_refusal(fit);
    if (refusal)
        g_string_append_printf(out, "; The fit %s.\n", refusal);
    Lines lines = list_lines(fit);
    append_lines_of(out, &lines, NULL, "Not fitted: from the config.");
    g_autoptr(GPtrArray) changes = ranked_changes(fit);
    for (guint i = 0; i < changes->len; i++) {
        const Tunable *tunable = changes->pdata[i];
        char start[NUMBER_TEXT_SIZE];
        g_autofree char *comment = g_strdup_printf(
            "Was %s%s. Gain %.2f; kernels better: %d, worse: %d.%s",
            tunable->start_differs ? "up to " : "",
            value_text(start, &tunable->parameter, tunable->start), 100 * tunable->gain,
            tunable->improved, tunable->worsened,
            is_plausible(tunable, tunable->value)
                ? ""
                : " It is far from the model's value, and may stand in for another effect.");
        append_lines_of(out, &lines, tunable, comment);
    }
    g_array_unref(lines.settings);
    g_ptr_array_unref(lines.owners);
}

void append_fit_predictions(GString *out, const Fit *fit)
{
    g_string_append(out, "kernel,hex,part,measured,before,after\n");
    for (int held_out = 1; held_out >= 0; held_out--) {
        g_autoptr(GPtrArray) part = ranked_part(fit, held_out, true);
        for (guint i = 0; i < part->len; i++) {
            const Measurement *measurement = part->pdata[i];
            append_csv_text(out, measurement->kernel->name);
            g_string_append_printf(out, ",%s,%s,%.6g,%.6g,%.6g\n", measurement->hex,
                                   held_out ? "held_out" : "training", measurement->cycles,
                                   measurement->before, measurement->after);
        }
    }
}
