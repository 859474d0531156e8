"""The work that is read from code, and `compare`, `rank`, `explain` and `report` by it."""

import csv
import io
import json
import math
import re
import runpy
import shutil
import subprocess
import textwrap

import h5py
import pytest

needs_clang = pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")
COUNTS = ("elements", "flops", "bytes_loaded", "bytes_stored")
UNKNOWN = "nan"

SAXPY = """
void saxpy(float *y, const float *x, float a, int n)
{
    for (int i = 0; i < n; i++)
        y[i] += a * x[i];
}
"""
TWO_LOOPS = """
void both(float *restrict a, const float *restrict b, double *restrict c, long n)
{
    for (long i = 0; i < n; i++)
        a[i] += b[i];
    for (long i = 1; i < n; i++)
        c[i] += 0.3 * c[i - 1];
}
"""
VARIANTS = "cflags.vector = -O3\ncflags.scalar = -O3 -fno-vectorize -mllvm -unroll-count=2"


def study(run_in, folder, files, name="out", cpu="skylake", more="", machine=""):
    """Saves the files, runs their baseline, and returns the results file's path."""
    for file, text in files.items():
        (folder / file).write_text(text)
    (folder / f"{name}.ini").write_text(
        f"[machine]\ncpu = {cpu}\n{machine}\n[kernels]\nfiles = {', '.join(files)}\n"
        f"iterations = steady\n{more}\n")
    run_in(folder, f"{name}.ini", "-q", "--force", "-o", f"{name}.h5")
    return folder / f"{name}.h5"


def loop(body, branch):
    return ".L1:\n" + body.replace("; ", "\n") + f"\n{branch} .L1\n"


def roles(path):
    with h5py.File(path) as file:
        return list(zip(file["kernel_role"].asstr(), file["elements"]))


@pytest.fixture(scope="module")
def saxpy(run_in, tmp_path_factory):
    return study(run_in, tmp_path_factory.mktemp("saxpy"), {"k.c": SAXPY}, more=VARIANTS)


@pytest.mark.parametrize("cpu, branch, cases", [
    ("skylake-avx512", "jne", {
        "vmovupd (%rsi,%rax), %ymm1; vfmadd213pd (%rdi,%rax), %ymm0, %ymm1; "
        "vmovupd %ymm1, (%rdi,%rax); addq $32, %rax; cmpq %rax, %rdx": (4, 8, 64, 32),
        "vmovups (%rsi,%rax), %zmm1 {%k1} {z}; vmulps %zmm0, %zmm1, %zmm1; "
        "vmovups %zmm1, (%rdi,%rax) {%k1}; addq $64, %rax; cmpq %rax, %rdx": (16, 16, 64, 64),
        "vcvtps2pd (%rsi,%rax,4), %ymm0; vmovupd %ymm0, (%rdi,%rax,8); addq $4, %rax; "
        "cmpq %rax, %rdx": (4, 0, 16, 32),
        "addsd (%rdi), %xmm0; addsd 8(%rdi), %xmm0; addq $16, %rdi; cmpq %rdi, %rsi": (2, 2, 16, 0),
        # Nothing tells the type of what is copied.
        "vmovups (%rsi,%rax), %ymm1; vmovups %ymm1, (%rdi,%rax); addq $32, %rax; "
        "cmpq %rax, %rdx": (UNKNOWN, 0, 32, 32),
        # The lanes of an outer product belong to another loop.
        "vbroadcastss (%rsi), %ymm1; vfmadd231ps (%rdi), %ymm1, %ymm2; "
        "vbroadcastss 4(%rsi), %ymm1; vfmadd231ps (%rdi), %ymm1, %ymm3; addq $8, %rsi; "
        "addq $32, %rdi; cmpq %rsi, %rdx": (UNKNOWN, 32, 72, 0),
        "movss (%rbx), %xmm0; call sinf; addq $4, %rbx; cmpq %rbx, %rbp":
            (1, UNKNOWN, UNKNOWN, UNKNOWN)}),
    ("neoverse-v1", "b.ne", {
        "ldp q1, q2, [x0], #32; fmla v3.4s, v1.4s, v0.4s; fmla v4.4s, v2.4s, v0.4s; "
        "cmp x0, x1": (8, 16, 32, 0),
        "ld1d z1.d, p0/z, [x0, x2, lsl 3]; fadd z1.d, z1.d, z0.d; st1d z1.d, p0, [x0, x2, lsl 3]; "
        "incd x2; whilelo p0.d, x2, x1": (4, 4, 32, 32),
        "ptrue p0.s, vl4; ldr q1, [x0], #16; fadda s0, p0, s0, z1.s; cmp x0, x1": (4, 4, 16, 0),
        "ptrue p0.d; ld1w z1.d, p0/z, [x0, x2, lsl 2]; fadda s0, p0, s0, z1.s; incd x2; "
        "cmp x2, x1": (4, 4, 16, 0),
        "ld3 {v1.16b, v2.16b, v3.16b}, [x0], #48; add v1.16b, v1.16b, v2.16b; str q1, [x2], #16; "
        "cmp x0, x1": (16, 0, 48, 16)}),
    ("sifive-x280", "bnez a0,", {
        "vsetvli t0, a0, e32, m2, ta, ma; vle32.v v8, (a1); vfmul.vf v8, v8, fa0; "
        "vse32.v v8, (a1); sh2add a1, t0, a1; sub a0, a0, t0": (32, 32, 128, 128),
        "fld fa1, 0(a1); fmadd.d fa0, fa1, fa1, fa0; addi a1, a1, 8; addi a0, a0, -1":
            (1, 2, 8, 0)}),
])
def test_counts_of_assembly(run, run_in, tmp_path, cpu, branch, cases):
    path = study(run_in, tmp_path, {f"k{i}.s": loop(body, branch) for i, body in enumerate(cases)},
                 cpu=cpu)
    rows = list(csv.DictReader(io.StringIO(run("export", path).stdout)))
    assert list(rows[0])[-4:] == list(COUNTS)
    assert [[row[name] for name in COUNTS] for row in rows] == \
        [list(map(str, counts)) for counts in cases.values()]


@needs_clang
@pytest.mark.slow
@pytest.mark.parametrize("cpu, compiler", [
    ("nehalem", "x86_64-linux-gnu-gcc"), ("neoverse-n1", "clang-22"), ("sifive-x280", "clang-22")])
def test_counts_of_compiled_loops(root, program, cpu, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    bench = runpy.run_path(str(root / "tests/bench/work.py"))
    verdicts = list(bench["verdicts"](program, root / "tests/bench/work/tuned.c",
                                      bench["Build"](cpu, compiler), ["O1", "O3"]))
    assert [verdict.text for verdict in verdicts if verdict.kind == "wrong"] == []
    assert sum(verdict.kind == "right" for verdict in verdicts) >= 95


def test_other_instruction_sets_have_no_counts(run, run_in, tmp_path):
    path = study(run_in, tmp_path, {"k.s": "add 3, 3, 4\n"}, cpu="pwr9")
    assert "elements" not in run("export", path).stdout
    assert "x86, AArch64 and RISC-V" in run("export", path, "--columns=flops", status=2).stderr


@needs_clang
def test_show_tells_main_loops_from_the_others(run, saxpy):
    kernels = json.loads(run("show", saxpy, "--json").stdout)["kernels"]
    mains = {kernel["kernel"].split("@")[1]: [kernel[name] for name in (*COUNTS, "function")]
             for kernel in kernels if kernel["role"] == "main"}
    assert mains == {"vector": [32, 64, 256, 128, "saxpy"], "scalar": [2, 4, 16, 8, "saxpy"]}
    assert [kernel["role"] for kernel in kernels].count("main") == 2 < len(kernels)
    assert re.search(r"@vector +32 +64 +256 +128 +0\.125 +main\n", run("show", saxpy).stdout)
    listed = run("kernels", "--work", "--cpu=skylake", saxpy.parent / "k.c").stdout
    assert re.search(r"k:saxpy:\d +32 +64 +256 +128 +main ", listed) and "remainder" in listed


@needs_clang
def test_a_role_does_not_depend_on_the_selection(run, run_in, saxpy, tmp_path):
    kernels = json.loads(run("show", saxpy, "--json").stdout)["kernels"]
    side = next(kernel for kernel in kernels if kernel["role"] == "remainder")
    path = study(run_in, tmp_path, {"k.c": SAXPY}, more=f"{VARIANTS}\nselect = {side['kernel']}")
    assert roles(path) == [("remainder", side["elements"])]


@pytest.mark.skipif(not shutil.which("x86_64-linux-gnu-gcc"), reason="needs gcc for x86-64")
def test_the_fallback_for_overlap_and_a_jammed_loop(run_in, tmp_path):
    more = "compiler = x86_64-linux-gnu-gcc\ncflags = -O3"
    assert sorted(roles(study(run_in, tmp_path, {"k.c": SAXPY}, more=more))) == \
        [("fallback", 1), ("main", 8)]
    product = """void mm(float *restrict c, const float *a, const float *b, int n) {
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[j] += a[k] * b[k * n + j];
    }"""
    assert roles(study(run_in, tmp_path, {"k.c": product}, more=more)) == \
        [("main", 16), ("remainder", 8)]


@pytest.mark.skipif(not shutil.which("x86_64-linux-gnu-gcc"), reason="needs gcc for x86-64")
def test_loops_alike_are_told_apart_without_their_source(run_in, tmp_path):
    source = """void f(float *restrict a, float *restrict b, int n) {
        for (int i = 0; i < n; i++) a[i] += b[i];
        for (int i = 1; i < n; i++) b[i] = b[i - 1] + a[i];
    }"""
    assembly = subprocess.check_output("x86_64-linux-gnu-gcc -O3 -S -o - -xc -".split(),
                                       input=source, text=True)
    assert roles(study(run_in, tmp_path, {"k.s": assembly})) == [("main", 4), ("main", 1)]


@needs_clang
def test_the_gate_fails_a_loss_of_vectorisation_and_passes_a_gain(run, saxpy):
    lost = run("compare", saxpy, "--variants=vector,scalar", "--fail-above=2", "--json", status=1)
    [contest] = json.loads(lost.stdout)["kernels"]
    assert (contest["a_work"], contest["b_work"], contest["doubts"]) == (32, 2, [])
    assert contest["change"] == pytest.approx((7 / 3 / 2) / (4 / 32) - 1)
    assert "2 in an iteration against 32" in lost.stderr
    assert run("compare", saxpy, "--variants=scalar,vector", "--fail-above=0").stderr == ""


@needs_clang
def test_loops_are_paired_by_function_and_order(run, run_in, tmp_path):
    a = study(run_in, tmp_path, {"old.c": TWO_LOOPS + SAXPY}, "a", more="cflags = -O1")
    b = study(run_in, tmp_path, {"new.c": SAXPY + TWO_LOOPS}, "b", more="cflags = -O3")
    contests = json.loads(run("compare", a, b, "--json", "--fail-above=0").stdout)["kernels"]
    assert [(contest["a_kernel"], contest["b_work"] == 32) for contest in contests] == \
        [("old:both:1", True), ("old:both:2", False), ("old:saxpy:1", True)]
    fewer = re.sub(r"for \(long i = 1.*?1\];", "", TWO_LOOPS, flags=re.DOTALL)
    c = study(run_in, tmp_path, {"old.c": fewer + SAXPY}, "c", more="cflags = -O3")
    result = run("compare", a, c, "--fail-above=0", status=1)
    assert "no result for old:both:2" in result.stderr
    assert "2 main loops in A and 1 in B" in " ".join(result.stdout.split())


def test_unknown_work_puts_the_verdict_in_doubt(run, run_in, tmp_path):
    def gate(a, b):
        result = run("compare", a, b, "--json", "--fail-above=2", status=None)
        return json.loads(result.stdout)["gate"]
    once, twice = "imul %rax, %rax\n", "imul %rax, %rax\n" * 2
    a = study(run_in, tmp_path, {"k.s": once}, "a")
    b = study(run_in, tmp_path, {"k.s": twice}, "b")
    assert not gate(a, b)["passes"] and "set [kernels] work = k N" in gate(a, b)["doubts"][0]
    assert gate(b, a)["passes"] and gate(b, a)["doubts"]
    assert gate(a, a) == {"passes": True, "reason": None, "doubts": []}
    a = study(run_in, tmp_path, {"k.s": once}, "a", more="work = k 1")
    b = study(run_in, tmp_path, {"k.s": twice}, "b", more="work = k 2")
    assert gate(a, b) == {"passes": True, "reason": None, "doubts": []}


@needs_clang
def test_given_work_wins(run, run_in, tmp_path):
    path = study(run_in, tmp_path, {"k.c": SAXPY}, more=f"{VARIANTS}\nwork = * 1")
    run("compare", path, "--variants=vector,scalar", "--fail-above=0")
    rows = json.loads(run("rank", path, "--json").stdout)["rows"]
    assert [row["elements"] for row in rows] == [1, 1]


@needs_clang
def test_another_loop_of_a_nest_is_doubted(run, run_in, tmp_path):
    nest = """void fir(float *restrict y, const float *x, const float *w, long n) {
        for (long i = 0; i < n; i++)
            for (int k = 0; k < 8; k++)
                y[i] += w[k] * x[i + k];
    }"""
    path = study(run_in, tmp_path, {"k.c": nest},
                 more="cflags.inner = -O1 -fno-unroll-loops\ncflags.outer = -O3")
    assert "different loops of a nest" in \
        run("compare", path, "--variants=inner,outer", "--fail-above=2", status=None).stderr


def test_a_released_file_is_compared_by_iterations(run, root, tmp_path):
    old = shutil.copytree(root / "tests/commands/format-1", tmp_path / "old")
    run("study.ini", "-q", "-o", "new.h5", cwd=old, status=None)
    result = run("compare", "study.h5", "new.h5", "--json", "--fail-above=0", cwd=old)
    found = json.loads(result.stdout)
    assert [(kernel["change"], kernel["a_work"]) for kernel in found["kernels"]] == \
        [(0, 4), (0, None)]
    assert not any("work" in doubt for doubt in found["gate"]["doubts"])


@needs_clang
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_manuals_ci_job(root, program, tmp_path):
    page = (root / "docs/answers.md").read_text()
    script = textwrap.dedent(re.search(r"run: \|\n(.*?)```", page, re.DOTALL)[1])
    config = re.search(r"`gate.ini`:\n\n```ini\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "gate.ini").write_text(config)
    (tmp_path / "src").mkdir()

    def job(source):
        (tmp_path / "src/kernels.c").write_text(source)
        return subprocess.run(["bash", "-ec", f"PATH={program.parent}:$PATH BASE=HEAD\n{script}"],
                              cwd=tmp_path, capture_output=True, text=True)
    (tmp_path / "src/kernels.c").write_text(SAXPY)
    subprocess.run("git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a",
                   shell=True, cwd=tmp_path, check=True)
    assert job("/* A comment. */" + SAXPY).returncode == 0
    failed = job(SAXPY.replace("const float", "const volatile float"))
    assert failed.returncode == 1 and "slower by more than 2%" in failed.stderr


@needs_clang
def test_functions_stand_for_their_main_loops_in_a_contrast(run, saxpy):
    text = run("explain", saxpy, "--kernel=saxpy@vector", "--versus=saxpy@scalar").stdout
    assert re.search(r"Elements per iteration +32 +2 ", text)


@needs_clang
def test_rank(run, tmp_path):
    (tmp_path / "a, b.c").write_text(SAXPY)
    call = ["rank", "--cpu", "skylake,cortex-a55", "--variant", "plain=", "--variant",
            "scalar=-O2 -fno-vectorize -Wp,-DX", "a, b.c"]
    ranked = json.loads(run(*call, "--json").stdout)
    rows = ranked["rows"]
    assert [(row["cpu"], row["variant"], row["function"], row["is_best"]) for row in rows] == \
        [(cpu, variant, "saxpy", variant == "plain")
         for cpu in ("skylake", "cortex-a55") for variant in ("plain", "scalar")]
    assert ranked["cpus"][0] == {"cpu": "skylake", "model": "hardware", "best_variants": ["plain"]}
    for row in rows:
        assert row["cycles_per_element"] == row["cycles_per_iteration"] / row["elements"]
        assert row["flops_per_cycle"] == pytest.approx(2 / row["cycles_per_element"])
        assert row["limit"] and row["flops_per_cycle"] < row["peak_flops"]
    assert [path.name for path in tmp_path.iterdir()] == ["a, b.c"]

    text = run(*call, "-o", "kept.h5").stdout
    assert "Best on skylake: plain; scalar takes" in text
    kept = ["kept.skylake.h5", "kept.cortex-a55.h5"]
    assert json.loads(run("rank", "--json", *kept).stdout)["rows"] == rows
    run("report", kept[0], "-o", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert all(f"{row['cycles_per_element']:#.3g}" in page for row in rows)
    assert "Best on cortex-a55: plain" in page


@needs_clang
def test_a_remainder_is_doubted_when_its_main_loop_is_skipped(run, tmp_path):
    (tmp_path / "k.c").write_text(SAXPY)
    ranked = run("rank", "--json", "--cpu=skylake", "--variant=fits=-O3", "k.c",
                 "--variant=wide=-O3 -march=skylake-avx512 -mprefer-vector-width=512")
    doubts = {row["variant"]: " ".join(row["doubts"]) for row in json.loads(ranked.stdout)["rows"]}
    assert "that loop's remainder" in doubts["wide"] and not doubts["fits"]


@needs_clang
def test_a_margin_between_loops_that_wait_for_memory_is_doubted(run, tmp_path):
    (tmp_path / "k.c").write_text("void f(double *restrict a, double *b, long n)\n"
                                  "{ for (long i = 0; i < n; i++) a[i] = b[i] + MORE; }\n")
    call = ["rank", "--cpu=skylake", "--variant=one=-DMORE=1", "--variant=two=-DMORE=b[i+n]", "k.c"]
    assert "both wait for memory" in run(*call, "--set=footprint=1G").stdout
    assert "both wait for memory" not in run(*call).stdout


@needs_clang
def test_variants_that_stream_the_same_data_from_memory_tie(run, tmp_path):
    (tmp_path / "k.c").write_text(SAXPY)
    ranked = json.loads(run("rank", "--json", "--cpu=skylake", "--set=footprint=1G", "k.c",
                            "--variant=scalar=-fno-vectorize", "--variant=vector=").stdout)
    assert ranked["cpus"][0]["best_variants"] == ["scalar", "vector"]
    assert all(row["is_best"] for row in ranked["rows"])


def test_the_only_loop_of_a_snippet_keeps_its_name(run, run_in, tmp_path):
    text = "divsd %xmm1, %xmm0\n" + loop("imulq %rax, %rax; decq %rcx", "jne") + "ret\n"
    path = study(run_in, tmp_path, {"k.s": text})
    for name in ("k", "k:1"):
        row, = csv.DictReader(io.StringIO(run("export", path, "--kernel", name).stdout))
        assert (row["kernel"], float(row["cycles_per_iteration"])) == ("k", 3)
    assert "around a loop is left out" in run("kernels", "--cpu=skylake", "k.s").stderr


@needs_clang
def test_an_at_sign_in_a_name_is_no_variant(run, tmp_path):
    (tmp_path / "k@2.c").write_text(SAXPY)
    rows = json.loads(run("rank", "--json", "--cpu=skylake", "k@2.c").stdout)["rows"]
    assert [(row["variant"], row["elements"]) for row in rows] == [(None, 32)]


def test_rank_says_where_memory_is_the_limit(run, tmp_path):
    chain = loop("vaddss (%rdi), %xmm0, %xmm0; addq $4, %rdi; cmpq %rdi, %rsi", "jne")
    (tmp_path / "chain.s").write_text(chain)
    (tmp_path / "stream.s").write_text(
        loop("vaddps (%rdi), %ymm0, %ymm1; addq $32, %rdi; cmpq %rdi, %rsi", "jne"))

    def ranked(footprint):
        result = run("rank", "--json", "--cpu=skylake", f"--set=footprint={footprint}", "chain.s",
                     "stream.s")
        return json.loads(result.stdout)["rows"]
    near, middle, far = ranked("16K"), ranked("2M"), ranked("1G")
    assert [rows[0]["limit"] for rows in (near, middle, far)] == ["dependencies"] * 3
    assert "memory" not in near[1]["limit"]
    assert (middle[1]["limit"], far[1]["limit"]) == ("memory: l3", "memory: main memory")
    assert near[1]["cycles_per_element"] < middle[1]["cycles_per_element"] < \
        far[1]["cycles_per_element"]


@pytest.mark.parametrize("cpu, line, settings, peak", [
    ("skylake", "addss (%rdi), %xmm0", [], 32), ("skylake", "addsd (%rdi), %xmm0", [], 16),
    ("skylake", "addsd (%rdi), %xmm0", ["--set=fp_ports=1"], 8),
    ("skylake-avx512", "addss (%rdi), %xmm0", [], 64), ("btver2", "addss (%rdi), %xmm0", [], 8),
    ("neoverse-v2", "fadd d0, d0, d1", [], 16), ("a64fx", "fadd d0, d0, d1", [], 32)])
def test_the_peak(run, tmp_path, cpu, line, settings, peak):
    (tmp_path / "k.s").write_text(line + "\n")
    [row] = json.loads(run("rank", "--json", "--cpu", cpu, *settings, "k.s").stdout)["rows"]
    assert row["peak_flops"] == peak
    assert row["cycles_per_element"] is None
    assert any("--set 'work=k N'" in doubt for doubt in row["doubts"])


@pytest.mark.parametrize("arguments, message", [
    ("k.s", "needs --cpu"), ("--cpu skylake", "at least one file"),
    ("--cpu skylake --variant=-O3 k.s", "NAME=FLAGS"),
    ("--cpu skylake --variant a=-O1 --variant a=-O2 k.s", "that name is taken"),
    ("--cpu skylake --set footprint k.s", "NAME=VALUE"),
    ("--cpu skylake --set rob=1 k.s", "rob_size"), ("--cpu skylake --model real k.s", "hardware"),
    ("--cpu skylake out.h5", "ranked as they were run"), ("--cpu skylak k.s", "skylake")])
def test_wrong_calls_of_rank(run, tmp_path, arguments, message):
    (tmp_path / "k.s").write_text("nop\n")
    result = run("rank", *arguments.split(), status=2)
    assert message in result.stderr and not result.stdout


def test_explain_contrasts_two_kernels(run, run_in, tmp_path):
    scalar = loop("vaddss (%rdi), %xmm0, %xmm0; addq $4, %rdi; cmpq %rdi, %rsi", "jne")
    vector = scalar.replace("vaddss", "vaddps").replace("xmm", "ymm").replace("$4", "$32")
    path = study(run_in, tmp_path, {"scalar.s": scalar, "vector.s": vector})
    call = ["explain", path, "--kernel=scalar", "--versus", "kernel=vector"]
    text = run(*call).stdout
    assert re.search(r"Cycles per element +4\.00\d +0\.500 .*\(-87\.5%\)", text)
    assert re.search(r"\n +1 +0 +-1\.000 +vaddss", text)
    assert re.search(r"that path in B\n +0\.50\d +0\. vaddps .*, executing", text)
    contrast = json.loads(run(*call, "--json").stdout)["Contrast"]
    assert (contrast["Unit"], contrast["A"]["Work"], contrast["B"]["Work"]) == ("element", 1, 8)
    for side, loads in ("A", 1), ("B", 1 / 8):
        ports = {port["Name"]: port[side] for port in contrast["Ports"]}
        assert ports["SKLPort2"] + ports["SKLPort3"] == pytest.approx(loads)
        assert math.isclose(sum(contrast[side]["CriticalPath"].values()),
                            contrast[side]["CyclesPerUnit"], rel_tol=0.01)

    other = study(run_in, tmp_path, {"scalar.s": scalar}, "other", cpu="znver3")
    text = run("explain", path, "--kernel=scalar", "--versus", f"file={other}").stdout
    assert "B: scalar on znver3" in text and "the same instructions per element" in text
    assert re.search(r"SKLPort2 +0\.500 +-\n", text)
    assert "--versus" in run(*call[:-1], "kernel=vectr", status=2).stderr
