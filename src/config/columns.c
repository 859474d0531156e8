/* [sweep] and [derive]. */
#include <math.h>
#include <string.h>

#include "config/resolver.h"
#include "model/prerequisites.h"
#include "model/storage.h"

static const char STORAGE_BITS[] = "storage_bits";

static int find_column(const Study *study, const Parameter *parameter)
{
    for (int i = 0; i < study->column_count; i++)
        if (parameter_equal(&study->columns[i].parameter, parameter))
            return i;
    return -1;
}

Column *add_column(const Resolver *resolver, const Parameter *parameter, const Entry *entry,
                   GError **error)
{
    Study *study = resolver->study;
    int earlier = find_column(study, parameter);
    if (earlier >= 0) {
        const Column *other = &study->columns[earlier];
        bool is_alias = other->parameter.kind != parameter->kind;
        fail_at(error, entry, "%s is already swept or derived%s%s at %s; keep one of the two",
                parameter->name, is_alias ? ", as " : "", is_alias ? other->parameter.name : "",
                other->entry->origin);
        return NULL;
    }
    if (study->column_count == MAX_COLUMNS) {
        fail_at(error, entry, "more swept and derived parameters than the limit of %d; fix some",
                MAX_COLUMNS);
        return NULL;
    }
    Column *column = &study->columns[study->column_count++];
    *column = (Column){*parameter, scale_of(resolver, parameter).baseline, .entry = entry};
    return column;
}

static bool add_axis(const Resolver *resolver, const Parameter *parameter, const Entry *entry,
                     GError **error)
{
    Column *column = add_column(resolver, parameter, entry, error);
    if (!column)
        return false;
    Scale scale = scale_of(resolver, parameter);
    g_autofree char *text = entry_string(entry);
    GArray *values = parse_values(&scale, text, error);
    if (!values)
        return blame(error, entry);
    column->count = (int)values->len;
    column->values = (double *)g_array_free(values, FALSE);
    resolver->study->axis_count++;
    return true;
}

/* A parameter's own key beats a pattern, and so does an earlier pattern. */
static bool is_spoken_for(const Study *study, const Parameter *parameter)
{
    return named_in(study, study->config, "sweep", parameter) ||
           named_in(study, study->config, "derive", parameter) ||
           find_column(study, parameter) >= 0;
}

static bool add_matching_axes(const Resolver *resolver, const Entry *entry, GError **error)
{
    const Study *study = resolver->study;
    g_autoptr(GArray) matches = expand_pattern(&study->baseline, entry, error);
    if (!matches)
        return false;
    guint without_share = 0;
    for (guint i = 0; i < matches->len; i++) {
        const Parameter *match = &g_array_index(matches, Parameter, i);
        double baseline = scale_of(resolver, match).baseline;
        if (is_spoken_for(study, match))
            continue;
        bool has_no_share = strchr(entry->value, '%') && (isinf(baseline) || baseline == 0);
        if (has_no_share && ++without_share < matches->len)
            continue;
        if (!add_axis(resolver, match, entry, error))
            return false;
    }
    if (without_share > 0)
        g_ptr_array_add(
            resolver->warnings,
            g_strdup_printf("%s: %u of the %u matches of '%s' are unlimited or 0 in the "
                            "baseline, so they have no percentages and are not swept",
                            entry->origin, without_share, matches->len, entry->key));
    return true;
}

bool resolve_axes(const Resolver *resolver, GError **error)
{
    const Study *study = resolver->study;
    for (guint i = 0; i < study->config->entries->len; i++) {
        const Entry *entry = study->config->entries->pdata[i];
        if (!entry_is_parameter(entry, "sweep"))
            continue;
        if (study->method == METHOD_LIST)
            return fail_at(error, entry,
                           "method = list takes its axes from its points; remove [sweep]");
        Parameter parameter;
        if (!is_pattern(entry->key) &&
            !parameter_find(&study->extended, entry->key, &parameter, error))
            return blame(error, entry);
        if (is_pattern(entry->key) ? !add_matching_axes(resolver, entry, error)
                                   : !add_axis(resolver, &parameter, entry, error))
            return false;
    }
    return true;
}

static bool look_up_name(const void *context, const char *name, Operand *operand, GError **error)
{
    const Resolver *resolver = context;
    const Study *study = resolver->study;
    Parameter parameter;
    if (g_ascii_strcasecmp(name, STORAGE_BITS) == 0)
        return fail(error, ERROR_USAGE,
                    "%s follows from the derived sizes, so only cost and where can use it",
                    STORAGE_BITS);
    if (!parameter_find(&study->extended, name, &parameter, error))
        return false;
    int index = find_column(study, &parameter);
    double baseline = scale_of(resolver, &parameter).baseline;
    if (index < 0 && isnan(baseline))
        return fail(error, ERROR_USAGE,
                    "%s has no one value in the baseline; set it in [machine] or sweep it",
                    parameter.name);
    const char *spelling = index < 0 ? parameter.name : study->columns[index].parameter.name;
    *operand = (Operand){g_strdup(spelling), index, .constant = baseline};
    return true;
}

static bool storage_reads(const void *study, int column)
{
    return takes_storage(&((const Study *)study)->columns[column].parameter);
}

/* On an axis, an ideal cache or predictor must not pass for the cheapest. */
static double storage_at(const void *context, const double *point)
{
    const Study *study = context;
    Machine machine = study->baseline;
    for (int i = 0; i < study->column_count; i++) {
        const Parameter *parameter = &study->columns[i].parameter;
        if (!takes_storage(parameter))
            continue;
        if (point[i] == INFINITY && can_be_ideal(parameter))
            return INFINITY;
        if (point[i] != study->columns[i].baseline && !parameter_check(parameter, point[i], NULL))
            return NAN;
        apply_to_machine(&machine, &(Setting){*parameter, point[i]}, 1);
    }
    return storage_bits(&machine, study->stock);
}

static bool look_up_at_point(const void *context, const char *name, Operand *operand,
                             GError **error)
{
    if (g_ascii_strcasecmp(name, STORAGE_BITS) != 0)
        return look_up_name(context, name, operand, error);
    *operand = (Operand){g_strdup(STORAGE_BITS),
                         -1,
                         1,
                         {storage_at, storage_reads, ((const Resolver *)context)->study}};
    return true;
}

static Expression *compile(const Resolver *resolver, const Entry *entry, NameLookup lookup,
                           GError **error)
{
    g_autofree char *text = entry_string(entry);
    Expression *expression = expression_new(text, lookup, resolver, error);
    if (!expression)
        blame(error, entry);
    return expression;
}

Expression *study_expression(const Resolver *resolver, const Entry *entry, GError **error)
{
    return compile(resolver, entry, look_up_at_point, error);
}

static bool add_derived(const Resolver *resolver, const Entry *entry, GError **error)
{
    const Study *study = resolver->study;
    if (!is_pattern(entry->key)) {
        Parameter parameter;
        if (!parameter_find(&study->extended, entry->key, &parameter, error))
            return blame(error, entry);
        return add_column(resolver, &parameter, entry, error) != NULL;
    }
    g_autoptr(GArray) matches = expand_pattern(&study->baseline, entry, error);
    for (guint i = 0; matches && i < matches->len; i++) {
        const Parameter *match = &g_array_index(matches, Parameter, i);
        if (!is_spoken_for(study, match) && !add_column(resolver, match, entry, error))
            return false;
    }
    return matches != NULL;
}

static bool compile_derived(const Resolver *resolver, GError **error)
{
    Study *study = resolver->study;
    for (int i = study->axis_count; i < study->column_count; i++) {
        Column *column = &study->columns[i];
        expression_free(column->expression);
        column->expression = compile(resolver, column->entry, look_up_name, error);
        if (!column->expression)
            return false;
    }
    return true;
}

/* The first derived column that this one reads and that has no place yet, or -1. */
static int awaited_column(const Study *study, int column, const bool *placed)
{
    for (int i = study->axis_count; i < study->column_count; i++)
        if (!placed[i] && expression_reads(study->columns[column].expression, i))
            return i;
    return -1;
}

static bool fail_on_cycle(const Study *study, int start, const bool *placed, GError **error)
{
    for (int i = 0; i < study->column_count; i++)
        start = awaited_column(study, start, placed);
    g_autoptr(GString) cycle = g_string_new(study->columns[start].parameter.name);
    int at = start;
    do {
        at = awaited_column(study, at, placed);
        g_string_append_printf(cycle, " -> %s", study->columns[at].parameter.name);
    } while (at != start);
    return fail_at(error, study->columns[start].entry,
                   "a cycle among derived values, %s; derive one of them from something else",
                   cycle->str);
}

static bool order_derived(Study *study, GError **error)
{
    g_autofree Column *ordered = g_memdup2(study->columns, sizeof study->columns);
    bool placed[MAX_COLUMNS] = {false};
    for (int place = study->axis_count; place < study->column_count; place++) {
        int waiting = -1;
        int next = study->axis_count;
        for (; next < study->column_count; next++) {
            if (placed[next])
                continue;
            if (awaited_column(study, next, placed) < 0)
                break;
            waiting = next;
        }
        if (next == study->column_count)
            return fail_on_cycle(study, waiting, placed, error);
        placed[next] = true;
        ordered[place] = study->columns[next];
    }
    memcpy(study->columns, ordered, sizeof study->columns);
    return true;
}

bool resolve_derived(const Resolver *resolver, GError **error)
{
    const Config *config = resolver->study->config;
    for (guint i = 0; i < config->entries->len; i++)
        if (entry_is_parameter(config->entries->pdata[i], "derive") &&
            !add_derived(resolver, config->entries->pdata[i], error))
            return false;
    /* Ordering moves the columns that the expressions point at. */
    return compile_derived(resolver, error) && order_derived(resolver->study, error) &&
           compile_derived(resolver, error);
}

static void warn_of_settings(const Resolver *resolver, const Machine *widest)
{
    const Study *study = resolver->study;
    for (int i = 0; i < study->setting_count; i++) {
        const Setting *setting = &study->settings[i];
        const char *reason = parameter_inert_reason(&setting->parameter, widest);
        if (reason)
            g_ptr_array_add(resolver->warnings,
                            g_strdup_printf("%s changes nothing on %s: %s", setting->parameter.name,
                                            widest->cpu, reason));
        else if (find_column(study, &setting->parameter) < 0 && resolver->kernel_count > 0)
            parameter_warn(&setting->parameter, setting->value, widest, resolver->kernels,
                           resolver->kernel_count, resolver->warnings);
    }
}

/* The baseline, with a micro-op queue if any point has one. */
static Machine widest_machine(const Study *study)
{
    Machine widest = study->baseline;
    Setting queue = {parameter_of(&widest, PARAMETER_UOP_QUEUE, 0), MAX_SIZE};
    if (find_column(study, &queue.parameter) >= 0)
        apply_to_machine(&widest, &queue, 1);
    return widest;
}

static bool check_columns_act(const Resolver *resolver, GError **error)
{
    const Study *study = resolver->study;
    Machine widest = widest_machine(study);
    for (int i = 0; i < study->column_count; i++) {
        const Column *column = &study->columns[i];
        const char *reason = parameter_inert_reason(&column->parameter, &widest);
        if (reason)
            return fail_at(error, column->entry, "%s cannot act on %s: %s; remove it",
                           column->parameter.name, widest.cpu, reason);
        if (resolver->kernel_count > 0)
            parameter_warn(&column->parameter, column->values ? column->values[0] : INFINITY,
                           &widest, resolver->kernels, resolver->kernel_count, resolver->warnings);
    }
    return true;
}

/* `fixed` has the settings that no column replaces. */
static void warn_if_kept_idle(const Resolver *resolver, const Parameter *parameter,
                              const GArray *fixed)
{
    const Study *study = resolver->study;
    bool varies[PARAMETER_KINDS] = {false};
    for (int i = 0; i < study->column_count; i++)
        varies[study->columns[i].parameter.kind] = true;
    bool has_loop = resolver->kernel_count == 0;
    for (int k = 0; k < resolver->kernel_count; k++)
        has_loop |= !resolver->kernels[k]->program;
    if (parameter->kind == MECHANISM_KIND(footprint) && !has_loop)
        g_ptr_array_add(
            resolver->warnings,
            g_strdup("footprint changes nothing, since a recording has its own addresses"));
    else
        warn_of_prerequisite(parameter, &study->baseline, varies, resolver->warnings);
    warn_if_overruled(parameter, &study->baseline, (const Setting *)fixed->data, (int)fixed->len,
                      resolver->kernels, resolver->kernel_count, resolver->warnings);
}

bool check_columns(const Resolver *resolver, GError **error)
{
    if (!check_columns_act(resolver, error))
        return false;
    Machine widest = widest_machine(resolver->study);
    warn_of_settings(resolver, &widest);
    const Study *study = resolver->study;
    g_autoptr(GArray) fixed = g_array_new(FALSE, FALSE, sizeof(Setting));
    for (int i = 0; i < study->setting_count; i++)
        if (find_column(study, &study->settings[i].parameter) < 0)
            g_array_append_val(fixed, study->settings[i]);
    for (guint i = 0; i < fixed->len; i++)
        warn_if_kept_idle(resolver, &g_array_index(fixed, Setting, i).parameter, fixed);
    for (int i = 0; i < study->column_count; i++)
        warn_if_kept_idle(resolver, &study->columns[i].parameter, fixed);
    return true;
}

/* An axis of `base` keeps its values, on which the default cost and the histograms depend. */
static bool add_named_axis(const Resolver *resolver, const Study *base, const char *name,
                           GError **error)
{
    static const Entry caller = {0};
    Parameter parameter;
    if (!parameter_find(&base->extended, name, &parameter, error))
        return false;
    if (find_column(resolver->study, &parameter) >= 0)
        return fail(error, ERROR_USAGE, "%s is named twice; keep one", parameter.name);
    Column *column = add_column(resolver, &parameter, &caller, error);
    if (!column)
        return false;
    resolver->study->axis_count++;
    int known = find_column(base, &parameter);
    if (known >= 0) {
        column->count = base->columns[known].count;
        column->values = g_memdup2(base->columns[known].values, column->count * sizeof(double));
    }
    return true;
}

bool resolve_named_axes(const Resolver *resolver, const Study *base, const char *const *names,
                        int count, GError **error)
{
    for (int i = 0; i < count; i++)
        if (!add_named_axis(resolver, base, names[i], error))
            return false;
    for (int i = base->axis_count; count > 0 && i < base->column_count; i++) {
        const Column *derived = &base->columns[i];
        if (find_column(resolver->study, &derived->parameter) < 0 &&
            !add_column(resolver, &derived->parameter, derived->entry, error))
            return false;
    }
    return compile_derived(resolver, error) && check_columns_act(resolver, error);
}
