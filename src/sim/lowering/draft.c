#include "sim/lowering/draft.h"

const MemoryOperand *find_access(const Instruction *instruction, bool stores)
{
    for (int m = 0; m < instruction->memory_operand_count; m++) {
        const MemoryOperand *operand = &instruction->memory_operands[m];
        if (stores ? operand->stores : operand->loads)
            return operand;
    }
    return NULL;
}

ResourceMask all_ports_of(const Machine *machine, ResourceMask resources)
{
    ResourceMask ports = 0;
    FOR_EACH_BIT (resource, resources)
        ports |= ports_of(machine, (int)resource);
    return ports;
}

void add_use(Instruction *work, int resource, int cycles)
{
    add_resource_use(work, (ResourceUse){.resource = resource, .cycles = cycles});
}

void add_alu_use(Instruction *work, const Machine *machine)
{
    const int alu = machine->basics.alu;
    add_resource_use(work, moved_use(alu, machine->edited_alu ? machine->edited_alu - 1 : alu, 1));
}

void shorten(Instruction *work, int cycles)
{
    work->latency = (int)larger(work->latency - cycles, 0);
    for (int w = 0; w < work->write_count; w++)
        work->writes[w].latency = (int)larger(work->writes[w].latency - cycles, 0);
}
