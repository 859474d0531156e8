#include "views/limit.h"

#include "model/variable.h"
#include "views/misses.h"

static const double SATURATED = 95, NOTABLE = 1; /* percent */
enum { RECURRING = 3, LEAST_PACED = 20 };

static int largest(const int64_t *values, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        if (values[i] > values[best])
            best = i;
    return best;
}

static double busy_percent(const Trace *trace, int resource)
{
    int units = MAX(trace->scenario->machine->resources[resource].units, 1);
    return percent(trace->totals.resource_cycles[resource], trace->totals.cycles) / units;
}

static int busiest_resource(const Trace *trace)
{
    int best = 0;
    for (int r = 1; r < trace->scenario->machine->resource_count; r++)
        if (busy_percent(trace, r) > busy_percent(trace, best))
            best = r;
    return best;
}

char *busiest_unit(const Trace *trace)
{
    int r = busiest_resource(trace);
    if (!trace->totals.resource_cycles[r])
        return g_strdup("none");
    return g_strdup_printf("%s (%.0f%%)", trace->scenario->machine->resources[r].name,
                           busy_percent(trace, r));
}

double slot_percent(const Statistics *totals, double slots)
{
    return 100 * slots / totals->slots;
}

/* A forwarding that fails costs the most. */
int forwarded_load(const Trace *trace, const Chain *chain)
{
    int best = NO_LOAD;
    int64_t heaviest = 0;
    const Mechanisms *mechanisms = &trace->scenario->machine->mechanisms;
    for (int i = 0; i < trace->kernel->count; i++) {
        const Charges *load = &chain->instructions[i];
        int delay = load->forwarding.forwards ? mechanisms->store_forward_latency
                                              : mechanisms->forward_failure_latency;
        if (load->forwardings >= RECURRING && load->forwardings * (delay + 1) > heaviest) {
            heaviest = load->forwardings * (delay + 1);
            best = i;
        }
    }
    return best;
}

char *forwarding_text(const Kernel *kernel, int load, const MemoryDependence *dependence)
{
    g_autofree char *load_text = one_line_text(kernel->instructions[load].text);
    g_autofree char *store_text = one_line_text(kernel->instructions[dependence->store].text);
    GString *text = g_string_new(NULL);
    putf(text, "%d. %s waits for store %d. %s", load, load_text, dependence->store, store_text);
    if (dependence->iterations)
        putf(text, ", %d iteration%s back", dependence->iterations,
             dependence->iterations > 1 ? "s" : "");
    if (!dependence->forwards)
        put(text, ", which cannot forward to it");
    return g_string_free(text, false);
}

json_t *forwarding_json(int load, const MemoryDependence *dependence)
{
    return json_pack("{sisisisb}", "Load", load, "Store", dependence->store, "IterationsBack",
                     dependence->iterations, "Forwards", dependence->forwards);
}

static char *limit_of_dependences(const Trace *trace, const Chain *chain)
{
    int load = forwarded_load(trace, chain);
    if (load == NO_LOAD)
        return g_strdup("dependencies");
    const MemoryDependence *dependence = &chain->instructions[load].forwarding;
    g_autofree char *store = one_line_text(trace->kernel->instructions[dependence->store].text);
    return g_strconcat(dependence->forwards ? "" : "failed ", STORE_FORWARDING_LIMIT, ": ", store,
                       NULL);
}

/* NO_LIMIT unless the front end leaves a notable share of the slots empty. */
static FrontEndLimit front_end_limit(const Statistics *totals)
{
    FrontEndLimit worst = 0;
    for (FrontEndLimit limit = 1; limit < FRONT_END_LIMITS; limit++)
        if (totals->front_end_slots[limit] > totals->front_end_slots[worst])
            worst = limit;
    return totals->top_down[SLOT_FRONT_END] > totals->slots * NOTABLE / 100 ? worst : NO_LIMIT;
}

static char *limit_of_dispatch(const Statistics *totals)
{
    FrontEndLimit limit = front_end_limit(totals);
    return g_strdup(limit == NO_LIMIT ? "dispatch width" : front_end_limit_text(limit));
}

/* The structures before a narrow issue stage fill up too, so it is looked for first. */
static bool waits_for_issue_slots(const Trace *trace, const Chain *chain)
{
    const Machine *machine = trace->scenario->machine;
    if (machine->in_order || machine->sizes[SIZE_ISSUE_WIDTH] == UNLIMITED)
        return false;
    Charges spent = chain->total;
    spent.cycles[SPENT_UNIT] -= chain->slot_cycles;
    return chain->slot_cycles > spent.cycles[largest(spent.cycles, SPENT_KINDS)];
}

/* A front end that cannot keep up may still fill dispatch in most cycles, so the two count as one.
 */
static char *limit_on_chain(const Trace *trace, const Chain *chain)
{
    const Machine *machine = trace->scenario->machine;
    if (waits_for_issue_slots(trace, chain))
        return g_strdup("issue width");
    int stall = largest(chain->stalls, STALL_KINDS);
    if (!machine->in_order && chain->stalls[stall] >= RECURRING)
        return g_strdup(stall_subject(stall));
    Charges spent = chain->total;
    spent.cycles[SPENT_DISPATCH] += spent.cycles[SPENT_FRONT_END];
    switch (largest(spent.cycles, SPENT_KINDS)) {
    case SPENT_DISPATCH:
        return machine->in_order ? g_strdup("in-order issue") : limit_of_dispatch(&trace->totals);
    case SPENT_STALLED:
        return g_strdup(stall == STALL_CUSTOM ? stall_subject(stall) : "busy units");
    case SPENT_UNIT:
        return g_strdup(
            machine->resources[largest(chain->unit_cycles, machine->resource_count)].name);
    case SPENT_MISS:
        return g_strdup(memory_limit_text(footprint_level(machine)));
    case SPENT_RETIRE:
        return g_strdup("retire width");
    default:
        return limit_of_dependences(trace, chain);
    }
}

/* How much busier things are once the pipeline has filled than over the whole run. Splitting
 * deepens the pipeline, and filling it would hide a saturated unit in a short run. */
static double warm_up_factor(const Trace *trace)
{
    const Statistics *totals = &trace->totals;
    int64_t rest = totals->cycles - 1 - trace->lifetimes[trace->kernel->count - 1].retired;
    if (!runs_mechanisms(trace->scenario->machine) || totals->iterations < LEAST_PACED || rest <= 0)
        return 1;
    double pace = (double)rest / (double)(totals->iterations - 1);
    return (double)totals->cycles / (double)totals->iterations / pace;
}

static double cycles_if_all_hit(const Scenario *scenario)
{
    Experiment experiment = scenario->experiment;
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(Setting));
    g_array_append_vals(settings, experiment.settings, experiment.setting_count);
    Setting none = {parameter_of(experiment.stock, MECHANISM_KIND(footprint), 0), 0};
    g_array_append_val(settings, none);
    experiment.settings = (const Setting *)settings->data;
    experiment.setting_count = (int)settings->len;
    g_autoptr(Evaluator) evaluator = evaluator_new();
    return outcome_cycles_per_iteration(
        evaluate_point(evaluator, &experiment, NULL, &STEADY_CYCLES));
}

/* Misses fill whichever queue is smallest, so the chain would blame that. The run is set against
 * one without a footprint instead, over its second half, when the first misses are behind it. */
static bool waits_for_data(const Trace *trace)
{
    const Machine *machine = trace->scenario->machine;
    int64_t length = trace->kernel->count, half = trace->count / length / 2;
    if (!machine->mechanisms.footprint || machine->in_order || half == 0)
        return false;
    const Lifetime *last = &trace->lifetimes[trace->count - 1];
    double pace = (double)(last->retired - last[-half * length].retired) / (double)half;
    return pace * SATURATED / 100 > cycles_if_all_hit(trace->scenario);
}

char *limiting_resource(const Trace *trace, const Chain *chain)
{
    const Machine *machine = trace->scenario->machine;
    if (waits_for_data(trace))
        return g_strdup(memory_limit_text(footprint_level(machine)));
    int r = busiest_resource(trace);
    double slots =
        percent(trace->totals.uops, trace->totals.cycles) / machine->sizes[SIZE_DISPATCH_WIDTH];
    if (MAX(slots, busy_percent(trace, r)) * warm_up_factor(trace) < SATURATED)
        return limit_on_chain(trace, chain);
    return slots > busy_percent(trace, r) ? limit_of_dispatch(&trace->totals)
                                          : g_strdup(machine->resources[r].name);
}
