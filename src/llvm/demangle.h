#ifndef MCA_SWEEP_LLVM_DEMANGLE_H
#define MCA_SWEEP_LLVM_DEMANGLE_H

#include <glib.h>
#include <stdbool.h>

G_BEGIN_DECLS

/* A symbol of C++, by the Itanium ABI or Microsoft's, or of Rust's v0 scheme. NULL for any other.
 */
char *demangled_name(const char *symbol, bool with_parameters);

G_END_DECLS

#endif
