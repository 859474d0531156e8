#include "kernel/work/probes.h"

#include <string.h>

#include "kernel/work/workload.h"

static const struct {
    const char *backend;
    const char *feature;
    const char *texts[2]; /* for single and double precision */
} PROBES[] = {
    {"X86", "avx512f", {"vfmadd231ps %zmm0, %zmm1, %zmm2", "vfmadd231pd %zmm0, %zmm1, %zmm2"}},
    {"X86", "fma", {"vfmadd231ps %ymm0, %ymm1, %ymm2", "vfmadd231pd %ymm0, %ymm1, %ymm2"}},
    {"X86", "fma4", {"vfmaddps %ymm0, %ymm1, %ymm2, %ymm3", "vfmaddpd %ymm0, %ymm1, %ymm2, %ymm3"}},
    {"X86",
     "avx",
     {"vmulps %ymm0, %ymm1, %ymm2\nvaddps %ymm0, %ymm1, %ymm3",
      "vmulpd %ymm0, %ymm1, %ymm2\nvaddpd %ymm0, %ymm1, %ymm3"}},
    {"X86",
     "sse2",
     {"mulps %xmm0, %xmm1\naddps %xmm0, %xmm2", "mulpd %xmm0, %xmm1\naddpd %xmm0, %xmm2"}},
    {"AArch64", "sve", {"fmla z0.s, p0/m, z1.s, z2.s", "fmla z0.d, p0/m, z1.d, z2.d"}},
    {"AArch64", "neon", {"fmla v0.4s, v1.4s, v2.4s", "fmla v0.2d, v1.2d, v2.2d"}},
    {"RISCV",
     "zve64d",
     {"vsetvli a0, zero, e32, m4, ta, ma\nvfmacc.vv v8, v16, v24",
      "vsetvli a0, zero, e64, m4, ta, ma\nvfmacc.vv v8, v16, v24"}},
    {"RISCV", "d", {"fmadd.s fa0, fa1, fa2, fa3", "fmadd.d fa0, fa1, fa2, fa3"}},
};

GPtrArray *lower_flop_probes(Target *target, int number_bytes)
{
    GPtrArray *kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    bool has_probes = number_bytes == sizeof(float) || number_bytes == sizeof(double);
    for (size_t i = 0; has_probes && i < G_N_ELEMENTS(PROBES); i++) {
        if (!target_is(target, PROBES[i].backend) || !target_has_feature(target, PROBES[i].feature))
            continue;
        g_autofree char *text =
            g_strconcat(PROBES[i].texts[number_bytes == sizeof(double)], "\n", NULL);
        g_autoptr(Listing) listing =
            listing_parse(target, "probe", text, strlen(text), &(ParseOptions){0}, NULL);
        bool is_sound = listing != NULL;
        for (int j = 0; is_sound && j < listing_count(listing); j++)
            is_sound = listing_statements(listing)[j].kind == STATEMENT_INSTRUCTION;
        Kernel *kernel = is_sound ? lower_whole_listing(listing, NULL) : NULL;
        if (!kernel)
            continue;
        count_work_alone(target, kernel);
        g_ptr_array_add(kernels, kernel);
    }
    return kernels;
}
