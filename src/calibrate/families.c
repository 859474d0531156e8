#include "calibrate/families.h"

#include <glib.h>
#include <string.h>

enum {
    R32 = 1 << FORM_32,
    R64 = 1 << FORM_64,
    INTEGER = R32 | R64,
    SSE = 1 << FORM_SSE,
    XMM = 1 << FORM_XMM,
    YMM = 1 << FORM_YMM,
    ZMM = 1 << FORM_ZMM,
    SCALAR = SSE | XMM,
    WIDE = YMM | ZMM,
    AVX = XMM | WIDE,
    VECTOR = SSE | AVX
};

#define UPDATE "@ {S}, {A}"
#define BINARY "@ {S}, {+}{A}"
#define UNARY "@ {S}, {D}"
#define VECTOR_MOVES                                                                               \
    "movups movupd movaps movapd movdqu movdqa movdqu8 movdqu16 movdqu32 movdqu64 movdqa32 "       \
    "movdqa64"

/* Plain loads and stores come first, since the other memory forms rest on them. */
const Family FAMILIES[] = {
    {"mov", "@ {M}, {D}", INTEGER},
    {"mov", "@ {G}, {M}", INTEGER},
    {"movb", "@ {Gb}, {M}", R32},
    {"movw", "@ {Gw}, {M}", R32},
    {"movl movb movw movq", "@ $1, {M}", R64},
    {VECTOR_MOVES, "@ {M}, {D}", VECTOR},
    {VECTOR_MOVES, "@ {G}, {M}", VECTOR},
    {"movsd movss movq movd", "@ {M}, {D}", SCALAR},
    {"movsd movss movq movd", "@ {G}, {M}", SCALAR},

    {"add sub", UPDATE, INTEGER},
    {"and or xor", UPDATE, INTEGER},
    {"and or xor", "@ $85, {A}", INTEGER},
    {"adc sbb", UPDATE, INTEGER},
    {"neg not", "@ {A}", INTEGER},
    {"mov", "@ $85, {D}", INTEGER},
    {"movabs", "@ $0x123456789, {D}", R64},
    {"movzbl movsbl", "@ {Sb}, {D}", R32},
    {"movzwl movswl", "@ {Sw}, {D}", R32},
    {"movslq", "@ {Sl}, {D}", R64},
    {"lea", "@ ({Gq},{Aq}), {A}", INTEGER},
    {"shl shr sar", "@ $3, {A}", INTEGER},
    {"shl shr sar", "@ %cl, {A}", INTEGER},
    {"rol ror", "@ $3, {A}", INTEGER},
    {"shlx shrx sarx", "@ {G}, {A}, {A}", INTEGER},
    {"rorx", "@ $3, {S}, {D}", INTEGER},
    {"shld shrd", "@ $3, {G}, {A}", INTEGER},
    {"andn", "@ {S}, {A}, {A}", INTEGER},
    {"cmovne", UPDATE, INTEGER},
    {"setne", "@ {Db}", R32},
    {"bswap", "@ {A}", INTEGER},
    {"movbe", "@ {M}, {D}", INTEGER},
    {"popcnt", UNARY, INTEGER},
    {"lzcnt", UNARY, INTEGER},
    {"tzcnt", UNARY, INTEGER},
    {"bsr bsf", "or $1, {A}; @ {A}, {A}", INTEGER},
    {"pdep pext", "@ {S}, {A}, {A}", INTEGER},
    {"crc32", UPDATE, INTEGER},
    {"imul", UPDATE, INTEGER},
    {"imul", "@ $85, {S}, {D}", INTEGER},
    {"mul imul", "mov {Al}, %eax; @ {G}; mov %eax, {Al}", INTEGER},
    {"div idiv", "lea 0x1234567({Aq}), %eax; xor %edx, %edx; @ {G}; mov %eax, {Al}", INTEGER},

    {"addsd addss subsd subss", BINARY, SCALAR},
    {"mulsd mulss", BINARY, SCALAR},
    {"maxsd maxss minsd minss", BINARY, SCALAR},
    {"divss", BINARY, SCALAR},
    {"divsd", BINARY, SCALAR},
    {"sqrtss", "@ {A}, {+}{A}", SCALAR},
    {"sqrtsd", "@ {A}, {+}{A}", SCALAR},
    {"fmadd231sd fmadd213sd fmadd132sd fmadd231ss fmadd213ss fmadd132ss fnmadd231sd fnmadd132sd "
     "fmsub231sd fmsub132sd fnmadd231ss fnmadd132ss fmsub231ss fmsub132ss",
     BINARY, XMM},
    {"ucomisd ucomiss comisd comiss", "@ {S}, {G}", SCALAR},
    {"cvtss2sd cvtsd2ss", "@ {A}, {+}{A}", SCALAR},
    {"cvtsi2sd cvtsi2ss", "@ {Gl}, {+}{D}", SCALAR},
    {"cvttsd2si cvttss2si", "@ {S}, {Dl}", SCALAR},
    {"movd", "@ {Gl}, {D}", SCALAR},
    {"movd", "@ {G}, {Dl}", SCALAR},
    {"pmovmskb movmskps movmskpd", "@ {G}, {Dl}", SCALAR | YMM},

    {"addps addpd subps subpd", BINARY, VECTOR},
    {"mulps mulpd", BINARY, VECTOR},
    {"maxps maxpd minps minpd", BINARY, VECTOR},
    {"fmadd231ps fmadd213ps fmadd132ps fmadd231pd fmadd213pd fmadd132pd fnmadd231ps fnmadd213ps "
     "fnmadd132ps fnmadd231pd fnmadd213pd fnmadd132pd fmsub231ps fmsub213ps fmsub132ps fmsub231pd "
     "fmsub213pd fmsub132pd fmaddsub231ps fmaddsub231pd",
     BINARY, AVX},
    {"divps", BINARY, VECTOR},
    {"divpd", BINARY, VECTOR},
    {"sqrtps", UNARY, VECTOR},
    {"sqrtpd", UNARY, VECTOR},
    {"cmpltps cmpltpd", BINARY, SCALAR | YMM},
    {"andps andpd orps orpd xorps xorpd andnps andnpd", BINARY, VECTOR},
    {"cvtdq2ps", UNARY, VECTOR},
    {"cvttps2dq cvtps2dq", UNARY, VECTOR},
    {"cvtps2pd cvtdq2pd", "@ {Sh}, {D}", VECTOR},
    {"cvttpd2dq cvtpd2ps cvtpd2dq", "@ {G}, {Dh}", VECTOR},

    {"pmaxsq pminsq pmaxuq pminuq", BINARY, AVX},
    {"paddd paddq paddw paddb psubd psubq psubw psubb", BINARY, VECTOR},
    {"paddusb paddusw paddsb paddsw psubusb psubusw psubsb psubsw pavgb pavgw", BINARY, VECTOR},
    {"pand por pxor pandn", BINARY, SCALAR | YMM},
    {"pandd pandq pord porq pxord pxorq pandnd pandnq", BINARY, ZMM},
    {"pternlogd pternlogq", "@ $150, {S}, {+}{A}", AVX},
    {"pmaxsd pminsd pmaxud pminud pmaxsw pminsw pmaxuw pminuw pmaxub pminub pmaxsb pminsb", BINARY,
     VECTOR},
    {"pcmpeqd pcmpeqw pcmpeqb pcmpgtd pcmpgtw pcmpgtb", BINARY, SCALAR | YMM},
    {"pcmpeqd pcmpeqq pcmpeqw pcmpeqb pcmpgtd pcmpgtq pcmpgtw pcmpgtb", "@ {S}, {G}, %k1", AVX},
    {"pabsd pabsw pabsb", UNARY, VECTOR},
    {"pmullw pmulhw pmulhuw pmulhrsw pmaddwd pmaddubsw", BINARY, VECTOR},
    {"pmuludq pmuldq", BINARY, VECTOR},
    {"pmulld", BINARY, VECTOR},
    {"pmullq", BINARY, AVX},
    {"psadbw", BINARY, VECTOR},
    {"pslld psllq psllw psrld psrlq psrlw psrad psraw", "@ $3, {+}{A}", VECTOR},
    {"psllvd psllvq psrlvd psrlvq psravd", BINARY, AVX},
    {"popcntq popcntd", UNARY, AVX},

    {"shufps shufpd", "@ $1, {S}, {+}{A}", VECTOR},
    {"unpcklps unpckhps unpcklpd unpckhpd", BINARY, VECTOR},
    {"punpckldq punpckhdq punpcklbw punpckhbw punpcklwd punpckhwd punpcklqdq punpckhqdq", BINARY,
     VECTOR},
    {"packuswb packsswb packssdw packusdw", BINARY, VECTOR},
    {"pshufd pshuflw pshufhw", "@ $27, {S}, {D}", VECTOR},
    {"permilps permilpd", "@ $1, {S}, {D}", AVX},
    {"pshufb", BINARY, VECTOR},
    {"palignr", "@ $4, {S}, {+}{A}", VECTOR},
    {"blendps blendpd", "@ $1, {S}, {+}{A}", SCALAR | YMM},
    {"blendvps blendvpd", "@ {G}, {S}, {+}{A}", XMM | YMM},
    {"pmovzxwd pmovsxwd pmovzxbw pmovsxbw pmovzxdq pmovsxdq", "@ {Sh}, {D}", VECTOR},
    {"pmovzxbd pmovsxbd pmovzxwq pmovsxwq", "@ {Sx}, {D}", VECTOR},
    {"pmovdw pmovwb pmovqd", "@ {G}, {Dh}", WIDE},
    {"pmovdb pmovqw", "@ {G}, {Dx}", WIDE},
    {"broadcastss broadcastsd pbroadcastd pbroadcastq", "@ {Sx}, {D}", WIDE},
    {"permq permpd", "@ $27, {S}, {D}", WIDE},
    {"permd permps", BINARY, WIDE},
    {"permw", BINARY, WIDE},
    {"permt2d permt2q permt2ps permt2pd permi2d permi2q permi2ps permi2pd", BINARY, WIDE},
    {"permt2w permi2w", BINARY, WIDE},
    {"permt2b permi2b", BINARY, WIDE},
    {"perm2f128 perm2i128", "@ $33, {S}, {+}{A}", YMM},
    {"insertf128 inserti128", "@ $1, {Sh}, {+}{A}", YMM},
    {"insertf64x4 inserti64x4 insertf32x8 inserti32x8", "@ $1, {Sh}, {+}{A}", ZMM},
    {"extractf128 extracti128", "@ $1, {G}, {Dh}", YMM},
    {"extractf64x4 extracti64x4 extractf32x8 extracti32x8", "@ $1, {G}, {Dh}", ZMM},
};

const int FAMILY_COUNT = G_N_ELEMENTS(FAMILIES);

/* The last is the source. %rax and %rdx are left to multiplication, and %rdi to addresses. */
static const char *const INTEGER_NAMES[][4] = {
    {"bl", "bx", "ebx", "rbx"},      {"sil", "si", "esi", "rsi"},
    {"bpl", "bp", "ebp", "rbp"},     {"r8b", "r8w", "r8d", "r8"},
    {"r9b", "r9w", "r9d", "r9"},     {"r10b", "r10w", "r10d", "r10"},
    {"r11b", "r11w", "r11d", "r11"}, {"r12b", "r12w", "r12d", "r12"},
    {"r13b", "r13w", "r13d", "r13"}, {"r14b", "r14w", "r14d", "r14"},
    {"r15b", "r15w", "r15d", "r15"}, {"cl", "cx", "ecx", "rcx"}};
G_STATIC_ASSERT(G_N_ELEMENTS(INTEGER_NAMES) == RATE_COPIES + 1);

static const char INTEGER_SIZES[] = "bwlq";
static const int FORM_BYTES[FORMS] = {4, 8, 16, 16, 32, 64};

static bool is_integer(Form form, char size)
{
    return form < FORM_SSE || strchr(INTEGER_SIZES, size);
}

static void append_register(GString *out, Form form, char size, int number)
{
    if (is_integer(form, size)) {
        const char *place = strchr(INTEGER_SIZES, size != '}' ? size : form == FORM_32 ? 'l' : 'q');
        g_string_append_printf(out, "%%%s", INTEGER_NAMES[number][place - INTEGER_SIZES]);
        return;
    }
    const int bytes = size == 'x' ? 16 : size == 'h' ? FORM_BYTES[form] / 2 : FORM_BYTES[form];
    g_string_append_printf(out, "%%%cmm%d", bytes == 64 ? 'z' : bytes == 32 ? 'y' : 'x', number);
}

static void append_copy(GString *out, const Family *family, const char *mnemonic, Form form,
                        Test test, int copy)
{
    const bool is_fed_back = test == TEST_CHAIN && !strstr(family->pattern, "{A");
    const bool from_memory = test == TEST_MEMORY_CHAIN || test == TEST_MEMORY_RATE;
    for (const char *next = family->pattern; *next; next++) {
        if (*next == '@') {
            g_string_append_printf(out, "%s%s", form > FORM_SSE ? "v" : "", mnemonic);
            continue;
        }
        if (*next != '{') {
            g_string_append_c(out, *next);
            continue;
        }
        const char role = next[1];
        const bool is_source = role == 'S' || role == 'G';
        if (role == 'M' || (role == 'S' && from_memory))
            g_string_append_printf(out, "%d(%%rdi)", copy * FORM_BYTES[form]);
        else if (role != '+' || form > FORM_SSE)
            append_register(out, form, next[2], is_source && !is_fed_back ? RATE_COPIES : copy);
        if (role == '+' && form > FORM_SSE)
            g_string_append(out, ", ");
        next = strchr(next, '}');
    }
    g_string_append_c(out, '\n');
}

/* A result can be the next copy's source if both are in one kind of register. */
static bool can_feed_back(const char *pattern, Form form)
{
    const char *source = strstr(pattern, "{S") ? strstr(pattern, "{S") : strstr(pattern, "{G");
    const char *result = strstr(pattern, "{D");
    return source && result && is_integer(form, source[2]) == is_integer(form, result[2]);
}

static bool has_test(const char *pattern, Form form, Test test)
{
    switch (test) {
    case TEST_CHAIN:
        return strstr(pattern, "{A") || can_feed_back(pattern, form);
    case TEST_MEMORY_CHAIN:
        return strstr(pattern, "{A") && strstr(pattern, "{S");
    case TEST_RATE:
        return true;
    default:
        return strstr(pattern, "{S");
    }
}

char *family_text(const Family *family, const char *mnemonic, Form form, Test test)
{
    if (!(family->forms >> form & 1) || !has_test(family->pattern, form, test))
        return NULL;
    GString *text = g_string_new(NULL);
    for (int copy = 0; copy < (test < TEST_RATE ? 1 : RATE_COPIES); copy++)
        append_copy(text, family, mnemonic, form, test, copy);
    return g_string_free(text, FALSE);
}

int subject_of(const Family *family)
{
    int place = 0;
    for (const char *next = family->pattern; *next != '@'; next++)
        place += *next == ';';
    return place;
}
