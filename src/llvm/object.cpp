// Object files, executables and shared libraries to a listing.
#include "llvm/internal.h"

#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Object/ObjectFile.h>

using llvm::StringRef;
using llvm::object::ObjectFile;
using llvm::object::SectionRef;
using llvm::object::SymbolRef;

namespace
{

// A place where a function begins, or where an Arm or RISC-V mapping symbol starts code or data.
struct Boundary {
    StringRef function;
    bool is_data = false;
    bool ends_function = false;
};
using Boundaries = std::map<uint64_t, Boundary>; // by address

template <typename T> T value_or(llvm::Expected<T> expected, T otherwise)
{
    return llvm::expectedToOptional(std::move(expected)).value_or(otherwise);
}

llvm::Expected<std::unique_ptr<ObjectFile>> open_object(const char *bytes, size_t size)
{
    return ObjectFile::createObjectFile(llvm::MemoryBufferRef({bytes, size}, ""));
}

std::vector<SymbolRef> symbols_of(const ObjectFile &object)
{
    std::vector<SymbolRef> symbols(object.symbol_begin(), object.symbol_end());
    if (const auto *elf = llvm::dyn_cast<llvm::object::ELFObjectFileBase>(&object))
        llvm::append_range(symbols, elf->getDynamicSymbolIterators());
    return symbols;
}

llvm::Triple triple_of(const ObjectFile &object)
{
    llvm::Triple triple = object.makeTriple();
    auto marks_thumb = [](const SymbolRef &symbol) {
        return value_or(symbol.getName(), StringRef()).starts_with("$t") ||
               (value_or(symbol.getFlags(), 0U) & SymbolRef::SF_Thumb);
    };
    if (triple.isARM() && llvm::any_of(symbols_of(object), marks_thumb))
        triple.setArchName(("thumb" + triple.getArchName().drop_front(3)).str());
    return triple;
}

std::map<uint64_t, Boundaries> boundaries_by_section(const ObjectFile &object)
{
    std::map<uint64_t, Boundaries> sections;
    for (const SymbolRef &symbol : symbols_of(object)) {
        auto section = value_or(symbol.getSection(), object.section_end());
        StringRef name = value_or(symbol.getName(), StringRef());
        if (section == object.section_end() || !section->isText() || name.empty())
            continue;
        bool is_function =
            value_or(symbol.getType(), SymbolRef::ST_Unknown) == SymbolRef::ST_Function ||
            (value_or(symbol.getFlags(), 0U) & SymbolRef::SF_Global);
        bool is_mapping = name.starts_with("$");
        if ((!is_function && !is_mapping) || (object.isMachO() && name.starts_with("ltmp")))
            continue;
        Boundaries &boundaries = sections[section->getIndex()];
        uint64_t address = value_or(symbol.getAddress(), uint64_t{0});
        if (uint64_t size = object.isELF() ? llvm::object::ELFSymbolRef(symbol).getSize() : 0)
            boundaries[address + size].ends_function = true;
        Boundary &boundary = boundaries[address];
        if (is_mapping)
            boundary.is_data = name.starts_with("$d");
        else if (boundary.function.empty())
            boundary.function = name;
    }
    return sections;
}

// A target that the linker will fill in. RISC-V leaves even its local branches to it.
struct Relocation {
    StringRef symbol;
    std::optional<uint64_t> local_address;
};
using Relocations = std::map<uint64_t, Relocation>; // by offset in the section

std::map<uint64_t, Relocations> relocations_by_section(const ObjectFile &object)
{
    std::map<uint64_t, Relocations> sections;
    if (!object.isRelocatableObject())
        return sections;
    bool is_riscv = object.makeTriple().isRISCV();
    for (const SectionRef &holder : object.sections()) {
        auto section = value_or(holder.getRelocatedSection(), object.section_end());
        if (section == object.section_end() || !section->isText())
            continue;
        for (const llvm::object::RelocationRef &relocation : holder.relocations()) {
            Relocation &place = sections[section->getIndex()][relocation.getOffset()];
            auto symbol = relocation.getSymbol();
            if (symbol == object.symbol_end() || !place.symbol.empty())
                continue;
            place.symbol = value_or(symbol->getName(), StringRef());
            if (is_riscv && value_or(symbol->getSection(), object.section_end()) == section)
                place.local_address = value_or(symbol->getAddress(), uint64_t{0});
        }
    }
    return sections;
}

void retarget(Listing &listing, size_t first, uint64_t base, const Relocations &relocations)
{
    for (Statement &statement : llvm::drop_begin(listing.statements, first)) {
        uint64_t offset = statement.address - base;
        auto found = relocations.lower_bound(offset);
        if (!statement.size || found == relocations.end() ||
            found->first >= offset + statement.size)
            continue;
        const Relocation &relocation = found->second;
        if (statement.is_call)
            statement.target = listing.keep(relocation.symbol);
        statement.has_target_address &= relocation.local_address.has_value();
        statement.target_address = relocation.local_address.value_or(0);
    }
}

void read_section(Listing &listing, const SectionRef &section, Boundaries &boundaries)
{
    auto bytes = llvm::arrayRefFromStringRef(value_or(section.getContents(), StringRef()));
    uint64_t base = section.getAddress();
    Boundary &first = boundaries[base];
    if (first.function.empty()) // stripped of its symbols
        first.function = value_or(section.getName(), StringRef("text")).ltrim('.');
    for (auto here = boundaries.find(base); here != boundaries.end(); ++here) {
        uint64_t start = here->first - base;
        if (start >= bytes.size())
            break;
        auto next = std::next(here);
        uint64_t size = next == boundaries.end() ? bytes.size() : next->first - here->first;
        std::string name = here->second.function.str();
        if (name.empty() && here->second.ends_function) // one whose symbol was stripped may follow
            name = "code_" + llvm::utohexstr(here->first, true);
        if (!name.empty())
            listing_add_function(&listing, name.c_str(), static_cast<int>(section.getIndex()), 0);
        if (!here->second.is_data)
            bridge::add_code(listing, bytes.drop_front(start).take_front(size), here->first, 0);
    }
}

bool read_object(Listing &listing, const char *bytes, size_t size, GError **error)
{
    const char *file = listing.file.c_str();
    if (StringRef(bytes, size).starts_with("!<arch>"))
        return fail(error, ERROR_USAGE, "%s: is an archive; extract its objects with `ar x`", file);
    auto opened = open_object(bytes, size);
    if (!opened)
        return fail(error, ERROR_USAGE, "%s: cannot read this binary file: %s", file,
                    llvm::toString(opened.takeError()).c_str());
    const ObjectFile &object = **opened;
    llvm::Triple triple = triple_of(object);
    if (triple.getArch() != listing.target->triple.getArch())
        return fail(error, ERROR_USAGE,
                    "%s: holds code for %s, not for %s; choose a CPU and triple that match", file,
                    triple.getArchName().str().c_str(), listing.target->machine.arch);

    auto boundaries = boundaries_by_section(object);
    auto relocations = relocations_by_section(object);
    for (const SectionRef &section : object.sections()) {
        if (!section.isText() || value_or(section.getName(), StringRef()).starts_with(".plt"))
            continue;
        size_t first = listing.statements.size();
        read_section(listing, section, boundaries[section.getIndex()]);
        retarget(listing, first, section.getAddress(), relocations[section.getIndex()]);
    }
    return listing.statements.size() <= MAX_STATEMENTS ||
           fail(error, ERROR_USAGE,
                "%s: more than the limit of %d instructions; give the object file of the hot code",
                file, MAX_STATEMENTS);
}

} // namespace

char *object_triple(const char *bytes, size_t size)
{
    char *triple = nullptr;
    bridge::survives([&] {
        if (auto object = llvm::expectedToOptional(open_object(bytes, size)))
            if ((*object)->getArch() != llvm::Triple::UnknownArch)
                triple = bridge::copy(triple_of(**object).normalize());
    });
    return triple;
}

Listing *listing_read_object(Target *target, const char *file, const char *bytes, size_t size,
                             GError **error)
{
    std::unique_ptr<Listing> listing(listing_new(target, file));
    bool is_read = false;
    if (!bridge::survives([&] { is_read = read_object(*listing, bytes, size, error); }))
        fail(error, ERROR_USAGE, "%s: the object file is damaged%s", file,
             bridge::crash_reason().c_str());
    return is_read ? listing.release() : nullptr;
}
