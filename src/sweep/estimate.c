#include "sweep/estimate.h"

#include <math.h>
#include <string.h>

#include "model/program.h"
#include "replay/pass.h"
#include "replay/warming.h"
#include "sweep/builder.h"

enum {
    MAX_SAMPLES = 16,
    SAMPLE_TIME = 50000, /* microseconds */
    SAMPLE_MEMORY = 16 << 20,

    /* HDF5's own structures. */
    ARRAY_BYTES = 3500,
    KERNEL_BYTES = 1000
};

/* Runs neighbouring points, so that reuse and compression are much as they will be. */
static bool time_sample(BlockBuilder *builder, const RowLayout *layout, int series_index,
                        double place, SweepEstimate *sum, GError **error)
{
    const RowSeries *series = &layout->series[series_index];
    int64_t first = (int64_t)(place * (double)series->length) / series->slab * series->slab;
    int64_t start = g_get_monotonic_time(), row = first;
    double bytes = 0;
    while (row < series->length && (row == first || g_get_monotonic_time() - start < SAMPLE_TIME)) {
        builder_start(builder, series_index, row);
        RowSource source;
        do {
            source = builder_add(builder, error);
            if (source == ROW_FAILED)
                return false;
        } while (builder_continues(builder, series_index, ++row) &&
                 (source == ROW_REUSED || g_get_monotonic_time() - start < SAMPLE_TIME));
        RowBlock block;
        builder_take(builder, &block);
        bytes += block.header.bytes;
        g_bytes_unref(block.content);
    }
    double rows = (double)(row - first);
    sum->seconds += (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC / rows;
    sum->bytes += bytes / rows;
    return true;
}

static bool changes_geometry(const Study *study, const Kernel *kernel, const Column *column)
{
    Machine one = study->baseline, other = study->baseline;
    apply_to_machine(&one, &(Setting){column->parameter, 16}, 1);
    apply_to_machine(&other, &(Setting){column->parameter, 32}, 1);
    Mechanisms a = geometry_of(kernel, &one.mechanisms), b = geometry_of(kernel, &other.mechanisms);
    return memcmp(&a, &b, sizeof a) != 0;
}

/* About how many times a recording is read to warm the caches and the predictor. */
static double count_warmings(const Sweep *sweep, const Kernel *kernel)
{
    const Study *study = sweep->study;
    double alone = 1, together = 1, points = (double)sweep->description->point_count;
    for (int i = 0; i < study->column_count; i++) {
        const Column *column = &study->columns[i];
        if (!is_mechanism(&column->parameter) || !changes_geometry(study, kernel, column))
            continue;
        alone += MAX(column->count - 1, 0);
        together *= column->count ? column->count : points;
    }
    return study->method == METHOD_ONE_AT_A_TIME ? alone : fmax(alone, fmin(together, points));
}

/* A sampled recording's first simulation also warms it, and one by a new builder does not. */
static bool time_kernel(const Sweep *sweep, const RowLayout *layout, BlockBuilder *builder,
                        int kernel, double place, SweepEstimate *sum, GError **error)
{
    const Program *program = sweep->kernels[kernel]->program;
    if (!program || !sampled_windows(program))
        return time_sample(builder, layout, kernel, place, sum, error);
    g_autoptr(BlockBuilder) fresh = builder_new(sweep, layout, true, SAMPLE_MEMORY, NULL);
    SweepEstimate cold = {0};
    double before = sum->seconds;
    if (!time_sample(builder, layout, kernel, place, &cold, error) ||
        !time_sample(fresh, layout, kernel, place, sum, error))
        return false;
    sum->warming_seconds += fmax(cold.seconds - (sum->seconds - before), 0) *
                            count_warmings(sweep, sweep->kernels[kernel]);
    return true;
}

bool estimate_sweep(const Sweep *sweep, const RowLayout *layout, bool shortcuts,
                    SweepEstimate *estimate, GError **error)
{
    const double golden_ratio = 0.618033988749895;
    g_autoptr(BlockBuilder) builder = builder_new(sweep, layout, shortcuts, SAMPLE_MEMORY, NULL);
    int samples = MIN(sweep->kernel_count, MAX_SAMPLES);
    SweepEstimate sum = {0};
    for (int i = 0; i < samples; i++)
        if (!time_kernel(sweep, layout, builder, (int)((int64_t)i * sweep->kernel_count / samples),
                         fmod(0.5 + i * golden_ratio, 1), &sum, error))
            return false;
    /* The parameters and the cost of a point are stored once for all kernels. */
    SweepEstimate design = {0};
    if (!time_sample(builder, layout, layout->series_count - 1, 0.5, &design, error))
        return false;
    *estimate =
        (SweepEstimate){sum.seconds / samples + design.seconds / sweep->kernel_count,
                        sum.bytes / samples + design.bytes / sweep->kernel_count,
                        ARRAY_BYTES * layout->array_count + KERNEL_BYTES * sweep->kernel_count,
                        sum.warming_seconds * sweep->kernel_count / samples};
    return true;
}
