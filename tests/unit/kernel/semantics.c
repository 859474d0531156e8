#include "facts.h"
#include "properties.h"

static bool encodes(const char *cpu, const char *text, const char *expected)
{
    const Sample *sample = load(cpu, text);
    return is(encodings_of(first_kernel(sample)), expected) &&
           is_restored_exactly(sample->target, first_kernel(sample));
}

static const Instruction *lowered(const char *cpu, const char *text)
{
    return first_kernel(load(cpu, text))->instructions;
}

TEST(x86_encodings_are_described)
{
    CU_ASSERT(encodes(X86, "add %ecx, %eax\nadd $1, %r8\nadd $1000, %eax\nmov 8(%rsp), %eax\n",
                      "2t 4/1it 5it 4"));
    CU_ASSERT(encodes(X86, "add $1000, %cx\nadd $1, %cx\nmovw $1, (%rdi)\nshl $3, %cx\n",
                      "5/1Lit 4/1it 5/1Li 4/1it"));
    CU_ASSERT(encodes(X86, "addps (%rdi), %xmm0\nvaddps (%rdi), %ymm1, %ymm0\nlock incq (%rdi)\n",
                      "3t 4/2 4/2"));
    CU_ASSERT(encodes(X86, "cmp (%rdi), %eax\ncmpl $1, (%rdi)\nsete %al\nlea 8(%rdi), %eax\n",
                      "2t 3i 3 3"));
    CU_ASSERT(encodes(X86, "sete (%rdi)\ncmove %ecx, %eax\nadd $n, %rcx\n", "3 3t 7/1it"));
}

TEST(a_branch_is_as_long_as_its_distance_needs)
{
    const Kernel *kernel = first_kernel(load(X86, "1:\n.rept 126\nnop\n.endr\njne 1b\n"));
    CU_ASSERT_EQUAL(kernel->instructions[126].encoding.bytes, 2);
    kernel = first_kernel(load(X86, "1:\n.rept 127\nnop\n.endr\njne 1b\n"));
    CU_ASSERT_EQUAL(kernel->instructions[127].encoding.bytes, 6);
    CU_ASSERT_EQUAL(lowered(X86, "1: je 2f\njmp 1b\n.rept 125\nnop\n.endr\n2:\n")->encoding.bytes,
                    2);
    CU_ASSERT_EQUAL(lowered(X86, "1: je 2f\njmp 1b\n.rept 126\nnop\n.endr\n2:\n")->encoding.bytes,
                    6);
    CU_ASSERT(encodes(RISCV, "1: addi a0, a0, -1\nadd a1, a2, a3\nbnez a0, 1b\n", "2i 4 2 loop"));
    kernel = first_kernel(load(RISCV, "1:\n.rept 65\nadd a1, a2, a3\n.endr\nbnez a0, 1b\n"));
    CU_ASSERT_EQUAL(kernel->instructions[65].encoding.bytes, 4);
}

TEST(a_loop_ends_in_a_branch_to_its_start)
{
    CU_ASSERT(encodes(X86, "1: dec %ecx\njne 1b\n", "2t 2 loop"));
    CU_ASSERT(encodes(X86, "dec %ecx\njne .Lpasted_without_its_label\n", "2t 2 loop"));
    CU_ASSERT(encodes(X86, "dec %ecx\njne 1f\n1:\n", "2t 2"));
    CU_ASSERT(encodes(ARM, "1: subs x0, x0, #1\nb.ne 1b\n", "4i 4 loop"));
    CU_ASSERT(encodes(ARM, "subs x0, x0, #1\nret\n", "4i 4"));
}

static bool is_the_recurrence(const char *path, const char *text)
{
    const Kernel *kernel = first_kernel(load_file(X86, path, text, (LoadOptions){0}));
    return is(encodings_of(kernel), "3 2 4/1it 2 loop") && is(dependences_of(kernel), "0<1@1");
}

TEST(every_form_of_input_gives_the_same_facts)
{
    CU_ASSERT(is_the_recurrence("k.s", "1: mov -4(%rdi), %eax\nmov %eax, (%rdi)\nadd $4, %rdi\n"
                                       "jne 1b\n"));
    CU_ASSERT(is_the_recurrence("k.s", ".intel_syntax noprefix\n.L1: mov eax, [rdi - 4]\n"
                                       "mov [rdi], eax\nadd rdi, 4\njne .L1\n"));
    CU_ASSERT(is_the_recurrence("k.csv", "hex\n8b47fc89074883c70475f5\n"));
    CU_ASSERT(is_the_recurrence("k.txt", "0000000000000010 <f>:\n"
                                         "  10:\t8b 47 fc   \tmov    -0x4(%rdi),%eax\n"
                                         "  13:\t89 07      \tmov    %eax,(%rdi)\n"
                                         "  15:\t48 83 c7 04\tadd    $0x4,%rdi\n"
                                         "  19:\t75 f5      \tjne    10 <f>\n"));
    CU_ASSERT(is_the_recurrence("k.txt", "0000000000000010 <f>:\n"
                                         "  10:\tmov    -0x4(%rdi),%eax\n"
                                         "  13:\tmov    %eax,(%rdi)\n"
                                         "  15:\tadd    $0x4,%rdi\n"
                                         "  19:\tjne    10 <f>\n"));
}

TEST(given_bytes_decide_the_length)
{
    const Sample *sample =
        load_file(X86, "k.csv", "hex\n8b870800000066662e0f1f840000000000\n", (LoadOptions){0});
    CU_ASSERT(is(encodings_of(first_kernel(sample)), "6 11/3"));
    CU_ASSERT(is_restored_exactly(sample->target, first_kernel(sample)));
}

TEST(a_kernel_is_restored_without_a_layout_but_not_with_a_damaged_one)
{
    const Sample *sample = load(X86, "1: mov a(%rip), %eax\nmov %eax, b(%rip)\nincl n\njne 1b\n");
    const char *text = first_kernel(sample)->text;
    g_autoptr(Kernel) kernel = restore_kernel(sample->target, "k", text, NULL, NULL);
    CU_ASSERT(is(encodings_of(kernel), "6 6 7 2 loop"));
    CU_ASSERT(is(dependences_of(kernel), "2<2@1"));
    const char *damaged[] = {"", "loop 6 6 7", "loop 6 6 7 2 2", "loop 6 0 7 2", "knot 6 6 7 2"};
    for (size_t i = 0; i < G_N_ELEMENTS(damaged); i++)
        CU_ASSERT_PTR_NULL(restore_kernel(sample->target, "k", text, damaged[i], NULL));
}

TEST(operations_are_told_apart)
{
    static const struct {
        const char *cpu;
        const char *text;
        Operation operation;
        Condition condition;
    } CASES[] = {
        {X86, "mov (%rdi), %rax", OPERATION_TRANSFER, CONDITION_NONE},
        {X86, "vmovups %ymm0, (%rdi)", OPERATION_TRANSFER, CONDITION_NONE},
        {X86, "mov %ecx, %eax", OPERATION_MOVE, CONDITION_NONE},
        {X86, "vmovaps %ymm1, %ymm0", OPERATION_MOVE, CONDITION_NONE},
        {X86, "mov %eax, %eax", OPERATION_OTHER, CONDITION_NONE},
        {X86, "mov %cx, %ax", OPERATION_OTHER, CONDITION_NONE},
        {X86, "xor %eax, %eax", OPERATION_ZERO_IDIOM, CONDITION_NONE},
        {X86, "vpxor %xmm1, %xmm1, %xmm0", OPERATION_ZERO_IDIOM, CONDITION_NONE},
        {X86, "xor %ecx, %eax", OPERATION_OTHER, CONDITION_NONE},
        {X86, "push %rax", OPERATION_PUSH, CONDITION_NONE},
        {X86, "pop %rax", OPERATION_POP, CONDITION_NONE},
        {X86, "popcnt %rax, %rax", OPERATION_OTHER, CONDITION_NONE},
        {X86, "call f", OPERATION_CALL, CONDITION_NONE},
        {X86, "ret", OPERATION_RETURN, CONDITION_NONE},
        {X86, "jmp *%rax", OPERATION_JUMP, CONDITION_NONE},
        {X86, "jle f", OPERATION_BRANCH, CONDITION_SIGNED},
        {X86, "ja f", OPERATION_BRANCH, CONDITION_CARRY},
        {X86, "js f", OPERATION_BRANCH, CONDITION_OTHER},
        {X86, "test %al, %al", OPERATION_TEST, CONDITION_NONE},
        {X86, "cmp (%rdi), %rax", OPERATION_COMPARE, CONDITION_NONE},
        {X86, "and $1, %eax", OPERATION_AND, CONDITION_NONE},
        {X86, "sub $1, %rax", OPERATION_ADD, CONDITION_NONE},
        {X86, "dec %rax", OPERATION_INCREMENT, CONDITION_NONE},
        {X86, "addps %xmm1, %xmm0", OPERATION_OTHER, CONDITION_NONE},
        {ARM, "ldr x0, [x1]", OPERATION_TRANSFER, CONDITION_NONE},
        {ARM, "mov x0, x1", OPERATION_MOVE, CONDITION_NONE},
        {ARM, "movi v0.2d, #0", OPERATION_ZERO_IDIOM, CONDITION_NONE},
        {ARM, "cmp x0, x1", OPERATION_COMPARE, CONDITION_NONE},
        {ARM, "subs x0, x0, #1", OPERATION_ADD, CONDITION_NONE},
        {ARM, "b.lo f", OPERATION_BRANCH, CONDITION_CARRY},
        {ARM, "cbnz x0, f", OPERATION_BRANCH, CONDITION_NONE},
        {ARM, "bl f", OPERATION_CALL, CONDITION_NONE},
        {RISCV, "sd a0, 0(a1)", OPERATION_TRANSFER, CONDITION_NONE},
        {RISCV, "mv a0, a1", OPERATION_MOVE, CONDITION_NONE},
        {RISCV, "bne a0, a1, f", OPERATION_BRANCH, CONDITION_NONE},
        {RISCV, "ret", OPERATION_RETURN, CONDITION_NONE},
        {RISCV, "jalr a0", OPERATION_CALL, CONDITION_NONE},
        {RISCV, "jal t0, f", OPERATION_CALL, CONDITION_NONE},
        {RISCV, "jalr t1, t3", OPERATION_JUMP, CONDITION_NONE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const Instruction *instruction = lowered(CASES[i].cpu, CASES[i].text);
        bool is_right = instruction->operation == CASES[i].operation &&
                        instruction->condition == CASES[i].condition;
        CU_ASSERT(is(is_right ? "" : CASES[i].text, ""));
    }
}

/* Each operand as load or store, bytes, base+index*scale+displacement; then the address reads. */
static bool accesses(const char *cpu, const char *text, const char *expected)
{
    const Sample *sample = load(cpu, text);
    const Instruction *instruction = first_kernel(sample)->instructions;
    const Register *registers = target_machine(sample->target)->registers;
    g_autoptr(GString) found = g_string_new(NULL);
    for (int i = 0; i < instruction->memory_operand_count; i++) {
        const MemoryOperand *operand = &instruction->memory_operands[i];
        g_string_append_printf(found, "%s%s%d %s", operand->loads ? "L" : "",
                               operand->stores ? "S" : "", operand->bytes,
                               operand->is_pc_relative ? "pc" : registers[operand->base].name);
        if (operand->index != NO_REGISTER)
            g_string_append_printf(found, "+%s*%d", registers[operand->index].name, operand->scale);
        g_string_append_printf(found, "%+d;", (int)operand->displacement);
    }
    for (int i = 0; i < instruction->read_count; i++)
        if (instruction->reads[i].is_address && instruction->reads[i].reg != NO_REGISTER)
            g_string_append_printf(found, " %s", registers[instruction->reads[i].reg].name);
    return is(found->str, expected);
}

TEST(memory_operands_and_their_registers_are_found)
{
    CU_ASSERT(accesses(X86, "add 8(%rdi,%rcx,4), %eax", "L4 RDI+RCX*4+8; RDI RCX"));
    CU_ASSERT(accesses(X86, "add %rax, (%rax)", "LS8 RAX+0; RAX"));
    CU_ASSERT(accesses(X86, "vmovups %ymm0, -32(%rsi)", "S32 RSI-32; RSI"));
    CU_ASSERT(accesses(X86, "vbroadcastss 16(%rip), %ymm0", "L4 pc+16; RIP"));
    CU_ASSERT(accesses(X86, "pushq (%rdi)", "L8 RDI+0;S8 RSP-8; RDI RSP"));
    CU_ASSERT(accesses(X86, "lea 8(%rdi,%rcx), %rax", ""));
    CU_ASSERT(accesses(ARM, "ldr s0, [x1, w2, sxtw #2]", "L4 X1+W2*4+0; X1 W2"));
    CU_ASSERT(accesses(ARM, "stp x0, x1, [sp, #-16]!", "S16 SP-16; SP"));
    CU_ASSERT(accesses(ARM, "ldrsh w0, [x1, #6]", "L2 X1+6; X1"));
    CU_ASSERT(accesses(RISCV, "sh a0, -2(a1)", "S2 X11-2; X11"));
    CU_ASSERT(accesses(RISCV, "fld fa0, 8(sp)", "L8 X2+8; X2"));
}
