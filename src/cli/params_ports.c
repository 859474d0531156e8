#include "cli/params_ports.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/ports.h"
#include "model/storage.h"
#include "report/columns.h"
#include "report/json_stream.h"

static bool has_units(const Machine *machine, int resource)
{
    return !machine->resources[resource].members && machine->resources[resource].units > 0;
}

static void print_marks(const PortTable *table, int resource, int name_width)
{
    const Resource *port = &table->machine.resources[resource];
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%-*s  %5d", name_width, port->name, port->units);
    for (WorkKind work = 0; work < WORK_KINDS; work++) {
        const char *mark = !(table->takes[work] & resource_bit(resource)) ? "."
                           : table->behind_ports & resource_bit(resource) ? "u"
                                                                          : "x";
        if (table->examples[work])
            g_string_append_printf(line, " %*s", (int)strlen(WORK_NAMES[work]), mark);
    }
    puts(line->str);
}

void print_port_table(const PortTable *table)
{
    const Machine *machine = &table->machine;
    g_autoptr(GString) headings = g_string_new(NULL);
    g_autoptr(GString) examples = g_string_new(NULL);
    for (WorkKind work = 0; work < WORK_KINDS; work++) {
        if (!table->examples[work])
            continue;
        g_string_append_printf(headings, " %s", WORK_NAMES[work]);
        g_string_append_printf(examples, "%s%s", examples->len ? ", " : "", table->examples[work]);
    }
    if (!headings->len)
        return;
    int width = strlen("Port");
    for (int r = 0; r < machine->resource_count; r++)
        if (has_units(machine, r))
            width = MAX(width, (int)strlen(machine->resources[r].name));
    printf("\n%-*s  Units%s\n", width, "Port", headings->str);
    for (int r = 0; r < machine->resource_count; r++)
        if (has_units(machine, r))
            print_marks(table, r, width);
    puts("\nx: the work may issue to this port. u: it also takes this unit, behind its port.");
    print_wrapped(screen_of(stdout), WORK_KINDS, "The columns are those of %s.", examples->str);
}

static json_t *size_json(int32_t size)
{
    return number_json(size == UNLIMITED ? INFINITY : (double)size);
}

static json_t *port_json(const PortTable *table, int resource)
{
    json_t *kinds = json_array();
    for (WorkKind work = 0; work < WORK_KINDS; work++)
        if (table->takes[work] & resource_bit(resource))
            json_array_append_new(kinds, json_string(WORK_NAMES[work]));
    const Resource *port = &table->machine.resources[resource];
    return json_pack("{ss si sb so}", "name", port->name, "units", port->units, "is_behind_port",
                     (table->behind_ports & resource_bit(resource)) != 0, "work", kinds);
}

/* Work keeps its scheduler, so that also feeds the ports that a count has added to its own. */
static json_t *scheduler_json(const Machine *machine, int resource)
{
    ResourceMask fed = ports_of(machine, resource);
    for (const PortSet *set = machine->port_sets; set < machine->port_sets + PORT_SETS; set++)
        if (set->extra && set->ports & ports_of(machine, resource))
            fed |= resource_bit(set->extra);
    json_t *ports = json_array();
    FOR_EACH_RESOURCE (port, fed)
        json_array_append_new(ports, json_string(machine->resources[port].name));
    return json_pack("{ss so so}", "name", machine->resources[resource].name, "size",
                     size_json(machine->sizes[SIZE_BUFFER + resource]), "ports", ports);
}

void add_structure_json(json_t *object, const PortTable *table)
{
    const Machine *machine = &table->machine;
    json_t *ports = json_array();
    json_t *schedulers = json_array();
    json_t *files = json_array();
    for (int r = 0; r < machine->resource_count; r++) {
        const int32_t size = machine->sizes[SIZE_BUFFER + r];
        if (has_units(machine, r))
            json_array_append_new(ports, port_json(table, r));
        if (!machine->in_order && size > 0 && size != UNLIMITED && is_scheduler_buffer(machine, r))
            json_array_append_new(schedulers, scheduler_json(machine, r));
    }
    for (int file = 1; !machine->in_order && file < machine->file_count; file++)
        json_array_append_new(files,
                              json_pack("{ss so}", "name", machine->files[file].name, "size",
                                        size_json(machine->sizes[SIZE_REGISTER_FILE + file])));
    json_object_set_new(object, "ports", ports);
    json_object_set_new(object, "schedulers", schedulers);
    json_object_set_new(object, "register_files", files);
}
