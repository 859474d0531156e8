#include "report/answers_json.h"

#include <math.h>

#include "model/parameter_row.h"
#include "report/answers.h"
#include "report/json_stream.h"
#include "report/misses.h"
#include "report/top_down.h"
#include "report/work_table.h"

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static void set_doubts(json_t *object, const char *key, Remarks *owned)
{
    set(object, key, remarks_json(owned));
    remarks_free(owned);
}

static json_t *kernel_json(const Answers *answers, int kernel)
{
    return kernel == NOWHERE || kernel == answers->suite
               ? json_null()
               : text_json(answers->study->kernels[kernel]);
}

static json_t *curve_json(const Axis *axis, int at)
{
    return number_json(at == NOWHERE ? NAN : axis->curve_values[at]);
}

static json_t *numbers_json(const double *values, size_t count, double offset)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, number_json(values[i] + offset));
    return list;
}

static json_t *study_json(const Answers *answers)
{
    const Description *study = answers->study;
    json_t *settings = json_object();
    for (int i = 0; i < study->setting_count; i++)
        if (!study->model_parameters ||
            !g_strv_contains((const char *const *)study->model_parameters,
                             study->baseline_names[i]))
            json_object_set_new(settings, study->baseline_names[i],
                                number_json(study->baseline_values[i]));
    json_t *derived = json_array();
    for (int p = study->axis_count; p < study->parameter_count; p++)
        json_array_append_new(derived, text_json(study->parameters[p]));
    return json_pack(
        "{so so so so so so so so si sI so so ss sI so so so so so}", "file",
        text_json(results_path(answers->results)), "cpu", text_json(study->cpu), "triple",
        text_json(study->triple), "features", text_json(study->features), "model",
        text_json(study->model ? study->model : "llvm"), "settings", settings, "derived", derived,
        "method", text_json(study->method), "kernels", study->kernel_count, "points",
        (json_int_t)study->point_count, "iterations",
        study->iterations ? json_integer(study->iterations) : json_string("steady"), "max_loss",
        number_json(study->max_loss), "applies_to", answers->judges_mean ? "suite" : "every-kernel",
        "seed", (json_int_t)study->seed, "version", text_json(study->version), "llvm_version",
        text_json(study->llvm_version), "config_path", text_json(study->config_path), "config",
        text_json(study->config), "resolved_config", text_json(study->resolved_config));
}

static json_t *axis_json(const Answers *answers, const Axis *axis)
{
    json_t *curve = json_null();
    if (axis->knees)
        curve = json_pack(
            "{si so so so}", "start", axis->curve_start, "values",
            numbers_json(axis->curve_values, axis->curve_count, 0), "loss",
            numbers_json(answers->curve_ratio + axis->curve_start, axis->curve_count, -1),
            "worst_loss",
            numbers_json(answers->curve_worst_ratio + axis->curve_start, axis->curve_count, -1));
    const ParameterRow *row = parameter_row_named(axis->name);
    return json_pack("{so ss so sb sb sb so}", "name", text_json(axis->name), "units", axis->units,
                     "baseline", number_json(axis->baseline), "is_delay", axis->is_delay,
                     "is_switch", axis->is_switch, "is_binary", row && row->is_binary, "curve",
                     curve);
}

static json_t *outcome_json(const Answers *answers, int kernel)
{
    const KernelSummary *outcome = &answers->summaries[kernel];
    json_t *limit = json_null();
    if (outcome->limit_axis != NOWHERE) {
        const Axis *axis = &answers->axes[outcome->limit_axis];
        limit = json_pack("{so so so}", "parameter", text_json(axis->name), "value",
                          curve_json(axis, outcome->limit_at), "loss",
                          number_json(outcome->limit_loss));
    }
    bool ran = outcome->best_point != NOWHERE;
    json_t *item =
        json_pack("{so so so so so so so}", "kernel", kernel_json(answers, kernel), "baseline",
                  number_json(outcome->baseline), "best", number_json(outcome->best), "best_point",
                  ran ? json_integer(outcome->best_point) : json_null(), "worst",
                  number_json(outcome->worst), "worst_point",
                  ran ? json_integer(outcome->worst_point) : json_null(), "gains_most_from", limit);
    if (kernel != answers->suite) {
        set(item, "weight", number_json(answers->study->weights[kernel]));
        add_work_json(item, answers->study, kernel);
    }
    if (kernel != answers->suite && answers->study->top_down)
        add_top_down_json(item, answers, kernel);
    if (kernel != answers->suite && answers->misses)
        add_misses_json(item, answers, kernel);
    if (answers->misses) {
        set(item, "sampling_error", number_json(outcome->error));
        set(item, "divisor", number_json(outcome->divisor));
    }
    set_doubts(item, "doubts", doubts_of_summary(answers, kernel));
    return item;
}

static json_t *subject_json(const Answers *answers, const Axis *axis, int kernel)
{
    json_t *item = json_object();
    set(item, "parameter", text_json(axis->name));
    set(item, "kernel", kernel_json(answers, kernel));
    return item;
}

static json_t *safe_values_json(const Axis *axis, const Knee *knee)
{
    int safe = place_of_reading(axis, knee, READING_SAFE);
    if (safe == NOWHERE)
        return json_array();
    return axis->has_ceiling ? numbers_json(axis->curve_values, safe + 1, 0)
                             : numbers_json(axis->curve_values + safe, axis->curve_count - safe, 0);
}

static json_t *knee_json(const Answers *answers, const Axis *axis, int kernel)
{
    const Knee *knee = &axis->knees[kernel];
    json_t *item = subject_json(answers, axis, kernel);
    set(item, "smallest_safe", curve_json(axis, knee->smallest_safe));
    set(item, "saturates_at", curve_json(axis, knee->saturates_at));
    if (axis->is_delay)
        set(item, "largest_safe", curve_json(axis, knee->largest_safe));
    if (axis->is_switch)
        set(item, "safe_values", safe_values_json(axis, knee));
    json_t *cause = json_null();
    if (knee->fails_at != NOWHERE)
        cause = json_pack(
            "{so so so ss? so ss?}", "kernel", kernel_json(answers, knee->kernel), "value",
            curve_json(axis, knee->fails_at), "loss", number_json(knee->loss), "stall",
            knee->stall == NOWHERE ? NULL : dimensions[DIMENSION_STALL].labels[knee->stall],
            "stall_growth", number_json(knee->stall_growth), "limit", knee->limit);
    if (knee->fails_at != NOWHERE && kernel == answers->suite)
        set(cause, "suite_loss",
            number_json(answers->curve_ratio[axis->curve_start + knee->fails_at] - 1));
    set(item, "set_by", cause);
    set_doubts(item, "doubts", doubts_of_knee(answers, axis, kernel, READING_SAFE));
    set_doubts(item, "saturation_doubts",
               doubts_of_knee(answers, axis, kernel, READING_SATURATION));
    return item;
}

static json_t *share_json(const Answers *answers, const Axis *axis, int kernel)
{
    const Estimate *first = &axis->shares[kernel].first_order, *total = &axis->shares[kernel].total;
    json_t *item = subject_json(answers, axis, kernel);
    set(item, "first_order", number_json(first->value));
    set(item, "total", number_json(total->value));
    if (!isnan(total->low)) {
        set(item, "first_order_interval", numbers_json((double[]){first->low, first->high}, 2, 0));
        set(item, "total_interval", numbers_json((double[]){total->low, total->high}, 2, 0));
    }
    return item;
}

/* An item for each axis: those of the suite, then those of each kernel. */
static void stream_table(JsonStream *stream, const Answers *answers,
                         json_t *(*item)(const Answers *, const Axis *, int))
{
    for (int k = -1; k < answers->suite; k++)
        for (int a = 0; a < answers->study->axis_count; a++)
            if (item != knee_json || answers->axes[a].knees)
                stream_item(stream, item(answers, &answers->axes[a], k < 0 ? answers->suite : k));
}

static void stream_sensitivity(JsonStream *stream, const Answers *answers)
{
    static const char *const methods[] = {[RANKING_GRID] = "grid",
                                          [RANKING_PARTIAL_GRID] = "partial-grid",
                                          [RANKING_SALTELLI] = "saltelli",
                                          [RANKING_SAMPLE] = "sample",
                                          [RANKING_ONE_AT_A_TIME] = "one-at-a-time"};
    stream_member(stream, "sensitivity_method", json_pack("s?", methods[answers->ranking]));
    stream_list(stream, "sensitivity");
    if (answers->ranking != RANKING_NONE)
        stream_table(stream, answers, share_json);
    stream_list(stream, "pairs");
    for (guint i = 0; i < answers->pairs->len; i++) {
        const Pair *pair = &g_array_index(answers->pairs, Pair, i);
        stream_item(stream, json_pack("{s[oo] so}", "parameters",
                                      text_json(answers->axes[pair->first].name),
                                      text_json(answers->axes[pair->second].name), "share",
                                      number_json(pair->share)));
    }
}

/* The cheapest machine has doubts of its own. The rest of the front has those of the mean. */
static json_t *choice_json(const Answers *answers, const Choice *choice, const Remarks *of_mean)
{
    if (choice->point == NOWHERE)
        return json_null();
    const Description *study = answers->study;
    return json_pack(
        "{sI so so so so so so so}", "point", (json_int_t)choice->point, "parameters",
        point_json(study->parameters, answers->factors, study->parameter_count, choice->point),
        "cost", number_json(choice->cost), "cycles_per_iteration",
        number_json(answers->summaries[answers->suite].baseline * (1 + choice->loss)), "loss",
        number_json(choice->loss), "worst_loss", number_json(choice->worst_loss), "worst_kernel",
        kernel_json(answers, choice->worst_kernel), "doubts",
        remarks_json(choice->point == answers->cheapest.point ? answers->cheapest_doubts
                                                              : of_mean));
}

static void stream_choices(JsonStream *stream, const Answers *answers)
{
    stream_member(
        stream, "cost",
        json_pack("{so so}", "expression",
                  answers->study->cost_given ? text_json(answers->study->cost) : json_null(),
                  "baseline", number_json(answers->study->baseline_cost)));
    stream_member(stream, "safe_points", json_integer(answers->safe_count));
    stream_member(stream, "cheapest", choice_json(answers, &answers->cheapest, NULL));
    stream_member(stream, "cheapest_doubts", remarks_json(answers->cheapest_doubts));
    g_autoptr(Remarks) of_mean = doubts_of_summary(answers, answers->suite);
    stream_list(stream, "pareto");
    for (guint i = 0; i < answers->front->len; i++)
        stream_item(stream,
                    choice_json(answers, &g_array_index(answers->front, Choice, i), of_mean));
}

static void stream_doubts(JsonStream *stream, const Answers *answers)
{
    stream_list(stream, "doubts");
    for (int k = -1; k < answers->suite; k++) {
        const Remarks *remarks = k < 0 ? answers->doubts->shared : answers->doubts->of_kernel[k];
        for (guint i = 0; i < remarks_count(remarks); i++)
            stream_item(stream, text_json(remark_at(remarks, i)->text));
    }
}

bool print_answers_json(const char *results_path, FILE *out, GError **error)
{
    g_autoptr(Answers) answers = answers_read(results_path, true, error);
    if (!answers)
        return false;
    JsonStream stream = {.out = out};
    stream_member(&stream, "study", study_json(answers));
    stream_list(&stream, "parameters");
    for (int a = 0; a < answers->study->axis_count; a++)
        stream_item(&stream, axis_json(answers, &answers->axes[a]));
    stream_member(&stream, "suite", outcome_json(answers, answers->suite));
    stream_list(&stream, "kernels");
    for (int k = 0; k < answers->suite; k++)
        stream_item(&stream, outcome_json(answers, k));
    stream_list(&stream, "knees");
    stream_table(&stream, answers, knee_json);
    stream_sensitivity(&stream, answers);
    stream_choices(&stream, answers);
    stream_doubts(&stream, answers);
    stream_list(&stream, "warnings");
    for (guint i = 0; i < answers->warnings->len; i++)
        stream_item(&stream, text_json(answers->warnings->pdata[i]));
    stream_end(&stream);
    return true;
}
