/* Code as LLVM reads it, from text or bytes, before it is cut into kernels. */
#ifndef MCA_SWEEP_LLVM_LISTING_H
#define MCA_SWEEP_LLVM_LISTING_H

#include "llvm/bridge.h"

G_BEGIN_DECLS

enum { MAX_STATEMENTS = 2000000 }; /* in one listing, after macros are expanded */

typedef enum {
    STATEMENT_INSTRUCTION,
    STATEMENT_LABEL,
    STATEMENT_COMMENT, /* only those that mention LLVM-MCA or OSACA */
    STATEMENT_DATA,    /* bytes among the code that were not decoded */
    STATEMENT_ERROR,   /* something that the assembler refused */
} StatementKind;

typedef enum {
    FLOW_NEXT, /* calls too */
    FLOW_BRANCH,
    FLOW_JUMP,
    FLOW_INDIRECT_JUMP,
    FLOW_STOP, /* a return or a trap */
} Flow;

typedef struct {
    StatementKind kind;
    int line;
    const char *text; /* a label's name, a comment without its sign, or an error's message */
    int section;      /* control does not fall from one section into another */

    bool is_function; /* a label that is declared global or a function */
    bool is_local;    /* a label that the assembler leaves out of the symbol table */

    bool is_read_early; /* a comment that the assembler saw before the statement it follows */

    const char *opcode;
    Flow flow;
    const char *target; /* the label that it branches to or calls, or its relocation's; or NULL */
    bool is_call;
    bool is_nop;
    bool has_delay_slot;
    bool has_no_location; /* made by the assembler; llvm-mca leaves it out of marked regions */

    /* Of data, and of instructions that were decoded. */
    const uint8_t *bytes;
    int size;
    uint64_t address;
    bool has_target_address;
    uint64_t target_address;
} Statement;

typedef struct Listing Listing;

typedef struct {
    bool intel;         /* x86: start in Intel syntax */
    bool masm_integers; /* read 05h and 1b as numbers, as llvm-mca does */
    bool decodes_data;  /* decode .inst, .insn and .byte among the code */
} ParseOptions;

/* Lines that cannot be assembled become error statements. It fails only on text that is past the
 * limits or that LLVM cannot survive. `file` is for messages. */
Listing *listing_parse(Target *target, const char *file, const char *text, size_t length,
                       const ParseOptions *options, GError **error);

/* An empty listing, to be filled with labels and machine code. */
Listing *listing_new(Target *target, const char *file);
void listing_add_function(Listing *listing, const char *name, int section, int line);

/* Returns false if some of the bytes are no instruction; those become data. */
bool listing_add_code(Listing *listing, const uint8_t *bytes, size_t size, uint64_t address,
                      int line);

/* Says which functions of a large object file to decode. */
typedef struct {
    bool (*wants)(void *context, const Listing *listing, const char *function, uint64_t address,
                  const uint8_t *code, size_t size);
    void *context;
} FunctionFilter;

/* Object files, executables and shared libraries. object_triple gives NULL for anything else.
 * The filter, which may be NULL, is asked only where the code could pass MAX_STATEMENTS. */
char *object_triple(const char *bytes, size_t size);
Listing *listing_read_object(Target *target, const char *file, const char *bytes, size_t size,
                             const FunctionFilter *filter, GError **error);
bool listing_is_excerpt(const Listing *listing); /* A filter has left functions out. */

typedef struct {
    const char *name;
    const char *version; /* "GLIBC_2.29", or NULL */
    bool is_old;         /* The linker no longer picks this version. */
    bool is_ifunc;       /* The code is a resolver, which returns the function to call. */
} Symbol;

/* All the names of a function, up to one that is NULL; a disassembler's listing has none.
 * `function` is the very pointer that its label has as its text. */
const Symbol *listing_symbols(const Listing *listing, const char *function);

/* The names of the functions that a resolver picks from, as far as symbols show them. */
GPtrArray *listing_ifunc_versions(const Listing *listing, const char *resolver);

/* The first function that takes the address of this one, or NULL. */
const char *listing_referrer(const Listing *listing, const char *function);

void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* The statements in the order of the file. Adding to the listing moves them. */
const Statement *listing_statements(const Listing *listing);
int listing_count(const Listing *listing);

/* The text of the instruction with this index. Free it with g_free. */
char *listing_print(const Listing *listing, int index);

/* Its length in bytes, with a branch in its short form. */
int listing_encoded_size(const Listing *listing, int index);

/* What changes the lowering of an instruction, as in LLVM-MCA-KIND VALUE comments.
 * The strings are interned, or NULL where nothing is known. */
typedef enum {
    INSTRUMENT_LATENCY,
    INSTRUMENT_LMUL,
    INSTRUMENT_SEW,
    INSTRUMENT_KINDS
} InstrumentKind;

typedef struct {
    const char *values[INSTRUMENT_KINDS];
} Instruments;

/* Applies a statement: an instrument comment, or an instruction that sets the vector state.
 * Fails on an LLVM-MCA comment that the target does not know. */
bool listing_update_instruments(const Listing *listing, int index, Instruments *state,
                                GError **error);

typedef struct {
    int index; /* of an instruction in the listing */
    Instruments instruments;
} Step;

/* Lowers the steps to an unnamed kernel. Those that the CPU's model lacks are left out, and their
 * indices in the listing are appended to `unsupported`. Its streams and dependences are left to
 * analyze_addresses(). */
Kernel *listing_lower(const Listing *listing, const Step *steps, int count, GArray *unsupported,
                      GError **error);

G_END_DECLS

#endif
