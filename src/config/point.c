/* What a study makes of one point. */
#include <math.h>

#include "config/study.h"
#include "config/values.h"

void study_derive(const Study *study, double *point)
{
    for (int i = study->axis_count; i < study->column_count; i++)
        point[i] = round(expression_value(study->columns[i].expression, point)) + 0.0;
}

char *study_point_text(const Study *study, const double *point)
{
    GString *text = g_string_new(study->axis_count ? "" : "the baseline");
    for (int i = 0; i < study->axis_count; i++) {
        const Parameter *parameter = &study->columns[i].parameter;
        char value[NUMBER_TEXT_SIZE];
        g_string_append_printf(text, "%s%s = %s", i ? ", " : "", parameter->name,
                               format_value(value, parameter, point[i]));
    }
    return g_string_free(text, FALSE);
}

bool study_check_point(const Study *study, const double *point, GError **error)
{
    for (int i = study->axis_count; i < study->column_count; i++) {
        const Column *column = &study->columns[i];
        if (!isnan(point[i]) && parameter_check(&column->parameter, point[i], error))
            continue;
        if (!error)
            return false;
        if (isnan(point[i]))
            fail(error, ERROR_USAGE,
                 "%s has no value, as after a division by zero; guard it, as in x > 0 ? 8 / x : 1",
                 column->parameter.name);
        g_autofree char *where = study_point_text(study, point);
        g_prefix_error(error, "at %s: ", where);
        return blame(error, column->entry);
    }
    return true;
}

static bool fail_on_expression(const Study *study, const double *point, const char *section,
                               const char *key, GError **error)
{
    g_autofree char *where = study_point_text(study, point);
    return fail_at(error, config_entry(study->config, section, key),
                   "at %s: '%s' has no value, as after a division by zero; guard it, as in "
                   "x > 0 ? 8 / x : 1",
                   where, key);
}

bool study_admit(const Study *study, const double *point, bool *kept, GError **error)
{
    double verdict = study->where ? expression_value(study->where, point) : 1;
    *kept = verdict != 0;
    if (!*kept)
        return true;
    if (!study_check_point(study, point, error))
        return false;
    if (isnan(verdict))
        return fail_on_expression(study, point, "design", "where", error);
    if (study->cost_given && isnan(expression_value(study->cost, point)))
        return fail_on_expression(study, point, "goal", "cost", error);
    return true;
}
