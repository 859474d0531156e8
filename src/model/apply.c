#include "model/apply.h"

#include <math.h>
#include <string.h>

#include "model/ports.h"

int32_t size_from_value(double value)
{
    return value == INFINITY ? UNLIMITED : (int32_t)value;
}

double lowering_class(const Parameter *parameter, double value)
{
    if (parameter->kind == PARAMETER_BUFFER)
        return value == INFINITY ? value : MIN(value, 2);
    return parameter_size_index(parameter) >= 0 ? 0 : value;
}

static void set_units(Machine *machine, int resource, int units)
{
    int added = units - machine->resources[resource].units;
    for (int i = 0; i < machine->resource_count; i++)
        if (i == resource || (machine->resources[i].members >> resource & 1))
            machine->resources[i].units += added;
}

void apply_to_machine(Machine *machine, const Setting *settings, int count)
{
    for (int i = 0; i < count; i++) {
        const Setting *setting = &settings[i];
        const Parameter *parameter = &setting->parameter;
        int size = parameter_size_index(parameter);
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
}

static size_t changeable_bytes(const Instruction *instruction)
{
    return instruction->write_count * sizeof(Write) + instruction->use_count * sizeof(ResourceUse) +
           instruction->model_use_count * sizeof(ModelUse);
}

static void restore(Instruction *instruction, const Instruction *stock)
{
    instruction->uops = stock->uops;
    instruction->latency = stock->latency;
    instruction->use_count = stock->use_count;
    instruction->model_use_count = stock->model_use_count;
    instruction->groups = stock->groups;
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
        instruction->model_uses = (ModelUse *)(instruction->uses + instruction->use_count);
        unused = instruction->model_uses + instruction->model_use_count;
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

static bool is_replaced(const Setting *setting, const Setting *end)
{
    for (const Setting *later = setting + 1; later != end; later++)
        if (parameter_equal(&setting->parameter, &later->parameter))
            return true;
    return false;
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
    int64_t extra = 0;
    instruction->extra_load_latency = 0;
    for (int i = 0; i < count; i++) {
        const Setting *setting = &settings[i];
        const Parameter *parameter = &setting->parameter;
        if (parameter_row(parameter)->subject != OF_INSTRUCTIONS || isnan(setting->value) ||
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
            instruction->extra_load_latency = (int)setting->value;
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

void apply_to_kernel(Kernel *kernel, const Kernel *stock, const Machine *machine,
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
    apply_to_kernel(kernel, stock, machine, settings, count);
    return kernel;
}
