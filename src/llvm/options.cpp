#include "llvm/options.h"

#include <llvm/Support/CommandLine.h>

#include "llvm/internal.h"

bool llvm_has_option(const char *name, bool *needs_value)
{
    const char *const none[] = {nullptr};
    set_llvm_options(none, nullptr); // registers those of the MC layer
    const llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup(name);
    *needs_value = option && option->getValueExpectedFlag() == llvm::cl::ValueRequired;
    return option != nullptr;
}

bool llvm_print_cpu_help(const char *triple, const char *march, GError **error)
{
    llvm::Triple chosen(triple ? triple : host_triple());
    const llvm::Target *backend = bridge::find_backend(chosen, march ? march : "", error);
    if (backend)
        delete backend->createMCSubtargetInfo(chosen, "help", "");
    return backend != nullptr;
}
