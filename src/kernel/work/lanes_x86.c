/* The lanes of x86, read from the names of LLVM's opcodes, without the V of AVX. */
#include <string.h>

#include "kernel/work/lanes.h"

static const ArithmeticRow OPERATIONS[] = {
    {"FMADDSUB FMSUBADD", {1, 0.5, 1, 0}},
    {"FMADD", {1, 0, 1, 0}},
    {"FMSUB FNMADD FNMSUB", {1, 1, 1, 0}},
    {"ADDSUB", {1, 0.5, 0, 0}},
    {"ADD HADD", {1, 0, 0, 0}},
    {"SUBR SUB HSUB", {1, 1, 0, 0}},
    {"MUL", {0, 0, 1, 0}},
    {"DIVR DIV SQRT", {0, 0, 0, 1}},
    {"DP", {0.75, 0, 1, 0}},
    {"MAX MIN CMP ROUND RNDSCALE RCP RSQRT", {0, 0, 0, 0}},
    {0},
};

static int widen(int bytes, const Machine *machine, RegisterId reg)
{
    const char *name = machine->registers[reg].name;
    return start_among(name, "XMM YMM ZMM") ? MAX(bytes, 16 << (name[0] - 'X')) : bytes;
}

static int widest_operand(const Instruction *instruction, const Machine *machine)
{
    int bytes = instruction->memory_operand_count ? instruction->memory_operands[0].bytes : 0;
    for (int i = 0; i < instruction->read_count; i++)
        bytes = widen(bytes, machine, instruction->reads[i].reg);
    for (int i = 0; i < instruction->write_count; i++)
        bytes = widen(bytes, machine, instruction->writes[i].reg);
    return bytes;
}

static int integer_bytes(char letter)
{
    return letter == 'B' ? 1 : letter == 'W' ? 2 : letter == 'D' ? 4 : letter == 'Q' ? 8 : 0;
}

/* Of a type such as PS, SD or UDQ at the start of the text. */
static int type_bytes(const char *type)
{
    return start_among(type, "PS SS DQ UDQ")   ? 4
           : start_among(type, "PD SD QQ UQQ") ? 8
           : start_among(type, "PH SH BF16")   ? 2
                                               : 0;
}

static void set_types(Lanes *lanes, int width, int source, int result)
{
    lanes->source_bytes = source;
    lanes->result_bytes = result;
    lanes->count = source || result ? width / MAX(source, result) : 0;
}

static bool read_floating_point(const char *name, int width, Lanes *lanes)
{
    Arithmetic per_lane;
    size_t length = find_arithmetic(OPERATIONS, name, &per_lane);
    const char *type = name + length + strspn(name + length, "0123456789");
    bool is_x87 = start_among(type, "_F");
    if (!length || !(is_x87 || type_bytes(type)))
        return false;
    int bytes = is_x87 ? 8 : type_bytes(type);
    set_types(lanes, is_x87 || type[0] == 'S' ? bytes : width, bytes, bytes);
    lanes->per_lane = per_lane;
    return true;
}

/* Such as GATHERDPS, whose indices are doublewords, and PSCATTERQD. */
static void read_scattered(const char *types, int width, Lanes *lanes)
{
    int bytes = types[1] == 'P' ? type_bytes(types + 1) : integer_bytes(types[1]);
    if (bytes == 0) /* a prefetch */
        return;
    lanes->accessed_element = bytes;
    lanes->accessed_bytes = width / MAX(bytes, integer_bytes(types[0])) * bytes;
}

/* Shifts of words and of quadwords are left out, since they also serve for other sizes. */
static void read_integer(const char *name, int width, Lanes *lanes)
{
    size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    length -= name[length - 1] == 'Y' || name[length - 1] == 'Z';
    int last = integer_bytes(name[length - 1]);
    if (start_among(name, "PMOVMSK PMOVM2") || !last)
        return;
    if (start_among(name, "PMOV PMADD PSAD")) {
        int first = integer_bytes(name[length - 2]);
        first = start_among(name, "PMADDUBSW") ? 1 : first;
        set_types(lanes, width, first, start_among(name, "PSAD") ? 8 : last);
        lanes->accessed_element = MIN(first, last);
    } else if (start_among(name, "PDPB PDPW")) {
        set_types(lanes, width, integer_bytes(name[3]), 4);
    } else if (start_among(name, "PACK")) {
        set_types(lanes, width, 0, last);
    } else if (start_among(name, "PINSR PEXTR PBROADCAST")) {
        lanes->accessed_element = last;
    } else if (start_among(name, "PADD PSUB PMULL PMULH PMIN PMAX PCMP PABS PAVG PSRA PSLLV PSRLV "
                                 "POPCNT PLZCNT PROL PROR") ||
               (last == 4 && start_among(name, "PSLL PSRL"))) {
        set_types(lanes, width, last, last);
    }
}

Lanes x86_lanes(const Instruction *instruction, LaneContext *context)
{
    const char *name = instruction->opcode + (instruction->opcode[0] == 'V');
    int width = widest_operand(instruction, context->machine);
    Lanes lanes = {.broadcasts = start_among(name, "BROADCAST MOVDDUP PBROADCAST") ||
                                 strstr(instruction->text, "{1to")};
    size_t scattered = start_among(name, "GATHER PGATHER SCATTER PSCATTER");
    if (start_among(name, "DPBF16 FMADDC FCMADDC FMULC FCMULC TDP FSIN FCOS FPTAN FPATAN FYL2X")) {
        lanes.hides_flops = true;
    } else if (read_floating_point(name, width, &lanes)) {
        return lanes;
    } else if (scattered) {
        read_scattered(name + scattered, width, &lanes);
    } else if (start_among(name, "CVT") && strchr(name, '2')) {
        const char *source = name + 3 + (name[3] == 'T');
        int from = type_bytes(source), to = type_bytes(strchr(name, '2') + 1);
        set_types(&lanes, source[0] == 'S' ? MAX(from, to) : width, from, to);
    } else if (start_among(name, "PAND POR PXOR PTERNLOG ANDP ANDNP ORP XORP")) {
        lanes.is_bitwise = true;
    } else if (start_among(name, "EXTRACTPS INSERTPS BROADCASTSS MOVSS")) {
        lanes.accessed_element = 4;
    } else if (name[0] == 'P' && width >= 16) {
        read_integer(name, width, &lanes);
    }
    /* How often a string instruction repeats is in a register. */
    lanes.hides_bytes = instruction->memory_operand_count && strstr(instruction->text, "rep") &&
                        start_among(name, "MOVS STOS LODS CMPS SCAS") && strlen(name) == 5;
    return lanes;
}
