/* LLVM's knowledge of processors, for C. Call it from one thread at a time.
 * listing.h has the part that reads code. */
#ifndef MCA_SWEEP_LLVM_BRIDGE_H
#define MCA_SWEEP_LLVM_BRIDGE_H

#include <glib.h>

G_BEGIN_DECLS

#include "model/kernel.h"
#include "support/error.h"

/* One CPU of one architecture. It must outlive the machines and kernels that come from it. */
typedef struct Target Target;

/* All zeros means the host's CPU. */
typedef struct {
    const char *cpu;      /* NULL or "native": the host's */
    const char *triple;   /* NULL: the CPU's own, 64-bit and little-endian if it has one */
    const char *march;    /* replaces the triple's architecture, as llvm-mca's -march does */
    const char *features; /* "+avx2,-fma" */

    bool sets_output_variant; /* otherwise instructions print in the syntax of their file */
    int output_variant;
    bool hex_immediates;
    bool encodings;           /* fill InstructionInfo.encoding */
    bool no_custom_behaviour; /* -disable-cb */
    bool no_instruments;      /* -disable-im */
} TargetOptions;

/* Fails on an unknown triple, on an unknown CPU and on one without a scheduling model. */
Target *target_open(const TargetOptions *options, GError **error);
void target_close(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_close)

/* The stock machine, with llvm-mca's defaults: noalias, and calls of 100 cycles. */
const Machine *target_machine(const Target *target);
const char *target_features(const Target *target);       /* as given; "" if none */
const char *target_default_triple(const Target *target); /* the CPU's own, or NULL */

bool target_has_feature(const Target *target, const char *name); /* "avx2" */
bool target_is(const Target *target, const char *backend); /* "X86", "AArch64", "ARM", "RISCV" */

/* The length of a scalable vector, in SVE or RISC-V. */
int target_vector_bytes(const Target *target);

/* What is doubtful about the options, such as an unknown feature; ends with NULL. */
const char *const *target_warnings(const Target *target);

/* The CPU that the scheduling model was written for, if that is another one; else NULL. */
const char *target_borrowed_model(const Target *target);

typedef struct {
    const char *name;
    const char *triple; /* its default */
    const char *model;  /* the CPU that its scheduling model was written for; often itself */
    bool in_order;
    int dispatch_width;
} CpuInfo;

/* Every CPU that has a scheduling model, by architecture and then name. Free with g_array_unref;
 * the strings stay valid. */
GArray *list_cpus(void);

/* Sets options of LLVM's libraries, such as -x86-asm-syntax=intel, for the targets opened later.
 * The list ends with NULL. */
bool set_llvm_options(const char *const *arguments, GError **error);

const char *host_cpu(void);
const char *host_triple(void); /* llvm-mca's default for -mtriple */
const char *llvm_version(void);

/* The part of restore_kernel() that needs LLVM. */
Kernel *lower_stored_text(Target *target, const char *name, const char *text, const char *layout,
                          GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kernel, kernel_free)

G_END_DECLS

#endif
