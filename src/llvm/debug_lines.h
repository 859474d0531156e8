#ifndef MCA_SWEEP_LLVM_DEBUG_LINES_H
#define MCA_SWEEP_LLVM_DEBUG_LINES_H

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

enum { ANY_SECTION = -1 };

typedef struct {
    int section;
    uint64_t start;
    uint64_t end; /* excluded */
} CodeRange;

/* Appends the ranges that an object's DWARF gives to a line of each file with this base name. */
void find_line_ranges(const char *bytes, size_t size, const char *file, int line, GArray *ranges);

G_END_DECLS

#endif
