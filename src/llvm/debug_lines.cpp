#include "llvm/debug_lines.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Path.h>

#include "llvm/guard.h"

namespace
{

void add_ranges(const llvm::DWARFDebugLine::LineTable &table, const char *file, int line,
                GArray *ranges)
{
    for (size_t i = 0; i + 1 < table.Rows.size(); i++) {
        const llvm::DWARFDebugLine::Row &row = table.Rows[i];
        std::string path;
        if (row.EndSequence || row.Line != static_cast<uint32_t>(line) ||
            !table.getFileNameByIndex(
                row.File, "", llvm::DILineInfoSpecifier::FileLineInfoKind::RawValue, path) ||
            llvm::sys::path::filename(path) != file)
            continue;
        bool is_linked = row.Address.SectionIndex == llvm::object::SectionedAddress::UndefSection;
        CodeRange range = {is_linked ? ANY_SECTION : static_cast<int>(row.Address.SectionIndex),
                           row.Address.Address, table.Rows[i + 1].Address.Address};
        g_array_append_val(ranges, range);
    }
}

} // namespace

void find_line_ranges(const char *bytes, size_t size, const char *file, int line, GArray *ranges)
{
    auto ignore = [](llvm::Error problem) { llvm::consumeError(std::move(problem)); };
    bridge::survives([&] {
        auto object = llvm::expectedToOptional(
            llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef({bytes, size}, "")));
        if (!object)
            return;
        auto context = llvm::DWARFContext::create(
            **object, llvm::DWARFContext::ProcessDebugRelocations::Process, nullptr, "", ignore,
            ignore);
        for (const auto &unit : context->compile_units())
            if (const auto *table = context->getLineTableForUnit(unit.get()))
                add_ranges(*table, file, line, ranges);
    });
}
