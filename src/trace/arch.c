#include "trace/arch.h"

#include <elf.h>

#include "trace/format.h"

static InstructionKind classify_x86(const uint8_t *code, unsigned length)
{
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                       0x66, 0x67, 0xf0, 0xf2, 0xf3};
    const uint8_t *last = code + length - 1;
    bool repeats = false;
    for (; code < last && ((*code & 0xf0) == 0x40 || memchr(prefixes, *code, sizeof prefixes));
         code++)
        repeats |= *code == 0xf2 || *code == 0xf3;
    int extension = code < last ? code[1] >> 3 & 7 : -1;
    if (*code == 0xe8 || (*code == 0xff && extension == 2))
        return INSTRUCTION_CALL;
    if (*code == 0xc2 || *code == 0xc3)
        return INSTRUCTION_RETURN;
    if (*code == 0xff && extension == 4)
        return INSTRUCTION_INDIRECT_JUMP;
    if (repeats && *code >= 0xa4 && *code <= 0xa7)
        return INSTRUCTION_REPEATS_TWO_ACCESSES;
    if (repeats && *code >= 0xaa && *code <= 0xaf)
        return INSTRUCTION_REPEATS_ONE_ACCESS;
    return *code == 0x62 ? INSTRUCTION_AVX512 : INSTRUCTION_OTHER;
}

static InstructionKind classify_aarch64(const uint8_t *code, unsigned length)
{
    uint32_t word = length == 4 ? little_endian_32(code) : 0;
    /* The masks let through the forms that authenticate their pointer. */
    if ((word & 0xfc000000) == 0x94000000 || (word & 0xfeff0000) == 0xd63f0000)
        return INSTRUCTION_CALL;
    if ((word & 0xffff0000) == 0xd65f0000)
        return INSTRUCTION_RETURN;
    if ((word & 0xfeff0000) == 0xd61f0000)
        return INSTRUCTION_INDIRECT_JUMP;
    bool sve_access = (word & 0x9e000000) == 0x84000000;
    bool dc_zva = (word & 0xffffffe0) == 0xd50b7420;
    return sve_access || dc_zva ? INSTRUCTION_HIDDEN_ACCESS : INSTRUCTION_OTHER;
}

static bool is_link_register(unsigned number)
{
    return number == 1 || number == 5;
}

static InstructionKind classify_riscv_jump(unsigned destination, unsigned source)
{
    if (is_link_register(destination))
        return INSTRUCTION_CALL;
    return is_link_register(source) ? INSTRUCTION_RETURN : INSTRUCTION_INDIRECT_JUMP;
}

static InstructionKind classify_riscv(const uint8_t *code, unsigned length)
{
    uint32_t word = 0;
    memcpy(&word, code, MIN(length, sizeof word));
    word = GUINT32_FROM_LE(word);
    unsigned first_register = word >> 7 & 31;
    if (length == 2 && (word & 0xe07f) == 0x8002 && first_register) /* c.jr and c.jalr */
        return classify_riscv_jump(word >> 12 & 1, first_register);
    if ((word & 0x707f) == 0x67) /* jalr */
        return classify_riscv_jump(first_register, word >> 15 & 31);
    bool jal = (word & 0x7f) == 0x6f;
    return jal && is_link_register(first_register) ? INSTRUCTION_CALL : INSTRUCTION_OTHER;
}

/* On AArch64, QEMU's own authentication of pointers is much faster than the architecture's, and
 * vectors are as long as on most cores. */
static const Arch arches[] = {
    {"x86_64", EM_X86_64, "max", "libc6-amd64-cross", classify_x86},
    {"aarch64", EM_AARCH64, "max,pauth-impdef=on,sve-default-vector-length=16", "libc6-arm64-cross",
     classify_aarch64},
    {"riscv64", EM_RISCV, "rv64,v=true,vext_spec=v1.0", "libc6-riscv64-cross", classify_riscv},
};

const Arch *arch_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(arches); i++)
        if (g_str_equal(arches[i].name, name))
            return &arches[i];
    return NULL;
}

const Arch *arch_of_elf_machine(int machine)
{
    for (size_t i = 0; i < G_N_ELEMENTS(arches); i++)
        if (arches[i].elf_machine == machine)
            return &arches[i];
    return NULL;
}
