"""Where the time of a recording goes: `explain`, `kernels` and `hot_loops`."""

import json
import re
import shutil
import subprocess

import h5py
import pytest

from test_record_code import EXIT, WALKS

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["qemu-x86_64", "clang-22", "ld.lld-22"])),
    reason="needs qemu-user, clang-22 and lld-22")

# `chase` loads 4000 new lines, each after the one before. `toss` branches on random bits, and
# `spin` runs the most instructions and meets no trouble.
TROUBLES = f"""
    call chase; call toss; call _ZN4idle4spinEv; {EXIT}
    .globl chase, toss, _ZN4idle4spinEv
    chase: mov $0x400000, %ebx; mov $4000, %ecx
    1: mov (%rbx), %rax; lea 4160(%rbx,%rax), %rbx; dec %ecx; jnz 1b; ret
    toss: mov $8000, %ecx; mov $1, %eax; movabs $6364136223846793005, %rdx
    2: imul %rdx, %rax; add $1, %rax; js 3f; inc %esi; 3: dec %ecx; jnz 2b; ret
    _ZN4idle4spinEv: mov $30000, %ecx
    4: inc %eax; dec %ecx; jnz 4b; ret"""


def record(run_in, folder, code, arch="x86_64", name="a"):
    source = f".globl _start\n_start: {code}\n.bss\n.zero 17000000\n"
    subprocess.run(["clang-22", f"--target={arch}-linux-gnu", "-c", "-xassembler", "-", "-o",
                    "a.o"], input=source, text=True, cwd=folder, check=True)
    subprocess.run(["ld.lld-22", "-Tbss=0x400000", "a.o", "-o", "a"], cwd=folder, check=True)
    run_in(folder, "record", "-q", "-o", f"{name}.trace", "./a", status=None)


def write_study(folder, keys="", cpu="znver4", model="llvm", files="a.trace"):
    (folder / "a.ini").write_text(f"[machine]\ncpu = {cpu}\nmodel = {model}\n[kernels]\n"
                                  f"files = {files}\n{keys}\n[output]\nfile = a.h5\n")


@pytest.fixture(scope="module")
def troubles(run_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("troubles")
    record(run_in, folder, TROUBLES)
    (folder / "k.s").write_text("addq %rax, %rbx\n")
    write_study(folder, model="hardware", files="a.trace, k.s")
    run_in(folder, "a.ini")
    return folder


@pytest.fixture
def explain(run_in, troubles):
    def run_explain(*words, **options):
        kernel = [] if "--kernel" in words else ["--kernel", "a"]
        return run_in(troubles, "explain", "a.h5", *kernel, *words, **options)
    return run_explain


@pytest.fixture
def loops_of(run, run_in, tmp_path):
    """The trips and the length of each hot loop of some code, by name."""
    def listed(code, *words, arch="x86_64"):
        record(run_in, tmp_path, code, arch)
        return rows_of(run("kernels", "--hot-loops", "100%", *words, "a.trace").stdout)
    return listed


@pytest.fixture
def weights_with(run, troubles, tmp_path):
    shutil.copy(troubles / "a.trace", tmp_path)

    def weights(keys, **study):
        write_study(tmp_path, keys, **study)
        run("a.ini", "--force")
        with h5py.File(tmp_path / "a.h5") as file:
            return dict(zip(file["kernel"].asstr(), file["weight"]))
    return weights


def rows_of(listing):
    return {name: (int(trips), int(length))
            for name, trips, length in re.findall(r"^  a:(\S+) +\S+% +(\d+) +(\d+)", listing, re.M)}


def by_name(rows):
    return {row["Name"]: row for row in rows}


def test_the_profile_finds_the_known_culprits(explain, troubles):
    (profile,) = json.loads(explain("--json").stdout)["Recordings"]
    functions = by_name(profile["Functions"])
    assert list(functions) == ["chase", "toss", "idle::spin", "_start"]
    assert functions["idle::spin"]["Instructions"] == 90002
    with h5py.File(troubles / "a.h5") as file:
        assert profile["TotalCycles"] == file["baseline_cycles_per_iteration"][0]
    assert sum(row["Share"] for row in functions.values()) == pytest.approx(1, abs=1e-4)
    assert sum(row["Mispredicts"] for row in functions.values()) == profile["Mispredicts"]

    load, branch = profile["Loads"][0], profile["Branches"][0]
    assert (load["Name"], load["Text"]) == ("chase+0xa", "movq (%rbx), %rax")
    assert load["Executions"] == 4000 and load["Misses"] == dict(l1i=0, l1d=4000, l2=4000, l3=4000)
    assert load["Share"] > 0.95 * functions["chase"]["Share"]
    assert branch["Text"] == f"js {int(branch['Address'], 16) + 4:#x}"
    assert branch["Executions"] == 8000 and 3500 < branch["Mispredicts"] < 4500

    loops = by_name(profile["Loops"])
    assert list(loops) == ["chase+0xa", "toss+0x14", "idle::spin+0x5"]
    assert loops["chase+0xa"]["Trips"] == 3999
    assert loops["toss+0x14"]["Cycles"] == pytest.approx(functions["toss"]["Cycles"], rel=0.01)


def test_the_text_names_estimates_and_is_cut_to_the_top(explain):
    exact = explain("--top", "1", "--output-asm-variant=1").stdout
    assert "estimate" not in exact and "in 3 more" in exact and "idle::spin" not in exact
    assert re.search(r"4000  chase\+0xa \(0x\w+\): mov rax, qword ptr \[rbx\]", exact)
    assert re.search(r"Total Cycles: +\d+ \+- \S+%, estimated from 12 windows",
                     explain("--windows", "12").stdout)


def test_a_contrast_names_what_gained(explain):
    document = json.loads(explain("--versus", "predictor_size=unlimited", "--json").stdout)
    first, second = document["Recordings"]
    change = document["Contrast"]["Functions"][0]
    assert change["Name"] == "toss" and document["Contrast"]["Loops"][0]["Name"] == "toss+0x14"
    assert change["B"] - change["A"] == pytest.approx(
        second["TotalCycles"] - first["TotalCycles"], rel=0.05)
    assert second["Branches"] == []
    assert re.search(r"function\n.* \+\d+\.\d+%  chase\n",
                     explain("--versus", "memory.latency=200%").stdout)


@pytest.mark.parametrize("words, message", [
    (["--timeline"], "hot_loops = 90%"),
    (["--all-views"], "views are of a loop"),
    (["--iterations", "5"], "whole run"),
    (["--windows", "0"], "auto or all"),
    (["--versus", "kernel=k"], "a is a recording and k is not"),
    (["--kernel", "k", "--versus", "kernel=a"], "a is a recording and k is not"),
    (["--kernel", "k", "--top", "3"], "--top is for a recording"),
])
def test_explain_refuses_what_does_not_suit(explain, words, message):
    assert message in explain(*words, status=2).stderr


@pytest.mark.parametrize("command", ["mca", "measure"])
def test_commands_for_loops_refuse_a_recording(run_in, troubles, command):
    assert "is a recording" in run_in(troubles, command, "a.trace", status=None).stderr


@pytest.mark.parametrize("arch, cpu, name", [("x86_64", "atom", "_start+0xa"),
                                             ("aarch64", "cortex-a55", "_start+0x8"),
                                             ("riscv64", "sifive-u74", "_start+0x8")])
def test_a_short_call_is_inlined_and_the_loop_outlives_the_recording(run, loops_of, tmp_path, arch,
                                                                     cpu, name):
    assert loops_of(WALKS[arch], arch=arch) == {name: (999, 7)}
    write_study(tmp_path, "hot_loops = 90%", cpu)
    assert "call" not in run("a.ini").stderr
    (tmp_path / "a.trace").unlink()
    (region,) = json.loads(run("explain", "a.h5", "--json").stdout)["CodeRegions"]
    assert len(region["Instructions"]) == 7
    with h5py.File(tmp_path / "a.h5") as file:
        assert region["SummaryView"]["TotalCycles"] == file["cycles"][0, 0] < 100 * 100
        assert "hot_loops = 90%" in file.attrs["resolved_config"]


def test_each_path_and_each_nested_loop_is_a_kernel(loops_of):
    code = f"""mov $100, %edx
        1: mov $400, %ecx
        2: test $3, %cl; jnz 3f; nop; nop; nop; 3: dec %ecx; jnz 2b
        dec %edx; jnz 1b; {EXIT}"""
    loops = loops_of(code)
    assert loops["_start+0xa"] == (29900, 4) and loops["_start+0xa:2"] == (10000, 7)
    assert loops["_start+0x5"] == (99, 7) and len(loops) == 3


def test_recursion_and_rep_are_no_loops(run, run_in, tmp_path):
    record(run_in, tmp_path, f"""mov $0x400000, %edi; mov $99999, %ecx; rep stosb
        mov $300, %ecx; call f; {EXIT}; f: dec %ecx; jz 1f; call f; 1: ret""")
    assert "a.trace: has no hot loop" in run("kernels", "a.trace", status=2).stderr


def test_a_long_call_stays_a_call(run, loops_of):
    code = f"mov $50, %ecx; 1: call f; dec %ecx; jnz 1b; {EXIT}; f: .rept 600; nop; .endr; ret"
    assert loops_of(code) == {"_start+0x5": (49, 3)}
    warnings = run("kernels", "--cpu", "znver4", "a.trace").stderr
    assert "cover only 0.4% of its instructions, and not 90%" in warnings
    assert "does not follow calls" in warnings


def test_a_loop_that_the_model_lacks_is_skipped(run, loops_of):
    code = f"""mov $900, %ecx; 1: vpaddd %ymm0, %ymm1, %ymm2; dec %ecx; jnz 1b
        mov $100, %ecx; 2: nop; dec %ecx; jnz 2b; {EXIT}"""
    assert len(loops_of(code)) == 2
    result = run("kernels", "--cpu", "btver2", "a.trace")
    assert list(rows_of(result.stdout).values()) == [(99, 3)]
    assert "_start+0x5 skipped: the model of btver2 lacks vpaddd" in result.stderr
    assert "cover only 9.8%" in result.stderr


def test_an_indirect_jump_closes_a_loop(run, loops_of, tmp_path):
    code = f"mov $500, %ecx; lea 1f(%rip), %rax; 1: dec %ecx; jz 2f; jmp *%rax; 2: {EXIT}"
    assert list(loops_of(code).values()) == [(499, 3)]
    write_study(tmp_path, "hot_loops = 90%")
    run("a.ini")
    with h5py.File(tmp_path / "a.h5") as file:
        assert file.attrs["kernel_layouts"][0].startswith("loop ")


def test_weights_follow_the_shares_and_the_users_multiply_them(weights_with):
    weights = weights_with("hot_loops = 99%")
    assert len(weights) == 4 and sum(weights.values()) == pytest.approx(1)
    assert weights["a:idle::spin+0x5"] / weights["a:chase+0xa"] == pytest.approx(
        29999 * 3 / (3999 * 4))
    assert weights_with("hot_loops = 50%") == {"a:idle::spin+0x5": 1}
    scaled = weights_with("hot_loops = 99%\nweights = a 2, toss* 0")
    assert scaled == {name: 0 if "toss" in name else 2 * weights[name] for name in weights}


@pytest.mark.parametrize("key, kept", [
    ("select = toss", ["toss+0x14", "toss+0x14:2"]),
    ("select = a:toss+0x14:2, spin", ["idle::spin+0x5", "toss+0x14:2"]),
    ("exclude = toss+0x14, _ZN4idle4spinEv", ["chase+0xa"]),
])
def test_loops_are_selected_by_name(weights_with, key, kept):
    weights = weights_with(f"hot_loops = 99%\n{key}")
    assert sorted(weights) == [f"a:{name}" for name in kept]
    assert sum(weights.values()) == pytest.approx(1)


def test_the_same_loops_with_other_weights_are_another_study(run, run_in, tmp_path):
    hashes = set()
    write_study(tmp_path, "hot_loops = 99%")
    for trips in (200, 300):
        record(run_in, tmp_path, f"""mov $900, %ecx; 1: inc %eax; dec %ecx; jnz 1b
            mov ${trips}, %ecx; 2: nop; dec %ecx; jnz 2b; {EXIT}""")
        run("a.ini", "--force")
        with h5py.File(tmp_path / "a.h5") as file:
            hashes.add(file.attrs["study_hash"])
    assert len(hashes) == 2


@pytest.mark.parametrize("share", ["90", "0.9", "0%", "101%", "9,5%", "most"])
def test_a_share_is_a_percentage(run, troubles, tmp_path, share):
    write_study(tmp_path, f"hot_loops = {share}", files=troubles / "a.trace")
    assert "a.ini:6: " in run("a.ini", status=2).stderr
