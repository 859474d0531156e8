#include "views/view.h"

#include "model/mechanisms.h"
#include "support/text.h"
#include "views/effective.h"

enum { HISTOGRAM_BINS = 257 };

bool runs_mechanisms(const Machine *machine)
{
    return !machine->in_order && has_mechanisms(machine);
}

View *view_new(const ViewType *type, const Scenario *scenario, const ViewOptions *options,
               GError **error)
{
    View *view = g_malloc0(type->size);
    *view = (View){.type = type,
                   .scenario = scenario,
                   .options = options,
                   .machine = scenario->machine,
                   .has_mechanisms = runs_mechanisms(scenario->machine)};
    view->kernel = effective_kernel(&view->arena, scenario->machine, scenario->kernel);
    if (!view->kernel) {
        arena_free(&view->arena);
        g_free(view);
        fail(error, ERROR_JOB, "%s", failure_text(FAILURE_OUT_OF_MEMORY));
        return NULL;
    }
    if (!type->start || type->start(view, error))
        return view;
    view_free(view);
    return NULL;
}

void view_free(View *view)
{
    if (!view)
        return;
    if (view->type->clear)
        view->type->clear(view);
    tally_clear(&view->tally);
    arena_free(&view->arena);
    g_free(view);
}

void tally_cycle(void *context, int64_t cycle G_GNUC_UNUSED)
{
    View *view = context;
    tally_add(&view->tally, view->this_cycle, 1);
    view->this_cycle = 0;
}

static void period_began(void *context)
{
    tally_begin_period(&((View *)context)->tally);
}

static void period_repeated(void *context, int64_t times)
{
    tally_repeat_period(&((View *)context)->tally, times);
}

static Listener listener_of(View *view)
{
    Listener listener = view->type->listener;
    listener.context = view;
    listener.period_began = period_began;
    listener.period_repeated = period_repeated;
    listener.needs_instructions = view->needs_instructions;
    return listener;
}

bool fail_run(const Scenario *scenario, const Outcome *outcome, GError **error)
{
    const char *cause = failure_text(outcome->failure);
    const Kernel *stock = scenario->experiment.kernel;
    g_autofree char *file = terminal_text(stock->file ? stock->file : stock->name);
    if (outcome->failed_instruction < 0)
        return fail(error, ERROR_JOB, "%s: %s", file, cause);

    const Instruction *culprit = &scenario->kernel->instructions[outcome->failed_instruction];
    g_autofree char *text = one_line_text(culprit->text);
    g_autofree char *place =
        culprit->line ? g_strdup_printf("%s:%d", file, culprit->line) : g_strdup(file);
    return fail(error, ERROR_JOB, "%s: on %s, '%s' %s; remove it or change the machine", place,
                scenario->machine->cpu, text, cause);
}

bool simulate_for_views(const Scenario *scenario, View *const *views, int count, GError **error)
{
    g_autofree Listener *listeners = g_new(Listener, count);
    StatisticsLevel level = LEVEL_SUMMARY;
    for (int i = 0; i < count; i++) {
        listeners[i] = listener_of(views[i]);
        level = MAX(level, views[i]->type->level);
    }
    RunOptions options = {.iterations = scenario->iterations,
                          .level = level,
                          .histogram_bins = HISTOGRAM_BINS,
                          .top_down = true,
                          .extrapolate = scenario->extrapolate,
                          .listeners = listeners,
                          .listener_count = count};
    g_autoptr(Evaluator) evaluator = evaluator_new();
    const Outcome *outcome = evaluate_point(evaluator, &scenario->experiment, NULL, &options);
    for (int i = 0; i < count; i++) {
        views[i]->totals = outcome->statistics;
        if (views[i]->type->finish && !outcome->failure)
            views[i]->type->finish(views[i]);
    }
    return outcome->failure == FAILURE_NONE || fail_run(scenario, outcome, error);
}

const MemoryDependence *find_forwarding(const View *view, int64_t load, int64_t store)
{
    if (!view->has_mechanisms || !view->machine->mechanisms.memory_dependences)
        return NULL;
    int count = view->kernel->count;
    const Instruction *instruction = &view->kernel->instructions[load % count];
    for (int d = 0; d < instruction->dependence_count; d++) {
        const MemoryDependence *dependence = &instruction->dependences[d];
        if (store == (load / count - dependence->iterations) * count + dependence->store)
            return dependence;
    }
    return NULL;
}

int number_units(const Machine *machine, int first_unit[MAX_RESOURCES])
{
    int count = 0;
    for (int r = 0; r < machine->resource_count; r++) {
        first_unit[r] = count;
        if (!machine->resources[r].members)
            count += machine->resources[r].units;
    }
    return count;
}
