/* What a command line that imitates LLVM's tools must ask LLVM. */
#ifndef MCA_SWEEP_LLVM_OPTIONS_H
#define MCA_SWEEP_LLVM_OPTIONS_H

#include "llvm/bridge.h"

G_BEGIN_DECLS

/* Whether set_llvm_options knows this one, named without its dash. */
bool llvm_has_option(const char *name, bool *needs_value);

/* LLVM's list of an architecture's CPUs and features, on standard error. Both may be NULL. */
bool llvm_print_cpu_help(const char *triple, const char *march, GError **error);

G_END_DECLS

#endif
