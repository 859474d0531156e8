#include "model/port_map.h"

#include "model/port_choice.h"
#include "model/port_counts.h"
#include "model/port_rules.h"
#include "model/ports.h"

typedef struct {
    Machine *machine;
    Machine unedited;      /* choices are made on this, so that their order does not matter */
    ResourceMask in_use;   /* the resources whose places may not be given to others */
    ResourceMask replaced; /* the groups whose places were */
} Editor;

/* A load and a store may part, and each set may add its limit. */
int room_for_uses(const Instruction *stock)
{
    return stock->use_count ? 2 * stock->use_count + 2 : 0;
}

int room_for_model_uses(const Instruction *stock)
{
    return stock->model_use_count + room_for_uses(stock);
}

/* When the table is full, a group that no instruction issues to gives up its place. */
static int make_resource(Editor *editor, const char *name, int units, ResourceMask members)
{
    Machine *machine = editor->machine;
    skip_places_of_added_ports(machine);
    int place = machine->resource_count;
    if (place < MAX_RESOURCES) {
        machine->resource_count++;
        machine->made_count++;
    } else {
        while (--place >= 0 &&
               (!machine->resources[place].members || editor->in_use & resource_bit(place)))
            ;
    }
    if (place < 0)
        return NO_RESOURCE;
    editor->replaced |= resource_bit(place);
    machine->resources[place] =
        (Resource){.name = name, .units = units, .members = members, .super = NO_RESOURCE};
    machine->sizes[SIZE_BUFFER + place] = UNLIMITED;
    editor->in_use |= resource_bit(place);
    return place;
}

static int resource_of_ports(Editor *editor, ResourceMask ports, int origin)
{
    const Machine *machine = editor->machine;
    if (ports == ports_of(machine, origin))
        return origin;
    if (!(ports & (ports - 1)))
        return ports ? __builtin_ctzll(ports) : NO_RESOURCE;
    for (int r = 0; r < machine->resource_count; r++) {
        if (machine->resources[r].members == ports) {
            editor->in_use |= resource_bit(r);
            return r;
        }
    }
    g_autoptr(GString) name = g_string_new(NULL);
    FOR_EACH_RESOURCE (port, ports)
        g_string_append_printf(name, "%s%s", name->len ? "|" : "", machine->resources[port].name);
    return make_resource(editor, g_intern_string(name->str), count_units(machine, ports), ports);
}

static bool add_work(Instruction *instruction, int resource, const PortChoice *choice)
{
    if (resource == NO_RESOURCE)
        return false;
    add_resource_use(instruction, moved_use(choice->origin, resource, choice->cycles));
    return true;
}

static bool is_limited(const Machine *machine, const PortChoice *choice)
{
    return choice->set != NO_PORT_SET && limit_of_set(machine, choice->set) != NO_RESOURCE;
}

static bool take_choices(Editor *editor, Instruction *instruction, const PortChoices *choices)
{
    instruction->use_count = 0;
    for (const PortChoice *choice = choices->items; choice < choices->items + choices->count;
         choice++)
        if (!add_work(instruction, resource_of_ports(editor, choice->ports, choice->origin),
                      choice) ||
            (is_limited(editor->machine, choice) &&
             !add_work(instruction, limit_of_set(editor->machine, choice->set), choice)))
            return false;
    return true;
}

/* LLVM deals an instruction's units greedily, and would wait for ever for a group that is then left
 * with none. The ports of such a group, or 0. */
static ResourceMask starved_group(const Instruction *instruction, const Machine *machine)
{
    int taken[MAX_RESOURCES] = {0};
    for (const ResourceUse *use = instruction->uses;
         instruction->overlapping_groups && use < instruction->uses + instruction->use_count;
         use++) {
        int dealt = NO_RESOURCE;
        FOR_EACH_RESOURCE (port, ports_of(machine, use->resource))
            dealt = taken[port] < machine->resources[port].units ? port : dealt;
        if (dealt == NO_RESOURCE && !use->reserved)
            return ports_of(machine, use->resource);
        if (!use->reserved)
            taken[dealt]++;
    }
    return 0;
}

/* The starved work and a rival take turns on the ports that they share. */
static void share_ports(PortChoices *choices, ResourceMask starved)
{
    ResourceMask rival = 0;
    for (int i = 0; i < choices->count; i++)
        if (choices->items[i].ports & starved && choices->items[i].ports != starved)
            rival = choices->items[i].ports;
    for (int i = 0; i < choices->count; i++)
        if (choices->items[i].ports == starved || choices->items[i].ports == rival)
            choices->items[i].ports = starved & rival;
}

static bool changes_ports(const PortChoices *choices, const Machine *machine)
{
    for (const PortChoice *choice = choices->items; choice < choices->items + choices->count;
         choice++)
        if (choice->ports != ports_of(machine, choice->origin) || is_limited(machine, choice))
            return true;
    return false;
}

/* The views work out throughputs from the entries of the class, in which a group has the cycles of
 * all that lies within it. */
static void relist_entries(Instruction *instruction, const Machine *machine)
{
    ResourceMask listed = 0;
    for (int i = 0; i < instruction->model_use_count; i++)
        listed |= resource_bit(instruction->model_uses[i].resource) & instruction->groups;
    for (int u = 0; u < instruction->use_count; u++)
        listed |= resource_bit(instruction->uses[u].resource);
    instruction->model_use_count = 0;
    FOR_EACH_RESOURCE (r, listed) {
        int cycles = 0;
        for (int u = 0; u < instruction->use_count; u++)
            if (!(ports_of(machine, instruction->uses[u].resource) & ~ports_of(machine, r)))
                cycles += instruction->uses[u].cycles;
        instruction->model_uses[instruction->model_use_count++] = (ModelUse){r, 0, cycles};
    }
}

static void edit_instruction(Editor *editor, Instruction *instruction, const Instruction *stock,
                             const GPtrArray *rules)
{
    const Machine *machine = editor->machine;
    PortChoices choices;
    if (instruction->use_count == 0)
        return;
    choose_ports(&choices, stock, instruction->uses, &editor->unedited, rules);
    if (!changes_ports(&choices, machine))
        return;
    for (ResourceMask starved = 1; starved;) {
        instruction->has_no_port = !take_choices(editor, instruction, &choices);
        lower_edited_ports(instruction, machine);
        starved = instruction->has_no_port ? 0 : starved_group(instruction, machine);
        if (starved)
            share_ports(&choices, starved);
    }
    relist_entries(instruction, machine);
}

/* A place that has a new owner is no longer one of the groups around an instruction's work. */
static void forget_groups(Instruction *instruction, ResourceMask replaced)
{
    for (int u = 0; u < instruction->use_count; u++)
        replaced &= ~resource_bit(instruction->uses[u].resource);
    instruction->groups &= ~replaced;
    int kept = 0;
    for (int i = 0; i < instruction->model_use_count; i++)
        if (!(replaced & resource_bit(instruction->model_uses[i].resource)))
            instruction->model_uses[kept++] = instruction->model_uses[i];
    instruction->model_use_count = kept;
}

static bool counts_ports(const Machine *machine)
{
    for (PortSetKind kind = 0; kind < PORT_SETS; kind++)
        if (machine->port_sets[kind].wanted)
            return true;
    return false;
}

static ResourceMask resources_in_use(const Kernel *kernel, const Machine *machine)
{
    const BasicTimings *basics = &machine->basics;
    ResourceMask in_use = basics->load | basics->store;
    in_use |= basics->alu == NO_RESOURCE ? 0 : resource_bit(basics->alu);
    in_use |= basics->multiplier == NO_RESOURCE ? 0 : resource_bit(basics->multiplier);
    for (int r = 0; r < machine->resource_count; r++)
        in_use |= machine->sizes[SIZE_BUFFER + r] == UNLIMITED ? 0 : resource_bit(r);
    for (int i = 0; i < kernel->count; i++)
        in_use |= origins_of(&kernel->instructions[i]);
    return in_use;
}

void edit_ports(Kernel *kernel, const Kernel *stock, Machine *machine, const Setting *settings,
                int count)
{
    g_autoptr(GPtrArray) rules = port_rules(settings, count);
    if (rules->len == 0 && !counts_ports(machine))
        return;
    Editor editor = {machine, *machine, .in_use = resources_in_use(stock, machine)};
    for (const PortSet *set = machine->port_sets; set < machine->port_sets + PORT_SETS; set++)
        editor.replaced |= set->displaced ? resource_bit(set->extra) : 0;
    const int alu = machine->basics.alu;
    if (alu != NO_RESOURCE && machine->port_sets[PORTS_ALU].wanted) {
        const ResourceMask ports = counted_ports(machine, PORTS_ALU, model_ports_of(machine, alu));
        machine->edited_alu = 1 + resource_of_ports(&editor, ports, alu);
    }
    for (int i = 0; i < kernel->count; i++)
        edit_instruction(&editor, &kernel->instructions[i], &stock->instructions[i], rules);
    for (int i = 0; i < kernel->count; i++)
        forget_groups(&kernel->instructions[i], editor.replaced);
}
