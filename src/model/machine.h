/* A processor as the simulator sees it. Copy one by assignment to change it:
 * what it points to is read-only and belongs to the target that described it. */
#ifndef MCA_SWEEP_MODEL_MACHINE_H
#define MCA_SWEEP_MODEL_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_RESOURCES = 64,
    MAX_REGISTER_FILES = 8, /* the pooled file included */
    NO_RESOURCE = -1,
    NO_REGISTER = 0,
    UNLIMITED = 1 << 30,
    MAX_SIZE = 1 << 16,  /* of any finite width or size */
    MAX_CYCLES = 1 << 16 /* of any latency or busy time */
};

/* Bit i stands for Machine.resources[i]. */
typedef uint64_t ResourceMask;

/* Indices into Machine.sizes. */
typedef enum {
    SIZE_DISPATCH_WIDTH, /* on an in-order core, its issue width */
    SIZE_RETIRE_WIDTH,
    SIZE_ROB, /* never UNLIMITED */
    SIZE_LOAD_QUEUE,
    SIZE_STORE_QUEUE,
    SIZE_UOP_QUEUE, /* 0: the machine has none */
    SIZE_DECODER_THROUGHPUT,
    SIZE_SCHEDULER, /* pooled, on top of the buffers */
    SIZE_ISSUE_WIDTH,
    SIZE_REGISTER_FILE,                                    /* + file; file 0 is the pool */
    SIZE_BUFFER = SIZE_REGISTER_FILE + MAX_REGISTER_FILES, /* + resource; 0: a dispatch hazard */
    SIZE_COUNT = SIZE_BUFFER + MAX_RESOURCES
} SizeIndex;

typedef struct {
    const char *name;
    int units;              /* for a group, the sum over its members */
    ResourceMask members;   /* 0 unless this is a group */
    const int *member_list; /* a group's members as the model lists them, once for each unit */
    int super;              /* the resource that it is a part of, or NO_RESOURCE */
} Resource;

typedef struct {
    const char *name;
    int moves_per_cycle; /* the move-elimination budget, or UNLIMITED */
    bool eliminates_only_zero_moves;
} RegisterFile;

/* The registers that prf.int and prf.fp stand for. Flags and masks are in neither. */
typedef enum { BANK_NONE, BANK_INT, BANK_FP, BANKS } Bank;

/* A register's number in LLVM. */
typedef uint16_t RegisterId;

typedef struct {
    const char *name;
    const char *printed; /* as in assembly; NULL until a lowered instruction uses the register */
    const RegisterId *below; /* every sub-register, artificial ones too */
    const RegisterId *above; /* every super-register */
    int below_count;
    int above_count;
    bool artificial;
    bool is_narrow_part; /* 8 or 16 bits of an x86 integer register */
    bool allows_move_elimination;
    Bank bank;
    int file;        /* 0 if no file of the model holds it */
    int cost;        /* physical registers that one mapping takes */
    RegisterId root; /* the register that it is renamed as, or NO_REGISTER */
} Register;

typedef enum { CACHE_L1I, CACHE_L1D, CACHE_L2, CACHE_L3, CACHE_LEVELS } CacheLevel;

typedef struct {
    int64_t size; /* 0: there is no such level; UNLIMITED: it always hits */
    int64_t ways;
    int64_t latency;
    int64_t mshrs;
} Cache;

/* What real cores have and LLVM's pipeline lacks. Each member is the parameter of the same name. */
typedef struct {
    int64_t fetch_bytes;
    int64_t predecode_width;
    int64_t length_prefix_penalty;
    int64_t decode_width;
    int64_t complex_decoders;
    int64_t last_decoder_fuses;
    int64_t decoder_uops;
    int64_t microcode_penalty;
    int64_t uop_cache_size;
    int64_t uop_cache_width;
    int64_t taken_branches;

    int64_t split_uops;
    int64_t micro_fusion;
    int64_t unlamination;
    int64_t macro_fusion;
    int64_t arithmetic_fusion;
    int64_t move_elimination;
    int64_t stack_engine;
    int64_t partial_merge;
    int64_t complex_lea_latency;

    int64_t memory_dependences;
    int64_t store_forward_latency;
    int64_t forward_failure_latency;
    int64_t fast_pointer_chase;
    int64_t atomic_latency;

    Cache caches[CACHE_LEVELS];
    int64_t l2_bandwidth;
    int64_t l3_bandwidth;
    int64_t line_size;
    int64_t memory_latency;
    int64_t memory_bandwidth;
    int64_t prefetch_distance;
    int64_t footprint;

    int64_t predictor_size;
    int64_t btb_size;
    int64_t mispredict_penalty;
} Mechanisms;

/* How the model treats the simplest instructions, which shows what its ports are for. */
typedef struct {
    int alu;                 /* the resource of an integer addition, or NO_RESOURCE */
    int multiplier;          /* that of an integer multiplication on x86, or NO_RESOURCE */
    ResourceMask load;       /* the resources of an integer load */
    ResourceMask store;      /* those of an integer store */
    ResourceMask store_data; /* those among them that take its data and not its address */
    int load_latency;
    int store_latency;
    bool counts_fused_uops; /* an addition from memory is one micro-op */
} BasicTimings;

/* The ports that alu_ports and its like count. A store may take one from each of two sets, for its
 * address and for its data; the first is the scarcer. */
typedef enum {
    PORTS_ALU,
    PORTS_FP,
    PORTS_LOAD,
    PORTS_STORE,
    PORTS_STORE_OTHER,
    PORT_SETS
} PortSetKind;

typedef struct {
    ResourceMask ports;     /* plain resources of the model; 0 if they are not known */
    ResourceMask behind;    /* the other units that this work needs, which grow with the ports */
    int wanted;             /* how many there are to be, or 0 for those of the model */
    int extra;              /* the resource that holds the added ports, or 0 if there is none */
    ResourceMask displaced; /* the members of the group whose place that took, in a full model */
} PortSet;

typedef struct {
    const char *cpu;
    const char *llvm_cpu; /* the same, unless LLVM takes that for an alias */
    const char *triple;
    const char *arch; /* the triple's first part */
    bool in_order;
    bool noalias;
    bool runs_recordings;      /* among the kernels of its study */
    int32_t sizes[SIZE_COUNT]; /* no limit is UNLIMITED */
    int call_latency;
    Mechanisms mechanisms;
    BasicTimings basics;
    int listed_rob_size; /* as the model gives it: 0 on most in-order cores */
    bool has_extra_info; /* the model describes its retire unit, register files and queues */

    Resource resources[MAX_RESOURCES]; /* in model order: LLVM's index less one */
    int resource_count;
    int new_port_count; /* those of new_ports, which follow the model's resources */
    int made_count;     /* the resources after those, which editing has made: see port_map.h */
    PortSet port_sets[PORT_SETS];
    int edited_alu;          /* what basics.alu has become, or 0 if that is as it was */
    int load_queue_resource; /* or NO_RESOURCE */
    int store_queue_resource;

    RegisterFile files[MAX_REGISTER_FILES]; /* files[0] is the pool, named "all" */
    int file_count;
    int bank_files[BANKS];     /* the model's file for each bank, or 0 */
    bool has_added_files;      /* the model has none, and files[bank] was added for each bank */
    int register_bits[BANKS];  /* of the widest register */
    const Register *registers; /* by RegisterId */
    int register_count;
    RegisterId stack_pointer; /* that pushes and pops move, or NO_REGISTER */
} Machine;

/* The file that a write of the register takes from besides the pool, or 0. */
static inline int file_of(const Machine *machine, const Register *reg)
{
    return machine->has_added_files ? (int)reg->bank : reg->file;
}

#endif
