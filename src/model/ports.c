#include "model/ports.h"

#include "model/port_counts.h"

static int member_count(const Machine *machine, int resource)
{
    return __builtin_popcountll(machine->resources[resource].members);
}

static bool lies_within(const Machine *machine, int resource, int group)
{
    return !(ports_of(machine, resource) & ~machine->resources[group].members);
}

/* Plain resources are served first, then groups from the smallest up; the model's order breaks a
 * tie. */
static void sort_uses(Instruction *instruction, const Machine *machine)
{
    ResourceUse *uses = instruction->uses;
    int ranks[MAX_RESOURCES];
    for (int i = 0; i < instruction->use_count; i++) {
        const ResourceUse use = uses[i];
        const int rank = member_count(machine, use.resource) * MAX_RESOURCES + use.resource;
        int place = i;
        for (; place > 0 && ranks[place - 1] > rank; place--) {
            ranks[place] = ranks[place - 1];
            uses[place] = uses[place - 1];
        }
        ranks[place] = rank;
        uses[place] = use;
    }
}

/* The cycles that the class lists for the parts of a resource. No group's entry includes them. */
static int cycles_of_parts(const Instruction *instruction, const Machine *machine, int resource)
{
    int cycles = 0;
    for (int i = 0; i < instruction->model_use_count; i++)
        if (machine->resources[instruction->model_uses[i].resource].super == resource)
            cycles += instruction->model_uses[i].release_cycle;
    return cycles;
}

/* A group's entry includes the cycles of all that lies within it. What is left is the group's own,
 * and a group with none left takes no unit. */
static void keep_own_cycles(Instruction *instruction, const Machine *machine)
{
    ResourceUse *uses = instruction->uses;
    int passed_up[MAX_RESOURCES];
    int kept = 0;
    for (int i = 0; i < instruction->use_count; i++) {
        ResourceUse use = uses[i];
        for (int inner = 0; inner < kept; inner++)
            if (lies_within(machine, uses[inner].resource, use.resource))
                use.cycles -= passed_up[inner];
        if (use.cycles <= 0)
            continue;
        passed_up[kept] = use.cycles - cycles_of_parts(instruction, machine, use.resource);
        uses[kept++] = use;
    }
    instruction->use_count = kept;
}

/* A group needs a free member for itself and one for each use within it. If that is more than it
 * has, the instruction reserves the whole group instead. */
static void count_needed_units(Instruction *instruction, const Machine *machine)
{
    ResourceMask in_groups = 0;
    instruction->overlapping_groups = false;
    for (int i = 0; i < instruction->use_count; i++) {
        ResourceUse *use = &instruction->uses[i];
        const ResourceMask members = machine->resources[use->resource].members;
        int needed = 1;
        for (int inner = 0; inner < i; inner++)
            needed += lies_within(machine, instruction->uses[inner].resource, use->resource);
        use->reserved = members && needed > member_count(machine, use->resource);
        use->units = use->reserved ? member_count(machine, use->resource) : needed;
        instruction->overlapping_groups |= (members & in_groups) != 0;
        in_groups |= members;
    }
}

/* An instruction waits in the buffer of each listed resource, and in that of each group around the
 * resource that a listed one is a part of. */
static void take_buffers(Instruction *instruction, const Machine *machine, ResourceMask listed)
{
    const int32_t *sizes = &machine->sizes[SIZE_BUFFER];
    ResourceMask supers = 0;
    bool has_hazard = false;
    bool has_queue = false;
    instruction->buffers = 0;
    for (; listed; listed &= listed - 1) {
        const int resource = __builtin_ctzll(listed);
        const int super = machine->resources[resource].super;
        instruction->buffers |= sizes[resource] == UNLIMITED ? 0 : resource_bit(resource);
        supers |= super == NO_RESOURCE ? 0 : resource_bit(super);
        has_hazard |= sizes[resource] == 0;
        has_queue |= sizes[resource] > 1;
    }
    for (int group = 0; supers && group < machine->resource_count; group++)
        if (sizes[group] != UNLIMITED && (machine->resources[group].members & supers))
            instruction->buffers |= resource_bit(group);
    instruction->issues_immediately = has_hazard && !has_queue;
}

void lower_buffers(Instruction *instruction, const Machine *machine)
{
    ResourceMask listed = 0;
    for (int i = 0; i < instruction->model_use_count; i++)
        if (instruction->model_uses[i].release_cycle > 0)
            listed |= resource_bit(instruction->model_uses[i].resource);
    take_buffers(instruction, machine, listed);
}

void lower_ports(Instruction *instruction, const Machine *machine)
{
    instruction->use_count = 0;
    instruction->groups = 0;
    for (int i = 0; i < instruction->model_use_count; i++) {
        const ModelUse *entry = &instruction->model_uses[i];
        if (entry->release_cycle == 0)
            continue;
        instruction->uses[instruction->use_count++] =
            (ResourceUse){.resource = entry->resource, .cycles = entry->release_cycle};
        if (machine->resources[entry->resource].members)
            instruction->groups |= resource_bit(entry->resource);
    }
    sort_uses(instruction, machine);
    keep_own_cycles(instruction, machine);
    count_needed_units(instruction, machine);
    lower_buffers(instruction, machine);
}

/* A scheduling class would list every group around a resource that it uses. */
static ResourceMask groups_around(const Machine *machine, ResourceMask ports)
{
    ResourceMask groups = 0;
    for (int group = 0; group < machine->resource_count; group++)
        if (!(ports & ~machine->resources[group].members))
            groups |= resource_bit(group);
    return groups;
}

/* A buffer of size 0 or 1 is no queue, but says that its unit works in order. It stays with that.
 */
static ResourceMask buffers_of_moved_use(const Machine *machine, const ResourceUse *use)
{
    ResourceMask listed =
        resource_bit(use->origin) | groups_around(machine, model_ports_of(machine, use->origin));
    for (int r = 0; r < machine->resource_count; r++)
        if (machine->sizes[SIZE_BUFFER + r] <= 1)
            listed = r == use->resource ? listed | resource_bit(r) : listed & ~resource_bit(r);
    return listed;
}

void lower_edited_ports(Instruction *instruction, const Machine *machine)
{
    ResourceMask listed = 0;
    instruction->groups = 0;
    for (int i = 0; i < instruction->use_count; i++) {
        const ResourceUse *use = &instruction->uses[i];
        const ResourceMask around = groups_around(machine, ports_of(machine, use->resource));
        instruction->groups |= around;
        listed |= use->is_edited ? buffers_of_moved_use(machine, use)
                                 : resource_bit(use->resource) | around;
    }
    sort_uses(instruction, machine);
    count_needed_units(instruction, machine);
    take_buffers(instruction, machine, listed);
}

void add_resource_use(Instruction *instruction, ResourceUse use)
{
    if (use.resource == NO_RESOURCE || use.cycles <= 0)
        return;
    for (int i = 0; i < instruction->use_count; i++) {
        if (instruction->uses[i].resource == use.resource) {
            instruction->uses[i].cycles += use.cycles;
            return;
        }
    }
    instruction->uses[instruction->use_count++] = use;
}

ResourceMask origins_of(const Instruction *instruction)
{
    ResourceMask origins = 0;
    for (int i = 0; i < instruction->use_count; i++)
        origins |= resource_bit(origin_of(&instruction->uses[i]));
    return origins;
}
