#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/params_ports.h"
#include "config/study.h"
#include "kernel/load.h"
#include "model/storage.h"
#include "report/json_stream.h"
#include "report/wording.h"
#include "study/assignments.h"
#include "support/text.h"

typedef struct {
    const Machine *machine;
    const Kernel *const *kernels;
    int kernel_count;
    const GArray *settings; /* which the machine and the kernels have */
    bool is_hardware;
} Subjects;

typedef struct {
    TargetOptions target;
    char *model;
    char **overlays;
    char **assignments;
    gboolean names_only;
    gboolean json;
} Request;

static void request_clear(Request *request)
{
    g_free(request->model);
    g_strfreev(request->overlays);
    g_strfreev(request->assignments);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static void print_markdown(void)
{
    puts("| Parameter | Range | Units | In-order cores | Meaning |\n|---|---|---|---|---|");
    for (const ParameterRow *row = PARAMETER_TABLE; row < PARAMETER_TABLE + PARAMETER_KINDS;
         row++) {
        g_autofree char *range = parameter_range_text(row);
        printf("| `%s%s%s` | %s | %s | %s | %s |\n", row->name, row->placeholder ? "." : "",
               row->placeholder ? row->placeholder : "", range,
               strcmp(row->units, "1") == 0 ? "" : row->units, row->acts_in_order ? "yes" : "no",
               row->help);
    }
}

static void add_match(GPtrArray *matches, const char *prefix, const char *name)
{
    g_autofree char *match = g_strconcat(prefix, name, NULL);
    if (!g_ptr_array_find_with_equal_func(matches, match, g_str_equal, NULL))
        g_ptr_array_add(matches, g_steal_pointer(&match));
}

static void add_matches(GPtrArray *matches, Match match, const Instruction *instruction,
                        const Machine *machine)
{
    if (match == MATCH_OPCODE)
        add_match(matches, "opcode.", instruction->opcode);
    if (match == MATCH_MNEMONIC)
        add_match(matches, "mnemonic.", instruction->mnemonic);
    for (int i = 0; match == MATCH_RESOURCE && i < instruction->model_use_count; i++)
        if (instruction->model_uses[i].release_cycle > 0)
            add_match(matches, "resource.",
                      machine->resources[instruction->model_uses[i].resource].name);
    if (match == MATCH_LOAD && instruction->may_load)
        add_match(matches, "load", "");
}

/* Adds latency.X and its like for every X that the kernels have. */
static void list_timings(GArray *list, const Subjects *subjects)
{
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    for (Match match = 0; match < MATCH_KINDS; match++)
        for (int k = 0; k < subjects->kernel_count; k++)
            for (int i = 0; i < subjects->kernels[k]->count; i++)
                add_matches(matches, match, &subjects->kernels[k]->instructions[i],
                            subjects->machine);
    for (ParameterKind kind = 0; kind < PARAMETER_KINDS; kind++) {
        const ParameterRow *row = &PARAMETER_TABLE[kind];
        for (guint i = 0; row->subject == OF_INSTRUCTIONS && i < matches->len; i++) {
            g_autofree char *name = g_strconcat(row->name, ".", matches->pdata[i], NULL);
            Parameter parameter;
            if (parameter_find(subjects->machine, name, &parameter, NULL))
                g_array_append_val(list, parameter);
        }
    }
}

/* The model may name instructions that the kernels lack. */
static void list_model_timings(GArray *list, const GArray *settings)
{
    for (guint s = 0; s < settings->len; s++) {
        const Parameter *parameter = &g_array_index(settings, Setting, s).parameter;
        guint i = 0;
        while (i < list->len && !parameter_equal(&g_array_index(list, Parameter, i), parameter))
            i++;
        if (i == list->len && parameter->kind != PARAMETER_NEW_PORT)
            g_array_append_vals(list, parameter, 1);
    }
}

static double value_of(const Parameter *parameter, const Subjects *subjects)
{
    double value =
        parameter_value(parameter, subjects->machine, subjects->kernels, subjects->kernel_count);
    for (guint i = 0; i < subjects->settings->len; i++)
        if (parameter_equal(&g_array_index(subjects->settings, Setting, i).parameter, parameter))
            value = g_array_index(subjects->settings, Setting, i).value;
    return value;
}

static const char *value_text(char *buffer, const Parameter *parameter, const Subjects *subjects)
{
    double value = value_of(parameter, subjects);
    if (parameter_row(parameter)->is_binary) {
        g_strlcpy(buffer, setting_word(parameter->name, value).text, NUMBER_TEXT_SIZE);
        return buffer;
    }
    return isnan(value) ? "-" : isinf(value) ? "unlimited" : format_number(buffer, value);
}

static char *describe_matches(const Parameter *parameter, const Subjects *subjects)
{
    const Instruction *first = NULL;
    int count = 0;
    for (int k = 0; k < subjects->kernel_count; k++)
        for (int i = 0; i < subjects->kernels[k]->count; i++)
            if (parameter_matches(parameter, &subjects->kernels[k]->instructions[i]) && !count++)
                first = &subjects->kernels[k]->instructions[i];
    g_autofree char *line = g_strdelimit(g_strdup(first ? first->text : ""), "\t\n", ' ');
    g_autofree char *text = excerpt_text(g_strstrip(line));
    return count > 1 ? g_strdup_printf("%s, and %d more", text, count - 1) : g_strdup(text);
}

static char *describe_resource(const Machine *machine, int resource)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < machine->resource_count; i++)
        if (machine->resources[resource].members >> i & 1)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "group of ",
                                   machine->resources[i].name);
    return g_string_free(text, FALSE);
}

static char *meaning(const Parameter *parameter, const Subjects *subjects)
{
    const ParameterRow *row = parameter_row(parameter);
    if (row->subject == OF_INSTRUCTIONS)
        return describe_matches(parameter, subjects);
    if (row->subject == OF_RESOURCE)
        return describe_resource(subjects->machine, parameter->index);
    return g_strdup(row->placeholder ? "" : row->help);
}

static void print_row(int name_width, const char *name, const char *value, const char *range,
                      const char *text)
{
    g_autofree char *line =
        g_strdup_printf("%-*s  %9s  %-19s  %s", name_width, name, value, range, text);
    puts(g_strchomp(line));
}

/* The model's own name for what prf.int or prf.fp stands for, or NULL. A list has each register
 * file once, so that a script can sweep all that it lists. */
static const char *own_name_of(const Parameter *parameter, const GArray *list)
{
    for (guint i = 0; is_bank_file(parameter) && i < list->len; i++) {
        const Parameter *other = &g_array_index(list, Parameter, i);
        if (other->kind == PARAMETER_PRF && other->index == parameter->index &&
            !g_str_equal(other->name, parameter->name))
            return other->name;
    }
    return NULL;
}

/* A kind with many parameters gets a row for its meaning, and then one for each. */
static void print_kind(ParameterKind kind, const GArray *list, const Subjects *subjects, int width)
{
    const ParameterRow *row = &PARAMETER_TABLE[kind];
    g_autofree char *range = parameter_range_text(row);
    if (row->subject == OF_NEW_PORT)
        print_row(width, row->name, "", range, row->help);
    if (row->placeholder) {
        g_autofree char *pattern = g_strconcat(row->name, ".", row->placeholder, NULL);
        print_row(width, pattern, "", range, row->help);
    }
    for (guint i = 0; i < list->len; i++) {
        const Parameter *parameter = &g_array_index(list, Parameter, i);
        if (parameter->kind != kind)
            continue;
        char value[NUMBER_TEXT_SIZE];
        g_autofree char *name = g_strconcat(row->placeholder ? "  " : "", parameter->name, NULL);
        const char *own = own_name_of(parameter, list);
        g_autofree char *text =
            own ? g_strdup_printf("Another name for %s.", own) : meaning(parameter, subjects);
        print_row(width, name, own ? "=" : value_text(value, parameter, subjects), range, text);
    }
}

static bool can_act(const ParameterRow *row, const Machine *machine)
{
    return !machine->in_order || row->acts_in_order;
}

static void print_table(const GArray *list, const Subjects *subjects)
{
    const Machine *machine = subjects->machine;
    int width = 0;
    for (guint i = 0; i < list->len; i++)
        width = MAX(width, (int)strlen(g_array_index(list, Parameter, i).name) + 2);
    bool is_stock = subjects->settings->len == 0;
    printf("%s (%s), %s%s\n\n", machine->cpu, machine->triple,
           machine->in_order ? "in-order" : "out-of-order",
           subjects->is_hardware ? ", model = hardware" : "");
    print_row(width, "Parameter", is_stock ? "Stock" : "Value", "Range", "Meaning");
    g_autoptr(GString) inert = g_string_new(NULL);
    for (ParameterKind kind = 0; kind < PARAMETER_KINDS; kind++) {
        const ParameterRow *row = &PARAMETER_TABLE[kind];
        if (can_act(row, machine))
            print_kind(kind, list, subjects, width);
        else
            g_string_append_printf(inert, "%s%s%s", inert->len ? ", " : "", row->name,
                                   row->placeholder ? ".*" : "");
    }
    printf("\nX is opcode.NAME, mnemonic.NAME, resource.NAME or load. %s\n",
           subjects->kernel_count ? "A value of - means that no one value fits its matches."
                                  : "Add kernel files to list theirs.");
    if (inert->len)
        printf("No effect on an in-order core: %s.\n", inert->str);
}

static void print_json(const GArray *list, const Subjects *subjects, const PortTable *ports,
                       double bits)
{
    const Machine *machine = subjects->machine;
    json_t *values = json_object();
    for (guint i = 0; i < list->len; i++) {
        const Parameter *parameter = &g_array_index(list, Parameter, i);
        if (can_act(parameter_row(parameter), machine))
            json_object_set_new(values, parameter->name,
                                number_json(value_of(parameter, subjects)));
    }
    json_t *object =
        json_pack("{ss ss sb so so}", "cpu", machine->cpu, "triple", machine->triple, "in_order",
                  machine->in_order, "parameters", values, "storage_bits", number_json(bits));
    add_structure_json(object, ports);
    json_dumpf(object, stdout, JSON_INDENT(1));
    putchar('\n');
    json_decref(object);
}

static void print_machine(const Request *request, Target *target, const Subjects *subjects)
{
    const GArray *settings = subjects->settings;
    g_autoptr(GArray) list = parameter_list_all(subjects->machine);
    list_timings(list, subjects);
    list_model_timings(list, settings);
    if (request->names_only) {
        for (guint i = 0; i < list->len; i++)
            if (can_act(parameter_row(&g_array_index(list, Parameter, i)), subjects->machine) &&
                !own_name_of(&g_array_index(list, Parameter, i), list))
                puts(g_array_index(list, Parameter, i).name);
        return;
    }
    g_auto(PortTable) ports;
    port_table_make(&ports, target, (const Setting *)settings->data, (int)settings->len);
    double bits = storage_bits(subjects->machine, target_machine(target));
    if (request->json) {
        print_json(list, subjects, &ports, bits);
        return;
    }
    print_table(list, subjects);
    if (bits > 0)
        printf("In cost and where, this machine has storage_bits = %.0f.\n", bits);
    print_port_table(&ports);
}

static bool read_settings(const Request *request, const Machine *stock, GArray *settings,
                          GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) overlays = g_ptr_array_new();
    for (char **path = request->overlays; path && *path; path++)
        g_ptr_array_add(overlays, *path);
    if (!read_machine(request->model, overlays, stock, settings, warnings, error))
        return false;
    guint first_set = settings->len;
    Machine baseline = changed_machine(stock, (const Setting *)settings->data, (int)settings->len);
    for (char **text = request->assignments; text && *text; text++)
        if (!read_assignments("--set", *text, stock, &baseline, settings, error))
            return false;
    warn_of_inert_settings(settings, first_set, &baseline, warnings);
    return true;
}

static bool print_parameters(const Request *request, const char *const *paths, GError **error)
{
    if (!request->target.cpu)
        return fail(error, ERROR_USAGE, "params needs --cpu; 'mca-sweep cpus' lists them");
    g_autoptr(Target) target = target_for_files(request->target, paths, error);
    if (!target)
        return false;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(Setting));
    if (!read_settings(request, target_machine(target), settings, warnings, error))
        return false;
    const Setting *given = (const Setting *)settings->data;
    Machine machine = changed_machine(target_machine(target), given, (int)settings->len);
    LoadOptions loading = {.may_alias = machine.mechanisms.memory_dependences,
                           .takes_recordings = true};
    g_autoptr(GPtrArray) kernels =
        paths[0] ? load_kernels(target, paths, &loading, warnings, error) : g_ptr_array_new();
    if (!kernels)
        return false;
    report_warnings(warnings);

    g_autoptr(GPtrArray) changed = g_ptr_array_new_with_free_func(g_free);
    for (guint k = 0; k < kernels->len; k++)
        g_ptr_array_add(changed,
                        changed_kernel(kernels->pdata[k], &machine, given, (int)settings->len));
    Subjects subjects = {
        &machine, (const Kernel *const *)changed->pdata, (int)changed->len, settings,
        request->model && g_ascii_strcasecmp(request->model, MODEL_NAMES[MODEL_HARDWARE]) == 0};
    print_machine(request, target, &subjects);
    return true;
}

bool params_command(int argc, char **argv, GError **error)
{
    g_auto(Request) request = {0};
    gboolean markdown = FALSE;
    const GOptionEntry options[] = {
        {"cpu", 0, 0, G_OPTION_ARG_STRING, &request.target.cpu, "The CPU, or native", "CPU"},
        {"triple", 0, 0, G_OPTION_ARG_STRING, &request.target.triple,
         "The target, if not the CPU's own", "TRIPLE"},
        {"features", 0, 0, G_OPTION_ARG_STRING, &request.target.features, "Such as +avx2,-fma",
         "LIST"},
        {"model", 0, 0, G_OPTION_ARG_STRING, &request.model,
         "Whose values to show: llvm (default) or hardware", "MODEL"},
        {"overlay", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.overlays,
         "Apply a config's [machine] section", "FILE"},
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.assignments,
         "Set a parameter; may be repeated", "NAME=VALUE"},
        {"names", 0, 0, G_OPTION_ARG_NONE, &request.names_only, "Print only the names", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &request.json, "Print the values and ports as JSON",
         NULL},
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &markdown, "Print the manual's table, for any CPU",
         NULL},
        {0}};
    if (!parse_options(&argc, &argv, "--cpu CPU [KERNEL...]",
                       "Lists every parameter of a CPU with its stock value, range and meaning,\n"
                       "and the kinds of work that each of its ports takes.\n"
                       "With kernels, also the latencies and busy cycles of their instructions.",
                       options, error))
        return false;
    if (markdown) {
        print_markdown();
        return true;
    }
    return print_parameters(&request, (const char *const *)argv + 1, error);
}
