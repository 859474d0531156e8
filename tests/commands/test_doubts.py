"""Doubts stand beside the answers that rest on them, and beside no others."""

import html
import json
import re
import shutil
from pathlib import Path

import h5py
import pytest
from sweeps import write_study

CALL = """.Lloop:
movq (%rbx), %rdi
addq $8, %rbx
callq visit
addq %rax, %r12
cmpq %r13, %rbx
jne .Lloop
"""
SEARCH = """int find(const int *a, int n, int key) {
    int lo = 0, hi = n - 1;
    while (lo <= hi) {
        int m = lo + (hi - lo) / 2;
        if (a[m] == key) return m;
        if (a[m] < key) lo = m + 1; else hi = m - 1;
    }
    return -1;
}
"""
GATHER = "vgatherdps %ymm2, (%rdi,%ymm1,4), %ymm3"
SVE_GATHER = "ld1w {z0.s}, p0/z, [x0, z1.s, uxtw #2]"
RISCV_GATHER = "vsetvli t0, a0, e32, m2, ta, ma\nvluxei32.v v8, (a1), v4"
RETURNS = {"cortex-a9": "bx lr", "z15": "br %r14", "pwr9": "blr"}
ROB = "rob_size = 8..96 step 8"


def function(body):
    return f".globl f\nf:\n{body}\nret\n"


@pytest.fixture
def sweep(run, tmp_path):
    """Runs a study of `texts`, {file: text}, and of stock kernels; returns `show --json`."""
    def run_study(texts, axes="", *, stock=(), out="out.h5", sets=(), **options):
        for name, text in texts.items():
            (tmp_path / name).write_text(text + "\n")
        run(write_study(tmp_path, axes, kernels=(*texts, *stock), **options), "-o", out, "--force",
            *(f"--set={setting}" for setting in sets))
        return json.loads(run("show", out, "--json").stdout)
    return run_study


@pytest.fixture
def call_knee(sweep):
    return lambda axes=ROB, **options: sweep({"with-call.s": CALL}, axes, stock=["dot"],
                                             iterations="steady", **options)


def knee_of(answers, kernel=None):
    return next(knee for knee in answers["knees"] if knee["kernel"] == kernel)


def stored_kinds(path):
    with h5py.File(path) as file:
        return list(file.attrs["doubt_kinds"])


def as_first_release(path):
    with h5py.File(path, "r+") as file:
        for name in ("doubt_kernels", "doubt_kinds", "doubt_texts", "applies_to", "kernel_layouts"):
            del file.attrs[name]


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize("scope", ["every-kernel", "suite"])
def test_a_knee_says_what_it_is_without_the_doubted_kernel(call_knee, sweep, run, scope):
    answers = call_knee(sets=[f"goal.applies_to={scope}"])
    alone = sweep({}, ROB, stock=["dot"], iterations="steady", out="dot.h5")
    assert (knee_of(answers)["smallest_safe"], knee_of(alone)["smallest_safe"]) == (64, 24)
    reason, alternative = knee_of(answers)["doubts"]
    assert reason.startswith("with-call: a call")
    assert alternative == "without with-call, rob_size >= 24"
    assert answers["cheapest"]["doubts"][-1].endswith(
        f"costs {alone['cheapest']['cost']}: rob_size=24")
    assert knee_of(answers, "with-call")["doubts"] == [reason]
    assert knee_of(answers, "dot")["doubts"] == []
    lines = run("show", "out.h5").stdout.splitlines()
    row = next(i for i, line in enumerate(lines) if ">= 64" in line)
    assert lines[row].endswith("? call") and alternative in flat(" ".join(lines[row + 1:row + 3]))


def test_an_answer_with_nothing_against_it_has_no_mark(sweep, run, tmp_path):
    answers = sweep({}, ROB, stock=["dot"], iterations="steady")
    assert re.findall(r'doubts": (\[[^]]*\])', json.dumps(answers)).count("[]") == \
        json.dumps(answers).count('doubts"') > 8
    assert stored_kinds(tmp_path / "out.h5") == []
    for command in (["show", "--all"], ["explain"], ["compare", "out.h5", "--fail-above=1"]):
        result = run(command[0], "out.h5", *command[1:])
        assert "? " not in result.stdout + result.stderr and "doubt" not in result.stderr


def test_a_doubted_kernel_that_decides_nothing_leaves_no_mark(call_knee):
    for answers in (call_knee("prf.JFpuPRF = 2..72 step 2"),
                    call_knee(sets=["kernels.weights=with-call 0"])):
        assert knee_of(answers)["set_by"]["kernel"] == "dot"
        assert knee_of(answers)["doubts"] == answers["cheapest"]["doubts"] == []
        assert answers["kernels"][0]["doubts"]


def test_that_no_machine_will_do_can_rest_on_a_doubt(call_knee):
    answers = call_knee("rob_size = 8..40 step 8")
    assert answers["cheapest"] is None
    assert answers["cheapest_doubts"][-1].endswith("rob_size=24")


@pytest.mark.parametrize("cpu, text, kinds", [
    ("btver2", "callq f", ["call"]),
    ("skylake", "syscall", ["call"]),
    ("neoverse-n1", "svc #0", ["call"]),
    ("btver2", "cpuid", ["placeholder"]),
    ("btver2", "addq %rax, (%rdi)", ["memory"]),
    ("btver2", "lock incq (%rdi)\naddq $8, %rdi", ["atomic"]),
    ("haswell", "vaddps %zmm0, %zmm1, %zmm2", ["extension"]),
    ("btver2", function("1: testq %rdi, %rdi\nje 2f\nincq %rax\n2: decq %rsi\njne 1b"), ["path"]),
    ("btver2", function("1: testq %rdi, %rdi\nje 2f\nincq %rax\ndecq %rsi\njne 1b\n2:"), []),
    ("btver2", "je .La\nincq %rax\njmp .Lb\n.La: decq %rax\n.Lb: nop", ["path"]),
    ("znver4", GATHER, ["gather"]),
    ("znver4", "vpscatterdd %zmm3, (%rdi,%zmm1,4) {%k1}", ["gather"]),
    ("skylake", GATHER, []),
    ("neoverse-n2", "st1d {z0.d}, p0, [x0, z1.d]", ["gather"]),
    ("neoverse-n2", "st1d {z0.d}, p0, [x0]", []),
    ("neoverse-v2", SVE_GATHER, []),
    ("a64fx", SVE_GATHER, []),
    ("tt-ascalon-d8", RISCV_GATHER, ["gather"]),
    ("sifive-x280", RISCV_GATHER, []),
    ("sifive-x280", "vadd.vv v1, v2, v3", ["vector-state"]),
    ("knl", "addq %rax, %rbx", ["borrowed-model"]),
])
def test_each_kind_is_data_in_the_file(sweep, run, tmp_path, cpu, text, kinds):
    answers = sweep({"k.s": text}, "dispatch_width = 1..4", cpu=cpu)
    assert stored_kinds(tmp_path / "out.h5") == kinds
    assert len(answers["doubts"]) == len(kinds)
    assert set(answers["doubts"]) <= set(knee_of(answers)["doubts"])
    assert set(answers["doubts"]) <= set(answers["cheapest_doubts"])
    assert ("gather" in kinds) == any("as one access" in text for text in answers["warnings"])
    if not text.startswith("je "):  # The first release knew nothing of a snippet's branches.
        as_first_release(tmp_path / "out.h5")
        assert json.loads(run("show", "out.h5", "--json").stdout) == answers


def test_a_lock_that_is_timed_is_in_no_doubt(sweep):
    text = "lock incq (%rdi)\naddq $8, %rdi"
    assert sweep({"k.s": text}, machine="atomic_latency = 18")["doubts"] == []


@pytest.mark.parametrize("text, setting", [("cpuid", "latency.mnemonic.cpuid = 40"),
                                           ("addq %rax, (%rdi)", "noalias = no")])
def test_a_baseline_can_settle_a_doubt(sweep, run, tmp_path, text, setting):
    (tmp_path / "mend.ini").write_text(f"[machine]\n{setting}\n")
    assert sweep({"k.s": text}, machine="overlay = mend.ini")["doubts"] == []
    as_first_release(tmp_path / "out.h5")
    assert json.loads(run("show", "out.h5", "--json").stdout)["doubts"] == []


@pytest.mark.parametrize("cpu, kinds", [("btver2", []), ("atom", ["memory"])])
def test_a_setting_that_cannot_act_settles_nothing(sweep, tmp_path, cpu, kinds):
    sweep({"k.s": "addq %rax, (%rdi)"}, cpu=cpu, machine="memory_dependences = yes")
    assert stored_kinds(tmp_path / "out.h5") == kinds


@pytest.mark.parametrize("cpu, body, kinds", [
    ("skylake", "incl %edi\njmp g", ["call"]),
    ("skylake", "incl %edi\njmp *%rax", ["call"]),
    ("skylake", "jmp 1f\n1: ret", []),
    ("skylake", "jmp *%rax\nincl %edi\njmp *%rcx\nret", ["path"]),
    ("neoverse-n1", "add w0, w0, #1\nb g", ["call"]),
    ("neoverse-n1", "add w0, w0, #1\nret", []),
    ("neoverse-n1", "add w0, w0, #1\nbr x1", ["call"]),
    ("sifive-p550", "addi a0, a0, 1\ntail g", ["call"]),
    ("sifive-p550", "addi a0, a0, 1\nret", []),
    ("cortex-a9", "add r0, r0, #1\nbx lr", []),
    ("z15", "aghi %r2, 1\nbr %r14", []),
    ("pwr9", "addi 3, 3, 1\nblr", []),
])
def test_a_selected_function_that_jumps_away(sweep, tmp_path, cpu, body, kinds):
    sweep({"k.s": f".globl f\nf:\n{body}\n.globl g\ng: {RETURNS.get(cpu, 'ret')}"}, cpu=cpu,
          sets=["kernels.select=f"])
    assert stored_kinds(tmp_path / "out.h5") == kinds


def test_a_file_of_the_first_release_marks_only_the_loop_with_branches(sweep, run, tmp_path):
    loops = "1: decq %rdx\njne 1b\n2: testq %rdi, %rdi\nje 3f\nincq %rax\n3: decq %rsi\njne 2b"
    sweep({"a.s": function(loops), "b.s": function("1: nop\njne 1b\n2: nop\njne 2b")})
    as_first_release(tmp_path / "out.h5")
    kernels = json.loads(run("show", "out.h5", "--json").stdout)["kernels"]
    assert [kernel["kernel"] for kernel in kernels if kernel["doubts"]] == ["a:f:2"]


def test_the_released_study_keeps_its_hash(run, tmp_path):
    folder = Path(__file__).parent / "format-1"
    run(folder / "study.ini", "-o", "new.h5", "--set", "goal.applies_to=every-kernel")
    with h5py.File(folder / "study.h5") as old, h5py.File(tmp_path / "new.h5") as new:
        assert new.attrs["resolved_config"] == old.attrs["resolved_config"]
        assert (new.attrs["study_hash"] == old.attrs["study_hash"]) == \
            (new.attrs["llvm_version"] == old.attrs["llvm_version"])


def test_a_kind_of_a_later_release_is_passed_on(call_knee, run, tmp_path):
    call_knee()
    with h5py.File(tmp_path / "out.h5", "r+") as file:
        file.attrs["doubt_kinds"], file.attrs["doubt_texts"] = ["novel"], ["it is new"]
    assert "? novel\n    ? with-call: it is new" in run("show", "out.h5").stdout


def test_no_steady_state_is_a_doubt_where_it_occurs(sweep, run, tmp_path):
    answers = sweep({}, ROB, stock=["dot", "chase"], iterations="steady")
    setter = knee_of(answers)["set_by"]["kernel"]
    row = [kernel["kernel"] for kernel in answers["kernels"]].index(setter)
    for variable, point, marked in [("curve_status", 1, (True, False)),
                                    ("status", 11, (False, False)),
                                    ("status", answers["cheapest"]["point"], (False, True))]:
        shutil.copy(tmp_path / "out.h5", tmp_path / "edited.h5")
        with h5py.File(tmp_path / "edited.h5", "r+") as file:
            file[variable][row, point] = 1
        edited = json.loads(run("show", "edited.h5", "--json").stdout)
        assert tuple("no steady state" in str(answer["doubts"])
                     for answer in (knee_of(edited), edited["cheapest"])) == marked


@pytest.mark.parametrize("axis, words, saturation_words", [
    ("rob_size = 32..64 step 8", "nothing below 32", None),
    ("rob_size = 8..24 step 8", None, "still gains at 24"),
    ("rob_size = 4, 8", "beyond 8", "still gains at 8"),
    ("prf.JFpuPRF = 2, unlimited", "above 2", "above 2"),
    ("store_queue = 1..4", None, None),
    ("noalias = no, yes", None, None),
    ("latency.load = 1..4", "nothing above 4", None),
    ("latency.load = 4, 400", None, None),
])
def test_a_knee_at_the_end_of_its_range(sweep, axis, words, saturation_words):
    knee = knee_of(sweep({}, axis, stock=["dot"], iterations="steady"))
    for key, expected in (("doubts", words), ("saturation_doubts", saturation_words)):
        assert len(knee[key]) == bool(expected)
        assert all(expected in doubt and "range" in doubt for doubt in knee[key])


def kernel_lines(run, *arguments):
    result = run("kernels", "-i", *arguments)
    assert "has branches" in result.stderr
    return [flat(line) for line in result.stdout.splitlines()[2:]]


def test_a_binary_search_takes_one_arm(run, tmp_path):
    (tmp_path / "find.c").write_text(SEARCH)
    lines = kernel_lines(run, "--cpu", "sifive-p550", "find.c")
    assert sum(line.startswith("mv ") for line in lines) == 1


@pytest.mark.parametrize("cpu, first, between, second, both_run", [
    ("sifive-p550", "bge a3, a2,", "", "blt a3, a2,", False),
    ("sifive-p550", "bgeu a3, a2,", "", "bgeu a2, a3,", False),
    ("sifive-p550", "beqz a3,", "", "bnez a3,", False),
    ("sifive-p550", "bge a3, a2,", "", "bge a3, a2,", True),
    ("sifive-p550", "bge a3, a2,", "", "bltu a3, a2,", True),
    ("sifive-p550", "bge a3, a2,", "addi a3, a3, 1", "blt a3, a2,", True),
    ("skylake", "jge", "", "jle", False),
    ("skylake", "jge", "cmpq %rax, %rbx", "jl", True),
    ("neoverse-v2", "b.hs", "", "b.lo", False),
    ("neoverse-v2", "tbz x0, #3,", "", "tbnz x0, #3,", False),
    ("neoverse-v2", "tbz x0, #3,", "", "tbnz x0, #4,", True),
    ("neoverse-v2", "cbz x0,", "mov w0, w5", "cbnz x0,", True),
])
def test_a_branch_follows_an_earlier_one_on_the_same_values(run, tmp_path, cpu, first, between,
                                                            second, both_run):
    back = {"sifive-p550": "bnez a6,", "skylake": "jo", "neoverse-v2": "cbnz x9,"}[cpu]
    body = f"{first} 2f\nnop\n2: {between}\n{second} 3f\nnop\n3: "
    for text, options in ((f"1: {body}{back} 1b", []), (body, ["--select", "f"])):
        (tmp_path / "k.s").write_text(function(text))
        assert kernel_lines(run, "--cpu", cpu, "k.s", *options).count("nop") == 1 + both_run


def test_compare_marks_kernels_the_mean_and_the_gate(call_knee, run):
    call_knee("", out="a.h5")
    call_knee("", out="b.h5", machine="rob_size = 32")
    result = run("compare", "a.h5", "b.h5", "--fail-above", "2", status=1)
    assert re.search(r"with-call .* \? call\n", result.stdout)
    assert not re.search(r"dot .*\?", result.stdout)
    assert "without with-call, the mean changes by 0%" in flat(result.stdout)
    assert "without with-call, the gate passes" in result.stderr
    found = json.loads(run("compare", "a.h5", "b.h5", "--json", "--fail-above=99").stdout)
    assert [bool(kernel["doubts"]) for kernel in found["kernels"]] == [True, False]
    assert found["gate"]["passes"] and found["gate"]["doubts"][-1].endswith("still passes")


def test_every_command_passes_on_a_borrowed_model(sweep, run):
    sweep({}, stock=["dot"], cpu="haswell", out="own.h5")
    words = sweep({}, stock=["dot"], cpu="knl")["doubts"][0]
    assert "borrows that of haswell" in words
    compared = run("compare", "own.h5", "out.h5")
    assert words in compared.stdout and words in compared.stderr
    assert json.loads(run("compare", "out.h5", "own.h5", "--json").stdout)["doubts"] == [words]
    assert words in run("show", "out.h5").stdout.splitlines()[1]
    assert words in run("explain", "out.h5").stderr
    assert json.loads(run("explain", "out.h5", "--json").stdout)["doubts"] == [words]
    assert words in run("plot", "out.h5", "--format", "svg").stderr


def test_many_doubts_still_fit_a_screen(sweep, run):
    texts = {f"{'long' * 20}{i}.s": CALL + "cpuid\n" * i for i in range(14)}
    sweep(texts, "all = 25%, 50%, 100%", cpu="knl", iterations=10,
          more="[design]\nmethod = one-at-a-time\n[goal]\ncost = rob_size")
    lines = run("show", "out.h5").stdout.splitlines()
    assert len(lines) < 40 and max(map(len, lines)) <= 100
    assert "other doubted kernels" in flat(run("show", "out.h5", "--all").stdout)


def test_the_report_opens_with_the_limits_and_lists_knees_once(sweep, run, tmp_path):
    sweep({"<b>.s": CALL}, ROB, stock=["dot"], iterations="steady",
          sets=["output.statistics=summary"])
    run("report", "out.h5", "-o", "page.html")
    page = re.sub(r"<img [^>]*>", "", (tmp_path / "page.html").read_text())
    assert re.findall("<h2>(.*?)<", page)[0] == "What the model does not see"
    assert "<b>" not in page and page.count("At 56,") == 1
    knee = html.unescape(re.search(r"<h3>Knees</h3><ul><li>(.*?)</li>", page)[1])
    assert 'class="doubt"' in knee and "without <b>, rob_size >= 24" in knee
    assert "rob_size=24" in re.search(r'<p class="answer">.*', page)[0]


def test_the_report_names_no_limit_that_the_baseline_lifts(sweep, run, tmp_path):
    sweep({}, stock=["dot"], machine="memory_dependences = yes\nfetch_bytes = 16",
          sets=["output.statistics=summary"])
    run("report", "out.h5", "-o", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "unrelated pointers" in page and "fetch never misses" in page
    assert "never waits for a store" not in page and "always at hand" not in page
