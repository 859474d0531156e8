/* Listings from objdump, llvm-objdump and gdb. Where they show bytes, those are decoded, which
 * gives the very instructions of the binary; otherwise the text is made into assembly. */
#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

static const char HEADING[] = "^\\S.*:\\s+file format \\S+$|^Disassembly of section |"
                              "^(Dump of assembler code|End of assembler dump|In archive)";
static const char FUNCTION[] = "^\\s*([[:xdigit:]]+ )?<.+>:\\s*$";
static const char ADDRESSED[] = "^(=>)?\\s*(0x)?[[:xdigit:]]+( <[^:]*>)?:\\s+\\S";
static const char SYMBOLIC_TARGET[] = "^[^#;/\"]*[\\s,](0x)?[[:xdigit:]]+ <[^<>]+>\\s*$";
static const char RELOCATION[] = "^\\s*([[:xdigit:]]+:)?\\s+(R_|IMAGE_REL_|\\w+_RELOC_)\\w+";
static const char PREFIXED_ADDRESS[] = "^([[:xdigit:]]{8,}) <(.*?)> (?=[[:alnum:](.])";
/* Colours, file offsets, and a relocation at the end of a wide row. */
static const char DECORATION[] = "\x1b\\[[\\d;]*m| \\(File Offset: \\w+\\)|"
                                 "(?<=\\S) *\\t[[:xdigit:]]+: (R_|IMAGE_REL_|\\w+_RELOC_).*";

typedef enum { ROW_NOTHING, ROW_SECTION, ROW_LABEL, ROW_CODE } RowKind;

typedef struct {
    RowKind kind;
    bool has_address;
    uint64_t address;
    GByteArray *bytes;
    GString *text;     /* the instruction, or the label */
    GString *function; /* the one that begins here, or empty */
} Row;

typedef struct {
    const char *cursor;
    const Target *target;
    GString *line;
    int line_number;
    int section;
    int functions;
    bool has_lock;
    Row row;
} Reader;

bool looks_like_disassembly(const char *text)
{
    int addressed = 0;
    int others = 0;
    g_autoptr(GString) line = g_string_new(NULL);
    while (next_line(&text, line)) {
        char first = *skip_blanks(line->str);
        if (!first || strchr("#;/@", first))
            continue;
        if (!strpbrk(line->str, ":<")) {
            others++;
            continue;
        }
        if (matches(HEADING, line->str) || matches(FUNCTION, line->str) ||
            matches(SYMBOLIC_TARGET, line->str))
            return true;
        if (matches(ADDRESSED, line->str))
            addressed++;
        else
            others++;
    }
    return addressed > 1 && addressed > 4 * others;
}

static const char *read_address(const char *text, Row *row)
{
    const char *start = skip_blanks(g_str_has_prefix(text, "=>") ? text + 2 : text);
    char *end = NULL;
    row->address = g_ascii_isxdigit(*start) ? g_ascii_strtoull(start, &end, 16) : 0;
    if (end && g_str_has_prefix(end, " <") && strstr(end, ">:"))
        end = strstr(end, ">:") + 1;
    row->has_address = end && *end == ':' && (!end[1] || g_ascii_isspace(end[1]));
    /* objdump can draw the jumps as arrows here. */
    return row->has_address ? end + 1 + strspn(end + 1, " \t|/\\-+,'>X") : text;
}

/* The byte column holds bytes, halfwords or words; it ends at a tab or at two spaces. */
static const char *read_bytes(const Reader *reader, const char *text, GByteArray *bytes)
{
    const char *start = skip_blanks(text);
    size_t width = strspn(start, HEX_DIGITS);
    bool is_x86 = target_is(reader->target, "X86");
    if (width != 2 && (is_x86 || (width != 4 && width != 8)))
        return start;
    const char *next = start;
    while (strspn(next, HEX_DIGITS) == width && strchr(" \t", next[width])) {
        guint64 value = g_ascii_strtoull(next, NULL, 16);
        for (size_t i = 0; i < width / 2; i++)
            g_byte_array_append(bytes, &(guint8){(guint8)(value >> (8 * i))}, 1);
        next += width + (next[width] == ' ');
    }
    /* Mnemonics such as "fadd" and "dc" are hexadecimal too, but operands follow them. */
    const char *rest = skip_blanks(next);
    bool is_mnemonic = !is_x86 && (size_t)(next - start) <= width + 1 && width < 8 &&
                       (width == 2 || !matches("^[a-z][a-z.]*(\\s|$)|^<|^\\.", rest));
    if (is_mnemonic)
        g_byte_array_set_size(bytes, 0);
    return is_mnemonic ? start : rest;
}

/* The pattern's group is a symbol. Local labels and Arm's mapping symbols begin no function. */
static void take_function(Reader *reader, const char *pattern)
{
    if (!matches(pattern, reader->line->str))
        return;
    GString *function = g_string_assign(reader->row.function, reader->line->str);
    rewrite(function, pattern, "\\1");
    rewrite(function, "^(\\.L|\\$[adtx](\\.|rv|$)).*|@@[\\w.]+$", "");
    reader->functions += function->len > 0;
}

static RowKind read_row(Reader *reader)
{
    Row *row = &reader->row;
    const char *line = reader->line->str;
    if (matches(HEADING, line)) {
        take_function(reader, "^Dump of assembler code for function (.+):$");
        return ROW_SECTION;
    }
    if (matches("^<L\\d+>:$", line)) { /* from --symbolize-operands */
        g_string_printf(row->text, "%.*s", (int)strlen(line) - 3, line + 1);
        return ROW_LABEL;
    }
    if (matches(FUNCTION, line)) {
        take_function(reader, "^[^<]*<(.+)>:\\s*$");
        return ROW_NOTHING;
    }
    if (matches(PREFIXED_ADDRESS, line)) {
        take_function(reader, "^\\w+ <([^+]*?)> [[:alnum:](.].*");
        rewrite(reader->line, PREFIXED_ADDRESS, "\\1: ");
        line = reader->line->str;
    }
    const char *start = skip_blanks(line);
    if (!*start || strchr("#;/@", *start) || g_str_has_prefix(start, "...") ||
        matches(RELOCATION, line))
        return ROW_NOTHING;
    g_string_assign(row->text, read_bytes(reader, read_address(line, row), row->bytes));
    return matches("^\\.(word|short|byte)\\s", row->text->str) ? ROW_NOTHING : ROW_CODE;
}

static bool next_row(Reader *reader)
{
    if (!next_line(&reader->cursor, reader->line))
        return false;
    reader->line_number++;
    rewrite(reader->line, DECORATION, "");
    g_string_truncate(reader->row.function, 0);
    g_byte_array_set_size(reader->row.bytes, 0);
    reader->row.kind = read_row(reader);
    reader->section += reader->row.kind == ROW_SECTION;
    return true;
}

static Reader reader_new(const Source *source, const char *text)
{
    return (Reader){.cursor = text,
                    .target = source->target,
                    .line = g_string_new(NULL),
                    .row = {.bytes = g_byte_array_new(),
                            .text = g_string_new(NULL),
                            .function = g_string_new(NULL)}};
}

static void reader_clear(Reader *reader)
{
    g_string_free(reader->line, true);
    g_string_free(reader->row.text, true);
    g_string_free(reader->row.function, true);
    g_byte_array_unref(reader->row.bytes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

/* Sets the source's form, and tells whether most instructions come with their bytes. */
static bool survey(Source *source, const char *text)
{
    int with_address = 0;
    int with_bytes = 0;
    int rows = 0;
    int addressed_with_bytes = 0;
    g_auto(Reader) reader = reader_new(source, text);
    while (next_row(&reader)) {
        if (reader.row.kind != ROW_CODE)
            continue;
        rows++;
        with_address += reader.row.has_address;
        with_bytes += reader.row.bytes->len > 0;
        addressed_with_bytes += reader.row.has_address && reader.row.bytes->len > 0;
    }
    source->form = with_address ? FORM_DISASSEMBLY : FORM_BARE_DISASSEMBLY;
    return with_address ? 2 * addressed_with_bytes > with_address : 2 * with_bytes > rows;
}

/* Among rows with addresses, one without is interleaved source. */
static bool is_code(const Source *source, const Row *row)
{
    return row->kind == ROW_CODE && (row->has_address || source->form == FORM_BARE_DISASSEMBLY);
}

static void decode_rows(Source *source, const char *text)
{
    source->listing = listing_new(source->target, source->path);
    g_auto(Reader) reader = reader_new(source, text);
    const Row *row = &reader.row;
    g_autoptr(GByteArray) pending = g_byte_array_new();
    uint64_t address = 0;
    int line = 0;
    for (bool more = true; more;) {
        more = next_row(&reader);
        /* A long instruction runs on in the next row, and so does a lone x86 lock prefix. */
        bool is_lock = pending->len == 1 && pending->data[0] == 0xf0;
        bool continues = more && is_code(source, row) && (!row->text->len || is_lock);
        if (pending->len && !continues) {
            listing_add_code(source->listing, pending->data, pending->len, address, line);
            g_byte_array_set_size(pending, 0);
        }
        if (more && row->function->len)
            listing_add_function(source->listing, row->function->str, reader.section,
                                 reader.line_number);
        if (!more || !is_code(source, row))
            continue;
        if (!pending->len) {
            address = row->address;
            line = reader.line_number;
        }
        g_byte_array_append(pending, row->bytes->data, row->bytes->len);
    }
}

static void append_instruction(GString *assembly, Reader *reader)
{
    GString *text = reader->row.text;
    g_autofree char *label = g_strdup_printf("\\1.L%d_\\2", reader->section);
    rewrite(text, "\\s+(#|//|;|@)\\s.*$", "");
    /* RISC-V jumps through a register, whose name may look like an address. */
    rewrite(text, "^(j(?:al)?r\\s.*?) <.*>$", "\\1");
    rewrite(text, "([\\s,])(?:0x)?0*([[:xdigit:]]+) <.*>$", label);
    rewrite(text, "^(?!j(?:al)?r\\s)((?:\\w+ )?j[a-z]*\\s+)(?:0x)?0*([[:xdigit:]]+)$", label);
    if (target_is(reader->target, "SystemZ"))
        rewrite(text, "^((?:c\\w*j|br[acx])\\w*\\s.*,\\s*)0x0*([[:xdigit:]]+)$", label);
    if (strchr(text->str, '<')) {
        g_autofree char *numbered = g_strdup_printf(".L%d\\1", reader->functions);
        rewrite(text, "<(L\\d+)>$", numbered);
        rewrite(text, "(?<=\\s), (.*) <.*>$", "symbol(%rip), \\1");
        rewrite(text, "(?<=[\\s,])<.*>(?=$|\\()", "symbol");
    }
    rewrite(text, "^((data16|cs|rex\\.W)\\s+)+(?=nop|lea|call)", "");
    if (reader->row.has_address)
        g_string_append_printf(assembly, ".L%d_%" G_GINT64_MODIFIER "x: ", reader->section,
                               reader->row.address);
    /* llvm-objdump gives a lock prefix a row of its own. */
    if (reader->has_lock)
        g_string_append(assembly, "lock ");
    reader->has_lock = strcmp(g_strchomp(text->str), "lock") == 0;
    if (!reader->has_lock)
        g_string_append(assembly, text->str);
}

static char *rows_as_assembly(const Source *source, const char *text)
{
    GString *assembly = g_string_new(NULL);
    g_auto(Reader) reader = reader_new(source, text);
    while (next_row(&reader)) {
        if (reader.row.function->len)
            g_string_append_printf(assembly,
                                   "\"%s\":", g_strdelimit(reader.row.function->str, "\"\\", '_'));
        if (reader.row.kind == ROW_LABEL)
            g_string_append_printf(assembly, ".L%d%s:", reader.functions, reader.row.text->str);
        else if (is_code(source, &reader.row))
            append_instruction(assembly, &reader);
        else if (reader.row.kind == ROW_NOTHING && strstr(reader.line->str, "LLVM-MCA-"))
            g_string_append(assembly, reader.line->str);
        g_string_append_c(assembly, '\n');
    }
    return g_string_free(assembly, false);
}

/* Another architecture's bytes would often decode, to other instructions. */
static bool check_format(const Source *source, const char *text, GError **error)
{
    static const struct {
        const char *format;
        const char *arch;
        const char *triple;
    } FORMATS[] = {
        {"x86-64", "^x86_64", "x86_64"},
        {"i386", "^i.86", "i386"},
        {"aarch64|arm64", "^a\\w+64", "aarch64"},
        {"arm$", "^(arm(?!64)|thumb)", "armv8a or thumbv8a"},
        {"32.*riscv", "^riscv32", "riscv32"},
        {"64.*riscv", "^riscv64", "riscv64"},
    };
    const char *heading = strstr(text, "file format ");
    g_autofree char *format = heading ? g_strndup(heading, strcspn(heading, "\n")) : g_strdup("");
    const char *arch = target_machine(source->target)->arch;
    g_autofree char *place = place_text(source->path, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (matches(FORMATS[i].format, format) && !matches(FORMATS[i].arch, arch))
            return fail(
                error, ERROR_USAGE,
                "%s: this is not a listing of %s code; give the triple %s, with a CPU to match",
                place, arch, FORMATS[i].triple);
    return true;
}

bool read_disassembly(Source *source, const char *text, const ReadOptions *options, GError **error)
{
    if (!check_format(source, text, error))
        return false;
    /* Markers are comments, which only the assembler reads. */
    if (survey(source, text) && !strstr(text, "LLVM-MCA-")) {
        decode_rows(source, text);
        return true;
    }
    g_autofree char *assembly = rows_as_assembly(source, text);
    ReadOptions as_gnu = {.syntax = options->syntax};
    return read_assembly(source, assembly, &as_gnu, error);
}
