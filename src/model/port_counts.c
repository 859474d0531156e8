#include "model/port_counts.h"

#include "model/ports.h"

/* Each set has a place for the ports that it gains, and one for the resource that limits it. */
enum { EXTRA_PLACES = 2 * PORT_SETS };
static const char *const EXTRA_NAMES[EXTRA_PLACES] = {
    "AddedALU", "AddedFP", "AddedLoad", "AddedStore", "AddedStore2",
    "ALULimit", "FPLimit", "LoadLimit", "StoreLimit", "StoreLimit2"};

enum { MAX_NEW_PORTS = 8 };
enum { RANK_PORT, RANK_GROUPED, RANK_ALONE, RANK_PART, RANKS };

static ResourceMask ports_of_all_sets(const Machine *machine)
{
    ResourceMask ports = 0;
    for (PortSetKind kind = 0; kind < PORT_SETS; kind++)
        ports |= machine->port_sets[kind].ports;
    return ports;
}

int port_rank(const Machine *machine, int resource)
{
    const ResourceMask ports = model_ports_of(machine, resource);
    if (ports & ports_of_all_sets(machine))
        return RANK_PORT;
    int rank = machine->resources[resource].super == NO_RESOURCE ? RANK_ALONE : RANK_PART;
    for (int group = 0; group < machine->resource_count; group++)
        if (is_named_resource(machine, group) && !(ports & ~machine->resources[group].members))
            rank = RANK_GROUPED;
    return rank;
}

/* Before the sets are known, a port is also told by the scheduler that the stock model has feed it.
 */
static int stock_rank(const Machine *machine, int resource)
{
    for (int group = 0; group < machine->resource_count; group++)
        if (machine->sizes[SIZE_BUFFER + group] != UNLIMITED &&
            !(ports_of(machine, resource) & ~machine->resources[group].members))
            return RANK_PORT;
    return port_rank(machine, resource);
}

void set_units(Machine *machine, int resource, int units)
{
    int added = units - machine->resources[resource].units;
    for (int i = 0; i < machine->resource_count; i++)
        if (i == resource || (machine->resources[i].members >> resource & 1))
            machine->resources[i].units += added;
}

int count_units(const Machine *machine, ResourceMask ports)
{
    int units = 0;
    FOR_EACH_RESOURCE (port, ports)
        units += machine->resources[port].units;
    return units;
}

static int count_users(const ResourceMask needs[WORK_KINDS], int resource)
{
    int users = 0;
    for (WorkKind work = 0; work < WORK_KINDS; work++)
        users += (needs[work] & resource_bit(resource)) != 0;
    return users;
}

/* The one with the fewest units sets the pace. Of equals, it is the one most like a port, and then
 * the one that most kinds of work share. */
static int scarcest(const Machine *machine, ResourceMask resources,
                    const ResourceMask needs[WORK_KINDS])
{
    int best = NO_RESOURCE;
    int least = INT_MAX;
    FOR_EACH_RESOURCE (r, resources) {
        const int order =
            (machine->resources[r].units * RANKS + stock_rank(machine, r)) * WORK_KINDS -
            count_users(needs, r);
        best = order < least ? r : best;
        least = MIN(least, order);
    }
    return best;
}

static void add_to_set(Machine *machine, PortSetKind kind, const ResourceMask needs[WORK_KINDS],
                       WorkKind work)
{
    const int port = scarcest(machine, needs[work], needs);
    if (port == NO_RESOURCE)
        return;
    machine->port_sets[kind].ports |= ports_of(machine, port);
    machine->port_sets[kind].behind |= needs[work] & ~resource_bit(port);
}

static ResourceMask within(const Machine *machine, ResourceMask resources, ResourceMask ports)
{
    ResourceMask inside = 0;
    FOR_EACH_RESOURCE (r, resources)
        inside |= ports_of(machine, r) & ~ports ? 0 : resource_bit(r);
    return inside;
}

/* What a store needs besides its scarcest resource is a second port, if it is like one. */
static void find_other_store_set(Machine *machine)
{
    const ResourceMask rest = machine->port_sets[PORTS_STORE].behind;
    int best = NO_RESOURCE;
    FOR_EACH_RESOURCE (r, rest)
        if (best == NO_RESOURCE || stock_rank(machine, r) < stock_rank(machine, best))
            best = r;
    if (best != NO_RESOURCE && stock_rank(machine, best) < RANK_PART)
        machine->port_sets[PORTS_STORE_OTHER].ports = ports_of(machine, best);
}

void find_port_sets(Machine *machine, const ResourceMask needs[WORK_KINDS])
{
    add_to_set(machine, PORTS_ALU, needs, WORK_ADD);
    for (WorkKind work = WORK_FP_ADD; work <= WORK_VECTOR_FP; work++)
        add_to_set(machine, PORTS_FP, needs, work);
    add_to_set(machine, PORTS_LOAD, needs, WORK_LOAD);
    add_to_set(machine, PORTS_STORE, needs, WORK_STORE);
    find_other_store_set(machine);

    /* Where only some of the FP ports multiply, a model may list those again as a part. */
    PortSet *fp = &machine->port_sets[PORTS_FP];
    FOR_EACH_RESOURCE (port, fp->ports) {
        const int super = machine->resources[port].super;
        if (super != NO_RESOURCE && fp->ports & resource_bit(super)) {
            fp->ports ^= resource_bit(port);
            fp->behind |= resource_bit(port);
        }
    }
    for (PortSet *set = machine->port_sets; set < machine->port_sets + PORT_SETS; set++)
        set->behind &= ~within(machine, set->behind, ports_of_all_sets(machine));
}

int port_count(const Machine *machine, PortSetKind kind)
{
    const PortSet *set = &machine->port_sets[kind];
    return set->wanted ? set->wanted : count_units(machine, set->ports);
}

static int named_count(const Machine *machine)
{
    return machine->resource_count - machine->made_count;
}

static const PortSet *displacer_of(const Machine *machine, int resource)
{
    for (const PortSet *set = machine->port_sets; set < machine->port_sets + PORT_SETS; set++)
        if (set->displaced && set->extra == resource)
            return set;
    return NULL;
}

bool is_named_resource(const Machine *machine, int resource)
{
    return resource < named_count(machine) && !displacer_of(machine, resource);
}

bool is_new_port(const Machine *machine, int resource)
{
    return resource < named_count(machine) &&
           resource >= named_count(machine) - machine->new_port_count;
}

ResourceMask model_ports_of(const Machine *machine, int resource)
{
    const PortSet *displacer = displacer_of(machine, resource);
    return displacer ? displacer->displaced : ports_of(machine, resource);
}

static void put_port(Machine *machine, int place, const char *name, int units)
{
    machine->resources[place] = (Resource){.name = name, .units = units, .super = NO_RESOURCE};
    machine->sizes[SIZE_BUFFER + place] = UNLIMITED;
}

void add_new_port(Machine *machine, const char *name)
{
    for (int r = 0; r < machine->resource_count; r++)
        if (is_new_port(machine, r) && g_ascii_strcasecmp(machine->resources[r].name, name) == 0)
            return;
    put_port(machine, machine->resource_count++, name, 1);
    machine->new_port_count++;
}

bool has_room_for_new_port(const Machine *machine)
{
    return machine->new_port_count < MAX_NEW_PORTS && machine->resource_count < MAX_RESOURCES;
}

bool is_added_port_name(const char *name)
{
    for (int slot = 0; slot < EXTRA_PLACES; slot++)
        if (g_ascii_strcasecmp(name, EXTRA_NAMES[slot]) == 0)
            return true;
    return false;
}

void skip_places_of_added_ports(Machine *machine)
{
    for (; machine->made_count < EXTRA_PLACES && machine->resource_count < MAX_RESOURCES;
         machine->made_count++)
        put_port(machine, machine->resource_count++, "", 0);
}

/* A group with the members of an earlier one is left with no cycles of its own in any class. */
static bool repeats_a_group(const Machine *machine, int group)
{
    const ResourceMask members = model_ports_of(machine, group);
    for (int earlier = 0; earlier < group; earlier++)
        if (model_ports_of(machine, earlier) == members)
            return true;
    return false;
}

/* The groups by which loads and stores are told apart must stay, and so must the schedulers. */
static bool can_give_way(const Machine *machine, int group)
{
    const ResourceMask members = model_ports_of(machine, group);
    const ResourceMask accesses = machine->port_sets[PORTS_LOAD].ports |
                                  machine->port_sets[PORTS_STORE].ports |
                                  machine->port_sets[PORTS_STORE_OTHER].ports;
    return members != resource_bit(group) && !(members & accesses) &&
           group != machine->basics.alu && machine->sizes[SIZE_BUFFER + group] == UNLIMITED;
}

/* A model that fills the table gives up the places of groups, which are made anew for a kernel that
 * needs them. 0 if it has too few. */
static int place_of_slot(const Machine *machine, int slot)
{
    int passed = named_count(machine) + slot - MAX_RESOURCES;
    if (passed < 0)
        return named_count(machine) + slot;
    for (int repeats = 1; repeats >= 0; repeats--)
        for (int place = named_count(machine) - 1; place > 0; place--)
            if (can_give_way(machine, place) && repeats_a_group(machine, place) == repeats &&
                passed-- == 0)
                return place;
    return 0;
}

static void make_extra(Machine *machine, PortSet *set, bool limits, int units)
{
    const int slot = (int)(set - machine->port_sets) + (limits ? PORT_SETS : 0);
    skip_places_of_added_ports(machine);
    set->extra = place_of_slot(machine, slot);
    if (!set->extra)
        return;
    set->displaced = machine->resources[set->extra].members;
    put_port(machine, set->extra, EXTRA_NAMES[slot], units);
}

void reserve_added_ports(Machine *machine, PortSetKind kind)
{
    const PortSetKind last = kind == PORTS_STORE ? PORTS_STORE_OTHER : kind;
    for (PortSet *set = &machine->port_sets[kind]; set <= &machine->port_sets[last]; set++)
        if (set->ports && !set->extra)
            make_extra(machine, set, false, 0);
}

ResourceMask kept_ports(const Machine *machine, const PortSet *set)
{
    ResourceMask kept = 0;
    FOR_EACH_RESOURCE (port, set->ports)
        if (count_units(machine, kept) < set->wanted)
            kept |= resource_bit(port);
    return kept;
}

int limit_of_set(const Machine *machine, PortSetKind kind)
{
    const PortSet *set = &machine->port_sets[kind];
    return set->extra && set->wanted < count_units(machine, set->ports) ? set->extra : NO_RESOURCE;
}

/* Each added port brings a unit of all that is behind it, until there is one for every port. */
static void grow_units_behind(Machine *machine, const PortSet *set, int added, ResourceMask fixed)
{
    FOR_EACH_RESOURCE (r, set->behind) {
        const int last = MAX_RESOURCES - 1 - __builtin_clzll(model_ports_of(machine, r));
        const int lacking = set->wanted - count_units(machine, model_ports_of(machine, r));
        if (!(fixed & model_ports_of(machine, r)))
            set_units(machine, last, machine->resources[last].units + CLAMP(lacking, 0, added));
    }
}

static void resize_set(Machine *machine, PortSet *set, int count, ResourceMask fixed)
{
    const int added = count - count_units(machine, set->ports);
    if (!added || !set->ports)
        return;
    set->wanted = count;
    if (added > 0) {
        make_extra(machine, set, false, added);
        grow_units_behind(machine, set, added, fixed);
    } else if (count_units(machine, kept_ports(machine, set)) > count) {
        make_extra(machine, set, true, count);
    }
}

/* A store's other ports shrink only where they were as scarce. */
void set_port_count(Machine *machine, PortSetKind kind, int count, ResourceMask fixed)
{
    resize_set(machine, &machine->port_sets[kind], count, fixed);
    PortSet *other = &machine->port_sets[PORTS_STORE_OTHER];
    const int others = count_units(machine, other->ports);
    if (kind == PORTS_STORE &&
        (count > others || others <= count_units(machine, machine->port_sets[kind].ports)))
        resize_set(machine, other, count, fixed);
}
