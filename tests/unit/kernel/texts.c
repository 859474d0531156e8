/* Text as people and their tools write it. */
#include "sample.h"

static const char *x86(const char *text)
{
    return load("skylake", text)->outline;
}

TEST(markers_survive_odd_blanks)
{
    CU_ASSERT(
        is(x86("\xef\xbb\xbf# LLVM-MCA-BEGIN hot \t\r\n\xc2\xa0inc\xe2\x80\x83%r8\xe2\x80\x8b\r"
               "#\xc2\xa0LLVM-MCA-END hot\r\ndec %r8"),
           "k:hot=incq"));
}

TEST(unnamed_regions_keep_their_numbers)
{
    CU_ASSERT(is(x86("# LLVM-MCA-BEGIN\n# LLVM-MCA-END\n# LLVM-MCA-BEGIN a\nneg %r8\n"
                     "# LLVM-MCA-END\n# LLVM-MCA-BEGIN\ninc %r8\n"),
                 "k:a=negq k:2=incq"));
}

TEST(osaca_and_iaca_markers_work_alone)
{
    CU_ASSERT(is(x86("neg %r8\n# OSACA-BEGIN\ninc %r8\n# OSACA-END\n"), "k:1=incq"));
    CU_ASSERT(is(x86("neg %r8\nmovl $111, %ebx\n.byte 0x64\n.byte 0x67, 0x90\ninc %r8\n"
                     "movl $222, %ebx\n.byte 0x64, 0x67, 0x90\n"),
                 "k:1=incq"));
    CU_ASSERT(is(load("neoverse-n1", "neg x2, x2\nmov x1, #111\n.byte 213,3,32,31\nmul x3, x3, x3\n"
                                     "mov x1, #222\n.byte 213,3,32,31\n")
                     ->outline,
                 "k:1=mul"));
}

TEST(a_region_keeps_what_a_pseudo_instruction_expands_to)
{
    CU_ASSERT(is(load("sifive-u74", "# LLVM-MCA-BEGIN\nli a0, 0x12345\n# LLVM-MCA-END\n")->outline,
                 "k:1=lui,addi"));
}

TEST(labels_and_literals_are_read_as_gnu_as_reads_them)
{
    CU_ASSERT(is(first_kernel(load("skylake", "add $0b101, %r8\n"))->instructions[0].text,
                 "addq\t$5, %r8"));
    CU_ASSERT(
        is(first_kernel(load("skylake", "add r8, 10h\n"))->instructions[0].text, "add\tr8, 16"));
    CU_ASSERT(is(x86(".globl f\nf: neg %r8\n1: inc %r8\njne,pt 1b\nret\n"), "k:f:1=incq,jne"));
    CU_ASSERT(
        is(load("cortex-a55", ".globl f\nf: neg x1, x1\n1: subs x0, x0, #0b11\nb.ne 1b\nret\n")
               ->outline,
           "k:f:1=subs,b.ne"));
    CU_ASSERT(
        is(load("sifive-u74", "10: mul a0, a0, a1\nbnez a0, 10b\nj 2f\n")->outline, "k=mul,bnez"));
}

TEST(encoded_instructions_are_decoded)
{
    CU_ASSERT(is(x86(".byte 0x49, 0xff\n.byte 0xc0\nneg %r8\n"), "k=incq,negq"));
    CU_ASSERT(is(load("neoverse-n1", ".inst 0x9b027c21\n")->outline, "k=mul"));
    CU_ASSERT(is(load("cortex-m4", ".inst.w 0xfb01f002\n.inst.n 0x1840\n")->outline, "k=mul,adds"));
    CU_ASSERT(is(load("sifive-u74", ".insn r 0x33, 0, 1, a0, a1, a2\n")->outline, "k=mul"));
}

TEST(the_syntax_option_overrides_the_guess)
{
    const Sample *sample = load("skylake", "push r12\n");
    CU_ASSERT(is(first_kernel(sample)->instructions[0].opcode, "PUSH64r"));
    CU_ASSERT(has(sample->warnings, "read as Intel syntax"));
    sample = load_file("skylake", "k.s", "push r12\n", (LoadOptions){.syntax = "att"});
    CU_ASSERT(is(first_kernel(sample)->instructions[0].opcode, "PUSH64rmm"));
    CU_ASSERT(is(load("skylake", "call rax\njmp si\n")->warnings,
                 "k.s:1: the model does not follow calls: each takes the call latency, and the "
                 "callee's work is left out"));
}

TEST(pasted_functions_need_no_directives)
{
    CU_ASSERT(is(x86("ns::f(float*, int):\n.L2:\n movsx rax, DWORD PTR v[rip]\n call ns::g(int)\n"
                     " jne .L2\n ret\n"),
                 "k:ns::f(float*, int):1=movsxd,call,jne"));
}

TEST(names_may_have_accents)
{
    CU_ASSERT(
        is(x86(".globl größe\n.type größe, @function\ngröße:\n.L2: call größe\njne .L2\nret\n"),
           "k:größe:1=callq,jne"));
}

TEST(every_bad_line_is_named)
{
    const char *message = x86("frob %r8\ninc %r8\nadd %r8\n");
    CU_ASSERT(has(message, "k.s:1: invalid instruction mnemonic 'frob'"));
    CU_ASSERT(has(message, "k.s:3: "));
}

TEST(fragments_of_listings_are_kernels)
{
    CU_ASSERT(is(x86("  10:\t49 f7 d8 \tneg %r8\n  13:\t49 ff c0 \tinc %r8\n"
                     "  16:\t75 fb \tjne 13 <f+0x13>\n"),
                 "k:1=incq,jne"));
    CU_ASSERT(is(x86("neg %r8\ninc %r8\njne 13 <f+0x13>\n"), "k=negq,incq,jne"));
    CU_ASSERT(is(x86("Dump of assembler code for function f:\n   0x1130 <+0>:\tneg %r8\n"
                     "=> 0x1133 <+3>:\tinc %r8\n   0x1136 <+6>:\tjne 0x1133 <f+3>\n"),
                 "k:f:1=incq,jne"));
}

TEST(a_bad_block_is_reported_and_skipped)
{
    const Sample *sample = load_file(
        "btver2", "b.csv", "app,Hex\na,49ffc0\nb,1.2E+5\nc,49ff\nd,c4e275b8c2\ne,49 F7 D8\n",
        (LoadOptions){0});
    CU_ASSERT(is(sample->outline, "b:1=incq b:5=negq"));
    CU_ASSERT(has(sample->warnings, "b.csv:3: block skipped: it is not pairs"));
    CU_ASSERT(has(sample->warnings, "b.csv:4: block skipped: its bytes are not whole"));
    CU_ASSERT(
        has(sample->warnings, "b.csv:5: block skipped: the model of btver2 lacks vfmadd231ps"));
    CU_ASSERT(
        is(load_file("btver2", "b.csv", "49ffc0,33.0\n", (LoadOptions){0})->outline, "b:1=incq"));
}

TEST(control_characters_in_names_are_spelt_out)
{
    CU_ASSERT(is(x86("# LLVM-MCA-BEGIN a\x1b[2J\ninc %r8\n"), "k:a\\x1b[2J=incq"));
}
