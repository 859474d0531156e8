#include "store/row.h"

#include <math.h>
#include <string.h>

static const int64_t *source_of(const Variable *variable, const Statistics *statistics)
{
    if (variable->indirect)
        return G_STRUCT_MEMBER(const int64_t *, statistics, variable->field);
    return G_STRUCT_MEMBER_P(statistics, variable->field);
}

static const int *picks_of(const Labelling *labelling, Dimension labels)
{
    if (labels == DIMENSION_BUFFER)
        return labelling->buffers;
    return labels == DIMENSION_RESOURCE ? labelling->resources : NULL;
}

/* A point may lack the ports that others add. */
static const int64_t *field_at(const Array *array, const int64_t *source, const int *picks, int i,
                               const Statistics *statistics)
{
    static const int64_t none = 0;
    if (!picks)
        return &source[i];
    return array->variable.indirect && picks[i] >= statistics->resource_count ? &none
                                                                              : &source[picks[i]];
}

static void pack_ratios(const Array *array, const int64_t *source, const int *picks,
                        const Statistics *statistics, uint8_t *out)
{
    const Variable *variable = &array->variable;
    double divisor = variable->real_divisor
                         ? G_STRUCT_MEMBER(double, statistics, variable->divisor)
                         : (double)G_STRUCT_MEMBER(int64_t, statistics, variable->divisor);
    for (int i = 0; i < array->width; i++) {
        const int64_t *field = field_at(array, source, picks, i, statistics);
        double sum = variable->real_field ? *(const double *)field : (double)*field;
        double ratio = divisor > 0 ? sum / divisor : NAN;
        memcpy(out + i * sizeof ratio, &ratio, sizeof ratio);
    }
}

static bool pack_counts(const Array *array, const int64_t *source, const int *picks,
                        const Statistics *statistics, uint8_t *out)
{
    for (int i = 0; i < array->width; i++, out += array->value_bytes) {
        int64_t count =
            statistics->status >= STATUS_STUCK ? 0 : *field_at(array, source, picks, i, statistics);
        if (array->value_bytes == sizeof count) {
            memcpy(out, &count, sizeof count);
        } else if (count == (int32_t)count) {
            memcpy(out, &(int32_t){(int32_t)count}, sizeof(int32_t));
        } else {
            return false;
        }
    }
    return true;
}

bool pack_statistics(const RowLayout *layout, const RowSeries *series, const Labelling *labelling,
                     const Statistics *statistics, uint8_t *row)
{
    ptrdiff_t instruction = 0;
    for (int i = 0; i < series->field_count; i++) {
        const Field *field = &series->fields[i];
        const Array *array = &layout->arrays[field->array];
        if (array->variable.type == VALUE_STATUS) {
            row[field->offset] = statistics->status;
            continue;
        }
        const int *picks = picks_of(labelling, array->variable.shape[MAX_RANK - 1]);
        const int64_t *source = source_of(&array->variable, statistics);
        instruction = i > 0 && field[-1].array == field->array ? instruction + 1 : 0;
        if (instruction && source)
            source += instruction * (picks ? statistics->resource_count : array->width);
        if (array->variable.type == VALUE_REAL)
            pack_ratios(array, source, picks, statistics, row + field->offset);
        else if (!pack_counts(array, source, picks, statistics, row + field->offset))
            return false;
    }
    return true;
}

void pack_design_point(const RowSeries *series, int64_t index, const double *values, double cost,
                       uint8_t *row)
{
    memcpy(row, &(int32_t){(int32_t)index}, sizeof(int32_t));
    memcpy(row + sizeof(int32_t), values, series->row_bytes - sizeof(int32_t) - sizeof cost);
    memcpy(row + series->row_bytes - sizeof cost, &cost, sizeof cost);
}
