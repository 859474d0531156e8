/* What recording needs from a 64-bit, little-endian ELF file. A damaged one only gives less. */
#ifndef MCA_SWEEP_TRACE_ELF_FILE_H
#define MCA_SWEEP_TRACE_ELF_FILE_H

#include <elf.h>
#include <glib.h>
#include <stdbool.h>

typedef struct ElfFile ElfFile;

/* NULL if it cannot be read or is no such file. */
ElfFile *elf_open(const char *path);
void elf_free(ElfFile *elf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_free)

const Elf64_Ehdr *elf_header(const ElfFile *elf);

/* The dynamic loader's path, or NULL. Free with g_free. */
char *elf_interpreter(const ElfFile *elf);

/* The loaded segment with this byte of the file, or NULL. */
const Elf64_Phdr *elf_segment_at(const ElfFile *elf, uint64_t offset);

/* A place where a function begins. */
typedef struct {
    uint64_t address;
    uint64_t bytes;   /* 0 if unknown */
    const char *name; /* NULL if unknown */
} FunctionStart;

/* Appends FunctionStarts in no order, some more than once: from the symbols, those of a file of
 * debugging information, the stubs of the PLT, the unwinding tables and the sections. */
void elf_find_functions(const ElfFile *elf, GArray *starts, GStringChunk *names);

#endif
