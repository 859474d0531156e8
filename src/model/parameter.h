/* The parameters of a machine: one table drives parsing, checks, help and the reference page.
 * Values are doubles; no limit is INFINITY, and a switch is 0 or 1. */
#ifndef MCA_SWEEP_MODEL_PARAMETER_H
#define MCA_SWEEP_MODEL_PARAMETER_H

#include <stddef.h>

#include "model/kernel.h"
#include "support/error.h"

typedef enum {
    PARAMETER_DISPATCH_WIDTH,
    PARAMETER_RETIRE_WIDTH,
    PARAMETER_ROB_SIZE,
    PARAMETER_PRF,
    PARAMETER_REGISTER_FILE_SIZE,
    PARAMETER_BUFFER,
    PARAMETER_UNITS,
    PARAMETER_LOAD_QUEUE,
    PARAMETER_STORE_QUEUE,
    PARAMETER_NOALIAS,
    PARAMETER_UOP_QUEUE,
    PARAMETER_DECODER_THROUGHPUT,
    PARAMETER_CALL_LATENCY,
    PARAMETER_LATENCY,
    PARAMETER_EXTRA_LATENCY,
    PARAMETER_BUSY,
    PARAMETER_UOPS,
    PARAMETER_SCHEDULER_SIZE,
    PARAMETER_ISSUE_WIDTH,
    PARAMETER_PRF_INT,
    PARAMETER_PRF_FP,
    PARAMETER_ALU_PORTS, /* these four are in the order of PortSetKind */
    PARAMETER_FP_PORTS,
    PARAMETER_LOAD_PORTS,
    PARAMETER_STORE_PORTS,
    PARAMETER_NEW_PORT, /* one of new_ports */
    PARAMETER_RUNS,
    PARAMETER_MECHANISM, /* + the place of its member in Mechanisms */
    PARAMETER_KINDS = PARAMETER_MECHANISM + sizeof(Mechanisms) / sizeof(int64_t)
} ParameterKind;

#define MECHANISM_KIND(member)                                                                     \
    ((ParameterKind)(PARAMETER_MECHANISM + offsetof(Mechanisms, member) / sizeof(int64_t)))

/* What follows the dot in a name. */
typedef enum { OF_MACHINE, OF_FILE, OF_RESOURCE, OF_UNIT, OF_NEW_PORT, OF_INSTRUCTIONS } Subject;

typedef struct {
    const char *name;        /* "rob_size", "prf" */
    const char *placeholder; /* "FILE" in prf.FILE, or NULL */
    Subject subject;
    int size; /* its SizeIndex, to which the file or resource is added; or -1 */
    int minimum;
    int64_t maximum;
    bool allows_unlimited;
    bool is_switch;     /* yes or no */
    bool is_binary;     /* it may be written 32K, 1M or 1G */
    bool slows;         /* more of it is slower, as with a latency */
    bool acts_in_order; /* on an in-order core too */
    const char *units;
    const char *help;
} ParameterRow;

extern const ParameterRow PARAMETER_TABLE[PARAMETER_KINDS];

/* The X of latency.X, in order of precedence. */
typedef enum { MATCH_OPCODE, MATCH_MNEMONIC, MATCH_RESOURCE, MATCH_LOAD, MATCH_KINDS } Match;

enum { PARAMETER_NAME_SIZE = 128 };

/* One parameter of one machine. It owns nothing: copy it by assignment. */
typedef struct {
    ParameterKind kind;
    int index;   /* of its register file or resource, else 0 */
    Match match; /* with OF_INSTRUCTIONS */
    int port;    /* of runs.PORT.X */
    char name[PARAMETER_NAME_SIZE];
    bool is_generated; /* a tool named it, so it is no misspelling if the kernels lack it */
} Parameter;

static inline const ParameterRow *parameter_row(const Parameter *parameter)
{
    return &PARAMETER_TABLE[parameter->kind];
}

static inline bool is_mechanism(const Parameter *parameter)
{
    return parameter->kind >= PARAMETER_MECHANISM;
}

/* Whether it is alu_ports or one of its like. */
static inline bool is_port_count(const Parameter *parameter)
{
    return parameter->kind >= PARAMETER_ALU_PORTS && parameter->kind <= PARAMETER_STORE_PORTS;
}

static inline PortSetKind port_set_of(const Parameter *parameter)
{
    return (PortSetKind)(parameter->kind - PARAMETER_ALU_PORTS);
}

/* Whether it is prf.int or prf.fp. */
static inline bool is_bank_file(const Parameter *parameter)
{
    return parameter->kind == PARAMETER_PRF_INT || parameter->kind == PARAMETER_PRF_FP;
}

/* Whether it is an amount of hardware: a width, a capacity or a number of units. */
static inline bool is_size(const Parameter *parameter)
{
    const ParameterRow *row = parameter_row(parameter);
    return row->size >= 0 || row->allows_unlimited || parameter->kind == PARAMETER_UNITS ||
           is_port_count(parameter);
}

/* Whether it acts only on a recording, or on a loop with a footprint. */
static inline bool needs_addresses(const Parameter *parameter)
{
    return is_mechanism(parameter) && parameter->kind >= MECHANISM_KIND(caches) &&
           parameter->kind != MECHANISM_KIND(caches[CACHE_L1D].latency);
}

/* Ignores letter case. The error has no file and line, and offers the nearest spelling. */
bool parameter_find(const Machine *machine, const char *name, Parameter *parameter, GError **error);

/* For any kind but those OF_INSTRUCTIONS. */
Parameter parameter_of(const Machine *machine, ParameterKind kind, int index);

/* For a name in new_ports. If the machine lacks that port, it is to be its next resource. */
bool parameter_of_new_port(const Machine *machine, const char *name, Parameter *parameter,
                           GError **error);

/* prf.int and prf.fp are equal to the model's own files that they stand for. */
bool parameter_equal(const Parameter *a, const Parameter *b);

/* Every Parameter of the machine but those OF_INSTRUCTIONS, in table order. */
GArray *parameter_list_all(const Machine *machine);

/* Those that describe it: the mechanisms are left out unless one of them is on, and so are the
 * portable sizes that set no limit or repeat what the model's own say. */
GArray *parameter_list(const Machine *machine);

/* The Parameters that "all", or a pattern with * or ?, stands for on this baseline; perhaps none.
 * Those that cannot act are left out. "all" is every finite width, size and unit count. Only
 * a pattern that matches nothing in parameter_list() reaches the other portable sizes. */
GArray *parameter_expand(const Machine *baseline, const char *pattern);

/* The value on this machine: the stock value, if nothing was applied to it. Only parameters
 * OF_INSTRUCTIONS look at the kernels, and give NAN if no one value describes their matches. */
double parameter_value(const Parameter *parameter, const Machine *machine,
                       const Kernel *const *kernels, int kernel_count);

/* The most cycles that the instruction holds any one unit. */
int longest_hold(const Instruction *instruction);

/* The figure that a parameter OF_INSTRUCTIONS acts on: latency, longest hold or micro-ops. */
int instruction_value(const Parameter *parameter, const Instruction *instruction);

/* Whether this is a busy.X of a whole class, a resource's users or the loads. That is only a limit,
 * so that pipelining a divider does not slow the multiplies that share it. */
bool only_shortens(const Parameter *parameter);

/* The parameter's entry in Machine.sizes, or -1 if it has none. */
int parameter_size_index(const Parameter *parameter);

/* Whether the value is whole and in range. The stock uop_queue, 0 for none, is not. */
bool parameter_check(const Parameter *parameter, double value, GError **error);

/* Reads a number, "unlimited", or yes or no for a switch, and checks it. */
bool parameter_parse(const Parameter *parameter, const char *text, double *value, GError **error);

/* "1..65536, unlimited". The caller frees it. */
char *parameter_range_text(const ParameterRow *row);

/* Why the parameter changes nothing on this machine, or NULL if it can act.
 * Pass a machine with a micro-op queue if any point has one. */
const char *parameter_inert_reason(const Parameter *parameter, const Machine *machine);

/* Whether the instruction is among the X of a parameter OF_INSTRUCTIONS. */
bool parameter_matches(const Parameter *parameter, const Instruction *instruction);

/* Adds at most one string to `warnings`: that the smallest value used is below what one
 * instruction needs, or that X matches no instruction. */
void parameter_warn(const Parameter *parameter, double smallest, const Machine *machine,
                    const Kernel *const *kernels, int kernel_count, GPtrArray *warnings);

#endif
