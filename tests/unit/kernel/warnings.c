#include <string.h>

#include "sample.h"

static bool warns_of_memory(const char *cpu, const char *text)
{
    return strstr(load(cpu, text)->warnings, "address of an earlier store") != NULL;
}

TEST(a_load_from_a_stored_address_is_noticed)
{
    CU_ASSERT(warns_of_memory("skylake", "add %r8, 8(%rdi)\n"));
    CU_ASSERT(warns_of_memory("skylake", "mov sum(%rip), %r8\nmov %r8, sum(%rip)\n"));
    CU_ASSERT(warns_of_memory("skylake", "mov [rdi], r8\nmov r9, [rdi]\nadd rdi, 8\n"));
    CU_ASSERT(warns_of_memory("neoverse-n1", "ldr x1, [x0, #8]\nstr x1, [x0, #8]\n"));
    CU_ASSERT(warns_of_memory("sifive-u74", "ld a1, 8(a0)\nsd a1, 8(a0)\n"));
}

TEST(an_address_that_moves_is_another_address)
{
    CU_ASSERT(!warns_of_memory("skylake", "add %r8, (%rdi,%rax,8)\ninc %eax\n"));
    CU_ASSERT(!warns_of_memory("skylake", "mov 8(%rdi), %r8\nmov %r8, 16(%rdi)\n"));
    CU_ASSERT(!warns_of_memory("skylake", "mov 0x10(%rip), %r8\nmov %r8, 0x10(%rip)\n"));
    CU_ASSERT(!warns_of_memory("neoverse-n1", "ldr x1, [x0]\nstr x1, [x0], #8\n"));
    LoadOptions aliasing = {.may_alias = true};
    CU_ASSERT(is(load_file("skylake", "k.s", "add %r8, (%rdi)\n", aliasing)->warnings, ""));
}

TEST(missing_extensions_are_named)
{
    CU_ASSERT(has(load("sandybridge", "vpaddd %ymm1, %ymm2, %ymm3\n")->warnings, "extension avx2"));
    CU_ASSERT(has(load("sandybridge", "shlx %r8, %r9, %r9\n")->warnings, "extension bmi2"));
    CU_ASSERT(has(load("skylake", "vaddps %xmm17, %xmm2, %xmm3\n")->warnings, "extension avx512f"));
    CU_ASSERT(is(load("sandybridge", "vaddps %ymm1, %ymm2, %ymm3\nvpermilps $1, %ymm1, %ymm2\n"
                                     "vpmovzxbd %xmm1, %xmm2\nvzeroupper\n")
                     ->warnings,
                 ""));
}

TEST(a_found_loop_that_the_model_lacks_costs_only_itself)
{
    const Sample *sample = load("btver2", ".globl f\nf:\n.La: vfmadd231ps %ymm0, %ymm1, %ymm2\n"
                                          "jne .La\n.Lb: inc %r8\njne .Lb\nret\n");
    CU_ASSERT(is(sample->outline, "k:f:2=incq,jne"));
    CU_ASSERT(is(sample->warnings, "k.s:3: f:1 skipped: the model of btver2 lacks vfmadd231ps"));
}

TEST(equal_warnings_are_joined)
{
    CU_ASSERT(has(load("skylake", "call f\ncall g\ncall h\n")->warnings, "(also lines 2, 3)"));
}
