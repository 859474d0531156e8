"""Shortcuts change no stored value, in seeded random studies and along every parameter. Where no
mechanism is on, the values are LLVM's.

MCA_SWEEP_SEEDS=FIRST:END runs other seeds.
"""

import os
import random
import re
import subprocess

import h5py
import numpy
import pytest
import sweeps

SEEDS = range(*map(int, os.environ.get("MCA_SWEEP_SEEDS", "0:45").split(":")))
CPUS = [("btver2", "x86"), ("skylake", "x86"), ("znver3", "x86"), ("atom", "x86"),
        ("neoverse-n2", "aarch64"), ("cortex-a57", "aarch64"), ("cortex-a55", "aarch64"),
        ("sifive-p670", "riscv"), ("sifive-u74", "riscv")]
IN_ORDER = {"atom", "cortex-a55", "sifive-u74"}
BRANCH = {"x86": "jne top", "aarch64": "b.ne top", "riscv": "bne a0, a1, top"}
# Lines that one of these CPUs lacks, or that would make a loop or a region of their own.
UNUSABLE = re.compile(r"elsewhere|ret|jalr|LLVM-MCA|<z>|<p>|vfmadd|gather|mulx|ldadd|crc32|aes|"
                      r"sh2add|cpop|^fence")
UNUSABLE_ON = {"atom": re.compile(r"^v|popcnt|lzcnt|pcmpistri"), "sifive-u74": re.compile(r"^v")}
# The kinds of parameter that LLVM's pipeline has. Every other is a mechanism, or is in PORTABLE.
LLVM_KINDS = {"dispatch_width", "retire_width", "rob_size", "prf", "register_file_size", "buffer",
              "units", "load_queue", "store_queue", "noalias", "uop_queue", "decoder_throughput",
              "call_latency", "latency", "extra_latency", "busy", "uops"}
PORTABLE = {"scheduler_size", "issue_width", "alu_ports", "fp_ports", "load_ports", "store_ports",
            "runs"}
# These need addresses or the outcomes of branches, which the loops here lack.
OF_MEMORY = re.compile(r"l\d\w?\.|memory\.|line_size|prefetch|footprint|predictor|btb|mispredict")
FRONT_END = {"fetch_bytes": 16, "predecode_width": 5, "length_prefix_penalty": 3, "decode_width": 4,
             "complex_decoders": 1, "decoder_uops": 4, "microcode_penalty": 2, "uop_cache_size": 24,
             "uop_cache_width": 4, "taken_branches": 1}


def kind_of(name):
    return name if OF_MEMORY.match(name) else name.split(".")[0]


@pytest.fixture(scope="module")
def choices(run_in, root):
    """Values to try for each kind of parameter, from the ranges in the program's own table."""
    table = run_in(root, "params", "--markdown").stdout
    rows = re.findall(r"^\| `(\S+)` \| (-?\d+)\.\.(\d+)(, unlimited)?", table, re.MULTILINE)
    return {kind_of(name): [n for n in (0, 1, 2, 3, 6, 16, 32) if int(least) <= n <= int(most)]
            + ["unlimited"] * bool(unlimited) for name, least, most, unlimited in rows}


def mechanisms_on(choices):
    switches = [kind for kind in choices
                if choices[kind] == [0, 1] and kind not in LLVM_KINDS | PORTABLE]
    return {**FRONT_END, **dict.fromkeys(switches, 1)}


def parameter_names(run, cpu, files):
    return run("params", "--cpu", cpu, "--names", *files).stdout.split()


def random_kernel(rng, pool, cpu):
    words = {}
    lines = []
    for line in pool.read_text().splitlines():
        name, _, choices = line.partition(" := ")
        if choices:
            words[name] = choices.split()
        elif not UNUSABLE.search(line) and not UNUSABLE_ON.get(cpu, UNUSABLE).search(line):
            lines.append(line)
    chosen = rng.choices(lines, k=rng.randint(1, rng.choice([4, 12, 25])))
    return re.sub(r"<(\w+)>", lambda match: rng.choice(words[match[1]]), "\n".join(chosen) + "\n")


def random_values(rng, name, count, table):
    if name == "noalias" or kind_of(name) not in LLVM_KINDS:
        choices = table[kind_of(name)]
    elif name.startswith("extra_latency"):
        choices = range(-2, 6)
    elif name.startswith(("units", "busy", "latency", "uops")) or name.endswith("width"):
        choices = range(1, 7)
    elif name.startswith("buffer"):
        choices = [0, 1, 2, 3, 5, 8, 13, 30, 60, 200, "unlimited"]
    else:
        choices = [1, 3, 6, 9, 12, 16, 24, 32, 48, 64, 100, 160, 400]
        choices += ["unlimited"] * (name not in ("rob_size", "uop_queue", "call_latency"))
    return ", ".join(map(str, rng.sample(choices, min(count, len(choices)))))


def random_parameters(rng, names, count):
    """A kind first, or the many resources would crowd out the rest."""
    kinds = {}
    for name in names:
        kinds.setdefault(kind_of(name), []).append(name)
    kinds.pop("decoder_throughput", None)
    sizes = [kind for kind in kinds if kind in ("rob_size", "prf", "buffer", "load_queue")]
    chosen = [rng.choice(kinds[kind]) for kind in rng.choices([*kinds, *sizes * 2], k=count)]
    if "uop_queue" in chosen:
        chosen.append("decoder_throughput")
    return list(dict.fromkeys(chosen))


def write_study(run, root, folder, seed, choices):
    rng = random.Random(seed)
    cpu, pool = CPUS[seed % len(CPUS)]
    with_mechanisms = seed // len(CPUS) % 2 == 1 and cpu not in IN_ORDER
    files = [f"k{i}.s" for i in range(3)]
    for name in files:
        suffix = "-mechanisms" if with_mechanisms and name != files[0] else ""
        code = random_kernel(rng, root / f"tests/reference/pools/{pool}{suffix}.txt", cpu)
        is_loop = with_mechanisms and rng.random() < 0.5
        (folder / name).write_text(f"top:\n{code}{BRANCH[pool]}\n" if is_loop else code)
    names = [name for name in parameter_names(run, cpu, files)
             if with_mechanisms or kind_of(name) in LLVM_KINDS]
    names = random_parameters(rng, names, 6)
    baseline = [f"{name} = {value}" for name, value in mechanisms_on(choices).items()
                if with_mechanisms and name not in names and rng.random() < 0.6]
    fixed = [name for name in names[:rng.randint(0, 2)] if name != "uop_queue"][:len(names) - 2]
    axes = [name for name in names if name not in fixed]
    method = rng.choice(["grid", "grid", "grid", "random", "lhs", "sobol", "one-at-a-time"])
    count = max(2, int(300 ** (1 / len(axes)))) if method == "grid" else 8
    sampled = f"samples = 64\nseed = {seed}" if method in ("random", "lhs", "sobol") else ""
    iterations = rng.choice([1, 7, 100, 100, rng.randint(2, 400), "steady", "steady"])
    (folder / "study.ini").write_text("\n".join([
        "[machine]", f"cpu = {cpu}", *baseline,
        *(f"{n} = {random_values(rng, n, 1, choices)}" for n in fixed),
        "[kernels]", f"files = {', '.join(files)}", f"iterations = {iterations}",
        "[sweep]", *(f"{n} = {random_values(rng, n, count, choices)}" for n in axes),
        "[design]", f"method = {method}", sampled,
        "[output]", f"statistics = {rng.choice(['summary', 'events', 'events', 'full'])}", ""]))
    return cpu, files, iterations != "steady" and not with_mechanisms


def check_against_llvm(program, folder, results, cpu, files):
    good = numpy.argwhere(results["status"][:] == 0).tolist()
    cases = random.Random(0).sample(good, min(len(good), 8))
    baseline = list(zip(results["parameter"].asstr(), results["baseline_value"]))
    rows = ""
    for kernel, point in cases:
        settings = baseline + [(n, results[n][point]) for n in results.attrs["point_parameters"]]
        rows += "\t".join([results["kernel"].asstr()[kernel],
                           str(results["iterations"][kernel, point]),
                           *(f"{name}={value}" for name, value in settings)]) + "\n"
    answers = subprocess.run([program.with_name("reference_points"), cpu, *files], cwd=folder,
                             input=rows, text=True, stdout=subprocess.PIPE, check=True).stdout
    assert [list(map(int, line.split()[1:])) for line in answers.splitlines()] == [
        [results["cycles"][kernel, point], *results["stalls"][kernel, point]]
        for kernel, point in cases]


@pytest.mark.parametrize("seed", SEEDS)
def test_shortcuts_change_no_stored_value(run, root, program, tmp_path, choices, seed):
    cpu, files, llvm_can_run_it = write_study(run, root, tmp_path, seed, choices)
    fast = run("study.ini", "-o", "fast.h5", "-j", 1 + seed % 2, status=None)
    assert fast.returncode in (0, 3), fast.stderr
    run("study.ini", "-o", "plain.h5", "--no-shortcuts", status=fast.returncode)
    with h5py.File(tmp_path / "fast.h5") as ours, h5py.File(tmp_path / "plain.h5") as plain:
        assert "cycles" in ours and set(ours) == set(plain)
        for name in ours:
            numpy.testing.assert_array_equal(ours[name][()], plain[name][()], err_msg=name)
        if llvm_can_run_it:
            check_against_llvm(program, tmp_path, ours, cpu, files)


# Between them, these give every kind of parameter something to act on.
KERNELS = {
    "memory": "movq (%rdi), %rax; imulq %rbx, %rax; movq %rax, (%rdi); movl %ecx, 8(%rdi);"
              "addq 8(%rdi), %rcx; vaddps (%rsi,%rdx), %xmm1, %xmm0",
    "chase": "movq (%rax), %rax",
    "chain": "movq %rax, %rbx; imulq %rbx, %rbx; movb %cl, %bl; movq %rbx, %rax",
    "complex": "bswapq %rax; bswapq %rbx; bswapq %rcx; movq %rax, (%rdi)",
    "ports": "movl (%rdi), %eax; movl (%rdi), %ebx; movl %ecx, (%rdx,%rsi)",
    "slow": "leaq 8(%rax,%rbx), %rax; lock incq (%rdi)",
    "floats": "vmulps %xmm1, %xmm1, %xmm0",
    "compares": "cmpl %eax, %ebx",
    "short": "top: cmpq %rax, %rbx; jne top",
    "stack": "pushq %rax; pushq %rbx; leaq 8(%rsp), %rcx; popq %rdx; addw $1000, %si;"
             "shldq %cl, %rax, (%rdi); movabsq $0x123456789, %r8; movabsq $0x123456789, %r9",
    "call": "addq %rax, %rbx; callq function",
    "loop": "top: addq (%rsi,%rdx), %rbx; addw $1000, %ax; subq $1, %rcx; jne top"}


@pytest.mark.parametrize("iterations", [60, "steady"])
@pytest.mark.parametrize("mechanisms", ["off", "on"])
@pytest.mark.parametrize("cpu", ["btver2", "skylake"])
def test_shortcuts_know_every_parameter(run, tmp_path, choices, cpu, mechanisms, iterations):
    files = [f"{name}.s" for name in KERNELS]
    for name, code in zip(files, KERNELS.values()):
        (tmp_path / name).write_text(code.replace(";", "\n") + "\n")
    names = parameter_names(run, cpu, files)
    # Of the hundreds that name instructions, the first of each kind and way of matching is enough.
    names = {name.rpartition(".")[0] if name.count(".") > 1 else name: name for name in names[::-1]}
    names["runs"] = f"runs.{'JALU0' if cpu == 'btver2' else 'SKLPort5'}.load"
    axes = [f"{name} = {', '.join(map(str, choices[kind_of(name)]))}" for name in names.values()]
    baseline = mechanisms_on(choices) if mechanisms == "on" else {}
    study = sweeps.write_study(
        tmp_path, "\n".join(axes), cpu=cpu, kernels=files, iterations=iterations,
        machine="\n".join(f"{name} = {value}" for name, value in baseline.items()),
        more="[design]\nmethod = one-at-a-time")

    fast = run(study, "-o", "fast.h5", status=None)
    assert fast.returncode in (0, 3), fast.stderr
    plain = run(study, "-o", "plain.h5", "--no-shortcuts", status=fast.returncode)
    sweeps.assert_same_values(tmp_path / "fast.h5", sweeps.stored_values(tmp_path / "plain.h5"))
    _, extrapolated, reused = sweeps.tally(fast)
    assert reused and (extrapolated or iterations == "steady")
    assert sweeps.tally(plain)[1:] == (0, 0)

    # A parameter that changes nothing here could be forgotten by a shortcut, and nobody would see.
    if mechanisms == "on" and cpu == "skylake":
        with h5py.File(tmp_path / "plain.h5") as file:
            figures = numpy.vstack([file["cycles"], file["uops"]])
            differs = (figures != figures[:, :1]).any(axis=0)
            acting = {kind_of(name) for name in names.values()
                      if not numpy.allclose(file[name][:][differs], file[name][0], equal_nan=True)}
        idle = sorted(set(map(kind_of, names)) - acting - {"noalias"})
        idle = [kind for kind in idle if not OF_MEMORY.match(kind)]
        assert not idle, f"KERNELS give {idle} nothing to act on"


@pytest.mark.parametrize("level", ["summary", "full"])
def test_a_steady_period_with_a_queue_counts_a_hold_that_nothing_checks(run, tmp_path, level):
    run(sweeps.write_study(tmp_path, "uop_queue = 9", kernels=["chase"], iterations="steady",
                           machine="buffer.JALU0 = 0", more=f"statistics = {level}"))
    with h5py.File(tmp_path / "out.h5") as results:
        assert results["iterations"][0, 0] == 4
