/* Listings in the columns of objdump, to which pastes.c brings those of other tools. Where they
 * show bytes, those are decoded, which gives the very instructions of the binary; otherwise the
 * text is made into assembly. */
#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

static const char HEADING[] = "^\\S.*:\\s+file format \\S+$|^Disassembly of section |"
                              "^(Dump of assembler code|End of assembler dump|In archive)";
static const char FUNCTION[] = "^\\s*([[:xdigit:]]+ +)?<.+>:\\s*$";
static const char ADDRESSED[] = "^\\s*(=>)?\\s*(0x)?[[:xdigit:]]+( +<.*>)?:\\s+\\S";
static const char SYMBOLIC_TARGET[] =
    "^[^#;/\"]*[\\s,]((0x)?[[:xdigit:]]+ +<[^<>]+>|<.+\\+0x[[:xdigit:]]+>)\\s*$";
/* The last operand is a target, and comes after this. RISC-V's jr and jalr go through a register,
 * whose name may look like an address. */
#define BRANCH                                                                                     \
    "(?i)^((?:(?:bnd|notrack|cs|ds) )?(?:j(?!(?:al)?r\\s)[a-z]*(?:,p[tn])?|loop[a-z]*|b|bdn?z|"    \
    "b\\.\\w+|b(?:eq|ne|c[sc]|h[si]|l[oste]|mi|pl|v[sc]|g[te])[uz]?(?:\\.[nw])?|[ct]bn?z|"         \
    "le(?:tp)?)[+-]?\\s+(?:[^(\\[<]*,\\s*)?)"
static const char LABEL[] = "^(?:<(L\\d+)>|label (\\w+)):$"; /* as from --symbolize-operands */
static const char RELOCATION[] = "^\\s*([[:xdigit:]]+:)?\\s+(R_|IMAGE_REL_|\\w+_RELOC_)\\w+";
static const char PREFIXED_ADDRESS[] = "^([[:xdigit:]]{8,}) <(.*?)> (?=[[:alnum:](.])";
/* File offsets, and a relocation at the end of a wide row. */
static const char DECORATION[] = " \\(File Offset: \\w+\\)|"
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
    bool is_labelled;
    bool is_bare;          /* It has neither addresses nor labels. */
    bool has_code;         /* since the last function began */
    uint64_t next_address; /* in its section, at the least */
    GString *symbol;       /* of the current function */
    Row row;
} Reader;

static bool heads_function(const char *line)
{
    return matches(FUNCTION, line) && !matches(RUST_PATH, line);
}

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
        if (matches(HEADING, line->str) || heads_function(line->str) ||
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
    const char *start = text + strspn(text, " \t=>");
    char *end = NULL;
    row->address = g_ascii_isxdigit(*start) ? g_ascii_strtoull(start, &end, 16) : 0;
    if (end && g_str_has_prefix(end, " <") && strstr(end, ">:"))
        end = strstr(end, ">:") + 1;
    row->has_address = end && *end == ':' && (!end[1] || g_ascii_isspace(end[1]));
    /* objdump can draw the jumps as arrows here. */
    return row->has_address ? end + 1 + strspn(end + 1, " \t|/\\-+,'>X") : text;
}

/* The byte column holds bytes, halfwords or words; it ends at a tab or at two spaces. After "="
 * the bytes have no blanks between them. */
static const char *read_bytes(const Reader *reader, const char *text, GByteArray *bytes)
{
    const char *start = skip_blanks(text);
    if (*start == '=') {
        g_autofree char *pairs = g_strndup(start + 1, strspn(start + 1, HEX_DIGITS));
        return parse_hex(pairs, bytes) ? skip_blanks(start + 1 + strlen(pairs)) : start;
    }
    size_t width = strspn(start, HEX_DIGITS);
    bool is_x86 = target_is(reader->target, "X86");
    if (width != 2 && (is_x86 || (width != 4 && width != 8)))
        return start;
    const char *next = start;
    while (strspn(next, HEX_DIGITS) == width && strchr(" \t", next[width])) {
        guint64 value = g_ascii_strtoull(next, NULL, 16);
        for (size_t i = 0; i < width / 2; i++)
            g_byte_array_append(bytes, &(guint8){(guint8)(value >> (8 * i))}, 1);
        next += width;
        next = is_x86 ? skip_blanks(next) : next + (*next == ' ');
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
    /* perf heads a function twice. */
    if (!function->len || (!reader->has_code && g_string_equal(function, reader->symbol))) {
        g_string_truncate(function, 0);
        return;
    }
    g_string_assign(reader->symbol, function->str);
    reader->functions++;
    reader->has_code = false;
}

static RowKind read_row(Reader *reader)
{
    Row *row = &reader->row;
    const char *line = reader->line->str;
    if (matches(HEADING, line)) {
        take_function(reader, "^Dump of assembler code for function (.+):$");
        return ROW_SECTION;
    }
    if (matches(LABEL, line)) {
        rewrite(g_string_assign(row->text, line), LABEL, "\\1\\2");
        return ROW_LABEL;
    }
    if (heads_function(line)) {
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
    g_string_assign(row->text, reader->is_labelled
                                   ? start
                                   : read_bytes(reader, read_address(line, row), row->bytes));
    return matches("^\\.(word|short|byte)\\s", row->text->str) ? ROW_NOTHING : ROW_CODE;
}

static bool next_row(Reader *reader)
{
    if (!next_line(&reader->cursor, reader->line))
        return false;
    reader->line_number++;
    rewrite(reader->line, DECORATION, "");
    if (strstr(reader->line->str, "  <"))
        rewrite(reader->line, "  +<", " <");
    g_string_truncate(reader->row.function, 0);
    g_byte_array_set_size(reader->row.bytes, 0);
    Row *row = &reader->row;
    row->kind = read_row(reader);
    reader->section += row->kind == ROW_SECTION;
    if (row->kind == ROW_SECTION)
        reader->next_address = 0;
    if (row->kind == ROW_CODE && row->has_address) {
        /* Each function of an object may start from 0 again. */
        reader->section += !reader->has_code && row->address < reader->next_address;
        reader->next_address = row->address + 1;
    }
    if (row->kind == ROW_CODE && (row->has_address || reader->is_labelled || reader->is_bare))
        reader->has_code = true;
    return true;
}

static Reader reader_new(const Source *source, const char *text, bool is_labelled)
{
    return (Reader){.cursor = text,
                    .target = source->target,
                    .is_labelled = is_labelled,
                    .is_bare = source->form == FORM_BARE_DISASSEMBLY,
                    .symbol = g_string_new(NULL),
                    .line = g_string_new(NULL),
                    .row = {.bytes = g_byte_array_new(),
                            .text = g_string_new(NULL),
                            .function = g_string_new(NULL)}};
}

static void reader_clear(Reader *reader)
{
    g_string_free(reader->line, true);
    g_string_free(reader->symbol, true);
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
    g_auto(Reader) reader = reader_new(source, text, false);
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
static bool is_code(const Reader *reader)
{
    return reader->row.kind == ROW_CODE &&
           (reader->row.has_address || reader->is_labelled || reader->is_bare);
}

static void decode_rows(Source *source, const char *text)
{
    source->listing = listing_new(source->target, source->path);
    g_auto(Reader) reader = reader_new(source, text, false);
    const Row *row = &reader.row;
    g_autoptr(GByteArray) pending = g_byte_array_new();
    uint64_t address = 0;
    int line = 0;
    for (bool more = true; more;) {
        more = next_row(&reader);
        if (more && !*skip_blanks(reader.line->str))
            continue;
        /* A long instruction runs on in the next row, and so does a lone x86 lock prefix. */
        bool is_lock = pending->len == 1 && pending->data[0] == 0xf0;
        bool continues = more && pending->len && row->kind == ROW_CODE &&
                         (!row->text->len || (is_lock && is_code(&reader)));
        if (pending->len && !continues) {
            listing_add_code(source->listing, pending->data, pending->len, address, line);
            address += pending->len;
            g_byte_array_set_size(pending, 0);
        }
        if (more && row->function->len)
            listing_add_function(source->listing, row->function->str, reader.section,
                                 reader.line_number);
        if (!more || !(continues || is_code(&reader)))
            continue;
        if (!pending->len) {
            address = row->has_address ? row->address : address;
            line = reader.line_number;
        }
        g_byte_array_append(pending, row->bytes->data, row->bytes->len);
    }
}

/* Cuts "f@@Base+0x18" down to "f", and returns the offset. */
static int64_t cut_offset(GString *place)
{
    g_auto(GStrv) parts = groups_of("[+-]0x[[:xdigit:]]{1,8}$", place->str);
    rewrite(place, "(@@[\\w.]+)?([+-]0x[[:xdigit:]]+)?$", "");
    return parts ? g_ascii_strtoll(parts[0], NULL, 16) : 0;
}

/* Without addresses, a jump within the function says where it goes only as <f+0x18>. In stripped
 * code the heading has an offset too. */
static void name_offset(Reader *reader, GString *text)
{
    g_auto(GStrv) parts = groups_of(BRANCH "(?:\\w+ )?<(.+)>$", text->str);
    if (!parts)
        return;
    g_autoptr(GString) symbol = g_string_new(parts[2]);
    int64_t offset = cut_offset(symbol);
    if (!reader->symbol->len && offset > 0)
        g_string_assign(reader->symbol, symbol->str);
    g_autoptr(GString) own = g_string_new(reader->symbol->str);
    offset -= cut_offset(own);
    if (g_string_equal(symbol, own) && offset >= 0)
        g_string_printf(text, "%s" OFFSET_LABEL "%d_%" G_GINT64_MODIFIER "x", parts[1],
                        reader->functions, offset);
}

/* An address is a label of its section, and a name is one of its function. */
static void name_target(Reader *reader, GString *text)
{
    g_autofree char *by_address = g_strdup_printf("\\1.L%d_\\L\\2", reader->section);
    g_autofree char *by_name = g_strdup_printf("\\1.L%d_\\2", reader->functions);
    rewrite(text, "^(j(?:al)?r\\s.*?) <.*>$", "\\1");
    if (reader->is_bare)
        name_offset(reader, text);
    rewrite(text, "([\\s,])(?:0x)?0*([[:xdigit:]]+) <.*>$", by_address);
    if (!reader->is_labelled)
        rewrite(text, BRANCH "#?(?:0x)?0*([[:xdigit:]]+)$", by_address);
    rewrite(text, BRANCH "(?!(?:[re](?:[a-d]x|[sd]i|[sb]p)|r\\d+)$)(?|(\\w+)|<(L\\d+)>)$", by_name);
    if (target_is(reader->target, "SystemZ"))
        rewrite(text, "^((?:c\\w*j|br[acx])\\w*\\s.*,\\s*)0x0*([[:xdigit:]]+)$", by_address);
    rewrite(text, "(?i)^((?:callq?|bl|adrp)\\s+(?:\\w+,\\s*)?)#?(?:0x)?[[:xdigit:]]+$",
            "\\1symbol");
}

static void append_instruction(GString *assembly, Reader *reader)
{
    GString *text = reader->row.text;
    rewrite(text, "\\s+(#|//|;|@)\\s.*$|\\s+$", "");
    g_auto(GStrv) labelled = reader->is_labelled ? groups_of("^(\\w+):\\s*(.*)", text->str) : NULL;
    if (labelled) {
        g_string_append_printf(assembly, ".L%d_%s: ", reader->functions, labelled[1]);
        g_string_assign(text, labelled[2]);
    }
    name_target(reader, text);
    if (strchr(text->str, '<')) {
        rewrite(text, "(?<=\\s), (.*) <.*>$", "symbol(%rip), \\1");
        rewrite(text, "(?<=[\\s,])<.*>(?=$|\\()", "symbol");
    }
    rewrite(text, "^((data16|data32|cs|rex\\.W)\\s+)+(?=nop|lea|call|xchg\\s+%?ax,\\s*%?ax)", "");
    if (reader->row.has_address)
        g_string_append_printf(assembly, ".L%d_%" G_GINT64_MODIFIER "x: ", reader->section,
                               reader->row.address);
    /* llvm-objdump gives a lock prefix a row of its own. */
    if (reader->has_lock)
        g_string_append(assembly, "lock ");
    reader->has_lock = strcmp(text->str, "lock") == 0;
    if (!reader->has_lock)
        g_string_append(assembly, text->str);
}

/* The assembler takes each name once. */
static void append_function(GString *assembly, GHashTable *counts, char *name)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, g_strdelimit(name, "\"\\", '_'))) + 1;
    g_hash_table_insert(counts, g_strdup(name), GINT_TO_POINTER(count));
    if (count > 1)
        g_string_append_printf(assembly, "\"%s.%d\":", name, count);
    else
        g_string_append_printf(assembly, "\"%s\":", name);
}

static char *rows_as_assembly(const Source *source, const char *text, bool is_labelled)
{
    GString *assembly = g_string_new(NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(Reader) reader = reader_new(source, text, is_labelled);
    while (next_row(&reader)) {
        if (reader.is_bare && matches("-0x[[:xdigit:]]+$", reader.row.function->str))
            note(source->notes, reader.line_number,
                 "this code has neither a symbol nor addresses, so its loops are missed");
        if (reader.row.function->len)
            append_function(assembly, counts, reader.row.function->str);
        if (reader.row.kind == ROW_LABEL)
            g_string_append_printf(assembly, ".L%d_%s:", reader.functions, reader.row.text->str);
        else if (is_code(&reader))
            append_instruction(assembly, &reader);
        else if (reader.row.kind == ROW_NOTHING && strstr(reader.line->str, "LLVM-MCA-"))
            g_string_append(assembly, reader.line->str);
        g_string_append_c(assembly, '\n');
    }
    return g_string_free(assembly, false);
}

/* Other refused lines matter only inside a kernel. */
static void note_refused_branches(const Source *source, const char *assembly)
{
    g_auto(GStrv) lines = split_lines(assembly);
    int line_count = (int)g_strv_length(lines);
    for (int i = 0; i < listing_count(source->listing); i++) {
        const Statement *refused = statement_at(source, i);
        if (!is_refusal(refused) || refused->line > line_count)
            continue;
        const char *line = lines[refused->line - 1];
        if (!strpbrk(line, "[*") &&
            matches(BRANCH, strstr(line, ": ") ? strstr(line, ": ") + 2 : line))
            note(source->notes, refused->line,
                 "this branch cannot be read, so loops may be missed");
    }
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

/* gdb's /m sorts the instructions by their lines, and leaves out those that were inlined. */
static bool check_order(const Source *source, const char *text, GError **error)
{
    if (!strstr(text, "Dump of assembler code"))
        return true;
    g_auto(Reader) reader = reader_new(source, text, false);
    for (uint64_t last = 0; next_row(&reader);) {
        last =
            reader.row.kind == ROW_SECTION || strstr(reader.line->str, "Address range") ? 0 : last;
        if (reader.row.kind != ROW_CODE || !reader.row.has_address ||
            !strstr(reader.line->str, " <+"))
            continue;
        if (reader.row.address < last) {
            g_autofree char *place = place_text(source->path, reader.line_number);
            return fail(error, ERROR_USAGE,
                        "%s: the instructions are out of order, as gdb's `disassemble /m` prints "
                        "them; use `disassemble /s`",
                        place);
        }
        last = reader.row.address;
    }
    return true;
}

bool read_disassembly(Source *source, const char *text, const ReadOptions *options, GError **error)
{
    if (!check_format(source, text, error) || !check_order(source, text, error))
        return false;
    source->form = FORM_DISASSEMBLY;
    /* Markers are comments, which only the assembler reads. */
    if (!options->is_labelled && survey(source, text) && !strstr(text, "LLVM-MCA-")) {
        decode_rows(source, text);
        return true;
    }
    g_autofree char *rows = rows_as_assembly(source, text, options->is_labelled);
    ReadOptions as_gnu = {.syntax = options->syntax, .has_source = options->has_source};
    g_autofree char *assembly = label_offsets(source, rows, &as_gnu);
    if (!read_assembly(source, assembly, &as_gnu, error))
        return false;
    note_refused_branches(source, assembly);
    return true;
}
