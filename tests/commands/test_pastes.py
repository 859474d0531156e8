"""What other tools print. Each sample must give the very kernel of the plain loop in it."""

import textwrap

import pytest

X86 = ("skylake", "1: imul (%rdi,%rax,8), %rdx\nadd $1, %rax\ncmp %rsi, %rax\njne 1b\n")
ARM = ("neoverse-n1", "1: ldr x2, [x0], #8\nmul x3, x3, x2\nsubs x1, x1, #1\nb.ne 1b\n")

# By the name of the file: the loop, the name of its kernel, and the text.
SAMPLES = {
    "perf-stdio-group": (X86, "prod:1", """\
 Percent         |      Source code & Disassembly of a.out for cycles (9 samples)
---------------------------------------------------------------------------------
                 : 0     0x1130 <prod>:
    0.00    0.00 :    1130:       xorl    %eax, %eax
                 : 12    add: p *= v[i];
   90,10    4,00 :    1132:       imulq   (%rdi,%rax,8), %rdx // p.c:12
    0.00    0.00 :    1137:       addq    $0x1, %rax
    9.90   96.00 :    113b:       cmpq    %rsi, %rax
    0.00    0.00 :    113e:       jne     0x1132 <prod+0x2>
    0.00    0.00 :    1140:       retq
"""),
    "perf-stdio-counts": (ARM, "prod:1", """\
         :      0000000000000ad0 <prod>:
       0 :   ad0:    mov     x3, #0x1                        // #1
      72 :   ad4:    ldr     x2, [x0], #8
       3 :   ad8:    mul     x3, x3, x2
       0 :   adc:    subs    x1, x1, #0x1
      22 :   ae0:    b.ne    ad4 <prod+0x4>  // b.any
       0 :   ae4:    ret
"""),
    "perf-browser": (X86, "prod:1", """\
Samples: 8K of event 'cycles', 4000 Hz, Event count (approx.): 20850000
prod  /opt/a.out [Percent: local period]
Percent│    long prod(long *v, long n) {                   ◆
       │    → call   std::vector<long>::size               ▒
       │    do                                             ▒
 61.00 │ 8:┌─→imul   (%rdi,%rax,8),%rdx                    ▒
       │   │p *= v[i];                                     ▒
       │   │p                                              ▒
  0.18 │   │  add    $0x1,%rax                             ▒
       │   ├──cmp    %rsi,%rax                             ▒
 38.82 │   └──jne    8                                     ▒
       │    ← ret
"""),
    "perf-browser-excerpt": (ARM, "1", """\
  1.05 │1c:   ldr   x2, [x0], #8
       │    for (y = 0; y < n; y++)
 93.21 │      mul   x3, x3, x2
       │      subs  x1, x1, #0x1
       │    ↑ b.ne  1c
"""),
    "perf-stdio2-intel": (X86, "prod:1", """\
prod() /opt/a.out
Percent       0x1130 <prod>:
              xor  eax,eax
   12   e8:   imul rdx,QWORD PTR [rdi+rax*8]
              add  rax,0x1
  130         cmp  rax,rsi
            ↑ jne  e8
            ← ret
"""),
    "perf-stdio2-bytes": (X86, "prod:1", """\
            0000000000001130 <prod>:
              31 c0                   xor    %eax,%eax
            p *= v[i];
 97.85        48 0f af 14 c7          imul   (%rdi,%rax,8),%rdx
              48 83 c0 01             add    $0x1,%rax
              48 39 f0                cmp    %rsi,%rax
  2.15        75 f2                   jne    1132 <prod+0x2>
"""),
    "gdb-examine": (X86, "1", """\
   0x1132 <ns::prod(long*)+2>:\timul   (%rdi,%rax,8),%rdx
=> 0x1137 <ns::prod(long*)+7>:\tadd    $0x1,%rax
   0x113b <ns::prod(long*)+11>:\tcmp    %rsi,%rax
   0x113e <ns::prod(long*)+14>:\tjne    0x1132 <ns::prod(long*)+2>
"""),
    "lldb-process": (ARM, "prod(long*):1", """\
(lldb) di -m
a.out`prod(long*):
    0x100003f50 <+0>:  mov    x3, #0x1                  ; =1
** 4   \t  p *= v[i];
->  0x100003f54 <+4>:  ldr    x2, [x0], #0x8
    0x100003f58 <+8>:  mul    x3, x3, x2
    0x100003f5c <+12>: subs   x1, x1, #0x1
    0x100003f60 <+16>: b.ne   0x100003f54               ; <+4> at p.c:4:5
    0x100003f64 <+20>: ret
"""),
    "lldb-words": (ARM, "1", """\
a.out[0x3f54] <+4>:  0xf8408402   ldr    x2, [x0], #0x8
a.out[0x3f58] <+8>:  0x9b027c63   mul    x3, x3, x2
a.out[0x3f5c] <+12>: 0xf1000421   subs   x1, x1, #0x1
a.out[0x3f60] <+16>: 0x54ffffa1   b.ne   0x3f54
"""),
    "lldb-bytes": (X86, "prod:1", """\
a.out`prod:
    0x1132 <+2>:  48 0f af 14 c7  imul   rdx, qword ptr [rdi + 8*rax]
    0x1137 <+7>:  48 83 c0 01     add    rax, 0x1
    0x113b <+11>: 48 39 f0        cmp    rax, rsi
    0x113e <+14>: 75 f2           jne    0x1132                    ; <+2>
"""),
    "go-with-source": (X86, "main.(*V).Prod:1", """\
TEXT main.(*V).Prod(SB) /src/p.go
func (v *V) Prod() int {
  0x4000\t\t493b6610\t\tCMPQ SP, 0x10(R14)
  0x4004\t\t760f\t\t\tJBE 0x4015
\t\tp *= v[i]
  0x4006\t\t480faf14c7\t\tIMULQ 0(DI)(AX*8), DX
  0x400b\t\t4883c001\t\tADDQ $0x1, AX
  0x400f\t\t4839f0\t\t\tCMPQ AX, SI
  0x4012\t\t75f2\t\t\tJNE 0x4006
  0x4014\t\tc3\t\t\tRET
  0x4015\t\te800100000\t\tCALL runtime.morestack_noctxt.abi0(SB)
  0x401a\t\tebe4\t\t\tJMP main.(*V).Prod(SB)
"""),
    "go-arm64": (ARM, "main.Prod:1", """\
TEXT main.Prod(SB) /src/p.go
  p.go:5\t\t0x7000\t\t\tf8408402\t\tMOVD.P 8(R0), R2
  p.go:5\t\t0x7004\t\t\t9b027c63\t\tMUL R2, R3, R3
  p.go:4\t\t0x7008\t\t\tf1000421\t\tSUBS $1, R1, R1
  p.go:4\t\t0x700c\t\t\t54ffffa1\t\tBNE -3(PC)
  p.go:7\t\t0x7010\t\t\td65f03c0\t\tRET
"""),
    "dumpbin-nobytes": (X86, "prod:1", """\
Dump of file p.obj

first:
  0000000000000000: mov         eax,dword ptr [?count@@3HA]
  0000000000000006: add         eax,0FFh
  000000000000000A: ret
?prod@@YA_JPEA_J_J@Z (__int64 __cdecl prod(__int64 *,__int64)):
  0000000000000000: mov         edx,1
  000000000000000A: imul        rdx,qword ptr [rdi+rax*8]
  000000000000000F: add         rax,1
  0000000000000013: cmp         rax,rsi
  0000000000000016: jne         000000000000000A
  0000000000000018: ret
"""),
    "dumpbin-labels": (X86, "prod:1", """\
prod:
  0000000140001000: xor         eax,eax
$LL4@prod:
  0000000140001002: imul        rdx,qword ptr [rdi+rax*8]
  0000000140001007: add         rax,1
  000000014000100B: cmp         rax,rsi
  000000014000100E: jne         $LL4@prod
  0000000140001010: ret
"""),
    "visual-studio": (X86, "1", """\
        p *= v[i];
00007FF6A1B21012  imul        rdx,qword ptr [rdi+rax*8]
00007FF6A1B21017  add         rax,1
00007FF6A1B2101B  cmp         rax,rsi
00007FF6A1B2101E  jne         prod+2h (07FF6A1B21012h)
"""),
    "windbg": (X86, "prod:1", """\
app!prod:
00007ff6`a1b21012 480faf14c7      imul    rdx,qword ptr [rdi+rax*8]
00007ff6`a1b21017 4883c001        add     rax,1
00007ff6`a1b2101b 4839f0          cmp     rax,rsi
00007ff6`a1b2101e 75f2            jne     app!prod+0x2 (00007ff6`a1b21012)
"""),
    "jmh-two-events": (ARM, "a.B::prod:1", """\
# Warmup Iteration   1: 6.5 ns/op
....[Hottest Region 1]....................
C2, level 4, a.B::prod, version 5 (120 bytes)

                     0x0000ffff8c01a0fc:   bl\t0x0000ffff84a00000   ;   {runtime_call}
  9.00%   8.00%  ↗   0x0000ffff8c01a100:   ldr\tx2, [x0], #8        ;*laload
                 │                                                  ; - a.B::prod@9 (line 4)
 80.00%  70.00%  │   0x0000ffff8c01a104:   mul\tx3, x3, x2
                 │   0x0000ffff8c01a108:   subs\tx1, x1, #0x1
          1.00%  ╰   0x0000ffff8c01a10c:   b.ne\t0x0000ffff8c01a100  // b.any
..........................................
 89.00%  <total for region 1>
"""),
    "print-assembly": (X86, "a.B::prod:1", """\
Compiled method (c2)     210   31       4       a.B::prod (24 bytes)
 main code      [0x00007f0000000120,0x00007f0000000160] = 64
[Verified Entry Point]
  # parm0:    rsi:rsi   = '[J'
  0x00007f000000012c: data16 xchg ax,ax
  0x00007f0000000130: imul   rdx,QWORD PTR [rdi+rax*8]  ;*lmul
  0x00007f0000000135: add    rax,0x1
  0x00007f0000000139: cmp    rax,rsi
  0x00007f000000013c: jne    0x00007f0000000130
  0x00007f000000013e: ret
"""),
    "dotnet-bytes": (X86, "P.Prod:1", """\
; Assembly listing for method P:Other():int
G_M000_IG02:                ;; offset=0000H
       FF1500000000         call     [System.Console:WriteLine(int)]
       C3                   ret
; Assembly listing for method P:Prod(long[]):long
G_M000_IG01:                ;; offset=0000H
       488B7F08             mov      rdi, gword ptr [rdi+08H]
       0F1F4000             align    [4 bytes for IG02]
G_M000_IG02:                ;; offset=0008H
       480FAF14C7           imul     rdx, qword ptr [rdi+8*rax]
       4883C001             add      rax, 1
       483BC6               cmp      rax, rsi
       75F2                 jne      SHORT G_M000_IG02
\t\t\t\t\t\t;; size=14 bbWeight=4 PerfScore 22.00
G_M000_IG03:
       C3                   ret
RWD00  \tdq\t3FF0000000000000h
"""),
    "dotnet-arm64": (ARM, "P.Prod:1", """\
P:Prod(long[]):long (FullOpts):
G_M123_IG01:
            movk    x3, #0xD1FF LSL #16
            align   [0 bytes for IG02]
G_M123_IG02:
            ldr     x2, [x0], #0x08
            mul     x3, x3, x2
            subs    x1, x1, #1
            bne     G_M123_IG02
G_M123_IG03:
            ret     lr
"""),
    "benchmarkdotnet": (X86, "B.P.Prod:1", """\
## .NET 8.0.0, X64 RyuJIT AVX2
```assembly
; B.P.Prod()
       mov       rdi,[rcx+1C0]
M00_L00:
       imul      rdx,[rdi+rax*8]
       add       rax,1
       cmp       rax,rsi
       jne       short M00_L00
       ret
; Total bytes of code 22
```
"""),
    "msvc-with-bytes": (X86, "ns::prod:1", """\
_TEXT\tSEGMENT
v$ = 8
?prod@ns@@YA_JPEA_J_J@Z PROC\t\t\t; ns::prod, COMDAT
; 3    :     for (i = 0; i < n; i++)
  00000\t48 8d 3d 00 00
\t00 00\t\t lea\t rdi, OFFSET FLAT:?table@@3PA_JA
  00007\t66 90\t\t npad\t 2
$LL4@prod:
  00009\t48 0f af 14 c7\t imul\t rdx, QWORD PTR [rdi+rax*8]
  0000e\t48 83 c0
\t01\t\t add\t rax, 1
  00012\t48 3b c6\t cmp\t rax, rsi
  00015\t75 f2\t\t jne\t SHORT $LL4@prod
  00017\tc3\t\t ret\t 0
?prod@ns@@YA_JPEA_J_J@Z ENDP
"""),
    "msvc-arm64": (ARM, "prod:1", """\
|prod|\tPROC
\tcbz         x1,|$LN3@prod|
|$LL4@prod|
\tldr         x2,[x0],#8
\tmul         x3,x3,x2
\tsubs        x1,x1,#1
\tbne         |$LL4@prod|
|$LN3@prod|
\tcseleq      x0,x3,x1
\tret
\tENDP  ; |prod|
"""),
    "masm": (X86, "prod:1", """\
step equ 1
.code
prod proc
    xor eax, eax
@@: imul rdx, [rdi+rax*8]
    add rax, step
    cmp rax, rsi
    jne @b
    ret
prod endp
end
"""),
    "nasm": (X86, "prod:1", """\
[BITS 64]
%define v rdi
%ifdef WIN64
%define v rcx
%endif
SECTION .rodata
ones: times 4 dq 1
section .text
global first, prod:function
first:
.loop:  mov eax, ones
        jz done
done
        ret
prod:
.loop
        imul rdx, qword [v+rax*8]   ; 100% of the time
%rep 1
        add rax, byte STEP
%endrep
        cmp rax, rsi
        jne short .loop
        ret
STEP equ 01h
"""),
    "julia-old": (X86, "", """\
julia> @code_native prod(v)
\t.text
; ┌ @ REPL[1]:1 within `prod'
\txorl\t%eax, %eax
\tnopw\t%cs:(%rax,%rax)
; │┌ @ int.jl:88 within `*'
L16:
\timulq\t(%rdi,%rax,8), %rdx
; │└
\taddq\t$1, %rax
\tcmpq\t%rsi, %rax
\tjne\tL16
\tretq
; └
"""),
    "cargo-show-asm": (ARM, "<p::V as p::Prod>::prod:1", """\
    Finished `release` profile [optimized] target(s) in 0.02s
.section .text.<p::V as p::Prod>::prod,"ax",@progbits
<p::V as p::Prod>::prod:
\t\t// /src/p/src/lib.rs : 4
\t\tfn prod(&self) -> i64 {
\tbl core::hint::black_box::<i64>
.LBB0_1:
\tldr x2, [x0], #8
\t\t// /src/p/src/lib.rs : 6
\t\tret
\tmul x3, x3, x2
\t\t// /rustc/library/core/src/iter/range.rs : 90
\tsubs x1, x1, #1
\tb.ne .LBB0_1
\tret
"""),
    "cargo-asm": (X86, "p::prod:1", """\
p::prod (src/lib.rs:4):
 pub fn prod(v: &[i64]) -> i64 {
 xor     eax, eax
.LBB0_1:
 p *= x;
 imul    rdx, qword, ptr, [rdi, +, 8*rax]
     self.ptr == self.end
     add     rax, 1
 cmp     rax, rsi
 jne     .LBB0_1
 }
 ret
"""),
    "no-heading": (X86, "1", """\
xor    %eax,%eax
test   %rsi,%rsi
jle    <prod+0x1e>
nopw   0x0(%rax,%rax,1)
imul   (%rdi,%rax,8),%rdx
add    $0x1,%rax
cmp    %rsi,%rax
jne    <prod+0x10>
ret
"""),
    "cut-aarch64": (ARM, "prod:1", "0000000000000ad0 <prod>:\nmov x3, #0x1\nldr x2, [x0], #8\n"
                    "mul x3, x3, x2\nsubs x1, x1, #0x1\nb.ne ad4 <prod+0x4>  // b.any\nret\n"),
    "semicolons": (X86, "", "xor eax, eax ; 0% done\nL: imul rdx, [rdi+rax*8]\n; shl rdx, 1\n"
                   "add rax, 1 ; inc rdx\ncmp rax, rsi\njne L\n"),
    "semicolons-aarch64": (ARM, "", "; the product\nmov x3, #1\nL: ldr x2, [x0], #8 ; the next\n"
                           "mul x3, x3, x2\n; add x3, x3, x2\nsubs x1, x1, #1\nb.ne L\n"),
    "rust-generic-label": (X86, "<V as P>::prod::<u8>:1", f"<V as P>::prod::<u8>:\n{X86[1]}ret\n"),
    "rust-array-label": (X86, "p::prod<[u8; 4]>:1", "p::prod<[u8; 4]>:\n.L1:\n"
                         "imul rdx, [rdi+rax*8]\nadd rax, 1\ncmp rax, rsi\njne .L1\nret\n"),
    "iaca-msvc": (X86, "1", f"push %rbx\nmovb $111, %gs:111\n{X86[1]}movb $-34, %gs:222\nret\n"),
    "osaca-comments": (ARM, "1", "mov x1, #111 // OSACA START\n.byte 213,3 // OSACA START\n"
                       f".byte 32,31 // OSACA START\n{ARM[1]}mov x1, #222 // OSACA END\n"
                       ".byte 213,3,32,31 // OSACA END\nret\n"),
}


@pytest.fixture
def read(run, tmp_path):
    """Gives the result of `kernels -i` for some text."""
    def read_text(text, cpu="skylake", *arguments, status=0):
        (tmp_path / "k.txt").write_bytes(text.encode())
        return run("kernels", "-i", "--cpu", cpu, *arguments, "k.txt", status=status)
    return read_text


def kernels_of(result):
    """Each kernel's name, instructions and micro-ops, and its mnemonics without AT&T's q."""
    found = []
    for line in result.stdout.splitlines()[1:]:
        if line.startswith("    "):
            found[-1][2].append(line.split()[0].removesuffix("q"))
        else:
            name, rest = line.split("  ", 1)
            found.append((name, rest.split()[:2], []))
    return found


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_paste_gives_its_loop(read, sample):
    (cpu, loop), name, text = SAMPLES[sample]
    [(_, counts, mnemonics)] = kernels_of(read(loop, cpu))
    saved = "\ufeff" + "".join(f"\x1b[1m{line}\x1b[0m \r\n" for line in text.splitlines())
    for form in (text, saved, textwrap.indent(text.expandtabs(), "    ").replace("\n", "\n\n")):
        result = read(form, cpu)
        assert kernels_of(result) == [(f"k:{name}".rstrip(":"), counts, mnemonics)]
        assert "missed" not in result.stderr and "guessed" not in result.stderr


@pytest.mark.parametrize("sample, word", [
    ("go-arm64", "Prod"), ("go-arm64", "p.go:5"), ("go-with-source", "Prod"),
    ("jmh-two-events", "B::prod"), ("dotnet-bytes", "Prod"), ("dotnet-arm64", "G_M123_IG02"),
    ("lldb-process", "0x100003f58"), ("cargo-show-asm", "V::prod"), ("msvc-with-bytes", "prod"),
    ("cargo-show-asm", "src/lib.rs:6")])
def test_a_paste_can_be_selected_from(read, sample, word):
    (cpu, _), name, text = SAMPLES[sample]
    assert [row[0] for row in kernels_of(read(text, cpu, "--select", word))] == [f"k:{name}"]


@pytest.mark.parametrize("text, words", [
    ('TEXT ·Add(SB), NOSPLIT, $0\n\tMOVQ x+0(FP), AX\n', ["Plan 9", "go tool objdump"]),
    ("[MachCode]\n  0x00007f00a0: 4889 5c24 | 0848 89d8\n", ["HotSpot", "hsdis"]),
    (".text:00401000 loc_401000:\n.text:00401000   inc eax\n", ["IDA", "objdump -d"]),
    (".version 8.0\n.target sm_80\nadd.s32 %r1, %r1, 1;\n", ["PTX", "CPU"]),
    ("  Code:\n   0: aload_0\n   1: iload_1\n", ["Java's bytecode", "perfasm"]),
    ("Dump of assembler code for function f:\n3\tx++;\n 0x13 <+3>: inc %r8\n4\ty--;\n"
     " 0x10 <+0>: dec %r9\n", ["k.txt:5", "/m", "disassemble /s"]),
    ("@@ -1,2 +1,2 @@\n-inc %r8\n+dec %r8\n", ["a diff", "each version"]),
    ("bits 64\n%macro twice 1\n%1\n%endmacro\n", ["k.txt:2", "%macro", "nasm -felf64"]),
    ("bits 64\nfrob rax\n", ["k.txt:2", "NASM", "nasm -felf64"])])
def test_what_is_unsupported_is_named_with_a_way_out(read, text, words):
    message = read(text, status=2).stderr
    assert all(word in message for word in words), message


@pytest.mark.parametrize("sample", ["perf-browser", "dotnet-bytes", "nasm", "jmh-two-events"])
def test_markers_may_be_added_to_a_paste(read, sample):
    (cpu, _), _, text = SAMPLES[sample]
    marked = "".join(f"; LLVM-MCA-BEGIN hot\n{line}\n; LLVM-MCA-END\n" if "mul" in line
                     else f"{line}\n" for line in text.splitlines())
    [(name, counts, _)] = kernels_of(read(marked, cpu))
    assert (name, counts[0]) == ("k:hot", "1")


def test_a_signature_in_a_comment_changes_nothing(read):
    text = "/*\n 1.00 │ 8:┌─→inc %rax\nTEXT f(SB)\n*/\ndec %r8\n"
    assert kernels_of(read(text)) == [("k", ["1", "1"], ["dec"])]


@pytest.mark.parametrize("place", ["imul", "add "])
def test_a_line_that_cannot_be_read_in_a_loop_is_an_error(read, place):
    text = SAMPLES["perf-stdio2-intel"][2].replace(place, "frob")
    assert "invalid instruction mnemonic 'frob'" in read(text, status=2).stderr


def test_the_middle_of_a_function_without_addresses_is_one_body(read):
    body = "imul (%rdi,%rax,8),%rdx\nadd $0x1,%rax\njne <f+0x5>\n"
    assert kernels_of(read(body))[0][2] == ["imul", "add", "jne"]
    assert "one body" in read(body.replace("0x5", "0x45") + "inc %r8\n").stderr


def test_a_semicolon_still_separates_statements_for_gnu_as(read):
    for text in ["inc %r8; dec %r9\n", ".intel_syntax noprefix\ninc r8; dec r9\n"]:
        assert kernels_of(read(text))[0][2] == ["inc", "dec"]
    assert "frob" in read("inc %r8 ; frob %r9\n", status=2).stderr


@pytest.mark.parametrize("end", ["le lr, 1b", "letp lr, 1b"])
def test_the_end_of_a_low_overhead_loop_is_left_out(read, end):
    result = read(f"dls lr, r1\n1: eors r1, r2\n{end}\nbx lr\n", "cortex-m55", "--triple",
                  "thumbv8.1m.main-none-eabihf")
    assert kernels_of(result) == [("k", ["1", "1"], ["eors"])] and "left out" in result.stderr


@pytest.mark.parametrize("text, warning", [
    ("neg %r8\nL: inc %r8\njne L\nret\n", "let a sweep find the loops"),
    ("#if 1\ninc %r8\n#else\ndec %r8\n#endif\n", "a sweep preprocesses it")])
def test_mca_keeps_the_reading_of_llvm_mca_and_warns(run, text, warning):
    result = run("mca", "-mcpu=skylake", "-iterations=1", input=text)
    count = sum(not line.startswith("#") for line in text.splitlines())
    assert f"Instructions:      {count}\n" in result.stdout and warning in result.stderr
