#include "model/prerequisites.h"

#include <math.h>

#include "model/mechanisms.h"
#include "model/port_choice.h"
#include "model/ports.h"
#include "model/variable.h"

enum { MOST_ALTERNATIVES = 7 };

/* The dependent parameter does nothing while all the others have their idle values. */
typedef struct {
    ParameterKind dependent;
    const char *condition;
    struct {
        ParameterKind kind;
        double idle;
    } others[MOST_ALTERNATIVES];
} Prerequisite;

#define NEEDS(dependent, other, idle, condition)                                                   \
    {                                                                                              \
        MECHANISM_KIND(dependent), condition,                                                      \
        {                                                                                          \
            {                                                                                      \
                MECHANISM_KIND(other), idle                                                        \
            }                                                                                      \
        }                                                                                          \
    }

static const Prerequisite PREREQUISITES[] = {
    NEEDS(store_forward_latency, memory_dependences, 0, "without memory_dependences = yes"),
    NEEDS(forward_failure_latency, memory_dependences, 0, "without memory_dependences = yes"),
    NEEDS(uop_cache_width, uop_cache_size, 0, "while uop_cache_size is 0"),
    NEEDS(microcode_penalty, decoder_uops, INFINITY, "while decoder_uops is unlimited"),
    NEEDS(unlamination, micro_fusion, 0, "without micro_fusion = yes"),
    NEEDS(last_decoder_fuses, macro_fusion, 0, "without macro_fusion = yes"),
    NEEDS(last_decoder_fuses, decode_width, INFINITY, "while decode_width is unlimited"),
    NEEDS(arithmetic_fusion, macro_fusion, 0, "without macro_fusion = yes"),
    {PARAMETER_NOALIAS, "with memory_dependences = yes", {{MECHANISM_KIND(memory_dependences), 1}}},
    {MECHANISM_KIND(uop_cache_size),
     "while fetch, decode and uop_cache_width are unlimited",
     {{MECHANISM_KIND(fetch_bytes), INFINITY},
      {MECHANISM_KIND(predecode_width), INFINITY},
      {MECHANISM_KIND(length_prefix_penalty), 0},
      {MECHANISM_KIND(decode_width), INFINITY},
      {MECHANISM_KIND(complex_decoders), INFINITY},
      {MECHANISM_KIND(decoder_uops), INFINITY},
      {MECHANISM_KIND(uop_cache_width), INFINITY}}},
};

static bool is_met(const Prerequisite *needed, const Machine *machine, const bool *varies)
{
    for (int i = 0; i < MOST_ALTERNATIVES && needed->others[i].kind; i++) {
        Parameter other = parameter_of(machine, needed->others[i].kind, 0);
        if ((varies && varies[other.kind]) ||
            parameter_value(&other, machine, NULL, 0) != needed->others[i].idle)
            return true;
    }
    return false;
}

static bool is_x86(const Machine *machine)
{
    return g_str_has_prefix(machine->arch, "x86") || g_str_has_suffix(machine->arch, "86") ||
           g_str_equal(machine->arch, "amd64");
}

static bool is_varied(const bool *varies, ParameterKind kind)
{
    return varies && varies[kind];
}

static ParameterKind size_kind(CacheLevel level)
{
    return (ParameterKind)(MECHANISM_KIND(caches) + level * sizeof(Cache) / sizeof(int64_t));
}

static bool is_fixed_at(const Machine *machine, const bool *varies, CacheLevel level, int64_t size)
{
    return machine->mechanisms.caches[level].size == size && !is_varied(varies, size_kind(level));
}

/* Why no access gets as far as this level, where CACHE_LEVELS is memory; or NULL. */
static const char *shield_of(CacheLevel level, const Machine *machine, const bool *varies)
{
    static const char *const reasons[] = {"while l1d.size is unlimited, as under model = llvm",
                                          "while l2.size is unlimited",
                                          "while l3.size is unlimited"};
    bool misses_code =
        machine->runs_recordings && !is_fixed_at(machine, varies, CACHE_L1I, UNLIMITED);
    for (CacheLevel above = misses_code ? CACHE_L2 : CACHE_L1D; above < level; above++)
        if (is_fixed_at(machine, varies, above, UNLIMITED))
            return reasons[above - CACHE_L1D];
    return NULL;
}

static const char *lack_in_cache(ParameterKind kind, CacheLevel level, const Machine *machine,
                                 const bool *varies)
{
    bool is_of_misses = kind != size_kind(level) + offsetof(Cache, latency) / sizeof(int64_t) &&
                        kind < MECHANISM_KIND(l2_bandwidth);
    const char *state =
        kind == size_kind(level)                 ? NULL
        : is_fixed_at(machine, varies, level, 0) ? "0"
        : (is_of_misses || level == CACHE_L1I) && is_fixed_at(machine, varies, level, UNLIMITED)
            ? "unlimited"
            : NULL;
    if (!state)
        return shield_of(level, machine, varies);
    g_autofree char *reason = g_strdup_printf("while %s.size is %s", cache_names[level], state);
    return g_intern_string(reason);
}

static const char *lack_in_recording(ParameterKind kind, const Machine *machine, const bool *varies)
{
    if (!machine->runs_recordings)
        return "without a recording, since a loop's code is at hand and its branches are predicted";
    if (kind < size_kind(CACHE_L1D))
        return lack_in_cache(kind, CACHE_L1I, machine, varies);
    bool is_perfect = machine->mechanisms.predictor_size == UNLIMITED &&
                      machine->mechanisms.btb_size == UNLIMITED &&
                      !is_varied(varies, MECHANISM_KIND(predictor_size)) &&
                      !is_varied(varies, MECHANISM_KIND(btb_size));
    return kind == MECHANISM_KIND(mispredict_penalty) && is_perfect
               ? "while predictor_size is unlimited"
               : NULL;
}

const char *lack_of_misses(const Parameter *parameter, const Machine *machine, const bool *varies)
{
    ParameterKind kind = parameter->kind;
    if (!needs_addresses(parameter))
        return NULL;
    if (kind < size_kind(CACHE_L1D) || kind >= MECHANISM_KIND(predictor_size))
        return lack_in_recording(kind, machine, varies);
    if (kind == MECHANISM_KIND(footprint))
        return is_fixed_at(machine, varies, CACHE_L1D, UNLIMITED)
                   ? "while l1d.size is unlimited; set model = hardware, or the caches' sizes"
                   : NULL;
    if (!meets_memory(machine) && !is_varied(varies, MECHANISM_KIND(footprint)))
        return "without a recording or a footprint, since every access hits";
    for (CacheLevel level = CACHE_L1D; level < CACHE_LEVELS; level++)
        if (kind < size_kind(level + 1))
            return lack_in_cache(kind, level, machine, varies);
    if (kind == MECHANISM_KIND(l2_bandwidth) || kind == MECHANISM_KIND(l3_bandwidth))
        return lack_in_cache(kind, kind == MECHANISM_KIND(l2_bandwidth) ? CACHE_L2 : CACHE_L3,
                             machine, varies);
    bool is_of_memory =
        kind == MECHANISM_KIND(memory_latency) || kind == MECHANISM_KIND(memory_bandwidth);
    return shield_of(is_of_memory ? CACHE_LEVELS : CACHE_L2, machine, varies);
}

/* Why the mechanism finds nothing to act on in this instruction set, or NULL. */
static const char *lack_of_instructions(ParameterKind kind, const Machine *machine)
{
    if (is_x86(machine))
        return NULL;
    if (kind == MECHANISM_KIND(stack_engine) || kind == MECHANISM_KIND(partial_merge) ||
        kind == MECHANISM_KIND(complex_lea_latency) || kind == MECHANISM_KIND(atomic_latency) ||
        kind == MECHANISM_KIND(length_prefix_penalty))
        return "it acts only on x86 instructions";
    if (kind == MECHANISM_KIND(macro_fusion) && g_str_has_prefix(machine->arch, "riscv"))
        return "it fuses a comparison with a branch, and these branches compare by themselves";
    if (machine->stack_pointer == NO_REGISTER &&
        (kind == MECHANISM_KIND(split_uops) || kind == MECHANISM_KIND(micro_fusion) ||
         kind == MECHANISM_KIND(memory_dependences) || kind == MECHANISM_KIND(fast_pointer_chase) ||
         kind == MECHANISM_KIND(macro_fusion) || kind == MECHANISM_KIND(move_elimination)))
        return "it acts only on x86, AArch64 and RISC-V instructions";
    return NULL;
}

static bool eliminates_moves(const Machine *machine)
{
    for (int r = 0; r < machine->register_count; r++)
        if (machine->registers[r].allows_move_elimination &&
            !machine->files[machine->registers[r].file].eliminates_only_zero_moves)
            return true;
    return false;
}

/* Switching a mechanism off does not take from LLVM's model what that has of it. */
static void warn_of_overlap(ParameterKind kind, const Machine *machine, const bool *varies,
                            GPtrArray *warnings)
{
    const Mechanisms *on = &machine->mechanisms;
    if (kind == MECHANISM_KIND(micro_fusion) && machine->basics.counts_fused_uops &&
        !on->split_uops && !(varies && varies[MECHANISM_KIND(split_uops)]))
        g_ptr_array_add(warnings, g_strdup_printf("micro_fusion changes nothing without split_uops "
                                                  "= yes, since LLVM's model of %s counts fused "
                                                  "micro-ops already",
                                                  machine->cpu));
    if (kind == MECHANISM_KIND(move_elimination) && eliminates_moves(machine) &&
        (!on->move_elimination || (varies && varies[kind])))
        g_ptr_array_add(warnings, g_strdup_printf("with move_elimination = no, LLVM's model of %s "
                                                  "still eliminates moves",
                                                  machine->cpu));
}

void warn_of_prerequisite(const Parameter *parameter, const Machine *machine, const bool *varies,
                          GPtrArray *warnings)
{
    if (parameter->is_generated || parameter_inert_reason(parameter, machine))
        return;
    const char *lack = lack_of_instructions(parameter->kind, machine);
    if (lack)
        g_ptr_array_add(warnings, g_strdup_printf("%s changes nothing on %s: %s", parameter->name,
                                                  machine->cpu, lack));
    warn_of_overlap(parameter->kind, machine, varies, warnings);
    const char *condition = lack_of_misses(parameter, machine, varies);
    if (condition)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s changes nothing %s", parameter->name, condition));
    for (size_t i = 0; i < G_N_ELEMENTS(PREREQUISITES); i++)
        if (PREREQUISITES[i].dependent == parameter->kind &&
            !is_met(&PREREQUISITES[i], machine, varies))
            g_ptr_array_add(warnings, g_strdup_printf("%s changes nothing %s", parameter->name,
                                                      PREREQUISITES[i].condition));
}

static bool share_an_instruction(const Parameter *a, const Parameter *b,
                                 const Kernel *const *kernels, int kernel_count)
{
    for (int k = 0; k < kernel_count; k++)
        for (int i = 0; i < kernels[k]->count; i++)
            if (parameter_matches(a, &kernels[k]->instructions[i]) &&
                parameter_matches(b, &kernels[k]->instructions[i]))
                return true;
    return false;
}

/* Rules apply after the counts, so one may give back a port that a smaller count takes away. No
 * count takes the first. */
static bool outlasts_count(const Setting *rule, PortSetKind kind, const Machine *machine,
                           const Kernel *const *kernels, int kernel_count)
{
    const ResourceMask ports = machine->port_sets[kind].ports;
    if (rule->value != 1 || !(ports & (ports - 1) & resource_bit(rule->parameter.port)))
        return false;
    for (int k = 0; k < kernel_count; k++)
        for (int i = 0; i < kernels[k]->count; i++)
            if (parameter_matches(&rule->parameter, &kernels[k]->instructions[i]) &&
                has_work_of_set(&kernels[k]->instructions[i], machine, kind))
                return true;
    return false;
}

/* What the setting keeps the parameter from, or NULL. */
static const char *loss_to(const Setting *setting, const Parameter *parameter,
                           const Machine *machine, const Kernel *const *kernels, int kernel_count)
{
    static const char SOME[] = "leaves out some instructions";
    const Parameter *other = &setting->parameter;
    if (parameter->kind == PARAMETER_UNITS && is_port_count(other))
        return machine->port_sets[port_set_of(other)].ports & resource_bit(parameter->index)
                   ? "leaves the number of ports as it is"
                   : NULL;
    if (is_port_count(parameter) && other->kind == PARAMETER_RUNS)
        return outlasts_count(setting, port_set_of(parameter), machine, kernels, kernel_count)
                   ? SOME
                   : NULL;
    const bool is_rival = other->kind == parameter->kind && other->match < parameter->match &&
                          (other->kind != PARAMETER_RUNS || other->port == parameter->port);
    return is_rival && share_an_instruction(parameter, other, kernels, kernel_count) ? SOME : NULL;
}

void warn_if_overruled(const Parameter *parameter, const Machine *machine, const Setting *settings,
                       int setting_count, const Kernel *const *kernels, int kernel_count,
                       GPtrArray *warnings)
{
    if (parameter->is_generated || parameter->kind == PARAMETER_EXTRA_LATENCY)
        return;
    for (int i = 0; i < setting_count; i++) {
        const Setting *other = &settings[i];
        const char *loss = other->parameter.is_generated
                               ? loss_to(other, parameter, machine, kernels, kernel_count)
                               : NULL;
        if (loss) {
            g_ptr_array_add(
                warnings,
                g_strdup_printf("%s %s, since the baseline's %s takes precedence; name that too",
                                parameter->name, loss, other->parameter.name));
            return;
        }
    }
}
