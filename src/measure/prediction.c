#include "measure/prediction.h"

#include <math.h>

#include "sweep/evaluator.h"

/* An overlay may name hundreds of instructions, of which a kernel has few. */
static bool concerns(const Parameter *parameter, const Kernel *kernel)
{
    if (parameter_row(parameter)->subject != OF_INSTRUCTIONS)
        return true;
    for (int i = 0; i < kernel->count; i++)
        if (parameter_matches(parameter, &kernel->instructions[i]))
            return true;
    return false;
}

static void append_setting(GArray *settings, const Machine *stock, ParameterKind kind, double value)
{
    Setting setting = {parameter_of(stock, kind, 0), value};
    g_array_append_val(settings, setting);
}

GArray *settings_for_kernel(const GArray *settings, const Kernel *kernel)
{
    GArray *used = g_array_new(FALSE, FALSE, sizeof(Setting));
    for (guint i = 0; i < settings->len; i++)
        if (concerns(&g_array_index(settings, Setting, i).parameter, kernel))
            g_array_append_val(used, g_array_index(settings, Setting, i));
    return used;
}

double predict_as_timed(const Machine *stock, const Kernel *kernel, const GArray *settings)
{
    g_autoptr(GArray) used = settings_for_kernel(settings, kernel);
    const Machine machine = changed_machine(stock, (const Setting *)used->data, (int)used->len);

    /* The harness keeps data in the first-level cache, whatever a study's footprint is. */
    if (machine.mechanisms.footprint)
        append_setting(used, stock, MECHANISM_KIND(footprint), 0);

    /* Unrolled copies run from a micro-op cache as a loop does, but with no taken branch. */
    Kernel timed = *kernel;
    if (!kernel->is_loop && machine.mechanisms.uop_cache_size > 0) {
        timed.is_loop = true;
        append_setting(used, stock, MECHANISM_KIND(taken_branches), INFINITY);
    }
    g_autoptr(Evaluator) evaluator = evaluator_new();
    Experiment experiment = {stock, &timed, (const Setting *)used->data,
                             .setting_count = (int)used->len};
    return outcome_cycles_per_iteration(
        evaluate_point(evaluator, &experiment, NULL, &STEADY_CYCLES));
}
