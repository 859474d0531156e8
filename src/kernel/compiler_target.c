/* The flags that make a compiler target a CPU. The compiler may not know the CPU by LLVM's name. */
#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

static const struct {
    const char *backend;
    const char *cpu;
    const char *flag;
} OTHER_NAMES[] = {
    /* Names for the cpu_specific attribute. In the rest of them a hyphen is spelt "_". */
    {"X86", "atom_sse4_2", "-march=silvermont"},
    {"X86", "atom_sse4_2_movbe", "-march=silvermont"},
    {"X86", "core_2_duo_ssse3", "-march=core2"},
    {"X86", "core_2_duo_sse4_1", "-march=penryn"},
    {"X86", "core_i7_sse4_2", "-march=nehalem"},
    {"X86", "core_aes_pclmulqdq", "-march=westmere"},
    {"X86", "core_2nd_gen_avx", "-march=sandybridge"},
    {"X86", "core_3rd_gen_avx", "-march=ivybridge"},
    {"X86", "core_4th_gen_avx", "-march=haswell"},
    {"X86", "core_4th_gen_avx_tsx", "-march=haswell"},
    {"X86", "core_5th_gen_avx", "-march=broadwell"},
    {"X86", "core_5th_gen_avx_tsx", "-march=broadwell"},
    {"X86", "mic_avx512", "-march=knl"},
    /* Models to tune for, which have no instruction set of their own. */
    {"X86", "generic", "-mtune=generic"},
    {"RISCV", "andes-45-series", "-mtune=andes-45-series"},
    {"RISCV", "generic-ooo", "-mtune=generic-ooo"},
    {"RISCV", "rocket", "-mtune=rocket"},
    {"RISCV", "sifive-7-series", "-mtune=sifive-7-series"},
    {"Mips", "generic", "-mtune=generic"},
    {"Lanai", "generic", "-mcpu=v11"},
    /* LLVM generates no code for MIPS V, which extends MIPS IV. */
    {"Mips", "mips5", "-march=mips4"},
};

char *cpu_flag(const Target *target)
{
    const char *cpu = target_machine(target)->cpu;
    for (size_t i = 0; i < G_N_ELEMENTS(OTHER_NAMES); i++)
        if (target_is(target, OTHER_NAMES[i].backend) && strcmp(cpu, OTHER_NAMES[i].cpu) == 0)
            return g_strdup(OTHER_NAMES[i].flag);
    if (target_is(target, "X86"))
        return g_strdelimit(g_strconcat("-march=", cpu, NULL), "_", '-');
    bool by_arch = target_is(target, "SystemZ") || target_is(target, "Mips");
    return g_strconcat(by_arch ? "-march=" : "-mcpu=", cpu, NULL);
}

const char *generic_cpu_flag(const Target *target)
{
    static const struct {
        const char *backend;
        const char *feature;
        const char *flag;
    } LEVELS[] = {
        {"X86", "avx512vl", "-march=x86-64-v4"},    {"X86", "avx2", "-march=x86-64-v3"},
        {"X86", "sse4.2", "-march=x86-64-v2"},      {"AArch64", "sve2", "-march=armv8.5-a+sve2"},
        {"AArch64", "sve", "-march=armv8.2-a+sve"}, {"AArch64", "neon", "-march=armv8-a"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(LEVELS); i++)
        if (target_is(target, LEVELS[i].backend) && target_has_feature(target, LEVELS[i].feature))
            return LEVELS[i].flag;
    return NULL;
}

/* An ELF file's triple lacks the system or its ABI, without which clang finds no headers. */
char *target_flag(const Target *target)
{
    const char *triple = target_machine(target)->triple;
    const char *own = target_default_triple(target);
    if (!own || !strchr(own, '-') || !matches("^[^-]+-unknown-(unknown|linux)$", triple))
        return g_strconcat("--target=", triple, NULL);
    return g_strdup_printf("--target=%.*s%s", (int)strcspn(triple, "-"), triple, strchr(own, '-'));
}
