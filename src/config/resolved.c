/* Writes a study as INI, with nothing left to a default, a pattern or another config. */
#include <inttypes.h>

#include "config/resolver.h"
#include "model/variable.h"

static void copy_string(GString *out, const Config *config, const char *section, const char *key)
{
    g_autofree char *value = config_string(config, section, key);
    write_string(out, key, value);
}

static void copy_list(GString *out, const Config *config, const char *section, const char *key)
{
    g_auto(GStrv) items = entry_items(config_entry(config, section, key));
    for (char **item = items; *item; item++)
        g_strdelimit(*item, "\t", ' ');
    write_list(out, key, items);
}

static void write_values(GString *out, const Parameter *parameter, const double *values,
                         int64_t count, int stride)
{
    g_string_append_printf(out, "%s = ", parameter->name);
    for (int64_t i = 0; i < count; i++) {
        char text[NUMBER_TEXT_SIZE];
        g_string_append(out, format_value(text, parameter, values[i * stride]));
        g_string_append(out, i + 1 < count ? ", " : "\n");
    }
}

void append_new_ports(GString *out, const Study *study)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (int r = study->stock->resource_count; r < study->extended.resource_count; r++)
        g_strv_builder_add(builder, study->extended.resources[r].name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    write_list(out, "new_ports", names);
}

static void write_machine(GString *out, const Study *study, const char *features)
{
    g_string_append(out, "[machine]\n");
    write_string(out, "cpu", study->stock->cpu);
    write_string(out, "triple", study->stock->triple);
    write_string(out, "features", features && *features ? features : NULL);
    /* The default is left out, so that the first release's studies keep their hashes. */
    if (study->model != MODEL_LLVM)
        write_string(out, "model", MODEL_NAMES[study->model]);
    append_dropped_settings(out, study);
    append_new_ports(out, study);
    for (int i = 0; i < study->setting_count; i++)
        if (study->settings[i].parameter.kind != PARAMETER_NEW_PORT &&
            !is_idle_model_setting(study, &study->settings[i].parameter))
            write_values(out, &study->settings[i].parameter, &study->settings[i].value, 1, 1);
}

static void write_kernels(GString *out, const Study *study)
{
    const Config *config = study->config;
    g_string_append(out, "\n[kernels]\n");
    copy_list(out, config, "kernels", "files");
    if (study->iterations)
        g_string_append_printf(out, "iterations = %" PRId64 "\n", study->iterations);
    else
        g_string_append(out, "iterations = steady\n");
    copy_string(out, config, "kernels", "windows");
    copy_string(out, config, "kernels", "hot_loops");
    copy_string(out, config, "kernels", "syntax");
    copy_list(out, config, "kernels", "select");
    copy_list(out, config, "kernels", "exclude");
    copy_string(out, config, "kernels", "compiler");
    copy_string(out, config, "kernels", "cflags");
    for (guint i = 0; i < config->entries->len; i++) {
        const Entry *entry = config->entries->pdata[i];
        const char *variant = variant_of_key(entry->key);
        g_autofree char *key = variant ? g_strconcat("cflags.", variant, NULL) : NULL;
        if (key)
            copy_string(out, config, "kernels", key);
    }
    copy_list(out, config, "kernels", "weights");
    copy_list(out, config, "kernels", "work");
}

static void write_columns(GString *out, const Study *study)
{
    bool listed = study->method == METHOD_LIST;
    for (int i = 0; i < study->column_count; i++) {
        const Column *column = &study->columns[i];
        if (i == study->axis_count)
            g_string_append(out, "\n[derive]\n");
        else if (i == 0)
            g_string_append(out, listed ? "\n[points]\n" : "\n[sweep]\n");
        if (column->expression)
            write_string(out, column->parameter.name, expression_text(column->expression));
        else if (listed)
            write_values(out, &column->parameter, study->listed + i, study->listed_count,
                         study->axis_count);
        else
            write_values(out, &column->parameter, column->values, column->count, 1);
    }
}

static void write_design(GString *out, const Study *study)
{
    g_string_append_printf(out, "\n[design]\nmethod = %s\n", METHOD_NAMES[study->method]);
    if (method_takes_samples(study->method) && study->samples > 0)
        g_string_append_printf(out, "samples = %" PRId64 "\n", study->samples);
    g_string_append_printf(out, "seed = %" PRId64 "\n", study->seed);
    /* The first sequence goes unnamed, so that its studies keep their hashes. */
    if (method_has_sequence(study->method) && study->sequence != SEQUENCE_PLAIN_SOBOL)
        g_string_append_printf(out, "sequence = %" PRId64 "\n", study->sequence);
    write_string(out, "where", study->where ? expression_text(study->where) : NULL);
}

char *resolved_text(const Study *study, const char *features)
{
    GString *out = g_string_new(NULL);
    write_machine(out, study, features);
    write_kernels(out, study);
    write_columns(out, study);
    write_design(out, study);

    char percent[NUMBER_TEXT_SIZE];
    g_ascii_formatd(percent, sizeof percent, "%.15g", study->max_loss * 100);
    g_string_append_printf(out, "\n[goal]\nmax_loss = %s%%\n", percent);
    /* The default is left out, so that the first release's studies keep their hashes. */
    if (study->applies_to != GOAL_EVERY_KERNEL)
        write_string(out, "applies_to", GOAL_SCOPE_NAMES[study->applies_to]);
    write_string(out, "cost", study->cost_given ? expression_text(study->cost) : NULL);

    g_string_append_printf(out, "\n[output]\nstatistics = %s\ncurves = %s\n",
                           level_names[study->level], study->curves ? "yes" : "no");
    write_string(out, "topdown", study->asks_top_down ? "yes" : NULL);
    if (config_entry(study->config, "fit", "measurements")) {
        g_string_append(out, "\n[fit]\n");
        copy_list(out, study->config, "fit", "measurements");
        copy_list(out, study->config, "fit", "parameters");
    }
    return g_string_free(out, FALSE);
}
