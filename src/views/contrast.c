#include "views/contrast.h"

#include <math.h>
#include <string.h>

#include "model/variable.h"
#include "views/contrast_parts.h"
#include "views/divergence.h"
#include "views/limit.h"
#include "views/misses.h"

enum { LABEL_WIDTH = 36, VALUE_WIDTH = 17, MAX_CULPRITS = 8 };

/* One instruction's part of the chain, in cycles an iteration. */
typedef struct {
    int index;
    Spent kind;
    double cycles[2];
} Culprit;

typedef struct {
    const char *key;
    const char *label;
} Name;

static const Name stall_names[STALL_KINDS] = {
    {"RAT", "register file (RAT)"},   {"RCU", "reorder buffer (RCU)"},
    {"SCHEDQ", "scheduler (SCHEDQ)"}, {"LQ", "load queue (LQ)"},
    {"SQ", "store queue (SQ)"},       {"GROUP", "dispatch group (GROUP)"},
    {"USH", "target hazard (USH)"},
};

static const Name spent_names[SPENT_KINDS] = {
    [SPENT_DISPATCH] = {"Dispatch", "waiting for a dispatch slot"},
    [SPENT_FRONT_END] = {"FrontEnd", "waiting for the front end"},
    [SPENT_STALLED] = {"Stalled", "stalled at dispatch"},
    [SPENT_TRANSIT] = {"Transit", "passing between stages"},
    [SPENT_UNIT] = {"Unit", "waiting for a unit"},
    [SPENT_LATENCY] = {"Latency", "executing"},
    [SPENT_MISS] = {"Miss", "waiting for a cache line"},
    [SPENT_RETIRE] = {"Retire", "waiting for a retire slot"},
};

Contrast *contrast_new(const Scenario *a, const Scenario *b, const Yardstick *yardstick,
                       GError **error)
{
    g_autoptr(Contrast) contrast = g_new0(Contrast, 1);
    contrast->is_of_kernels = yardstick != NULL;
    contrast->yardstick = yardstick ? *yardstick : (Yardstick){PER_ITERATION, .work = {1, 1}};
    for (int run = 0; run < 2; run++) {
        if (!trace_run(&contrast->traces[run], run ? b : a, error)) {
            g_prefix_error(error, "%s %c: ", yardstick ? "kernel" : "point", "AB"[run]);
            return NULL;
        }
        contrast->chains[run] = follow_chain(&contrast->traces[run]);
        contrast->limits[run] = limiting_resource(&contrast->traces[run], &contrast->chains[run]);
        contrast->traced_units[run] = (double)contrast->traces[run].count /
                                      (run ? b : a)->kernel->count * contrast->yardstick.work[run];
    }
    return g_steal_pointer(&contrast);
}

void contrast_free(Contrast *contrast)
{
    for (int run = 0; run < 2; run++) {
        trace_clear(&contrast->traces[run]);
        g_free(contrast->chains[run].instructions);
        g_free(contrast->limits[run]);
    }
    g_free(contrast);
}

static void print_words(const char *label, const char *a, const char *b, GString *out)
{
    putf(out, "%-*s %*s %*s", LABEL_WIDTH, label, VALUE_WIDTH, a, VALUE_WIDTH, b);
}

void print_contrast_heading(GString *out)
{
    print_words("", "A", "B", out);
    putf(out, " %11s\n", "B - A");
}

void print_figures(const char *label, int decimals, double a, double b, GString *out)
{
    g_autofree char *first = isnan(a) ? g_strdup("-") : g_strdup_printf("%.*f", decimals, a);
    g_autofree char *second = isnan(b) ? g_strdup("-") : g_strdup_printf("%.*f", decimals, b);
    print_words(label, first, second, out);
    if (fabs(b - a) >= 0.5 * pow(10, -decimals))
        putf(out, " %+11.*f", decimals, b - a);
}

void print_item(const char *name, int decimals, double a, double b, GString *out)
{
    g_autofree char *label = g_strconcat("  ", name, NULL);
    print_figures(label, decimals, a, b, out);
    put(out, "\n");
}

/* A limit that names a parameter or a store is too long for a column. */
void print_limits(const Contrast *contrast, GString *out)
{
    char *const *limits = contrast->limits;
    if (strchr(limits[0], ':') || strchr(limits[1], ':'))
        putf(out, "%-*s A: %s\n%-*s B: %s", LABEL_WIDTH, "Limiting resource", limits[0],
             LABEL_WIDTH, "", limits[1]);
    else
        print_words("Limiting resource", limits[0], limits[1], out);
    g_autofree char *unit_a = busiest_unit(&contrast->traces[0]);
    g_autofree char *unit_b = busiest_unit(&contrast->traces[1]);
    print_words("Busiest unit", unit_a, unit_b, put(out, "\n"));
    put(out, "\n");
}

static bool has_top_down(const Contrast *contrast)
{
    return runs_mechanisms(contrast->traces[0].scenario->machine) ||
           runs_mechanisms(contrast->traces[1].scenario->machine);
}

static void print_miss_counts(const Contrast *contrast, GString *out)
{
    const Trace *traces = contrast->traces;
    if (!may_miss(traces[0].scenario->machine) && !may_miss(traces[1].scenario->machine))
        return;
    putf(out, "\nMisses per %s\n", contrast->yardstick.unit);
    for (CacheLevel level = CACHE_L1D; level < CACHE_LEVELS; level++) {
        double rates[2];
        for (int run = 0; run < 2; run++)
            rates[run] = !traces[run].scenario->machine->mechanisms.caches[level].size
                             ? NAN
                             : (double)traces[run].totals.cache_misses[level] /
                                   (double)traces[run].totals.iterations /
                                   contrast->yardstick.work[run];
        if (!isnan(rates[0]) || !isnan(rates[1]))
            print_item(cache_names[level], 3, rates[0], rates[1], out);
    }
}

void print_top_down(const Contrast *contrast, GString *out)
{
    if (!has_top_down(contrast))
        return;
    const Statistics *a = &contrast->traces[0].totals, *b = &contrast->traces[1].totals;
    put(out, "\nPercent of the dispatch slots\n");
    for (SlotUse use = 0; use < SLOT_USES; use++)
        print_item(slot_names[use], 1, slot_percent(a, a->top_down[use]),
                   slot_percent(b, b->top_down[use]), out);
    for (int run = 0; run < 2; run++) {
        const Chain *chain = &contrast->chains[run];
        int load = forwarded_load(&contrast->traces[run], chain);
        if (load == NO_LOAD)
            continue;
        g_autofree char *wait = forwarding_text(contrast->traces[run].kernel, load,
                                                &chain->instructions[load].forwarding);
        putf(out, "In %c, %s.\n", "AB"[run], wait);
    }
    print_miss_counts(contrast, out);
}

static void print_totals(const Contrast *contrast, GString *out)
{
    const Trace *traces = contrast->traces;
    double a = (double)traces[0].totals.cycles, b = (double)traces[1].totals.cycles;
    double iterations = (double)traces[0].totals.iterations;
    double instructions = (double)traces[0].totals.instructions;
    print_contrast_heading(out);
    print_figures("Total cycles", 0, a, b, out);
    if (a != b)
        putf(out, "  (%+.1f%%)", (b - a) / a * 100);
    print_figures("Cycles per iteration", 2, a / iterations, b / iterations, put(out, "\n"));
    print_figures("IPC", 2, instructions / a, instructions / b, put(out, "\n"));
    print_limits(contrast, put(out, "\n"));
}

static void print_stalls(const Contrast *contrast, GString *out)
{
    const int64_t *a = contrast->traces[0].totals.stalls, *b = contrast->traces[1].totals.stalls;
    put(out, "\nStall cycles\n");
    size_t length = out->len;
    for (int stall = 0; stall < STALL_KINDS; stall++)
        if (a[stall] || b[stall])
            print_item(stall_names[stall].label, 0, (double)a[stall], (double)b[stall], out);
    if (out->len == length)
        put(out, "  none\n");
}

static double per_unit(const Contrast *contrast, int run, int64_t count)
{
    return (double)count / contrast->traced_units[run];
}

static int by_change(const void *left, const void *right)
{
    const Culprit *a = left, *b = right;
    double difference = fabs(b->cycles[1] - b->cycles[0]) - fabs(a->cycles[1] - a->cycles[0]);
    return (difference > 0) - (difference < 0);
}

static void add_culprit(const Contrast *contrast, int index, Spent kind, GArray *culprits)
{
    Culprit culprit = {.index = index, .kind = kind};
    for (int run = 0; run < 2; run++)
        culprit.cycles[run] =
            per_unit(contrast, run, contrast->chains[run].instructions[index].cycles[kind]);
    if (fabs(culprit.cycles[1] - culprit.cycles[0]) >= 0.1)
        g_array_append_val(culprits, culprit);
}

/* Turns at dispatch and retirement fall to whichever instruction opens a cycle, and unchanged
 * latencies mostly move between equals as the path shifts, so those say little. */
static GArray *find_culprits(const Contrast *contrast)
{
    const Kernel *a = contrast->traces[0].kernel;
    const Kernel *b = contrast->traces[1].kernel;
    GArray *culprits = g_array_new(false, false, sizeof(Culprit));
    for (int index = 0; index < a->count; index++) {
        add_culprit(contrast, index, SPENT_STALLED, culprits);
        add_culprit(contrast, index, SPENT_UNIT, culprits);
        add_culprit(contrast, index, SPENT_MISS, culprits);
        if (a->instructions[index].latency != b->instructions[index].latency)
            add_culprit(contrast, index, SPENT_LATENCY, culprits);
    }
    if (!culprits->len)
        for (int index = 0; index < a->count; index++)
            add_culprit(contrast, index, SPENT_LATENCY, culprits);
    g_array_sort(culprits, by_change);
    return g_array_set_size(culprits, MIN(culprits->len, MAX_CULPRITS));
}

const char *spent_key(Spent kind)
{
    return spent_names[kind].key;
}

char *activity_text(const Contrast *contrast, int run, int instruction, Spent kind)
{
    ResourceMask units = contrast->chains[run].instructions[instruction].units;
    if (kind == SPENT_MISS)
        return g_strconcat("waiting for a line from ",
                           footprint_level_name(contrast->traces[run].scenario->machine), NULL);
    if (kind != SPENT_UNIT || !units)
        return g_strdup(spent_names[kind].label);
    g_autofree char *names = resource_names(contrast->traces[run].scenario->machine, units);
    return g_strconcat("waiting for ", names, NULL);
}

static void print_culprits(const Contrast *contrast, GString *out)
{
    g_autoptr(GArray) culprits = find_culprits(contrast);
    if (culprits->len)
        put(out, "\nLargest changes on that path, by instruction\n");
    for (guint i = 0; i < culprits->len; i++) {
        const Culprit *culprit = &g_array_index(culprits, Culprit, i);
        const Kernel *kernel = contrast->traces[0].scenario->kernel;
        g_autofree char *text = one_line_text(kernel->instructions[culprit->index].text);
        g_autofree char *activity = activity_text(contrast, culprit->cycles[1] > culprit->cycles[0],
                                                  culprit->index, culprit->kind);
        putf(out, "  %+6.2f  %3d. %s, %s\n", culprit->cycles[1] - culprit->cycles[0],
             culprit->index, text, activity);
    }
}

/* Between kernels, what happens only in the warm-up would be a row of zeros. */
static bool is_shown(const Contrast *contrast, int64_t a, int64_t b)
{
    return fmax(per_unit(contrast, 0, a), per_unit(contrast, 1, b)) >
           (contrast->is_of_kernels ? 0.0005 : 0);
}

void print_chains(const Contrast *contrast, int decimals, GString *out)
{
    const Chain *chains = contrast->chains;
    putf(out, "\nCycles per %s on the critical path\n", contrast->yardstick.unit);
    for (Spent kind = 0; kind < SPENT_KINDS; kind++)
        if (is_shown(contrast, chains[0].total.cycles[kind], chains[1].total.cycles[kind]))
            print_item(spent_names[kind].label, decimals,
                       per_unit(contrast, 0, chains[0].total.cycles[kind]),
                       per_unit(contrast, 1, chains[1].total.cycles[kind]), out);
    for (int stall = 0, shown = 0; stall < STALL_KINDS; stall++) {
        if (!is_shown(contrast, chains[0].stalls[stall], chains[1].stalls[stall]))
            continue;
        if (shown++ == 0)
            putf(out, "Stalls per %s that lie on it\n", contrast->yardstick.unit);
        print_item(stall_names[stall].label, decimals,
                   per_unit(contrast, 0, chains[0].stalls[stall]),
                   per_unit(contrast, 1, chains[1].stalls[stall]), out);
    }
}

void contrast_print(const Contrast *contrast, GString *out)
{
    if (contrast->is_of_kernels) {
        print_kernel_contrast(contrast, out);
        return;
    }
    print_totals(contrast, out);
    print_top_down(contrast, out);
    print_stalls(contrast, out);
    print_chains(contrast, 2, out);
    print_culprits(contrast, out);
    print_divergence(contrast->traces, out);
}

json_t *contrast_run_json(const Contrast *contrast, int run)
{
    const Trace *trace = &contrast->traces[run];
    const Chain *chain = &contrast->chains[run];
    json_t *stalls = json_object();
    for (int stall = 0; stall < STALL_KINDS; stall++)
        json_object_set_new(stalls, stall_names[stall].key,
                            json_integer(trace->totals.stalls[stall]));
    json_t *path = json_object();
    for (Spent kind = 0; kind < SPENT_KINDS; kind++)
        if (kind != SPENT_MISS || trace->scenario->machine->mechanisms.footprint)
            json_object_set_new(path, spent_names[kind].key,
                                json_figure(per_unit(contrast, run, chain->total.cycles[kind])));
    json_t *object =
        json_pack("{sIsIsososo}", "Iterations", (json_int_t)trace->totals.iterations, "TotalCycles",
                  (json_int_t)trace->totals.cycles, "Stalls", stalls, "CriticalPath", path,
                  "LimitingResource", json_text(contrast->limits[run]));
    if (trace->scenario->machine->mechanisms.footprint)
        json_object_set_new(object, "Caches", misses_by_level_json(trace->views[1]));
    return object;
}

json_t *contrast_json(const Contrast *contrast)
{
    if (contrast->is_of_kernels)
        return kernel_contrast_json(contrast);
    g_autoptr(GArray) culprits = find_culprits(contrast);
    json_t *changes = json_array();
    for (guint i = 0; i < culprits->len; i++) {
        const Culprit *culprit = &g_array_index(culprits, Culprit, i);
        json_array_append_new(changes, json_pack("{sisssoso}", "Instruction", culprit->index,
                                                 "Spent", spent_names[culprit->kind].key, "A",
                                                 json_figure(culprit->cycles[0]), "B",
                                                 json_figure(culprit->cycles[1])));
    }
    return json_pack("{sosososo}", "A", contrast_run_json(contrast, 0), "B",
                     contrast_run_json(contrast, 1), "LargestChanges", changes, "FirstParting",
                     divergence_json(contrast->traces));
}
