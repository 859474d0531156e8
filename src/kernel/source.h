/* The inside of this folder. A file is read to a Source, cut into Fragments, and each fragment is
 * lowered and inspected. */
#ifndef MCA_SWEEP_KERNEL_SOURCE_H
#define MCA_SWEEP_KERNEL_SOURCE_H

#include "kernel/lines.h"
#include "kernel/load.h"
#include "kernel/notes.h"
#include "kernel/scratch.h"
#include "support/text.h"
#include "llvm/listing.h"

typedef enum {
    FORM_ASSEMBLY,
    FORM_DISASSEMBLY,      /* an object file, or a listing with addresses */
    FORM_BARE_DISASSEMBLY, /* a listing without them */
} Form;

typedef enum {
    LANGUAGE_NONE, /* what needs no compiler */
    LANGUAGE_C,    /* and C++ */
    LANGUAGE_FORTRAN,
    LANGUAGE_RUST,
    LANGUAGE_IR,
    LANGUAGE_PREPROCESSED, /* assembly with the directives of C */
} Language;

typedef struct {
    Target *target;
    const char *path;
    Notes *notes;
    const char *bytes; /* of the file */
    size_t length;
    char *text; /* whose lines the statements name, if it is wanted for `select`; or NULL */
    bool is_selected_from; /* so its text and its outer loops are wanted */
    Language language;
    Scratch *scratch;
    Listing *listing;
    Form form;
    GArray *source_lines; /* of compiled code: the source's line for each line of assembly */
} Source;

void source_clear(Source *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Source, source_clear)

const Statement *statement_at(const Source *source, int index);
int user_line(const Source *source, int line);

/* Instructions that are to be one kernel. */
typedef struct {
    char *name;           /* after the stem and a colon, or NULL */
    char *symbol_name;    /* the same as the linker spells it, if that differs */
    char *origin;         /* as in Kernel */
    char *source_name;    /* of its function in the source, or NULL */
    const char *owner;    /* the symbol of that function */
    const char *function; /* the one that it is in, or NULL */
    int function_first;   /* that function's statements, with the end excluded */
    int function_end;
    GPtrArray *labels; /* the names that it goes by: its region's, or the labels in it */
    GArray *steps;     /* of Step */
    int line;          /* where it starts */
    GArray *body;      /* of a loop: its statements, off the path too; or NULL */
    int height;        /* how deep loops are nested in it */
    bool is_outer;
    bool takes_stem;  /* the only loop of a snippet, whose name it keeps */
    bool is_wrapper;  /* a function whose loops were outlined */
    bool is_recorded; /* a path that ran, on which a call with a given latency is followed */
    bool marked;
    bool needs_selection;
    bool branches; /* its steps are one of several paths */
} Fragment;

Fragment *fragment_new(char *name, char *origin); /* takes the strings */
void fragment_free(Fragment *fragment);
GPtrArray *fragment_array_new(void);
void fragment_add(Fragment *fragment, int index);

/* detect.c and read.c */
typedef struct {
    const char *syntax;           /* as in LoadOptions */
    bool like_llvm_mca;           /* where both readings work, take llvm-mca's over GNU as's */
    const FunctionFilter *filter; /* for object files, or NULL */
    bool separates_statements;    /* A semicolon does, even in Intel syntax. */
    bool is_labelled;             /* a listing in which labels take the place of addresses */
    bool has_source;              /* Lines of the source may remain among the instructions. */
} ReadOptions;

bool is_binary(const char *bytes, size_t length);
/* Fills the source's listing from an object file, a disassembler's listing or assembly. */
bool read_source(Source *source, const char *bytes, size_t length, const ReadOptions *options,
                 GError **error);
bool read_assembly(Source *source, const char *text, const ReadOptions *options, GError **error);
bool is_refusal(const Statement *statement); /* an error that loses an instruction */
/* Fails if there are error statements between two indices, and names the first few. */
bool check_statements(const Source *source, int first, int end, GError **error);

/* foreign.c: fails on a document, a picture or an archive, and says which it is. */
bool refuse_foreign_file(const char *path, const char *bytes, size_t length, GError **error);

/* dialect.c: each result has the lines of its argument, one for one. */
typedef struct {
    const char *backend; /* NULL: all */
    const char *pattern;
    const char *replacement;
} Rewrite;

void apply_rewrite(const Target *target, const Rewrite *rule, GString *line);
void make_blanks_plain(GString *line);
char *prepare_assembly(const Target *target, const char *text, bool decodes);
char *with_semicolon_comments(const char *text);
char *repair_line(const Target *target, const char *line);
bool looks_like_intel(const Target *target, const char *text);

/* disassembly.c */
#define RUST_PATH "^\\s*(<(?:[^<>]++|(?1))*>)::" /* <T as Trait>::f<U> is not objdump's <name> */
bool looks_like_disassembly(const char *text);
bool read_disassembly(Source *source, const char *text, const ReadOptions *options, GError **error);

/* offsets.c: defines the labels that stand for offsets in a function, such as .Lplus1_2c. */
#define OFFSET_LABEL ".Lplus"
char *label_offsets(const Source *source, const char *assembly, const ReadOptions *options);

/* hex.c: a fragment for each good row. */
GPtrArray *read_hex_blocks(Source *source, const char *text, GError **error);

/* languages.c and compile.c */
Language language_of(const char *path, const char *bytes);
char *compile_source(Source *source, const char *bytes, size_t length, const LoadOptions *options,
                     const Variant *variant, GError **error);

/* compiler_target.c */
char *cpu_flag(const Target *target);
const char *generic_cpu_flag(const Target *target); /* one that old compilers know, or NULL */
char *target_flag(const Target *target);            /* for clang */

/* markers.c: a fragment for each region that is not empty; NULL on error. Without markers, no
 * fragment.
 */
typedef enum {
    MARKERS_STRICT,   /* llvm-mca's rules */
    MARKERS_TOLERANT, /* and a repeated END, and blanks after a name */
    MARKERS_ALL,      /* and doubled comment signs, OSACA and IACA */
} MarkerRules;

GPtrArray *find_regions(const Source *source, MarkerRules rules, bool *has_markers, GError **error);
bool may_hold_marker(const Target *target, const uint8_t *code, size_t size);

/* fragments.c */
GPtrArray *find_fragments(const Source *source, GError **error);
Fragment *whole_source(const Source *source);
bool is_whole_program(const Source *source);
/* Gives each step the instruments that the text before it leaves in force. */
bool set_instruments(const Source *source, GPtrArray *fragments, bool like_llvm_mca,
                     GError **error);

/* lower.c: a kernel for each fragment, which is empty if it was skipped. */
typedef enum {
    UNSUPPORTED_FAILS, /* with an error that lists every instruction that the model lacks */
    UNSUPPORTED_SKIPS_INSTRUCTION,
    UNSUPPORTED_SKIPS_FRAGMENT,
} OnUnsupported;

GPtrArray *lower_fragments(const Source *source, GPtrArray *fragments, OnUnsupported policy,
                           GError **error);

/* inspect.c: notes what the model cannot see or gets wrong, and gives the kernel its doubts. */
void inspect_kernel(const Source *source, const Fragment *fragment, Kernel *kernel, bool may_alias);
void warn_about_target(const Target *target, GPtrArray *warnings);

/* extensions.c: an x86 extension that the opcode needs and the CPU lacks, or NULL. */
const char *missing_extension(const Target *target, const char *opcode);

/* names.c */
char **distinct_stems(const char *const *paths);

#endif
