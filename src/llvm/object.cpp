// Object files, executables and shared libraries to a listing.
#include "llvm/internal.h"

#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/xxhash.h>

using llvm::StringRef;
using llvm::object::ObjectFile;
using llvm::object::SectionRef;
using llvm::object::SymbolRef;

namespace
{

// A place where a function begins, or where an Arm or RISC-V mapping symbol starts code or data.
struct Boundary {
    const char *function = nullptr;
    uint64_t size = 0; // of the function, where its symbol says
    bool is_data = false;
    bool ends_function = false;
};
using Boundaries = std::map<uint64_t, Boundary>; // by address

template <typename T> T value_or(llvm::Expected<T> expected, const T &otherwise)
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

std::map<SymbolRef, llvm::object::VersionEntry> versions_of(const ObjectFile &object)
{
    std::map<SymbolRef, llvm::object::VersionEntry> versions;
    const auto *elf = llvm::dyn_cast<llvm::object::ELFObjectFileBase>(&object);
    if (!elf)
        return versions;
    auto entries = value_or(elf->readDynsymVersions(), {});
    for (auto [symbol, entry] : llvm::zip(elf->getDynamicSymbolIterators(), entries))
        if (!entry.Name.empty())
            versions.emplace(symbol, entry);
    return versions;
}

bool is_ifunc(const ObjectFile &object, const SymbolRef &symbol)
{
    return object.isELF() && object.getArch() != llvm::Triple::amdgcn && // It reuses the number.
           llvm::object::ELFSymbolRef(symbol).getELFType() == llvm::ELF::STT_GNU_IFUNC;
}

std::map<uint64_t, Boundaries> boundaries_by_section(Listing &listing, const ObjectFile &object)
{
    std::map<uint64_t, Boundaries> sections;
    auto versions = versions_of(object);
    for (const SymbolRef &symbol : symbols_of(object)) {
        auto section = value_or(symbol.getSection(), object.section_end());
        StringRef name = value_or(symbol.getName(), StringRef());
        if (section == object.section_end() || !section->isText() || name.empty())
            continue;
        bool is_function =
            value_or(symbol.getType(), SymbolRef::ST_Unknown) == SymbolRef::ST_Function ||
            (value_or(symbol.getFlags(), 0U) & SymbolRef::SF_Global) || is_ifunc(object, symbol);
        bool is_mapping = name.starts_with("$");
        if ((!is_function && !is_mapping) || (object.isMachO() && name.starts_with("ltmp")))
            continue;
        Boundaries &boundaries = sections[section->getIndex()];
        uint64_t address = value_or(symbol.getAddress(), uint64_t{0});
        uint64_t size = object.isELF() ? llvm::object::ELFSymbolRef(symbol).getSize() : 0;
        if (size)
            boundaries[address + size].ends_function = true;
        Boundary &boundary = boundaries[address];
        if (is_mapping) {
            boundary.is_data = name.starts_with("$d");
            continue;
        }
        Symbol named = {listing.keep(name), nullptr, false, is_ifunc(object, symbol)};
        if (auto found = versions.find(symbol); found != versions.end()) {
            named.version = listing.keep(found->second.Name);
            named.is_old = !found->second.IsVerDef;
        }
        boundary.size = std::max(boundary.size, size);
        boundary.function = boundary.function ? boundary.function : named.name;
        bridge::add_symbol(listing, boundary.function, named);
        listing.functions[boundary.function].section = static_cast<int>(section->getIndex());
        listing.functions[boundary.function].address = address;
    }
    return sections;
}

// A target that the linker will fill in. RISC-V leaves even its local branches to it.
struct Relocation {
    StringRef symbol;
    std::optional<uint64_t> local_address;
    std::optional<uint64_t> value; // made up
    bool has_addend = false;       // otherwise that stands in the instruction
};
using Relocations = std::map<uint64_t, Relocation>; // by offset in the section

// Each section, and each symbol that is defined elsewhere, lies far from all others.
uint64_t made_up_address(const ObjectFile &object, const SymbolRef &symbol)
{
    auto section = value_or(symbol.getSection(), object.section_end());
    if (section == object.section_end())
        return llvm::xxh3_64bits(value_or(symbol.getName(), StringRef()));
    return llvm::xxh3_64bits(std::to_string(section->getIndex())) +
           value_or(symbol.getAddress(), uint64_t{0});
}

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
            std::optional<int64_t> addend;
            if (object.isELF())
                addend = llvm::expectedToOptional(
                    llvm::object::ELFRelocationRef(relocation).getAddend());
            place.has_addend = addend.has_value();
            // RISC-V's %pcrel_lo names the label of its upper half, which has all of the address.
            place.value =
                place.local_address ? 0 : made_up_address(object, *symbol) + addend.value_or(0);
        }
    }
    return sections;
}

// Gives the symbol's value to the operand whose field begins `rest` bytes before the instruction's
// end. That is the first number, except on x86, where a scale comes first and an immediate last.
void note_symbol(Listing &listing, int index, const Relocation &relocation, uint64_t rest)
{
    enum { FIELD_BYTES = 4, BASE_TO_DISPLACEMENT = 3 };
    const llvm::MCInst &inst = listing.insts[index];
    llvm::SmallVector<int> numbers;
    for (int i = 0; i < static_cast<int>(inst.size()); i++)
        if (inst.getOperand(i).isImm())
            numbers.push_back(i);
    if (numbers.empty() || !relocation.value)
        return;
    int operand = numbers[0];
    uint64_t value = *relocation.value;
    if (listing.target->triple.isX86() && numbers.size() > 1) {
        operand = rest > FIELD_BYTES ? numbers[1] : numbers.back();
        const llvm::MCOperand &base = inst.getOperand(std::max(operand - BASE_TO_DISPLACEMENT, 0));
        if (relocation.has_addend && base.isReg() &&
            base.getReg() == bridge::find_register(*listing.target, "RIP"))
            value += rest; // the addend counts from the field, and the address from the end
    }
    value += inst.getOperand(operand).getImm();
    listing.relocated[index] = {operand, static_cast<int64_t>(value)};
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
        note_symbol(listing, static_cast<int>(&statement - listing.statements.data()), relocation,
                    offset + statement.size - found->first);
        if (statement.is_call || statement.flow == FLOW_NEXT)
            statement.target = listing.keep(relocation.symbol);
        statement.has_target_address &= relocation.local_address.has_value();
        statement.target_address = relocation.local_address.value_or(0);
    }
}

// The bytes from one boundary to the next.
struct Stretch {
    const char *function; // null if it goes on with the one before
    uint64_t address;
    llvm::ArrayRef<uint8_t> code; // empty for data
    bool is_inner;                // Its label may be one inside hand-written code.
};

std::vector<Stretch> stretches_of(Listing &listing, const SectionRef &section,
                                  Boundaries &boundaries)
{
    auto bytes = llvm::arrayRefFromStringRef(value_or(section.getContents(), StringRef()));
    uint64_t base = section.getAddress();
    Boundary &first = boundaries[base];
    if (!first.function) // stripped of its symbols
        first.function = listing.keep(value_or(section.getName(), StringRef("text")).ltrim('.'));
    std::vector<Stretch> stretches;
    uint64_t function_end = 0;
    for (auto here = boundaries.find(base); here != boundaries.end(); ++here) {
        const auto &[address, boundary] = *here;
        if (address - base >= bytes.size())
            break;
        auto next = std::next(here);
        uint64_t size = next == boundaries.end() ? bytes.size() : next->first - address;
        const char *name = boundary.function;
        if (!name && boundary.ends_function) // one whose symbol was stripped may follow
            name = listing.keep("code_" + llvm::utohexstr(address, true));
        auto code = bytes.drop_front(address - base).take_front(boundary.is_data ? 0 : size);
        stretches.push_back({name, address, code, !name || address < function_end});
        function_end = std::max(function_end, address + boundary.size);
    }
    return stretches;
}

bool is_wanted(const Listing &listing, llvm::ArrayRef<Stretch> function,
               const FunctionFilter &filter)
{
    return llvm::any_of(function, [&](const Stretch &stretch) {
        return stretch.function &&
               filter.wants(filter.context, &listing, stretch.function, stretch.address,
                            stretch.code.data(), stretch.code.size());
    });
}

void decode_function(Listing &listing, llvm::ArrayRef<Stretch> function)
{
    for (const Stretch &stretch : function) {
        if (stretch.function) {
            listing_add_function(&listing, "", listing.section, 0);
            listing.statements.back().text = stretch.function;
        }
        if (listing.statements.size() <= MAX_STATEMENTS)
            bridge::add_code(listing, stretch.code, stretch.address, 0);
    }
}

void read_section(Listing &listing, const SectionRef &section, Boundaries &boundaries,
                  const FunctionFilter *filter)
{
    std::vector<Stretch> stretches = stretches_of(listing, section, boundaries);
    listing.section = static_cast<int>(section.getIndex());
    for (llvm::ArrayRef<Stretch> rest = stretches; !rest.empty();) {
        auto inner =
            rest.drop_front().take_while([](const Stretch &next) { return next.is_inner; });
        auto function = rest.take_front(1 + inner.size());
        rest = rest.drop_front(function.size());
        if (!filter || is_wanted(listing, function, *filter))
            decode_function(listing, function);
        else
            listing.is_excerpt = true;
    }
}

uint64_t code_size(const ObjectFile &object)
{
    uint64_t size = 0;
    for (const SectionRef &section : object.sections())
        size += section.isText() ? section.getSize() : 0;
    return size;
}

bool read_object(Listing &listing, const char *bytes, size_t size, const FunctionFilter *filter,
                 GError **error)
{
    const char *file = listing.file.c_str();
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

    auto boundaries = boundaries_by_section(listing, object);
    bool is_large = code_size(object) > MAX_STATEMENTS;
    auto relocations = relocations_by_section(object);
    for (const SectionRef &section : object.sections()) {
        if (!section.isText() || value_or(section.getName(), StringRef()).starts_with(".plt"))
            continue;
        size_t first = listing.statements.size();
        read_section(listing, section, boundaries[section.getIndex()], is_large ? filter : nullptr);
        retarget(listing, first, section.getAddress(), relocations[section.getIndex()]);
    }
    return listing.statements.size() <= MAX_STATEMENTS ||
           fail(error, ERROR_USAGE, "%s: more than the limit of %d instructions%s", file,
                MAX_STATEMENTS,
                filter ? " in what is selected; select fewer functions"
                       : "; select the functions that matter");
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
                             const FunctionFilter *filter, GError **error)
{
    std::unique_ptr<Listing> listing(listing_new(target, file));
    bool is_read = false;
    if (!bridge::survives([&] { is_read = read_object(*listing, bytes, size, filter, error); }))
        fail(error, ERROR_USAGE, "%s: the object file is damaged%s", file,
             bridge::crash_reason().c_str());
    return is_read ? listing.release() : nullptr;
}

bool listing_is_excerpt(const Listing *listing)
{
    return listing->is_excerpt;
}
