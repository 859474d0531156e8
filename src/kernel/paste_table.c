/* To read another tool, add its signature and the rewrites that take its columns away. A signature
 * should also fit a few lines from the middle of the tool's output. */
#include "kernel/pastes.h"

#define HEX "[[:xdigit:]]"
#define DROP(pattern)                                                                              \
    {                                                                                              \
        NULL, pattern, ""                                                                          \
    }
#define HEADING(pattern)                                                                           \
    {                                                                                              \
        NULL, pattern, "<\\1>:"                                                                    \
    }

/* Patterns see the bytes of UTF-8. These are its arrows, and its boxes and shades. */
#define DRAWING "(?:\\xe2[\\x86\\x87\\x94-\\x97].)"

static const Rewrite PERF_STDIO[] = {
    HEADING("^\\s*:\\s*(?:\\d+\\s+)?(?:0x)?" HEX "+\\s+<(.+)>:$"),
    DROP("^\\s*(\\S+:\\d+\\s+)?(\\d[\\d.,]*\\s+)+:\\s*(?=" HEX "+:\\s)"),
    {0},
};

static const Rewrite PERF_BROWSER[] = {
    HEADING("^\\s*([^\\s\\d\\x80-\\xff][^;=]*?)(?:\\(\\)\\s+\\S*[/\\[]\\S*|\\s+[/"
            "\\[]\\S+\\s+\\[Percent: .*)$"),
    DROP("^\\s*(Percent|Samples(?!:)|Period)?(\\s*\\d[\\d.,]*%?(?=[\\s\\xe2|]|$))*\\s*\\|?"),
    {NULL,
     "\\xe2\\x86\\x92\\s*(callq?|bl|j[a-z]+|b)\\s+(?![*%]|\\w+ PTR|" HEX "+\\b|r\\w\\w?\\b).*",
     " \\1 elsewhere"},
    {NULL, DRAWING "+", " "},
    HEADING("^\\s*(?:\\d+\\s+)?(?:0x)?" HEX "+\\s+<(.+)>:\\s*$"),
    DROP("\\s+(#|//|;)\\s.*"),
    {0},
};

static const Rewrite PERF_BYTES[] = {
    DROP("^\\s*(Percent|(\\d+[.,]\\d\\d\\s*)*)" DRAWING "?\\s*"),
    HEADING("^(?:0x)?" HEX "+\\s+<(.+)>:$"),
    DROP("^(?!([0-9a-f]{2}|[0-9a-f]{8})(\\s|$)).*"),
    {0},
};

static const Rewrite HOTSPOT[] = {
    HEADING("^\\s*(?:\\w+, (?:level \\d, )?|Compiled method .*\\s|\\[0x.*\\] in )"
            "([\\w.$/]+::[\\w$<>]+).*"),
    DROP("^[\\s\\d.,%|/\\\\<>v^\\x80-\\xff-]*(?=0x" HEX "+:)"),
    DROP("\\s*;.*"),
    {0},
};

static const Rewrite LLDB[] = {
    HEADING("^\\s*[^\\s`]+`(.+):$"),
    DROP("^\\s*->"),
    {NULL, "^[^\\[:]*\\[(0x" HEX "+)\\]", "\\1"},
    {NULL, "^\\s*(0x" HEX "+)(?:\\s*<\\+\\d+>)?:\\s*(?:0x(?=" HEX "{4,8}\\s))?", "\\1:\t"},
    {0},
};

/* Its mnemonics are those of Plan 9, so only the bytes are read. The jump back to a function's
 * start, after its stack has grown, makes no loop. */
static const Rewrite GO[] = {
    HEADING("(?i)^\\s*TEXT\\s+(.+?)\\(SB\\).*"),
    DROP("(?i).*\\sJMP\\s+\\S+\\(SB\\).*"),
    {NULL, "^\\s*(?:\\S+:-?\\d+\\s+)?(0x" HEX "+)\\s+(" HEX "+)\\s.*", "\\1:\t=\\2\tcode"},
    {"AArch64", "\t=", "\t"},
    {"ARM", "\t=", "\t"},
    {"RISCV", "\t=(?=" HEX "{8}\t)", "\t"},
    {0},
};

static const Rewrite DUMPBIN[] = {
    {NULL, "^\\s*(\\$\\S+):$", "label \\1:"},
    HEADING("^\\s*(?!" HEX "+:)([\\w?@$.<>]+)(?:\\s+\\(.*\\))?:$"),
    {0},
};

static const Rewrite WINDOWS_DEBUGGER[] = {
    HEADING("^\\s*\\w+!([^\\s+]+)(?: \\[.*\\])?:$"),
    {NULL, "(" HEX "{8})`(" HEX "{8})", "\\1\\2"},
    {NULL, "^\\s*(?:\\d+\\s+)?(" HEX "{16})\\s+", "\\1:\t"},
    {"X86", ":\t((?:[0-9a-f]{2}){2,})\\s+(?=[a-z])", ":\t=\\1\t"},
    {NULL, "(?<=\\s)[^\\s,]+ \\((" HEX "+)h?\\)$", "\\1"},
    {0},
};

static const Rewrite MASM[] = {
    HEADING("(?i)^\\s*\\|?([^;\\s].*?)\\|?\\s+PROC(?:\\s.*)?$"),
    DROP("\\s*;.*"),
    DROP("^\\s*(D[BD]\\s+\\w+$|D[BD]\\s+imagerel.*)|^\\s*(" HEX "{5}\\s+)?((" HEX "{2}|" HEX
         "{8})(\\s+|$))*"), /* of /FAc */
    DROP("(?i)^(npad|align|include(lib)?|public|exte?rn|title|end|option|assume|area|import|"
         "export|ttl|\\.\\w+)(\\s.*)?$"),
    DROP("(?i)^(.*\\s)?(endp|ends|segment|comdat|d[bwdq]|dc[bwdq]u?|real[48])(\\s.*)?$"),
    {NULL, "^\\|([^|]+)\\|$", "\\1:"},
    {NULL, "(?i)^(\\S+)\\s+equ\\s", "\\1 = "},
    {NULL, "(?i)\\s@b$", " @@"},
    {NULL, "::$", ":"},
    DROP("\\|"),
    {"X86", "(PTR |FLAT:)[a-z][^\\[,]*[ *][^\\[,]*", "\\1demangled"}, /* by Compiler Explorer */
    {"X86", "(?i)^(lea\\s+\\w+,\\s*)OFFSET FLAT:(.*)", "\\1[rip+\\2]"},
    {0},
};

/* How Microsoft's tools spell instructions. */
static const Rewrite MICROSOFT[] = {
    {NULL, "[?@$]", "_"},
    {NULL, "(?i)\\b(\\d" HEX "*)h\\b", "0x\\1"},
    DROP("(?i)(?<=\\s)(short|near ptr)\\s+|\\b(rex_|rex\\.|tail\\.)(?=jmp|push)"),
    {"X86", "(?i)\\b(mm|g|b)word ptr", "qword ptr"},
    {"AArch64", "(?i)(?<=[^,\\s])\\s+(LSL|[SU]XT[BHWX])\\b", ", \\1"},
    {"AArch64", "\\b(f?csel|csetm?|csinc|csinv|csneg|cinc|cneg|f?ccmp|ccmn)([a-z]{2})(\\s.*)",
     "\\1\\3,\\2"},
    {"AArch64", "PageOffset\\((.*?)\\)", ":lo12:\\1"},
    {"AArch64", "\\bxip0\\b", "x16"},
    {"AArch64", "\\bxip1\\b", "x17"},
    {0},
};

static const Rewrite DOTNET[] = {
    {NULL, "(?i)^\\s*(?:; Assembly listing for method )?([^\\s:(;]+):([^\\s(]+)\\(.*",
     "<\\1.\\2>:"},
    HEADING("^\\s*(?:; )?([\\w`+<>]+\\.[^\\s(]+)\\(.*\\)$"),
    DROP("\\s*;.*|^\\s*(#|```).*"),
    DROP("^\\s*(IN\\w{4}:\\s+\\w{6}\\s+)?(([0-9A-F]{2})+\\s+(?=[a-z]))*"),
    DROP("(?i)^(align\\s|RWD\\d+\\s|d[bwdq]\\s).*"),
    {"X86", "\\[reloc @(\\w+)\\]", "[rip+\\1]"},
    {"AArch64", "\\[@(\\w+)\\]", "\\1"},
    {NULL, "\\(reloc[^)]*\\)", "relocated"},
    {"X86", "\\b(call|jmp)\\s+\\[[^\\]]*[:(_].*", "\\1 qword ptr [rip+elsewhere]"},
    {NULL, "\\b(call|jmp|bl?)\\s+[\\w.`+]+[:(\\[].*", "\\1 elsewhere"},
    /* Older versions show a broadcast's source at full width, and leave out a source that is also
     * the destination. */
    {"X86", "^(vp?broadcast\\w+\\s+\\w+,\\s*)[yz]mm", "\\1xmm"},
    {"X86",
     "^(v(?:add|sub|mul|div|min|max|xor|and|or|cvtsi2|sqrt(?=s))[sp][sd]\\s+)(\\w+),([^,]*)$",
     "\\1\\2, \\2,\\3"},
    {0},
};

static const Rewrite BARE_HEXADECIMALS[] = {
    {"X86", "(?<=[,+\\[ -])(\\d[0-9A-F]*)\\b(?!\\*)", "0x\\1"},
    {0},
};

static const Rewrite JULIA[] = {
    DROP("^\\s*(julia>|Filename:|Source line:).*|(^|\\s);(?!.*(LLVM-MCA|OSACA)).*"),
    {0},
};

static const Rewrite CARGO[] = {
    DROP("^\\s*(\\.(?![Ll]\\S*:)[A-Za-z]|\\$ |//|(Finished|Compiling) ).*"),
    HEADING("^\\s*(?!L)(\\w+|[\\w<][^=;]*::[^=;]*?)(?: \\(\\S+:\\d+\\))?:$"),
    {NULL, "(?<=word|byte|ptr|rip|[+*-]), |, (?=[+*-],)", " "}, /* the first cargo-asm's commas */
    DROP("\\s+\\(\\S+\\.rs:\\d+\\)$"),
    {"X86", "\\[rip \\+ .*::.*\\]", "[rip + demangled]"},
    {NULL, "^(\\s*(?:callq?|jmpq?|bl?)\\s+)\\*?[<\\w][^\\[]*::.*", "\\1demangled"},
    {0},
};

static const Rewrite NASM[] = {
    DROP("(?i)^\\s*\\[?(bits|use(16|32|64)|default|cpu|extern|alignb?|org)\\b(?!:).*"),
    {NULL, "(?i)^\\s*\\[?(section|segment)\\s+\\.?(text|code)\\b.*", ".text"},
    {NULL, "(?i)^\\s*\\[?(section|segment)\\s.*", ".data"},
    {NULL, "(?i)^\\s*\\[?global\\s+([\\w.$, ]+).*", ".globl \\1"},
    DROP("(?i)^\\s*(?!\\.)([\\w$]+:?\\s+)?(times\\s.*\\s)?(d[wdqtoyz]|res[bwdqtoyz])\\s.*"),
    DROP("(?i)^\\s*[\\w.$]+:?\\s+((times\\s.*\\s)?db|equ)\\s.*"),
    {NULL, "(?i)^\\s*db\\s", ".byte "},
    {NULL, "(?i)^\\s*times\\s+(\\S+)\\s+(.*)", ".rept \\1; \\2; .endr"},
    DROP("(?i)\\b(short|near|strict|rel|abs|nosplit)\\s+|\\s+wrt\\s+\\.\\.\\w+"),
    {NULL, "(?i)\\b(byte|[dqtoyz]?word)\\s*(?=\\[)", "\\1 ptr "},
    {NULL, "(?i)\\boword ptr", "xmmword ptr"},
    {NULL, "(?i)\\b([yz])word ptr", "\\1mmword ptr"},
    {NULL, "(?i)\\btword ptr", "tbyte ptr"},
    DROP("(?i)\\b(byte|[dq]?word)\\s+(?!ptr)"),
    {NULL, "(?i)\\[([fg]s):", "\\1:["},
    {NULL, "(?i)\\bst([0-7])\\b", "st(\\1)"},
    {NULL, "(?i)\\b(\\d" HEX "*)h\\b", "0x\\1"},
    {0},
};

static const char GIVE_OBJECT[] = "give the program itself, or what `objdump -d` prints of it";
static const char GIVE_GO[] = "give the program itself, or what `go tool objdump` prints of it";
static const char FOR_GPU[] = "LLVM has no model of such a GPU, so give code for a CPU";

#define REFUSE(name, signature, way_out)                                                           \
    {                                                                                              \
        name, signature, PASTE_UNSUPPORTED, {0}, false, way_out                                    \
    }

const Paste PASTES[] = {
    REFUSE("HotSpot's code without a disassembler", "(?m)^\\s*\\[MachCode\\]",
           "install hsdis in the JDK, and print it again"),
    {.name = "HotSpot or JMH",
     .signature = "(?mi)\\[Hottest Region|\\[Verified Entry Point\\]|^Compiled method \\(|"
                  "^ *\\d+[.,]\\d+%[^;\\n]*0x" HEX "+:|0x" HEX "{8,}:[^;\\n]*;\\*[a-z]",
     .layout = PASTE_ADDRESSED,
     .rewrites = {HOTSPOT}},
    {.name = "perf annotate --stdio",
     .signature = "(?m)^[ \\t]*(\\d[\\d.,]*[ \\t]+)+:[ \\t]+" HEX "+:\\s",
     .layout = PASTE_ADDRESSED,
     .rewrites = {PERF_STDIO}},
    {.name = "perf annotate --asm-raw",
     .signature = "(?m)^[ \\t]*\\d+[.,]\\d\\d[ \\t]+" DRAWING "?[ \\t]*"
                  "(([0-9a-f]{2} ){2,}|[0-9a-f]{8}[ \\t])[ \\t]*[a-z]",
     .layout = PASTE_ADDRESSED,
     .rewrites = {PERF_BYTES}},
    {.name = "perf annotate",
     .signature =
         "(?m)^[ \\t]*Percent[ \\t]*(\\xe2|$|0x)|^[^;#/\\n]*(\\xe2\\x86[\\x91\\x93][ \\t]*|"
         "\\xe2\\x94\\x80)(?i:j|b|[ct]b)|^[ \\t]*\\d+[.,]\\d\\d[ \\t]*\\xe2\\x94\\x82",
     .layout = PASTE_LABELLED,
     .rewrites = {PERF_BROWSER},
     .has_source = true},
    {.name = "objdump or gdb",
     .signature = "(?m)^(Disassembly of section |Dump of assembler code )",
     .layout = PASTE_ADDRESSED},
    {.name = "lldb",
     .signature = "(?m)^[ \\t]*(\\(lldb\\) |[\\w.+-]+`(?!" HEX "{8}\\b).*:[ \\t]*$|->[ \\t]+0x|"
                  "\\S+\\[0x" HEX "+\\][ :]|0x" HEX "+ <\\+\\d+>: )",
     .layout = PASTE_ADDRESSED,
     .rewrites = {LLDB}},
    {.name = "go tool objdump",
     .signature = "(?m)^[ \\t]*((\\S+:\\d+[ \\t]+)?0x" HEX "+[ \\t]+([0-9a-f]{2})+[ \\t]+[A-Z]{2}|"
                  "(?i:TEXT \\S+\\(SB\\) \\S+\\.(go|s)\\b))",
     .layout = PASTE_ADDRESSED,
     .rewrites = {GO}},
    {.name = "dumpbin",
     .signature = "(?m)^[ \\t]*(Dump of file |0[0-9A-F]{7}([0-9A-F]{8})?: +\\w)",
     .layout = PASTE_ADDRESSED,
     .rewrites = {DUMPBIN, MICROSOFT}},
    {.name = "Visual Studio or WinDbg",
     .signature = "(?m)^[ \\t]*(\\d+ )?0000" HEX "{4}`?" HEX "{8}[ \\t]+\\w",
     .layout = PASTE_ADDRESSED,
     .rewrites = {WINDOWS_DEBUGGER, MICROSOFT}},
    {.name = "BenchmarkDotNet",
     .signature = "(?mi)^[ \\t]*M\\d\\d_L\\d+:",
     .layout = PASTE_LABELLED,
     .rewrites = {DOTNET, BARE_HEXADECIMALS, MICROSOFT}},
    {.name = ".NET",
     .signature = "(?mi)^[ \\t]*(; Assembly listing for method |G_M\\d+_IG\\d+:|L0000: )",
     .layout = PASTE_LABELLED,
     .rewrites = {DOTNET, MICROSOFT}},
    {.name = "MSVC or MASM",
     .signature = "(?m)^[ \\t]*(; Listing generated by Microsoft|\\|?\\$(?i:L[NL])\\d+@|"
                  "[\\w?|][^;#/\"\\n]*[ \\t](PROC\\b|(?i:endp)[ \\t]*(;|$)))",
     .layout = PASTE_LABELLED,
     .rewrites = {MASM, MICROSOFT}},
    {.name = "Julia",
     .signature = "(?m)^[ \\t]*(; ?\\xe2\\x94|;[ \\t]+@ |julia> |; (Function|Location)\\b|"
                  "Source line: )",
     .layout = PASTE_ASSEMBLY,
     .rewrites = {JULIA}},
    {.name = "cargo asm",
     .signature =
         "(?m)^[ \\t]*(// \\S+\\.rs ?: ?\\d+[ \\t]*$|\\.(section|globl|type)[ \\t]+[^\"\\n#]*::|"
         "(\\$ )?cargo asm |(pub )?fn \\w+[(<])|\\(\\S+\\.rs:\\d+\\):?$|word, ptr, ",
     .layout = PASTE_LABELLED,
     .rewrites = {CARGO},
     .has_source = true},
    REFUSE("an assembler's listing", "(?m)^\\f?GAS LISTING |^ +\\d+ " HEX "{4,8} [0-9A-F]{2,}\\s",
           "give its source, or the object file"),
    {.name = "NASM",
     .signature = "(?mi)^[ \\t]*(\\[?(bits[ \\t]+\\d|default[ \\t]+rel|(section|segment)[ \\t]+\\.|"
                  "global[ \\t]+\\w)|%(x?define|macro|include|assign|rep|if)|\\w+:?[ \\t]+equ[ "
                  "\\t]|align[ \\t]+\\d)|^[^;#/\\n]*\\[rel |"
                  "^[^;#/\\n]*\\b(byte|[dqoyz]?word)[ \\t]*\\[",
     .layout = PASTE_NASM,
     .rewrites = {NASM}},
    REFUSE("Go's assembly, in the syntax of Plan 9", "(?m)\\bTEXT\\s.*\\(SB\\)| STEXT ", GIVE_GO),
    REFUSE("a listing of pprof", "(?m)^ROUTINE =====", GIVE_GO),
    REFUSE("a listing of IDA", "(?m)^[ \\t]*[._]+text:" HEX "{8}", GIVE_OBJECT),
    REFUSE("a listing of Ghidra", "\\bXREF\\[\\d+\\]:|\\bLAB_" HEX "{8}", GIVE_OBJECT),
    REFUSE("NVIDIA's PTX", "(?m)^[ \\t]*\\.target[ \\t]+sm_", FOR_GPU),
    REFUSE("NVIDIA's SASS", "(?m)^[ \\t]*/\\*" HEX "{4}\\*/[ \\t]+[A-Z@]", FOR_GPU),
    REFUSE("WebAssembly", "(?m)^[ \\t]*(\\((module|func)\\b|local\\.get )",
           "compile it for a CPU, and give that code"),
    REFUSE("Java's bytecode", "(?m)^[ \\t]*\\d+: [ail](load|const)_\\d",
           "give what JMH's -prof perfasm or -XX:+PrintAssembly prints"),
    REFUSE(".NET's IL", "(?m)^[ \\t]*IL_" HEX "{4}:", "give what DOTNET_JitDisasm prints"),
    REFUSE("a dump of gcc's GIMPLE", "(?m)^[ \\t]*<bb \\d+>",
           "give the source, or gcc's -S output"),
    REFUSE("a report of llvm-mca",
           "(?m)^Iterations: +\\d+\\nInstructions: ", "give the assembly that it was made from"),
    REFUSE("a summary of perf", "(?m)^#? *(Overhead|Children) +\\w|Performance counter stats for",
           "give what `perf annotate --stdio` prints"),
    REFUSE("a diff", "(?m)^@@ -\\d+(,\\d+)? \\+\\d", "give each version as a file of its own"),
    {0},
};
