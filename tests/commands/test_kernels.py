"""The kernels command: every form of a program, compiling, names and limits."""

import resource
import shutil
import signal
import subprocess

import pytest

PROGRAM = """
void abort(void);
int other(int);
double dot(const double *a, const double *b, long n)
{
    double sum = 0;
    for (long i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}
int pick(const int *v, int n, int *out)
{
    int count = 0;
    for (int i = 0; i < n; i++)
        if (v[i] > 3)
            out[count++] = other(v[i]);
        else if (v[i] < -9)
            abort();
    return count;
}
int cold(int x)
{
    if (__builtin_expect(x < 0, 0))
        x = other(x);
    return x * other(x);
}
int tail(int x) { return x ? other(x) : 2; }
"""

X86_GCC = "x86_64-linux-gnu-gcc"


@pytest.fixture
def tool(tmp_path):
    """Runs a compiler or a disassembler beside p.c, and gives what it prints."""
    (tmp_path / "p.c").write_text(PROGRAM)

    def run_tool(command):
        if not shutil.which(command.split()[0]):
            pytest.skip(f"needs {command.split()[0]}")
        return subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True).stdout
    return run_tool


def table(run, *arguments, cpu="skylake"):
    """Each kernel's name, with its instructions and micro-ops."""
    lines = run("kernels", "--cpu", cpu, *arguments).stdout.splitlines()[1:]
    return {row[0]: (int(row[1]), int(row[2])) for row in map(str.split, lines)}


def loops_in(run, tmp_path, content, cpu="skylake"):
    (tmp_path / "p.code").write_bytes(content)
    return table(run, "p.code", cpu=cpu)


@pytest.mark.parametrize("compiler", [f"{X86_GCC} -O2", "clang-22 --target=x86_64-linux-gnu -O2"])
def test_every_form_of_an_x86_program_has_the_same_loops(run, tool, tmp_path, compiler):
    expected = loops_in(run, tmp_path, tool(f"{compiler} -S p.c -o -"))
    assert {name.split(":")[1] for name in expected} == {"dot", "pick"}
    tool(f"{compiler} -c p.c")
    for command in [f"{compiler} -g -S p.c -o -", f"{compiler} -masm=intel -S p.c -o -", "cat p.o",
                    "x86_64-linux-gnu-objdump -dr p.o", "llvm-objdump-22 -d p.o",
                    "x86_64-linux-gnu-objdump -d --no-show-raw-insn -Mintel p.o",
                    "x86_64-linux-gnu-objdump -d --visualize-jumps=color p.o",
                    "x86_64-linux-gnu-objdump -drwF --no-show-raw-insn p.o",
                    "x86_64-linux-gnu-objdump -d --prefix-addresses p.o",
                    "llvm-objdump-22 -d --symbolize-operands p.o",
                    "llvm-objdump-22 -d --symbolize-operands --no-show-raw-insn p.o",
                    "llvm-objdump-22 -d --no-show-raw-insn p.o"]:
        assert loops_in(run, tmp_path, tool(command)) == expected, command


@pytest.mark.parametrize("triple, cpu", [
    ("aarch64-linux-gnu", "neoverse-n1"), ("thumbv7em-none-eabihf", "cortex-m7"),
    ("powerpc64le-linux-gnu", "pwr9"), ("s390x-linux-gnu", "z15")])
def test_other_targets_agree_too(run, tool, tmp_path, triple, cpu):
    compiler = f"clang-22 --target={triple} -m{'arch' if cpu == 'z15' else 'cpu'}={cpu} -O2"
    expected = loops_in(run, tmp_path, tool(f"{compiler} -g -S p.c -o -"), cpu)
    assert {name.split(":")[1] for name in expected} == {"dot", "pick"}
    tool(f"{compiler} -c p.c")
    assert table(run, "p.c", cpu=cpu).keys() == expected.keys()
    listing = f"llvm-objdump-22 -d --mcpu={cpu}"
    for command in ["cat p.o", f"{listing} p.o", f"{listing} --no-show-raw-insn p.o"]:
        assert loops_in(run, tmp_path, tool(command), cpu) == expected, command


@pytest.mark.parametrize("flags", ["--target=x86_64-pc-windows-msvc -g",
                                   "--target=x86_64-linux-gnu -fPIC"])
def test_platform_habits_leave_the_loops_of_the_object(run, tool, tmp_path, flags):
    (tmp_path / "p.c").write_text("""
        __thread int total; int other(int);
        __attribute__((noinline)) static void third(double *v, int n) { while (n--) v[n] /= 3; }
        void add(double *v, int n) { third(v, n); while (n--) total += other(n); }""")
    assembly = loops_in(run, tmp_path, tool(f"clang-22 {flags} -O1 -S p.c -o -"))
    assert "refuses" not in run("kernels", "--cpu", "skylake", "p.code").stderr
    assert list(assembly) == ["p:add:1", "p:third:1"]
    assert assembly == loops_in(run, tmp_path, tool(f"clang-22 {flags} -O1 -c p.c -o -"))


@pytest.mark.parametrize("body, expected", [
    ("top: inc %rax\n.Lmid: dec %rcx\njne top", {"p:f:1": (3, 3)}),
    ("mov $111, %ebx\n.byte 100,103,144\ninc %rax\nmov $222, %ebx\n.byte 100,103,144",
     {"p:1": (1, 1)})], ids=["labels", "iaca"])
def test_listings_of_hand_written_code(run, tool, tmp_path, body, expected):
    (tmp_path / "p.s").write_text(f".globl f\nf: xor %eax, %eax\n{body}\nret\n")
    tool(f"{X86_GCC} -Wa,--keep-locals -c p.s")
    for flags in ["-d", "-d --no-show-raw-insn"]:
        assert loops_in(run, tmp_path, tool(f"x86_64-linux-gnu-objdump {flags} p.o")) == expected


def test_risc_v_calls_in_a_listing_without_bytes(run, tmp_path):
    listing = "0 <f>:\n0: auipc ra, 0x0\n4: jalr ra <f+0x4>\n8: jalr a1\na: bnez s1, 0x0 <f>\n"
    assert loops_in(run, tmp_path, listing.encode(), "sifive-u74") == {"p:f:1": (4, 4)}


def test_a_listing_of_other_code_is_refused(run, tool, tmp_path):
    tool("clang-22 --target=i386-linux-gnu -O2 -c p.c")
    (tmp_path / "p.txt").write_bytes(tool("llvm-objdump-22 -d p.o"))
    assert "give the triple i386" in run("kernels", "--cpu", "skylake", "p.txt", status=2).stderr
    assert table(run, "p.txt", "--triple", "i386") == table(run, "p.o")


@pytest.mark.parametrize("word, symbol", [
    ("hid", "_ZN12_GLOBAL__N_13hidEPii"), ("sum", "_ZN2ns1VIiE3sumEv"),
    ("V::sum", "_ZN2ns1VIiE3sumEv"), ("crc", "crc.constprop.0.isra.0"), ("f", "_Z1fv")])
def test_functions_are_selected_by_their_names_in_the_source(run, tmp_path, word, symbol):
    (tmp_path / "p.s").write_text(f".globl {symbol}, {symbol}.cold\n{symbol}:\n1: dec %rcx\n"
                                  f"jne 1b\nret\n{symbol}.cold: ud2\n")
    assert len(table(run, "p.s")) == 1
    assert table(run, "p.s", "--select", word) == table(run, "p.s")


@pytest.mark.parametrize("text, instruction", [
    ("movsxw %ax, %ebx", "movswl %ax, %ebx"),
    ("movzxb (%rax), %r8", "movzbq (%rax), %r8"),
    ("movsxb (%rax), %bx", "movsbw (%rax), %bx"),
    ("mov $'a, %eax", "movl $97, %eax"),
    ("kandw k1, k2, k3", "kandw k1, k2, k3"),
    ("fadd st, st(1)", "fadd st, st(1)"),
    ("mov edi, OFFSET FLAT:vtable for A+16\nvtable for A:", "mov edi, offset A+16")])
def test_other_spellings(run, tmp_path, text, instruction):
    (tmp_path / "p.s").write_text(text)
    assert instruction in run("kernels", "-i", "--cpu", "skylake-avx512", "p.s").stdout


@pytest.mark.parametrize("text, warning", [
    ("addq $1, counter", "the address of an earlier store"),
    ("mov %fs:16, %eax\nmov %eax, %fs:16", "the address of an earlier store"),
    ("mov one, %eax\nmov %eax, two", None),
    ("kmovw %k1, %eax", "lacks the extension avx512f")])
def test_warnings_of_less_common_operands(run, tmp_path, text, warning):
    (tmp_path / "p.s").write_text(text)
    stderr = run("kernels", "--cpu", "haswell", "p.s").stderr
    assert warning in stderr if warning else not stderr


def test_a_stripped_library_keeps_its_exported_names(run, tool):
    tool(f"{X86_GCC} -O2 -fPIC -c p.c")
    tool(f"{X86_GCC} -shared -s p.o -o p.so")
    assert table(run, "p.so") == table(run, "p.o")


@pytest.mark.parametrize("flags", ["-O2 -c", "-O3 -march=skylake -shared -fPIC", "-Os -c"])
def test_a_listing_without_addresses_has_the_same_loops(run, tool, tmp_path, flags):
    tool(f"{X86_GCC} {flags} p.c -o p.o")
    expected = table(run, "p.o")
    for command in ["x86_64-linux-gnu-objdump -d --no-addresses p.o",
                    "x86_64-linux-gnu-objdump -d --no-addresses --no-show-raw-insn p.o",
                    "x86_64-linux-gnu-objdump -d --no-addresses --no-show-raw-insn -Mintel p.o",
                    "llvm-objdump-22 -d --no-leading-addr --no-show-raw-insn p.o"]:
        assert loops_in(run, tmp_path, tool(command)) == expected, command
    rows = tool("x86_64-linux-gnu-objdump -d p.o").split(b"\n")
    cut = [b"".join(row.split(b"\t")[2:3]) if b"\t" in row else row for row in rows]
    assert loops_in(run, tmp_path, b"\n".join(cut)) == expected


def test_variants_name_flags_or_compilers(run, tool):
    tool(f"{X86_GCC} --version")
    found = table(run, "p.c", "--select", "dot", "--variant", "rolled=-fno-unroll-loops",
                  "--variant", "unrolled=-funroll-loops", "--variant", f"gcc={X86_GCC} -O1")
    assert found["p:dot:1@unrolled"] > found["p:dot:1@rolled"]
    assert "p:dot:1@gcc" in found


def test_compiled_kernels_give_the_lines_of_the_source(run, tool):
    tool("clang-22 --version")
    assert "p.c:7-8" in run("kernels", "--cpu", "skylake", "--select", "dot", "p.c").stdout


def test_no_shell_sees_the_flags(run, tool, tmp_path):
    tool("clang-22 --version")
    assert table(run, "p.c", "--cflags", "'-DX=$(touch made); touch made'")
    assert not (tmp_path / "made").exists()


def test_without_clang_a_failure_points_to_it(run, tmp_path):
    (tmp_path / "cc").write_text("#!/bin/sh\necho bad value for -march >&2; exit 1\n")
    (tmp_path / "cc").chmod(0o755)
    (tmp_path / "k.c").write_text("int k;\n")
    message = run("kernels", "--cpu", "znver4", "k.c", status=2, env={"PATH": str(tmp_path)}).stderr
    assert "bad value for -march" in message and "clang-22" in message


def test_missing_headers_of_another_target_get_advice_that_works(run, tool, tmp_path):
    tool("clang-22 --version")
    (tmp_path / "libc").mkdir()
    (tmp_path / "libc/stdint.h").write_text("#include <bits/libc-header-start.h>\n")
    (tmp_path / "k.c").write_text("#include <stdint.h>\nvoid f(volatile int8_t *p) { while (*p); }")
    command = ["kernels", "--cpu", "cortex-a55", "k.c", "--cflags"]
    flags = f"-nostdlibinc -idirafter {tmp_path}/libc"
    assert "-ffreestanding -fbuiltin" in run(*command, flags, status=2).stderr
    assert "k:f:1" in run(*command, f"{flags} -ffreestanding -fbuiltin").stdout


def test_a_compiler_error_is_shown(run, tmp_path):
    (tmp_path / "bad.c").write_text("int f(void) { return missing; }\n")
    message = run("kernels", "--cpu", "skylake", "bad.c", status=2).stderr
    assert "bad.c: does not compile" in message and "missing" in message
    assert "install that compiler" in run("kernels", "--cpu", "skylake", "--compiler", "no-such-cc",
                                          "bad.c", status=2).stderr


def test_files_with_one_stem_keep_enough_of_their_path(run, tmp_path):
    paths = ["x/a/k.s", "y/a/k.s", "b/k.s", "b/m.s", "b/m.asm", "b/n.s"]
    for path in map(tmp_path.joinpath, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("inc %r8\n")
    assert list(table(run, *paths, "./b/n.s")) == ["x/a/k", "y/a/k", "b/k", "m.s", "m.asm", "n"]


def test_a_damaged_or_foreign_object_is_refused(run, tool, tmp_path):
    whole = tool("clang-22 --target=aarch64-linux-gnu -O2 -c p.c -o -")
    (tmp_path / "p.o").write_bytes(whole)
    (tmp_path / "cut.o").write_bytes(whole[:500])
    foreign = run("kernels", "--cpu", "skylake", "p.o", status=2)
    assert "not a processor of aarch64" in foreign.stderr
    assert "cut.o: cannot read" in run("kernels", "--cpu", "cortex-a55", "cut.o", status=2).stderr


@pytest.mark.parametrize("name, start, kind", [
    ("k.pdf", b"%PDF-1.7\n1 0 obj\n", "a PDF document"),
    ("k.s", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a PNG picture"),
    ("k.c", b"\xff\xd8\xff\xe0\0\x10JFIF", "a JPEG picture"),
    ("k.bmp", b"BM6\0\0\0", "a BMP picture"),
    ("k.csv", b"PK\3\4\x14\0\0\0", "a ZIP archive"),
    ("k.s.xz", b"\xfd7zXZ\0\0", "compressed with xz"),
    ("k.a", b"!<arch>\n/   ", "an archive")])
def test_a_file_that_is_not_code_is_named(run, tmp_path, name, start, kind):
    (tmp_path / name).write_bytes(start)
    for command in (["kernels", "--cpu", "skylake"], ["mca", "-mcpu=skylake"]):
        result = run(*command, name, status=None)
        assert result.returncode and f"{name}: is {kind}" in result.stderr


def test_assembly_may_begin_like_a_picture(run, tmp_path):
    (tmp_path / "k.s").write_text("BMI_loop: inc %r8\n")
    assert table(run, "k.s") == {"k": (1, 1)}


@pytest.mark.parametrize("value", ["4294967296", "9" * 30, "-3", "4.5", "1e3", "0x10", "5 cycles"])
def test_a_latency_that_is_no_plain_number(run, tmp_path, value):
    (tmp_path / "k.s").write_text(f"# LLVM-MCA-LATENCY 9\n# LLVM-MCA-LATENCY {value}\ninc %r8\n")
    refusal = run("kernels", "--cpu", "skylake", "k.s", status=2)
    assert f"k.s:2: LLVM-MCA-LATENCY cannot be '{value}'" in refusal.stderr
    report = run("mca", "-mcpu=skylake", "k.s")
    assert f"k.s:2: the latency '{value}' is ignored" in report.stderr
    assert report.stdout == run("mca", "-mcpu=skylake", input="inc %r8\n").stdout


def test_a_file_that_includes_itself(run, tmp_path):
    (tmp_path / "k.s").write_text('nop\n.include "a.s"\nnop\n')
    (tmp_path / "a.s").write_text('.include "a.s"\n.include "a.s"\n')
    refusal = run("kernels", "--cpu", "skylake", "k.s", status=2)
    assert "k.s:2: a.s includes itself" in refusal.stderr
    (tmp_path / "a.s").write_text('.ifndef once\nonce = 1\n.include "a.s"\n.endif\ninc %r8\n')
    assert table(run, "k.s") == {"k": (4, 4)}


@pytest.mark.parametrize("kind", ["-shared -fPIC", "-c"])
def test_a_source_beside_an_object_finds_its_headers(run, tool, tmp_path, kind):
    tool(f"{X86_GCC} -O2 {kind} p.c -o lib.so")
    (tmp_path / "m.c").write_text("#include <math.h>\nvoid f(double *p, long n)\n"
                                  "{ while (n--) p[n] = fabs(p[n]); }\n")
    assert table(run, "lib.so", "m.c") == {**table(run, "lib.so"), **table(run, "m.c")}


@pytest.mark.parametrize("cpu, macro", [
    ("skylake_avx512", "__AVX512VL__"), ("core_4th_gen_avx", "__AVX2__"), ("generic", "__SSE2__"),
    ("mic_avx512", "__knl__"), ("sifive-x390", "__riscv_v"), ("rocket", "__riscv")])
def test_cpus_that_clang_knows_by_another_name(run, tool, tmp_path, cpu, macro):
    tool("clang-22 --version")
    (tmp_path / "k.c").write_text(f"int f(int x) {{ return x + {macro}; }}\n")
    triple = ["--triple", "x86_64-linux-gnu"] if cpu == "generic" else []
    assert list(table(run, "k.c", "--select", "f", *triple, cpu=cpu)) == ["k:f"]


def test_a_cpu_that_the_compiler_refuses_is_not_the_fault_of_the_source(run, tool):
    tool("clang-22 --version")
    message = run("kernels", "--cpu", "skylake", "--cflags=-march=zen9", "p.c", status=2).stderr
    assert "the compiler does not know this CPU" in message and "does not compile" not in message


def test_a_failing_back_end_is_not_the_fault_of_the_source(run, tool, tmp_path):
    tool("clang-22 --version")
    (tmp_path / "k.c").write_text("int f(int *p) { return *p; }\n")
    message = run("kernels", "--cpu", "tahiti", "k.c", status=2).stderr
    assert "the compiler itself fails" in message and "does not compile" not in message


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.slow
@pytest.mark.parametrize("text, message", [
    (".rept 2000000000\n" + "nop\n" * 100 + ".endr\n", "passes its limit"),
    (".macro m a\nm " + "\\a" * 8 + "\n.endm\nm x\n", "passes its limit"),
    ("mov $" + "(" * 200000 + "1" + ")" * 200000 + ", %r8\n", "passes its limit"),
    (".macro m\nm\n.endm\nm\n", "nested more than 20"),
    ("nop\n" * 100001, "passes the limit of 100000"),
    ("".join(f"# LLVM-MCA-BEGIN r{n}\nnop\n" for n in range(200)), "100 open regions"),
    ("# LLVM-MCA-LATENCY 4000000000\nnop\n", "latency is at most 65536"),
], ids=["rept", "doubling", "depth", "recursion", "length", "regions", "latency"])
def test_limits_refuse_under_a_cap(run, tmp_path, text, message):
    (tmp_path / "k.s").write_text(text)
    result = run("kernels", "--cpu", "skylake", "k.s", status=2, preexec_fn=cap_memory_and_time)
    assert message in result.stderr


def test_a_parent_that_ignores_children_does_not_hide_how_they_end(run, tmp_path):
    ignoring = {"preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN), "status": 2}
    (tmp_path / "k.s").write_text("mov $" + "(" * 200000 + "1" + ")" * 200000 + ", %r8\n")
    assert "passes its limit" in run("kernels", "--cpu", "skylake", "k.s", **ignoring).stderr
    (tmp_path / "k.c").write_text("no C")
    assert "does not compile" in run("kernels", "--cpu", "skylake", "k.c", **ignoring).stderr


@pytest.mark.slow
def test_huge_data_costs_nothing_and_an_endless_file_is_refused(run, tmp_path):
    (tmp_path / "k.s").write_text(".fill 4000000000, 8, 1\n.rept 3\ninc %r8\n.endr\n")
    capped = {"preexec_fn": cap_memory_and_time}
    assert run("kernels", "--cpu", "skylake", "k.s", **capped).stdout.split()[-4] == "3"
    assert "limit" in run("kernels", "--cpu", "skylake", "/dev/zero", status=2, **capped).stderr


@pytest.mark.slow
def test_every_bhive_block_loads(run, corpus):
    blocks = corpus / "bhive/blocks.csv"
    assert len(table(run, blocks)) == len(blocks.read_text().splitlines()) - 1
