#include "store/layout.h"

#include "model/parameter_row.h"

/* Larger slabs compress no better; these stay in a core's cache. */
enum { MAX_SLAB_ROWS = 8192, MAX_SLAB_BYTES = 4 << 20, CURVE_SLAB_ROWS = 1024 };

static Section section_of(const Variable *variable)
{
    if (!variable->simulated)
        return SECTION_DESIGN;
    if (variable_is_along(variable, DIMENSION_POINT))
        return SECTION_POINTS;
    return variable_is_along(variable, DIMENSION_CURVE) ? SECTION_CURVES : SECTION_BASELINE;
}

static int value_bytes(const Description *description, const Variable *variable)
{
    switch (variable->type) {
    case VALUE_STATUS:
        return sizeof(int8_t);
    case VALUE_SIZE:
        return sizeof(int32_t);
    case VALUE_COUNT:
        return variable_is_along(variable, DIMENSION_WAIT) ? description->wait_count_bytes
                                                           : description->count_bytes;
    default:
        return sizeof(double);
    }
}

static void add_array(RowLayout *layout, Variable variable)
{
    const Description *description = layout->description;
    layout->arrays[layout->array_count++] =
        (Array){.variable = variable,
                .section = section_of(&variable),
                .value_bytes = value_bytes(description, &variable),
                .width = (int)dimension_length(description, variable_labels(&variable))};
}

static Variable parameter_variable(const char *name)
{
    Variable variable = {.name = name,
                         .shape = {DIMENSION_POINT},
                         .type = VALUE_REAL,
                         .units = "1",
                         .meaning = name};
    const ParameterRow *row = parameter_row_named(name);
    if (row) {
        variable.units = *row->units ? row->units : "1";
        variable.meaning = row->help;
    }
    return variable;
}

RowLayout *layout_of_arrays(const Description *description)
{
    RowLayout *layout = g_new0(RowLayout, 1);
    layout->description = description;
    layout->arrays = g_new(Array, 1 + description->parameter_count + variable_count);
    const DimensionInfo *point = &dimensions[DIMENSION_POINT];
    add_array(layout, (Variable){.name = point->name,
                                 .shape = {DIMENSION_POINT},
                                 .type = VALUE_SIZE,
                                 .units = "1",
                                 .meaning = point->meaning});
    for (int i = 0; i < description->parameter_count; i++)
        add_array(layout, parameter_variable(description->parameters[i]));
    add_array(layout, *variable_find("cost"));
    for (int i = 0; i < variable_count; i++)
        if (variables[i].simulated && description_has(description, &variables[i]))
            add_array(layout, variables[i]);
    return layout;
}

int section_slab(const Description *description, Section section)
{
    if (section == SECTION_CURVES)
        return CLAMP(description->curve_count, 1, CURVE_SLAB_ROWS);
    return section == SECTION_BASELINE ? 1 : description->slab_points;
}

static int64_t section_length(const Description *description, Section section)
{
    if (section == SECTION_CURVES)
        return description->curve_count;
    return section == SECTION_BASELINE ? 1 : description->point_count;
}

static void add_series(RowLayout *layout, Section section, int kernel, int first_instruction)
{
    const Description *description = layout->description;
    RowSeries series = {.section = section,
                        .kernel = kernel,
                        .length = section_length(description, section),
                        .slab = section_slab(description, section)};
    GArray *fields = g_array_new(false, false, sizeof(Field));
    for (int i = 0; i < layout->array_count; i++) {
        const Array *array = &layout->arrays[i];
        if (array->section != section || array->width == 0)
            continue;
        bool each = variable_is_along(&array->variable, DIMENSION_INSTRUCTION);
        for (int j = 0; j < (each ? description->kernel_lengths[kernel] : 1); j++) {
            Field field = {i, each ? first_instruction + j : kernel, series.row_bytes,
                           array->width * array->value_bytes};
            g_array_append_val(fields, field);
            series.row_bytes += field.bytes;
        }
    }
    series.field_count = (int)fields->len;
    series.fields = (Field *)g_array_free(fields, false);
    layout->series[layout->series_count++] = series;
}

RowLayout *layout_new(const Description *description)
{
    RowLayout *layout = layout_of_arrays(description);
    layout->series = g_new(RowSeries, SECTION_DESIGN * description->kernel_count + 1);
    for (Section section = 0; section < SECTION_DESIGN; section++)
        for (int kernel = 0, instruction = 0; kernel < description->kernel_count; kernel++) {
            add_series(layout, section, kernel, instruction);
            instruction += description->kernel_lengths[kernel];
        }
    add_series(layout, SECTION_DESIGN, 0, 0);
    return layout;
}

void layout_free(RowLayout *layout)
{
    if (!layout)
        return;
    for (int i = 0; i < layout->series_count; i++)
        g_free(layout->series[i].fields);
    g_free(layout->series);
    g_free(layout->arrays);
    g_free(layout);
}

int choose_slab_points(const Description *description, int64_t period)
{
    g_autoptr(RowLayout) layout = layout_new(description);
    int widest = 1;
    for (int i = 0; i < layout->series_count; i++)
        widest = MAX(widest, layout->series[i].row_bytes);
    int64_t most = CLAMP(MAX_SLAB_BYTES / widest, 1, MAX_SLAB_ROWS);
    if (period > most)
        period = 1;
    /* Equal slabs, since the last is padded to full length. */
    int64_t periods = (description->point_count + period - 1) / period;
    int64_t slabs = (periods + most / period - 1) / (most / period);
    return (int)MIN((periods + slabs - 1) / slabs * period, description->point_count);
}

int64_t slab_end(const RowSeries *series, int64_t row)
{
    return MIN((row / series->slab + 1) * series->slab, series->length);
}

Slab slab_of(const Description *description, const Variable *variable, int row, int64_t first,
             int64_t count)
{
    Slab slab = {0};
    for (int i = 0; i < MAX_RANK; i++) {
        Dimension dimension = variable->shape[i];
        if (dimension == DIMENSION_KERNEL || dimension == DIMENSION_INSTRUCTION) {
            slab.start[i] = row;
            slab.shape[i] = 1;
        } else if (dimension == DIMENSION_POINT || dimension == DIMENSION_CURVE) {
            slab.start[i] = first;
            slab.shape[i] = count;
        } else {
            slab.shape[i] = dimension_length(description, dimension);
        }
    }
    return slab;
}
