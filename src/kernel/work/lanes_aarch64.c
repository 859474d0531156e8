/* The lanes of AArch64, read from the mnemonic and from arrangements such as v0.4s and z1.d. */
#include <stdlib.h>
#include <string.h>

#include "kernel/work/lanes.h"

static const ArithmeticRow OPERATIONS[] = {
    {"fmla fmad fcmla", {1, 0, 1, 0}},
    {"fmls fmsub fmsb fnmad fnms fnml frecps frsqrts", {1, 1, 1, 0}},
    {"fadd fcadd", {1, 0, 0, 0}},
    {"fsub fabd", {1, 1, 0, 0}},
    {"fmul fnmul", {0, 0, 1, 0}},
    {"fdiv fsqrt", {0, 0, 0, 1}},
    {0},
};

/* These move lanes or bits about, and compilers use any arrangement that does it. */
static const char TYPELESS[] = "mov fmov dup ins ext zip uzp trn tbl tbx rev splice umov smov";
static const char BITWISE[] = "and orr orn eor bic bsl bit bif mvn not bcax nbsl sel";

typedef struct {
    int count; /* 1 for a single lane, and 0 if there is no arrangement */
    int bytes;
} Shape;

static int letter_bytes(char letter)
{
    const char *letters = "bhsdq", *found = letter ? strchr(letters, letter) : NULL;
    return found ? 1 << (found - letters) : letter == 'w' ? 4 : 0;
}

/* Moves the cursor past the next arrangement. */
static Shape next_shape(const char **cursor, const char *text, int vector_bytes)
{
    for (const char *dot; (dot = strchr(*cursor, '.'));) {
        char *letter;
        int count = (int)strtol(dot + 1, &letter, 10);
        const char *name = dot;
        while (name > text && g_ascii_isdigit(name[-1]))
            name--;
        *cursor = letter;
        int bytes = letter_bytes(*letter);
        if (!bytes || g_ascii_isalnum(letter[1]) || count < 0 || count > 16)
            continue;
        bool is_scalable = name > text && name < dot && name[-1] == 'z' && letter[1] != '[';
        if (name > text && name < dot && name[-1] == 'p')
            continue;
        return (Shape){is_scalable ? vector_bytes / bytes : MAX(count, 1), bytes};
    }
    return (Shape){0};
}

/* Such as ld1w, ld1sb, ld3 and st1d. With SVE, a lane can be wider than its element in memory. */
static void read_access(const Instruction *instruction, const char *name, Shape shape,
                        int vector_bytes, Lanes *lanes)
{
    const MemoryOperand *operand = &instruction->memory_operands[0];
    const char *digit = name + strcspn(name, "1234.");
    if (start_among(instruction->opcode, "LDR_Z STR_Z LDR_P STR_P"))
        lanes->accessed_bytes = instruction->opcode[4] == 'Z' ? vector_bytes : vector_bytes / 8;
    if (!g_ascii_isdigit(*digit) || !shape.count)
        return;
    int registers = *digit - '0';
    if (operand->bytes == 0) {
        int element = letter_bytes(name[strlen(name) - 1]);
        lanes->accessed_bytes = shape.count * element * registers;
        lanes->accessed_element = element * registers;
    } else if (registers > 1 || shape.count == 1 || digit[1] == 'r') {
        lanes->accessed_element = MIN(shape.bytes * registers, operand->bytes);
    }
}

/* The number of the first operand such as p3, or -1. */
static int find_predicate(const char *text)
{
    for (const char *at = text; (at = strchr(at, 'p')); at++)
        if (at > text && strchr(" \t", at[-1]) && g_ascii_isdigit(at[1]))
            return (int)(strtol(at + 1, NULL, 10) % PREDICATES);
    return -1;
}

/* Compilers run SVE's instructions on shorter vectors under a predicate of fixed length, or of
 * wider lanes. Returns the most lanes that are active in this instruction. */
static int follow_predicates(const Instruction *instruction, LaneContext *context)
{
    const char *text = instruction->text, *name = instruction->mnemonic;
    int predicate = find_predicate(text);
    if (predicate < 0)
        return G_MAXINT;
    int active = context->active_lanes[predicate];
    const char *operands = strstr(text, name) + strlen(name);
    if (operands[strspn(operands, " \t")] == 'p' && !instruction->may_store) {
        const char *dot = strchr(operands, '.'), *length = strstr(operands, ", vl");
        int bytes = dot && start_among(name, "ptrue while") ? letter_bytes(dot[1]) : 0;
        context->active_lanes[predicate] = !bytes   ? 0
                                           : length ? (int)strtol(length + strlen(", vl"), NULL, 10)
                                                    : context->vector_bytes / bytes;
    }
    return active > 0 ? active : G_MAXINT;
}

Lanes aarch64_lanes(const Instruction *instruction, LaneContext *context)
{
    const char *text = instruction->text, *cursor = text, *name = instruction->mnemonic;
    int vector_bytes = context->vector_bytes, active = follow_predicates(instruction, context);
    Shape first = next_shape(&cursor, text, vector_bytes), last = first;
    first.count = MIN(first.count, active);
    Lanes lanes = {.broadcasts = first.count > 1 &&
                                 (start_among(name, "ld1r") ||
                                  (name[0] == 'f' && strstr(instruction->opcode, "_indexed")))};
    if (instruction->memory_operand_count) {
        read_access(instruction, name, first, context->vector_bytes, &lanes);
        return lanes;
    }
    for (Shape next; (next = next_shape(&cursor, text, vector_bytes)).count;)
        last = next;
    lanes.is_bitwise = first.count && start_among(name, BITWISE);
    lanes.hides_flops = start_among(name, "bfdot bfm fdot fmmla fmop");
    if (lanes.is_bitwise || start_among(name, TYPELESS))
        return lanes;
    if (find_arithmetic(OPERATIONS, name, &lanes.per_lane) && !first.count) {
        const char *operands = strstr(text, name) + strlen(name);
        first = last = (Shape){1, letter_bytes(operands[strspn(operands, " \t")])};
    }
    lanes.count = g_str_has_suffix(instruction->opcode, "p") ? 1 : first.count; /* of one pair */
    lanes.source_bytes = last.bytes;
    lanes.result_bytes = first.bytes;
    /* SVE converts within the wider lanes, and its loads and stores tell their own sizes. */
    if (first.bytes != last.bytes && strchr(instruction->opcode, 'Z'))
        lanes.source_bytes = lanes.result_bytes = MIN(first.bytes, last.bytes);
    return lanes;
}
