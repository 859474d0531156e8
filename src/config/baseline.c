/* [machine] and its overlays. */
#include <math.h>
#include <string.h>

#include "config/machine_files.h"
#include "config/resolver.h"
#include "model/port_rules.h"

typedef struct {
    const Resolver *resolver;
    GArray *settings;
    bool is_generated; /* the file being applied is one of machines/, or a tool wrote it */
} Builder;

bool is_pattern(const char *key)
{
    return strpbrk(key, "*?") || g_ascii_strcasecmp(key, "all") == 0;
}

GArray *expand_pattern(const Machine *machine, const Entry *entry, GError **error)
{
    g_autoptr(GArray) matches = parameter_expand(machine, entry->key);
    if (matches->len > 0)
        return g_steal_pointer(&matches);
    g_autofree char *shown = excerpt_text(entry->key);
    fail_at(error, entry,
            "'%s' matches no parameter that can act on %s; 'mca-sweep params --cpu %s' lists them",
            shown, machine->cpu, machine->cpu);
    return NULL;
}

bool named_in(const Study *study, const Config *config, const char *section,
              const Parameter *parameter)
{
    for (ParameterKind kind = PARAMETER_PRF_INT; kind <= PARAMETER_PRF_FP; kind++) {
        Parameter alias = parameter_of(study->stock, kind, 0);
        if (parameter_equal(&alias, parameter) && config_entry(config, section, alias.name))
            return true;
    }
    return config_entry(config, section, parameter->name) != NULL;
}

/* Settings of other kinds are left out, or an extra latency would count twice. */
static double value_under_settings(const Resolver *resolver, const Parameter *parameter)
{
    const Study *study = resolver->study;
    if (parameter->kind == PARAMETER_RUNS)
        return port_rule_value(parameter, &study->baseline, resolver->kernels,
                               resolver->kernel_count, study->settings, study->setting_count);
    g_autoptr(GArray) alike = g_array_new(FALSE, FALSE, sizeof(Setting));
    for (int i = 0; i < study->setting_count; i++)
        if (study->settings[i].parameter.kind == parameter->kind ||
            study->settings[i].parameter.kind == PARAMETER_CALL_LATENCY)
            g_array_append_val(alike, study->settings[i]);
    if (alike->len == 0 || parameter_row(parameter)->subject != OF_INSTRUCTIONS)
        return parameter_value(parameter, &study->baseline, resolver->kernels,
                               resolver->kernel_count);
    g_autoptr(GPtrArray) changed = g_ptr_array_new_with_free_func(g_free);
    for (int k = 0; k < resolver->kernel_count; k++)
        g_ptr_array_add(changed, changed_kernel(resolver->kernels[k], &study->baseline,
                                                (const Setting *)alike->data, (int)alike->len));
    return parameter_value(parameter, &study->baseline, (const Kernel *const *)changed->pdata,
                           resolver->kernel_count);
}

Scale scale_of(const Resolver *resolver, const Parameter *parameter)
{
    const Study *study = resolver->study;
    Scale scale = {.parameter = *parameter};
    scale.stock =
        parameter_value(parameter, &study->extended, resolver->kernels, resolver->kernel_count);
    const Setting *set = find_setting(study->settings, study->setting_count, parameter);
    scale.baseline = set ? set->value : value_under_settings(resolver, parameter);
    return scale;
}

static bool read_setting(const Resolver *resolver, const Entry *entry, Setting *setting,
                         GError **error)
{
    g_autofree char *text = entry_string(entry);
    /* A fitted overlay has thousands of plain numbers, and a scale goes through every kernel. */
    if (parameter_parse(&setting->parameter, text, &setting->value, NULL))
        return true;
    Scale scale = scale_of(resolver, &setting->parameter);
    setting->value = scale.stock;
    return g_ascii_strcasecmp(text, "stock") == 0 ||
           parse_value(&scale, text, &setting->value, error) || blame(error, entry);
}

bool is_from_model(const Study *study, const Setting *setting)
{
    const Setting *given =
        find_setting(study->model_settings, study->model_setting_count, &setting->parameter);
    return given && given->value == setting->value;
}

static void take_settings(Builder *builder, bool changes_machine)
{
    Study *study = builder->resolver->study;
    study->settings = (Setting *)builder->settings->data;
    study->setting_count = (int)builder->settings->len;
    if (changes_machine)
        study->baseline = changed_machine(study->stock, study->settings, study->setting_count);
}

static bool set_parameter(Builder *builder, const Parameter *parameter, const Entry *entry,
                          GError **error)
{
    Setting setting = {.parameter = *parameter};
    if (!read_setting(builder->resolver, entry, &setting, error))
        return false;
    Study *study = builder->resolver->study;
    setting.parameter.is_generated |= is_from_model(study, &setting);
    GArray *settings = builder->settings;
    for (guint i = settings->len; i-- > 0;)
        if (parameter_equal(&g_array_index(settings, Setting, i).parameter, parameter))
            g_array_remove_index(settings, i);
    if (parameter_check(parameter, setting.value, NULL))
        g_array_append_val(settings, setting);
    take_settings(builder, parameter_row(parameter)->subject != OF_INSTRUCTIONS);
    return true;
}

bool declare_port(const Machine *stock, const char *name, GArray *settings, GError **error)
{
    Machine machine = with_new_ports(stock, (const Setting *)settings->data, (int)settings->len);
    Setting setting = {.value = 1};
    if (!parameter_of_new_port(&machine, name, &setting.parameter, error))
        return false;
    if (setting.parameter.index == machine.resource_count)
        g_array_append_val(settings, setting);
    return true;
}

/* A file's new ports come before its other keys, which may name them. */
static bool declare_ports(Builder *builder, const Config *config, GError **error)
{
    Study *study = builder->resolver->study;
    const Entry *entry = config_entry(config, "machine", "new_ports");
    g_auto(GStrv) names = entry_items(entry);
    for (char **name = names; *name; name++) {
        if (!declare_port(study->stock, *name, builder->settings, error))
            return blame(error, entry);
        take_settings(builder, true);
    }
    study->extended = with_new_ports(study->stock, study->settings, study->setting_count);
    return true;
}

/* The overlays of calibrate, fit and exegesis, and the files of machines/, open with a comment that
 * names the model. A user may have put others above it. */
static bool is_generated(const Config *config)
{
    return g_regex_match_simple("\\A(?:[ \\t]*(?:[;#].*)?\\R)*?;.* LLVM .*'s model of ",
                                config->text, 0, 0);
}

static bool set_entry(Builder *builder, const Config *config, const Entry *entry, GError **error)
{
    const Study *study = builder->resolver->study;
    if (!is_pattern(entry->key)) {
        Parameter parameter;
        if (!parameter_find(&study->extended, entry->key, &parameter, error))
            return blame(error, entry);
        parameter.is_generated = builder->is_generated;
        return set_parameter(builder, &parameter, entry, error);
    }
    g_autoptr(GArray) matches = expand_pattern(&study->baseline, entry, error);
    for (guint i = 0; matches && i < matches->len; i++) {
        const Parameter *match = &g_array_index(matches, Parameter, i);
        double now = parameter_value(match, &study->baseline, NULL, 0);
        bool has_no_share = strchr(entry->value, '%') && (isinf(now) || now == 0);
        if (!has_no_share && !named_in(study, config, "machine", match) &&
            !set_parameter(builder, match, entry, error))
            return false;
    }
    return matches != NULL;
}

/* A count that a tool only confirmed would hold the ports at that number against units.RESOURCE. */
static void drop_confirmed_counts(Builder *builder)
{
    GArray *settings = builder->settings;
    for (guint i = settings->len; i-- > 0;) {
        const Parameter *parameter = &g_array_index(settings, Setting, i).parameter;
        if (parameter->is_generated && is_port_count(parameter) &&
            !builder->resolver->study->baseline.port_sets[port_set_of(parameter)].wanted)
            g_array_remove_index(settings, i);
    }
    take_settings(builder, true);
}

static bool apply_layer(Builder *builder, const Layers *layers, guint index, GError **error)
{
    const Config *config = layers->configs->pdata[index];
    builder->is_generated = index < layers->machine_files || is_generated(config);
    if (!declare_ports(builder, config, error))
        return false;
    for (guint i = 0; i < config->entries->len; i++) {
        const Entry *entry = config->entries->pdata[i];
        if (entry_is_parameter(entry, "machine") && !set_entry(builder, config, entry, error))
            return false;
    }
    if (builder->is_generated)
        drop_confirmed_counts(builder);
    if (index + 1 == layers->machine_files) {
        Study *study = builder->resolver->study;
        study->model_settings = g_memdup2(study->settings, study->setting_count * sizeof(Setting));
        study->model_setting_count = study->setting_count;
    }
    return true;
}

static int compare_settings(const void *a, const void *b)
{
    const Parameter *left = &((const Setting *)a)->parameter;
    const Parameter *right = &((const Setting *)b)->parameter;
    if (left->kind != right->kind)
        return (int)left->kind - (int)right->kind;
    /* Among instructions' parameters the order can break a tie, so it is kept. */
    return parameter_row(left)->subject == OF_INSTRUCTIONS ? 0 : left->index - right->index;
}

/* Leaves the settings in the study, even after an error. The new ports of the `earlier` settings
 * keep their places. */
static bool apply_layers(const Resolver *resolver, const Layers *layers, const Setting *earlier,
                         int earlier_count, GError **error)
{
    Builder builder = {resolver, g_array_new(FALSE, FALSE, sizeof(Setting)), false};
    for (int i = 0; i < earlier_count; i++)
        if (earlier[i].parameter.kind == PARAMETER_NEW_PORT)
            g_array_append_val(builder.settings, earlier[i]);
    take_settings(&builder, true);
    resolver->study->model = layers->model;
    bool good = true;
    for (guint i = 0; good && i < layers->configs->len; i++)
        good = apply_layer(&builder, layers, i, error);
    g_array_sort(builder.settings, compare_settings);
    resolver->study->settings = (Setting *)g_array_free(builder.settings, FALSE);
    return good;
}

static void warn_of_missing_file(const Machine *stock, const Setting *settings, int count,
                                 GPtrArray *warnings)
{
    char *doubt = missing_file_doubt(stock, settings, count);
    if (doubt)
        g_ptr_array_add(warnings, doubt);
}

bool resolve_baseline(const Resolver *resolver, GError **error)
{
    const Study *study = resolver->study;
    g_auto(Layers) layers = {0};
    if (!layers_of_config(&layers, study->config, NULL, study->stock, resolver->warnings, error) ||
        !apply_layers(resolver, &layers, NULL, 0, error))
        return false;
    if (layers.model != MODEL_LLVM)
        warn_of_missing_file(study->stock, study->settings, study->setting_count,
                             resolver->warnings);
    for (int k = 0; k < resolver->kernel_count; k++)
        resolver->study->baseline.runs_recordings |= resolver->kernels[k]->program != NULL;
    return check_port_rules(study->stock, resolver->kernels, resolver->kernel_count,
                            study->settings, study->setting_count, error);
}

static bool append_layers(const Layers *layers, const Machine *stock, GArray *settings,
                          GError **error)
{
    g_autoptr(Study) study = g_new0(Study, 1);
    study->stock = stock;
    study->baseline = *stock;
    if (!apply_layers(&(Resolver){.study = study}, layers, (const Setting *)settings->data,
                      (int)settings->len, error))
        return false;
    g_array_append_vals(settings, study->settings, study->setting_count);
    return true;
}

bool read_machine(const char *model, const GPtrArray *overlays, const Machine *stock,
                  GArray *settings, GPtrArray *warnings, GError **error)
{
    Model named = MODEL_LLVM;
    if (!parse_model(model, &named, error))
        return false;
    g_autofree char *key = model ? g_strconcat("machine.model=", MODEL_NAMES[named], NULL) : NULL;
    g_autoptr(Config) flags = config_of_keys("flags", (const char *[]){key, NULL}, error);
    g_auto(Layers) layers = {0};
    if (!flags || !layers_of_config(&layers, flags, overlays, stock, warnings, error))
        return false;
    if (layers.model != MODEL_LLVM) {
        if (!append_layers(&layers, stock, settings, error))
            return false;
        warn_of_missing_file(stock, (const Setting *)settings->data, (int)settings->len, warnings);
        return true;
    }

    /* Under LLVM's model, the percentages of each --overlay are of the stock machine. */
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    for (guint i = 0; i < layers.configs->len; i++) {
        const Config *config = layers.configs->pdata[i];
        g_ptr_array_add(group, (void *)config);
        if (g_hash_table_lookup(flags->overlays, config->path) != config)
            continue;
        if (!append_layers(&(Layers){.configs = group}, stock, settings, error))
            return false;
        g_ptr_array_set_size(group, 0);
    }
    return true;
}

void append_dropped_settings(GString *out, const Study *study)
{
    for (int m = 0; m < study->model_setting_count; m++) {
        const Parameter *parameter = &study->model_settings[m].parameter;
        if (!find_setting(study->settings, study->setting_count, parameter) &&
            !is_idle_model_setting(study, parameter))
            g_string_append_printf(out, "%s = stock\n", parameter->name);
    }
}
