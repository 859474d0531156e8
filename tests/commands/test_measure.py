"""The command measure, on this host."""

import csv
import io
import platform
import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif((platform.system(), platform.machine()) != ("Linux", "x86_64"),
                                reason="measure runs on x86-64 Linux only")
BRIEF = ["--time-limit", "0.4"]
MEASURE = ["measure", "--cpu", "skylake", *BRIEF]


def measure(run, folder, kernels, *options, status=0):
    for name, text in kernels.items():
        (folder / f"{name}.s").write_text(text + "\n")
    result = run(*MEASURE, *(f"{name}.s" for name in kernels), *options, status=status)
    return {row["kernel"]: row for row in csv.DictReader(io.StringIO(result.stdout))}


def test_known_chains_come_out_within_five_percent(run, tmp_path):
    chains = {"one": "add %rcx, %rax",
              "three": ".L: add %rbx, %rax\nxor %rdx, %rax\nsub %rsi, %rax\njne .L"}
    for _ in range(5):  # A busy neighbour on the same core can spoil any one attempt.
        rows = measure(run, tmp_path, chains)
        cycles = [float(row["cycles_per_iteration"]) for row in rows.values()]
        if cycles == pytest.approx([1, 3], rel=0.05):
            break
    assert cycles == pytest.approx([1, 3], rel=0.05)
    assert rows["three"]["hex"] == "4801d84831d04829f0"
    assert float(rows["three"]["predicted"]) == 3
    assert rows["one"]["method"] in ("cycle-counter", "calibrated-clock")


def test_memory_operands_get_scratch_pages(run, tmp_path):
    rows = measure(run, tmp_path, {
        "chase": "mov (%rax), %rax",
        "stream": "movaps (%rsi,%rax,8), %xmm0\nmovaps %xmm0, (%rdi,%rax,8)\nadd $2, %rax",
        "stride": "mov (%rdi,%rdx), %rax\nadd %rdx, %rdi",
        "computed": "lea (%rsi,%rdx), %rax\nmov (%rax), %rbx",
        "symbols": "movaps a(%rip), %xmm0\naddl $1, b(%rip)\nmovaps %xmm0, a(%rip)",
        "table": "mov table(,%rax,8), %rbx",
        "stack": "push %rax\npush %rbx\npop %rcx",
        "divide": "div %rcx",
        "leaves": "cmp %rax, %rbx\nje away\nadd %rax, %rcx",
    })
    assert all(float(row["cycles_per_iteration"]) > 0 for row in rows.values())
    assert rows["symbols"]["hex"] == "0f280500000000" "83050011000001" "0f290500000000"


def test_a_bad_kernel_is_one_failed_row(run, tmp_path):
    bad = {"illegal": ("ud2", "cannot run"),
           "privileged": ("hlt", "privileged"),
           "null": ("xor %eax, %eax\nmov (%rax), %rbx", "near 0"),
           "zero": ("xor %ecx, %ecx\ndiv %rcx", "division"),
           "getpid": ("mov $39, %eax\nsyscall", "system call"),
           "exit": ("mov $231, %eax\nsyscall", "system call"),
           "fill": ("mov $-1, %rcx\nrep stosb", "too much memory"),
           "call": ("call elsewhere\nnop", "calls"),
           "endless": ("1: jmp 1b", "closing branch")}
    kernels = {name: text for name, (text, _) in bad.items()}
    rows = measure(run, tmp_path, {**kernels, "good": "add %rcx, %rax"}, status=3)
    assert rows["good"]["cycles_per_iteration"] and not rows["good"]["error"]
    for name, (_, words) in bad.items():
        assert words in rows[name]["error"] and not rows[name]["cycles_per_iteration"]


def test_what_the_model_lacks_loses_only_its_prediction(run, tmp_path):
    (tmp_path / "lacked.s").write_text("vaddps %zmm0, %zmm0, %zmm0\n")
    (tmp_path / "known.s").write_text("imul %rax, %rax\n")
    with open("/proc/cpuinfo") as info:
        runs = "avx512f" in info.read().split()
    result = run("measure", "--cpu", "btver2", "lacked.s", "known.s", status=0 if runs else 3)
    lacked, known = sorted(csv.DictReader(io.StringIO(result.stdout)), key=lambda r: r["predicted"])
    assert (lacked["kernel"], lacked["predicted"]) == ("lacked", "")
    assert bool(lacked["cycles_per_iteration"]) == runs
    assert float(known["predicted"]) == 6 and known["cycles_per_iteration"]


def test_the_time_limit_stops_a_kernel(run, tmp_path):
    slow = "mov $30000, %ecx\nmov %rsp, %rsi\nrep lodsb"
    rows = measure(run, tmp_path, {"slow": slow}, "--time-limit", "0.001", status=3)
    assert "time limit" in rows["slow"]["error"]


def snippets(text):
    return [re.findall(r"^ +- '(.*)'", part, re.MULTILINE) for part in text.split("...")[:-1]]


def test_a_latency_snippet_feeds_itself_and_is_no_zero_idiom(run):
    text = run(*MEASURE, "--opcode", "xor32rr,PSHUFDri,LEA64r", "--mode", "latency").stdout
    assert snippets(text) == [["XOR32rr ECX ECX EAX"], ["PSHUFDri XMM0 XMM0 i_0x1"],
                              ["LEA64r RAX RAX i_0x1 RCX i_0x1 %noreg"]]


def test_a_throughput_snippet_writes_different_registers(run):
    result = run(*MEASURE, "--opcode", "IMUL64rr", "--opcode", "ADC64rr",
                 "--mode", "inverse_throughput")
    assert len({line.split()[1] for line in snippets(result.stdout)[0]}) == 12
    assert "each ADC64rr needs" in result.stderr and "each IMUL64rr" not in result.stderr


@pytest.mark.parametrize("mode", ["latency", "inverse_throughput"])
def test_both_analysers_read_the_yaml(run, tmp_path, mode):
    run(*MEASURE, "--opcode", "IMUL64rr,ADDPSrr", "--mode", mode, "-o", "out.yaml")
    flags = ["-mode=analysis", "-benchmarks-file=out.yaml", "-analysis-numpoints=1",
             "-analysis-clusters-output-file=-"]
    ours = run("exegesis", *flags).stdout
    assert "imulq" in ours and "addps" in ours
    if not shutil.which("llvm-exegesis-22"):
        pytest.skip("needs llvm-exegesis-22")
    assert ours == subprocess.run(["llvm-exegesis-22", *flags], cwd=tmp_path, check=True,
                                  capture_output=True, text=True).stdout


@pytest.mark.parametrize("arguments, words", [
    ([], "either kernel files or --opcode"),
    (["k.s", "--opcode", "ADD64rr"], "either kernel files or --opcode"),
    (["k.s", "--mode", "latency"], "--mode is for --opcode"),
    (["k.s", "-o", "k.s"], "this is an input"),
    (["k.s", "--time-limit", "0"], "--time-limit"),
    (["--opcode", "ADD64rr", "--mode", "uops"], "needs --mode"),
    (["--opcode", "IMUL64rrr", "--mode", "latency"], "did you mean"),
    (["--opcode", "ADD64rm", "--mode", "latency"], "not a register form"),
    (["--opcode", "CMP64rr", "--mode", "latency"], "no result that can be its own input"),
])
def test_wrong_calls(run, tmp_path, arguments, words):
    (tmp_path / "k.s").write_text("nop\n")
    assert words in run(*MEASURE, *arguments, status=2).stderr
    assert (tmp_path / "k.s").read_text() == "nop\n"


@pytest.mark.parametrize("code, decided", [
    ("movzbl (%rdi), %eax; incl (%rsi,%rax,4)", "an address"),
    ("mov (%rax), %rax", "an address"),
    ("incl (%rsi,%rdx,4); mov %ecx, %edx; movzbl (%rdi), %ecx", "an address"),
    ("cvttsd2si (%rdi), %eax; and $7, %eax; incl (%rsi,%rax,4)", "an address"),
    ("1: cmpl $0, (%rdi); je 2f; inc %eax; 2: dec %ecx; jne 1b", "a branch"),
    ("1: add (%rdi), %eax; add $4, %rdi; cmp %rdi, %rsi; jne 1b", ""),
    ("mov (%rdi), %eax; xor %eax, %eax; incl (%rsi,%rax,4)", ""),
    ("mov (%rdi), %rax; lea (%rax,%rax), %rcx; push %rcx; pop %rdx; mov (%rsp), %rbx", ""),
])
def test_it_says_what_loaded_data_decides(run, tmp_path, code, decided):
    (tmp_path / "k.s").write_text(code.replace("; ", "\n") + "\n")
    result = run("measure", "k.s", *BRIEF)
    assert next(csv.DictReader(result.stdout.splitlines()))["data_decides"] == decided
    assert ("loaded data decides" in result.stderr) == bool(decided)


def test_a_loop_can_be_timed_as_a_loop(run, tmp_path):
    every_register = "".join(f"inc %r{name}\n" for name in
                             ["ax", "bx", "cx", "dx", "si", "di", "bp", *range(8, 16)])
    kernels = {"compares": ".L: imul %rax, %rax\ncmp %rcx, %rdx\njne .L",
               "long": ".L: " + "imul %rax, %rax\n" * 40 + "add $8, %rax\njne .L",
               "straight": "imul %rax, %rax",
               "full": f".L: {every_register}add %rax, %rbx\njne .L"}
    for _ in range(5):  # A busy neighbour on the same core can spoil any one attempt.
        rows = measure(run, tmp_path, kernels, "--model", "hardware")
        cycles = [float(rows[name]["cycles_per_iteration"]) for name in ("compares", "long")]
        if cycles == pytest.approx([3, 121], rel=0.08):
            break
    assert cycles == pytest.approx([3, 121], rel=0.08)
    assert rows["compares"]["hex"] == "480fafc0" "48ffc9" "75f7"  # dec %rcx; jne
    assert rows["long"]["hex"].endswith("4883c008" "48ffc9" "0f8553ffffff")
    assert rows["straight"]["hex"] == "480fafc0"
    assert rows["full"]["hex"].endswith("4801c3")


def test_a_config_brings_its_variants_and_its_overlay(run, tmp_path):
    (tmp_path / "k.c").write_text("long f(long x, long n) { while (n--) x *= STEP; return x; }\n")
    (tmp_path / "slow.ini").write_text("[machine]\nlatency.mnemonic.imulq = 9\n")
    (tmp_path / "study.ini").write_text(
        "[machine]\ncpu = skylake\noverlay = slow.ini\n[kernels]\nfiles = k.c\ncflags = -O1\n"
        "cflags.square = -DSTEP=x\ncflags.fixed = -DSTEP=1234567\n")
    rows = list(csv.DictReader(run("measure", "study.ini", *BRIEF).stdout.splitlines()))
    assert sorted(row["kernel"].split("@")[1] for row in rows) == ["fixed", "square"]
    assert [float(row["predicted"]) for row in rows] == [9, 9]
    assert all(re.search("48ffc.75..$", row["hex"]) for row in rows)  # dec; jne
    assert "give it alone" in run("measure", "study.ini", "k.c", status=2).stderr
    (tmp_path / "inner.ini").write_text("[machine]\nrob_size = 9\n")
    (tmp_path / "slow.ini").write_text("[machine]\noverlay = inner.ini\n")
    for name in "k.c", "slow.ini", "inner.ini":
        assert "this is an input" in run("measure", "study.ini", "-o", name, status=2).stderr


def test_variants_can_be_given_as_to_rank(run, tmp_path):
    (tmp_path / "k.c").write_text("long f(long x, long n) { while (n--) x *= STEP; return x; }\n")
    timed = run("measure", "k.c", "--cflags=-O1", "--variant=square=-DSTEP=x",
                "--variant=fixed=-DSTEP=1234567", *BRIEF)
    assert [row["kernel"] for row in csv.DictReader(timed.stdout.splitlines())] == [
        "k:f:1@square", "k:f:1@fixed"]
    assert "NAME=FLAGS" in run("measure", "k.c", "--variant=-O2", status=2).stderr


def test_a_row_says_when_it_is_not_steady(run, tmp_path):
    (tmp_path / "k.s").write_text("imul %rax, %rax\n")
    result = run(*MEASURE, "k.s", "--time-limit", "0.016", status=None)
    row = next(csv.DictReader(result.stdout.splitlines()))
    assert "too few timings" in row["unsteady"] or "time limit" in row["error"]
    assert ("k is unsteady" in result.stderr) == bool(row["unsteady"])


def test_the_model_predicts_what_was_timed(run, tmp_path):
    kernels = {"counter": "add %rax, (%rdi)",
               "cached": "movq $1000, %rax\nmovq $1000, %rbx\nmovq $1000, %rcx\nmovq $1000, %rdx"}
    assert float(measure(run, tmp_path, kernels)["counter"]["predicted"]) == 1
    rows = measure(run, tmp_path, kernels, "--model", "hardware")
    assert float(rows["counter"]["predicted"]) >= 5
    assert float(rows["cached"]["predicted"]) == 1  # Fetching its 28 bytes would take longer.
