#include <string.h>

#include "sample.h"

#define FUNCTION ".globl f\nf:\n"

static const char *loops_in(const char *text)
{
    return load("skylake", text)->outline;
}

TEST(only_innermost_loops_are_kernels)
{
    CU_ASSERT(is(loops_in(FUNCTION ".La: neg %r8\n.Lb: inc %r9\njne .Lb\n"
                                   ".Lc: dec %r9\njg .Lc\njl .La\nret\n"),
                 "k:f:1=incq,jne k:f:2=decq,jg"));
}

TEST(a_cold_block_that_jumps_back_is_no_loop)
{
    CU_ASSERT(
        has(loops_in(FUNCTION "js .Lcold\n.Lback: inc %r9\nret\n.Lcold: neg %r8\njmp .Lback\n"),
            "k.s: has no loop; select a function, such as f"));
}

TEST(control_does_not_return_from_abort)
{
    CU_ASSERT(
        has(loops_in(FUNCTION "je .Lother\nnop\n.Lback: js .Lfail\nret\n.Lfail: call abort@PLT\n"
                              ".Lmore: jmp .Lback\n.Lother: ret\n"),
            "has no loop"));
}

TEST(a_branching_body_takes_its_fall_through_path)
{
    const Sample *sample = load("skylake", FUNCTION ".La: js .Lelse\ninc %r8\njmp .Lend\n"
                                                    ".Lelse: dec %r8\n.Lend: jne .La\nret\n");
    CU_ASSERT(is(sample->outline, "k:f:1=js,incq,jmp,jne"));
    CU_ASSERT(is(sample->warnings, "k.s:3: f:1 has branches; its fall-through path is the kernel"));
}

TEST(a_loop_entered_in_the_middle_keeps_the_order_of_the_text)
{
    CU_ASSERT(
        is(loops_in(FUNCTION "jmp .Ltest\n.La: inc %r8\n.Ltest: cmp %r8, %r9\njne .La\nret\n"),
           "k:f:1=incq,cmpq,jne"));
}

TEST(a_switch_stays_inside_its_loop)
{
    CU_ASSERT(is(loops_in(FUNCTION ".La: jmp *%rax\n.L1: inc %r8\njmp .Lend\n.L2: dec %r8\n"
                                   ".Lend: jne .La\nret\n"),
                 "k:f:1=jmpq,incq,jmp,jne"));
}

TEST(a_snippet_is_one_kernel_unless_it_has_code_around_a_loop)
{
    CU_ASSERT(is(loops_in("top: js on\nneg %r8\non: inc %r9\njne top\n"), "k=js,negq,incq,jne"));
    CU_ASSERT(is(loops_in("neg %r8\ntop: inc %r9\njne top\n"), "k=incq,jne"));
    CU_ASSERT(is(loops_in("a: inc %r9\njne a\nb: dec %r9\njne b\n"), "k:1=incq,jne k:2=decq,jne"));
    CU_ASSERT(is(loops_in("a: neg %r8\nb: inc %r9\njne b\njs a\n"), "k=negq,incq,jne,js"));
}

TEST(a_delay_slot_belongs_to_its_loop)
{
    const char *text = ".set noreorder\n" FUNCTION "$BB0: addiu $2, $2, 1\nbne $2, $3, $BB0\n"
                       "lw $4, 0($5)\njr $ra\nnop\n";
    CU_ASSERT(is(load("mips32r2", text)->outline, "k:f:1=addiu,bne,lw"));
}

static const char *selected(const char *pattern)
{
    const char *text = ".globl _Z3dotPf, flat\n_Z3dotPf:\n.La: inc %r8\njne .La\n"
                       ".Lb: dec %r8\njne .Lb\nret\nflat: neg %r8\nret\n";
    LoadOptions options = {.select = (const char *const[]){pattern, NULL}};
    return load_file("skylake", "k.s", text, options)->outline;
}

TEST(select_takes_functions_labels_names_and_patterns)
{
    CU_ASSERT(is(selected("dot"), "k:dot:1=incq,jne k:dot:2=decq,jne"));
    CU_ASSERT(is(selected(".Lb"), "k:dot:2=decq,jne"));
    CU_ASSERT(is(selected("k:*:1"), "k:dot:1=incq,jne"));
    CU_ASSERT(is(selected("fl*"), "k:flat=negq,retq"));
    CU_ASSERT(has(selected("flta"), "did you mean 'flat'?"));
}

TEST(a_loop_inherits_the_vsetvli_that_reaches_it)
{
    const char *text = FUNCTION "vsetvli t0, a0, e32, m1, ta, ma\nbnez a1, .Lloop\n"
                                "vsetvli t0, a0, e64, m8, ta, ma\nret\n"
                                ".Lloop: vadd.vv v8, v8, v16\nbnez a2, .Lloop\nret\n";
    const Sample *sample = load("sifive-p670", text);
    CU_ASSERT(has(first_kernel(sample)->text, "RISCV-LMUL M1\n"));
    CU_ASSERT(has(first_kernel(sample)->text, "RISCV-SEW E32\n"));
    CU_ASSERT(is(sample->warnings, ""));
}

TEST(a_vector_state_that_depends_on_the_way_in_is_unknown)
{
    const char *text = FUNCTION "vsetvli t0, a0, e32, m1, ta, ma\nbnez a1, .Lloop\n"
                                "vsetvli t0, a0, e64, m8, ta, ma\n"
                                ".Lloop: vadd.vv v8, v8, v16\nbnez a2, .Lloop\nret\n";
    CU_ASSERT(has(load("sifive-p670", text)->warnings, "k.s:6: the vector state is unknown"));
}

enum { NODES = 9 };
typedef guint NodeSet;

/* What can be reached from `start` without passing `avoided`. */
static NodeSet reach(const NodeSet *edges, int start, int avoided)
{
    NodeSet reached = start == avoided ? 0 : 1U << start;
    for (int round = 0; round < NODES; round++)
        for (int node = 0; node < NODES; node++)
            if (reached >> node & 1)
                reached |= edges[node] & ~(avoided < 0 ? 0 : 1U << avoided);
    return reached;
}

/* By the textbook's definition: a back edge goes to a node that dominates its source. */
static int count_innermost_loops(const NodeSet *edges)
{
    NodeSet bodies[NODES] = {0};
    NodeSet headers = 0;
    for (int header = 0; header < NODES; header++) {
        for (int latch = 0; latch < NODES; latch++) {
            if (!(edges[latch] >> header & 1) || reach(edges, 0, header) >> latch & 1)
                continue;
            headers |= 1U << header;
            for (int node = 0; node < NODES; node++)
                bodies[header] |= (reach(edges, node, header) >> latch & 1) << node;
        }
    }
    int count = 0;
    for (int header = 0; header < NODES; header++)
        count += (headers >> header & 1) && !(bodies[header] & headers);
    return count;
}

TEST(loops_of_random_graphs_agree_with_the_definition)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int trial = 0; trial < 2000; trial++) {
        NodeSet edges[NODES] = {0};
        g_autoptr(GString) text = g_string_new(FUNCTION);
        for (int node = 0; node < NODES - 1; node++) {
            int to = g_rand_boolean(random) ? g_rand_int_range(random, 0, NODES) : node + 1;
            edges[node] = 1U << (node + 1) | 1U << to;
            g_string_append_printf(text, ".L%d: jne .L%d\n", node, to);
        }
        g_string_append_printf(text, ".L%d: ret\n", NODES - 1);
        const Sample *sample = load("skylake", text->str);
        CU_ASSERT_EQUAL(sample->kernels ? (int)sample->kernels->len : 0,
                        count_innermost_loops(edges));
    }
}
