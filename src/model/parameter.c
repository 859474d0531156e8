/* The values of parameters: what they are, what they may be, and when they cannot act. */
#include "model/parameter.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "model/mechanisms.h"
#include "model/port_counts.h"
#include "model/port_rules.h"
#include "model/program.h"
#include "support/text.h"

/* The NAME of latency.opcode.NAME or runs.PORT.opcode.NAME. */
static const char *matched_name(const Parameter *parameter)
{
    const char *name = parameter->name;
    for (int dots = parameter->kind == PARAMETER_RUNS ? 3 : 2; dots > 0; dots--)
        name = strchr(name, '.') + 1;
    return name;
}

static bool uses_resource(const Instruction *instruction, int resource)
{
    for (int i = 0; i < instruction->model_use_count; i++) {
        const ModelUse *use = &instruction->model_uses[i];
        if (use->resource == resource && use->release_cycle > 0)
            return true;
    }
    return false;
}

bool parameter_matches(const Parameter *parameter, const Instruction *instruction)
{
    switch (parameter->match) {
    case MATCH_OPCODE:
        return g_ascii_strcasecmp(matched_name(parameter), instruction->opcode) == 0;
    case MATCH_MNEMONIC:
        return g_ascii_strcasecmp(matched_name(parameter), instruction->mnemonic) == 0;
    case MATCH_RESOURCE:
        return uses_resource(instruction, parameter->index);
    default:
        return instruction->may_load;
    }
}

int parameter_size_index(const Parameter *parameter)
{
    int first = parameter_row(parameter)->size;
    return first < 0 ? -1 : first + parameter->index;
}

int longest_hold(const Instruction *instruction)
{
    int longest = 0;
    for (int i = 0; i < instruction->use_count; i++)
        longest = MAX(longest, instruction->uses[i].cycles);
    return longest;
}

int instruction_value(const Parameter *parameter, const Instruction *instruction)
{
    if (parameter->kind == PARAMETER_UOPS)
        return instruction->uops;
    return parameter->kind == PARAMETER_BUSY ? longest_hold(instruction) : instruction->latency;
}

bool only_shortens(const Parameter *parameter)
{
    return parameter->kind == PARAMETER_BUSY && parameter->match >= MATCH_RESOURCE;
}

/* The value that leaves every match as it is. */
static double value_of_matches(const Parameter *parameter, const Machine *machine,
                               const Kernel *const *kernels, int kernel_count)
{
    int least = INT_MAX;
    int most = -1;
    for (int k = 0; k < kernel_count; k++) {
        for (int i = 0; i < kernels[k]->count; i++) {
            const Instruction *instruction = &kernels[k]->instructions[i];
            bool busy = parameter->kind == PARAMETER_BUSY;
            if (!parameter_matches(parameter, instruction) || (busy && !instruction->use_count))
                continue;
            if (parameter->kind == PARAMETER_UOPS && !instruction->has_given_uops &&
                recounts_uops(machine))
                return NAN;
            int value = instruction_value(parameter, instruction);
            least = MIN(least, value);
            most = MAX(most, value);
        }
    }
    return most >= 0 && (least == most || only_shortens(parameter)) ? (double)most : NAN;
}

static double value_from_size(int64_t size)
{
    return size == UNLIMITED ? INFINITY : (double)size;
}

double parameter_value(const Parameter *parameter, const Machine *machine,
                       const Kernel *const *kernels, int kernel_count)
{
    int size = parameter_size_index(parameter);
    if (size >= 0)
        return value_from_size(machine->sizes[size]);
    if (is_mechanism(parameter)) {
        const int64_t value =
            ((const int64_t *)&machine->mechanisms)[parameter->kind - PARAMETER_MECHANISM];
        return parameter_row(parameter)->allows_unlimited ? value_from_size(value) : (double)value;
    }
    if (is_port_count(parameter))
        return port_count(machine, port_set_of(parameter));
    switch (parameter->kind) {
    case PARAMETER_NEW_PORT:
        return is_new_port(machine, parameter->index);
    case PARAMETER_RUNS:
        return port_rule_value(parameter, machine, kernels, kernel_count, NULL, 0);
    case PARAMETER_UNITS:
        return machine->resources[parameter->index].units;
    case PARAMETER_NOALIAS:
        return machine->noalias;
    case PARAMETER_CALL_LATENCY:
        return machine->call_latency;
    case PARAMETER_EXTRA_LATENCY:
        return 0;
    default:
        return value_of_matches(parameter, machine, kernels, kernel_count);
    }
}

char *parameter_range_text(const ParameterRow *row)
{
    if (row->subject == OF_NEW_PORT)
        return g_strdup("names");
    return g_strdup_printf("%d..%" PRId64 "%s", row->minimum, row->maximum,
                           row->allows_unlimited ? ", unlimited" : "");
}

static bool fail_on_value(const Parameter *parameter, const char *text, GError **error)
{
    const ParameterRow *row = parameter_row(parameter);
    if (row->is_switch)
        return fail(error, ERROR_USAGE, "%s cannot be %s; give yes or no", parameter->name, text);
    return fail(error, ERROR_USAGE, "%s cannot be %s; give a whole number from %d to %" PRId64 "%s",
                parameter->name, text, row->minimum, row->maximum,
                row->allows_unlimited ? ", or unlimited" : "");
}

bool parameter_check(const Parameter *parameter, double value, GError **error)
{
    const ParameterRow *row = parameter_row(parameter);
    if (value == INFINITY)
        return row->allows_unlimited || fail_on_value(parameter, "unlimited", error);
    if (value >= row->minimum && value <= row->maximum && value == floor(value))
        return true;
    char text[NUMBER_TEXT_SIZE];
    return fail_on_value(parameter, format_number(text, value), error);
}

static bool parse_switch(const char *text, double *value)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *value = (double)(i % 2);
            return true;
        }
    }
    return false;
}

bool parameter_parse(const Parameter *parameter, const char *text, double *value, GError **error)
{
    g_autofree char *word = g_strstrip(g_strdup(text));
    if (parameter_row(parameter)->is_switch && parse_switch(word, value))
        return true;
    if (g_ascii_strcasecmp(word, "unlimited") == 0) {
        *value = INFINITY;
    } else if (!(parameter_row(parameter)->is_binary ? parse_binary_number : parse_number)(word,
                                                                                           value)) {
        g_autofree char *shown = excerpt_text(word);
        g_autofree char *quoted = g_strdup_printf("'%s'", shown);
        return fail_on_value(parameter, quoted, error);
    }
    return parameter_check(parameter, *value, error);
}

const char *parameter_inert_reason(const Parameter *parameter, const Machine *machine)
{
    if (machine->in_order && !parameter_row(parameter)->acts_in_order)
        return is_mechanism(parameter)
                   ? "only an out-of-order core has the mechanisms of model = hardware"
                   : "an in-order core has no renaming, reorder buffer, scheduler or queues";
    if (parameter->kind == PARAMETER_DECODER_THROUGHPUT && machine->sizes[SIZE_UOP_QUEUE] == 0 &&
        !limits_front_end(&machine->mechanisms))
        return "the decoders feed the micro-op queue, and there is none unless uop_queue is set";
    if (is_port_count(parameter) && !machine->port_sets[port_set_of(parameter)].ports)
        return "its model gives that kind of work no port";
    return NULL;
}

/* How much of a structure the instruction asks for at once. */
static int demand(const Parameter *parameter, const Machine *machine,
                  const Instruction *instruction)
{
    if (parameter->kind == PARAMETER_ROB_SIZE || parameter->kind == PARAMETER_UOP_QUEUE)
        return instruction->uops;
    if (parameter_row(parameter)->size != SIZE_REGISTER_FILE)
        return 0;
    int registers = 0;
    for (int i = 0; i < instruction->write_count; i++) {
        const Register *written = &machine->registers[instruction->writes[i].reg];
        if (parameter->index == 0 || file_of(machine, written) == parameter->index)
            registers += written->cost;
    }
    return registers;
}

/* Any real program has a few huge instructions, such as cpuid, that run once at its start. */
static bool is_rare(const Kernel *kernel, int instruction)
{
    enum { RARITY = 10000 };
    const Program *program = kernel->program;
    return program && program->runs[instruction] < program->executed / RARITY;
}

static void warn_of_size(const Parameter *parameter, double smallest, const Machine *machine,
                         const Kernel *const *kernels, int kernel_count, GPtrArray *warnings)
{
    const Kernel *kernel = NULL;
    const Instruction *largest = NULL;
    int need = 0;
    for (int k = 0; k < kernel_count; k++) {
        for (int i = 0; i < kernels[k]->count; i++) {
            int wanted = demand(parameter, machine, &kernels[k]->instructions[i]);
            if (wanted > need && !is_rare(kernels[k], i)) {
                need = wanted;
                kernel = kernels[k];
                largest = &kernel->instructions[i];
            }
        }
    }
    if (!largest || smallest < 1 || smallest >= need)
        return;
    g_autofree char *text = g_strstrip(g_strdelimit(g_strdup(largest->text), "\t\n", ' '));
    const char *name = kernel->name ? kernel->name : "";
    g_ptr_array_add(warnings, g_strdup_printf("%s = %g is below the %d that '%s'%s%s needs; as in "
                                              "LLVM, it goes in alone and exceeds the size",
                                              parameter->name, smallest, need, text,
                                              *name ? " in " : "", name));
}

/* An overlay may name many opcodes that a few kernels lack, so only the first are listed. */
static bool said_enough_of_no_match(GPtrArray *warnings)
{
    enum { MAX_LISTED = 4 };
    int said = 0;
    for (guint i = 0; i < warnings->len; i++)
        said += strstr(warnings->pdata[i], " no instruction") != NULL;
    if (said == MAX_LISTED)
        g_ptr_array_add(warnings, g_strdup("further parameters also match no instruction"));
    return said >= MAX_LISTED;
}

static void warn_of_no_match(const Parameter *parameter, const Kernel *const *kernels,
                             int kernel_count, GPtrArray *warnings)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (int k = 0; k < kernel_count; k++) {
        for (int i = 0; i < kernels[k]->count; i++) {
            const Instruction *instruction = &kernels[k]->instructions[i];
            if (parameter_matches(parameter, instruction))
                return;
            const char *name =
                parameter->match == MATCH_OPCODE ? instruction->opcode : instruction->mnemonic;
            if (g_hash_table_add(names, (gpointer)name))
                g_ptr_array_add(candidates, (gpointer)name);
        }
    }
    if (said_enough_of_no_match(warnings))
        return;
    const char *otherwise = "'mca-sweep params' with the kernels lists their names";
    g_autofree char *advice =
        parameter->match <= MATCH_MNEMONIC
            ? spelling_advice(matched_name(parameter), (const char *const *)candidates->pdata,
                              candidates->len, otherwise)
            : g_strdup("it changes nothing");
    g_ptr_array_add(warnings,
                    g_strdup_printf("%s matches no instruction; %s", parameter->name, advice));
}

void parameter_warn(const Parameter *parameter, double smallest, const Machine *machine,
                    const Kernel *const *kernels, int kernel_count, GPtrArray *warnings)
{
    if (parameter_row(parameter)->subject != OF_INSTRUCTIONS) {
        if (!parameter_inert_reason(parameter, machine))
            warn_of_size(parameter, smallest, machine, kernels, kernel_count, warnings);
    } else if (!parameter->is_generated) {
        warn_of_no_match(parameter, kernels, kernel_count, warnings);
        if (parameter->kind == PARAMETER_RUNS)
            warn_of_unit_behind_port(parameter, machine, kernels, kernel_count, warnings);
    }
}
