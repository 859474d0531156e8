#include "model/port_rules.h"

#include <math.h>

#include "model/port_choice.h"

static int compare_rules(const void *a, const void *b)
{
    const Parameter *left = &(*(const Setting *const *)a)->parameter;
    const Parameter *right = &(*(const Setting *const *)b)->parameter;
    return left->match != right->match ? (int)right->match - (int)left->match
                                       : right->index - left->index;
}

GPtrArray *port_rules(const Setting *settings, int count)
{
    GPtrArray *rules = g_ptr_array_new();
    for (int i = 0; i < count; i++)
        if (settings[i].parameter.kind == PARAMETER_RUNS && !isnan(settings[i].value) &&
            !is_replaced(&settings[i], settings + count))
            g_ptr_array_add(rules, (void *)&settings[i]);
    g_ptr_array_sort(rules, compare_rules);
    return rules;
}

double port_rule_value(const Parameter *parameter, const Machine *machine,
                       const Kernel *const *kernels, int kernel_count, const Setting *settings,
                       int count)
{
    g_autoptr(GPtrArray) rules = port_rules(settings, count);
    bool seen[2] = {false, false};
    for (int k = 0; k < kernel_count; k++) {
        for (int i = 0; i < kernels[k]->count; i++) {
            const Instruction *instruction = &kernels[k]->instructions[i];
            if (instruction->use_count && parameter_matches(parameter, instruction))
                seen[may_run_on_port(parameter, instruction, machine, rules)] = true;
        }
    }
    return seen[0] == seen[1] ? NAN : (double)seen[1];
}

static char *quote_instruction(const Kernel *kernel, int index)
{
    g_autofree char *text = g_strdelimit(g_strdup(kernel->instructions[index].text), "\t\n", ' ');
    const char *name = kernel->name ? kernel->name : "";
    return g_strdup_printf("'%s'%s%s", g_strstrip(text), *name ? " in " : "", name);
}

void warn_of_unit_behind_port(const Parameter *parameter, const Machine *machine,
                              const Kernel *const *kernels, int kernel_count, GPtrArray *warnings)
{
    for (int k = 0; k < kernel_count; k++) {
        for (int i = 0; i < kernels[k]->count; i++) {
            const Instruction *instruction = &kernels[k]->instructions[i];
            int limit = parameter_matches(parameter, instruction)
                            ? limit_behind_port(parameter, instruction, machine)
                            : NO_RESOURCE;
            if (limit == NO_RESOURCE || machine->resources[limit].members)
                continue;
            g_autofree char *quoted = quote_instruction(kernels[k], i);
            const char *name = machine->resources[limit].name;
            g_ptr_array_add(warnings,
                            g_strdup_printf("with %s, %s still needs %s, which is as scarce as its "
                                            "ports were; units.%s gives it more",
                                            parameter->name, quoted, name, name));
            return;
        }
    }
}

static bool fail_on_instruction(const Kernel *kernel, int index, const GPtrArray *rules,
                                GError **error)
{
    g_autoptr(GString) causes = g_string_new(NULL);
    for (guint r = 0; r < rules->len; r++) {
        const Setting *rule = rules->pdata[r];
        if (rule->value == 0 && parameter_matches(&rule->parameter, &kernel->instructions[index]))
            g_string_append_printf(causes, "%s%s = no", causes->len ? ", " : " by ",
                                   rule->parameter.name);
    }
    g_autofree char *quoted = quote_instruction(kernel, index);
    return fail(error, ERROR_USAGE, "%s is left with no port%s; give it one with runs.PORT.X = yes",
                quoted, causes->str);
}

bool check_port_rules(const Machine *stock, const Kernel *const *kernels, int kernel_count,
                      const Setting *settings, int count, GError **error)
{
    g_autoptr(GPtrArray) rules = port_rules(settings, count);
    for (int k = 0; rules->len && k < kernel_count; k++) {
        Machine machine = changed_machine(stock, settings, count);
        g_autofree Kernel *kernel = changeable_kernel(kernels[k]);
        apply_to_kernel(kernel, kernels[k], &machine, settings, count);
        for (int i = 0; i < kernel->count; i++)
            if (kernel->instructions[i].has_no_port)
                return fail_on_instruction(kernels[k], i, rules, error);
    }
    return true;
}
