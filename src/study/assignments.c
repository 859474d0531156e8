#include "study/assignments.h"

#include <string.h>

#include "config/study.h"
#include "config/values.h"

/* NULL if the name stands for no parameter. */
static GArray *parameters_named(const char *name, const Machine *stock, const Machine *baseline,
                                GError **error)
{
    if (strpbrk(name, "*?") || g_ascii_strcasecmp(name, "all") == 0) {
        g_autoptr(GArray) matches = parameter_expand(baseline, name);
        if (matches->len)
            return g_steal_pointer(&matches);
        fail(error, ERROR_USAGE, "no parameter matches; 'mca-sweep params' lists them");
        return NULL;
    }
    Parameter parameter;
    if (!parameter_find(stock, name, &parameter, error))
        return NULL;
    return g_array_append_vals(g_array_new(false, false, sizeof parameter), &parameter, 1);
}

static bool read_assignment(const char *text, const Machine *stock, const Machine *baseline,
                            GArray *settings, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    if (g_strv_length(sides) != 2)
        return fail(error, ERROR_USAGE, "expected NAME=VALUE, such as rob_size=96");
    if (g_ascii_strcasecmp(g_strstrip(sides[0]), "new_ports") == 0)
        return declare_port(stock, g_strstrip(sides[1]), settings, error);
    Machine extended = with_new_ports(stock, (const Setting *)settings->data, (int)settings->len);
    g_autoptr(GArray) parameters = parameters_named(sides[0], &extended, baseline, error);
    if (!parameters)
        return false;
    for (guint i = 0; i < parameters->len; i++) {
        Setting setting = {.parameter = g_array_index(parameters, Parameter, i)};
        Scale scale = {setting.parameter, parameter_value(&setting.parameter, &extended, NULL, 0),
                       parameter_value(&setting.parameter, baseline, NULL, 0)};
        if (!parse_value(&scale, g_strstrip(sides[1]), &setting.value, error))
            return false;
        g_array_append_val(settings, setting);
    }
    return true;
}

bool read_assignments(const char *option, const char *text, const Machine *stock,
                      const Machine *baseline, GArray *settings, GError **error)
{
    if (!*text)
        return fail(error, ERROR_USAGE, "%s is empty; give NAME=VALUE", option);
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    for (char **item = items; *item; item++) {
        if (read_assignment(*item, stock, baseline, settings, error))
            continue;
        g_autofree char *shown = excerpt_text(g_strstrip(*item));
        g_prefix_error(error, "%s '%s': ", option, shown);
        return false;
    }
    return true;
}

void warn_of_inert_settings(const GArray *settings, guint first, const Machine *machine,
                            GPtrArray *warnings)
{
    for (guint i = first; i < settings->len; i++) {
        const Parameter *parameter = &g_array_index(settings, Setting, i).parameter;
        const char *reason = parameter_inert_reason(parameter, machine);
        if (reason)
            g_ptr_array_add(warnings, g_strdup_printf("%s has no effect on %s: %s", parameter->name,
                                                      machine->cpu, reason));
    }
}
