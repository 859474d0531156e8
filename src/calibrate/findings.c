#include "calibrate/findings.h"

#include <math.h>

#include "support/text.h"

enum { COMMENT_COLUMN = 40, KIBIBYTE = 1 << 10, MEBIBYTE = 1 << 20 };

static void finding_clear(void *pointer)
{
    Finding *finding = pointer;
    g_free(finding->evidence);
    g_free(finding->obstacle);
}

GArray *finding_list_new(void)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    g_array_set_clear_func(findings, finding_clear);
    return findings;
}

void put_finding(GArray *findings, Finding finding)
{
    for (guint i = 0; i < findings->len; i++) {
        Finding *earlier = &g_array_index(findings, Finding, i);
        if (!parameter_equal(&earlier->parameter, &finding.parameter))
            continue;
        finding_clear(finding.obstacle ? &finding : earlier);
        if (!finding.obstacle)
            *earlier = finding;
        return;
    }
    g_array_append_val(findings, finding);
}

FindingCounts count_findings(const GArray *findings)
{
    FindingCounts counts = {0};
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        counts.unsteady += finding->obstacle != NULL;
        counts.measured += !finding->obstacle;
        counts.changed += !finding->obstacle && finding->value != finding->standard;
    }
    return counts;
}

static void append_value(GString *out, const Parameter *parameter, double value)
{
    const ParameterRow *row = parameter_row(parameter);
    char number[NUMBER_TEXT_SIZE];
    if (row->is_switch)
        g_string_append(out, value != 0 ? "yes" : "no");
    else if (isinf(value))
        g_string_append(out, "unlimited");
    else if (row->is_binary && value >= MEBIBYTE && fmod(value, MEBIBYTE) == 0)
        g_string_append_printf(out, "%.0fM", value / MEBIBYTE);
    else if (row->is_binary && value >= KIBIBYTE && fmod(value, KIBIBYTE) == 0)
        g_string_append_printf(out, "%.0fK", value / KIBIBYTE);
    else
        g_string_append(out, format_number(number, value));
}

static void append_finding(GString *out, const Finding *finding)
{
    const size_t start = out->len;
    const double shown = finding->obstacle ? finding->standard : finding->value;
    g_string_append_printf(out, "%s%s = ", finding->obstacle ? ";" : "", finding->parameter.name);
    if (!isnan(shown))
        append_value(out, &finding->parameter, shown);
    g_string_append_printf(out, "%*s; ", MAX(COMMENT_COLUMN - (int)(out->len - start), 1), "");
    if (finding->obstacle)
        g_string_append_printf(out, "keeps its default, since %s%s", finding->obstacle,
                               finding->evidence ? "; " : "");
    if (finding->evidence)
        g_string_append(out, finding->evidence);
    if (finding->evidence && isfinite(finding->spread))
        g_string_append_printf(out, ", spread %.1f%%", 100 * fabs(finding->spread));
    if (!finding->obstacle && !isnan(finding->standard) && finding->standard != finding->value) {
        g_string_append(out, "; was ");
        append_value(out, &finding->parameter, finding->standard);
    }
    g_string_append_c(out, '\n');
}

/* The first line has the form by which an overlay is known to be generated. */
void append_host_overlay(GString *out, const OverlayHeading *heading, const GArray *findings)
{
    g_string_append_printf(
        out,
        "; What mca-sweep calibrate found this host to have, over LLVM %s's model of %s.\n"
        "; Each value is the one with which the model comes nearest to the timing beside it. A\n"
        "; spread is the distance between the quartiles of repeated timings, and \"was\" gives "
        "the\n"
        "; default, which is that of model = hardware. The core ran at %.2f GHz.\n"
        "[machine]\ncpu = %s\nmodel = hardware\n",
        heading->llvm_version, heading->cpu, heading->gigahertz, heading->cpu);
    const char *section = NULL;
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        if (g_strcmp0(section, finding->section) != 0)
            g_string_append_printf(out, "\n; %s\n", section = finding->section);
        append_finding(out, finding);
    }
}
