/* What the scheduling model says of each instruction. */
#include "views/view.h"

#include <string.h>

typedef struct {
    const char *legend;
    int width;
    int indent;
    void (*print)(const View *view, int index, GString *out);
} Field;

static const Instruction *instruction_at(const View *view, int index)
{
    return &view->kernel->instructions[index];
}

/* The model's figure, moved by as much as the parameters moved the simulated one.
 * Unsigned as in LLVM, where the mark for an unknown latency shows as 4294967294. */
static unsigned listed_latency(const View *view, int index)
{
    const Instruction *changed = instruction_at(view, index);
    const Instruction *stock = &view->scenario->experiment.kernel->instructions[index];
    if (stock->takes_call_latency || changed->latency == stock->latency)
        return stock->info.latency;
    return MAX(stock->info.latency + changed->latency - stock->latency, 0);
}

static double busiest_share(const Machine *machine, const Instruction *instruction)
{
    double most = 0;
    for (int i = 0; i < instruction->model_use_count; i++) {
        const ModelUse *use = &instruction->model_uses[i];
        double cycles = use->release_cycle - use->acquire_cycle;
        if (cycles > 0)
            most = MAX(most, cycles / machine->resources[use->resource].units);
    }
    return most;
}

static double reciprocal_throughput(const View *view, int index)
{
    const Instruction *stock = &view->scenario->experiment.kernel->instructions[index];
    double share = busiest_share(view->machine, instruction_at(view, index));
    bool unchanged = share == busiest_share(view->scenario->experiment.stock, stock);
    if (share == 0 && view->has_mechanisms)
        return (double)instruction_at(view, index)->uops /
               view->machine->sizes[SIZE_DISPATCH_WIDTH];
    return unchanged ? stock->info.reciprocal_throughput : share;
}

static void print_uops(const View *view, int index, GString *out)
{
    putf(out, "%d", instruction_at(view, index)->uops);
}

static void print_latency(const View *view, int index, GString *out)
{
    putf(out, "%u", listed_latency(view, index));
}

static void print_throughput(const View *view, int index, GString *out)
{
    putf(out, "%.2f", to_hundredths(reciprocal_throughput(view, index)));
}

static void print_may_load(const View *view, int index, GString *out)
{
    put(out, instruction_at(view, index)->may_load ? "*" : " ");
}

static void print_may_store(const View *view, int index, GString *out)
{
    put(out, instruction_at(view, index)->may_store ? "*" : " ");
}

static void print_side_effects(const View *view, int index, GString *out)
{
    put(out, instruction_at(view, index)->has_side_effects ? "U" : " ");
}

static void print_bypass(const View *view, int index, GString *out)
{
    putf(out, "%u", listed_latency(view, index) - instruction_at(view, index)->info.bypass_delay);
}

static void print_uses(const View *view, int index, GString *out)
{
    const Instruction *instruction = instruction_at(view, index);
    const char *separator = "";
    for (int i = 0; i < instruction->model_use_count; i++) {
        const ModelUse *use = &instruction->model_uses[i];
        if (!use->release_cycle)
            continue;
        putf(out, "%s%s", separator, view->machine->resources[use->resource].name);
        if (use->release_cycle > 1 && use->acquire_cycle)
            putf(out, "[%d,%d]", use->acquire_cycle, use->release_cycle);
        else if (use->release_cycle > 1)
            putf(out, "[%d]", use->release_cycle);
        separator = ",";
    }
}

static void print_opcode(const View *view, int index, GString *out)
{
    put(out, instruction_at(view, index)->opcode);
}

static void print_load_barrier(const View *view, int index, GString *out)
{
    put(out, instruction_at(view, index)->load_barrier ? "*" : " ");
}

static void print_store_barrier(const View *view, int index, GString *out)
{
    put(out, instruction_at(view, index)->store_barrier ? "*" : " ");
}

static void print_encoding_size(const View *view, int index, GString *out)
{
    putf(out, "%zu", strlen(instruction_at(view, index)->info.encoding) / strlen("00 "));
}

static void print_encoding(const View *view, int index, GString *out)
{
    put(out, instruction_at(view, index)->info.encoding);
}

static void print_text(const View *view, int index, GString *out)
{
    const Instruction *instruction = instruction_at(view, index);
    put(out, instruction->text);
    if (view->options->tables == TABLES_FULL)
        putf(out, "\t%s", instruction->info.comment ? instruction->info.comment : "");
}

/* A legend that ends in a colon is a heading; the others are numbered. */
static const Field basic_fields[] = {
    {"#uOps", 7, 1, print_uops},
    {"Latency", 7, 1, print_latency},
    {"RThroughput", 7, 0, print_throughput},
    {"MayLoad", 7, 1, print_may_load},
    {"MayStore", 7, 1, print_may_store},
    {"HasSideEffects (U)", 7, 1, print_side_effects},
};
static const Field full_fields[] = {
    {"Bypass Latency", 7, 1, print_bypass},
    {"Resources (<Name> | <Name>[<ReleaseAtCycle>] | <Name>[<AcquireAtCycle>,<ReleaseAtCycle])", 43,
     0, print_uses},
    {"LLVM Opcode Name", 27, 0, print_opcode},
};
static const Field barrier_fields[] = {
    {"LoadBarrier", 7, 1, print_load_barrier},
    {"StoreBarrier", 7, 1, print_store_barrier},
};
static const Field encoding_fields[] = {
    {"Encoding Size", 7, 1, print_encoding_size},
    {"Encodings:", 30, 0, print_encoding},
};
static const Field text_field = {"Instructions:", 0, 0, print_text};

static GArray *choose_fields(const ViewOptions *options)
{
    GArray *fields = g_array_new(true, false, sizeof(Field));
    g_array_append_vals(fields, basic_fields, G_N_ELEMENTS(basic_fields));
    if (options->tables == TABLES_FULL)
        g_array_append_vals(fields, full_fields, G_N_ELEMENTS(full_fields));
    if (options->barriers)
        g_array_append_vals(fields, barrier_fields, G_N_ELEMENTS(barrier_fields));
    if (options->encodings)
        g_array_append_vals(fields, encoding_fields, G_N_ELEMENTS(encoding_fields));
    return g_array_append_val(fields, text_field);
}

static void print_headings(const Field *fields, GString *out)
{
    g_autoptr(GString) headings = g_string_new(NULL);
    int column = 0;
    for (int i = 0; fields[i].legend; column += fields[i++].width) {
        if (column)
            pad_to(headings, column);
        if (g_str_has_suffix(fields[i].legend, ":")) {
            put(headings, fields[i].legend);
        } else {
            putf(headings, "[%d]", i + 1);
            putf(out, "[%d]: %s\n", i + 1, fields[i].legend);
        }
    }
    putf(out, "\n%s\n", headings->str);
}

/* In the model's order, each as many times as it has units. */
static void print_members(const View *view, int group, GString *out)
{
    const Resource *stock = view->scenario->experiment.stock->resources;
    const char *separator = "";
    if (!view->machine->resources[group].member_list) {
        g_autofree char *name = g_strdup(view->machine->resources[group].name);
        put(out, g_strdelimit(name, "|", ','));
        return;
    }
    for (int i = 0; i < stock[group].units; i += stock[stock[group].member_list[i]].units) {
        const Resource *member = &view->machine->resources[stock[group].member_list[i]];
        for (int unit = 0; unit < member->units; unit++, separator = ", ")
            putf(out, "%s%s", separator, member->name);
    }
}

static void print_resources(const View *view, GString *out)
{
    put(out, "\n\nResources:\n");
    int number = 0;
    for (int r = 0; r < view->machine->resource_count; r++) {
        const Resource *resource = &view->machine->resources[r];
        if (!resource->units)
            continue;
        putf(out, "[%d]", number++);
        pad_to(out, 6);
        putf(out, "- %s:%d", resource->name, resource->units);
        if (resource->members) {
            pad_to(out, 20);
            print_members(view, r, out);
        }
        put(out, "\n");
    }
}

static void print(const View *view, GString *out)
{
    if (view->options->tables == TABLES_FULL)
        print_resources(view, out);
    g_autoptr(GArray) chosen = choose_fields(view->options);
    const Field *fields = &g_array_index(chosen, Field, 0);
    put(out, "\n\nInstruction Info:\n");
    print_headings(fields, out);
    for (int index = 0; index < view->kernel->count; index++) {
        int column = 0;
        for (const Field *field = fields; field->legend; column += field++->width) {
            pad_to(out, column + field->indent);
            field->print(view, index, out);
        }
        put(out, "\n");
    }
}

static json_t *json(const View *view)
{
    json_t *list = json_array();
    for (int index = 0; index < view->kernel->count; index++) {
        const Instruction *instruction = instruction_at(view, index);
        json_array_append_new(
            list, json_pack("{sisisIsosbsbsb}", "Instruction", index, "NumMicroOpcodes",
                            instruction->uops, "Latency", (json_int_t)listed_latency(view, index),
                            "RThroughput", json_figure(reciprocal_throughput(view, index)),
                            "mayLoad", instruction->may_load, "mayStore", instruction->may_store,
                            "hasUnmodeledSideEffects", instruction->has_side_effects));
    }
    return json_pack("{so}", "InstructionList", list);
}

const ViewType instruction_info_view = {
    .json_key = "InstructionInfoView",
    .size = sizeof(View),
    .print = print,
    .json = json,
};
