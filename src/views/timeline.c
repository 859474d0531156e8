/* Each instruction's way through the pipeline, cycle by cycle, and its average waits. */
#include "views/timeline.h"

#include <math.h>

#include "model/variable.h"
#include "views/misses.h"

enum { MAX_LIFETIMES = 1 << 25, CHART_COLUMN = 10, TICK_CYCLES = 5 };

typedef struct {
    View view;
    int64_t iterations;
    int64_t count;
    Lifetime *lifetimes;
    int64_t (*waits)[WAIT_KINDS]; /* by instruction; then the totals */
    int64_t cycle_limit;
    int64_t last_cycle;
} Timeline;

static bool start(View *view, GError **error)
{
    Timeline *self = (Timeline *)view;
    self->iterations = MIN(view->options->timeline_iterations, view->scenario->iterations);
    if (self->iterations > MAX_LIFETIMES / view->kernel->count)
        return fail(error, ERROR_USAGE,
                    "a timeline holds at most %d instructions; lower -timeline-max-iterations",
                    MAX_LIFETIMES);
    self->count = self->iterations * view->kernel->count;
    self->lifetimes = g_new0(Lifetime, self->count);
    for (int64_t i = 0; i < self->count; i++)
        self->lifetimes[i].starved_by = NO_LIMIT;
    self->waits = g_malloc0_n(view->kernel->count + 1, sizeof *self->waits);
    self->cycle_limit = view->options->timeline_cycles ? view->options->timeline_cycles : INT64_MAX;
    view->needs_instructions = self->count;
    return true;
}

static void clear(View *view)
{
    g_free(((Timeline *)view)->lifetimes);
    g_free(((Timeline *)view)->waits);
}

/* Stretches the chart to the event. NULL if its instruction is beyond the timeline. */
static Lifetime *note_event(Timeline *self, InstructionEvent event)
{
    if (event.sequence >= self->count)
        return NULL;
    if (event.cycle < self->cycle_limit)
        self->last_cycle =
            self->view.has_mechanisms ? MAX(self->last_cycle, event.cycle) : event.cycle;
    return &self->lifetimes[event.sequence];
}

static void dispatched(void *context, InstructionEvent event, const DispatchDetails *details)
{
    Lifetime *lifetime = note_event(context, event);
    if (lifetime && !details->carried_over)
        lifetime->dispatched = event.cycle;
}

static void ready(void *context, InstructionEvent event)
{
    Lifetime *lifetime = note_event(context, event);
    if (lifetime)
        lifetime->ready = event.cycle;
}

static void issued(void *context, InstructionEvent event, const IssueDetails *details)
{
    Timeline *self = context;
    Lifetime *lifetime = note_event(self, event);
    if (!lifetime)
        return;
    lifetime->issued = event.cycle;
    if (details->memory_dependency.cycles &&
        find_forwarding(&self->view, event.sequence, details->memory_dependency.sequence))
        lifetime->store_distance = (int)(event.sequence - details->memory_dependency.sequence);
}

static void starved(void *context, InstructionEvent event, FrontEndLimit cause)
{
    Timeline *self = context;
    if (event.sequence < self->count)
        self->lifetimes[event.sequence].starved_by = cause;
}

static void executed(void *context, InstructionEvent event)
{
    Lifetime *lifetime = note_event(context, event);
    if (!lifetime)
        return;
    lifetime->executed = event.cycle;
    lifetime->line_cycles = cycles_for_line(context, event.index, event.cycle - lifetime->issued);
}

static void retired(void *context, InstructionEvent event, const int *freed G_GNUC_UNUSED)
{
    Timeline *self = context;
    Lifetime *lifetime = note_event(self, event);
    if (!lifetime)
        return;
    if (event.cycle < self->cycle_limit)
        lifetime->retired = event.cycle;

    int64_t waits[WAIT_KINDS] = {[WAIT_QUEUED] = lifetime->issued - lifetime->dispatched,
                                 [WAIT_READY] = lifetime->issued - lifetime->ready,
                                 [WAIT_RETIRE] = MAX(event.cycle - 1 - lifetime->executed, 0)};
    for (int kind = 0; kind < WAIT_KINDS; kind++) {
        self->waits[event.index][kind] += waits[kind];
        self->waits[self->view.kernel->count][kind] += waits[kind];
    }
}

const Lifetime *timeline_lifetimes(const View *view, int64_t *count)
{
    *count = ((const Timeline *)view)->count;
    return ((const Timeline *)view)->lifetimes;
}

void print_sequence(const Kernel *kernel, int64_t sequence, GString *out)
{
    putf(out, "[%" PRId64 ",%" PRId64 "]", sequence / kernel->count, sequence % kernel->count);
}

char lifetime_stage(const Lifetime *lifetime, int64_t cycle)
{
    if (cycle <= lifetime->dispatched)
        return cycle == lifetime->dispatched ? 'D' : 0;
    if (cycle < lifetime->issued)
        return '=';
    if (cycle <= lifetime->executed)
        return cycle == lifetime->executed ? 'E' : 'e';
    if (cycle <= lifetime->retired)
        return cycle == lifetime->retired ? 'R' : '-';
    return 0;
}

/* The chart stops before the first instruction that retires beyond the cycle limit. */
static int64_t shown_lifetimes(const Timeline *self)
{
    int64_t count = 0;
    while (count < self->count &&
           (self->lifetimes[count].retired || !self->lifetimes[count].executed))
        count++;
    return count;
}

/* The cycles' last digits, with the tens taking turns between two lines. */
static void print_ruler(const Timeline *self, const char *label, int line, GString *out)
{
    pad_to(put(out, label), CHART_COLUMN);
    for (int64_t cycle = 0; cycle <= self->last_cycle; cycle++)
        g_string_append_c(out, cycle / 10 % 2 == line ? (char)('0' + cycle % 10) : ' ');
    put(out, "\n");
}

/* The row of an instruction that is never in the pipeline. */
static char *blank_row(const Timeline *self)
{
    char *row = g_strnfill(self->last_cycle + 1, ' ');
    for (int64_t cycle = 0; cycle <= self->last_cycle; cycle += TICK_CYCLES)
        row[cycle] = '.';
    row[self->last_cycle] = '.';
    return row;
}

static void print_lifetime(const Timeline *self, const Lifetime *lifetime, const char *blank,
                           GString *out)
{
    int64_t copied = MIN(lifetime->dispatched, self->last_cycle);
    g_string_append_len(out, blank, copied);
    for (int64_t cycle = copied; cycle < lifetime->dispatched; cycle++)
        g_string_append_c(out, cycle % TICK_CYCLES ? ' ' : '.');
    int64_t last = MAX(lifetime->dispatched, lifetime->retired);
    for (int64_t cycle = lifetime->dispatched; cycle <= last; cycle++)
        g_string_append_c(out, lifetime_stage(lifetime, cycle));
    /* LLVM draws an instruction that never reports completion as done at once, in too long a row.
     */
    if (lifetime->executed < lifetime->dispatched)
        g_string_append_c(out, 'E');
    if (lifetime->retired < self->last_cycle)
        g_string_append_len(out, blank + lifetime->retired + 1,
                            self->last_cycle - lifetime->retired);
}

static void print_remarks(const Timeline *self, int64_t sequence, GString *out)
{
    const Lifetime *lifetime = &self->lifetimes[sequence];
    if (lifetime->starved_by != NO_LIMIT)
        putf(out, "   ## %s", front_end_limit_text(lifetime->starved_by));
    if (lifetime->store_distance)
        print_sequence(self->view.kernel, sequence - lifetime->store_distance,
                       put(out, "   ## waits for store "));
    if (lifetime->line_cycles)
        putf(out, "   ## waits %" PRId64 " cycles for its line", lifetime->line_cycles);
}

static void print_chart(const Timeline *self, GString *out)
{
    const Kernel *kernel = self->view.kernel;
    put(out, "\n\nTimeline view:\n");
    if (self->last_cycle >= 10)
        print_ruler(self, "", 1, out);
    print_ruler(self, "Index", 0, out);

    int64_t shown = shown_lifetimes(self);
    if (shown)
        put(out, "\n");
    g_autofree char *blank = blank_row(self);
    Drain drain = self->view.options->drain;
    for (int64_t sequence = 0; sequence < shown; sequence++) {
        print_sequence(kernel, sequence, out);
        pad_to(out, CHART_COLUMN);
        print_lifetime(self, &self->lifetimes[sequence], blank, out);
        putf(out, "   %s", kernel->instructions[sequence % kernel->count].text);
        if (self->view.has_mechanisms)
            print_remarks(self, sequence, out);
        put(out, "\n");
        if (drain.take && !drain.take(drain.context, out))
            return;
    }
    if (shown < self->count)
        put(out, "Truncated display due to cycle limit\n");
}

static void print_waits(const Timeline *self, int row, int64_t executions, const char *text,
                        GString *out)
{
    pad_to(out, 7);
    putf(out, "%" PRId64, self->iterations);
    for (int kind = 0; kind < WAIT_KINDS; kind++) {
        pad_to(out, 13 + 7 * kind);
        double tenths = (double)(self->waits[row][kind] * 10) / (double)executions;
        putf(out, "%.1f", floor(tenths + 0.5) / 10);
    }
    pad_to(out, 34);
    putf(out, "   %s\n", text);
}

static void print(const View *view, GString *out)
{
    const Timeline *self = (const Timeline *)view;
    print_chart(self, out);
    put(out, "\n\nAverage Wait times (based on the timeline view):\n"
             "[0]: Executions\n"
             "[1]: Average time spent waiting in a scheduler's queue\n"
             "[2]: Average time spent waiting in a scheduler's queue while ready\n"
             "[3]: Average time elapsed from WB until retire stage\n\n"
             "      [0]    [1]    [2]    [3]\n");
    for (int i = 0; i < view->kernel->count; i++) {
        putf(out, "%d.", i);
        print_waits(self, i, self->iterations, view->kernel->instructions[i].text, out);
    }
    if (view->kernel->count > 1)
        print_waits(self, view->kernel->count, self->count, "<total>", out);
}

static json_t *lifetime_json(const Timeline *self, int64_t sequence)
{
    const Lifetime *lifetime = &self->lifetimes[sequence];
    json_t *object =
        json_pack("{sIsIsIsIsI}", "CycleDispatched", lifetime->dispatched, "CycleReady",
                  lifetime->ready, "CycleIssued", lifetime->issued, "CycleExecuted",
                  lifetime->executed, "CycleRetired", lifetime->retired);
    if (self->view.has_mechanisms && lifetime->starved_by != NO_LIMIT)
        json_object_set_new(object, "FrontEndLimit",
                            json_string(front_end_names[lifetime->starved_by]));
    if (lifetime->store_distance)
        json_object_set_new(object, "WaitsForStore",
                            json_integer(sequence - lifetime->store_distance));
    if (lifetime->line_cycles)
        json_object_set_new(object, "CyclesForLine", json_integer(lifetime->line_cycles));
    return object;
}

static json_t *json(const View *view)
{
    const Timeline *self = (const Timeline *)view;
    int64_t shown = shown_lifetimes(self);
    json_t *lifetimes = json_array();
    for (int64_t sequence = 0; sequence < shown; sequence++)
        json_array_append_new(lifetimes, lifetime_json(self, sequence));
    return json_pack("{sosb}", "TimelineInfo", lifetimes, "Truncated", shown < self->count);
}

const ViewType timeline_view = {
    .json_key = "TimelineView",
    .size = sizeof(Timeline),
    .listener = {.dispatched = dispatched,
                 .ready = ready,
                 .issued = issued,
                 .executed = executed,
                 .retired = retired,
                 .starved = starved},
    .start = start,
    .clear = clear,
    .print = print,
    .json = json,
};
