"""Seeded random studies: shortcuts change no stored value, and the values are LLVM's.

MCA_SWEEP_SEEDS=FIRST:END runs other seeds.
"""

import os
import random
import re
import subprocess

import h5py
import numpy
import pytest

SEEDS = range(*map(int, os.environ.get("MCA_SWEEP_SEEDS", "0:27").split(":")))
CPUS = [("btver2", "x86"), ("skylake", "x86"), ("znver3", "x86"), ("atom", "x86"),
        ("neoverse-n2", "aarch64"), ("cortex-a57", "aarch64"), ("cortex-a55", "aarch64"),
        ("sifive-p670", "riscv"), ("sifive-u74", "riscv")]
# Lines that one of these CPUs lacks, or that would make a loop or a region of their own.
UNUSABLE = re.compile(r"elsewhere|ret|jalr|LLVM-MCA|<z>|<p>|vfmadd|gather|mulx|ldadd|crc32|aes|"
                      r"sh2add|cpop|^fence")
UNUSABLE_ON = {"atom": re.compile(r"^v|popcnt|lzcnt|pcmpistri"), "sifive-u74": re.compile(r"^v")}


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


def random_values(rng, name, count):
    if name == "noalias":
        choices = [0, 1]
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
        kinds.setdefault(name.split(".")[0], []).append(name)
    kinds.pop("decoder_throughput", None)
    sizes = [kind for kind in kinds if kind in ("rob_size", "prf", "buffer", "load_queue")]
    chosen = [rng.choice(kinds[kind]) for kind in rng.choices([*kinds, *sizes * 2], k=count)]
    if "uop_queue" in chosen:
        chosen.append("decoder_throughput")
    return list(dict.fromkeys(chosen))


def write_study(run, root, folder, seed):
    rng = random.Random(seed)
    cpu, pool = CPUS[seed % len(CPUS)]
    files = [f"k{i}.s" for i in range(3)]
    for name in files:
        (folder / name).write_text(
            random_kernel(rng, root / f"tests/reference/pools/{pool}.txt", cpu))
    names = random_parameters(rng, run("params", "--cpu", cpu, "--names", *files).stdout.split(), 6)
    fixed = [name for name in names[:rng.randint(0, 2)] if name != "uop_queue"][:len(names) - 2]
    axes = [name for name in names if name not in fixed]
    method = rng.choice(["grid", "grid", "grid", "random", "lhs", "sobol", "one-at-a-time"])
    count = max(2, int(300 ** (1 / len(axes)))) if method == "grid" else 8
    sampled = f"samples = 64\nseed = {seed}" if method in ("random", "lhs", "sobol") else ""
    iterations = rng.choice([1, 7, 100, 100, rng.randint(2, 400), "steady", "steady"])
    (folder / "study.ini").write_text("\n".join([
        "[machine]", f"cpu = {cpu}", *(f"{n} = {random_values(rng, n, 1)}" for n in fixed),
        "[kernels]", f"files = {', '.join(files)}", f"iterations = {iterations}",
        "[sweep]", *(f"{n} = {random_values(rng, n, count)}" for n in axes),
        "[design]", f"method = {method}", sampled,
        "[output]", f"statistics = {rng.choice(['summary', 'events', 'events', 'full'])}", ""]))
    return cpu, files, iterations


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
def test_shortcuts_change_no_stored_value(run, root, program, tmp_path, seed):
    cpu, files, iterations = write_study(run, root, tmp_path, seed)
    fast = run("study.ini", "-o", "fast.h5", "-j", 1 + seed % 2, status=None)
    assert fast.returncode in (0, 3), fast.stderr
    run("study.ini", "-o", "plain.h5", "--no-shortcuts", status=fast.returncode)
    with h5py.File(tmp_path / "fast.h5") as ours, h5py.File(tmp_path / "plain.h5") as plain:
        assert "cycles" in ours and set(ours) == set(plain)
        for name in ours:
            numpy.testing.assert_array_equal(ours[name][()], plain[name][()], err_msg=name)
        if iterations != "steady":
            check_against_llvm(program, tmp_path, ours, cpu, files)
