/* A loop body, lowered for one CPU. */
#ifndef MCA_SWEEP_MODEL_KERNEL_H
#define MCA_SWEEP_MODEL_KERNEL_H

#include "model/doubt.h"
#include "model/machine.h"

typedef struct {
    RegisterId reg;
    int latency;
    unsigned write_resource; /* what a ReadAdvance matches */
    bool clears_above;
    bool writes_zero;
    bool takes_call_latency; /* its latency is the machine's call_latency */
} Write;

/* An operand that is needed `cycles` after issue; negative if it is needed before. */
typedef struct {
    unsigned write_resource; /* 0 matches every write */
    int cycles;
} ReadAdvance;

typedef struct {
    RegisterId reg;
    bool independent;            /* of a zero idiom or a dependency breaker */
    bool is_address;             /* it serves only to form the address of a load or store */
    const ReadAdvance *advances; /* the first that matches applies */
    int advance_count;
} Read;

typedef struct {
    int resource;
    int cycles;
    int units;     /* free members that a group must have */
    bool reserved; /* blocks the group and holds no unit */
    bool is_edited;
    uint8_t origin; /* if so, the resource that the model gave this work */
} ResourceUse;

/* The resource by which to tell what a use is for. */
static inline int origin_of(const ResourceUse *use)
{
    return use->is_edited ? use->origin : use->resource;
}

/* An entry of the scheduling class, before lowering subtracts units from their groups. */
typedef struct {
    int resource;
    int acquire_cycle;
    int release_cycle;
} ModelUse;

typedef enum {
    STREAM_STRIDED,        /* by a known number of bytes, which may be 0 */
    STREAM_UNKNOWN_STRIDE, /* by the same distance each time, which the code does not tell */
    STREAM_INDIRECT,       /* unevenly, to addresses that come from loaded data */
    STREAM_IRREGULAR       /* unevenly, to addresses that are computed */
} StreamKind;

/* How an address moves from one iteration to the next. */
typedef struct {
    StreamKind kind;
    int64_t stride;   /* 0 unless it is STREAM_STRIDED */
    uint64_t address; /* made up, in one iteration: those in one array are as near as in reality */
} Stream;

/* The place that an instruction loads from or stores to: base + index * scale + displacement. */
typedef struct {
    RegisterId base; /* or NO_REGISTER, as the index can be */
    RegisterId index;
    int scale;
    int bytes;            /* 0 if unknown */
    int64_t displacement; /* a symbol counts as a large, made-up number */
    bool loads;
    bool stores;
    bool is_pc_relative;
    Stream stream;
} MemoryOperand;

/* One that fast_pointer_chase can add in no time. */
static inline bool has_small_displacement(const MemoryOperand *operand)
{
    return operand->displacement >= 0 && operand->displacement < 2048;
}

/* Holds a register, at any of its sizes, or a value within an instruction. */
typedef uint16_t ValueSlot;
enum { SLOT_ZERO }; /* it is never written */

typedef enum {
    EFFECT_ADD, /* result = left + (right + constant), and likewise down to EFFECT_MIX */
    EFFECT_SUBTRACT,
    EFFECT_MULTIPLY,
    EFFECT_AND,
    EFFECT_XOR,
    EFFECT_SHIFT_LEFT,
    EFFECT_SHIFT_RIGHT,
    EFFECT_MIX,          /* stands for every other operation */
    EFFECT_CODE_ADDRESS, /* result = the address of the iteration's first instruction + constant */
    EFFECT_LOAD,         /* result = memory[left + constant] */
    EFFECT_STORE,        /* memory[left + constant] = right */
    EFFECT_PREFETCH      /* of memory[left + constant] */
} EffectKind;

/* A step of what an instruction does to integers, in the same form for every instruction set. */
typedef struct {
    EffectKind kind;
    ValueSlot result;
    ValueSlot left;
    ValueSlot right;
    uint8_t operand; /* of an access: the index of its MemoryOperand */
    uint8_t bytes;   /* of an access: at least this many */
    int64_t constant;
} Effect;

/* An earlier store that supplies some of a load's bytes in every iteration. */
typedef struct {
    int store;      /* its index in the kernel */
    int iterations; /* how many iterations earlier it runs; 0 for the same one */
    bool forwards;  /* it supplies all of them */
} MemoryDependence;

/* What an instruction does, as far as fusion, elimination and the stack engine care. */
typedef enum {
    OPERATION_OTHER,
    OPERATION_TRANSFER,    /* a load or a store that computes nothing */
    OPERATION_MOVE,        /* a copy of one register into the whole of another */
    OPERATION_ZERO_IDIOM,  /* such as xor of a register with itself */
    OPERATION_COMPLEX_LEA, /* with a base, an index and a displacement */
    OPERATION_ATOMIC,      /* a locked update of memory, on x86 */
    OPERATION_PUSH,
    OPERATION_POP,
    OPERATION_CALL,
    OPERATION_RETURN,
    OPERATION_JUMP,
    OPERATION_BRANCH, /* a conditional one */
    OPERATION_TEST,
    OPERATION_COMPARE,
    OPERATION_AND,
    OPERATION_ADD,      /* or subtract */
    OPERATION_INCREMENT /* or decrement */
} Operation;

/* The flags that a conditional branch reads. */
typedef enum {
    CONDITION_NONE,
    CONDITION_SIGNED, /* equal, less, greater, and their negations */
    CONDITION_CARRY,  /* below and above */
    CONDITION_OTHER   /* sign, parity or overflow alone */
} Condition;

/* An instruction as the front end sees it. */
typedef struct {
    uint8_t bytes;
    uint8_t prefix_bytes;       /* before the opcode */
    bool prefix_changes_length; /* on x86, a prefix gives the immediate another length */
    bool resembles_complex;     /* on x86, it shares its opcode with forms of several micro-ops */
    bool has_immediate;         /* apart from a displacement */
    bool is_two_operand; /* on x86, one register is both a source and the destination, or is only
                            compared, and there is no VEX or EVEX prefix */
} Encoding;

/* AMDGPU's counters of outstanding operations. */
typedef enum {
    WAIT_VECTOR_MEMORY,
    WAIT_EXPORT,
    WAIT_SCALAR,
    WAIT_STORE,
    WAIT_COUNTERS
} WaitCounter;

/* What the instruction-info view shows. These come from the scheduling class, so they ignore
 * latency comments and the call latency. */
typedef struct {
    int latency;          /* the slowest write's, plus the forwarding delay */
    int forwarding_delay; /* the most that an operand is needed before issue */
    int bypass_delay;     /* the view's bypass latency is `latency` less this */
    double reciprocal_throughput;
    char *encoding; /* "48 01 d1 ", or NULL unless the target was opened with encodings */
    char *comment;  /* the C-style comment on its line, as llvm-mca cuts it; or NULL */
} InstructionInfo;

typedef struct {
    char *text; /* as llvm-mca prints it */
    char *mnemonic;
    const char *opcode; /* LLVM's name */
    int line;           /* in its file, or 0 */

    Encoding encoding;
    Operation operation;
    Condition condition;
    bool is_indirect; /* a jump or a call whose target is in a register or in memory */
    bool is_stand_in; /* the model lacks it, and it has the timing of another */
    MemoryOperand *memory_operands;
    int memory_operand_count;
    MemoryDependence *dependences; /* of its loads, the youngest store first */
    int dependence_count;
    Effect *effects;
    int effect_count;

    int uops;
    bool has_given_uops; /* by uops.X, so that fusion leaves their number alone */
    int latency;
    int extra_load_latency;  /* the part of it that extra_latency.load added */
    bool takes_call_latency; /* its latency is the machine's call_latency */
    Write *writes;
    int write_count;
    Read *reads;
    int read_count;

    ModelUse *model_uses;
    int model_use_count;

    /* These are worked out from model_uses: see ports.h. */
    ResourceUse *uses;
    int use_count;
    ResourceMask buffers;
    ResourceMask groups; /* none of these may be reserved when it issues */
    bool overlapping_groups;
    bool issues_immediately;
    bool has_no_port; /* editing has left some of its work without one */

    bool may_load;
    bool may_store;
    bool load_barrier;
    bool store_barrier;
    bool has_side_effects;
    bool is_call;
    bool is_fp_arithmetic;
    bool begins_group;
    bool ends_group;
    bool retires_out_of_order;
    bool optimizable_move;

    unsigned counted_by; /* a bit for each WaitCounter */
    bool waits;          /* until no counter exceeds its limit */
    int wait_limits[WAIT_COUNTERS];

    InstructionInfo info;
} Instruction;

/* A compiler makes several loops of one in the source. */
typedef enum {
    ROLE_MAIN,
    ROLE_REMAINDER, /* takes the trips that the main loop leaves */
    ROLE_FALLBACK   /* runs in its place, as when arrays overlap */
} LoopRole;

/* What one iteration gets done. A count is NaN where the code does not tell. */
typedef struct {
    bool is_counted; /* otherwise nothing is known, whatever the other members hold */
    double elements; /* trips of the source's loop */
    double flops;
    double bytes_loaded;
    double bytes_stored;
    int flop_bytes; /* the size of the numbers in most of its flops, or 0 */
    LoopRole role;
} Workload;

typedef struct Program Program;

/* How many stretches of a recording are simulated in detail. */
enum { WINDOWS_AUTO = 0, WINDOWS_ALL = -1, MOST_WINDOWS = 10000 };

/* The text of a recording's kernel is this and its hash. The layout says where the file is. */
#define RECORDING_TEXT "recording sha256:"

typedef struct {
    char *name;
    char *symbol_name; /* the name with its function spelt as the linker does; NULL if the same */
    char *function;    /* the source's function that it came from, or NULL */
    Instruction *instructions;
    int count;
    bool is_loop; /* it ends in a branch to its start; otherwise it is straight code */
    Workload workload;
    Program *program; /* NULL, or the recorded run whose distinct instructions these are */

    char *text;   /* assembly from which restore_kernel() lowers exactly this kernel again */
    char *layout; /* what that text lacks: is_loop, lengths in bytes and the values of symbols */
    char *file;   /* where it was found, or NULL */
    char *origin; /* how: "loop .L3", "region", "snippet"; or NULL */

    GArray *doubts; /* of Doubt, or NULL */
} Kernel;

/* A kernel owns its strings and arrays, all from GLib's allocator, except for opcode names and
 * read advances, which belong to the target. */
Kernel *kernel_copy(const Kernel *kernel);
void kernel_free(Kernel *kernel);

/* Gives a copy of an instruction strings and arrays of its own. */
void instruction_own_parts(Instruction *copy);

#endif
