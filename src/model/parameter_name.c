/* From names to parameters. */
#include "model/parameter.h"

#include <math.h>
#include <string.h>

#include "model/mechanisms.h"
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
    if (row->subject == OF_MACHINE)
        g_strlcpy(parameter.name, row->name, sizeof parameter.name);
    else
        g_snprintf(parameter.name, sizeof parameter.name, "%s.%s", row->name,
                   subject_name(machine, row->subject, index));
    return parameter;
}

bool parameter_equal(const Parameter *a, const Parameter *b)
{
    return a->kind == b->kind && a->index == b->index && g_ascii_strcasecmp(a->name, b->name) == 0;
}

static void list_kind(GArray *list, const Machine *machine, ParameterKind kind)
{
    Subject subject = PARAMETER_TABLE[kind].subject;
    int end = subject == OF_MACHINE ? 1
              : subject == OF_FILE  ? machine->file_count
                                    : machine->resource_count;
    for (int index = subject == OF_FILE ? 1 : 0; index < end; index++) {
        if (subject == OF_UNIT && machine->resources[index].members)
            continue;
        Parameter parameter = parameter_of(machine, kind, index);
        g_array_append_val(list, parameter);
    }
}

static GArray *list_kinds(const Machine *machine, ParameterKind end)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Parameter));
    for (ParameterKind kind = 0; kind < end; kind++)
        if (PARAMETER_TABLE[kind].subject != OF_INSTRUCTIONS)
            list_kind(list, machine, kind);
    return list;
}

GArray *parameter_list_all(const Machine *machine)
{
    return list_kinds(machine, PARAMETER_KINDS);
}

GArray *parameter_list(const Machine *machine)
{
    return list_kinds(machine, has_mechanisms(machine) ? PARAMETER_KINDS : PARAMETER_MECHANISM);
}

static bool is_finite_size(const Parameter *parameter, const Machine *machine)
{
    if (!is_size(parameter))
        return false;
    double value = parameter_value(parameter, machine, NULL, 0);
    return value > 0 && isfinite(value);
}

GArray *parameter_expand(const Machine *baseline, const char *pattern)
{
    g_autofree char *folded = g_ascii_strdown(pattern, -1);
    g_autoptr(GArray) list = parameter_list(baseline);
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(Parameter));
    for (guint i = 0; i < list->len; i++) {
        const Parameter *parameter = &g_array_index(list, Parameter, i);
        g_autofree char *name = g_ascii_strdown(parameter->name, -1);
        bool wanted = strcmp(folded, "all") == 0 ? is_finite_size(parameter, baseline)
                                                 : g_pattern_match_simple(folded, name);
        bool is_idle = parameter->kind >= MECHANISM_KIND(caches) && !meets_memory(baseline);
        if (wanted && !is_idle && !parameter_inert_reason(parameter, baseline))
            g_array_append_val(matches, *parameter);
    }
    return matches;
}

/* What follows "WORD." at the start of the text, or NULL. */
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    bool starts = g_ascii_strncasecmp(text, word, length) == 0 && text[length] == '.';
    return starts ? text + length + 1 : NULL;
}

static int find_resource(const Machine *machine, const char *name)
{
    for (int i = 0; i < machine->resource_count; i++)
        if (g_ascii_strcasecmp(machine->resources[i].name, name) == 0)
            return i;
    return NO_RESOURCE;
}

static bool fail_on_resource(const Machine *machine, const char *name, bool groups_too,
                             GError **error)
{
    const char *names[MAX_RESOURCES];
    size_t count = 0;
    for (int i = 0; i < machine->resource_count; i++)
        if (groups_too || !machine->resources[i].members)
            names[count++] = machine->resources[i].name;
    g_autofree char *shown = excerpt_text(name);
    g_autofree char *advice = spelling_advice(name, names, count, NULL);
    return fail(error, ERROR_USAGE, "%s has no resource '%s'; %s", machine->cpu, shown, advice);
}

static bool fail_on_group(const Machine *machine, int group, GError **error)
{
    g_autoptr(GString) members = g_string_new(NULL);
    for (int i = 0; i < machine->resource_count; i++)
        if (machine->resources[group].members >> i & 1)
            g_string_append_printf(members, "%sunits.%s", members->len ? ", " : "",
                                   machine->resources[i].name);
    return fail(error, ERROR_USAGE, "%s is a group and has no units of its own; set any of %s",
                machine->resources[group].name, members->str);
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
    const char *names[MAX_REGISTER_FILES];
    for (int i = 1; i < machine->file_count; i++) {
        names[i - 1] = machine->files[i].name;
        if (g_ascii_strcasecmp(names[i - 1], name) == 0) {
            *parameter = parameter_of(machine, kind, i);
            return true;
        }
    }
    g_autofree char *shown = excerpt_text(name);
    g_autofree char *advice =
        machine->file_count > 1
            ? spelling_advice(name, names, machine->file_count - 1, NULL)
            : g_strdup("its model has no register files, so use register_file_size");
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

static bool fail_on_match(const ParameterRow *row, const char *text, GError **error)
{
    g_autofree char *shown = excerpt_text(text);
    return fail(error, ERROR_USAGE,
                "'%s' does not name instructions; write %s.opcode.NAME, %s.mnemonic.NAME, "
                "%s.resource.NAME or %s.load",
                shown, row->name, row->name, row->name, row->name);
}

static bool find_of_instructions(const Machine *machine, ParameterKind kind, const char *text,
                                 Parameter *parameter, GError **error)
{
    const ParameterRow *row = &PARAMETER_TABLE[kind];
    Parameter found = {.kind = kind};
    const char *name = NULL;
    while (found.match < MATCH_LOAD && !(name = after_word(text, MATCH_NAMES[found.match])))
        found.match++;
    if (name ? !is_instruction_name(name) : g_ascii_strcasecmp(text, MATCH_NAMES[MATCH_LOAD]) != 0)
        return fail_on_match(row, text, error);
    if (found.match == MATCH_RESOURCE) {
        found.index = find_resource(machine, name);
        if (found.index == NO_RESOURCE)
            return fail_on_resource(machine, name, true, error);
        name = machine->resources[found.index].name;
    }
    g_snprintf(found.name, sizeof found.name, "%s.%s%s%s", row->name, MATCH_NAMES[found.match],
               name ? "." : "", name ? name : "");
    *parameter = found;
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
        const char *rest = after_word(name, row->name);
        if (!rest || row->subject == OF_MACHINE)
            continue;
        if (row->subject == OF_FILE)
            return find_of_file(machine, kind, rest, parameter, error);
        if (row->subject == OF_INSTRUCTIONS)
            return find_of_instructions(machine, kind, rest, parameter, error);
        return find_of_resource(machine, kind, rest, parameter, error);
    }
    return fail_on_name(machine, name, error);
}
