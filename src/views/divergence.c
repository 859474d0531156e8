#include "views/divergence.h"

#include "model/variable.h"

enum { ROWS_BEFORE = 2, ROWS = 10, MAX_RIVALS = 4, MAX_CHART_CYCLES = 28, LABEL_WIDTH = 10 };

typedef enum { EVENT_DISPATCH, EVENT_ISSUE, EVENT_COMPLETE, EVENT_RETIRE, EVENT_KINDS } Event;

static const char *const event_verbs[EVENT_KINDS] = {"dispatches", "issues", "completes",
                                                     "retires"};

typedef struct {
    int64_t sequence; /* NO_SEQUENCE if there is none */
    Event event;
    json_int_t cycles[2];
} Divergence;

static int64_t cycle_of(const Lifetime *lifetime, Event event)
{
    return (int64_t[]){lifetime->dispatched, lifetime->issued, lifetime->executed,
                       lifetime->retired}[event];
}

static int64_t first_cycle(const Divergence *divergence)
{
    return MIN(divergence->cycles[0], divergence->cycles[1]);
}

static Divergence event_in_both(const Trace traces[2], int64_t sequence, Event event)
{
    return (Divergence){sequence,
                        event,
                        {cycle_of(&traces[0].lifetimes[sequence], event),
                         cycle_of(&traces[1].lifetimes[sequence], event)}};
}

/* Within a cycle, the pipeline's later stages act first. */
static void keep_earlier(Divergence *first, Divergence other)
{
    if (first->sequence == NO_SEQUENCE || first_cycle(&other) < first_cycle(first) ||
        (first_cycle(&other) == first_cycle(first) && other.event > first->event))
        *first = other;
}

/* The earliest event that one run has and the other has not yet. */
static Divergence find_divergence(const Trace traces[2])
{
    Divergence first = {.sequence = NO_SEQUENCE};
    for (int64_t sequence = 0; sequence < traces[0].count; sequence++) {
        for (Event event = 0; event < EVENT_KINDS; event++) {
            Divergence here = event_in_both(traces, sequence, event);
            bool unreported = event >= EVENT_COMPLETE && first_cycle(&here) == 0;
            if (here.cycles[0] == here.cycles[1] || unreported)
                continue;
            keep_earlier(&first, here);
            break;
        }
    }
    return first;
}

static char *reason_for_dispatch(const Trace *trace, int64_t sequence)
{
    int stall = trace->wait_causes[sequence].stall;
    bool in_order = trace->scenario->machine->in_order;
    FrontEndLimit starved_by = trace->lifetimes[sequence].starved_by;
    if (stall == NO_STALL && starved_by != NO_LIMIT)
        return g_strdup_printf("it is not delivered yet (%s)", front_end_limit_text(starved_by));
    if (stall == NO_STALL)
        return g_strdup("it waits for its turn");
    if (in_order && stall == STALL_REGISTER_FILE)
        return g_strdup("it waits for an operand");
    if (stall == STALL_DISPATCH_GROUP)
        return g_strdup("a unit that it needs is busy");
    if (stall == STALL_CUSTOM)
        return g_strdup("it waits for earlier operations");
    return g_strdup_printf("the %s is full", stall_subject(stall));
}

/* The run in which the event comes later. */
static int late_run(const Divergence *divergence)
{
    return divergence->cycles[1] > divergence->cycles[0];
}

/* The busy units, if they are all that holds the instruction back in the late run. */
static ResourceMask missing_units(const Trace traces[2], const Divergence *divergence)
{
    const Trace *trace = &traces[late_run(divergence)];
    const Lifetime *lifetime = &trace->lifetimes[divergence->sequence];
    bool could_issue = lifetime->dispatched < first_cycle(divergence) &&
                       lifetime->ready <= first_cycle(divergence);
    return divergence->event == EVENT_ISSUE && could_issue
               ? trace->wait_causes[divergence->sequence].blocked_by
               : 0;
}

static char *reason_for(const Trace traces[2], const Divergence *divergence)
{
    const Trace *trace = &traces[late_run(divergence)];
    if (divergence->event == EVENT_COMPLETE)
        return g_strdup(trace->lifetimes[divergence->sequence].line_cycles
                            ? "it waits for its line"
                            : "its latency is longer");
    if (divergence->event == EVENT_RETIRE)
        return g_strdup("it waits for its turn");
    if (divergence->event == EVENT_DISPATCH ||
        trace->lifetimes[divergence->sequence].dispatched >= first_cycle(divergence))
        return reason_for_dispatch(trace, divergence->sequence);
    ResourceMask units = missing_units(traces, divergence);
    int distance = trace->lifetimes[divergence->sequence].store_distance;
    if (!units && distance) {
        GString *reason = g_string_new("it waits for store ");
        print_sequence(trace->kernel, divergence->sequence - distance, reason);
        return g_string_free(reason, false);
    }
    if (!units)
        return g_strdup("it waits for an operand");
    g_autofree char *names = resource_names(trace->scenario->machine, units);
    return g_strdup_printf("it is ready but waits for %s", names);
}

static void print_text(const Kernel *kernel, int64_t sequence, GString *out)
{
    g_autofree char *text = one_line_text(kernel->instructions[sequence % kernel->count].text);
    putf(out, "%s\n", text);
}

/* Those that hold the missing units while the instruction waits. */
static void print_rivals(const Trace traces[2], const Divergence *divergence, GString *out)
{
    const Trace *trace = &traces[late_run(divergence)];
    ResourceMask missing = missing_units(traces, divergence);
    int shown = 0;
    for (int64_t rival = 0; missing && rival < trace->count && shown < MAX_RIVALS; rival++) {
        const WaitCause *wait_cause = &trace->wait_causes[rival];
        int64_t issued = trace->lifetimes[rival].issued;
        if (!(wait_cause->taken & missing) || issued >= divergence->cycles[late_run(divergence)] ||
            issued + wait_cause->longest_hold <= first_cycle(divergence))
            continue;
        g_autofree char *names =
            resource_names(trace->scenario->machine, wait_cause->taken & missing);
        putf(out, "    in cycle %" PRId64 ", %s went to ", issued, names);
        print_sequence(trace->scenario->kernel, rival, out);
        print_text(trace->scenario->kernel, rival, put(out, " "));
        shown++;
    }
}

static void print_event(const Trace traces[2], const Divergence *divergence, GString *out)
{
    const Kernel *kernel = traces[0].scenario->kernel;
    g_autofree char *reason = reason_for(traces, divergence);
    print_sequence(kernel, divergence->sequence, put(out, "  "));
    print_text(kernel, divergence->sequence, put(out, " "));
    putf(out, "  %s in cycle %lld in A and %lld in B: in %c, %s.\n", event_verbs[divergence->event],
         divergence->cycles[0], divergence->cycles[1], "AB"[late_run(divergence)], reason);
    print_rivals(traces, divergence, out);
}

/* Both timelines side by side, around the divergence. */
static void print_charts(const Trace traces[2], const Divergence *divergence, GString *out)
{
    const Kernel *kernel = traces[0].scenario->kernel;
    int64_t first_row = MAX(divergence->sequence - ROWS_BEFORE, 0);
    int64_t start = MAX(
        MIN(traces[0].lifetimes[first_row].dispatched, traces[1].lifetimes[first_row].dispatched),
        first_cycle(divergence) - MAX_CHART_CYCLES / 2);
    put(out, "\n");
    for (int run = 0; run < 2; run++) {
        pad_to(out, LABEL_WIDTH + 2 + run * (MAX_CHART_CYCLES + 3));
        putf(out, "%c, from cycle %" PRId64, "AB"[run], start);
    }
    put(out, "\n");
    for (int64_t sequence = first_row; sequence < MIN(first_row + ROWS, traces[0].count);
         sequence++) {
        print_sequence(kernel, sequence, put(out, sequence == divergence->sequence ? "> " : "  "));
        pad_to(out, LABEL_WIDTH + 2);
        for (int run = 0; run < 2; run++) {
            for (int64_t cycle = start; cycle < start + MAX_CHART_CYCLES; cycle++) {
                char stage = lifetime_stage(&traces[run].lifetimes[sequence], cycle);
                g_string_append_c(out, stage ? stage : " ."[cycle % 5 == 0]);
            }
            put(out, " | ");
        }
        print_text(kernel, sequence, out);
    }
}

/* A run can take the lead at the divergence and still lose. No sequence if it is behind from there.
 */
static Divergence find_setback(const Trace traces[2], const Divergence *divergence)
{
    Divergence first = {.sequence = NO_SEQUENCE};
    int slower = traces[1].totals.cycles > traces[0].totals.cycles;
    if (traces[0].totals.cycles == traces[1].totals.cycles || late_run(divergence) == slower)
        return first;
    for (int64_t sequence = 0; sequence < traces[0].count; sequence++) {
        Divergence issue = event_in_both(traces, sequence, EVENT_ISSUE);
        if (issue.cycles[slower] > issue.cycles[!slower])
            keep_earlier(&first, issue);
    }
    return first;
}

void print_divergence(const Trace traces[2], GString *out)
{
    Divergence divergence = find_divergence(traces);
    if (divergence.sequence == NO_SEQUENCE) {
        putf(out,
             "\nThe timelines are the same for the first %" PRId64 " of %" PRId64 " iterations.\n",
             traces[0].count / traces[0].scenario->kernel->count, traces[0].scenario->iterations);
        return;
    }
    putf(out, "\nThe timelines first part in cycle %" PRId64 ":\n", first_cycle(&divergence));
    print_event(traces, &divergence, out);
    print_charts(traces, &divergence, out);

    Divergence setback = find_setback(traces, &divergence);
    if (setback.sequence == NO_SEQUENCE)
        return;
    putf(out, "\n%c is ahead there. It first falls behind in cycle %" PRId64 ":\n",
         "AB"[late_run(&setback)], first_cycle(&setback));
    print_event(traces, &setback, out);
    print_charts(traces, &setback, out);
}

json_t *divergence_json(const Trace traces[2])
{
    Divergence divergence = find_divergence(traces);
    if (divergence.sequence == NO_SEQUENCE)
        return json_null();
    json_int_t count = traces[0].scenario->kernel->count;
    g_autofree char *reason = reason_for(traces, &divergence);
    return json_pack("{sIsIsssIsIss}", "Iteration", divergence.sequence / count, "Instruction",
                     divergence.sequence % count, "Event", event_verbs[divergence.event], "A",
                     divergence.cycles[0], "B", divergence.cycles[1], "Reason", reason);
}
