#include "study/stored_point.h"

#include <inttypes.h>
#include <string.h>

#include "config/machine_files.h"
#include "config/values.h"
#include "kernel/load.h"
#include "model/parameter_row.h"
#include "model/prerequisites.h"
#include "study/assignments.h"

static int choose_kernel(const Results *results, const char *name, GError **error)
{
    const Description *description = results_description(results);
    if (name)
        return results_find_kernel(results, name, error);
    if (description->kernel_count == 1)
        return 0;
    g_autofree char *first = excerpt_text(description->kernels[0]);
    fail(error, ERROR_USAGE, "%s has %d kernels; choose one, as in --kernel '%s'",
         results_path(results), description->kernel_count, first);
    return -1;
}

/* The stored config spells out what its model gave, so today's machines/ has no say in it. */
static Config *stored_config(const StoredStudy *stored, const char *other_model,
                             GPtrArray *warnings, GError **error)
{
    const Description *description = results_description(stored->results);
    Model ran = MODEL_LLVM;
    if (!parse_model(description->model, &ran, error))
        return NULL;
    Model wanted = ran;
    if (!parse_model(other_model, &wanted, error))
        return NULL;
    bool adds_model = wanted != ran && wanted == MODEL_HARDWARE;
    char *doubt = adds_model ? missing_file_doubt(target_machine(stored->target), NULL, 0) : NULL;
    if (doubt)
        g_ptr_array_add(warnings, doubt);

    g_autoptr(GStrvBuilder) changes = g_strv_builder_new();
    g_strv_builder_add(changes, adds_model ? "machine.model=hardware" : "machine.model=");
    for (char **name = description->model_parameters; wanted != ran && name && *name; name++) {
        g_autofree char *removal = g_strdup_printf("machine.%s=", *name);
        g_strv_builder_add(changes, removal);
    }
    g_auto(GStrv) overrides = g_strv_builder_end(changes);
    return config_parse(description->resolved_config, results_path(stored->results),
                        (const char *const *)overrides, error);
}

bool stored_study_open(StoredStudy *stored, const char *path, const char *kernel, const char *model,
                       TargetOptions options, GPtrArray *warnings, GError **error)
{
    stored->results = results_open(path, error);
    int index = stored->results ? choose_kernel(stored->results, kernel, error) : -1;
    if (index < 0)
        return false;
    stored->kernel_index = index;
    const Description *description = results_description(stored->results);
    if (!g_str_equal(description->llvm_version, llvm_version())) {
        g_autofree char *version = excerpt_text(description->llvm_version);
        g_ptr_array_add(warnings, g_strdup_printf("%s was made with LLVM %s and this is %s, so the "
                                                  "figures may differ from the stored ones",
                                                  path, version, llvm_version()));
    }

    options.cpu = description->cpu;
    options.triple = description->triple;
    options.features = description->features;
    stored->target = target_open(&options, error);
    if (!stored->target)
        return false;
    stored->kernel = restore_kernel(stored->target, description->kernels[index],
                                    description->kernel_texts[index],
                                    description_kernel_layout(description, index), error);
    if (!stored->kernel)
        return false;
    stored->config = stored_config(stored, model, warnings, error);
    if (!stored->config)
        return false;
    g_autoptr(GPtrArray) given_when_run = g_ptr_array_new_with_free_func(g_free);
    stored->study = study_new(stored->config, target_machine(stored->target), description->features,
                              (const Kernel *[]){stored->kernel}, 1, given_when_run, error);
    return stored->study != NULL;
}

void stored_study_clear(StoredStudy *stored)
{
    g_clear_pointer(&stored->study, study_free);
    g_clear_pointer(&stored->config, config_free);
    g_clear_pointer(&stored->kernel, kernel_free);
    g_clear_pointer(&stored->target, target_close);
    g_clear_pointer(&stored->results, results_close);
}

static bool read_row(const StoredStudy *stored, const char *option, const char *number,
                     GArray *choices, GError **error)
{
    int64_t count = results_description(stored->results)->point_count;
    int64_t row;
    if (!parse_integer(number, &row) || row < 0 || row >= count)
        return fail(error, ERROR_USAGE, "%s: the points of %s count from 0 to %" PRId64, option,
                    results_path(stored->results), count - 1);
    for (int i = 0; i < stored->study->axis_count; i++) {
        Setting setting = {.parameter = stored->study->columns[i].parameter};
        if (!results_read(stored->results, setting.parameter.name, 0, row, 1, &setting.value,
                          error))
            return false;
        g_array_append_val(choices, setting);
    }
    return true;
}

bool read_choices(const StoredStudy *stored, const char *option, const char *text, GArray *choices,
                  GError **error)
{
    if (g_str_equal(text, "baseline")) {
        g_array_set_size(choices, 0);
        return true;
    }
    if (g_str_has_prefix(text, "point="))
        return read_row(stored, option, text + strlen("point="), choices, error);
    return read_assignments(option, text, &stored->study->extended, &stored->study->baseline,
                            choices, error);
}

static const Setting *find_choice(const GArray *choices, const Parameter *parameter)
{
    return find_setting((const Setting *)choices->data, (int)choices->len, parameter);
}

/* A derived parameter that was chosen outright keeps the chosen value. */
static bool add_derived(const Study *study, GArray *choices, GError **error)
{
    double values[MAX_COLUMNS];
    for (int i = 0; i < study->axis_count; i++) {
        const Setting *choice = find_choice(choices, &study->columns[i].parameter);
        values[i] = choice ? choice->value : study->columns[i].baseline;
    }
    study_derive(study, values);
    for (int i = study->axis_count; i < study->column_count; i++) {
        Setting derived = {study->columns[i].parameter, values[i]};
        if (find_choice(choices, &derived.parameter))
            continue;
        if (!parameter_check(&derived.parameter, derived.value, error)) {
            g_prefix_error(error, "[derive] at this point: ");
            return false;
        }
        g_array_append_val(choices, derived);
    }
    return true;
}

static char *label_of(const GArray *choices)
{
    GString *label = g_string_new(choices->len ? NULL : "the baseline");
    for (guint i = 0; i < choices->len; i++) {
        const Setting *choice = &g_array_index(choices, Setting, i);
        char value[NUMBER_TEXT_SIZE];
        format_value(value, &choice->parameter, choice->value);
        if (parameter_row(&choice->parameter)->is_binary && g_ascii_isdigit(*value))
            format_binary_number(value, choice->value);
        if (find_choice(choices, &choice->parameter) == choice)
            g_string_append_printf(label, "%s%s = %s", label->len ? ", " : "",
                                   choice->parameter.name, value);
    }
    return g_string_free(label, false);
}

bool stored_point_make(StoredPoint *point, const StoredStudy *stored, const GArray *choices,
                       GPtrArray *warnings, GError **error)
{
    const Study *study = stored->study;
    g_autoptr(GArray) settings = g_array_copy((GArray *)choices);
    if (choices->len && !add_derived(study, settings, error))
        return false;
    point->label = label_of(settings);
    g_array_prepend_vals(settings, study->settings, study->setting_count);
    Machine machine =
        changed_machine(study->stock, (const Setting *)settings->data, (int)settings->len);
    machine.runs_recordings = study->baseline.runs_recordings;
    warn_of_inert_settings(choices, 0, &machine, warnings);
    for (guint i = 0; i < choices->len; i++)
        warn_of_prerequisite(&g_array_index(choices, Setting, i).parameter, &machine, NULL,
                             warnings);
    point->settings = g_steal_pointer(&settings);
    return true;
}

void stored_point_clear(StoredPoint *point)
{
    g_clear_pointer(&point->settings, g_array_unref);
    g_free(point->label);
}
