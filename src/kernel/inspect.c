/* Warnings about what LLVM's model cannot see, or only guesses. */
#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

enum { PLACEHOLDER_LATENCY = 100 };

/* An AT&T operand with no register in it, such as "counter" or "%fs:16". */
static char *absolute_address(const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex_of("(?<=\\t|, )(%[fg]s:)?[\\w.][^\\s,]*(?=,|$)"), text, 0, &match);
    return g_match_info_matches(match) && strpbrk(text, "%$") ? g_match_info_fetch(match, 0) : NULL;
}

/* "[x0, #8]", "16(%r8,%r9,4)" or "8(a0)"; NULL if there is none, or if the instruction moves it. */
static char *address_of(const Instruction *instruction)
{
    const char *text = instruction->text;
    const char *open = strrchr(text, '[');
    const char *close = open ? strchr(open, ']') : NULL;
    if (!close) {
        open = strrchr(text, '(');
        close = open ? strchr(open, ')') : NULL;
        while (close && open > text && !g_ascii_isspace(open[-1]))
            open--;
    }
    if (!close)
        return absolute_address(text);
    char *address = g_strndup(open, (gsize)(close + 1 - open));
    /* The same distance from the program counter is another place each time. */
    if (matches("^-?\\w*(?<![a-zA-Z_])\\(%rip|^\\[(rip|pc)( [+-] \\d|\\]|,)", address))
        g_clear_pointer(&address, g_free);
    return address;
}

static bool names_register(const char *address, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    for (const char *at = address; length && (at = strstr(at, name)); at++)
        if ((at == address || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[length]))
            return true;
    return false;
}

/* The address, followed by the latest writer of each of its registers. */
static char *address_value(const Machine *machine, const Instruction *instruction,
                           const char *address, GHashTable *writers)
{
    GString *value = g_string_new(address);
    int latest = 0;
    for (int i = 0; i < instruction->read_count; i++) {
        RegisterId reg = instruction->reads[i].reg;
        if (names_register(address, machine->registers[reg].printed))
            latest =
                MAX(latest, GPOINTER_TO_INT(g_hash_table_lookup(writers, GINT_TO_POINTER(reg))));
    }
    g_string_append_printf(value, " %d", latest);
    return g_string_free(value, false);
}

static void record_writes(const Machine *machine, const Instruction *instruction, int time,
                          GHashTable *writers)
{
    for (int i = 0; i < instruction->write_count; i++) {
        RegisterId id = instruction->writes[i].reg;
        const Register *reg = &machine->registers[id];
        g_hash_table_insert(writers, GINT_TO_POINTER(id), GINT_TO_POINTER(time));
        for (int j = 0; j < reg->above_count; j++)
            g_hash_table_insert(writers, GINT_TO_POINTER(reg->above[j]), GINT_TO_POINTER(time));
    }
}

/* Two trips show a load that reads a store of the same trip or of the one before. */
static void find_memory_dependencies(const Source *source, const Kernel *kernel)
{
    const Machine *machine = target_machine(source->target);
    g_autoptr(GHashTable) writers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) stored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int time = 0; time < 2 * kernel->count; time++) {
        const Instruction *instruction = &kernel->instructions[time % kernel->count];
        g_autofree char *address =
            instruction->may_load || instruction->may_store ? address_of(instruction) : NULL;
        if (address) {
            g_autofree char *value = address_value(machine, instruction, address, writers);
            if (instruction->may_load && g_hash_table_contains(stored, value))
                note(
                    source->notes, instruction->line,
                    "a load has the address of an earlier store, but with noalias it does not wait "
                    "for it; turn noalias off to make every load wait");
            if (instruction->may_store)
                g_hash_table_add(stored, g_steal_pointer(&value));
        }
        record_writes(machine, instruction, time + 1, writers);
    }
}

static bool has_store(const Kernel *kernel)
{
    for (int i = 0; i < kernel->count; i++)
        if (kernel->instructions[i].may_store)
            return true;
    return false;
}

static void inspect_x86(const Source *source, const Instruction *instruction)
{
    const char *text = instruction->text;
    if (g_str_has_prefix(text, "lock") ||
        (g_str_has_prefix(instruction->opcode, "XCHG") && instruction->may_store))
        note(source->notes, instruction->line,
             "the model ignores the lock of an atomic instruction, which costs many cycles");
    if (g_str_has_prefix(text, "rep") && !strstr(text, "ret") && !strstr(text, "bsf"))
        note(source->notes, instruction->line,
             "the model ignores a rep prefix, and times one repetition");
    const char *extension = missing_extension(source->target, instruction->opcode);
    if (extension)
        note(source->notes, instruction->line,
             "%s lacks the extension %s, so this instruction's timing is made up",
             target_machine(source->target)->cpu, extension);
}

static void inspect_vector_state(const Source *source, const Instruction *instruction,
                                 const Instruments *state)
{
    if (instruction->opcode[0] != 'V' || g_str_has_prefix(instruction->opcode, "VSET") ||
        g_str_has_prefix(instruction->opcode, "VT_"))
        return;
    if (!state->values[INSTRUMENT_LMUL])
        note(source->notes, instruction->line,
             "the vector state is unknown here, so the worst LMUL and SEW are assumed; add a "
             "vsetvli, or LLVM-MCA-RISCV-LMUL and LLVM-MCA-RISCV-SEW comments");
    else if (!state->values[INSTRUMENT_SEW])
        note(source->notes, instruction->line,
             "LMUL is given without SEW, so loads and stores take their own element width; add an "
             "LLVM-MCA-RISCV-SEW comment");
}

static void inspect_latency(const Source *source, const Instruction *instruction)
{
    if (instruction->is_call)
        note(source->notes, instruction->line,
             "the model does not follow calls: each takes the call latency, and the callee's work "
             "is left out");
    else if (instruction->takes_call_latency || (instruction->latency == PLACEHOLDER_LATENCY &&
                                                 instruction->info.latency == PLACEHOLDER_LATENCY))
        note(source->notes, instruction->line,
             "the latency of %s is the model's placeholder of 100 cycles, not a measurement",
             instruction->mnemonic);
}

void inspect_kernel(const Source *source, const Piece *piece, const Kernel *kernel, bool may_alias)
{
    bool is_x86 = target_is(source->target, "X86");
    bool is_riscv = target_is(source->target, "RISCV");
    for (int i = 0; i < kernel->count; i++) {
        const Instruction *instruction = &kernel->instructions[i];
        inspect_latency(source, instruction);
        if (is_x86)
            inspect_x86(source, instruction);
        if (is_riscv)
            inspect_vector_state(source, instruction,
                                 &g_array_index(piece->steps, Step, i).instruments);
    }
    if (piece->branches)
        note(source->notes, piece->line, "%s has branches; its fall-through path is the kernel",
             piece->name);
    if (!may_alias && has_store(kernel))
        find_memory_dependencies(source, kernel);
}

void warn_about_target(const Target *target, GPtrArray *warnings)
{
    for (const char *const *warning = target_warnings(target); *warning; warning++)
        g_ptr_array_add(warnings, g_strdup(*warning));
    const char *model = target_borrowed_model(target);
    if (model)
        g_ptr_array_add(warnings,
                        g_strdup_printf("LLVM has no model of %s itself; it borrows that of %s",
                                        target_machine(target)->cpu, model));
}
