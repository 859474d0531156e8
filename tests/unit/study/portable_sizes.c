/* The sizes that have one name on every CPU, tried on every CPU. */
#include <math.h>

#include "sweep/evaluator.h"
#include "unit.h"
#include "llvm/probes.h"

typedef struct {
    Target *target;
    const Machine *stock;
    Kernel *probes[WORK_KINDS]; /* each is independent of its earlier iterations */
} Cpu;

static const struct {
    ParameterKind kind;
    WorkKind work;
} SIZES[] = {{PARAMETER_ALU_PORTS, WORK_ADD},      {PARAMETER_FP_PORTS, WORK_FP_ADD},
             {PARAMETER_LOAD_PORTS, WORK_LOAD},    {PARAMETER_STORE_PORTS, WORK_STORE},
             {PARAMETER_PRF_INT, WORK_ADD},        {PARAMETER_PRF_FP, WORK_FP_ADD},
             {PARAMETER_SCHEDULER_SIZE, WORK_ADD}, {PARAMETER_ISSUE_WIDTH, WORK_ADD}};
enum { SIZE_KINDS = G_N_ELEMENTS(SIZES), ITERATIONS = 120 };

static Setting setting_of(const Cpu *cpu, ParameterKind kind, double value)
{
    return (Setting){parameter_of(cpu->stock, kind, 0), value};
}

/* Adding, multiplying and vectors may each have ports of their own, so floating-point work is one
 * of each. NAN if the run fails. */
static double cycles_with(const Cpu *cpu, WorkKind work, const Setting *settings, int count)
{
    g_autoptr(Evaluator) evaluator = evaluator_new();
    Kernel kernel = *cpu->probes[work];
    Instruction mix[3] = {kernel.instructions[0]};
    kernel.instructions = mix;
    if (work == WORK_FP_ADD && cpu->probes[WORK_FP_MULTIPLY])
        mix[kernel.count++] = cpu->probes[WORK_FP_MULTIPLY]->instructions[0];
    if (work == WORK_FP_ADD && cpu->probes[WORK_VECTOR_FP])
        mix[kernel.count++] = cpu->probes[WORK_VECTOR_FP]->instructions[0];
    Experiment experiment = {cpu->stock, &kernel, settings, .setting_count = count};
    RunOptions options = {ITERATIONS, LEVEL_SUMMARY, .histogram_bins = 2, .extrapolate = true};
    return outcome_cycles_per_iteration(evaluate_point(evaluator, &experiment, NULL, &options));
}

static void expect(bool holds, const Cpu *cpu, const char *name, const char *claim)
{
    if (!holds)
        g_printerr("%s (%s): %s %s\n", cpu->stock->cpu, cpu->stock->arch, name, claim);
    CU_ASSERT(holds);
}

static void check_stock_values(const Cpu *cpu)
{
    Setting settings[SIZE_KINDS];
    int count = 0;
    for (int s = 0; s < SIZE_KINDS; s++) {
        Setting setting = setting_of(cpu, SIZES[s].kind, 0);
        setting.value = parameter_value(&setting.parameter, cpu->stock, NULL, 0);
        if (!parameter_inert_reason(&setting.parameter, cpu->stock))
            settings[count++] = setting;
    }
    for (WorkKind work = 0; work < WORK_KINDS; work++)
        if (cpu->probes[work])
            expect(cycles_with(cpu, work, settings, count) == cycles_with(cpu, work, NULL, 0), cpu,
                   cpu->probes[work]->instructions->opcode, "changes at the stock values");
}

/* Dispatch waits for such a unit to be free, however many ports there are. */
static bool has_unbuffered_unit(const Machine *machine)
{
    for (int r = 0; r < machine->resource_count; r++)
        if (machine->sizes[SIZE_BUFFER + r] == 0)
            return true;
    return false;
}

/* Dispatch and retirement are out of the way, and there are 4 ports of the work's kind. */
static void check_size_bites(const Cpu *cpu, ParameterKind kind, WorkKind work)
{
    Setting settings[] = {setting_of(cpu, PARAMETER_DISPATCH_WIDTH, 16),
                          setting_of(cpu, PARAMETER_RETIRE_WIDTH, INFINITY),
                          setting_of(cpu, PARAMETER_ALU_PORTS, 4), setting_of(cpu, kind, 1)};
    const Parameter *size = &settings[3].parameter;
    bool acts = cpu->probes[work] && !parameter_inert_reason(size, cpu->stock);
    expect(acts || (!cpu->probes[WORK_FP_ADD] && work == WORK_FP_ADD), cpu, size->name,
           "cannot act");
    if (!acts)
        return;
    double least = cycles_with(cpu, work, settings, 4);
    double stock = cycles_with(cpu, work, settings, 3);
    expect(least >= 1, cpu, size->name, "= 1 allows more than one instruction a cycle");
    /* Silvermont's multiplier alone takes as long as one port does for both. */
    bool is_hidden =
        kind == PARAMETER_FP_PORTS && g_str_has_prefix(cpu->stock->resources[0].name, "SLM");
    if (parameter_value(size, cpu->stock, NULL, 0) > 1 && !is_hidden)
        expect(least > stock, cpu, size->name, "does not bite");
    settings[3].value = 8;
    if (is_port_count(size) && !has_unbuffered_unit(cpu->stock))
        expect(cycles_with(cpu, work, settings, 4) < 0.7 * least, cpu, size->name,
               "= 8 is no gain");
}

static void check_all_work_runs(const Cpu *cpu, int ports)
{
    Setting settings[PORTS_STORE + 1];
    for (int set = 0; set <= PORTS_STORE; set++)
        settings[set] = setting_of(cpu, PARAMETER_ALU_PORTS + set, ports);
    for (WorkKind work = 0; work < WORK_KINDS; work++)
        if (cpu->probes[work])
            expect(!isnan(cycles_with(cpu, work, settings, G_N_ELEMENTS(settings))), cpu,
                   cpu->probes[work]->instructions->opcode, "fails on other ports");
}

TEST(portable_sizes_change_nothing_at_stock_and_bite_on_every_cpu)
{
    g_autoptr(GArray) cpus = list_cpus();
    int out_of_order = 0;
    for (guint c = 0; c < cpus->len; c++) {
        const CpuInfo *info = &g_array_index(cpus, CpuInfo, c);
        g_autoptr(Target) target =
            target_open(&(TargetOptions){.cpu = info->name, .triple = info->triple}, NULL);
        CU_ASSERT_PTR_NOT_NULL_FATAL(target);
        Cpu cpu = {target, .stock = target_machine(target)};
        for (WorkKind work = 0; work < WORK_KINDS; work++)
            if ((cpu.probes[work] = lower_probe(target, work)))
                cpu.probes[work]->instructions->read_count = 0;
        check_stock_values(&cpu);
        for (int ports = 1; ports < 8 && g_str_equal(info->name, info->model); ports += 3)
            check_all_work_runs(&cpu, ports);
        out_of_order += !info->in_order;
        for (int s = 0; !info->in_order && s < SIZE_KINDS; s++)
            check_size_bites(&cpu, SIZES[s].kind, SIZES[s].work);
        for (WorkKind work = 0; work < WORK_KINDS; work++)
            g_clear_pointer(&cpu.probes[work], kernel_free);
    }
    CU_ASSERT(out_of_order > 100);
}
