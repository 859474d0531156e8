#include "store/table.h"

#include "store/header.h"
#include "store/layout.h"
#include "support/text.h"

typedef struct {
    const Array *array;
    void *values; /* of the slab that was read last */
    int kernel;
    int64_t first;
} ArrayReader;

typedef struct {
    ArrayReader *source;
    int label;
    const double *by_kernel; /* in place of a source, for what is the same at every point */
} TableColumn;

struct Table {
    Results *results;
    RowLayout *layout;
    ArrayReader *sources; /* by array */
    GArray *columns;
    GPtrArray *names;
};

static void add_column(Table *table, char *name, ArrayReader *source, int label)
{
    g_ptr_array_add(table->names, name);
    g_array_append_vals(table->columns, &(TableColumn){source, label, NULL}, 1);
}

static void add_columns(Table *table, int index)
{
    const Array *array = &table->layout->arrays[index];
    const char *name = array->variable.name;
    ArrayReader *source = &table->sources[index];
    *source = (ArrayReader){.array = array, .first = -1};
    Dimension dimension = variable_labels(&array->variable);
    if (dimension == DIMENSION_NONE) {
        add_column(table, g_strdup(name), source, 0);
        return;
    }
    const char *const *labels = dimension_labels(table->layout->description, dimension);
    for (int i = 0; i < array->width; i++)
        add_column(table,
                   labels ? g_strconcat(name, ".", labels[i], NULL)
                          : g_strdup_printf("%s.%d", name, i),
                   source, i);
}

static void add_simulated_columns(Table *table, int group)
{
    for (int rank = 2; rank <= MAX_RANK; rank++)
        for (int i = 0; i < table->layout->array_count; i++) {
            const Array *array = &table->layout->arrays[i];
            if (array->section == SECTION_POINTS && array->variable.shape[0] == DIMENSION_KERNEL &&
                variable_rank(&array->variable) == rank &&
                array->variable.is_top_down + array->variable.is_of_misses == group)
                add_columns(table, i);
        }
}

static void add_work_columns(Table *table)
{
    static const char *const names[] = {"elements", "flops", "bytes_loaded", "bytes_stored"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        TableColumn column = {.by_kernel = header_values(table->layout->description, names[i])};
        if (column.by_kernel) {
            g_ptr_array_add(table->names, g_strdup(names[i]));
            g_array_append_val(table->columns, column);
        }
    }
}

/* Those that some files lack come last, so that the others are in the same place in every file. */
Table *table_new(Results *results)
{
    Table *table = g_new(Table, 1);
    RowLayout *layout = layout_of_arrays(results_description(results));
    *table = (Table){.results = results,
                     .layout = layout,
                     .sources = g_new0(ArrayReader, layout->array_count),
                     .columns = g_array_new(false, false, sizeof(TableColumn)),
                     .names = g_ptr_array_new_with_free_func(g_free)};
    add_column(table, g_strdup(dimensions[DIMENSION_KERNEL].name), NULL, 0);
    int cost = 1 + layout->description->parameter_count;
    for (int i = 0; i < cost; i++)
        add_columns(table, i);
    for (int group = 0; group < 3; group++)
        add_simulated_columns(table, group);
    add_work_columns(table);
    add_columns(table, cost);
    g_ptr_array_add(table->names, NULL);
    return table;
}

void table_free(Table *table)
{
    for (int i = 0; i < table->layout->array_count; i++)
        g_free(table->sources[i].values);
    g_free(table->sources);
    g_array_unref(table->columns);
    g_ptr_array_unref(table->names);
    layout_free(table->layout);
    g_free(table);
}

const char *const *table_names(const Table *table)
{
    return (const char *const *)table->names->pdata;
}

static bool matches(const char *pattern, const char *name)
{
    g_autofree char *lower_pattern = g_ascii_strdown(pattern, -1);
    g_autofree char *lower_name = g_ascii_strdown(name, -1);
    return g_pattern_match_simple(lower_pattern, lower_name);
}

static bool refuse_column(const Table *table, const char *name, GError **error)
{
    const char *path = results_path(table->results);
    g_autofree char *shown = excerpt_text(name);
    g_auto(GStrv) words = g_strsplit(name, ".", 2);
    const Variable *variable = words[0] ? variable_find(words[0]) : NULL;
    if (variable && variable->is_optional && !table->layout->description->elements &&
        !variable->is_top_down)
        return fail(
            error, ERROR_USAGE,
            "%s: '%s' was not stored; it is read from code for x86, AArch64 and RISC-V, and "
            "an earlier release's study must be run again with --force",
            path, shown);
    if (variable && variable->is_of_misses && !table->layout->description->has_misses)
        return fail(error, ERROR_USAGE, "%s: '%s' was not stored; it needs " NEEDS_ADDRESSES, path,
                    shown);
    if (variable && variable->is_top_down && !table->layout->description->top_down)
        return fail(error, ERROR_USAGE,
                    "%s: '%s' was not stored; it needs an out-of-order CPU with model = hardware, "
                    "or with [output] topdown = yes",
                    path, shown);
    if (variable && variable->level > table->layout->description->level)
        return fail(error, ERROR_USAGE, "%s: '%s' was not stored; run with statistics = %s", path,
                    shown, level_names[variable->level]);
    g_autofree char *advice = spelling_advice(name, table_names(table), table->columns->len,
                                              "the first line of a plain export lists them");
    return fail(error, ERROR_USAGE, "%s: no column is named '%s'; %s", path, shown, advice);
}

bool table_select(const Table *table, const char *name, GArray *columns, GError **error)
{
    guint before = columns->len;
    for (int i = 0; i < (int)table->columns->len; i++) {
        const ArrayReader *source = g_array_index(table->columns, TableColumn, i).source;
        if (matches(name, table_names(table)[i]) ||
            (source && g_ascii_strcasecmp(name, source->array->variable.name) == 0))
            g_array_append_val(columns, i);
    }
    return columns->len > before || refuse_column(table, name, error);
}

bool table_read(Table *table, int column, int kernel, int64_t first, int count, Cells *cells,
                GError **error)
{
    TableColumn place = g_array_index(table->columns, TableColumn, column);
    if (place.by_kernel) {
        *cells = (Cells){.reals = place.by_kernel + kernel};
        return true;
    }
    ArrayReader *source = place.source;
    const Array *array = source->array;
    bool real = array->variable.type == VALUE_REAL;
    if (source->first != first || (source->kernel != kernel && array->section == SECTION_POINTS)) {
        const char *name = array->variable.name;
        source->values = g_realloc_n(source->values, count, array->width * sizeof(int64_t));
        if (real ? !results_read(table->results, name, kernel, first, count, source->values, error)
                 : !results_read_counts(table->results, name, kernel, first, count, source->values,
                                        error))
            return false;
        source->kernel = kernel;
        source->first = first;
    }
    *cells = (Cells){.stride = array->width};
    if (real)
        cells->reals = (const double *)source->values + place.label;
    else
        cells->counts = (const int64_t *)source->values + place.label;
    return true;
}
