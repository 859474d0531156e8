#include "sweep/builder.h"

#include "sweep/evaluator.h"
#include "sweep/reuse.h"

enum { PAGE_BYTES = 256 << 10 };

struct BlockBuilder {
    const Sweep *sweep;
    const RowLayout *layout;
    RunOptions options;
    Evaluator *evaluator;
    ReuseCache *cache;
    Packer *packer;

    /* Storage for the rows that the block and the cache point to. */
    GPtrArray *pages;
    size_t page_bytes;
    size_t used; /* counted through all pages */
    size_t memory;

    const RowSeries *series;
    BlockHeader block;
    const uint8_t **rows;
    char *failure; /* the block's first */
};

BlockBuilder *builder_new(const Sweep *sweep, const RowLayout *layout, bool shortcuts,
                          size_t memory, const atomic_int *stop)
{
    const Study *study = sweep->study;
    BlockBuilder *builder = g_new(BlockBuilder, 1);
    *builder =
        (BlockBuilder){.sweep = sweep,
                       .layout = layout,
                       .options = {.iterations = study->iterations,
                                   .histogram_bins = sweep->description->histogram_bins,
                                   .top_down = sweep->description->top_down,
                                   .counts_misses = sweep->description->has_misses,
                                   .extrapolate = shortcuts,
                                   .stop = stop},
                       .evaluator = evaluator_new(),
                       .cache = shortcuts ? reuse_cache_new(study->columns, study->column_count,
                                                            study->method != METHOD_GRID)
                                          : NULL,
                       .packer = packer_new(layout),
                       .pages = g_ptr_array_new_with_free_func(g_free),
                       .page_bytes = PAGE_BYTES,
                       .memory = shortcuts ? memory : 0,
                       .block.series = -1};
    int slab = 1;
    for (int i = 0; i < layout->series_count; i++) {
        slab = MAX(slab, layout->series[i].slab);
        builder->page_bytes = MAX(builder->page_bytes, (size_t)layout->series[i].row_bytes);
    }
    builder->rows = g_new(const uint8_t *, slab);
    return builder;
}

void builder_free(BlockBuilder *builder)
{
    evaluator_free(builder->evaluator);
    g_clear_pointer(&builder->cache, reuse_cache_free);
    packer_free(builder->packer);
    g_ptr_array_unref(builder->pages);
    g_free((void *)builder->rows);
    g_free(builder->failure);
    g_free(builder);
}

static uint8_t *new_row(BlockBuilder *builder)
{
    size_t size = builder->page_bytes, bytes = builder->series->row_bytes;
    if (builder->used % size + bytes > size)
        builder->used += size - builder->used % size;
    if (builder->used / size == builder->pages->len)
        g_ptr_array_add(builder->pages, g_malloc0(size + ROW_SLACK));
    uint8_t *row = (uint8_t *)builder->pages->pdata[builder->used / size] + builder->used % size;
    builder->used += bytes;
    return row;
}

static void forget_rows(BlockBuilder *builder)
{
    builder->used = 0;
    if (builder->cache)
        reuse_cache_clear(builder->cache);
}

bool builder_continues(const BlockBuilder *builder, int series, int64_t row)
{
    const BlockHeader *block = &builder->block;
    return series == block->series && row == block->first + block->count &&
           row < slab_end(builder->series, block->first);
}

void builder_start(BlockBuilder *builder, int series, int64_t row)
{
    if (series != builder->block.series)
        forget_rows(builder);
    builder->series = &builder->layout->series[series];
    builder->block = (BlockHeader){.series = series, .first = row};
    builder->options.level =
        builder->series->section == SECTION_POINTS ? builder->sweep->study->level : LEVEL_SUMMARY;
}

static char *describe_place(const BlockBuilder *builder, int64_t index, const double *point)
{
    if (!point)
        return g_strdup("on the baseline");
    g_autofree char *values = study_point_text(builder->sweep->study, point);
    if (builder->series->section == SECTION_CURVES)
        return g_strdup_printf("on a curve, first at %s", values);
    return g_strdup_printf("first at point %" G_GINT64_FORMAT " (%s)", index,
                           *values ? values : "the baseline");
}

static char *describe_failure(const BlockBuilder *builder, int64_t index, const double *point,
                              const Outcome *outcome)
{
    const Kernel *kernel = builder->sweep->kernels[builder->series->kernel];
    g_autofree char *place = describe_place(builder, index, point);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s is %s, %s: ", kernel->name, status_names[outcome->statistics.status],
                    place);
    if (outcome->failed_instruction >= 0) {
        g_autofree char *instruction =
            g_strdup(kernel->instructions[outcome->failed_instruction].text);
        g_string_append_printf(text, "'%s' ", g_strdelimit(instruction, "\t\n", ' '));
    }
    return g_string_free(g_string_append(text, failure_text(outcome->failure)), false);
}

static RowSource simulate(BlockBuilder *builder, int64_t index, const double *point, GError **error)
{
    const RowSeries *series = builder->series;
    const Kernel *kernel = builder->sweep->kernels[series->kernel];
    Experiment experiment = study_experiment(builder->sweep->study, kernel);
    const Outcome *outcome =
        evaluate_point(builder->evaluator, &experiment, point, &builder->options);
    if (outcome->failure == FAILURE_STOPPED)
        return ROW_STOPPED;
    if (ends_the_work(outcome->failure)) {
        fail_for_good(kernel, outcome->failure, error);
        return ROW_FAILED;
    }
    uint8_t *row = new_row(builder);
    if (!pack_statistics(builder->layout, series, &builder->sweep->labelling, &outcome->statistics,
                         row)) {
        fail(error, ERROR_JOB, "%s: a count does not fit in 32 bits; use 'iterations = steady'",
             kernel->name);
        return ROW_FAILED;
    }
    builder->rows[builder->block.count++] = row;
    if (outcome->failure && !builder->failure)
        builder->failure = describe_failure(builder, index, point, outcome);
    if (!outcome->failure && point && builder->cache)
        reuse_cache_add(builder->cache, point, outcome->needs, row);
    return outcome->extrapolated ? ROW_EXTRAPOLATED : ROW_SIMULATED;
}

RowSource builder_add(BlockBuilder *builder, GError **error)
{
    const Sweep *sweep = builder->sweep;
    Section section = builder->series->section;
    int64_t index = builder->block.first + builder->block.count;
    if (section == SECTION_BASELINE)
        return simulate(builder, index, NULL, error);
    double point[MAX_COLUMNS];
    if (section == SECTION_CURVES)
        design_curve(sweep->design, (int)index, point);
    else
        design_point(sweep->design, index, point);

    const uint8_t *known = NULL;
    if (section == SECTION_DESIGN) {
        uint8_t *row = new_row(builder);
        pack_design_point(builder->series, index, point,
                          expression_value(sweep->study->cost, point), row);
        known = row;
    } else if (builder->cache) {
        known = reuse_cache_find(builder->cache, point);
    }
    if (!known)
        return simulate(builder, index, point, error);
    builder->rows[builder->block.count++] = known;
    return ROW_REUSED;
}

bool builder_take(BlockBuilder *builder, RowBlock *block)
{
    if (builder->block.count == 0)
        return false;
    *block = pack_block(builder->packer, builder->block, builder->rows, builder->failure);
    g_clear_pointer(&builder->failure, g_free);
    builder->block.first += builder->block.count;
    builder->block.count = 0;
    size_t kept = builder->used + (builder->cache ? reuse_cache_bytes(builder->cache) : 0);
    if (kept > builder->memory || builder->series->section == SECTION_DESIGN)
        forget_rows(builder);
    return true;
}
