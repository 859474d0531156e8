/* The properties of the core that a few fixed probes show. */
#include <math.h>

#include "calibrate/calibration.h"
#include "calibrate/curves.h"
#include "model/ports.h"

enum { MOST_PROBES = 3 };

#define EACH(list, lines) ".irp n," list "\n" lines "\n.endr\n"
#define EIGHT "8,9,10,11,12,13,14,15"
#define ZERO_IDIOMS(list) EACH(list, "xor %r\\n\\()d, %r\\n\\()d; xorps %xmm\\n, %xmm\\n")

typedef enum {
    BY_RATE,    /* the most instructions that a probe gets through in a cycle */
    BY_LATENCY, /* the cycles of the probe */
    BY_FIT      /* the value up to `most` with which the model fits the probes best */
} Method;

typedef struct {
    const char *section;
    const char *parameter;
    Method method;
    int most;
    const char *what; /* one pass through the first probe does */
    const char *probes[MOST_PROBES];
} Property;

static const char WIDTHS[] = "Dispatch and renaming";
static const char PORTS[] = "Ports";
static const char LOADS[] = "Loads and store forwarding";

/* Each rests on those before it. No-ops would not show the width, since some cores fuse them. */
// clang-format off
static const Property PROPERTIES[] = {
    {WIDTHS, "dispatch_width", BY_RATE, 0, "instructions",
     {ZERO_IDIOMS(EIGHT),
      EACH("8,9,10,11", "add %rcx, %r\\n; mov 8 * \\n(%rdi), %rax; pand %xmm0, %xmm\\n")}},
    {WIDTHS, "move_elimination", BY_FIT, 1, "a multiplication and three moves in a chain",
     {"imul %rax, %rax; mov %rax, %rbx; mov %rbx, %rcx; mov %rcx, %rax"}},
    {WIDTHS, "macro_fusion", BY_FIT, 1, "a comparison, a branch and eight zero idioms",
     {"cmp %rcx, %rcx; jne 1f; 1:" ZERO_IDIOMS("8,9,10,11")}},
    {WIDTHS, "partial_merge", BY_FIT, 1, "a multiplication whose result is partly overwritten",
     {"imul %eax, %eax; mov %cl, %al; movzbl %al, %eax"}},
    {PORTS, "alu_ports", BY_RATE, 0, "additions", {EACH("ax,bx,dx,si," EIGHT, "add %rcx, %r\\n")}},
    {PORTS, "load_ports", BY_RATE, 0, "loads", {EACH(EIGHT, "mov 8 * \\n(%rdi), %r\\n")}},
    {PORTS, "store_ports", BY_RATE, 0, "stores", {EACH(EIGHT, "mov %r\\n, 8 * \\n(%rdi)")}},
    {PORTS, "fp_ports", BY_RATE, 0, "additions and multiplications of floats",
     {"addps %xmm15, %xmm0; mulps %xmm15, %xmm1; addps %xmm15, %xmm2; mulps %xmm15, %xmm3\n"
      "addps %xmm15, %xmm4; mulps %xmm15, %xmm5; addps %xmm15, %xmm6; mulps %xmm15, %xmm7\n"
      "addps %xmm15, %xmm8; mulps %xmm15, %xmm9; addps %xmm15, %xmm10; mulps %xmm15, %xmm11\n"
      "addps %xmm15, %xmm12; mulps %xmm15, %xmm13",
      EACH("0,1,2,3,4,5", "vaddps %xmm15, %xmm14, %xmm\\n; vmulps %xmm15, %xmm14, %xmm\\n")}},
    {PORTS, "complex_lea_latency", BY_FIT, 4, "an lea of three parts, in a chain",
     {"lea 8(%rax,%rcx), %rax", EACH(EIGHT, "lea 8(%rax,%rcx), %r\\n")}},
    {LOADS, "l1d.latency", BY_LATENCY, 0, "a load with an index, in a chain",
     {"mov (%rax,%rcx,8), %rax"}},
    {LOADS, "fast_pointer_chase", BY_FIT, 1, "a load without one", {"mov (%rax), %rax"}},
    {LOADS, "stack_engine", BY_FIT, 1, "two pops", {"pop %rax; pop %rbx"}},
    {LOADS, "store_forward_latency", BY_FIT, 16, "a multiplication, a store and a load in a chain",
     {"imul %rax, %rax; lea 8(%rdi), %rbx; mov %rax, 8(%rdi); mov (%rbx), %rax",
      "imul %eax, %eax; mov %al, (%rdi); movzbl (%rdi), %eax",
      "imul %rax, %rax; mov %rax, 8(%rsp); mov 8(%rsp), %rax"}},
    {LOADS, "forward_failure_latency", BY_FIT, 40, "a narrow store and a wide load in a chain",
     {"mov %eax, 4(%rdi); mov (%rdi), %rax"}},
    {LOADS, "atomic_latency", BY_FIT, 60, "a locked addition", {"lock addl %eax, (%rdi)"}},
};

#define VECTOR_LOADS(list) EACH(list, "movaps 16 * \\n(%rsi), %xmm\\n")
#define VECTOR_STORE "movaps %xmm8, (%rdi)"

static const char *const MIXES[] = {VECTOR_LOADS("0,1") VECTOR_STORE, VECTOR_LOADS("0") VECTOR_STORE,
                                    VECTOR_LOADS("0,1,2") VECTOR_STORE, VECTOR_LOADS("0,1,2,3")};
// clang-format on

static double rate_of(const Probe *probe)
{
    return probe->kernel->count / probe->figure.cycles;
}

/* Puts the probes that can be used first, and returns how many they are. */
static int usable_first(Probe **probes, int count)
{
    int usable = 0;
    for (int i = 0; i < count; i++) {
        Probe *probe = probes[i];
        if (!probe->obstacle) {
            probes[i] = probes[usable];
            probes[usable++] = probe;
        }
    }
    return usable;
}

static const Probe *fastest_of(Probe *const *probes, int count)
{
    const Probe *fastest = probes[0];
    for (int i = 1; i < count; i++)
        if (probes[i]->kernel && fastest->kernel && rate_of(probes[i]) > rate_of(fastest))
            fastest = probes[i];
    return fastest;
}

static char *evidence_of(const Property *property, const Probe *probe)
{
    if (!probe->kernel || !(probe->figure.cycles > 0))
        return NULL;
    if (property->method == BY_RATE)
        return g_strdup_printf("%.2f %s a cycle", rate_of(probe), property->what);
    return g_strdup_printf("%.2f cycles for %s", probe->figure.cycles, property->what);
}

/* A count is not taken where the model fits the probes better as it is. Dispatch may have hidden
 * some ports, for one. */
static double choose_value(Calibration *calibration, const Property *property,
                           const Parameter *parameter, Probe *const *probes, int count)
{
    if (property->method == BY_FIT)
        return best_value(calibration, parameter, 0, property->most, probes, count);
    const double value = property->method == BY_RATE
                             ? ports_for_rate(rate_of(fastest_of(probes, count)))
                             : round(probes[0]->figure.cycles);
    const double present = value_under(calibration, calibration->settings, parameter, NULL);
    if (!parameter_check(parameter, value, NULL))
        return value;
    const double gain = misfit(calibration, probes, count) -
                        misfit_with(calibration, (Setting){*parameter, value}, probes, count);
    const bool is_hidden = property->method == BY_RATE && value < present && gain < LEAST_GAIN &&
                           value >= calibrated_machine(calibration).sizes[SIZE_DISPATCH_WIDTH];
    return gain < -LEAST_GAIN || is_hidden ? present : value;
}

static void settle(Calibration *calibration, const Property *property, Probe **probes, int count)
{
    const Probe *shown = property->method == BY_RATE ? fastest_of(probes, count) : probes[0];
    Finding finding = {.parameter = named_parameter(calibration, "%s", property->parameter),
                       .evidence = evidence_of(property, shown),
                       .spread = shown->figure.spread,
                       .obstacle = g_strdup(shown->obstacle)};
    if (!finding.obstacle)
        finding.value = choose_value(calibration, property, &finding.parameter, probes,
                                     usable_first(probes, count));
    calibration->section = property->section;
    add_finding(calibration, finding, NULL);
    if (!finding.obstacle && finding.parameter.kind == PARAMETER_DISPATCH_WIDTH) {
        raise_to(calibration, "retire_width", finding.value, "no less than dispatch_width");
        raise_to(calibration, "uop_cache_width", finding.value, "no less than dispatch_width");
    }
}

/* A model may have vector loads and stores compete for a unit where the core does not. One more is
 * added if that mends these mixes by more than it spoils them. */
static void part_loads_from_stores(Calibration *calibration, Probe **probes)
{
    const Machine machine = calibrated_machine(calibration);
    if (usable_first(probes, G_N_ELEMENTS(MIXES)) < (int)G_N_ELEMENTS(MIXES))
        return;
    const Kernel *mix = probes[0]->kernel;
    const Instruction *load = &mix->instructions[0];
    const Instruction *store = &mix->instructions[mix->count - 1];
    ResourceMask shared = 0;
    for (int i = 0; i < load->use_count; i++)
        for (int j = 0; j < store->use_count; j++)
            if (load->uses[i].resource == store->uses[j].resource &&
                !machine.resources[load->uses[i].resource].members)
                shared |= resource_bit(load->uses[i].resource);
    FOR_EACH_RESOURCE (resource, shared) {
        const int units = machine.resources[resource].units;
        Finding finding = {.parameter = parameter_of(&machine, PARAMETER_UNITS, resource),
                           .spread = probes[0]->figure.spread};
        finding.value = best_value(calibration, &finding.parameter, units + 1, units + 1, probes,
                                   G_N_ELEMENTS(MIXES));
        if (finding.value == units)
            continue;
        finding.evidence = g_strdup_printf("%.2f cycles for two vector loads and a store",
                                           probes[0]->figure.cycles);
        add_finding(calibration, finding, NULL);
    }
}

static int probe_count(const Property *property)
{
    int count = 0;
    while (count < MOST_PROBES && property->probes[count])
        count++;
    return count;
}

void calibrate_core(Calibration *calibration)
{
    const Property *const end = PROPERTIES + G_N_ELEMENTS(PROPERTIES);
    g_autoptr(GPtrArray) probes = probe_list_new();
    for (const Property *property = PROPERTIES; property < end; property++)
        for (int i = 0; i < probe_count(property); i++)
            g_ptr_array_add(probes, probe_new(calibration, property->probes[i], PROBE_UNROLLED));
    for (size_t i = 0; i < G_N_ELEMENTS(MIXES); i++)
        g_ptr_array_add(probes, probe_new(calibration, MIXES[i], PROBE_UNROLLED));
    Probe **next = (Probe **)probes->pdata;
    calibration->time_probes(calibration, next, (int)probes->len);
    for (const Property *property = PROPERTIES; property < end; property++) {
        settle(calibration, property, next, probe_count(property));
        next += probe_count(property);
    }
    part_loads_from_stores(calibration, next);
}
