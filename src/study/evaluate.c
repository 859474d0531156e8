#include "study/evaluate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "store/header.h"
#include "study/limits.h"
#include "sweep/pool.h"

/* The lists of names whose runs are kept, and the memory for all but the latest of them. */
enum { KEPT_SPACES = 32, KEPT_BYTES = 256 << 20 };

/* How rows are packed. Results keep a reference, so that they outlast the evaluator. */
enum {
    BASELINE_FORMATS = 3
}; /* plain, with the top-down variables, and with those of misses too */

typedef struct {
    Description *description;
    Labelling labelling;
    RowLayout *layout;
    GPtrArray *variables;
    Variable scales[DIMENSION_KINDS]; /* the labels of each dimension */
} RowFormat;

/* What is kept for the batches that have one list of names and one length of histograms. */
typedef struct {
    GStrv names;
    Study *study;
    int least_bins; /* before a batch's own widths are counted */
    RowFormat *format;
    EvaluatorPool *pool;
} BatchSpace;

struct StudyEvaluator {
    const Sweep *sweep;
    GPtrArray *spaces; /* the latest to be used last */

    /* By kernel, and filled in by the first batch that needs them. */
    Query *baselines[BASELINE_FORMATS];
    GStrv limits;
};

struct BatchResults {
    RowFormat *format;
    Description description; /* borrows from the format's */
    double *points;          /* [point][parameter] */
    double *costs;
    Query *queries; /* [kernel][point], then each kernel's baseline */
    SimulationCounts counts;
};

static void format_clear(void *pointer)
{
    RowFormat *format = pointer;
    g_ptr_array_unref(format->variables);
    layout_free(format->layout);
    description_free(format->description);
}

static RowFormat *format_new(const Sweep *loaded, Study *study, const GPtrArray *warnings)
{
    g_autoptr(Design) design = design_of_baseline(study);
    Sweep sweep = *loaded;
    sweep.study = study;
    sweep.design = design;
    sweep_describe(&sweep, warnings);
    sweep.description->count_bytes = sweep.description->wait_count_bytes = sizeof(int64_t);
    RowFormat *format = g_atomic_rc_box_new0(RowFormat);
    format->description = sweep.description;
    format->labelling = sweep.labelling;
    return format;
}

static void lay_out(RowFormat *format)
{
    RowLayout *layout = format->layout = layout_new(format->description);
    format->variables = g_ptr_array_new();
    for (int i = 1; i < layout->array_count; i++)
        if (layout->arrays[i].section != SECTION_CURVES)
            g_ptr_array_add(format->variables, &layout->arrays[i].variable);
    for (int i = 0; i < variable_count; i++)
        if (!variable_is_along(&variables[i], DIMENSION_CURVE) &&
            description_has(format->description, &variables[i]) &&
            header_values(format->description, variables[i].name))
            g_ptr_array_add(format->variables, (void *)&variables[i]);
    for (Dimension dimension = 0; dimension < DIMENSION_KINDS; dimension++) {
        format->scales[dimension] = (Variable){.name = dimensions[dimension].name,
                                               .shape = {dimension},
                                               .type = VALUE_TEXT,
                                               .units = "1"};
        if (dimension_is_used(format->description, dimension) &&
            dimension_labels(format->description, dimension))
            g_ptr_array_add(format->variables, &format->scales[dimension]);
    }
}

static const RowSeries *series_of(const RowLayout *layout, Section section, int kernel)
{
    return &layout->series[section * layout->description->kernel_count + kernel];
}

static void *record_row(const void *context, const Query *query, const Statistics *statistics)
{
    const RowFormat *format = context;
    const RowSeries *series = series_of(
        format->layout, query->point ? SECTION_POINTS : SECTION_BASELINE, query->experiment);
    uint8_t *row = g_atomic_rc_box_alloc(series->row_bytes);
    pack_statistics(format->layout, series, &format->labelling, statistics, row);
    return row;
}

static void space_free(void *pointer)
{
    BatchSpace *space = pointer;
    pool_free(space->pool);
    g_atomic_rc_box_release_full(space->format, format_clear);
    study_free(space->study);
    g_strfreev(space->names);
    g_free(space);
}

static BatchSpace *space_new(StudyEvaluator *evaluator, const PointBatch *batch, int bins,
                             GPtrArray *warnings, GError **error)
{
    const Sweep *sweep = evaluator->sweep;
    Study *study = study_with_axes(sweep->study, batch->names, batch->name_count, sweep->kernels,
                                   sweep->kernel_count, warnings, error);
    if (!study)
        return NULL;
    BatchSpace *space = g_new(BatchSpace, 1);
    space->study = study;
    space->names = g_new0(char *, batch->name_count + 1);
    for (int i = 0; i < batch->name_count; i++)
        space->names[i] = g_strdup(batch->names[i]);
    space->format = format_new(sweep, study, warnings);
    Description *description = space->format->description;
    space->least_bins = description->histogram_bins;
    description->histogram_bins = MAX(space->least_bins, bins);
    if (description->top_down && !evaluator->limits)
        evaluator->limits = baseline_limits(sweep, 1);
    if (description->top_down)
        description->baseline_limits = g_strdupv(evaluator->limits);
    lay_out(space->format);
    RunOptions options = {.level = study->level,
                          .histogram_bins = description->histogram_bins,
                          .top_down = description->top_down,
                          .counts_misses = description->has_misses};
    space->pool = pool_of_study(study, sweep->kernels, sweep->kernel_count, options, record_row,
                                space->format);
    return space;
}

static bool space_suits(const BatchSpace *space, const PointBatch *batch, int bins)
{
    if (space->study->axis_count != batch->name_count ||
        (bins && bins != space->format->description->histogram_bins))
        return false;
    for (int i = 0; i < batch->name_count; i++)
        if (strcmp(space->names[i], batch->names[i]) != 0)
            return false;
    return true;
}

/* With 0 for `bins`, histograms of any length will do. */
static BatchSpace *find_space(StudyEvaluator *evaluator, const PointBatch *batch, int bins,
                              GPtrArray *warnings, GError **error)
{
    GPtrArray *spaces = evaluator->spaces;
    BatchSpace *space = NULL;
    for (guint i = spaces->len; !space && i-- > 0;)
        if (space_suits(spaces->pdata[i], batch, bins))
            space = g_ptr_array_steal_index(spaces, i);
    if (!space) {
        g_autoptr(GPtrArray) repeated = g_ptr_array_new_with_free_func(g_free);
        space = space_new(evaluator, batch, bins, bins ? repeated : warnings, error);
    }
    if (!space)
        return NULL;
    size_t bytes = 0;
    for (guint i = spaces->len; i-- > 0;) {
        bytes += pool_bytes(((BatchSpace *)spaces->pdata[i])->pool);
        if (bytes > KEPT_BYTES || spaces->len - i >= KEPT_SPACES)
            g_ptr_array_remove_index(spaces, i);
    }
    g_ptr_array_add(spaces, space);
    return space;
}

StudyEvaluator *study_evaluator_new(const LoadedStudy *loaded)
{
    StudyEvaluator *evaluator = g_new(StudyEvaluator, 1);
    *evaluator =
        (StudyEvaluator){&loaded->sweep, .spaces = g_ptr_array_new_with_free_func(space_free)};
    for (int format = 0; format < BASELINE_FORMATS; format++) {
        evaluator->baselines[format] = g_new0(Query, loaded->sweep.kernel_count);
        for (int k = 0; k < loaded->sweep.kernel_count; k++)
            evaluator->baselines[format][k].experiment = k;
    }
    return evaluator;
}

static void free_queries(Query *queries, int64_t count)
{
    for (int64_t i = 0; queries && i < count; i++)
        g_clear_pointer(&queries[i].row, g_atomic_rc_box_release);
    g_free(queries);
}

void study_evaluator_free(StudyEvaluator *evaluator)
{
    g_ptr_array_unref(evaluator->spaces);
    for (int format = 0; format < BASELINE_FORMATS; format++)
        free_queries(evaluator->baselines[format], evaluator->sweep->kernel_count);
    g_strfreev(evaluator->limits);
    g_free(evaluator);
}

void batch_results_free(BatchResults *results)
{
    const Description *description = &results->description;
    free_queries(results->queries, (description->point_count + 1) * description->kernel_count);
    if (results->format)
        g_atomic_rc_box_release_full(results->format, format_clear);
    g_free(results->points);
    g_free(results->costs);
    g_free(results);
}

/* Every parameter is a whole number, which a caller's arithmetic may miss in the last digits. */
static double without_rounding_error(double value)
{
    return fabs(value - round(value)) < 1e-9 * MAX(fabs(value), 1) ? round(value) + 0.0 : value;
}

static bool make_point(const Study *study, const double *values, double *point, GError **error)
{
    for (int i = 0; i < study->axis_count; i++) {
        const Column *column = &study->columns[i];
        point[i] = without_rounding_error(values[i]);
        if (point[i] != column->baseline && !parameter_check(&column->parameter, point[i], error))
            return false;
    }
    study_derive(study, point);
    return study_check_point(study, point, error);
}

/* Checks the points and derives the rest of them. Returns the bins that they need, or 0. */
static int make_points(const BatchSpace *space, const PointBatch *batch, BatchResults *results,
                       GError **error)
{
    const Study *study = space->study;
    int bins = space->least_bins;
    for (int64_t i = 0; i < batch->point_count; i++) {
        double *point = results->points + i * study->column_count;
        if (!make_point(study, batch->name_count ? batch->values + i * batch->name_count : NULL,
                        point, error)) {
            g_prefix_error(error, "point %" PRId64 ": ", i);
            return 0;
        }
        results->costs[i] = expression_value(study->cost, point);
        for (int j = 0; j < study->column_count; j++)
            bins = MAX(bins, histogram_bins_for(&study->columns[j].parameter, point[j]));
    }
    return bins;
}

static bool answer_batch(StudyEvaluator *evaluator, const BatchSpace *space, BatchResults *results,
                         const RunSettings *settings, GError **error)
{
    int kernels = results->description.kernel_count;
    int64_t points = results->description.point_count;
    Query *baseline =
        evaluator->baselines[results->description.top_down + results->description.has_misses];
    if (!pool_answer(space->pool, baseline, kernels, settings, error))
        return false;
    for (int k = 0; k < kernels; k++) {
        for (int64_t i = 0; i < points; i++)
            results->queries[k * points + i] =
                (Query){k, .point = results->points + i * space->study->column_count};
        results->queries[kernels * points + k].row = g_atomic_rc_box_acquire(baseline[k].row);
    }
    SimulationCounts before = pool_counts(space->pool);
    bool answered = pool_answer(space->pool, results->queries, kernels * points, settings, error);
    SimulationCounts after = pool_counts(space->pool);
    results->counts =
        (SimulationCounts){after.simulated - before.simulated,
                           after.extrapolated - before.extrapolated, after.reused - before.reused};
    return answered;
}

BatchResults *study_evaluate(StudyEvaluator *evaluator, const PointBatch *batch,
                             const RunSettings *settings, GPtrArray *warnings, GError **error)
{
    int64_t count = batch->point_count;
    if (count < 0 || count > MAX_POINTS) {
        fail(error, ERROR_USAGE, "a batch has from 0 to %d points", MAX_POINTS);
        return NULL;
    }
    const BatchSpace *space = find_space(evaluator, batch, 0, warnings, error);
    if (!space)
        return NULL;
    g_autoptr(BatchResults) results = g_new0(BatchResults, 1);
    results->points = g_try_new(double, count * space->study->column_count + 1);
    results->costs = g_try_new(double, count + 1);
    results->queries = g_try_new0(Query, (count + 1) * evaluator->sweep->kernel_count + 1);
    if (!results->points || !results->costs || !results->queries) {
        fail(error, ERROR_JOB, "out of memory; evaluate fewer points at a time");
        return NULL;
    }
    int bins = make_points(space, batch, results, error);
    space = bins ? find_space(evaluator, batch, bins, warnings, error) : NULL;
    if (!space)
        return NULL;
    results->format = g_atomic_rc_box_acquire(space->format);
    results->description = *space->format->description;
    results->description.point_count = count;
    return answer_batch(evaluator, space, results, settings, error) ? g_steal_pointer(&results)
                                                                    : NULL;
}

const Description *batch_description(const BatchResults *results)
{
    return &results->description;
}

SimulationCounts batch_counts(const BatchResults *results)
{
    return results->counts;
}

const Variable *batch_variable(const BatchResults *results, int index)
{
    const GPtrArray *all = results->format->variables;
    return (guint)index < all->len ? all->pdata[index] : NULL;
}

const Variable *batch_find(const BatchResults *results, const char *name, GError **error)
{
    const Variable *variable;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; (variable = batch_variable(results, i)); i++) {
        if (strcmp(variable->name, name) == 0)
            return variable;
        g_ptr_array_add(names, (void *)variable->name);
    }
    variable = variable_find(name);
    g_autofree char *shown = excerpt_text(name);
    g_autofree char *advice = NULL;
    if (g_str_has_prefix(name, "curve"))
        advice = g_strdup("only a results file has curves");
    else if (variable && variable->is_of_misses && !results->description.has_misses)
        advice = g_strdup("it needs " NEEDS_ADDRESSES);
    else if (variable && variable->is_top_down && !results->description.top_down)
        advice = g_strdup("it needs an out-of-order CPU, and [output] topdown = yes");
    else if (variable && variable->simulated && variable->level > results->description.level)
        advice = g_strdup_printf("it needs [output] statistics = %s", level_names[variable->level]);
    else
        advice = spelling_advice(name, (const char *const *)names->pdata, names->len, NULL);
    fail(error, ERROR_USAGE, "these results have no variable '%s'; %s", shown, advice);
    return NULL;
}

int64_t batch_value_count(const BatchResults *results, const Variable *variable)
{
    int64_t count = 1;
    for (int i = 0; i < MAX_RANK; i++)
        count *= dimension_length(&results->description, variable->shape[i]);
    return count;
}

/* One of the two is NULL. */
typedef struct {
    double *reals;
    int64_t *counts;
} Destination;

static void unpack(const uint8_t *source, int bytes, bool is_real, int64_t count, Destination *out)
{
    for (int64_t i = 0; i < count; i++, source += bytes) {
        union {
            double real;
            int64_t wide;
            int32_t narrow;
            int8_t status;
        } value;
        memcpy(&value, source, bytes);
        int64_t whole = bytes == 1 ? value.status : bytes == 4 ? value.narrow : value.wide;
        if (out->reals)
            *out->reals++ = is_real ? value.real : (double)whole;
        else
            *out->counts++ = whole;
    }
}

static void read_simulated(const BatchResults *results, int index, Destination *out)
{
    const RowLayout *layout = results->format->layout;
    const Array *array = &layout->arrays[index];
    int kernels = results->description.kernel_count;
    bool is_baseline = array->section == SECTION_BASELINE;
    int64_t rows = is_baseline ? 1 : results->description.point_count;
    const Query *queries =
        results->queries + (is_baseline ? kernels * results->description.point_count : 0);
    for (int k = 0; k < kernels; k++, queries += rows) {
        const RowSeries *series = series_of(layout, array->section, k);
        for (const Field *field = series->fields; field < series->fields + series->field_count;
             field++)
            for (int64_t i = 0; field->array == index && i < rows; i++)
                unpack((const uint8_t *)queries[i].row + field->offset, array->value_bytes,
                       array->variable.type == VALUE_REAL, array->width, out);
    }
}

static void read_variable(const BatchResults *results, const Variable *variable, Destination out)
{
    const RowLayout *layout = results->format->layout;
    const Description *description = &results->description;
    int index = 0, parameters = description->parameter_count;
    while (index < layout->array_count && &layout->arrays[index].variable != variable)
        index++;
    bool is_real = variable->type == VALUE_REAL;
    if (index == layout->array_count)
        unpack(header_values(description, variable->name), is_real ? sizeof(double) : sizeof(int),
               is_real, batch_value_count(results, variable), &out);
    else if (variable->simulated)
        read_simulated(results, index, &out);
    else /* The layout's first arrays are `point`, the parameters and `cost`. */
        for (int64_t i = 0; out.reals && i < description->point_count; i++)
            out.reals[i] = index > parameters ? results->costs[i]
                                              : results->points[i * parameters + index - 1];
}

void batch_read(const BatchResults *results, const Variable *variable, double *values)
{
    read_variable(results, variable, (Destination){.reals = values});
}

void batch_read_counts(const BatchResults *results, const Variable *variable, int64_t *values)
{
    read_variable(results, variable, (Destination){.counts = values});
}

const char *const *batch_texts(const BatchResults *results, const Variable *variable)
{
    const char *const *texts = header_values(&results->description, variable->name);
    return texts ? texts : dimension_labels(&results->description, variable->shape[0]);
}
