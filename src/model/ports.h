/* Lowers an instruction onto a machine's ports: from the entries of its scheduling class to the
 * units that it takes and the scheduler buffers that it waits in. */
#ifndef MCA_SWEEP_MODEL_PORTS_H
#define MCA_SWEEP_MODEL_PORTS_H

#include "model/kernel.h"

/* Fills in `uses`, which has room for model_use_count entries, and the members that follow it. */
void lower_ports(Instruction *instruction, const Machine *machine);

/* Only the buffers, for a machine in which they have other sizes. */
void lower_buffers(Instruction *instruction, const Machine *machine);

/* Fills in the same members for an instruction whose `uses` were edited, and give just a resource
 * and its own cycles each. No resource may be listed twice. Work that has moved to other ports
 * still waits in the buffers of its origin. */
void lower_edited_ports(Instruction *instruction, const Machine *machine);

/* Adds the cycles to those on the same resource, or else takes the room for one more use. */
void add_resource_use(Instruction *instruction, ResourceUse use);

/* The resources that the model gave the instruction's work. */
ResourceMask origins_of(const Instruction *instruction);

static inline ResourceUse moved_use(int origin, int resource, int cycles)
{
    ResourceUse use = {resource, cycles, 0, false, resource != origin, (uint8_t)origin};
    return use;
}

static inline ResourceMask resource_bit(int resource)
{
    return (ResourceMask)1 << resource;
}

/* Runs the statement that follows with `index` set to each resource of the mask in turn. */
#define FOR_EACH_RESOURCE(index, mask)                                                             \
    for (int index = next_resource(mask, 0); (index) < MAX_RESOURCES;                              \
         (index) = next_resource(mask, (index) + 1))

static inline int next_resource(ResourceMask mask, int from)
{
    return from < MAX_RESOURCES && mask >> from ? from + __builtin_ctzll(mask >> from)
                                                : MAX_RESOURCES;
}

/* The plain resources that a resource stands for: a group's members, or else itself. */
static inline ResourceMask ports_of(const Machine *machine, int resource)
{
    const ResourceMask members = machine->resources[resource].members;
    return members ? members : (ResourceMask)1 << resource;
}

#endif
