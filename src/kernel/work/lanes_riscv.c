/* The lanes of RISC-V, read from the names of LLVM's opcodes and the latest vsetvli. */
#include <stdlib.h>
#include <string.h>

#include "kernel/work/lanes.h"

/* After the F, VF or VFW. */
static const ArithmeticRow OPERATIONS[] = {
    {"MADD MACC", {1, 0, 1, 0}},
    {"MSUB MSAC NMADD NMSUB NMACC NMSAC", {1, 1, 1, 0}},
    {"ADD REDOSUM REDUSUM", {1, 0, 0, 0}},
    {"SUB RSUB", {1, 1, 0, 0}},
    {"MUL", {0, 0, 1, 0}},
    {"DIV RDIV SQRT", {0, 0, 0, 1}},
    {0},
};

void set_riscv_type(LaneContext *context, const char *words)
{
    g_autofree char *lower = g_ascii_strdown(words, -1);
    g_auto(GStrv) parts = g_strsplit_set(lower, ", \t", -1);
    long bits = 0, eighths = 8;
    for (char **word = parts; *word; word++) {
        bool is_fraction = g_str_has_prefix(*word, "mf");
        long number = **word ? strtol(*word + 1 + is_fraction, NULL, 10) : 0;
        if (**word == 'e')
            bits = CLAMP(number, 0, 64);
        else if (**word == 'm' && number > 0 && number <= 8)
            eighths = is_fraction ? 8 / number : 8 * number;
    }
    context->element_bytes = (int)bits / 8;
    context->length = bits >= 8 ? (int)(context->vector_bytes * eighths / bits) : 0;
}

/* With zero for both the result and the wanted length, the length stays. */
static void read_setting(const Instruction *instruction, LaneContext *context)
{
    int before = context->length;
    const char *wanted = strchr(instruction->text, ',');
    set_riscv_type(context, wanted ? wanted : "");
    if (wanted && g_str_equal(instruction->opcode, "VSETIVLI"))
        context->length = (int)MIN(strtol(wanted + 1, NULL, 0), context->length);
    else if (before &&
             (strstr(instruction->text, "zero, zero") || strstr(instruction->text, "x0, x0")))
        context->length = MIN(before, context->length);
}

static int number_after(const char *name, const char *word)
{
    const char *found = strstr(name, word);
    return found ? (int)strtol(found + strlen(word), NULL, 10) : 0;
}

/* Such as VLE32_V, VLSSEG2E64_V, VLUXEI32_V, VL2RE8_V and VSM_V. */
static void read_access(const char *name, const LaneContext *context, Lanes *lanes)
{
    if (g_ascii_isdigit(name[2])) {
        lanes->accessed_bytes = (name[2] - '0') * context->vector_bytes;
        return;
    }
    lanes->hides_bytes = context->length == 0;
    if (name[2] == 'M') {
        lanes->accessed_bytes = (context->length + 7) / 8;
        return;
    }
    int bytes = start_among(name + 2, "UX OX") ? context->element_bytes
                                               : number_after(strrchr(name, 'E'), "E") / 8;
    lanes->accessed_element = bytes * MAX(number_after(name, "SEG"), 1);
    lanes->accessed_bytes = lanes->accessed_element * context->length;
}

Lanes riscv_lanes(const Instruction *instruction, LaneContext *context)
{
    const char *name = instruction->opcode;
    Lanes lanes = {0};
    if (start_among(name, "VSETVL VSETIVLI")) {
        read_setting(instruction, context);
    } else if (instruction->memory_operand_count) {
        if (start_among(name, "VL VS") && (strchr(name, 'E') || strchr("M1248", name[2])))
            read_access(name, context, &lanes);
    } else if (name[0] == 'F' && find_arithmetic(OPERATIONS, name + 1, &lanes.per_lane)) {
        lanes.count = 1;
        lanes.source_bytes = strstr(name, "_D") ? 8 : strstr(name, "_S") ? 4 : 2;
        lanes.result_bytes = lanes.source_bytes;
    } else if (name[0] == 'V' && !start_among(name, "VMV1R VMV2R VMV4R VMV8R")) {
        size_t start = start_among(name, "VFW VF");
        bool computes = start && find_arithmetic(OPERATIONS, name + start, &lanes.per_lane);
        lanes.hides_flops = computes && context->length == 0;
        lanes.count = context->length;
        bool narrows = start_among(name, "VZEXT VSEXT"), widens = start_among(name, "VW VFW");
        lanes.source_bytes =
            context->element_bytes / (narrows ? MAX(number_after(name, "_VF"), 1) : 1);
        lanes.result_bytes = context->element_bytes * (widens ? 2 : 1);
    }
    return lanes;
}
