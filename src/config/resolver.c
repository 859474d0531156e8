/* Makes a study: its plain options here, and its parameters by the steps of resolver.h. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "config/resolver.h"
#include "model/variable.h"

enum { DEFAULT_ITERATIONS = 100, DEFAULT_SAMPLES = 1024, DEFAULT_SEED = 1 };

static const double DEFAULT_MAX_LOSS = 0.02;
static const int64_t MOST_ITERATIONS = INT64_C(1000000000000);

/* Like the readers below, it leaves the default in place if there is no entry. */
static bool read_choice(const Entry *entry, const char *const *names, int count, int *choice,
                        GError **error)
{
    if (!entry)
        return true;
    g_autofree char *word = g_strdelimit(entry_string(entry), "_ ", '-');
    for (*choice = 0; *choice < count; ++*choice)
        if (g_ascii_strcasecmp(word, names[*choice]) == 0)
            return true;
    g_autofree char *shown = excerpt_text(entry->value);
    g_autofree char *advice = spelling_advice(word, names, count, NULL);
    return fail_at(error, entry, "%s cannot be '%s'; %s", entry->key, shown, advice);
}

static bool read_count(const Entry *entry, int64_t least, int64_t most, const char *alternative,
                       int64_t *count, GError **error)
{
    if (!entry)
        return true;
    g_autofree char *text = entry_string(entry);
    if (!refuse_decimal_comma(text, error))
        return blame(error, entry);
    if (parse_integer(text, count) && *count >= least && *count <= most)
        return true;
    g_autofree char *shown = excerpt_text(text);
    return fail_at(error, entry,
                   "%s cannot be '%s'; give a whole number from %" PRId64 " to %" PRId64 "%s",
                   entry->key, shown, least, most, alternative);
}

static bool read_iterations(Study *study, GError **error)
{
    const Entry *entry = config_entry(study->config, "kernels", "iterations");
    g_autofree char *text = entry ? entry_string(entry) : NULL;
    bool steady = text && g_ascii_strcasecmp(text, "steady") == 0;
    study->iterations = steady ? 0 : DEFAULT_ITERATIONS;
    return steady ||
           read_count(entry, 1, MOST_ITERATIONS, ", or steady", &study->iterations, error);
}

static bool read_design(const Resolver *resolver, GError **error)
{
    Study *study = resolver->study;
    const Entry *points = config_entry(study->config, "design", "points");
    const Entry *samples = config_entry(study->config, "design", "samples");
    int method = points ? METHOD_LIST : METHOD_GRID;
    if (!read_choice(config_entry(study->config, "design", "method"), METHOD_NAMES, METHOD_COUNT,
                     &method, error))
        return false;
    study->method = method;
    study->samples = method == METHOD_SEARCH ? 0 : DEFAULT_SAMPLES;
    study->seed = DEFAULT_SEED;
    const Entry *unused = points && method != METHOD_LIST ? points
                          : method_takes_samples(method)  ? NULL
                                                          : samples;
    if (unused)
        g_ptr_array_add(resolver->warnings,
                        g_strdup_printf("%s: method = %s does not use %s", unused->origin,
                                        METHOD_NAMES[method], unused->key));
    study->sequence = SEQUENCE_DECORRELATED;
    return read_count(samples, 1, MAX_POINTS, "", &study->samples, error) &&
           read_count(config_entry(study->config, "design", "sequence"), SEQUENCE_PLAIN_SOBOL,
                      SEQUENCE_DECORRELATED, "", &study->sequence, error) &&
           read_count(config_entry(study->config, "design", "seed"), 0, INT64_MAX, "", &study->seed,
                      error);
}

static bool read_max_loss(Study *study, GError **error)
{
    const Entry *entry = config_entry(study->config, "goal", "max_loss");
    study->max_loss = DEFAULT_MAX_LOSS;
    if (!entry)
        return true;
    g_autofree char *text = entry_string(entry);
    g_autofree char *shown = excerpt_text(text);
    if (!refuse_decimal_comma(text, error))
        return blame(error, entry);
    bool percent = g_str_has_suffix(text, "%");
    text[strlen(text) - percent] = '\0';
    double number;
    if (!parse_number(text, &number) || (percent && number <= -100))
        return fail_at(error, entry, "max_loss cannot be '%s'; give a percentage, such as 2%%",
                       shown);
    if (!percent && number != 0)
        return fail_at(
            error, entry,
            "max_loss = %s may be a fraction or a percentage; write it with %%, as in 2%%", shown);
    study->max_loss = number / 100;
    return true;
}

static bool read_goal_scope(Study *study, GError **error)
{
    int scope = GOAL_EVERY_KERNEL;
    bool read = read_choice(config_entry(study->config, "goal", "applies_to"), GOAL_SCOPE_NAMES,
                            GOAL_SCOPES, &scope, error);
    study->applies_to = scope;
    return read;
}

char *study_output_name(const Study *study, const char *name)
{
    g_auto(GStrv) cpus = entry_items(config_entry(study->config, "machine", "cpu"));
    if (g_strv_length(cpus) <= 1)
        return g_strdup(name);
    int stem = (int)(strlen(name) - (g_str_has_suffix(name, ".h5") ? strlen(".h5") : 0));
    return g_strdup_printf("%.*s.%s.h5", stem, name, study->stock->cpu);
}

static bool read_output(Study *study, GError **error)
{
    static const char *const switches[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    int level = LEVEL_EVENTS;
    int curves = 1;
    int top_down = 0;
    if (!read_choice(config_entry(study->config, "output", "statistics"), level_names,
                     LEVEL_FULL + 1, &level, error) ||
        !read_choice(config_entry(study->config, "output", "curves"), switches,
                     G_N_ELEMENTS(switches), &curves, error) ||
        !read_choice(config_entry(study->config, "output", "topdown"), switches,
                     G_N_ELEMENTS(switches), &top_down, error))
        return false;
    study->level = level;
    study->curves = curves % 2;
    study->asks_top_down = top_down % 2;
    g_autofree char *name = config_output(study->config);
    study->output = study_output_name(study, name);
    return true;
}

static double largest_finite_size(const Column *column)
{
    double largest = isfinite(column->baseline) ? fmax(column->baseline, 1) : 1;
    for (int i = 0; i < column->count; i++)
        if (isfinite(column->values[i]))
            largest = fmax(largest, column->values[i]);
    return largest;
}

/* On an axis, unlimited has a finite price, or it would hide the differences in all the others. */
static void append_cost_term(GString *sum, const Column *column)
{
    const char *name = column->parameter.name;
    int largest = (int)largest_finite_size(column);
    int unit = isfinite(column->baseline) && column->baseline > 0 ? (int)column->baseline : largest;
    g_string_append(sum, sum->len ? " + " : "");
    if (column->count > 0 && (isinf(column->baseline) || isinf(column->values[column->count - 1])))
        g_string_append_printf(sum, "min(%s, %d) / %d", name, 2 * largest, unit);
    else
        g_string_append_printf(sum, "%s / %d", name, unit);
}

/* A port that takes more work has a price, if the rule's name can stand in an expression. */
static bool is_priced_rule(const Column *column)
{
    return column->parameter.kind == PARAMETER_RUNS && !strpbrk(column->parameter.name, "+-");
}

static char *default_cost(const Study *study)
{
    GString *sum = g_string_new(NULL);
    for (int i = 0; i < study->column_count; i++)
        if (is_size(&study->columns[i].parameter) || is_priced_rule(&study->columns[i]))
            append_cost_term(sum, &study->columns[i]);
    return g_string_free(sum->len ? sum : g_string_assign(sum, "0"), FALSE);
}

static bool read_where(const Resolver *resolver, GError **error)
{
    Study *study = resolver->study;
    const Entry *where = config_entry(study->config, "design", "where");
    if (where && study->method == METHOD_SALTELLI)
        return fail_at(error, where,
                       "saltelli needs independent axes, which 'where' would tie together; "
                       "narrow the axes, or use [derive]");
    return !where || (study->where = study_expression(resolver, where, error));
}

static bool read_cost(const Resolver *resolver, GError **error)
{
    Study *study = resolver->study;
    const Entry *cost = config_entry(study->config, "goal", "cost");
    g_autofree char *sum = default_cost(study);
    Entry by_default = {.value = sum, .origin = study->config->path};
    study->cost_given = cost != NULL;
    study->cost = study_expression(resolver, cost ? cost : &by_default, error);
    return study->cost != NULL;
}

static bool check_design(const Study *study, GError **error)
{
    const Entry *method = config_entry(study->config, "design", "method");
    if (study->axis_count == 0 && method_takes_samples(study->method))
        return fail_at(error, method, "method = %s has nothing to vary; add axes under [sweep]",
                       METHOD_NAMES[study->method]);
    bool cost_varies = false;
    for (int i = 0; i < study->column_count; i++)
        cost_varies |= expression_reads(study->cost, i);
    if (study->method == METHOD_SEARCH && !cost_varies)
        return fail_at(error, method,
                       "every point would cost the same; give [goal] a cost that uses the axes");
    return true;
}

static bool check_level(const Study *study, GError **error)
{
    return study->level != LEVEL_FULL || !study->baseline.runs_recordings ||
           fail_at(error, config_entry(study->config, "output", "statistics"),
                   "statistics = full has a row for each instruction of a loop; for a recording, "
                   "use events, and 'mca-sweep explain' for its functions, loads and branches");
}

/* A resolved config spells out the default iterations, so those pass. */
static void warn_of_idle_keys(const Resolver *resolver)
{
    int recordings = 0;
    for (int k = 0; k < resolver->kernel_count; k++)
        recordings += resolver->kernels[k]->program != NULL;
    const Entry *windows = config_entry(resolver->study->config, "kernels", "windows");
    const Entry *iterations = config_entry(resolver->study->config, "kernels", "iterations");
    if (windows && recordings == 0)
        g_ptr_array_add(resolver->warnings,
                        g_strdup("windows changes nothing, since no kernel is a recording"));
    if (iterations && recordings > 0 && recordings == resolver->kernel_count &&
        resolver->study->iterations != DEFAULT_ITERATIONS && resolver->study->iterations > 1)
        g_ptr_array_add(
            resolver->warnings,
            g_strdup(
                "iterations changes nothing, since a recording's one iteration is its whole run"));
}

bool read_windows(const Config *config, int64_t *windows, GError **error)
{
    const Entry *entry = config_entry(config, "kernels", "windows");
    g_autofree char *word = entry ? entry_string(entry) : g_strdup("auto");
    *windows = g_ascii_strcasecmp(word, "all") == 0 ? WINDOWS_ALL : WINDOWS_AUTO;
    return *windows == WINDOWS_ALL || g_ascii_strcasecmp(word, "auto") == 0 ||
           read_count(entry, 1, MOST_WINDOWS, ", auto or all", windows, error);
}

Study *study_new(const Config *config, const Machine *stock, const char *features,
                 const Kernel *const *kernels, int kernel_count, GPtrArray *warnings,
                 GError **error)
{
    g_autoptr(Study) study = g_new0(Study, 1);
    study->config = config;
    study->stock = stock;
    study->baseline = study->extended = *stock;
    Resolver resolver = {study, kernels, kernel_count, warnings};
    if (!read_iterations(study, error) || !read_design(&resolver, error) ||
        !read_max_loss(study, error) || !read_goal_scope(study, error) ||
        !read_output(study, error) || !resolve_baseline(&resolver, error) ||
        !resolve_axes(&resolver, error) || !resolve_listed_points(&resolver, error) ||
        !resolve_derived(&resolver, error) || !check_columns(&resolver, error) ||
        !read_where(&resolver, error) || !read_cost(&resolver, error) ||
        !check_design(study, error) || !check_level(study, error))
        return NULL;
    warn_of_idle_keys(&resolver);
    study->resolved = resolved_text(study, features);
    return g_steal_pointer(&study);
}

void study_set_sequence(Study *study, int64_t sequence, const char *features)
{
    study->sequence = sequence;
    g_free(study->resolved);
    study->resolved = resolved_text(study, features);
}

Study *study_with_axes(const Study *base, const char *const *names, int name_count,
                       const Kernel *const *kernels, int kernel_count, GPtrArray *warnings,
                       GError **error)
{
    g_autoptr(Study) study = g_memdup2(base, sizeof *base);
    study->settings = g_memdup2(base->settings, base->setting_count * sizeof(Setting));
    study->model_settings =
        g_memdup2(base->model_settings, base->model_setting_count * sizeof(Setting));
    study->resolved = g_strdup(base->resolved);
    study->method = METHOD_LIST;
    study->axis_count = study->column_count = 0;
    study->curves = false;
    study->where = study->cost = NULL;
    study->listed = NULL;
    study->listed_count = 0;
    study->output = NULL;
    Resolver resolver = {study, kernels, kernel_count, warnings};
    return resolve_named_axes(&resolver, base, names, name_count, error) &&
                   read_cost(&resolver, error)
               ? g_steal_pointer(&study)
               : NULL;
}
