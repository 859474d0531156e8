#include "kernel/recorded_code.h"

#include <string.h>

#include "kernel/load.h"
#include "sim/units.h"

/* Codes are lowered so many at a time, which bounds the memory that LLVM takes. */
enum { BATCH = 4096 };

enum { STAND_IN_KINDS = 4 }; /* 1 if it loads, and 2 if it stores */

typedef struct {
    const char *backend;
    struct {
        const char *bytes;
        guint length;
    } codes[STAND_IN_KINDS];
} StandIns;

#define CODE(bytes)                                                                                \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }

/* An addition, a load, a store, and an update of memory or else a store. AArch64's load is
 * LDUR, since one model lacks LDR. */
static const StandIns STAND_INS[] = {
    {"X86",
     {CODE("\x48\x01\xc8"), CODE("\x48\x8b\x07"), CODE("\x48\x89\x07"), CODE("\x48\xf7\x17")}},
    {"AArch64",
     {CODE("\x20\x00\x02\x8b"), CODE("\x20\x00\x40\xf8"), CODE("\x20\x00\x00\xf9"),
      CODE("\x20\x00\x00\xf9")}},
    {"RISCV",
     {CODE("\x33\x85\xc5\x00"), CODE("\x03\xb5\x05\x00"), CODE("\x23\xb0\xa5\x00"),
      CODE("\x23\xb0\xa5\x00")}}};

typedef struct {
    Target *target;
    const char *path;
    Kernel *stand_ins[STAND_IN_KINDS];
    GArray *instructions;
    GHashTable *indices; /* by identity */
} Lowerer;

static void lowerer_clear(Lowerer *lowerer)
{
    for (int kind = 0; kind < STAND_IN_KINDS; kind++)
        kernel_free(lowerer->stand_ins[kind]);
    if (lowerer->instructions) {
        Kernel *unfinished = g_new0(Kernel, 1);
        unfinished->count = (int)lowerer->instructions->len;
        unfinished->instructions = (Instruction *)g_array_free(lowerer->instructions, false);
        kernel_free(unfinished);
    }
    g_hash_table_unref(lowerer->indices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lowerer, lowerer_clear)

static bool lower_stand_ins(Lowerer *lowerer, GError **error)
{
    const StandIns *own = STAND_INS;
    while (own < STAND_INS + G_N_ELEMENTS(STAND_INS) - 1 &&
           !target_is(lowerer->target, own->backend))
        own++;
    for (int kind = 0; kind < STAND_IN_KINDS; kind++) {
        g_autoptr(GByteArray) code = g_byte_array_append(
            g_byte_array_new(), (const guint8 *)own->codes[kind].bytes, own->codes[kind].length);
        lowerer->stand_ins[kind] =
            lower_machine_code(lowerer->target, lowerer->path, 0, code, error);
        if (!lowerer->stand_ins[kind])
            return false;
    }
    return true;
}

/* All that the pipeline can tell of it. */
static GBytes *identity_of(const Instruction *it)
{
    GByteArray *key = g_byte_array_sized_new(256);
#define ADD(value) g_byte_array_append(key, (const guint8 *)&(value), sizeof(value))
    const int64_t facts[] = {(intptr_t)it->opcode, it->operation,  it->condition,  it->uops,
                             it->latency,          it->may_load,   it->may_store,  it->is_stand_in,
                             it->optimizable_move, it->read_count, it->write_count};
    ADD(facts);
    ADD(it->encoding);
    g_byte_array_append(key, (const guint8 *)it->mnemonic, (guint)strlen(it->mnemonic) + 1);
    for (int r = 0; r < it->read_count; r++) {
        const Read *read = &it->reads[r];
        ADD(((int64_t[]){read->reg, read->independent, (intptr_t)read->advances}));
    }
    for (int w = 0; w < it->write_count; w++)
        ADD(((int[]){it->writes[w].reg, it->writes[w].latency, it->writes[w].writes_zero}));
    for (int u = 0; u < it->model_use_count; u++)
        ADD(it->model_uses[u]);
    for (int m = 0; m < it->memory_operand_count; m++) {
        const MemoryOperand *operand = &it->memory_operands[m];
        ADD(((int[]){operand->base, operand->index, operand->is_pc_relative,
                     has_small_displacement(operand)}));
    }
#undef ADD
    return g_byte_array_free_to_bytes(key);
}

static int intern(Lowerer *lowerer, Instruction *instruction)
{
    g_autoptr(GBytes) identity = identity_of(instruction);
    void *index;
    if (g_hash_table_lookup_extended(lowerer->indices, identity, NULL, &index))
        return GPOINTER_TO_INT(index);
    const int added = (int)lowerer->instructions->len;
    g_hash_table_insert(lowerer->indices, g_steal_pointer(&identity), GINT_TO_POINTER(added));
    g_array_append_vals(lowerer->instructions, instruction, 1);
    instruction_own_parts(&g_array_index(lowerer->instructions, Instruction, added));
    return added;
}

/* It waits for no register and writes none, since those that it names are not the code's. */
static Instruction stand_in(const Lowerer *lowerer, const RecordedCode *code, const char *text)
{
    Instruction instruction = lowerer->stand_ins[code->loads + 2 * code->stores]->instructions[0];
    instruction.read_count = instruction.write_count = instruction.dependence_count = 0;
    instruction.text = (char *)text;
    instruction.mnemonic = (char *)text;
    instruction.is_stand_in = true;
    return instruction;
}

/* In a loop a call also stands for its function, which here runs by itself. */
static void time_call_alone(Instruction *call)
{
    call->takes_call_latency = false;
    call->latency = MAX(call->info.latency, 1);
    for (int w = 0; w < call->write_count; w++) {
        Write *write = &call->writes[w];
        *write = (Write){write->reg, 1, write->write_resource, .clears_above = write->clears_above};
    }
}

static bool is_indirect(const Statement *statement)
{
    static const char *const direct_calls[] = {"CALL64pcrel32", "BL", "JAL", "C_JAL", NULL};
    return statement->flow == FLOW_INDIRECT_JUMP ||
           (statement->is_call && !g_strv_contains(direct_calls, statement->opcode));
}

/* LLVM gives a string instruction one figure however long it runs. Each of its steps in a recording
 * moves up to a line, and costs what a plain access does. */
static bool is_string_step(const Instruction *instruction)
{
    return g_str_has_prefix(instruction->text + strspn(instruction->text, " \t"), "rep") &&
           (instruction->may_load || instruction->may_store || instruction->has_side_effects) &&
           instruction->operation != OPERATION_RETURN;
}

/* `lowered` is NULL if the model lacks the instruction, and `statement` if it does not decode. */
static void add_code(Lowerer *lowerer, RecordedCode *code, const Statement *statement,
                     Instruction *lowered)
{
    const bool is_string = lowered && (code->loads || code->stores) && is_string_step(lowered);
    Instruction instruction =
        lowered && !is_string
            ? *lowered
            : stand_in(lowerer, code, statement ? statement->opcode : "undecodable bytes");
    instruction.is_stand_in &= !is_string;
    if (instruction.is_call)
        time_call_alone(&instruction);
    instruction.is_indirect = lowered && is_indirect(statement);
    instruction.encoding.bytes = code->length;
    instruction.may_load |= code->loads;
    instruction.may_store |= code->stores;
    /* With one thread, a fence has nothing to order. */
    instruction.load_barrier = instruction.store_barrier = false;
    code->lowered = intern(lowerer, &instruction);
}

const uint8_t *bytes_to_time(const Target *target, const uint8_t *bytes, size_t length)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, nop[] = {0x0f, 0x1f, 0x40, 0x00};
    const bool is_endbr =
        length == sizeof endbr64 && !memcmp(bytes, endbr64, length) && target_is(target, "X86");
    return is_endbr ? nop : bytes;
}

/* A prefix can come out as a statement of its own, so the last one of a code counts. */
static bool lower_batch(Lowerer *lowerer, RecordedCode *codes, int count, GError **error)
{
    g_autoptr(Listing) listing = listing_new(lowerer->target, lowerer->path);
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
    for (RecordedCode *code = codes; code < codes + count; code++) {
        const uint8_t *bytes = bytes_to_time(lowerer->target, code->bytes, code->length);
        const bool decodes = listing_add_code(listing, bytes, code->length, 0, 0);
        code->lowered = decodes ? listing_count(listing) - 1 : -1;
        if (decodes)
            g_array_append_vals(steps, &(Step){.index = code->lowered}, 1);
    }
    g_autoptr(GArray) unsupported = g_array_new(true, false, sizeof(int));
    g_autoptr(Kernel) kernel =
        listing_lower(listing, (const Step *)steps->data, (int)steps->len, unsupported, error);
    if (!kernel)
        return false;
    guint lacking = 0;
    Instruction *next = kernel->instructions;
    for (RecordedCode *code = codes; code < codes + count; code++) {
        const Statement *statement =
            code->lowered < 0 ? NULL : &listing_statements(listing)[code->lowered];
        const bool is_lacking =
            lacking < unsupported->len && g_array_index(unsupported, int, lacking) == code->lowered;
        lacking += is_lacking;
        Instruction *lowered = statement && !is_lacking ? next++ : NULL;
        const bool runs = lowered && can_ever_issue(target_machine(lowerer->target), lowered);
        add_code(lowerer, code, statement, runs ? lowered : NULL);
    }
    return true;
}

Kernel *lower_recorded_code(Target *target, const char *path, RecordedCode *codes, int count,
                            GError **error)
{
    g_auto(Lowerer)
        lowerer = {target, path, .instructions = g_array_new(false, false, sizeof(Instruction)),
                   .indices = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                    (GDestroyNotify)g_bytes_unref, NULL)};
    if (!lower_stand_ins(&lowerer, error))
        return NULL;
    for (int first = 0; first < count; first += BATCH)
        if (!lower_batch(&lowerer, codes + first, MIN(count - first, BATCH), error))
            return NULL;
    Kernel *kernel = g_new0(Kernel, 1);
    kernel->count = (int)lowerer.instructions->len;
    kernel->instructions =
        (Instruction *)g_array_free(g_steal_pointer(&lowerer.instructions), false);
    return kernel;
}
