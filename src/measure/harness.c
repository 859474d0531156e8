#include "measure/harness.h"

#if HOST_CAN_MEASURE

#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, CACHE_LINE = 64, NOP = 0x90, VECTOR_REGISTERS = 32 };

/* Every exception masked, and denormals taken for zero: they would cost a microcode assist. */
enum { QUIET_MXCSR = 0x9fff };

#define STATE_ADDRESS 0x70000000

/* The assembly below knows this layout. */
typedef struct {
    uint64_t vectors[VECTOR_REGISTERS][8];
    uint64_t registers[GENERAL_REGISTERS];
    uint64_t caller_stack;
    uint64_t rounds;
    uint32_t mxcsr;
    uint32_t random;
} State;

#define PIECE(name, text)                                                                          \
    extern const uint8_t harness_##name[], harness_##name##_end[];                                 \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl harness_" #name ", harness_" #name "_end\n"                                    \
            "harness_" #name ":\n" text "\nharness_" #name "_end:\n"                               \
            ".popsection")

#define VECTORS G_STRINGIFY(STATE_ADDRESS)
#define REGISTERS VECTORS " + 2048"
#define CALLER_STACK REGISTERS " + 128"
#define ROUNDS CALLER_STACK " + 8"
#define MXCSR ROUNDS " + 8"
#define RANDOM MXCSR " + 4"
#define FIRST_16 "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define LAST_16 "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define EACH(list, line) ".irp n," list "\n" line "\n.endr\n"

// clang-format off
PIECE(enter, EACH("rbx,rbp,r12,r13,r14,r15", "push %\\n")
             "mov %rsp, " CALLER_STACK "\n"
             "mov %rdi, " ROUNDS "\n"
             "mov %esi, " RANDOM "\n"
             "ldmxcsr " MXCSR);
PIECE(reset_xmm, EACH(FIRST_16, "movaps " VECTORS " + 64 * \\n, %xmm\\n"));
PIECE(reset_ymm, EACH(FIRST_16, "vmovaps " VECTORS " + 64 * \\n, %ymm\\n"));
PIECE(reset_zmm, EACH(FIRST_16 "," LAST_16, "vmovaps " VECTORS " + 64 * \\n, %zmm\\n")
                 EACH("1,2,3,4,5,6,7", "kxnorw %k0, %k0, %k\\n"));
PIECE(reset_x87, "fninit; fld1; fld1; fld1; fld1");
/* No predictor may learn when a loop ends, or the short run alone would be spared that penalty. The
 * extra trips are 3 and the difference of two random digits, so that their sum hardly varies. The
 * number of trips and the place of their register are filled in. */
PIECE(vary_trips, "mov " RANDOM ", %ecx; imul $1664525, %ecx, %eax; add $1013904223, %eax\n"
                  "mov %eax, " RANDOM "; shr $30, %eax; shr $30, %ecx; sub %ecx, %eax\n"
                  ".byte 0x05; .long 3");
PIECE(store_trips, "mov %rax, " REGISTERS);
/* After a fence, Zen 5 often stays on its decoders until a taken branch leads it back to the
 * micro-op cache. */
PIECE(reset, "mov $" REGISTERS ", %r15d\n"
             "mov (%r15), %rax; mov 8(%r15), %rcx; mov 16(%r15), %rdx; mov 24(%r15), %rbx\n"
             "mov 32(%r15), %rsp; mov 40(%r15), %rbp; mov 48(%r15), %rsi; mov 56(%r15), %rdi\n"
             EACH("8,9,10,11,12,13,14,15", "mov 8 * \\n(%r15), %r\\n")
             "lfence; jmp 1f; 1:");
/* The lock waits for the stores. So would mfence, but on Zen 5 its time varies from one process to
 * the next. The piece ends with a jnz, whose displacement is filled in. */
PIECE(repeat, "lock decq " ROUNDS "; lfence; .byte 0x0f, 0x85; .long 0");
PIECE(leave, "mov " CALLER_STACK ", %rsp\n"
             EACH("r15,r14,r13,r12,rbp,rbx", "pop %\\n")
             "cld; emms; ret");
/* Upper halves that are left in use would slow the yardsticks' SSE code. */
PIECE(clear_upper, "vzeroupper");
// clang-format on

#define APPEND(end, name) append(end, harness_##name, harness_##name##_end)

void *map_at(uintptr_t address, size_t size)
{
    void *memory = mmap((void *)address, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    return (uintptr_t)memory == address ? memory : NULL;
}

bool harness_prepare(const HostCode *code, const uint64_t registers[GENERAL_REGISTERS])
{
    State *state = map_at(STATE_ADDRESS, sizeof(State));
    if (!state)
        return false;
    /* Products and quotients of ones stay finite however long the chain. */
    uint64_t ones = code->uses_doubles ? 0x3ff0000000000000 : 0x3f8000003f800000;
    for (int i = 0; i < VECTOR_REGISTERS; i++)
        for (size_t lane = 0; lane < G_N_ELEMENTS(state->vectors[i]); lane++)
            state->vectors[i][lane] = code->vector_indices >> i & 1 ? 0 : ones;
    memcpy(state->registers, registers, sizeof state->registers);
    state->mxcsr = QUIET_MXCSR;
    return true;
}

static uint8_t *append(uint8_t *end, const uint8_t *first, const uint8_t *last)
{
    size_t size = (uintptr_t)last - (uintptr_t)first;
    return (uint8_t *)memcpy(end, first, size) + size;
}

static void add_to_displacement(uint8_t *place, intptr_t distance)
{
    int32_t displacement;
    memcpy(&displacement, place, sizeof displacement);
    displacement = (int32_t)(displacement + distance);
    memcpy(place, &displacement, sizeof displacement);
}

static uint8_t *append_copy(uint8_t *start, const HostCode *code)
{
    uint8_t *end = append(start, code->bytes->data, code->bytes->data + code->bytes->len);
    for (guint i = 0; i < code->relative_operands->len; i++) {
        RelativeOperand operand = g_array_index(code->relative_operands, RelativeOperand, i);
        add_to_displacement(start + operand.offset,
                            SYMBOL_ADDRESS - (intptr_t)(start + operand.end));
    }
    return end;
}

Routine harness_build(const HostCode *code, Looping looping, int copies)
{
    /* Low memory, so that a 32-bit displacement reaches the symbols. */
    size_t size = PAGE + (size_t)code->bytes->len * copies;
    uint8_t *start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    uint8_t *round = APPEND(start, enter);
    uint8_t *end = code->vector_bits == 512   ? APPEND(round, reset_zmm)
                   : code->vector_bits == 256 ? APPEND(round, reset_ymm)
                                              : APPEND(round, reset_xmm);
    if (code->uses_x87)
        end = APPEND(end, reset_x87);
    if (looping.is_loop) {
        end = APPEND(end, vary_trips);
        add_to_displacement(end - sizeof(int32_t), copies);
        end = APPEND(end, store_trips);
        add_to_displacement(end - sizeof(int32_t),
                            looping.trip_register * (intptr_t)sizeof(uint64_t));
    }
    while (((uintptr_t)end + (uintptr_t)harness_reset_end - (uintptr_t)harness_reset) % CACHE_LINE)
        *end++ = NOP;
    end = APPEND(end, reset);
    for (int i = 0; i < (looping.is_loop ? 1 : copies); i++)
        end = append_copy(end, code);
    end = APPEND(end, repeat);
    add_to_displacement(end - sizeof(int32_t), round - end);
    if (code->vector_bits > 128)
        end = APPEND(end, clear_upper);
    APPEND(end, leave);
    return mprotect(start, size, PROT_READ | PROT_EXEC) == 0 ? (Routine)start : NULL;
}

#endif
