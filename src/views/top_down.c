/* What limits the run, and what became of its dispatch slots. llvm-mca has no such view. */
#include "model/variable.h"
#include "views/limit.h"
#include "views/misses.h"

enum { VALUE_COLUMN = 28 };

typedef struct {
    View view;
    char *limit;
    int load; /* whose wait for a store lies on the critical path, or NO_LOAD */
    MemoryDependence forwarding;
    int miss;           /* the instruction for whose lines that path waits longest, or NO_LOAD */
    double miss_cycles; /* an iteration */
} TopDown;

/* The critical path needs a run of its own, which skips none of the iterations that it traces. */
static bool start(View *view, GError **error)
{
    TopDown *self = (TopDown *)view;
    g_auto(Trace) trace = {0};
    if (!trace_run(&trace, view->scenario, error))
        return false;
    Chain chain = follow_chain(&trace);
    self->limit = limiting_resource(&trace, &chain);
    self->load = forwarded_load(&trace, &chain);
    if (self->load != NO_LOAD)
        self->forwarding = chain.instructions[self->load].forwarding;
    self->miss = critical_miss(&trace, &chain);
    if (self->miss != NO_LOAD)
        self->miss_cycles = (double)chain.instructions[self->miss].cycles[SPENT_MISS] *
                            view->kernel->count / (double)trace.count;
    g_free(chain.instructions);
    return true;
}

static void clear(View *view)
{
    g_free(((TopDown *)view)->limit);
}

static void print_share(const Statistics *totals, const char *margin, const char *name,
                        double slots, GString *out)
{
    pad_to(put(put(out, margin), name), VALUE_COLUMN);
    putf(out, "%5.1f%%\n", to_tenths(slot_percent(totals, slots)));
}

/* A whole program loses a few slots to nearly every limit, and those that round to 0 say nothing.
 */
static void print_part(const Statistics *totals, const char *name, double slots, GString *out)
{
    if (to_tenths(slot_percent(totals, slots)) > 0)
        print_share(totals, "  - ", name, slots, out);
}

static void print_front_end(const Statistics *totals, GString *out)
{
    static const char *const fetch_names[] = {"l1i.size", "btb_size"};
    for (FrontEndLimit limit = 0; limit < FRONT_END_LIMITS; limit++)
        print_part(totals, front_end_names[limit], totals->front_end_slots[limit], out);
    for (size_t i = 0; i < G_N_ELEMENTS(fetch_names); i++)
        print_part(totals, fetch_names[i], totals->fetch_slots[i], out);
}

void print_slots(const Statistics *totals, GString *out)
{
    put(out, "\nDispatch slots, top-down:\n");
    for (SlotUse use = 0; use < SLOT_USES; use++) {
        print_share(totals, "  ", slot_names[use], totals->top_down[use], out);
        if (use == SLOT_FRONT_END)
            print_front_end(totals, out);
    }
}

static void print(const View *view, GString *out)
{
    const TopDown *self = (const TopDown *)view;
    putf(out, "\nLimited by:        %s\n", self->limit);
    if (self->load != NO_LOAD) {
        g_autofree char *wait = forwarding_text(view->kernel, self->load, &self->forwarding);
        putf(out, "Critical load:     %s\n", wait);
    }
    if (self->miss != NO_LOAD) {
        g_autofree char *text = one_line_text(view->kernel->instructions[self->miss].text);
        putf(out, "Critical miss:     %d. %s waits %.2f cycles an iteration for lines from %s\n",
             self->miss, text, self->miss_cycles, footprint_level_name(view->machine));
    }
    if (view->scenario->is_cut_short)
        putf(out,
             "With a footprint the views follow at most %d instructions, so the run is "
             "shorter than was asked.\n",
             MOST_VIEWED_WITH_MISSES);
    print_slots(&view->totals, out);
    if (view->machine->mechanisms.footprint)
        print_misses(view, out);
}

json_t *slots_json(const Statistics *totals, const char *const *names, const double *slots)
{
    json_t *shares = json_object();
    for (int i = 0; names[i]; i++)
        json_object_set_new(shares, names[i], json_figure(slots[i] / totals->slots));
    return shares;
}

static json_t *json(const View *view)
{
    const TopDown *self = (const TopDown *)view;
    json_t *load =
        self->load == NO_LOAD ? json_null() : forwarding_json(self->load, &self->forwarding);
    json_t *object = json_pack(
        "{sosososo}", "LimitingResource", json_text(self->limit), "CriticalLoad", load, "Slots",
        slots_json(&view->totals, slot_names, view->totals.top_down), "FrontEndSlots",
        slots_json(&view->totals, front_end_names, view->totals.front_end_slots));
    if (!view->machine->mechanisms.footprint)
        return object;
    json_object_set_new(object, "Caches", misses_by_level_json(view));
    json_object_set_new(object, "CriticalMiss",
                        self->miss == NO_LOAD
                            ? json_null()
                            : json_pack("{sisoss}", "Instruction", self->miss, "CyclesPerIteration",
                                        json_figure(self->miss_cycles), "Level",
                                        footprint_level_name(view->machine)));
    return object;
}

const ViewType top_down_view = {
    .json_key = "TopDownView",
    .size = sizeof(TopDown),
    .start = start,
    .clear = clear,
    .print = print,
    .json = json,
};
