#include "llvm/demangle.h"

#include <llvm/Demangle/Demangle.h>

#include <cstdlib>
#include <cstring>

namespace
{

// The demanglers recurse, so a symbol's length bounds their stack.
enum { MAX_SYMBOL_LENGTH = 8000 };

char *itanium_name(const char *symbol, bool with_parameters)
{
    llvm::ItaniumPartialDemangler demangler;
    if (demangler.partialDemangle(symbol))
        return nullptr;
    return with_parameters || !demangler.isFunction() ? demangler.finishDemangle(nullptr, nullptr)
                                                      : demangler.getFunctionName(nullptr, nullptr);
}

char *microsoft_name(const char *symbol, bool with_parameters)
{
    auto bare = llvm::MSDemangleFlags(llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoReturnType |
                                      llvm::MSDF_NoCallingConvention | llvm::MSDF_NoMemberType);
    char *name = llvm::microsoftDemangle(symbol, nullptr, nullptr, bare);
    char *at = name && !with_parameters ? strrchr(name, ')') : nullptr;
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            break;
        }
    }
    return name;
}

} // namespace

char *demangled_name(const char *symbol, bool with_parameters)
{
    symbol += g_str_has_prefix(symbol, "__"); // as on macOS
    char *name = strlen(symbol) > MAX_SYMBOL_LENGTH ? nullptr
                 : g_str_has_prefix(symbol, "_Z")   ? itanium_name(symbol, with_parameters)
                 : g_str_has_prefix(symbol, "_R")   ? llvm::rustDemangle(symbol)
                 : symbol[0] == '?'                 ? microsoft_name(symbol, with_parameters)
                                                    : nullptr;
    char *copy = g_strdup(name);
    free(name);
    return copy;
}
