/* The instruction sets that can be recorded, and the little that recording needs of their code. */
#ifndef MCA_SWEEP_TRACE_ARCH_H
#define MCA_SWEEP_TRACE_ARCH_H

#include <stdint.h>

typedef enum {
    INSTRUCTION_OTHER,
    INSTRUCTION_CALL,
    INSTRUCTION_RETURN,
    INSTRUCTION_INDIRECT_JUMP,
    INSTRUCTION_REPEATS_ONE_ACCESS, /* x86's `rep stos`, `lods` and `scas` */
    INSTRUCTION_REPEATS_TWO_ACCESSES,
    INSTRUCTION_AVX512,
    INSTRUCTION_HIDDEN_ACCESS /* QEMU may not tell what it touches */
} InstructionKind;

typedef struct {
    const char *name; /* as in qemu-NAME and NAME-linux-gnu */
    int elf_machine;
    const char *qemu_cpu;
    const char *libc_package; /* Debian's, for another host */
    InstructionKind (*classify)(const uint8_t *code, unsigned length);
} Arch;

/* Both give NULL if there is none. */
const Arch *arch_named(const char *name);
const Arch *arch_of_elf_machine(int machine);

#endif
