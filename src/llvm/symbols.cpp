// The names of a listing's functions: aliases, symbol versions and IFUNCs.
#include "llvm/internal.h"

#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCSymbol.h>
#include <llvm/MC/MCValue.h>

#include <set>

using llvm::StringRef;

namespace
{

// An immediate this large may be an address in a program that is not position-independent.
enum { LEAST_ABSOLUTE_ADDRESS = 0x100000 };

struct References {
    std::set<StringRef> names;
    std::set<uint64_t> addresses;
};

void add_references(const Listing &listing, size_t index, References &references)
{
    const Statement &statement = listing.statements[index];
    const llvm::MCInst &inst = listing.insts[index];
    if (statement.kind != STATEMENT_INSTRUCTION || statement.is_call || statement.flow != FLOW_NEXT)
        return;
    if (statement.target)
        references.names.insert(statement.target);
    for (const llvm::MCOperand &operand : inst) {
        llvm::MCValue value;
        if (operand.isExpr() && operand.getExpr()->evaluateAsRelocatable(value, nullptr) &&
            value.getAddSym())
            references.names.insert(value.getAddSym()->getName());
        if (operand.isImm() && operand.getImm() >= LEAST_ABSOLUTE_ADDRESS)
            references.addresses.insert(operand.getImm());
    }
    const Target &target = *listing.target;
    if (statement.size && target.analysis && target.triple.isX86())
        if (auto address = target.analysis->evaluateMemoryOperandAddress(
                inst, target.subtarget.get(), statement.address, statement.size))
            references.addresses.insert(*address);
}

References references_of(const Listing &listing, const char *function)
{
    References references;
    bool is_inside = false;
    for (size_t i = 0; i < listing.statements.size(); i++) {
        const Statement &statement = listing.statements[i];
        if (statement.kind == STATEMENT_LABEL && !statement.is_local)
            is_inside = statement.text == function;
        else if (is_inside)
            add_references(listing, i, references);
    }
    return references;
}

// glibc has __strlen_avx2 for strlen, and compilers make dot.avx2 for dot.
bool is_named_after(StringRef name, const Symbol &ifunc)
{
    name = name.ltrim('_');
    return ifunc.is_ifunc && name.consume_front(StringRef(ifunc.name).ltrim('_')) &&
           (name.starts_with("_") || name.starts_with(".")) && !name.starts_with("_chk") &&
           !name.contains(".cold");
}

} // namespace

void bridge::add_symbol(Listing &listing, const char *function, Symbol symbol)
{
    std::vector<Symbol> &symbols = listing.functions[function].symbols;
    symbols.insert(symbols.end() - 1, symbol);
}

const Symbol *listing_symbols(const Listing *listing, const char *function)
{
    static const Symbol none{};
    auto found = listing->functions.find(function);
    return found == listing->functions.end() ? &none : found->second.symbols.data();
}

const char *listing_referrer(const Listing *listing, const char *function)
{
    auto own = listing->functions.find(function);
    const char *current = nullptr;
    for (size_t i = 0; i < listing->statements.size(); i++) {
        const Statement &statement = listing->statements[i];
        if (statement.kind == STATEMENT_LABEL && !statement.is_local)
            current = statement.text;
        References references;
        add_references(*listing, i, references);
        bool by_address = own != listing->functions.end() &&
                          own->second.section == statement.section &&
                          references.addresses.count(own->second.address);
        if (current != function && (by_address || references.names.count(function)))
            return current;
    }
    return nullptr;
}

GPtrArray *listing_ifunc_versions(const Listing *listing, const char *resolver)
{
    References references = references_of(*listing, resolver);
    const Function &own = listing->functions.at(resolver);
    std::set<StringRef> referred_to, named_alike;
    for (const auto &[label, function] : listing->functions) {
        StringRef name = label;
        auto is_namesake = [&](const Symbol &ifunc) { return is_named_after(name, ifunc); };
        if (llvm::any_of(function.symbols, [](const Symbol &symbol) { return symbol.is_ifunc; }) ||
            function.symbols.front().is_old)
            continue;
        if (references.names.count(name) ||
            (function.section == own.section && references.addresses.count(function.address)))
            referred_to.insert(name);
        else if (llvm::any_of(own.symbols, is_namesake) && !function.symbols.front().version)
            named_alike.insert(name);
    }
    GPtrArray *versions = g_ptr_array_new();
    for (StringRef name : referred_to.empty() ? named_alike : referred_to)
        g_ptr_array_add(versions, const_cast<char *>(name.data()));
    return versions;
}
