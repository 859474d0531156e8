/* The languages that are compiled to assembly, and the command that does it. */
#ifndef MCA_SWEEP_KERNEL_LANGUAGES_H
#define MCA_SWEEP_KERNEL_LANGUAGES_H

#include "kernel/source.h"

typedef struct {
    const Source *source;
    const LoadOptions *options;
    const Variant *variant; /* or NULL */
    const char *input;      /* the source's file, or a copy of it */
    const char *output;     /* "-" for standard output */
    const char *scratch;    /* a folder for what else the compiler writes */
    const char *cpu_flag;   /* in place of the target's own, or NULL */
} Compilation;

/* Its words, and then NULL. */
GPtrArray *compiler_command(const Compilation *compilation, GError **error);

#endif
