/* From names to parameters. */
#include "model/parameter.h"

#include <math.h>
#include <string.h>

#include "model/mechanisms.h"
#include "model/port_counts.h"
#include "model/prerequisites.h"
#include "support/text.h"

static const char *const MATCH_NAMES[MATCH_KINDS] = {"opcode", "mnemonic", "resource", "load"};

static const char *subject_name(const Machine *machine, Subject subject, int index)
{
    return subject == OF_FILE ? machine->files[index].name : machine->resources[index].name;
}

Parameter parameter_of(const Machine *machine, ParameterKind kind, int index)
{
    const ParameterRow *row = &PARAMETER_TABLE[kind];
    Parameter parameter = {.kind = kind, .index = index};
    if (is_bank_file(&parameter)) {
        Bank bank = kind == PARAMETER_PRF_INT ? BANK_INT : BANK_FP;
        parameter.index = machine->bank_files[bank] ? machine->bank_files[bank] : (int)bank;
    }
    if (row->subject == OF_MACHINE)
        g_strlcpy(parameter.name, row->name, sizeof parameter.name);
    else
        g_snprintf(parameter.name, sizeof parameter.name, "%s.%s", row->name,
                   subject_name(machine, row->subject, index));
    return parameter;
}

bool parameter_equal(const Parameter *a, const Parameter *b)
{
    if (is_bank_file(a) || is_bank_file(b))
        return parameter_size_index(a) == parameter_size_index(b);
    return a->kind == b->kind && a->index == b->index && g_ascii_strcasecmp(a->name, b->name) == 0;
}

static bool has_subject(const Machine *machine, Subject subject, int index)
{
    if (subject == OF_MACHINE)
        return index == 0;
    if (subject == OF_FILE)
        return index > 0 && index < machine->file_count && !machine->has_added_files;
    return (subject == OF_RESOURCE || (subject == OF_UNIT && !machine->resources[index].members)) &&
           is_named_resource(machine, index);
}

GArray *parameter_list_all(const Machine *machine)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Parameter));
    for (ParameterKind kind = 0; kind < PARAMETER_KINDS; kind++) {
        for (int index = 0; index < MAX_RESOURCES; index++) {
            if (!has_subject(machine, PARAMETER_TABLE[kind].subject, index))
                continue;
            Parameter parameter = parameter_of(machine, kind, index);
            g_array_append_val(list, parameter);
        }
    }
    return list;
}

/* Whether it is one of the sizes that have the same name on every CPU, although models lack them.
 */
static bool is_portable(const Parameter *parameter)
{
    return parameter->kind >= PARAMETER_SCHEDULER_SIZE && parameter->kind <= PARAMETER_STORE_PORTS;
}

static bool describes(const Parameter *parameter, const Machine *machine)
{
    if (is_mechanism(parameter))
        return has_mechanisms(machine);
    if (is_port_count(parameter) || (is_bank_file(parameter) && !machine->has_added_files))
        return false;
    return !is_portable(parameter) || isfinite(parameter_value(parameter, machine, NULL, 0));
}

GArray *parameter_list(const Machine *machine)
{
    GArray *list = parameter_list_all(machine);
    for (guint i = list->len; i-- > 0;)
        if (!describes(&g_array_index(list, Parameter, i), machine))
            g_array_remove_index(list, i);
    return list;
}

static bool is_finite_size(const Parameter *parameter, const Machine *machine)
{
    if (!is_size(parameter))
        return false;
    double value = parameter_value(parameter, machine, NULL, 0);
    return value > 0 && isfinite(value);
}

static void add_matches(GArray *matches, const Machine *baseline, const char *pattern,
                        bool portable)
{
    g_autofree char *folded = g_ascii_strdown(pattern, -1);
    g_autoptr(GArray) list = portable ? parameter_list_all(baseline) : parameter_list(baseline);
    for (guint i = 0; i < list->len; i++) {
        const Parameter *parameter = &g_array_index(list, Parameter, i);
        g_autofree char *name = g_ascii_strdown(parameter->name, -1);
        bool wanted = strcmp(folded, "all") == 0 ? is_finite_size(parameter, baseline) &&
                                                       !lack_of_misses(parameter, baseline, NULL)
                                                 : g_pattern_match_simple(folded, name);
        bool is_idle = is_mechanism(parameter) && parameter->kind >= MECHANISM_KIND(caches) &&
                       !meets_memory(baseline);
        if (wanted && !is_idle && (!portable || is_portable(parameter)) &&
            !parameter_inert_reason(parameter, baseline))
            g_array_append_val(matches, *parameter);
    }
}

/* What follows "WORD." at the start of the text, or NULL. */
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    bool starts = g_ascii_strncasecmp(text, word, length) == 0 && text[length] == '.';
    return starts ? text + length + 1 : NULL;
}

/* In runs.PORT.X, it is the port that a pattern stands for. */
static void add_matching_rules(GArray *matches, const Machine *baseline, const char *text)
{
    const size_t length = strcspn(text, ".");
    g_autofree char *pattern = g_ascii_strdown(text, (gssize)length);
    for (int port = 0; port < baseline->resource_count; port++) {
        const char *port_name = baseline->resources[port].name;
        g_autofree char *folded = g_ascii_strdown(port_name, -1);
        g_autofree char *name = g_strconcat("runs.", port_name, text + length, NULL);
        Parameter parameter;
        if (g_pattern_match_simple(pattern, folded) &&
            parameter_find(baseline, name, &parameter, NULL))
            g_array_append_val(matches, parameter);
    }
}

GArray *parameter_expand(const Machine *baseline, const char *pattern)
{
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(Parameter));
    add_matches(matches, baseline, pattern, false);
    if (after_word(pattern, "runs"))
        add_matching_rules(matches, baseline, after_word(pattern, "runs"));
    if (matches->len == 0)
        add_matches(matches, baseline, pattern, true);
    return matches;
}

static int find_resource(const Machine *machine, const char *name)
{
    for (int i = 0; i < machine->resource_count; i++)
        if (is_named_resource(machine, i) &&
            g_ascii_strcasecmp(machine->resources[i].name, name) == 0)
            return i;
    return NO_RESOURCE;
}

static bool fail_on_resource(const Machine *machine, const char *name, bool groups_too,
                             GError **error)
{
    const char *names[MAX_RESOURCES];
    size_t count = 0;
    for (int i = 0; i < machine->resource_count; i++)
        if (has_subject(machine, groups_too ? OF_RESOURCE : OF_UNIT, i))
            names[count++] = machine->resources[i].name;
    g_autofree char *shown = excerpt_text(name);
    g_autofree char *advice = spelling_advice(name, names, count, NULL);
    return fail(error, ERROR_USAGE, "%s has no resource '%s'; %s", machine->cpu, shown, advice);
}

static char *list_members(const Machine *machine, int group, const char *prefix)
{
    GString *members = g_string_new(NULL);
    for (int i = 0; i < machine->resource_count; i++)
        if (machine->resources[group].members >> i & 1)
            g_string_append_printf(members, "%s%s%s", members->len ? ", " : "", prefix,
                                   machine->resources[i].name);
    return g_string_free(members, FALSE);
}

static bool fail_on_group(const Machine *machine, int group, GError **error)
{
    g_autofree char *members = list_members(machine, group, "units.");
    return fail(error, ERROR_USAGE, "%s is a group and has no units of its own; set any of %s",
                machine->resources[group].name, members);
}

static bool find_of_resource(const Machine *machine, ParameterKind kind, const char *name,
                             Parameter *parameter, GError **error)
{
    bool groups_too = PARAMETER_TABLE[kind].subject == OF_RESOURCE;
    int index = find_resource(machine, name);
    if (index == NO_RESOURCE)
        return fail_on_resource(machine, name, groups_too, error);
    if (!groups_too && machine->resources[index].members)
        return fail_on_group(machine, index, error);
    *parameter = parameter_of(machine, kind, index);
    return true;
}

static bool find_of_file(const Machine *machine, ParameterKind kind, const char *name,
                         Parameter *parameter, GError **error)
{
    const char *names[MAX_REGISTER_FILES + BANKS] = {"int", "fp"};
    size_t count = BANKS - 1;
    for (int i = 1; has_subject(machine, OF_FILE, i); i++) {
        names[count++] = machine->files[i].name;
        if (g_ascii_strcasecmp(machine->files[i].name, name) == 0) {
            *parameter = parameter_of(machine, kind, i);
            return true;
        }
    }
    g_autofree char *shown = excerpt_text(name);
    g_autofree char *advice =
        has_subject(machine, OF_FILE, 1)
            ? spelling_advice(name, names, count, NULL)
            : g_strdup(
                  "its model has no register files, so use register_file_size, prf.int or prf.fp");
    return fail(error, ERROR_USAGE, "%s has no register file '%s'; %s", machine->cpu, shown,
                advice);
}

/* A name becomes a variable of the results file and a column, so it is kept plain. */
static bool is_instruction_name(const char *name)
{
    enum { ROOM_FOR_PREFIX = 32 };
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.+-");
    return length > 0 && length < PARAMETER_NAME_SIZE - ROOM_FOR_PREFIX && !name[length];
}

static bool fail_on_match(const char *prefix, const char *text, GError **error)
{
    g_autofree char *shown = excerpt_text(text);
    return fail(error, ERROR_USAGE,
                "'%s' does not name instructions; write %s.opcode.NAME, %s.mnemonic.NAME, "
                "%s.resource.NAME or %s.load",
                shown, prefix, prefix, prefix, prefix);
}

/* `prefix` is all of the name before X. */
static bool find_of_instructions(const Machine *machine, ParameterKind kind, const char *prefix,
                                 const char *text, Parameter *parameter, GError **error)
{
    Parameter found = {.kind = kind};
    const char *name = NULL;
    while (found.match < MATCH_LOAD && !(name = after_word(text, MATCH_NAMES[found.match])))
        found.match++;
    if (name ? !is_instruction_name(name) : g_ascii_strcasecmp(text, MATCH_NAMES[MATCH_LOAD]) != 0)
        return fail_on_match(prefix, text, error);
    if (found.match == MATCH_RESOURCE) {
        found.index = find_resource(machine, name);
        if (found.index == NO_RESOURCE)
            return fail_on_resource(machine, name, true, error);
        name = machine->resources[found.index].name;
    }
    if (g_snprintf(found.name, sizeof found.name, "%s.%s%s%s", prefix, MATCH_NAMES[found.match],
                   name ? "." : "", name ? name : "") >= PARAMETER_NAME_SIZE)
        return fail_on_match(prefix, text, error);
    *parameter = found;
    return true;
}

static bool find_port_rule(const Machine *machine, const char *text, Parameter *parameter,
                           GError **error)
{
    g_autofree char *name = g_strndup(text, strcspn(text, "."));
    const char *rest = text + strlen(name);
    int port = find_resource(machine, name);
    if (port == NO_RESOURCE) {
        g_autoptr(GError) unknown = NULL;
        fail_on_resource(machine, name, false, &unknown);
        return fail(error, ERROR_USAGE,
                    "%s (runs.PORT.X takes a port of the model, or one of new_ports)",
                    unknown->message);
    }
    if (machine->resources[port].members) {
        g_autofree char *members = list_members(machine, port, "");
        return fail(error, ERROR_USAGE,
                    "%s is a group, and runs.PORT.X takes one port; name any of %s",
                    machine->resources[port].name, members);
    }
    g_autofree char *prefix = g_strconcat("runs.", machine->resources[port].name, NULL);
    if (!find_of_instructions(machine, PARAMETER_RUNS, prefix, rest + (*rest == '.'), parameter,
                              error))
        return false;
    parameter->port = port;
    return true;
}

bool parameter_of_new_port(const Machine *machine, const char *name, Parameter *parameter,
                           GError **error)
{
    enum { LONGEST = 24 };
    g_autofree char *shown = excerpt_text(name);
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    if (length == 0 || length > LONGEST || name[length])
        return fail(error, ERROR_USAGE,
                    "'%s' cannot name a port; use up to %d letters, digits and underscores", shown,
                    LONGEST);
    int index = find_resource(machine, name);
    if (is_added_port_name(name))
        return fail(error, ERROR_USAGE,
                    "%s is the name of ports that alu_ports and its like add; choose another",
                    name);
    if (index != NO_RESOURCE && !is_new_port(machine, index))
        return fail(error, ERROR_USAGE,
                    "%s has a resource %s already; choose another name for a new port",
                    machine->cpu, machine->resources[index].name);
    if (index == NO_RESOURCE && !has_room_for_new_port(machine))
        return fail(error, ERROR_USAGE,
                    "the model of %s has room for %d new ports, and %s is one more; give one of "
                    "them more units with units.PORT",
                    machine->cpu, machine->new_port_count, name);
    *parameter = (Parameter){.kind = PARAMETER_NEW_PORT,
                             .index = index == NO_RESOURCE ? machine->resource_count : index};
    g_snprintf(parameter->name, sizeof parameter->name, "new_ports.%s",
               index == NO_RESOURCE ? name : machine->resources[index].name);
    return true;
}

static bool fail_on_name(const Machine *machine, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) list = parameter_list_all(machine);
    for (guint i = 0; i < list->len; i++)
        g_ptr_array_add(names, g_strdup(g_array_index(list, Parameter, i).name));
    const char *dot = strchr(name, '.');
    g_autofree char *rest = excerpt_text(dot ? dot : ".load");
    for (ParameterKind kind = 0; kind < PARAMETER_KINDS; kind++)
        if (PARAMETER_TABLE[kind].subject == OF_INSTRUCTIONS)
            g_ptr_array_add(names, g_strconcat(PARAMETER_TABLE[kind].name, rest, NULL));

    g_autofree char *shown = excerpt_text(name);
    g_autofree char *otherwise =
        g_strdup_printf("'mca-sweep params --cpu %s' lists them", machine->cpu);
    g_autofree char *advice =
        spelling_advice(name, (const char *const *)names->pdata, names->len, otherwise);
    return fail(error, ERROR_USAGE, "unknown parameter '%s'; %s", shown, advice);
}

bool parameter_find(const Machine *machine, const char *name, Parameter *parameter, GError **error)
{
    for (ParameterKind kind = 0; kind < PARAMETER_KINDS; kind++) {
        const ParameterRow *row = &PARAMETER_TABLE[kind];
        if (row->subject == OF_MACHINE && g_ascii_strcasecmp(name, row->name) == 0) {
            *parameter = parameter_of(machine, kind, 0);
            return true;
        }
        if (row->subject == OF_NEW_PORT &&
            (g_ascii_strcasecmp(name, row->name) == 0 || after_word(name, row->name)))
            return fail(
                error, ERROR_USAGE,
                "new_ports only names ports, as in new_ports = Extra under [machine]; to vary "
                "one, vary its work, as in runs.Extra.load = no, yes");
    }
    for (ParameterKind kind = 0; kind < PARAMETER_KINDS; kind++) {
        const ParameterRow *row = &PARAMETER_TABLE[kind];
        const char *rest = after_word(name, row->name);
        if (!rest || row->subject == OF_MACHINE)
            continue;
        if (row->subject == OF_FILE)
            return find_of_file(machine, kind, rest, parameter, error);
        if (kind == PARAMETER_RUNS)
            return find_port_rule(machine, rest, parameter, error);
        if (row->subject == OF_INSTRUCTIONS)
            return find_of_instructions(machine, kind, row->name, rest, parameter, error);
        return find_of_resource(machine, kind, rest, parameter, error);
    }
    return fail_on_name(machine, name, error);
}
