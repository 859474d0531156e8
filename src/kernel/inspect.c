/* Warnings and doubts about what LLVM's model cannot see, or only guesses. */
#include "kernel/inspect.h"

#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"
#include "model/program.h"

enum { PLACEHOLDER_LATENCY = 100, WORST_LMUL = 8 };

const char GUESSED_PATH[] = "it has branches, and one guessed path stands for all";
const char GUESSED_VECTOR_STATE[] = "the vector state is unknown, so its LMUL or SEW is a guess";

typedef struct {
    const Source *source;
    const Fragment *fragment; /* NULL for a restored kernel */
    Kernel *kernel;
} Inspection;

/* A warning names the line and gives advice. A doubt is shorter, as it stands beside answers.
 * Without a `warning`, one sentence is both. */
static void object(const Inspection *inspection, int at, DoubtKind kind, const char *doubt,
                   const char *warning)
{
    doubts_add(&inspection->kernel->doubts, kind, at, doubt);
    note(inspection->source->notes, inspection->kernel->instructions[at].line, "%s",
         warning ? warning : doubt);
}

/* A fixed distance from the program counter moves with each copy of straight code. What it then
 * meets is an accident of the code's length. */
static bool reads_a_store(const Instruction *instruction)
{
    const MemoryOperand *operand = instruction->memory_operands;
    return instruction->dependence_count > 0 &&
           !(operand->is_pc_relative && operand->stream.stride != 0 &&
             instruction->dependences[0].iterations > 0);
}

static void inspect_memory(const Inspection *inspection)
{
    for (int i = 0; i < inspection->kernel->count; i++)
        if (reads_a_store(&inspection->kernel->instructions[i]))
            object(inspection, i, DOUBT_MEMORY,
                   "a dependence through memory is not followed, so it may look too fast",
                   "a load has the address of an earlier store, but with noalias it does not wait "
                   "for it; turn noalias off to make every load wait");
}

static void inspect_x86(const Inspection *inspection, int at)
{
    const Target *target = inspection->source->target;
    const Instruction *instruction = &inspection->kernel->instructions[at];
    const char *text = instruction->text;
    if (g_str_has_prefix(text, "lock") ||
        (g_str_has_prefix(instruction->opcode, "XCHG") && instruction->may_store))
        object(inspection, at, DOUBT_ATOMIC,
               "the model ignores the lock of an atomic instruction, which costs many cycles",
               "the model ignores the lock of an atomic instruction, which costs many cycles, "
               "unless atomic_latency gives them");
    if (g_str_has_prefix(text, "rep") && !strstr(text, "ret") && !strstr(text, "bsf"))
        object(inspection, at, DOUBT_REPEAT,
               "the model ignores a rep prefix, and times one repetition", NULL);
    if (text[0] == 'f' && g_regex_match_simple("^fi?(add|sub|mul|div|sqrt)", text, 0, 0))
        note(inspection->source->notes, instruction->line, "%s",
             "dependences through the x87 stack are not followed, so it may look too fast");
    const char *extension = missing_extension(target, instruction->opcode);
    if (!extension)
        return;
    g_autofree char *lack =
        g_strdup_printf("%s lacks the extension %s", target_machine(target)->cpu, extension);
    g_autofree char *doubt = g_strconcat(lack, ", so its timing is made up", NULL);
    g_autofree char *warning = g_strconcat(lack, ", so this instruction's timing is made up", NULL);
    object(inspection, at, DOUBT_EXTENSION, doubt, warning);
}

static const Instruments *instruments_at(const Inspection *inspection, int at)
{
    return &g_array_index(inspection->fragment->steps, Step, at).instruments;
}

static void inspect_vector_state(const Inspection *inspection, int at)
{
    const char *opcode = inspection->kernel->instructions[at].opcode;
    const Instruments *state = instruments_at(inspection, at);
    if (opcode[0] != 'V' || g_str_has_prefix(opcode, "VSET") || g_str_has_prefix(opcode, "VT_"))
        return;
    if (!state->values[INSTRUMENT_LMUL])
        object(inspection, at, DOUBT_VECTOR_STATE, GUESSED_VECTOR_STATE,
               "the vector state is unknown here, so the worst LMUL and SEW are assumed; add a "
               "vsetvli, or LLVM-MCA-RISCV-LMUL and LLVM-MCA-RISCV-SEW comments");
    else if (!state->values[INSTRUMENT_SEW])
        object(
            inspection, at, DOUBT_VECTOR_STATE, GUESSED_VECTOR_STATE,
            "LMUL is given without SEW, so loads and stores take their own element width; add an "
            "LLVM-MCA-RISCV-SEW comment");
}

/* Those with an address for each element: x86's, SVE's, MVE's, and RISC-V's indexed and strided. */
static bool is_gather_or_scatter(const Instruction *instruction)
{
    return (instruction->may_load || instruction->may_store) &&
           matches("^(VP?(GATHER|SCATTER)[DQ]|GLD(FF)?1|SST1|(LD|ST)NT1S?[BHWD]_ZZR|"
                   "MVE_V(LD|ST)R\\w+_(rq|qi)|V[LS]([OU]X(SEG\\d)?EI|S(SEG\\d)?E)\\d+_V)",
                   instruction->opcode);
}

/* On RISC-V one access fills a group of LMUL registers. */
static int registers_filled(const Inspection *inspection, int at)
{
    if (!inspection->fragment || !target_is(inspection->source->target, "RISCV"))
        return 1;
    const char *lmul = instruments_at(inspection, at)->values[INSTRUMENT_LMUL];
    return !lmul ? WORST_LMUL : g_ascii_isdigit(lmul[1]) ? g_ascii_digit_value(lmul[1]) : 1;
}

/* A plain store has up to two micro-ops, and a plain access takes up to a cycle for a register. */
static void inspect_gather(const Inspection *inspection, int at)
{
    const Instruction *instruction = &inspection->kernel->instructions[at];
    if (instruction->uops > 2 || !is_gather_or_scatter(instruction) ||
        instruction->info.reciprocal_throughput > registers_filled(inspection, at))
        return;
    g_autofree char *doubt =
        g_strdup_printf("the model prices the %s %s as one access, so it looks too fast",
                        instruction->may_store ? "scatter" : "gather", instruction->mnemonic);
    object(inspection, at, DOUBT_GATHER, doubt, NULL);
}

static bool is_system_call(const Instruction *instruction)
{
    static const char *const mnemonics[] = {"syscall", "sysenter", "int", "svc", "ecall", NULL};
    return g_strv_contains(mnemonics, instruction->mnemonic);
}

static bool has_placeholder(const Instruction *instruction)
{
    return instruction->takes_call_latency || (instruction->latency == PLACEHOLDER_LATENCY &&
                                               instruction->info.latency == PLACEHOLDER_LATENCY);
}

static char *placeholder_text(const Instruction *instruction)
{
    return g_strdup_printf(
        "the latency of %s is the model's placeholder of 100 cycles, not a measurement",
        instruction->mnemonic);
}

/* Returns whether the latency is a guess. */
static bool inspect_latency(const Inspection *inspection, int at)
{
    const Instruction *instruction = &inspection->kernel->instructions[at];
    if (is_system_call(instruction)) {
        object(inspection, at, DOUBT_CALL, "the work of a system call is left out", NULL);
        return true;
    }
    if (instruction->is_call && inspection->fragment && inspection->fragment->is_recorded &&
        instruments_at(inspection, at)->values[INSTRUMENT_LATENCY])
        return false;
    if (instruction->is_call) {
        object(
            inspection, at, DOUBT_CALL,
            "a call takes an assumed latency, and the callee's work is left out",
            "the model does not follow calls: each takes the call latency, and the callee's work "
            "is left out");
        return true;
    }
    if (!has_placeholder(instruction))
        return false;
    g_autofree char *doubt = placeholder_text(instruction);
    object(inspection, at, DOUBT_PLACEHOLDER, doubt, NULL);
    return true;
}

static bool is_target_of(const Source *source, int index, const Statement *branch)
{
    const Statement *statement = statement_at(source, index);
    if (branch->target)
        return statement->kind == STATEMENT_LABEL && g_str_equal(statement->text, branch->target);
    return branch->has_target_address && statement->kind == STATEMENT_INSTRUCTION &&
           statement->size && statement->address == branch->target_address;
}

/* A snippet or a region runs from top to bottom, as in llvm-mca, whatever its branches skip.
 * Returns the first branch to a place further down in it, or NO_INSTRUCTION. */
static int find_skipping_branch(const Source *source, const Fragment *fragment)
{
    enum { MOST_STATEMENTS_SKIPPED = 1000 };
    const Step *steps = (const Step *)fragment->steps->data;
    int last = (int)fragment->steps->len - 1;
    for (int at = 0; at + 1 < last; at++) {
        const Statement *branch = statement_at(source, steps[at].index);
        if (branch->flow != FLOW_BRANCH && branch->flow != FLOW_JUMP)
            continue;
        int end = MIN(steps[last].index, steps[at].index + MOST_STATEMENTS_SKIPPED);
        for (int index = steps[at + 1].index + 1; index <= end; index++)
            if (is_target_of(source, index, branch))
                return at;
    }
    return NO_INSTRUCTION;
}

static void inspect_path(const Inspection *inspection)
{
    const Fragment *fragment = inspection->fragment;
    if (fragment->is_outer) {
        doubts_add(&inspection->kernel->doubts, DOUBT_PATH, NO_INSTRUCTION,
                   "it is an outer loop, in which each inner loop makes one trip");
        note(inspection->source->notes, fragment->line,
             "%s is an outer loop; in the kernel each loop inside it makes one trip",
             fragment->name);
        return;
    }
    if (fragment->branches) {
        doubts_add(&inspection->kernel->doubts, DOUBT_PATH, NO_INSTRUCTION, GUESSED_PATH);
        note(inspection->source->notes, fragment->line,
             "%s has branches; its fall-through path is the kernel", fragment->name);
        return;
    }
    int branch = fragment->marked || !fragment->name
                     ? find_skipping_branch(inspection->source, fragment)
                     : NO_INSTRUCTION;
    if (branch != NO_INSTRUCTION)
        object(inspection, branch, DOUBT_PATH,
               "it has branches, but every instruction runs, on whichever path it lies",
               "a snippet or a region that has branches runs every instruction, on both arms; keep "
               "only the path that matters");
}

/* On other targets a return may itself be an indirect jump, as ARM's `bx lr` is. */
static bool knows_returns(const Target *target)
{
    return target_is(target, "X86") || target_is(target, "AArch64") || target_is(target, "RISCV");
}

/* A function with no loop that ends in a jump goes on in another. */
static void inspect_tail_call(const Inspection *inspection)
{
    const GArray *steps = inspection->fragment->steps;
    int last = (int)steps->len - 1;
    Flow flow = statement_at(inspection->source, g_array_index(steps, Step, last).index)->flow;
    bool leaves = flow == FLOW_JUMP ||
                  (flow == FLOW_INDIRECT_JUMP && knows_returns(inspection->source->target));
    if (leaves && !inspection->kernel->instructions[last].is_call)
        object(inspection, last, DOUBT_CALL,
               "the function ends in a tail call, and the callee's work is left out", NULL);
}

/* NULL if the CPU has a model of its own. */
static char *borrowing_text(const Target *target)
{
    const char *model = target_borrowed_model(target);
    return model ? g_strdup_printf("LLVM has no model of %s itself; it borrows that of %s",
                                   target_machine(target)->cpu, model)
                 : NULL;
}

static void inspect_model(const Target *target, Kernel *kernel)
{
    g_autofree char *borrowing = borrowing_text(target);
    if (borrowing)
        doubts_add(&kernel->doubts, DOUBT_BORROWED_MODEL, NO_INSTRUCTION, borrowing);
}

void inspect_kernel(const Source *source, const Fragment *fragment, Kernel *kernel, bool may_alias)
{
    Inspection inspection = {source, fragment, kernel};
    bool is_x86 = target_is(source->target, "X86");
    bool is_riscv = target_is(source->target, "RISCV");
    for (int i = 0; i < kernel->count; i++) {
        if (!inspect_latency(&inspection, i))
            inspect_gather(&inspection, i);
        if (is_x86)
            inspect_x86(&inspection, i);
        if (is_riscv && fragment)
            inspect_vector_state(&inspection, i);
    }
    if (fragment)
        inspect_path(&inspection);
    if (fragment && fragment->needs_selection && !fragment->is_outer)
        inspect_tail_call(&inspection);
    if (!may_alias)
        inspect_memory(&inspection);
    inspect_model(source->target, kernel);
}

/* Nearly every program runs a few placeholders, so only those count whose cycles could add up to a
 * hundredth of a cycle for each instruction. */
void inspect_recorded_kernel(const Target *target, Kernel *kernel)
{
    const Program *program = kernel->program;
    g_autoptr(GHashTable) totals = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (int i = 0; i < kernel->count; i++) {
        const Instruction *instruction = &kernel->instructions[i];
        if (!has_placeholder(instruction) || is_system_call(instruction))
            continue;
        int64_t *runs = g_hash_table_lookup(totals, instruction->mnemonic);
        if (!runs)
            g_hash_table_insert(totals, instruction->mnemonic, runs = g_new0(int64_t, 1));
        *runs += program->runs[i];
        if (*runs * PLACEHOLDER_LATENCY > program->executed / 100) {
            g_autofree char *doubt = placeholder_text(instruction);
            doubts_add(&kernel->doubts, DOUBT_PLACEHOLDER, i, doubt);
        }
    }
    inspect_model(target, kernel);
}

void inspect_restored_kernel(Target *target, Kernel *kernel)
{
    g_autoptr(Notes) unread = notes_new("");
    inspect_kernel(&(Source){.target = target, .notes = unread}, NULL, kernel, false);
}

void warn_about_target(const Target *target, GPtrArray *warnings)
{
    for (const char *const *warning = target_warnings(target); *warning; warning++)
        g_ptr_array_add(warnings, g_strdup(*warning));
    char *borrowing = borrowing_text(target);
    if (borrowing)
        g_ptr_array_add(warnings, borrowing);
}
