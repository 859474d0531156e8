/* Turns a kernel's instructions into the parts that go through the pipeline. With every mechanism
 * off, each instruction is one part, just as the scheduling model describes it. */
#ifndef MCA_SWEEP_SIM_LOWERING_PARTS_H
#define MCA_SWEEP_SIM_LOWERING_PARTS_H

#include "model/kernel.h"
#include "sim/arena.h"

/* An instruction's parts come in this order. */
typedef enum {
    PART_STACK_SYNC,
    PART_WHOLE,
    PART_LOAD,
    PART_STORE_ADDRESS,
    PART_COMPUTE,
    PART_STORE_DATA
} PartKind;

enum { MAX_PARTS = 5 };

/* A wait for an earlier part that no register shows: within an instruction, or through memory. */
typedef struct {
    int distance; /* in parts */
    int lag;      /* from that part's completion to the first cycle in which this one may issue */
    bool through_memory;
} Dependence;

typedef struct {
    PartKind kind;
    int instruction; /* its index in the kernel */
    int position;    /* among that instruction's parts */
    int slots;       /* of dispatch and of the reorder buffer */
    bool is_fused;   /* it shares the slot and the entry of a later part, and has none of its own */
    bool is_main;    /* its waits stand for the instruction's */
    bool takes_no_register;
    Dependence *dependences;
    int dependence_count;
} Part;

/* What became of one instruction. */
typedef struct {
    int first_part;
    int part_count;
    int decoded_uops; /* 0 for a branch that is decoded with the instruction before it */
    int queued_uops;  /* entries of the micro-op queue */
    int load_part;    /* or the last, if it has no such part */
    bool avoids_last_decoder;

    /* In a program, what depends on the instructions before this one is left to the replay. */
    int8_t stack_growth;
    bool names_stack_pointer;
    bool may_skip_sync; /* its first part, if the stack engine has no offset to add */
    bool follows_atomics;
} Decoding;

typedef struct {
    Kernel work; /* each part's registers, ports and latency, as if it were an instruction */
    Part *parts;
    Decoding *decodings;   /* by instruction */
    bool are_instructions; /* no mechanism has touched them */
} Parts;

Parts lower_to_parts(Arena *arena, const Machine *machine, const Kernel *kernel);

/* Writes what a load waits for to get its data from a store, whose last part is `distance` before
 * it. Returns how many that are, at most two. */
int dependences_on_store(const Machine *machine, const Parts *parts, int store, int distance,
                         bool forwards, Dependence *dependences);

/* The cycles by which such a load is faster than one from the cache, or 0. */
int forwarding_gain(const Machine *machine, bool forwards);

/* No dependence through memory has a longer lag. */
int64_t longest_memory_lag(const Mechanisms *mechanisms);

#endif
