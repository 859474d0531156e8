#include "fit/tunable.h"

#include <math.h>
#include <string.h>

#include "fit/family.h"
#include "model/mechanisms.h"

/* Decoders act only through a micro-op queue. One of this size never binds by itself. */
enum { ROOMY_UOP_QUEUE = 64 };

typedef struct {
    const Study *study;
    GPtrArray *kernels; /* with the baseline's settings applied */
    GPtrArray *usual;   /* names, in the order that breaks ties between equal gains */
    GPtrArray *others;  /* names that only a pattern brings in */
    GArray *tunables;
} Catalogue;

bool is_width(const Parameter *parameter)
{
    ParameterKind kind = parameter->kind;
    if (is_mechanism(parameter))
        return is_size(parameter) && kind != MECHANISM_KIND(fetch_bytes) &&
               kind != MECHANISM_KIND(uop_cache_size);
    return kind == PARAMETER_DISPATCH_WIDTH || kind == PARAMETER_RETIRE_WIDTH ||
           kind == PARAMETER_DECODER_THROUGHPUT || kind == PARAMETER_ISSUE_WIDTH;
}

static bool is_forwarding_latency(ParameterKind kind)
{
    return kind == MECHANISM_KIND(store_forward_latency) ||
           kind == MECHANISM_KIND(forward_failure_latency);
}

static bool uses_unit(const Machine *machine, const Instruction *instruction, int unit)
{
    for (int i = 0; i < instruction->use_count; i++) {
        int resource = instruction->uses[i].resource;
        if (resource == unit || (machine->resources[resource].members >> unit & 1))
            return true;
    }
    return false;
}

static bool touches_instruction(const Parameter *parameter, const Machine *machine,
                                const Instruction *instruction)
{
    if (is_forwarding_latency(parameter->kind))
        return instruction->dependence_count > 0;
    if (parameter->kind == MECHANISM_KIND(length_prefix_penalty))
        return instruction->encoding.prefix_changes_length;
    switch (parameter->kind) {
    case PARAMETER_UNITS:
        return uses_unit(machine, instruction, parameter->index);
    case PARAMETER_NOALIAS:
    case PARAMETER_STORE_QUEUE:
        return instruction->may_store;
    case PARAMETER_LOAD_QUEUE:
        return instruction->may_load;
    case PARAMETER_CALL_LATENCY:
        return instruction->is_call;
    case PARAMETER_BUSY:
        return instruction->use_count > 0 && parameter_matches(parameter, instruction);
    default:
        return parameter_row(parameter)->subject != OF_INSTRUCTIONS ||
               parameter_matches(parameter, instruction);
    }
}

bool tunable_matches(const Tunable *tunable, const Instruction *instruction)
{
    for (guint i = 0; tunable->siblings && i < tunable->siblings->len; i++)
        if (parameter_matches(&g_array_index(tunable->siblings, Parameter, i), instruction))
            return true;
    return parameter_matches(&tunable->parameter, instruction);
}

bool tunable_touches(const Tunable *tunable, const Machine *machine, const Kernel *kernel)
{
    ParameterKind kind = tunable->parameter.kind;
    if (kind == MECHANISM_KIND(uop_cache_size) || kind == MECHANISM_KIND(uop_cache_width))
        return kernel->is_loop;
    for (int i = 0; i < kernel->count; i++)
        if (tunable->siblings
                ? tunable_matches(tunable, &kernel->instructions[i])
                : touches_instruction(&tunable->parameter, machine, &kernel->instructions[i]))
            return true;
    return false;
}

static void provide_uop_queue(GArray *settings, const Machine *baseline)
{
    bool has_one = baseline->sizes[SIZE_UOP_QUEUE] > 0 || limits_front_end(&baseline->mechanisms);
    for (guint i = 0; i < settings->len; i++)
        has_one |= g_array_index(settings, Setting, i).parameter.kind == PARAMETER_UOP_QUEUE;
    Setting queue = {parameter_of(baseline, PARAMETER_UOP_QUEUE, 0), ROOMY_UOP_QUEUE};
    if (!has_one)
        g_array_append_val(settings, queue);
}

void append_tunable_settings(GArray *settings, const Tunable *tunable, double value,
                             const Machine *baseline)
{
    if (isnan(value))
        return;
    if (tunable->parameter.kind == PARAMETER_DECODER_THROUGHPUT)
        provide_uop_queue(settings, baseline);
    Setting setting = {tunable->parameter, value};
    g_array_append_val(settings, setting);
    for (guint i = 0; tunable->siblings && i < tunable->siblings->len; i++) {
        setting.parameter = g_array_index(tunable->siblings, Parameter, i);
        g_array_append_val(settings, setting);
    }
}

/* Among the instructions that the parameter matches; -1 if there are none. */
static int greatest_value(const Catalogue *catalogue, const Parameter *parameter, bool *differ)
{
    int most = -1;
    for (guint k = 0; k < catalogue->kernels->len; k++) {
        const Kernel *kernel = catalogue->kernels->pdata[k];
        for (int i = 0; i < kernel->count; i++) {
            const Instruction *instruction = &kernel->instructions[i];
            if (!touches_instruction(parameter, &catalogue->study->baseline, instruction))
                continue;
            int value = instruction_value(parameter, instruction);
            *differ |= most >= 0 && value != most;
            most = MAX(most, value);
        }
    }
    return most;
}

/* False if it matches no instruction. */
static bool describe_tunable(const Catalogue *catalogue, const Parameter *parameter,
                             Tunable *tunable)
{
    const ParameterRow *row = parameter_row(parameter);
    const Study *study = catalogue->study;
    *tunable = (Tunable){*parameter, .value = NAN, .lowest = row->minimum, .highest = row->maximum};
    if (row->subject != OF_INSTRUCTIONS) {
        tunable->start = parameter_value(parameter, &study->baseline, NULL, 0);
        if (parameter->kind == PARAMETER_BUFFER)
            tunable->lowest = MIN(tunable->start, 2); /* 0 and 1 are other kinds of buffer */
        return true;
    }
    int most = greatest_value(catalogue, parameter, &tunable->start_differs);
    if (most < 0)
        return false;
    tunable->start = parameter->kind == PARAMETER_EXTRA_LATENCY ? 0 : most;
    const Setting *set = find_setting(study->settings, study->setting_count, parameter);
    if (set && !isnan(set->value))
        tunable->start = set->value;
    if (parameter->kind == PARAMETER_EXTRA_LATENCY) {
        tunable->lowest = tunable->start - most;
        tunable->start_differs = false;
    }
    if (only_shortens(parameter))
        tunable->highest = tunable->start;
    return true;
}

/* Cores differ widely in their penalties, and some have one decoder for complex instructions or
 * take one branch a cycle. */
static void bound_mechanism(Tunable *tunable)
{
    enum { PENALTY_SLACK = 6, NARROWEST_FETCH = 8 };
    ParameterKind kind = tunable->parameter.kind;
    if (kind == MECHANISM_KIND(length_prefix_penalty) ||
        kind == MECHANISM_KIND(microcode_penalty)) {
        tunable->plausible_low = 0;
        tunable->plausible_high = fmax(tunable->plausible_high, tunable->start + PENALTY_SLACK);
    } else if (isinf(tunable->start) && kind != MECHANISM_KIND(uop_cache_size)) {
        tunable->plausible_low = kind == MECHANISM_KIND(fetch_bytes) ? NARROWEST_FETCH : 1;
    }
}

/* A vendor's model is seldom wrong by more than a factor of two, or by two cycles or micro-ops.
 * Long latencies are often placeholders, and so may fall further. */
static void bound_plausibly(Tunable *tunable)
{
    enum { SLACK = 2, LONG_LATENCY = 16, NARROWEST_LIMIT = 4, SMALLEST_QUEUE = 16 };
    double start = tunable->start;
    tunable->plausible_low = floor(start / 2);
    tunable->plausible_high = fmax(2 * start, start + SLACK);
    switch (tunable->parameter.kind) {
    case PARAMETER_EXTRA_LATENCY:
        tunable->plausible_low = start - SLACK;
        tunable->plausible_high = start + 2 * SLACK;
        break;
    case PARAMETER_LATENCY:
    case PARAMETER_CALL_LATENCY:
    case PARAMETER_BUSY:
    case PARAMETER_UOPS:
        tunable->plausible_low = floor(fmin(start, LONG_LATENCY) / 2);
        break;
    case PARAMETER_RETIRE_WIDTH:
    case PARAMETER_DECODER_THROUGHPUT:
    case PARAMETER_ISSUE_WIDTH:
        if (isinf(start))
            tunable->plausible_low = NARROWEST_LIMIT;
        break;
    default:
        if (isinf(start))
            tunable->plausible_low = SMALLEST_QUEUE;
    }
    if (is_mechanism(&tunable->parameter))
        bound_mechanism(tunable);
}

/* Returns NULL if the parameter matches no instruction. */
static Tunable *add_tunable(Catalogue *catalogue, const Parameter *parameter)
{
    GArray *tunables = catalogue->tunables;
    for (guint i = 0; i < tunables->len; i++)
        if (parameter_equal(&g_array_index(tunables, Tunable, i).parameter, parameter))
            return &g_array_index(tunables, Tunable, i);
    Tunable tunable;
    if (!describe_tunable(catalogue, parameter, &tunable))
        return NULL;
    bound_plausibly(&tunable);
    g_array_append_val(tunables, tunable);
    return &g_array_index(tunables, Tunable, tunables->len - 1);
}

static const char *inert_reason(const Parameter *parameter, const Machine *baseline)
{
    Machine queued = *baseline;
    queued.sizes[SIZE_UOP_QUEUE] = ROOMY_UOP_QUEUE;
    return parameter_inert_reason(parameter, &queued);
}

/* A mechanism's figure is fitted if the mechanism is on. Which ones are is not for a fit to say. */
static bool is_usual_mechanism(const Parameter *parameter, double value, const Mechanisms *on)
{
    ParameterKind kind = parameter->kind;
    if (is_forwarding_latency(kind))
        return on->memory_dependences;
    if (kind == MECHANISM_KIND(length_prefix_penalty))
        return value > 0 || on->predecode_width != UNLIMITED;
    if (kind == MECHANISM_KIND(microcode_penalty))
        return on->decoder_uops != UNLIMITED;
    return is_size(parameter) && value > 0 && isfinite(value);
}

/* Structures that the model does not have are not invented, the decoders' limit apart. */
static bool is_usual(const Parameter *parameter, const Machine *baseline)
{
    double value = parameter_value(parameter, baseline, NULL, 0);
    if (is_mechanism(parameter))
        return is_usual_mechanism(parameter, value, &baseline->mechanisms);
    switch (parameter->kind) {
    case PARAMETER_BUFFER:
    case PARAMETER_UOP_QUEUE:
    case PARAMETER_PRF:
    case PARAMETER_REGISTER_FILE_SIZE:
        return isfinite(value) && value > 1;
    default:
        return true;
    }
}

static void list_machine_names(Catalogue *catalogue)
{
    const Machine *baseline = &catalogue->study->baseline;
    g_autoptr(GArray) parameters = parameter_list(baseline);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = &g_array_index(parameters, Parameter, i);
        if (!inert_reason(parameter, baseline) && !needs_addresses(parameter))
            g_ptr_array_add(is_usual(parameter, baseline) ? catalogue->usual : catalogue->others,
                            g_strdup(parameter->name));
    }
}

/* An opcode's figures are set outright. A class keeps its members' different latencies. */
static bool is_usual_for(ParameterKind kind, Match match)
{
    if (match == MATCH_OPCODE)
        return kind != PARAMETER_EXTRA_LATENCY;
    if (kind == PARAMETER_EXTRA_LATENCY || kind == PARAMETER_UOPS)
        return true;
    return kind == PARAMETER_BUSY && match == MATCH_RESOURCE;
}

static void list_names_of(Catalogue *catalogue, Match match, const char *name)
{
    static const char *const prefixes[MATCH_KINDS] = {".opcode.", ".mnemonic.", ".resource.",
                                                      ".load"};
    for (int kind = 0; kind < PARAMETER_KINDS; kind++)
        if (PARAMETER_TABLE[kind].subject == OF_INSTRUCTIONS)
            g_ptr_array_add(is_usual_for(kind, match) ? catalogue->usual : catalogue->others,
                            g_strconcat(PARAMETER_TABLE[kind].name, prefixes[match], name, NULL));
}

static void list_instruction_names(Catalogue *catalogue)
{
    g_autoptr(GHashTable) opcodes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) mnemonics = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint k = 0; k < catalogue->kernels->len; k++) {
        const Kernel *kernel = catalogue->kernels->pdata[k];
        for (int i = 0; i < kernel->count; i++) {
            const Instruction *instruction = &kernel->instructions[i];
            if (g_hash_table_add(opcodes, (void *)instruction->opcode))
                list_names_of(catalogue, MATCH_OPCODE, instruction->opcode);
            if (g_hash_table_add(mnemonics, instruction->mnemonic))
                list_names_of(catalogue, MATCH_MNEMONIC, instruction->mnemonic);
        }
    }
    list_names_of(catalogue, MATCH_LOAD, "");
    const Machine *baseline = &catalogue->study->baseline;
    for (int r = 0; r < baseline->resource_count; r++)
        list_names_of(catalogue, MATCH_RESOURCE, baseline->resources[r].name);
}

/* Returns how many names match. */
static int add_matching(Catalogue *catalogue, const GPtrArray *names, const char *pattern)
{
    const Study *study = catalogue->study;
    g_autofree char *lower_pattern = g_ascii_strdown(pattern, -1);
    int count = 0;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = g_ascii_strdown(names->pdata[i], -1);
        Parameter parameter;
        if (!g_pattern_match_simple(lower_pattern, name) ||
            !parameter_find(&study->baseline, names->pdata[i], &parameter, NULL))
            continue;
        count++;
        if (!config_entry(study->config, "machine", name))
            add_tunable(catalogue, &parameter);
    }
    return count;
}

/* "latency" stands for "latency.*". */
static char *pattern_of(const char *item)
{
    for (int kind = 0; kind < PARAMETER_KINDS; kind++)
        if (PARAMETER_TABLE[kind].placeholder &&
            g_ascii_strcasecmp(item, PARAMETER_TABLE[kind].name) == 0)
            return g_strconcat(item, ".*", NULL);
    if (g_ascii_strcasecmp(item, "all") == 0)
        return g_strdup("*");
    return strpbrk(item, "*?") ? g_strdup(item) : NULL;
}

static bool add_item(Catalogue *catalogue, const Entry *entry, const char *item,
                     GPtrArray *warnings, GError **error)
{
    const Machine *baseline = &catalogue->study->baseline;
    g_autofree char *pattern = pattern_of(item);
    if (pattern)
        return add_matching(catalogue, catalogue->usual, pattern) > 0 ||
               add_matching(catalogue, catalogue->others, pattern) > 0 ||
               fail_at(error, entry, "'%s' matches no parameter; see 'mca-sweep params'", item);
    Parameter parameter;
    if (!parameter_find(baseline, item, &parameter, error))
        return blame(error, entry);
    if (parameter.kind == PARAMETER_RUNS)
        return fail_at(error, entry, "fit does not choose ports; set %s in [machine]",
                       parameter.name);
    if (needs_addresses(&parameter))
        return fail_at(error, entry,
                       "fit leaves caches and branches alone; set %s in [machine], or measure it "
                       "with 'mca-sweep calibrate'",
                       parameter.name);
    const char *reason = inert_reason(&parameter, baseline);
    if (reason)
        return fail_at(error, entry, "%s cannot act on %s: %s", item, baseline->cpu, reason);
    Tunable *tunable = add_tunable(catalogue, &parameter);
    if (tunable)
        tunable->is_named = true;
    else
        g_ptr_array_add(warnings, g_strdup_printf("%s: %s matches no instruction that is fitted",
                                                  entry->origin, parameter.name));
    return true;
}

static void tunable_clear(void *tunable)
{
    g_clear_pointer(&((Tunable *)tunable)->siblings, g_array_unref);
}

GArray *choose_tunables(const Study *study, const Kernel *const *kernels, int kernel_count,
                        GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) lowered = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < kernel_count; i++)
        g_ptr_array_add(lowered, changed_kernel(kernels[i], &study->baseline, study->settings,
                                                study->setting_count));
    g_autoptr(GPtrArray) usual = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) tunables = g_array_new(FALSE, FALSE, sizeof(Tunable));
    g_array_set_clear_func(tunables, tunable_clear);
    Catalogue catalogue = {study, lowered, usual, others, tunables};
    list_machine_names(&catalogue);
    list_instruction_names(&catalogue);

    const Entry *entry = config_entry(study->config, "fit", "parameters");
    if (!entry)
        add_matching(&catalogue, usual, "*");
    g_auto(GStrv) items = entry_items(entry);
    for (char **item = items; *item; item++)
        if (!add_item(&catalogue, entry, *item, warnings, error))
            return NULL;
    add_families(tunables, lowered);
    return g_steal_pointer(&tunables);
}

int count_changes(const GArray *tunables)
{
    int count = 0;
    for (guint i = 0; i < tunables->len; i++)
        count += !isnan(g_array_index(tunables, Tunable, i).value);
    return count;
}
