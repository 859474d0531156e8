/* Chooses the ports of one instruction on an edited machine. */
#ifndef MCA_SWEEP_MODEL_PORT_CHOICE_H
#define MCA_SWEEP_MODEL_PORT_CHOICE_H

#include "model/apply.h"

enum { NO_PORT_SET = PORT_SETS, MAX_CHOICES = 2 * MAX_RESOURCES };

/* A piece of an instruction's work, which takes one of some ports. */
typedef struct {
    ResourceMask ports;
    int cycles;
    int origin; /* the resource that the model gave it */
    int set;    /* the PortSetKind that counts it, or NO_PORT_SET */
} PortChoice;

typedef struct {
    PortChoice items[MAX_CHOICES];
    int count;
} PortChoices;

/* `stock` is the instruction as the model has it, and `uses` are its uses with the cycles that they
 * are to have. `rules` are those of port_rules(), or NULL. */
void choose_ports(PortChoices *choices, const Instruction *stock, const ResourceUse *uses,
                  const Machine *machine, const GPtrArray *rules);

/* What the count of a set makes of the ports that a piece of its work had. */
ResourceMask counted_ports(const Machine *machine, PortSetKind kind, ResourceMask ports);

/* The value of runs.PORT.X for one of its matches. */
bool may_run_on_port(const Parameter *parameter, const Instruction *instruction,
                     const Machine *machine, const GPtrArray *rules);

/* A resource that would hold the instruction back as before if it got the port, or NO_RESOURCE. */
int limit_behind_port(const Parameter *parameter, const Instruction *instruction,
                      const Machine *machine);

/* Whether alu_ports or its like moves any of the instruction. */
bool has_work_of_set(const Instruction *instruction, const Machine *machine, PortSetKind kind);

#endif
