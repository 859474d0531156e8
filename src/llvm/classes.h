/* Scheduling classes as the model's tables give them, for comparison with measurements. */
#ifndef MCA_SWEEP_LLVM_CLASSES_H
#define MCA_SWEEP_LLVM_CLASSES_H

#include "llvm/listing.h"

G_BEGIN_DECLS

/* Strings are LLVM's own and last as long as the program. */
typedef struct {
    unsigned opcode;
    const char *name;
    unsigned class_id; /* for these operands */
    bool variant;      /* other operands may have another class */
    bool touches_memory;
} OpcodeFacts;

typedef struct {
    const char *name;
    const unsigned *slots; /* a group lists each member once for each of its units; else NULL */
    int slot_count;
} ModelResource;

/* Resources go by LLVM's index here, which counts from 1, as in old benchmark files. */
typedef struct {
    int resource_count;
    ModelResource resources[MAX_RESOURCES + 1];
} ModelResources;

typedef struct {
    const char *name;
    bool valid;
    int uops;
    int latency;      /* of its slowest write */
    int read_advance; /* the most cycles by which an operand may come late */
    double inverse_throughput;
    int cycles[MAX_RESOURCES + 1]; /* by resource; a group's include those of its members */
} SchedulingClass;

void target_resources(const Target *target, ModelResources *resources);
void target_class(const Target *target, unsigned class_id, SchedulingClass *description);

/* Reads instructions as llvm-exegesis spells them, "ADD64ri8 RAX RAX i_0x1", and as bytes. */
typedef struct SnippetReader SnippetReader;

SnippetReader *snippet_reader_new(Target *target);
void snippet_reader_free(SnippetReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SnippetReader, snippet_reader_free)

/* Errors have no file and line. */
bool snippet_read_opcode(SnippetReader *reader, const char *spelling, OpcodeFacts *facts,
                         GError **error);

/* Appends the instruction to a listing of the reader's target. */
bool snippet_add_to_listing(SnippetReader *reader, const char *spelling, Listing *listing, int line,
                            GError **error);

/* Appends the text of the first instruction, or returns false if there is none. Either way `used`
 * is the number of bytes to skip, at least 1. */
bool snippet_print_bytes(SnippetReader *reader, const uint8_t *bytes, size_t size, GString *text,
                         size_t *used);

G_END_DECLS

#endif
