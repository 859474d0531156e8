/* The cycles that each unit is busy in an iteration, in all and by instruction. The table has a
 * column for each unit, a row for each instruction, and a last row of totals. */
#include "views/view.h"

#include <math.h>

enum { COLUMN_WIDTH = 7 };

typedef struct {
    View view;
    int first_unit[MAX_RESOURCES];
    int unit_count;
} ResourcePressure;

static bool start(View *view, GError **error G_GNUC_UNUSED)
{
    ResourcePressure *self = (ResourcePressure *)view;
    self->unit_count = number_units(view->machine, self->first_unit);
    return true;
}

static size_t cell(const ResourcePressure *self, int row, int column)
{
    return (size_t)row * self->unit_count + column;
}

static void issued(void *context, InstructionEvent event, const IssueDetails *details)
{
    ResourcePressure *self = context;
    for (int i = 0; i < details->unit_count; i++) {
        const UnitUse *use = &details->units[i];
        int column = self->first_unit[use->resource] + use->unit;
        tally_add(&self->view.tally, cell(self, event.index, column), use->cycles);
    }
}

static void fill_from_run(const ResourcePressure *self, double *table)
{
    int rows = self->view.kernel->count;
    double iterations = (double)self->view.scenario->iterations;
    for (int column = 0; column < self->unit_count; column++) {
        int64_t total = 0;
        for (int row = 0; row < rows; row++) {
            int64_t cycles = tally_get(&self->view.tally, cell(self, row, column));
            table[cell(self, row, column)] = (double)cycles / iterations;
            total = saturating_sum(total, cycles);
        }
        table[cell(self, rows, column)] = (double)total / iterations;
    }
}

static bool may_use(const Machine *machine, int listed, int plain)
{
    return listed == plain || has_resource(machine->resources[listed].members, plain);
}

/* Shares of a cycle are counted in so many parts, so that they add up with no rounding error. */
static double common_denominator(const Machine *machine, int plain)
{
    double multiple = 1;
    for (int r = 0; r < machine->resource_count; r++) {
        if (!may_use(machine, r, plain))
            continue;
        double step = multiple;
        while (fmod(multiple, machine->resources[r].units) != 0 && multiple < 0x1p53)
            multiple += step;
    }
    return multiple;
}

/* With no simulation, each use is spread evenly over the units that could serve it. */
static void fill_from_model(const ResourcePressure *self, int plain, double *table)
{
    const Machine *machine = self->view.machine;
    const Kernel *kernel = self->view.kernel;
    double denominator = common_denominator(machine, plain);
    double total = 0;
    for (int row = 0; row <= kernel->count; row++) {
        double parts = 0;
        for (int i = 0; row < kernel->count && i < kernel->instructions[row].use_count; i++) {
            const ResourceUse *use = &kernel->instructions[row].uses[i];
            if (may_use(machine, use->resource, plain))
                parts += use->cycles * (denominator / machine->resources[use->resource].units);
        }
        total += parts;
        for (int unit = 0; unit < machine->resources[plain].units; unit++)
            table[cell(self, row, self->first_unit[plain] + unit)] =
                (row < kernel->count ? parts : total) / denominator;
    }
}

static double *make_table(const ResourcePressure *self)
{
    const Machine *machine = self->view.machine;
    double *table = g_new0(double, cell(self, self->view.kernel->count + 1, 1));
    if (self->view.options->tables == TABLES_NONE) {
        fill_from_run(self, table);
        return table;
    }
    for (int r = 0; r < machine->resource_count; r++)
        if (!machine->resources[r].members && machine->resources[r].units)
            fill_from_model(self, r, table);
    return table;
}

/* Prints the units' labels as a legend, and collects them as column headings. */
static void print_legend(const Machine *machine, GString *headings, GString *out)
{
    put(out, "\n\nResources:\n");
    int number = 0;
    int column = 0;
    for (int r = 0; r < machine->resource_count; r++) {
        const Resource *resource = &machine->resources[r];
        if (resource->members || !resource->units)
            continue;
        for (int unit = 0; unit < resource->units; unit++) {
            g_autofree char *label = resource->units > 1 ? g_strdup_printf("[%d.%d]", number, unit)
                                                         : g_strdup_printf("[%d]", number);
            putf(out, "%-5s - %s\n", label, resource->name);
            pad_to(put(headings, label), ++column * COLUMN_WIDTH);
        }
        number++;
    }
}

static void print_row(const ResourcePressure *self, const double *table, int row, GString *out)
{
    size_t column_end = out->len;
    for (int column = 0; column < self->unit_count; column++) {
        double cycles = table[cell(self, row, column)];
        if (cycles < 0.005)
            put(out, " - ");
        else
            putf(out, "%.2f", to_hundredths(cycles));
        column_end += COLUMN_WIDTH;
        do
            g_string_append_c(out, ' ');
        while (out->len < column_end);
    }
}

static void print(const View *view, GString *out)
{
    const ResourcePressure *self = (const ResourcePressure *)view;
    g_autofree double *table = make_table(self);
    g_autoptr(GString) headings = g_string_new(NULL);
    print_legend(view->machine, headings, out);

    putf(out, "\n\nResource pressure per iteration:\n%s\n", headings->str);
    print_row(self, table, view->kernel->count, out);

    putf(out, "\n\nResource pressure by instruction:\n%sInstructions:\n", headings->str);
    for (int row = 0; row < view->kernel->count; row++) {
        print_row(self, table, row, out);
        putf(out, "%s\n", view->kernel->instructions[row].text);
    }
}

static json_t *json(const View *view)
{
    const ResourcePressure *self = (const ResourcePressure *)view;
    g_autofree double *table = make_table(self);
    json_t *cells = json_array();
    for (int row = 0; row <= view->kernel->count; row++) {
        for (int column = 0; column < self->unit_count; column++) {
            double cycles = table[cell(self, row, column)];
            if (cycles > 0)
                json_array_append_new(cells, json_pack("{sisiso}", "InstructionIndex", row,
                                                       "ResourceIndex", column, "ResourceUsage",
                                                       json_figure(cycles)));
        }
    }
    return json_pack("{so}", "ResourcePressureInfo", cells);
}

const ViewType resource_pressure_view = {
    .json_key = "ResourcePressureView",
    .size = sizeof(ResourcePressure),
    .listener = {.issued = issued},
    .start = start,
    .print = print,
    .json = json,
};
