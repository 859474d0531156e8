#include "config/study.h"

#include "model/mechanisms.h"

const char *const METHOD_NAMES[METHOD_COUNT] = {"grid",  "random",   "one-at-a-time", "lhs",
                                                "sobol", "saltelli", "list",          "search"};

const char *const GOAL_SCOPE_NAMES[GOAL_SCOPES] = {"every-kernel", "suite"};

bool method_takes_samples(Method method)
{
    return method != METHOD_GRID && method != METHOD_ONE_AT_A_TIME && method != METHOD_LIST;
}

void study_free(Study *study)
{
    if (!study)
        return;
    for (int i = 0; i < study->column_count; i++) {
        g_free(study->columns[i].values);
        expression_free(study->columns[i].expression);
    }
    g_free(study->settings);
    g_free(study->model_settings);
    g_free(study->listed);
    expression_free(study->where);
    expression_free(study->cost);
    g_free(study->output);
    g_free(study->resolved);
    g_free(study);
}

bool study_has_top_down(const Study *study)
{
    bool names_one = false;
    for (int i = 0; i < study->setting_count; i++)
        names_one |= is_mechanism(&study->settings[i].parameter);
    for (int i = 0; i < study->column_count; i++)
        names_one |= is_mechanism(&study->columns[i].parameter);
    return (names_one || study->asks_top_down || study->baseline.runs_recordings) &&
           !study->stock->in_order;
}

bool study_meets_memory(const Study *study)
{
    bool meets = meets_memory(&study->baseline);
    for (int i = 0; i < study->column_count; i++)
        meets |= study->columns[i].parameter.kind == MECHANISM_KIND(footprint);
    return meets && !study->stock->in_order;
}

bool is_idle_model_setting(const Study *study, const Parameter *parameter)
{
    const Setting *setting = find_setting(study->settings, study->setting_count, parameter);
    return needs_addresses(parameter) && !study_meets_memory(study) &&
           (!setting || is_from_model(study, setting));
}

const Setting *find_setting(const Setting *settings, int count, const Parameter *parameter)
{
    while (count-- > 0)
        if (parameter_equal(&settings[count].parameter, parameter))
            return &settings[count];
    return NULL;
}
