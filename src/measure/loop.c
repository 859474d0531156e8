#include "measure/loop.h"

#include "measure/harness.h"

/* In the order of their encodings. */
static const char *const NAMES[GENERAL_REGISTERS] = {"RAX", "RCX", "RDX", "RBX", "RSP", "RBP",
                                                     "RSI", "RDI", "R8",  "R9",  "R10", "R11",
                                                     "R12", "R13", "R14", "R15"};

/* The bit of the general register that holds this one, or 0. */
static uint32_t bit_of(const Machine *machine, RegisterId id)
{
    const Register *part = &machine->registers[id];
    for (int i = -1; i < part->above_count; i++)
        for (int number = 0; number < GENERAL_REGISTERS; number++)
            if (!g_strcmp0(machine->registers[i < 0 ? id : part->above[i]].name, NAMES[number]))
                return 1U << number;
    return 0;
}

static uint32_t registers_written(const Machine *machine, const Instruction *instruction)
{
    uint32_t written = 0;
    for (int i = 0; i < instruction->write_count; i++)
        written |= bit_of(machine, instruction->writes[i].reg);
    return written;
}

static uint32_t registers_used(const Machine *machine, const Instruction *instructions, int count)
{
    uint32_t used = 0;
    for (const Instruction *each = instructions; each < instructions + count; each++) {
        used |= registers_written(machine, each);
        for (int i = 0; i < each->read_count; i++)
            used |= bit_of(machine, each->reads[i].reg);
    }
    return used;
}

/* A comparison of registers, or the step of a counter that nothing else looks at. */
static bool ends_in_exit_test(const Kernel *body, const Machine *machine)
{
    const Instruction *last = &body->instructions[body->count - 1];
    bool sets_flags = last->operation == OPERATION_COMPARE || last->operation == OPERATION_TEST ||
                      last->operation == OPERATION_ADD || last->operation == OPERATION_INCREMENT;
    return sets_flags && !last->may_load &&
           !(registers_written(machine, last) &
             registers_used(machine, body->instructions, body->count - 1));
}

void append_loop_end(GByteArray *bytes, int counter)
{
    enum { SHORT_JNZ = 2, NEAR_JNZ = 6 };
    const guint8 decrement[] = {0x48 | counter >> 3, 0xff, 0xc8 | (counter & 7)};
    g_byte_array_append(bytes, decrement, sizeof decrement);
    int32_t distance = -(int32_t)bytes->len;
    if (distance - SHORT_JNZ >= INT8_MIN) {
        g_byte_array_append(bytes, (const guint8[]){0x75, (guint8)(distance - SHORT_JNZ)}, 2);
        return;
    }
    distance = GINT32_TO_LE(distance - NEAR_JNZ);
    g_byte_array_append(bytes, (const guint8[]){0x0f, 0x85}, 2);
    g_byte_array_append(bytes, (const guint8 *)&distance, sizeof distance);
}

/* From the lines that some trips touch, since several accesses may share them. */
int trips_within_cache(const Kernel *body)
{
    enum { CACHE_LINES = 384, LINE = 64, TRIPS = 64, LONGEST_STRIDE = 1024 };
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    for (const Instruction *each = body->instructions; each < body->instructions + body->count;
         each++) {
        for (int i = 0; i < each->memory_operand_count; i++) {
            const Stream *stream = &each->memory_operands[i].stream;
            if (stream->kind != STREAM_STRIDED || ABS(stream->stride) > LONGEST_STRIDE)
                return 0;
            for (int64_t trip = 0; trip < TRIPS && stream->stride; trip++)
                g_hash_table_add(
                    lines, GSIZE_TO_POINTER((stream->address + trip * stream->stride) / LINE));
        }
    }
    return CACHE_LINES * TRIPS / (int)MAX(g_hash_table_size(lines), 1);
}

bool close_loop(HostCode *code, const Kernel *body, const Machine *machine, Looping *looping)
{
    int kept = body->count - ends_in_exit_test(body, machine);
    uint32_t taken = registers_used(machine, body->instructions, kept) | 1U << RSP;
    int counter = g_bit_nth_lsf(~taken, -1);
    if (counter >= GENERAL_REGISTERS)
        return false;
    if (kept < body->count)
        g_byte_array_set_size(code->bytes,
                              code->bytes->len - body->instructions[kept].encoding.bytes);
    append_loop_end(code->bytes, counter);
    code->instruction_count = kept + 2;
    *looping = (Looping){true, counter, trips_within_cache(body)};
    return true;
}
