#include "cli/dry_run.h"

#include <stdio.h>

#include "cli/command.h"
#include "cli/progress.h"
#include "report/wording.h"
#include "sweep/estimate.h"
#include "sweep/search.h"

static void print_axes(const Study *study)
{
    for (int i = 0; i < study->column_count; i++) {
        const Column *column = &study->columns[i];
        if (i >= study->axis_count)
            printf("  %s = %s\n", column->parameter.name, expression_text(column->expression));
        else if (column->count == 1)
            printf("  %s: %s\n", column->parameter.name,
                   setting_word(column->parameter.name, column->values[0]).text);
        else
            printf("  %s: %d values, %s to %s\n", column->parameter.name, column->count,
                   setting_word(column->parameter.name, column->values[0]).text,
                   setting_word(column->parameter.name, column->values[column->count - 1]).text);
    }
}

static void print_roughness(DesignSize size)
{
    if (size.least < size.most)
        printf("the number of points is estimated from a sample: %" G_GINT64_FORMAT
               " to %" G_GINT64_FORMAT ", with 95%% confidence\n",
               size.least, size.most);
    puts("only a sample of the points was checked, and saved work is not counted");
}

/* Returns the simulations that a run would do. */
static int64_t print_work(const StudyRun *run, int64_t points)
{
    const Study *study = run->sweep->study;
    int kernels = run->sweep->kernel_count, shards = run->request->shard_count;
    bool searches = study->method == METHOD_SEARCH;
    DesignSize size = design_size(run->sweep->design);
    const char *qualifier = searches ? "up to " : size.least < size.most ? "about " : "";
    printf("%s, %s: %s%" G_GINT64_FORMAT " point%s x %d kernel%s = %" G_GINT64_FORMAT
           " simulations, and %d for baselines and curves\n",
           study->stock->cpu, METHOD_NAMES[study->method], qualifier, points,
           points == 1 ? "" : "s", kernels, kernels == 1 ? "" : "s", points * kernels,
           kernels * (1 + design_curve_count(run->sweep->design)));
    print_axes(study);
    if (searches)
        return points * kernels;
    if (size.is_rough)
        print_roughness(size);
    if (!run->output || size.is_rough)
        return points * kernels / MAX(shards, 1);
    g_autoptr(GArray) ranges = run_missing(run);
    int64_t left = ranges_points(output_layout(run->output), ranges);
    if (left < points * kernels)
        printf("still to do%s: %" G_GINT64_FORMAT " simulations\n", shards ? " in this shard" : "",
               left);
    return left;
}

/* A search runs a point once to choose it and once to store it, and the curves of a one-at-a-time
 * design repeat its points. Recordings, which take nearly all the time, are spared both. */
static double count_runs(const StudyRun *run, int64_t simulations)
{
    const Description *study = run->sweep->description;
    const Method method = run->sweep->study->method;
    const bool repeats = run->request->no_shortcuts || !description_has_recordings(study);
    const int curves = repeats || method != METHOD_ONE_AT_A_TIME ? study->curve_count : 0;
    return (double)simulations * (repeats && method == METHOD_SEARCH ? 2 : 1) +
           study->kernel_count * (1.0 + curves);
}

static bool print_estimate(StudyRun *run, GError **error)
{
    const RunRequest *request = run->request;
    bool searches = run->sweep->study->method == METHOD_SEARCH;
    report_warnings(run->loaded->warnings);
    g_autoptr(GError) refusal = NULL;
    if (!run_open(run, &refusal))
        report_warning("%s", refusal->message);
    const Description *description = run->sweep->description;
    DesignSize design = design_size(run->sweep->design);
    int64_t points = searches ? search_budget(run->sweep->study) : design.points;
    int64_t left = print_work(run, points);

    g_autoptr(RowLayout) layout = layout_new(description);
    SweepEstimate estimate;
    if (!estimate_sweep(run->sweep, layout, !request->no_shortcuts, &estimate, error))
        return false;
    double runs = count_runs(run, left);
    g_autofree char *time = duration_text(
        design.seconds + (estimate.warming_seconds + estimate.seconds * runs) / request->threads);
    g_autofree char *size =
        g_format_size((guint64)(estimate.fixed_bytes +
                                estimate.bytes * (double)points * description->kernel_count));
    printf("estimated time: %s on %d thread%s\nestimated size: %s, in %s\n", time, request->threads,
           request->threads == 1 ? "" : "s", size, run->path);
    return true;
}

bool print_dry_run(const Config *config, const RunRequest *request, GError **error)
{
    g_autoptr(GPtrArray) runs = runs_load(config, request, error);
    for (guint i = 0; runs && i < runs->len; i++)
        if (!print_estimate(runs->pdata[i], error))
            return false;
    return runs != NULL;
}
