/* Two kernels have no instructions in common, so they are set side by side for a unit of work: the
 * kinds of their instructions, the load on each port, and what lies on their critical paths. */
#include <math.h>
#include <string.h>

#include "views/contrast_parts.h"

enum { DECIMALS = 3, MOST_FORMS = 16, MOST_LINKS = 16 };

static const double NOTABLE_SHARE = 0.02; /* of a critical path */

/* The instructions with one opcode. */
typedef struct {
    const Instruction *example;
    int counts[2];
    double change; /* for a unit of work */
} Form;

typedef struct {
    const char *name;
    double cycles[2]; /* of one of its units, for a unit of work; NaN where the CPU lacks it */
} PortLoad;

typedef struct {
    int index;
    Spent kind;
    double cycles; /* for a unit of work */
} Link;

static const Kernel *kernel_of(const Contrast *contrast, int run)
{
    return contrast->traces[run].scenario->kernel;
}

static double per_unit(const Contrast *contrast, int run, int64_t total)
{
    return (double)total / (double)contrast->traces[run].totals.iterations /
           contrast->yardstick.work[run];
}

static double cycles_of(const Contrast *contrast, int run)
{
    return per_unit(contrast, run, contrast->traces[run].totals.cycles);
}

static int descending(double a, double b)
{
    return (a < b) - (a > b);
}

static int by_change(const void *a, const void *b)
{
    return descending(fabs(((const Form *)a)->change), fabs(((const Form *)b)->change));
}

static GArray *find_changed_forms(const Contrast *contrast)
{
    GArray *forms = g_array_new(false, false, sizeof(Form));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (int run = 0; run < 2; run++)
        for (int i = 0; i < kernel_of(contrast, run)->count; i++) {
            const Instruction *instruction = &kernel_of(contrast, run)->instructions[i];
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, instruction->opcode));
            if (!place) {
                place = g_array_append_vals(forms, &(Form){.example = instruction}, 1)->len;
                g_hash_table_insert(places, (void *)instruction->opcode, GUINT_TO_POINTER(place));
            }
            g_array_index(forms, Form, place - 1).counts[run]++;
        }
    for (guint i = forms->len; i-- > 0;) {
        Form *form = &g_array_index(forms, Form, i);
        form->change = form->counts[1] / contrast->yardstick.work[1] -
                       form->counts[0] / contrast->yardstick.work[0];
        if (form->change == 0)
            g_array_remove_index(forms, i);
    }
    g_array_sort(forms, by_change);
    return forms;
}

static int by_load(const void *left, const void *right)
{
    const PortLoad *a = left, *b = right;
    return descending(fmax(a->cycles[0], a->cycles[1]), fmax(b->cycles[0], b->cycles[1]));
}

static GArray *find_port_loads(const Contrast *contrast)
{
    GArray *loads = g_array_new(false, false, sizeof(PortLoad));
    for (int run = 0; run < 2; run++) {
        const Trace *trace = &contrast->traces[run];
        for (int r = 0; r < trace->scenario->machine->resource_count; r++) {
            const Resource *resource = &trace->scenario->machine->resources[r];
            guint i = 0;
            while (i < loads->len &&
                   !g_str_equal(g_array_index(loads, PortLoad, i).name, resource->name))
                i++;
            if (i == loads->len)
                g_array_append_vals(loads, &(PortLoad){resource->name, {NAN, NAN}}, 1);
            g_array_index(loads, PortLoad, i).cycles[run] =
                per_unit(contrast, run, trace->totals.resource_cycles[r]) / MAX(resource->units, 1);
        }
    }
    g_array_sort(loads, by_load);
    guint used = 0;
    while (used < loads->len && (g_array_index(loads, PortLoad, used).cycles[0] > 0 ||
                                 g_array_index(loads, PortLoad, used).cycles[1] > 0))
        used++;
    return g_array_set_size(loads, used);
}

static int by_cycles(const void *a, const void *b)
{
    return descending(((const Link *)a)->cycles, ((const Link *)b)->cycles);
}

static int by_index(const void *a, const void *b)
{
    return ((const Link *)a)->index - ((const Link *)b)->index;
}

/* Turns at dispatch and retirement fall to whichever instruction opens a cycle, so they are left
 * out. */
static GArray *find_links(const Contrast *contrast, int run)
{
    static const Spent kinds[] = {SPENT_STALLED, SPENT_UNIT, SPENT_LATENCY, SPENT_MISS};
    GArray *links = g_array_new(false, false, sizeof(Link));
    for (int i = 0; i < kernel_of(contrast, run)->count; i++)
        for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
            Link link = {i, kinds[k],
                         (double)contrast->chains[run].instructions[i].cycles[kinds[k]] /
                             contrast->traced_units[run]};
            if (link.cycles >= NOTABLE_SHARE * cycles_of(contrast, run))
                g_array_append_val(links, link);
        }
    g_array_sort(links, by_cycles);
    g_array_set_size(links, MIN(links->len, MOST_LINKS));
    g_array_sort(links, by_index);
    return links;
}

static void print_rate(const Contrast *contrast, const char *what, int64_t a, int64_t b,
                       GString *out)
{
    g_autofree char *label = g_strconcat(what, " per ", contrast->yardstick.unit, NULL);
    print_figures(label, DECIMALS, per_unit(contrast, 0, a), per_unit(contrast, 1, b), out);
    if (per_unit(contrast, 0, a) != per_unit(contrast, 1, b))
        putf(out, "  (%+.1f%%)", (per_unit(contrast, 1, b) / per_unit(contrast, 0, a) - 1) * 100);
    put(out, "\n");
}

static void print_totals(const Contrast *contrast, GString *out)
{
    const Statistics *a = &contrast->traces[0].totals, *b = &contrast->traces[1].totals;
    const Yardstick *yardstick = &contrast->yardstick;
    double cycles[2] = {(double)a->cycles / (double)a->iterations,
                        (double)b->cycles / (double)b->iterations};
    print_contrast_heading(out);
    print_rate(contrast, "Cycles", a->cycles, b->cycles, out);
    print_rate(contrast, "Instructions", a->instructions, b->instructions, out);
    print_rate(contrast, "Micro-ops", a->uops, b->uops, out);
    if (!g_str_equal(yardstick->unit, PER_ITERATION)) {
        bool is_whole = yardstick->work[0] == floor(yardstick->work[0]) &&
                        yardstick->work[1] == floor(yardstick->work[1]);
        print_figures(g_str_equal(yardstick->unit, PER_ELEMENT) ? "Elements per iteration"
                                                                : "Work per iteration",
                      is_whole ? 0 : 2, yardstick->work[0], yardstick->work[1], out);
        print_figures("Cycles per iteration", 2, cycles[0], cycles[1], put(out, "\n"));
        put(out, "\n");
    }
    if (yardstick->flops[0] + yardstick->flops[1] > 0) {
        print_figures("Flops per cycle", 2, yardstick->flops[0] / cycles[0],
                      yardstick->flops[1] / cycles[1], out);
        put(out, "\n");
    }
    print_limits(contrast, out);
}

static void print_forms(const Contrast *contrast, GString *out)
{
    g_autoptr(GArray) forms = find_changed_forms(contrast);
    if (forms->len == 0) {
        putf(out, "\nBoth have the same instructions per %s.\n", contrast->yardstick.unit);
        return;
    }
    putf(out, "\nInstructions that differ: how many in A and in B, and the change per %s\n",
         contrast->yardstick.unit);
    for (guint i = 0; i < MIN(forms->len, MOST_FORMS); i++) {
        const Form *form = &g_array_index(forms, Form, i);
        g_autofree char *text = one_line_text(form->example->text);
        putf(out, "  %4d %4d  %+7.*f  %s\n", form->counts[0], form->counts[1], DECIMALS,
             form->change, text);
    }
    if (forms->len > MOST_FORMS)
        putf(out, "  and %u more kinds\n", forms->len - MOST_FORMS);
}

static void print_ports(const Contrast *contrast, GString *out)
{
    g_autoptr(GArray) loads = find_port_loads(contrast);
    putf(out, "\nBusy cycles of each port per %s\n", contrast->yardstick.unit);
    for (guint i = 0; i < loads->len; i++) {
        const PortLoad *load = &g_array_index(loads, PortLoad, i);
        print_item(load->name, DECIMALS, load->cycles[0], load->cycles[1], out);
    }
}

static void print_links(const Contrast *contrast, int run, GString *out)
{
    g_autoptr(GArray) links = find_links(contrast, run);
    if (links->len == 0) {
        putf(out, "\nNo instruction of %c has a notable part in that path.\n", "AB"[run]);
        return;
    }
    putf(out, "\nThe instructions with most of that path in %c\n", "AB"[run]);
    for (guint i = 0; i < links->len; i++) {
        const Link *link = &g_array_index(links, Link, i);
        g_autofree char *text =
            one_line_text(kernel_of(contrast, run)->instructions[link->index].text);
        g_autofree char *activity = activity_text(contrast, run, link->index, link->kind);
        putf(out, "  %6.*f  %3d. %s, %s\n", DECIMALS, link->cycles, link->index, text, activity);
    }
}

void print_kernel_contrast(const Contrast *contrast, GString *out)
{
    print_totals(contrast, out);
    print_forms(contrast, out);
    print_ports(contrast, out);
    print_top_down(contrast, out);
    print_chains(contrast, DECIMALS, out);
    for (int run = 0; run < 2; run++)
        print_links(contrast, run, out);
}

static json_t *figure_or_null(double value)
{
    return isnan(value) ? json_null() : json_figure(value);
}

static json_t *side_json(const Contrast *contrast, int run)
{
    g_autoptr(GArray) links = find_links(contrast, run);
    json_t *side = contrast_run_json(contrast, run), *path = json_array();
    for (guint i = 0; i < links->len; i++) {
        const Link *link = &g_array_index(links, Link, i);
        json_array_append_new(path, json_pack("{sissso}", "Instruction", link->index, "Spent",
                                              spent_key(link->kind), "Cycles",
                                              json_figure(link->cycles)));
    }
    json_object_set_new(side, "Kernel", json_text(kernel_of(contrast, run)->name));
    json_object_set_new(side, "CPU", json_text(contrast->traces[run].scenario->machine->cpu));
    json_object_set_new(side, "Work", json_figure(contrast->yardstick.work[run]));
    json_object_set_new(side, "CyclesPerUnit", json_figure(cycles_of(contrast, run)));
    json_object_set_new(side, "CriticalInstructions", path);
    return side;
}

json_t *kernel_contrast_json(const Contrast *contrast)
{
    g_autoptr(GArray) forms = find_changed_forms(contrast);
    g_autoptr(GArray) loads = find_port_loads(contrast);
    json_t *instructions = json_array(), *ports = json_array();
    for (guint i = 0; i < forms->len; i++) {
        const Form *form = &g_array_index(forms, Form, i);
        g_autofree char *text = one_line_text(form->example->text);
        json_array_append_new(instructions, json_pack("{sssosisi}", "Opcode", form->example->opcode,
                                                      "Example", json_text(text), "A",
                                                      form->counts[0], "B", form->counts[1]));
    }
    for (guint i = 0; i < loads->len; i++) {
        const PortLoad *load = &g_array_index(loads, PortLoad, i);
        json_array_append_new(ports, json_pack("{sososo}", "Name", json_text(load->name), "A",
                                               figure_or_null(load->cycles[0]), "B",
                                               figure_or_null(load->cycles[1])));
    }
    return json_pack("{sssosososo}", "Unit", contrast->yardstick.unit, "A", side_json(contrast, 0),
                     "B", side_json(contrast, 1), "Instructions", instructions, "Ports", ports);
}
