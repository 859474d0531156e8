/* Loads a text, and keeps what came of it until the next call. */
#ifndef MCA_SWEEP_TESTS_KERNEL_SAMPLE_H
#define MCA_SWEEP_TESTS_KERNEL_SAMPLE_H

#include "kernel/load.h"
#include "unit.h"

typedef struct {
    Target *target;
    GPtrArray *kernels; /* NULL after an error */
    char *outline;      /* "k:f:1=add,jne k:f:2=..." with mnemonics, or the error's message */
    char *warnings;     /* one a line */
} Sample;

const Sample *load_file(const char *cpu, const char *path, const char *text, LoadOptions options);
const Sample *load(const char *cpu, const char *text); /* as k.s */
const Kernel *first_kernel(const Sample *sample);

bool has(const char *text, const char *part); /* prints the text if not */
bool is(const char *text, const char *expected);

#endif
