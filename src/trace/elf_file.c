#include "trace/elf_file.h"

#include <string.h>

#include "trace/format.h"

struct ElfFile {
    GMappedFile *file;
    const Elf64_Ehdr *header;
    const Elf64_Phdr *segments;
    const Elf64_Shdr *sections;
    size_t segment_count, section_count;
};

/* NULL unless all of it is in the file, and aligned. */
static const void *part(const ElfFile *elf, uint64_t offset, uint64_t bytes, size_t alignment)
{
    size_t length = g_mapped_file_get_length(elf->file);
    if (!length || offset > length || bytes > length - offset || offset % alignment)
        return NULL;
    return g_mapped_file_get_contents(elf->file) + offset;
}

ElfFile *elf_open(const char *path)
{
    GMappedFile *file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    if (!file)
        return NULL;
    g_autoptr(ElfFile) elf = g_new0(ElfFile, 1);
    elf->file = file;
    const Elf64_Ehdr *header = elf->header = part(elf, 0, sizeof *header, 8);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return NULL;
    elf->segments = part(elf, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), 8);
    elf->sections = part(elf, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), 8);
    elf->segment_count = elf->segments ? header->e_phnum : 0;
    elf->section_count = elf->sections ? header->e_shnum : 0;
    return g_steal_pointer(&elf);
}

void elf_free(ElfFile *elf)
{
    g_mapped_file_unref(elf->file);
    g_free(elf);
}

const Elf64_Ehdr *elf_header(const ElfFile *elf)
{
    return elf->header;
}

char *elf_interpreter(const ElfFile *elf)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type == PT_INTERP)
            return g_strndup(part(elf, segment->p_offset, segment->p_filesz, 1), segment->p_filesz);
    }
    return NULL;
}

const Elf64_Phdr *elf_segment_at(const ElfFile *elf, uint64_t offset)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return segment;
    }
    return NULL;
}

static const Elf64_Shdr *section_at(const ElfFile *elf, size_t index)
{
    return index < elf->section_count ? &elf->sections[index] : NULL;
}

/* A section as an array. It is empty if the section is NULL or lies outside the file. */
static const void *items(const ElfFile *elf, const Elf64_Shdr *section, size_t size, size_t *count)
{
    const void *first = NULL;
    if (section && section->sh_type != SHT_NOBITS)
        first = part(elf, section->sh_offset, section->sh_size, MIN(size, 8));
    *count = first ? section->sh_size / size : 0;
    return first;
}

/* "" if there is none. */
static const char *string_at(const ElfFile *elf, size_t table, size_t offset)
{
    size_t size;
    const char *strings = items(elf, section_at(elf, table), 1, &size);
    return offset < size && !strings[size - 1] ? strings + offset : "";
}

static const Elf64_Shdr *section_named(const ElfFile *elf, const char *name)
{
    for (size_t i = 0; i < elf->section_count; i++)
        if (g_str_equal(string_at(elf, elf->header->e_shstrndx, elf->sections[i].sh_name), name))
            return &elf->sections[i];
    return NULL;
}

static void add_start(GArray *starts, uint64_t address, uint64_t bytes, const char *name)
{
    g_array_append_vals(starts, &(FunctionStart){address, bytes, name}, 1);
}

static void add_symbols(const ElfFile *elf, const char *table_name, GArray *starts,
                        GStringChunk *names)
{
    const Elf64_Shdr *table = section_named(elf, table_name);
    size_t count;
    const Elf64_Sym *symbols = items(elf, table, sizeof *symbols, &count);
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[i];
        const Elf64_Shdr *section = section_at(elf, symbol->st_shndx);
        int type = ELF64_ST_TYPE(symbol->st_info);
        /* Assembly often gives its functions no type; its local labels are not functions. */
        bool global_label = type == STT_NOTYPE && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
        if (!section || !(section->sh_flags & SHF_EXECINSTR) || (type != STT_FUNC && !global_label))
            continue;
        const char *name = string_at(elf, table->sh_link, symbol->st_name);
        size_t length = strcspn(name, "@"); /* a version may follow */
        if (length)
            add_start(starts, symbol->st_value, symbol->st_size,
                      g_string_chunk_insert_len(names, name, (gssize)length));
    }
}

static ElfFile *open_debug_file(const ElfFile *elf)
{
    enum { ID_AT = sizeof(Elf64_Nhdr) + sizeof "GNU" };
    size_t size;
    const uint8_t *note = items(elf, section_named(elf, ".note.gnu.build-id"), 1, &size);
    if (size <= ID_AT)
        return NULL;
    g_autoptr(GString) path = g_string_new("/usr/lib/debug/.build-id/");
    for (size_t i = ID_AT; i < size; i++)
        g_string_append_printf(path, i == ID_AT ? "%02x/" : "%02x", note[i]);
    return elf_open(g_string_append(path, ".debug")->str);
}

/* The stubs end their section, in the order of their slots in the global offset table. */
static void add_stubs(const ElfFile *elf, GArray *starts, GStringChunk *names)
{
    enum { STUB_BYTES = 16, SLOT_BYTES = 8, LONGEST_HEADER = 48 };
    const Elf64_Shdr *stubs = section_named(elf, ".plt.sec");
    stubs = stubs ? stubs : section_named(elf, ".plt");
    const Elf64_Shdr *table = section_named(elf, ".rela.plt");
    size_t count, symbol_count;
    const Elf64_Rela *slots = items(elf, table, sizeof *slots, &count);
    if (!stubs || !count || stubs->sh_size - count * STUB_BYTES > LONGEST_HEADER)
        return;
    const Elf64_Shdr *symbol_table = section_at(elf, table->sh_link);
    const Elf64_Sym *symbols = items(elf, symbol_table, sizeof *symbols, &symbol_count);
    uint64_t first_slot = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        first_slot = MIN(first_slot, slots[i].r_offset);
    for (size_t i = 0; i < count; i++) {
        uint64_t place = (slots[i].r_offset - first_slot) / SLOT_BYTES;
        size_t symbol = ELF64_R_SYM(slots[i].r_info);
        if (place >= count || !symbol || symbol >= symbol_count)
            continue;
        g_autofree char *name = g_strconcat(
            string_at(elf, symbol_table->sh_link, symbols[symbol].st_name), "@plt", NULL);
        add_start(starts, stubs->sh_addr + stubs->sh_size - (count - place) * STUB_BYTES,
                  STUB_BYTES, g_string_chunk_insert(names, name));
    }
}

/* Stripped code keeps a frame description for each function. On these instruction sets, compilers
 * give its address in 32 bits, relative to the field. */
static void add_frames(const ElfFile *elf, GArray *starts)
{
    const Elf64_Shdr *section = section_named(elf, ".eh_frame");
    size_t size;
    const uint8_t *frames = items(elf, section, 1, &size);
    for (size_t at = 0; at + 12 <= size; at += 4 + (size_t)little_endian_32(frames + at))
        if (little_endian_32(frames + at) && little_endian_32(frames + at + 4))
            add_start(starts,
                      section->sh_addr + at + 8 + (int32_t)little_endian_32(frames + at + 8), 0,
                      NULL);
}

void elf_find_functions(const ElfFile *elf, GArray *starts, GStringChunk *names)
{
    g_autoptr(ElfFile) debug = section_named(elf, ".symtab") ? NULL : open_debug_file(elf);
    add_symbols(debug ? debug : elf, ".symtab", starts, names);
    add_symbols(elf, ".dynsym", starts, names);
    add_stubs(elf, starts, names);
    add_frames(elf, starts);
    for (size_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].sh_flags & SHF_EXECINSTR)
            add_start(starts, elf->sections[i].sh_addr, 0, NULL);
}
