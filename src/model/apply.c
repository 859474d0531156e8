#include "model/apply.h"

#include <math.h>
#include <string.h>

#include "model/port_counts.h"
#include "model/port_map.h"
#include "model/ports.h"

int32_t size_from_value(double value)
{
    return value == INFINITY ? UNLIMITED : (int32_t)value;
}

double lowering_class(const Parameter *parameter, double value)
{
    if (parameter->kind == PARAMETER_BUFFER)
        return value == INFINITY ? value : MIN(value, 2);
    if (parameter->kind == PARAMETER_SCHEDULER_SIZE)
        return value == INFINITY ? value : 0;
    return parameter_size_index(parameter) >= 0 ? 0 : value;
}

bool is_replaced(const Setting *setting, const Setting *end)
{
    for (const Setting *later = setting + 1; later != end; later++)
        if (parameter_equal(&setting->parameter, &later->parameter))
            return true;
    return false;
}

static void add_new_ports(Machine *machine, const Setting *settings, int count)
{
    for (int i = 0; i < count; i++)
        if (settings[i].parameter.kind == PARAMETER_NEW_PORT)
            add_new_port(machine, g_intern_string(strchr(settings[i].parameter.name, '.') + 1));
}

Machine with_new_ports(const Machine *stock, const Setting *settings, int count)
{
    Machine machine = *stock;
    add_new_ports(&machine, settings, count);
    return machine;
}

/* The new files only count registers: renaming stays as the model has it. */
static void add_bank_files(Machine *machine)
{
    if (machine->file_count > 1)
        return;
    machine->files[BANK_INT] = (RegisterFile){"int", UNLIMITED, false};
    machine->files[BANK_FP] = (RegisterFile){"fp", UNLIMITED, false};
    machine->file_count = BANKS;
    machine->has_added_files = true;
}

void make_room_for(Machine *machine, const Parameter *parameter)
{
    if (is_bank_file(parameter))
        add_bank_files(machine);
    else if (is_port_count(parameter))
        reserve_added_ports(machine, port_set_of(parameter));
}

/* Ports are counted once their units are known. A number of units that was given stays. */
static void count_ports(Machine *machine, const Setting *settings, int count)
{
    ResourceMask given = 0;
    for (int i = 0; i < count; i++)
        if (settings[i].parameter.kind == PARAMETER_UNITS)
            given |= resource_bit(settings[i].parameter.index);
    for (ParameterKind kind = PARAMETER_ALU_PORTS; kind <= PARAMETER_STORE_PORTS; kind++)
        for (const Setting *setting = settings; setting < settings + count; setting++)
            if (setting->parameter.kind == kind && !is_replaced(setting, settings + count))
                set_port_count(machine, port_set_of(&setting->parameter), (int)setting->value,
                               given);
}

void apply_to_machine(Machine *machine, const Setting *settings, int count)
{
    bool counts_ports = false;
    add_new_ports(machine, settings, count);
    for (int i = 0; i < count; i++) {
        const Setting *setting = &settings[i];
        const Parameter *parameter = &setting->parameter;
        int size = parameter_size_index(parameter);
        counts_ports |= is_port_count(parameter);
        if (is_bank_file(parameter))
            add_bank_files(machine);
        if (size >= 0)
            machine->sizes[size] = size_from_value(setting->value);
        else if (is_mechanism(parameter))
            ((int64_t *)&machine->mechanisms)[parameter->kind - PARAMETER_MECHANISM] =
                setting->value == INFINITY ? UNLIMITED : (int64_t)setting->value;
        else if (parameter->kind == PARAMETER_UNITS)
            set_units(machine, parameter->index, (int)setting->value);
        else if (parameter->kind == PARAMETER_NOALIAS)
            machine->noalias = setting->value != 0;
        else if (parameter->kind == PARAMETER_CALL_LATENCY)
            machine->call_latency = (int)setting->value;
    }
    if (counts_ports)
        count_ports(machine, settings, count);
}

static size_t changeable_bytes(const Instruction *instruction)
{
    return instruction->write_count * sizeof(Write) +
           room_for_uses(instruction) * sizeof(ResourceUse) +
           room_for_model_uses(instruction) * sizeof(ModelUse);
}

static void restore(Instruction *instruction, const Instruction *stock)
{
    instruction->uops = stock->uops;
    instruction->latency = stock->latency;
    instruction->use_count = stock->use_count;
    instruction->model_use_count = stock->model_use_count;
    instruction->groups = stock->groups;
    instruction->has_no_port = false;
    instruction->overlapping_groups = stock->overlapping_groups;
    for (int i = 0; i < stock->write_count; i++)
        instruction->writes[i] = stock->writes[i];
    for (int i = 0; i < stock->use_count; i++)
        instruction->uses[i] = stock->uses[i];
    for (int i = 0; i < stock->model_use_count; i++)
        instruction->model_uses[i] = stock->model_uses[i];
}

Kernel *changeable_kernel(const Kernel *stock)
{
    size_t bytes = sizeof(Kernel) + stock->count * sizeof(Instruction);
    for (int i = 0; i < stock->count; i++)
        bytes += changeable_bytes(&stock->instructions[i]);
    Kernel *kernel = g_malloc(bytes);
    *kernel = *stock;
    kernel->instructions = (Instruction *)(kernel + 1);
    void *unused = kernel->instructions + stock->count;
    for (int i = 0; i < stock->count; i++) {
        Instruction *instruction = &kernel->instructions[i];
        *instruction = stock->instructions[i];
        instruction->writes = unused;
        instruction->uses = (ResourceUse *)(instruction->writes + instruction->write_count);
        instruction->model_uses = (ModelUse *)(instruction->uses + room_for_uses(instruction));
        unused = instruction->model_uses + room_for_model_uses(instruction);
        restore(instruction, &stock->instructions[i]);
    }
    return kernel;
}

static void set_call_latency(Instruction *instruction, int latency)
{
    if (instruction->takes_call_latency)
        instruction->latency = latency;
    for (int i = 0; i < instruction->write_count; i++)
        if (instruction->writes[i].takes_call_latency)
            instruction->writes[i].latency = latency;
}

static void set_latency(Instruction *instruction, int latency)
{
    int slowest = 0;
    for (int i = 0; i < instruction->write_count; i++)
        slowest = MAX(slowest, instruction->writes[i].latency);
    instruction->latency = latency;
    for (int i = 0; i < instruction->write_count; i++) {
        Write *write = &instruction->writes[i];
        write->latency = write->latency == slowest ? latency : MIN(write->latency, latency);
    }
}

static void add_latency(Instruction *instruction, int64_t extra)
{
    instruction->latency = (int)CLAMP(instruction->latency + extra, 0, MAX_CYCLES);
    for (int i = 0; i < instruction->write_count; i++) {
        Write *write = &instruction->writes[i];
        write->latency = (int)CLAMP(write->latency + extra, 0, MAX_CYCLES);
    }
}

/* The class's own entries give the reciprocal throughput that the views print. A group's entry
 * includes the cycles of everything inside it. */
static void add_model_cycles(Instruction *instruction, const Machine *machine, int resource,
                             int cycles)
{
    ResourceMask inside = ports_of(machine, resource);
    for (int i = 0; i < instruction->model_use_count; i++) {
        ModelUse *use = &instruction->model_uses[i];
        bool around = (machine->resources[use->resource].members & inside) == inside;
        if (use->release_cycle > 0 && (around || use->resource == resource))
            use->release_cycle = MAX(use->release_cycle + cycles, use->acquire_cycle + 1);
    }
}

/* As if its class listed no resource, like that of a zero idiom. */
static void free_of_units(Instruction *instruction)
{
    instruction->use_count = instruction->model_use_count = 0;
    instruction->buffers = instruction->groups = 0;
    instruction->overlapping_groups = instruction->issues_immediately = false;
}

static void set_busy(Instruction *instruction, const Machine *machine, const Setting *setting)
{
    int most = (int)setting->value;
    int longest = longest_hold(instruction);
    if (most >= longest && only_shortens(&setting->parameter))
        return;
    for (int i = 0; i < instruction->use_count; i++) {
        ResourceUse *use = &instruction->uses[i];
        if (use->cycles > most || use->cycles == longest) {
            add_model_cycles(instruction, machine, use->resource, most - use->cycles);
            use->cycles = most;
        }
    }
}

/* Between two resources the model's order decides, so that the order of a config does not. */
static const Setting *winner(const Setting *best, const Setting *other)
{
    if (!best)
        return other;
    const Parameter *a = &best->parameter;
    const Parameter *b = &other->parameter;
    return (a->match != b->match ? a->match < b->match : a->index < b->index) ? best : other;
}

static void apply_to_instruction(Instruction *instruction, const Machine *machine,
                                 const Setting *settings, int count)
{
    const Setting *latency = NULL;
    const Setting *busy = NULL;
    const Setting *uops = NULL;
    instruction->extra_load_latency =
        instruction->may_load && !machine->in_order
            ? (int)machine->mechanisms.caches[CACHE_L1D].latency - machine->basics.load_latency
            : 0;
    int64_t extra = instruction->extra_load_latency;
    for (int i = 0; i < count; i++) {
        const Setting *setting = &settings[i];
        const Parameter *parameter = &setting->parameter;
        if (parameter_row(parameter)->subject != OF_INSTRUCTIONS ||
            parameter->kind == PARAMETER_RUNS || isnan(setting->value) ||
            !parameter_matches(parameter, instruction) || is_replaced(setting, settings + count))
            continue;
        if (parameter->kind == PARAMETER_LATENCY)
            latency = winner(latency, setting);
        else if (parameter->kind == PARAMETER_BUSY)
            busy = winner(busy, setting);
        else if (parameter->kind == PARAMETER_UOPS)
            uops = winner(uops, setting);
        else
            extra += (int64_t)setting->value;
        if (parameter->kind == PARAMETER_EXTRA_LATENCY && parameter->match == MATCH_LOAD)
            instruction->extra_load_latency += (int)setting->value;
    }
    if (latency)
        set_latency(instruction, (int)latency->value);
    if (extra)
        add_latency(instruction, extra);
    instruction->has_given_uops = uops != NULL;
    if (uops)
        instruction->uops = (int)uops->value;
    if (busy && busy->value == 0)
        free_of_units(instruction);
    else if (busy)
        set_busy(instruction, machine, busy);
}

static void retime(Kernel *kernel, const Kernel *stock, const Machine *machine,
                   const Setting *settings, int count)
{
    for (int i = 0; i < kernel->count; i++) {
        Instruction *instruction = &kernel->instructions[i];
        restore(instruction, &stock->instructions[i]);
        lower_buffers(instruction, machine);
        set_call_latency(instruction, machine->call_latency);
        apply_to_instruction(instruction, machine, settings, count);
    }
}

void apply_to_kernel(Kernel *kernel, const Kernel *stock, Machine *machine, const Setting *settings,
                     int count)
{
    retime(kernel, stock, machine, settings, count);
    edit_ports(kernel, stock, machine, settings, count);
}

Machine changed_machine(const Machine *stock, const Setting *settings, int count)
{
    Machine machine = *stock;
    apply_to_machine(&machine, settings, count);
    return machine;
}

Kernel *changed_kernel(const Kernel *stock, const Machine *machine, const Setting *settings,
                       int count)
{
    Kernel *kernel = changeable_kernel(stock);
    retime(kernel, stock, machine, settings, count);
    return kernel;
}
