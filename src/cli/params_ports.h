/* What `params` prints of a machine's ports and structure. */
#ifndef MCA_SWEEP_CLI_PARAMS_PORTS_H
#define MCA_SWEEP_CLI_PARAMS_PORTS_H

#include <jansson.h>

#include "study/port_table.h"

void print_port_table(const PortTable *table);

/* Adds the members "ports", "schedulers" and "register_files". */
void add_structure_json(json_t *object, const PortTable *table);

#endif
