#include "study/port_table.h"

#include "model/port_counts.h"
#include "model/ports.h"
#include "llvm/probes.h"

const char *const WORK_NAMES[WORK_KINDS] = {
    [WORK_ADD] = "add",         [WORK_SHIFT] = "shift",    [WORK_MULTIPLY] = "mul",
    [WORK_DIVIDE] = "div",      [WORK_BRANCH] = "branch",  [WORK_LOAD] = "load",
    [WORK_STORE] = "store",     [WORK_FP_ADD] = "fadd",    [WORK_FP_MULTIPLY] = "fmul",
    [WORK_FMA] = "fma",         [WORK_FP_DIVIDE] = "fdiv", [WORK_VECTOR_FP] = "vfadd",
    [WORK_VECTOR_ADD] = "vadd", [WORK_SHUFFLE] = "shuffle"};

/* The resources of the uses that are most like ports. */
static ResourceMask issue_ports(const Instruction *instruction, const Machine *edited,
                                const Machine *machine)
{
    int best = INT_MAX;
    ResourceMask ports = 0;
    for (int u = 0; u < instruction->use_count; u++) {
        const int origin = origin_of(&instruction->uses[u]);
        const int rank =
            2 * port_rank(machine, origin) + (machine->resources[origin].super != NO_RESOURCE);
        if (rank <= best)
            ports = (rank < best ? 0 : ports) | ports_of(edited, instruction->uses[u].resource);
        best = MIN(best, rank);
    }
    return ports;
}

void port_table_make(PortTable *table, Target *target, const Setting *settings, int count)
{
    *table = (PortTable){.machine = changed_machine(target_machine(target), settings, count)};
    ResourceMask ports = 0;
    for (WorkKind work = 0; work < WORK_KINDS; work++) {
        g_autoptr(Kernel) stock = lower_probe(target, work);
        if (!stock)
            continue;
        Machine edited = table->machine;
        g_autofree Kernel *kernel = changeable_kernel(stock);
        apply_to_kernel(kernel, stock, &edited, settings, count);
        const Instruction *probe = kernel->instructions;
        table->examples[work] = g_strdup(probe->mnemonic);
        for (int u = 0; !probe->has_no_port && u < probe->use_count; u++)
            table->takes[work] |= ports_of(&edited, probe->uses[u].resource);
        table->behind_ports |= table->takes[work];
        ports |= issue_ports(probe, &edited, &table->machine);
    }
    table->behind_ports &= ~ports;
    for (PortSetKind kind = 0; kind < PORT_SETS; kind++)
        if (limit_of_set(&table->machine, kind) != NO_RESOURCE)
            table->behind_ports |= resource_bit(limit_of_set(&table->machine, kind));
}

void port_table_clear(PortTable *table)
{
    for (WorkKind work = 0; work < WORK_KINDS; work++)
        g_free(table->examples[work]);
}
