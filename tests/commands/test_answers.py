"""`show` and `compare`, against the definitions worked out again from the file's raw values."""

import fcntl
import json
import math
import pty
import shutil
import struct
import termios

import h5py
import numpy as np
import pytest

KERNELS = {
    "chain": "vaddps %xmm0, %xmm1, %xmm1\nvmulps %xmm1, %xmm2, %xmm2\n",
    "wide": "vmulps %xmm0, %xmm1, %xmm2\nvaddps %xmm2, %xmm2, %xmm3\nvaddps %xmm3, %xmm3, %xmm4\n",
    "load": "movq (%rdi), %rax\naddq %rax, %rbx\nimulq %rcx, %rdx\n",
}
GRID = "prf.JFpuPRF = 2, 3, 4, 6, 8, 16, unlimited\nrob_size = 2, 4, 8, 64\ndispatch_width = 1, 2\n"
AXES = ["prf.JFpuPRF", "rob_size", "dispatch_width"]


def sweep(run_in, folder, name="study", axes=GRID, more="", kernels=KERNELS, options=(), status=0):
    for kernel, text in kernels.items():
        (folder / f"{kernel}.s").write_text(text)
    files = ", ".join(f"{kernel}.s" for kernel in kernels)
    (folder / f"{name}.ini").write_text(
        f"[machine]\ncpu = btver2\n[kernels]\nfiles = {files}\n[sweep]\n{axes}\n{more}\n")
    run_in(folder, f"{name}.ini", "-o", f"{name}.h5", "--force",
           *(word for option in options for word in ("--set", option)), status=status)
    return folder / f"{name}.h5"


def answers_of(run_in, path):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")
    return json.loads(run_in(path.parent, "show", "--json", path).stdout, parse_constant=refuse)


def row(rows, parameter, kernel):
    [found] = [r for r in rows if (r["parameter"], r["kernel"]) == (parameter, kernel)]
    return found


def raw(path, *names):
    with h5py.File(path) as file:
        return [file[name].asstr()[:] if file[name].dtype == object else file[name][:]
                for name in names]


@pytest.fixture(scope="module")
def grid(run_in, tmp_path_factory):
    return sweep(run_in, tmp_path_factory.mktemp("grid"), options=["kernels.weights=wide 3"],
                 more="[goal]\ncost = min(prf.JFpuPRF, 99) + rob_size + 10 * dispatch_width")


@pytest.fixture(scope="module")
def answers(run_in, grid):
    return answers_of(run_in, grid)


def suite_of(path):
    cycles, weights = raw(path, "cycles_per_iteration", "weight")
    return np.exp(np.average(np.log(cycles), axis=0, weights=weights))


def test_knees_follow_their_definition(grid, answers):
    names, parameters, values, cycles, baseline = raw(
        grid, "kernel", "curve_parameter", "curve_value", "curve_cycles_per_iteration",
        "baseline_cycles_per_iteration")

    def least(swept, good):
        safe = [value for i, value in enumerate(swept) if good[:, i:].all()]
        return None if not safe else "unlimited" if math.isinf(safe[0]) else safe[0]

    for axis in AXES:
        swept, curves = values[parameters == axis], cycles[:, parameters == axis]
        safe = curves <= 1.02 * baseline[:, None]
        saturated = curves <= 1.02 * curves.min(axis=1, keepdims=True)
        for kernel in [None, *names]:
            chosen = (names == kernel) | (kernel is None)
            knee = row(answers["knees"], axis, kernel)
            assert knee["smallest_safe"] == least(swept, safe[chosen])
            assert knee["saturates_at"] == least(swept, saturated[chosen])


def test_a_knee_names_its_kernel_and_stall(answers):
    for axis, stall in [("prf.JFpuPRF", "register_file"), ("rob_size", "rob")]:
        cause = row(answers["knees"], axis, None)["set_by"]
        assert (cause["kernel"], cause["stall"]) == ("wide", stall)
        assert cause["loss"] > 0.02


def test_grid_shares_are_the_analysis_of_variance(grid, answers):
    names, cycles = raw(grid, "kernel", "cycles_per_iteration")
    assert answers["sensitivity_method"] == "grid"
    for kernel, response in [*zip(names, cycles), (None, suite_of(grid))]:
        cube = response.reshape(7, 4, 2)
        for i, axis in enumerate(AXES):
            share = row(answers["sensitivity"], axis, kernel)
            alone = cube.mean(axis=tuple({0, 1, 2} - {i})).var() / cube.var()
            assert share["first_order"] == pytest.approx(alone, abs=1e-9)
            assert share["total"] == pytest.approx(cube.var(axis=i).mean() / cube.var(), abs=1e-9)
    both = cube.mean(axis=2)
    assert answers["pairs"][0] == {"parameters": AXES[:2], "share": pytest.approx(
        (both.var() - both.mean(axis=0).var() - both.mean(axis=1).var()) / cube.var())}


def test_the_front_and_the_cheapest_agree_with_brute_force(grid, answers):
    registers, rob, width, cycles, baseline = raw(grid, *AXES, "cycles_per_iteration",
                                                  "baseline_cycles_per_iteration")
    cost, suite = np.minimum(registers, 99) + rob + 10 * width, suite_of(grid).round(11)
    front = {(c, s) for c, s in zip(cost, suite)
             if not ((cost <= c) & (suite <= s) & ((cost < c) | (suite < s))).any()}
    assert [(cost[m["point"]], suite[m["point"]]) for m in answers["pareto"]] == sorted(front)
    safe = (cycles <= 1.02 * baseline[:, None]).all(axis=0)
    assert answers["cheapest"]["cost"] == cost[safe].min()
    assert answers["safe_points"] == safe.sum()
    assert answers["cost"]["baseline"] == 72 + 64 + 20
    assert answers["suite"]["worst"] == pytest.approx(suite.max())


def test_an_unlimited_size_does_not_hide_the_cheapest(run_in, tmp_path):
    found = answers_of(run_in, sweep(
        run_in, tmp_path, axes="load_queue = 1, stock\ndispatch_width = 2, 4",
        kernels={"loads": "movq (%rdi), %rax\n"}))
    assert found["cheapest"]["parameters"] == {"load_queue": "unlimited", "dispatch_width": 2}
    assert found["cheapest"]["cost"] == found["cost"]["baseline"] == 2 + 1
    assert found["cheapest"] in found["pareto"]


def test_many_stuck_kernels_do_not_flood_the_screen(run, tmp_path):
    (tmp_path / "k.s").write_text("# LLVM-MCA-BEGIN\nrdmsr\n# LLVM-MCA-END\n" * 30)
    (tmp_path / "s.ini").write_text("[machine]\ncpu = alderlake\n[kernels]\nfiles = k.s\n")
    warned = run("s.ini", status=3).stderr
    assert warned.count(" is stuck") == 10 and "and 50 more" in warned
    assert run("show", "--all", "results/s.h5").stdout.count(" is stuck") == 60


def test_a_sweep_ends_with_the_summary(run_in, grid):
    shown = run_in(grid.parent, "show", grid.name).stdout
    names, cycles, baseline = raw(grid, "kernel", "cycles_per_iteration",
                                  "baseline_cycles_per_iteration")
    for name, values, stock in zip(names, cycles, baseline):
        [cells] = [line.split() for line in shown.splitlines() if line.startswith(f"  {name} ")]
        assert [cells[1], cells[2], cells[4]] == [f"{x:.2f}" for x in
                                                  (stock, values.min(), values.max())]
    assert "  register_file\n" in shown
    assert shown in run_in(grid.parent, "study.ini", "-o", grid.name, "--force", "--set",
                           "kernels.weights=wide 3").stdout


def shown_on_terminal(run, path, columns):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
    with open(ours, encoding="utf-8") as terminal, open(theirs, "w") as output:
        run("show", path, stdout=output)
        print("end", file=output, flush=True)
        return [line.rstrip("\n") for line in iter(terminal.readline, "end\n")]


@pytest.mark.parametrize("count, name, method", [
    (60, "long_name_" * 9, "one-at-a-time"), (60, "long_name_" * 9, "lhs"), (11, "k", "lhs")])
def test_a_summary_fits_one_screen(run, run_in, tmp_path, count, name, method):
    regions = "".join(f"# LLVM-MCA-BEGIN {name}{i}\n{KERNELS['wide'] * (1 + i % 3)}"
                      "# LLVM-MCA-END\n" for i in range(count))
    idle = [f"machine.extra_latency.mnemonic.{'absent' * 8}{i}=1" for i in range(4)]
    path = sweep(run_in, tmp_path, "s" * 120, "all = 50%, 200%", kernels={"many": regions},
                 options=[f"design.method={method}", "design.samples=20", "goal.max_loss=500%",
                          "kernels.iterations=20", *idle])
    for lines, width in [(run("show", path.name).stdout.splitlines(), 100),
                         (shown_on_terminal(run, path.name, 80), 80)]:
        assert 36 <= len(lines) <= 39 and max(map(len, lines)) <= width
        for section in ("Knees", "Share of variance", "Cycles per iteration", "Warnings"):
            assert any(line.startswith(section) for line in lines)
    if count == 11:
        assert all(f"many:k{i} " in run("show", path.name).stdout for i in range(count))
    whole = run("show", "--all", path.name).stdout
    assert all(f"{name}{i} " in whole for i in range(count))


@pytest.mark.parametrize("method, options, tolerance", [
    ("saltelli", ["design.method=saltelli", "design.samples=512"], 0.08),
    ("sample", ["design.method=lhs", "design.samples=1000"], 0.12)])
def test_samples_estimate_the_grids_shares(run_in, tmp_path, method, options, tolerance):
    axes = "prf.JFpuPRF = 2..13\nrob_size = 3..14\nbuffer.JALU01 = 11..20\ndispatch_width = 1, 2"
    common = {"axes": axes, "kernels": {"wide": KERNELS["wide"]},
              "more": "[output]\nstatistics = summary"}
    exact = answers_of(run_in, sweep(run_in, tmp_path, **common))
    sampled = answers_of(run_in, sweep(run_in, tmp_path, options=options, **common))
    assert sampled["sensitivity_method"] == method
    for truth, estimate in zip(exact["sensitivity"], sampled["sensitivity"], strict=True):
        for key in ("first_order", "total"):
            assert estimate[key] == pytest.approx(truth[key], abs=tolerance)
            assert estimate[f"{key}_interval"][0] <= estimate[key] <= estimate[f"{key}_interval"][1]


@pytest.mark.parametrize("curves", ["yes", "no"])
def test_one_at_a_time_finds_what_matters(run_in, tmp_path, curves):
    found = answers_of(run_in, sweep(
        run_in, tmp_path, axes="units.JFPA = 2\nunits.JMul = 2\nstore_queue = 4, 8",
        kernels={"wide": KERNELS["wide"]},
        options=["design.method=one-at-a-time", f"output.curves={curves}"]))
    assert [row(found["sensitivity"], axis, "wide")["total"]
            for axis in ("units.JMul", "store_queue")] == [0, 0]
    assert any("changed nothing" in w and "store_queue" in w for w in found["warnings"])
    assert bool(found["knees"]) == (curves == "yes")


def test_a_filtered_grid_is_labelled(run_in, tmp_path):
    found = answers_of(run_in, sweep(run_in, tmp_path,
                                     options=["design.where=rob_size >= 4 * dispatch_width"]))
    assert found["sensitivity_method"] == "partial-grid"
    assert row(found["sensitivity"], "prf.JFpuPRF", "load")["total"] == 0


def test_more_latency_is_expected_to_be_slower(run_in, tmp_path):
    found = answers_of(run_in, sweep(run_in, tmp_path, axes="extra_latency.resource.JFPA = -1..2"))
    knee = row(found["knees"], "extra_latency.resource.JFPA", None)
    assert (knee["smallest_safe"], knee["largest_safe"], knee["set_by"]["value"]) == (None, 0, 1)
    assert not any("slower" in warning for warning in found["warnings"])


def test_humps_and_failures_are_unsafe_and_warned_of(run_in, grid, tmp_path):
    path = tmp_path / "edited.h5"
    shutil.copy(grid, path)
    with h5py.File(path, "r+") as file:
        file["curve_cycles_per_iteration"][0, 5] *= 1.1
        file["status"][1, 3:5] = [1, 2]
        file["cycles_per_iteration"][1, 4] = np.nan
        file["baseline_cycles_per_iteration"][2] = np.nan
    found = answers_of(run_in, path)
    assert row(found["knees"], "prf.JFpuPRF", None)["smallest_safe"] == "unlimited"
    assert found["sensitivity_method"] == "partial-grid"
    assert 4 not in [member["point"] for member in found["pareto"]]
    for words in ("more prf.JFpuPRF is slower", "1 simulation got stuck", "no steady state",
                  "whose baseline failed"):
        assert any(words in warning for warning in found["warnings"])


def test_a_study_without_a_sweep_has_its_baseline(run, run_in, tmp_path):
    path = sweep(run_in, tmp_path, axes="")
    found = answers_of(run_in, path)
    assert found["knees"] == found["sensitivity"] == []
    assert f"{found['kernels'][0]['baseline']:.2f}" in run("show", path).stdout


@pytest.mark.parametrize("command", ["show", "plot", "report", "compare"])
def test_a_wrong_file_is_named(run, tmp_path, command):
    (tmp_path / "text.h5").write_text("not HDF5")
    result = run(command, *["text.h5"] * (2 if command == "compare" else 1), status=None)
    assert result.returncode in (1, 2) and result.stderr.startswith("text.h5: ")
    run(command, status=2)


def test_compare_is_per_unit_of_work(run, run_in, tmp_path):
    a = sweep(run_in, tmp_path, "a", axes="", kernels={"one": KERNELS["chain"]},
              options=["kernels.work=one 4", "kernels.iterations=steady"])
    b = sweep(run_in, tmp_path, "b", axes="", kernels={"two": KERNELS["chain"] * 2},
              options=["kernels.work=two 8", "kernels.iterations=steady"])
    [kernel] = json.loads(run("compare", a, b, "--json", "--fail-above", "0").stdout)["kernels"]
    assert (kernel["a"], kernel["b"], kernel["change"]) == (0.75, 0.75, 0)


def test_compare_is_a_gate(run, run_in, tmp_path):
    steady = ["kernels.iterations=steady"]
    kernels = {name: KERNELS[name] for name in ("chain", "load")}
    a = sweep(run_in, tmp_path, "a", axes="", kernels=kernels, options=steady)
    b = sweep(run_in, tmp_path, "b", axes="", kernels=kernels,
              options=[*steady, "machine.extra_latency.resource.JFPA=3"])
    assert "+100.0%" in run("compare", a, b).stdout
    assert "chain" in run("compare", a, b, "--fail-above", "99.9%", status=1).stderr
    run("compare", a, b, "--fail-above", "100")
    run("compare", b, a, "--fail-above", "0")
    run("compare", a, b, "--fail-above", "lots", status=2)
    fewer = sweep(run_in, tmp_path, "c", axes="", kernels={"load": KERNELS["load"]}, options=steady)
    assert "no result for chain" in run("compare", a, fewer, "--fail-above", "5", status=1).stderr


def test_the_gate_can_cover_every_point(run, grid, tmp_path):
    shutil.copy(grid, tmp_path / "b.h5")
    gate = ("compare", grid, "b.h5", "--fail-above")
    run(*gate, "0", "--every-point")
    with h5py.File(tmp_path / "b.h5", "r+") as file:
        file["cycles_per_iteration"][1, 3] *= 1.25
    excess = "wide is slower by more than 24%: +25.0% at prf.JFpuPRF=2,rob_size=4,dispatch_width=2"
    assert excess in run(*gate, "24").stderr
    assert excess in run(*gate, "24", "--every-point", status=1).stderr
    assert run(*gate, "25", "--every-point").stderr == ""
    with h5py.File(tmp_path / "b.h5", "r+") as file:
        file["cycles_per_iteration"][2, 0] = np.nan
    assert "load fails at 1 point" in run(*gate, "25", "--every-point", status=1).stderr
    run("compare", grid, "b.h5", "--every-point", status=2)


def test_compare_matches_points_by_their_values(run, run_in, grid, tmp_path):
    axes = "dispatch_width = 2, 4\nrob_size = 8, 64\nprf.JFpuPRF = 16, unlimited"
    other = sweep(run_in, tmp_path, axes=axes, options=["machine.extra_latency.resource.JFPA=3"])
    found = json.loads(run("compare", grid, other, "--json").stdout)
    wins = {kernel["kernel"]: kernel for kernel in found["kernels"]}
    assert found["shared_points"] == wins["chain"]["a_wins"]["points"] == 4
    assert wins["chain"]["b_wins"] is wins["load"]["a_wins"] is wins["load"]["b_wins"] is None
