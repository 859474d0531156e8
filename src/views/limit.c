#include "views/limit.h"

static const double SATURATED = 95; /* percent */
enum { RECURRING_STALLS = 3 };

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

static const char *limit_on_chain(const Machine *machine, const Chain *chain)
{
    int stall = largest(chain->stalls, STALL_KINDS);
    if (!machine->in_order && chain->stalls[stall] >= RECURRING_STALLS)
        return stall_subject(stall);
    switch (largest(chain->total.cycles, SPENT_KINDS)) {
    case SPENT_DISPATCH:
        return machine->in_order ? "in-order issue" : "dispatch width";
    case SPENT_STALLED:
        return stall == STALL_CUSTOM ? stall_subject(stall) : "busy units";
    case SPENT_UNIT:
        return machine->resources[largest(chain->unit_cycles, machine->resource_count)].name;
    case SPENT_RETIRE:
        return "retire width";
    default:
        return "dependencies";
    }
}

const char *limiting_resource(const Trace *trace, const Chain *chain)
{
    const Machine *machine = trace->scenario->machine;
    int r = busiest_resource(trace);
    double slots =
        percent(trace->totals.uops, trace->totals.cycles) / machine->sizes[SIZE_DISPATCH_WIDTH];
    if (MAX(slots, busy_percent(trace, r)) < SATURATED)
        return limit_on_chain(machine, chain);
    return slots > busy_percent(trace, r) ? "dispatch width" : machine->resources[r].name;
}
