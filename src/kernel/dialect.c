/* What GNU as, compilers and web pages write and LLVM's assembler does not take. */
#include <string.h>

#include "kernel/lines.h"
#include "kernel/source.h"

#define LABELS "^(\\s*(?:[\\w.$]+:\\s*)*)"

/* Directives that say nothing about the instructions. */
static const char IDLE_DIRECTIVE[] =
    "^\\s*\\.(loc|loc_\\w+|file|cfi_\\w+|cv_\\w+|seh_\\w+|secrel32|secidx|stab[sdn]|ident|"
    "addrsig\\w*|symver|"
    "build_version|\\w+_version_min|subsections_via_symbols|loh|linker_option|gnu_attribute|"
    "(end_)?data_region|[us]leb128|size|linkonce|weak_def\\w+|private_extern)(\\s[^;]*)?$|"
    "^\\s*\\.(def\\s+@feat\\S*|(scl|type)\\s+\\d+;?|endef)$";

static const char X86_REGISTER_OPERAND[] =
    "(?i)" LABELS "(?!j|call|loop)[a-z]\\w*\\s(.*[\\s,[+*])?([re]?([abcd]x|[sd]i|[sb]p)|[abcd][lh]|"
    "r([89]|1[0-5])[bwd]?|[xyz]?mm\\d+|k[0-7]|st(\\(\\d\\))?|rip|(byte|word|[dq]word|[xyz]mmword) "
    "ptr)([\\s,\\]+*{-]|$)";

static const Rewrite REPAIRS[] = {
    {NULL, "^\\s*```.*", ""},
    /* gcc leaves names with accents unquoted. */
    {NULL, "(?<=^|[\\s,])(?![^\"]*\")([\\w.$]*[\\x80-\\xff][\\w.$\\x80-\\xff]*)", "\"\\1\""},
    /* Another platform's sections. */
    {NULL, "^\\s*\\.section\\s+(__TEXT,__text|\\.text)\\b.*", ".text"},
    {NULL, "^\\s*\\.section\\s+(__[A-Z]+,|\\.(r?data|[xp]data|bss|debug|tls|drectve)).*", ".data"},
    /* Compiler Explorer demangles names: "f(int):", "vtable for A:", "call f(int)". */
    {NULL, "^\\s*([A-Za-z_(<](?:[^\"#]|#\\d)*):\\s*(#.*|//.*)?$", "\"\\1\":"},
    {NULL, "^(\\s*(?:callq?|j[a-z]+|bl?|tail)\\s+)\\*?[A-Za-z_(<].*[)>}].*$", "\\1demangled"},
    {NULL, "\\b(vtable|VTT|typeinfo( name)?|guard variable) for ", ""},
    {NULL, "(?<=\\w)@@[\\w.]+", ""},           /* a symbol's version */
    {"X86", "\\b(__real|__[xyz]mm)@", "\\1_"}, /* constants on Windows */
    {"X86", "\\$'([^\\\\])(?!')", "$'\\1'"},
    {"X86", "\\b(mov[sz])x([bwl])(\\s.*,\\s*%(e\\w\\w|r\\d+d)\\b)", "\\1\\2l\\3"},
    {"X86", "\\b(mov[sz])x([bwl])(\\s.*,\\s*%r([a-z]{2}|\\d+)\\b)", "\\1\\2q\\3"},
    {"X86", "\\b(mov[sz])xb\\b", "\\1bw"},
    {"X86", "(?i)\\b(j[a-z]+|loop[a-z]*),p[tn]\\b", "\\1"},
    {"X86", "(?i)" LABELS "([a-z]\\w*)\\.(s|d8|d32)\\s", "\\1\\2 "},
    {"X86", "(?i)" LABELS "(bnd|ht|hnt|cs|ds)\\s+(j|call|ret)", "\\1\\3"},
    {"X86", "(?i)OFFSET FLAT:", "offset "},
    {"X86", "(?i)\\bmovsx(\\s+r\\w+\\s*,\\s*(e\\w\\w\\b|r\\d+d\\b|DWORD))", "movsxd\\1"},
    {"X86", "(?i)\\[(\\w+ PTR .*)\\]\\s*$", "\\1"},
    {"X86", "(?i)\\b(\\w+) BCST (.*\\])", "\\1 PTR \\2"},
    {"X86", "(?i)\\b(movs|stos|lods|scas|cmps)(\\s+(\\w+,)?BYTE PTR).*", "\\1b"},
    {"X86", "[A-Za-z_][\\w:<>]*\\([^%()]*\\)[\\w:<>]*(\\[rip|\\(%rip)", "demangled\\1"},
    {"X86", "[A-Za-z_]\\w*(::[\\w<>]+)+", "demangled"},
    {"X86", "\\[rip \\+ [^\\]]*[<{].*\\]", "[rip + demangled]"},
    /* Apple's relocations, where no Apple triple is given. */
    {"AArch64", "([\\w.$]+)@(GOT|TLVP)?PAGEOFF", ":lo12:\\1"},
    {"AArch64", "@(GOT|TLVP)?PAGE", ""},
    /* gcc extends the sign of a byte. */
    {"AArch64", "(\\bmovi\\s+v\\d+\\.(8|16)b,\\s*#?0x)f{14}(?=\\w\\w\\b)", "\\1"},
    {"PPC", LABELS "(b[a-z]+)[+-]\\s", "\\1\\2 "},
};

static bool is_blank(gunichar character)
{
    return character != '\t' && (g_unichar_isspace(character) || character == '\v');
}

void make_blanks_plain(GString *line)
{
    char *out = line->str;
    for (const char *in = line->str, *next; *in; in = next) {
        gunichar character = g_utf8_get_char(in);
        next = g_utf8_next_char(in);
        if (is_blank(character)) {
            *out++ = ' ';
        } else if (g_unichar_type(character) != G_UNICODE_FORMAT) {
            memmove(out, in, (size_t)(next - in));
            out += next - in;
        }
    }
    while (out > line->str && g_ascii_isspace(out[-1]))
        out--;
    g_string_truncate(line, (gsize)(out - line->str));
}

/* As data, an encoded instruction reaches the listing; LLVM's .inst drops it. */
static void spell_inst_as_data(GString *line, bool thumb)
{
    rewrite(line, LABELS "\\.inst\\.n\\s", "\\1.short ");
    if (thumb) {
        rewrite(line, LABELS "\\.inst(?:\\.w)?\\s+(0x[[:xdigit:]]{5,8})\\b",
                "\\1.short \\2 >> 16, \\2 & 0xffff");
        rewrite(line, LABELS "\\.inst\\s", "\\1.short ");
    }
    rewrite(line, LABELS "\\.inst\\s", "\\1.long ");
}

char *prepare_assembly(const Target *target, const char *text, bool decodes)
{
    bool thumb = g_str_has_prefix(target_machine(target)->arch, "thumb") || strstr(text, ".thumb");
    bool apple_comments = target_is(target, "AArch64") && strstr(text, "__TEXT,");
    GString *result = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    while (next_line(&text, line)) {
        make_blanks_plain(line);
        if (apple_comments && !strstr(line->str, "\""))
            rewrite(line, ";", "//");
        if (*skip_blanks(line->str) == '.' && !strstr(line->str, "LLVM-MCA") &&
            matches(IDLE_DIRECTIVE, line->str))
            g_string_truncate(line, 0);
        if (strstr(line->str, ".def")) /* COFF's way to declare a function */
            rewrite(line, "^\\s*\\.def\\s+([^;]+);.*", ".globl \\1");
        if (decodes && strstr(line->str, "addr32")) /* an IACA marker, disassembled */
            rewrite(line, LABELS "(fs\\s+)?addr32\\s+nop$", "\\1.byte 100,103,144");
        if (decodes && strstr(line->str, ".inst"))
            spell_inst_as_data(line, thumb);
        g_string_append_len(result, line->str, (gssize)line->len);
        g_string_append_c(result, '\n');
    }
    return g_string_free(result, false);
}

char *with_semicolon_comments(const char *text)
{
    GString *result = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    while (next_line(&text, line)) {
        rewrite(line, "^((?:\\[[^\\]]*\\]|[^;\"']|\"[^\"]*\"|'.')*+);", "\\1//");
        g_string_append_printf(result, "%s\n", line->str);
    }
    return g_string_free(result, false);
}

void apply_rewrite(const Target *target, const Rewrite *rule, GString *line)
{
    if (!rule->backend || target_is(target, rule->backend))
        rewrite(line, rule->pattern, rule->replacement);
}

char *repair_line(const Target *target, const char *line)
{
    GString *repaired = g_string_new(line);
    for (size_t i = 0; i < G_N_ELEMENTS(REPAIRS) && repaired->str[0] != '"'; i++)
        apply_rewrite(target, &REPAIRS[i], repaired);
    return g_string_free(repaired, false);
}

/* AT&T syntax puts % before every register. */
bool looks_like_intel(const Target *target, const char *text)
{
    if (!target_is(target, "X86"))
        return false;
    bool has_bare_register = false;
    g_autoptr(GString) line = g_string_new(NULL);
    while (next_line(&text, line)) {
        g_string_truncate(line, strcspn(line->str, "#\"/"));
        if (!strstr(line->str, "_syntax")) /* A semicolon may begin a comment. */
            g_string_truncate(line, strcspn(line->str, ";"));
        if (strchr(line->str, '%') || strstr(line->str, ".intel_syntax") ||
            strstr(line->str, ".att_syntax"))
            return false;
        has_bare_register = has_bare_register || matches(X86_REGISTER_OPERAND, line->str);
    }
    return has_bare_register;
}
