/* Adds ports to a machine, and says which of its ports each kind of work has. port_map.h then moves
 * the instructions onto them. */
#ifndef MCA_SWEEP_MODEL_PORT_COUNTS_H
#define MCA_SWEEP_MODEL_PORT_COUNTS_H

#include "model/machine.h"
#include "model/work_kind.h"

/* Fills in Machine.port_sets from the resources that each kind of work needs. */
void find_port_sets(Machine *machine, const ResourceMask needs[WORK_KINDS]);

/* A model does not say which of its resources are ports, and which are units behind a port. This is
 * 0 for what is most like a port, and more for the others. */
int port_rank(const Machine *machine, int resource);

int count_units(const Machine *machine, ResourceMask ports);

/* The value of alu_ports or its like; 0 if it is not known. */
int port_count(const Machine *machine, PortSetKind kind);

/* Of a plain resource, and so of the groups around it. */
void set_units(Machine *machine, int resource, int units);

/* Call it once for a kind, after new ports and numbers of units are in place. The units behind the
 * ports grow with them, but for those of the resources in `fixed`. */
void set_port_count(Machine *machine, PortSetKind kind, int count, ResourceMask fixed);

/* A set that shrinks keeps its first ports. */
ResourceMask kept_ports(const Machine *machine, const PortSet *set);

/* A resource of several units cannot be cut for one kind of work alone, so that work also takes a
 * unit of a resource which has just as many as are wanted. This is that one, or NO_RESOURCE. */
int limit_of_set(const Machine *machine, PortSetKind kind);

/* Names the resources that a larger count would add, with no units. */
void reserve_added_ports(Machine *machine, PortSetKind kind);

/* Their places are the same at every point, and come before the resources that are made for one
 * kernel. */
void skip_places_of_added_ports(Machine *machine);

/* Appends a port of one unit, unless it is there. `name` must stay valid. */
void add_new_port(Machine *machine, const char *name);

bool has_room_for_new_port(const Machine *machine);
bool is_added_port_name(const char *name);

/* Whether parameters can name it: it is the model's, or one of new_ports. */
bool is_named_resource(const Machine *machine, int resource);
bool is_new_port(const Machine *machine, int resource);

/* ports_of() for a resource as the model has it, although added ports may have taken its place. */
ResourceMask model_ports_of(const Machine *machine, int resource);

#endif
