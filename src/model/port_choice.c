#include "model/port_choice.h"

#include <string.h>

#include "model/port_counts.h"
#include "model/ports.h"

/* A bit for each of an instruction's first choices. No model comes near so many. */
typedef uint64_t ChoiceMask;

static bool lies_in_set(const Machine *machine, int resource, PortSetKind kind)
{
    return !(model_ports_of(machine, resource) & ~machine->port_sets[kind].ports);
}

static bool touches_fp_register(const Instruction *instruction, const Machine *machine)
{
    for (int w = 0; w < instruction->write_count; w++)
        if (machine->registers[instruction->writes[w].reg].bank == BANK_FP)
            return true;
    for (int r = 0; r < instruction->read_count; r++)
        if (machine->registers[instruction->reads[r].reg].bank == BANK_FP)
            return true;
    return false;
}

/* It is what any ALU can do, or what some of them do in one cycle. */
static bool is_simple_integer_work(const Instruction *instruction, const Machine *machine,
                                   int resource)
{
    const Operation operation = instruction->operation;
    const bool jumps = operation == OPERATION_BRANCH || operation == OPERATION_JUMP ||
                       operation == OPERATION_CALL || operation == OPERATION_RETURN;
    const int accesses = instruction->may_load * machine->basics.load_latency +
                         instruction->may_store * machine->basics.store_latency;
    return lies_in_set(machine, resource, PORTS_ALU) && !jumps &&
           (model_ports_of(machine, resource) == machine->port_sets[PORTS_ALU].ports ||
            instruction->latency - accesses <= 1) &&
           !touches_fp_register(instruction, machine);
}

/* Some models give vector loads a wider group than integer ones. */
static bool is_load_work(const Instruction *instruction, const Machine *machine, int resource)
{
    if (!instruction->may_load ||
        !(model_ports_of(machine, resource) & machine->port_sets[PORTS_LOAD].ports))
        return false;
    for (int u = 0; u < instruction->use_count; u++)
        if (lies_in_set(machine, instruction->uses[u].resource, PORTS_LOAD))
            return lies_in_set(machine, resource, PORTS_LOAD);
    return true;
}

static int store_set_of(const Instruction *instruction, const Machine *machine, int resource)
{
    for (PortSetKind kind = PORTS_STORE; instruction->may_store && kind < PORT_SETS; kind++)
        if (lies_in_set(machine, resource, kind))
            return (int)kind;
    return NO_PORT_SET;
}

/* Whether the store's work of that set is listed apart from the load's. */
static bool stores_apart(const Instruction *instruction, const Machine *machine, int set)
{
    for (int u = 0; u < instruction->use_count; u++) {
        const int resource = instruction->uses[u].resource;
        if (store_set_of(instruction, machine, resource) == set &&
            !is_load_work(instruction, machine, resource))
            return true;
    }
    return false;
}

static void add_choice(PortChoices *choices, const Machine *machine, int origin, int cycles,
                       int set)
{
    ResourceMask ports = model_ports_of(machine, origin);
    if (set != NO_PORT_SET)
        ports = counted_ports(machine, set, ports);
    if (cycles > 0)
        choices->items[choices->count++] = (PortChoice){ports, cycles, origin, set};
}

/* A port that makes the addresses of both a load and a store is listed once, with the cycles of
 * both. */
static void add_choices(PortChoices *choices, const Instruction *instruction,
                        const Machine *machine, const ResourceUse *use)
{
    const int resource = use->resource;
    const int store_set = store_set_of(instruction, machine, resource);
    int cycles = use->cycles;
    int set = store_set;
    if (is_load_work(instruction, machine, resource)) {
        set = PORTS_LOAD;
        if (store_set != NO_PORT_SET && !stores_apart(instruction, machine, store_set)) {
            add_choice(choices, machine, resource, cycles / 2, store_set);
            cycles -= cycles / 2;
        }
    } else if (set == NO_PORT_SET && instruction->is_fp_arithmetic &&
               model_ports_of(machine, resource) & machine->port_sets[PORTS_FP].ports) {
        set = PORTS_FP;
    } else if (set == NO_PORT_SET && is_simple_integer_work(instruction, machine, resource)) {
        set = PORTS_ALU;
    }
    add_choice(choices, machine, resource, cycles, set);
}

/* Work that loses a port gets one of those that are kept, from the last back, while any is left. */
ResourceMask counted_ports(const Machine *machine, PortSetKind kind, ResourceMask ports)
{
    const PortSet *set = &machine->port_sets[kind];
    if (!set->wanted)
        return ports;
    if (set->wanted > count_units(machine, set->ports))
        return set->extra ? ports | resource_bit(set->extra) : ports;
    const ResourceMask kept = kept_ports(machine, set);
    const int width = count_units(machine, ports);
    ResourceMask left = ports & kept;
    while (left != kept && count_units(machine, left) < width)
        left |= resource_bit(MAX_RESOURCES - 1 - __builtin_clzll(kept & ~left));
    return left;
}

/* The ports of the smallest group of the model that has all of these. */
static int distance(const Machine *machine, ResourceMask ports)
{
    int least = INT_MAX;
    for (int r = 0; r < machine->resource_count; r++)
        if (is_named_resource(machine, r) && !(ports & ~ports_of(machine, r)))
            least = MIN(least, __builtin_popcountll(ports_of(machine, r)));
    return least;
}

static int distance_to(const Machine *machine, const PortChoice *choice, ResourceMask ports)
{
    return distance(machine, model_ports_of(machine, choice->origin) | ports);
}

static bool is_in_no_group(const Machine *machine, int resource)
{
    for (int r = 0; r < machine->resource_count; r++)
        if (is_named_resource(machine, r) &&
            machine->resources[r].members & ports_of(machine, resource))
            return false;
    return true;
}

/* The work that a parameter speaks of: the loading, that on a resource, or else all. A unit behind
 * a port, such as a divider, stands for that port when it is the port that is to have a sibling. */
static ChoiceMask scope_of(const Parameter *parameter, const PortChoices *choices,
                           const Machine *machine)
{
    const ResourceMask named = model_ports_of(machine, parameter->index);
    ChoiceMask all = 0;
    ChoiceMask scope = 0;
    bool has_sibling = false;
    for (int i = 0; i < MIN(choices->count, MAX_RESOURCES); i++) {
        const PortChoice *choice = &choices->items[i];
        all |= resource_bit(i);
        if (parameter->match == MATCH_LOAD
                ? choice->set == PORTS_LOAD
                : parameter->match == MATCH_RESOURCE &&
                      !(model_ports_of(machine, choice->origin) & ~named))
            scope |= resource_bit(i);
        else if (parameter->match == MATCH_RESOURCE)
            has_sibling |= distance_to(machine, choice, resource_bit(parameter->port)) != INT_MAX;
    }
    const bool means_port = has_sibling && port_rank(machine, parameter->index) > 0 &&
                            is_in_no_group(machine, parameter->index);
    return scope && !means_port ? scope : all;
}

static bool is_for_access(const Machine *machine, const Instruction *instruction,
                          const PortChoice *choice)
{
    const ResourceMask behind =
        (instruction->may_load ? machine->port_sets[PORTS_LOAD].behind : 0) |
        (instruction->may_store ? machine->port_sets[PORTS_STORE].behind : 0);
    return (choice->set >= PORTS_LOAD && choice->set != NO_PORT_SET) ||
           behind & resource_bit(choice->origin);
}

static bool only_transfers(const Instruction *instruction)
{
    return instruction->operation == OPERATION_TRANSFER ||
           instruction->operation == OPERATION_PUSH || instruction->operation == OPERATION_POP;
}

/* The computation, unless the instruction only loads or stores. */
static ChoiceMask main_work(const PortChoices *choices, ChoiceMask scope,
                            const Instruction *instruction, const Machine *machine)
{
    ChoiceMask work = 0;
    FOR_EACH_RESOURCE (i, scope)
        if (is_for_access(machine, instruction, &choices->items[i]) == only_transfers(instruction))
            work |= resource_bit(i);
    return work ? work : scope;
}

static bool suits_port_better(const Machine *machine, int port, const PortChoice *a,
                              const PortChoice *b)
{
    const int keys[][2] = {
        {distance_to(machine, a, resource_bit(port)), distance_to(machine, b, resource_bit(port))},
        {port_rank(machine, a->origin), port_rank(machine, b->origin)},
        {count_units(machine, a->ports) * b->cycles, count_units(machine, b->ports) * a->cycles}};
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
        if (keys[k][0] != keys[k][1])
            return keys[k][0] < keys[k][1];
    return false;
}

/* The port goes to the piece of the main work whose ports are most akin to it, and to the other
 * micro-ops of a computation. */
static ChoiceMask takers_of_port(const PortChoices *choices, ChoiceMask scope, int port,
                                 const Instruction *instruction, const Machine *machine)
{
    const ChoiceMask work = main_work(choices, scope, instruction, machine);
    const PortChoice *best = NULL;
    FOR_EACH_RESOURCE (i, work)
        if (!best || suits_port_better(machine, port, &choices->items[i], best))
            best = &choices->items[i];
    ChoiceMask takers = 0;
    FOR_EACH_RESOURCE (i, work) {
        const PortChoice *choice = &choices->items[i];
        if (choice == best ||
            (!is_for_access(machine, instruction, choice) &&
             port_rank(machine, choice->origin) == port_rank(machine, best->origin) &&
             distance_to(machine, choice, model_ports_of(machine, best->origin)) != INT_MAX))
            takers |= resource_bit(i);
    }
    return takers;
}

static ChoiceMask having_port(const PortChoices *choices, ChoiceMask scope, int port)
{
    ChoiceMask having = 0;
    FOR_EACH_RESOURCE (i, scope)
        having |= choices->items[i].ports & resource_bit(port) ? resource_bit(i) : 0;
    return having;
}

/* Yes changes nothing for work that had the port, so that the baseline's value is harmless. */
static void apply_rule(PortChoices *choices, const PortChoices *before, const Setting *rule,
                       const Instruction *instruction, const Machine *machine)
{
    const int port = rule->parameter.port;
    const ChoiceMask scope = scope_of(&rule->parameter, before, machine);
    if (rule->value == 0) {
        FOR_EACH_RESOURCE (i, scope)
            choices->items[i].ports &= ~resource_bit(port);
        return;
    }
    const ChoiceMask having = having_port(before, scope, port);
    const ChoiceMask takers =
        having ? having : takers_of_port(before, scope, port, instruction, machine);
    FOR_EACH_RESOURCE (i, takers)
        choices->items[i].ports |= resource_bit(port);
}

static bool overlap_in_part(ResourceMask a, ResourceMask b)
{
    return a & b && a & ~b && b & ~a;
}

static int count_rivals(const PortChoices *choices)
{
    int rivals = 0;
    for (int i = 0; i < choices->count; i++) {
        bool is_rival = false;
        for (int j = 0; j < choices->count; j++)
            is_rival |= j != i && choices->items[i].ports & choices->items[j].ports;
        rivals += is_rival;
    }
    return rivals;
}

/* LLVM deals an instruction's ports greedily, which among more than two rivals can leave one with
 * none. So a piece of work gives up a port that it has gained, if that makes it overlap in part
 * with another in a way that the model did not have. */
static void avoid_new_overlaps(PortChoices *choices, const PortChoices *before)
{
    for (bool again = count_rivals(choices) > 2; again;) {
        again = false;
        for (int i = choices->count - 1; i >= 0; i--) {
            PortChoice *choice = &choices->items[i];
            const ResourceMask had = before->items[i].ports;
            for (int j = 0; j < choices->count; j++) {
                const ResourceMask other = choices->items[j].ports;
                if (!overlap_in_part(choice->ports, other) || !(choice->ports & had))
                    continue;
                const bool was_within = !(had & ~before->items[j].ports);
                const ResourceMask lost = choice->ports & ~had & (was_within ? ~other : other);
                choice->ports &= ~lost;
                again |= lost != 0;
            }
        }
    }
}

void choose_ports(PortChoices *choices, const Instruction *stock, const ResourceUse *uses,
                  const Machine *machine, const GPtrArray *rules)
{
    choices->count = 0;
    for (int u = 0; u < stock->use_count; u++)
        add_choices(choices, stock, machine, &uses[u]);
    if (!rules || rules->len == 0)
        return;
    PortChoices before;
    before.count = choices->count;
    memcpy(before.items, choices->items, choices->count * sizeof(PortChoice));
    for (guint r = 0; r < rules->len; r++) {
        const Setting *rule = rules->pdata[r];
        if (parameter_matches(&rule->parameter, stock))
            apply_rule(choices, &before, rule, stock, machine);
    }
    avoid_new_overlaps(choices, &before);
}

bool may_run_on_port(const Parameter *parameter, const Instruction *instruction,
                     const Machine *machine, const GPtrArray *rules)
{
    PortChoices choices;
    choose_ports(&choices, instruction, instruction->uses, machine, rules);
    return having_port(&choices, scope_of(parameter, &choices, machine), parameter->port) != 0;
}

bool has_work_of_set(const Instruction *instruction, const Machine *machine, PortSetKind kind)
{
    PortChoices choices;
    choose_ports(&choices, instruction, instruction->uses, machine, NULL);
    for (int i = 0; i < choices.count; i++)
        if (choices.items[i].set == (int)kind)
            return true;
    return false;
}

int limit_behind_port(const Parameter *parameter, const Instruction *instruction,
                      const Machine *machine)
{
    PortChoices choices;
    choose_ports(&choices, instruction, instruction->uses, machine, NULL);
    const ChoiceMask scope = scope_of(parameter, &choices, machine);
    if (!scope || having_port(&choices, scope, parameter->port))
        return NO_RESOURCE;
    const ChoiceMask takers =
        takers_of_port(&choices, scope, parameter->port, instruction, machine);
    const PortChoice *taker = &choices.items[__builtin_ctzll(takers)];
    for (int i = 0; i < MIN(choices.count, MAX_RESOURCES); i++) {
        const PortChoice *other = &choices.items[i];
        if (!(takers & resource_bit(i)) &&
            count_units(machine, other->ports) <= count_units(machine, taker->ports) &&
            is_for_access(machine, instruction, other) ==
                is_for_access(machine, instruction, taker) &&
            other->cycles * count_units(machine, taker->ports) >=
                taker->cycles * count_units(machine, other->ports))
            return other->origin;
    }
    return NO_RESOURCE;
}
