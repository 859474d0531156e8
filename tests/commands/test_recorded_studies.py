"""Recordings and footprints as kernels of studies: from init to the answers."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest

from cluster import Namespace, queue, require, slurm_cluster, wait_for
from recorded_sort import record_sort
from sweeps import KERNELS, assert_same_values, stored_values

AXES = "rob_size = 8, 32, 224\nl1d.size = 1K, 32K"
COPY = KERNELS / "skylake/copy.s"


def write(folder, sweep=AXES, *, kernels="files = sort.trace\nwindows = 8", cpu="skylake",
          machine="model = hardware", more=""):
    (folder / "study.ini").write_text(f"[machine]\ncpu = {cpu}\n{machine}\n[kernels]\n{kernels}\n"
                                      f"[sweep]\n{sweep}\n[output]\nfile = out.h5\n{more}\n")
    return "study.ini"


def answers_of(run, path="out.h5"):
    return json.loads(run("show", "--json", path).stdout)


def knee_of(answers, parameter):
    return next(knee for knee in answers["knees"] if knee["parameter"] == parameter)


@pytest.fixture(scope="module")
def recorded(run_in, tmp_path_factory):
    """A folder with two short recordings, and the results of write()'s own study."""
    folder = tmp_path_factory.mktemp("recorded")
    for name, skip in ("sort", "1M"), ("later", "1.5M"):
        record_sort(run_in, folder, f"{name}.trace", 5000, "--skip", skip, "--limit", "400K")
    run_in(folder, write(folder), "-j1")
    return folder


@pytest.fixture
def here(recorded, tmp_path):
    shutil.copy(recorded / "sort.trace", tmp_path)
    return tmp_path


@pytest.fixture
def expected(recorded):
    return stored_values(recorded / "out.h5")


def test_init_gives_a_study_of_the_core_the_caches_and_the_predictor(run, here):
    config = run("init", "--cpu", "znver4", "sort.trace").stdout
    (here / "study.ini").write_text(config)
    result = run("study.ini", "--set", "kernels.windows=10")
    assert "\nmodel = hardware\n" in config and "iterations" not in config
    assert "\n;hot_loops = 90%\n" in config
    assert "warning" not in result.stderr
    names = {axis["name"] for axis in answers_of(run, "results/study.h5")["parameters"]}
    assert {"rob_size", "prf.int", "l1d.size", "l2.size", "predictor_size"} <= names
    listed = run("params", "--cpu", "znver4", "--model", "hardware", "sort.trace").stdout
    assert "latency.mnemonic.mov" in listed and " 32K " in listed


def test_the_answers_are_those_of_the_file(run, recorded):
    kernel = answers_of(run, recorded / "out.h5")["kernels"][0]
    with h5py.File(recorded / "out.h5") as file:
        instructions, cycles = file["baseline_instructions"][0], file["baseline_cycles"][0]
        misses = 1000 * file["baseline_cache_misses"][0, 1] / instructions
        mispredicts = 1000 * file["baseline_mispredicts"][0] / instructions
        error = file["baseline_sampling_error"][0]
        assert file["l1d.size"].attrs["units"] in ("bytes", b"bytes")
    assert min(misses, mispredicts, error) > 0
    assert (kernel["misses_per_thousand"]["l1d"], kernel["mispredicts_per_thousand"],
            kernel["sampling_error"], kernel["ipc"]) == \
        pytest.approx((misses, mispredicts, error, instructions / cycles))
    losses = {slot: share for slot, share in kernel["topdown"].items() if slot != "retiring"}
    largest = max(losses, key=losses.get).replace("bad_speculation", "mispredicts")
    assert kernel["limit"].startswith(largest.replace("_", " "))

    text = run("show", recorded / "out.h5").stdout
    row = text.split("Cycles per instruction: estimates")[1].splitlines()[2].split()
    assert float(row[1]) == pytest.approx(cycles / instructions, rel=0.01)
    assert row[2] == f"+-{error:.1%}"
    assert f"{misses:.2f}" in text.split("Misses in a thousand instructions")[1]
    assert "32K" in text and "32768" not in text and len(text.splitlines()) < 40


@pytest.mark.parametrize("scope", ["every-kernel", "suite"])
def test_a_knee_within_the_sampling_error_is_in_doubt(run, here, scope):
    def doubts(max_loss, windows):
        run(write(here, "rob_size = 4, 16, 224", more=f"[goal]\napplies_to = {scope}"), "--force",
            f"--set=goal.max_loss={max_loss:.6%}", f"--set=kernels.windows={windows}")
        answers = answers_of(run)
        told = [[doubt for doubt in found if "sampling error" in doubt]
                for found in (knee_of(answers, "rob_size")["doubts"], answers["cheapest_doubts"])]
        return *told, answers["parameters"][0]["curve"]["loss"]

    of_knee, _, losses = doubts(100, 8)
    assert not of_knee
    of_knee, of_cheapest, _ = doubts(losses[1] + 1e-4, 8)
    assert "from 16 to 224" in of_knee[0] and of_cheapest
    assert doubts(losses[1] + 1e-4, "all")[:2] == ([], [])


def test_a_small_loss_has_a_small_error(run, here):
    """Both runs have the same windows, so the loss is known better than their cycles."""
    run(write(here, "rob_size = 4, 64, 224", kernels="files = sort.trace\nwindows = 24"))
    loss = answers_of(run)["parameters"][0]["curve"]["loss"][1]
    with h5py.File(here / "out.h5") as file:
        error = file["sampling_error"][0, 1:].max()
    assert 0 < loss < 0.25
    error_of_loss = error * 2 * max(loss, 0.01) ** 0.5
    for margin, is_doubted in (0.8, True), (1.4, False):
        run("study.ini", "--force", f"--set=goal.max_loss={loss + margin * error_of_loss:%}")
        answers = answers_of(run)
        assert knee_of(answers, "rob_size")["smallest_safe"] == 64
        assert bool(knee_of(answers, "rob_size")["doubts"]) == is_doubted
        assert ("sort: its margin" in str(answers["cheapest_doubts"])) == is_doubted


def test_one_screen_has_the_knee_of_each_of_a_few_axes(run, here, recorded):
    for name in "abcd":
        shutil.copy(recorded / "later.trace", here / f"{name}.trace")
    axes = "rob_size load_queue store_queue retire_width dispatch_width l1d.size l2.size l3.size"
    text = run(write(here, "\n".join(f"{axis} = 50%, 100%" for axis in axes.split()),
                     kernels="files = *.trace\nwindows = 2",
                     more="[design]\nmethod = search\nsamples = 4")).stdout
    knees = text.split("\n\n")[1]
    assert all(f"\n  {axis} " in knees for axis in axes.split()) and len(text.splitlines()) <= 40


def test_progress_is_that_of_the_recordings(program, here):
    """The loops' simulations would make a run seem to have far more left than it has."""
    study = write(here, "dispatch_width = 1..4\nretire_width = 1..2", more="curves = no",
                  kernels=f"files = sort.trace, {KERNELS}/skylake/*.s\nwindows = all")
    ours, theirs = pty.openpty()
    with subprocess.Popen([program, study, "-j1"], cwd=here, stderr=theirs,
                          env={**os.environ, "TERM": "xterm"}) as process:
        os.close(theirs)
        shown = os.read(ours, 9999)
        process.kill()
    os.close(ours)
    ninths = [100 * done // 9 for done in range(1, 10)]  # of 8 points and the baseline
    assert int(re.search(rb"(\d+)%, ", shown)[1]) in ninths


def test_a_value_that_loses_nothing_is_not_in_doubt(run, here):
    run(write(here, "l2.latency = 8, 12", machine="model = hardware\nl2.latency = 12",
              more="[goal]\nmax_loss = 0.001%"))
    answers = answers_of(run)
    gain = -answers["parameters"][0]["curve"]["loss"][0]
    assert 0 <= gain < answers["kernels"][0]["sampling_error"]
    assert not any("sampling" in doubt for doubt in knee_of(answers, "l2.latency")["doubts"])


@pytest.mark.parametrize("choice, names", [("select = sort", ["sort"]), ("select = copy", ["copy"]),
                                           ("exclude = so*", ["later", "copy"])])
def test_recordings_are_chosen_by_name(run, here, recorded, choice, names):
    run(write(here, "", kernels=f"files = sort.trace, {recorded}/later.trace, {COPY}\n"
                                f"windows = 2\n{choice}"))
    assert [kernel["kernel"] for kernel in answers_of(run)["kernels"]] == names


def test_rank_and_compare_take_the_whole_run(run, here, recorded):
    text = run("rank", recorded / "out.h5").stdout
    assert "recorded run" in text and "?" not in text
    row, = json.loads(run("rank", "--json", recorded / "out.h5").stdout)["rows"]
    assert row["cycles_per_element"] == row["cycles_per_iteration"] > 0
    run(write(here, ""), "--set=kernels.windows=4")
    assert "code differs" not in run("compare", "--json", recorded / "out.h5", "out.h5").stdout


def test_explain_spells_a_size_as_a_config_does(run, recorded):
    text = run("explain", recorded / "out.h5", "--at=l2.size=131072").stdout
    assert "at l2.size = 128K\n" in text


def test_a_knee_names_what_missed(run, here):
    run(write(here, "l1d.size = 256, 32K\nmispredict_penalty = 5, 200\nl1i.size = 256, 32K",
              machine="model = hardware\nl1d.ways = 2\nl1i.ways = 2\nuop_cache_size = 0",
              more="[design]\nmethod = one-at-a-time"))
    answers = answers_of(run)
    assert [knee_of(answers, axis["name"])["set_by"]["limit"] for axis in answers["parameters"]] \
        == ["l1d misses", "mispredicts", "l1i misses"]


def test_compare_minds_the_sampling_error(run, here, recorded):
    def compared(setting):
        run(write(here, ""), "--force", "--set", setting)
        return json.loads(run("compare", "--json", recorded / "out.h5", "out.h5").stdout)

    assert "sampling error" in compared("machine.l2.latency=13")["kernels"][0]["doubts"][0]
    far = compared("machine.rob_size=4")["kernels"][0]
    assert far["doubts"] == [] and far["sampling_error"] > 0
    gate = run("compare", "--json", recorded / "out.h5", "out.h5", "--fail-above",
               100 * far["change"] + 0.01)
    assert "margin to the limit" in json.loads(gate.stdout)["gate"]["doubts"][0]


@pytest.mark.parametrize("options", [["-j3"], ["--no-shortcuts"]])
def test_values_depend_on_neither_threads_nor_shortcuts(run, here, expected, options):
    run(write(here), *options)
    assert_same_values(here / "out.h5", expected)


def test_shards_resume_into_a_moved_recording_and_not_a_changed_one(run, here, recorded, expected):
    run(write(here), "--shard", "0/3")
    (here / "away").mkdir()
    (here / "sort.trace").rename(here / "away/sort.trace")
    shutil.copy(recorded / "later.trace", here / "sort.trace")
    assert "another study" in run("study.ini", "--shard", "1/3", status=2).stderr
    write(here, kernels="files = away/sort.trace\nwindows = 8")
    for shard in "12":
        run("study.ini", "--shard", f"{shard}/3")
    run("merge", "out.h5")
    found = stored_values(here / "out.h5")
    assert {name for name in expected if found[name] != expected[name]} <= {"kernel_layout"}


@pytest.mark.parametrize("design", [
    "method = random\nsamples = 3", "method = sobol\nsamples = 4", "method = lhs\nsamples = 3",
    "method = saltelli\nsamples = 2", "method = search\nsamples = 4",
    "method = list\n[points]\nrob_size = 8, 224\nl1d.size = 32K, 1K"])
def test_every_design_gives_the_grids_values(run, here, recorded, design):
    def by_point(path):
        with h5py.File(path) as file:
            return dict(zip(zip(file["rob_size"], file["l1d.size"]), file["cycles"][0]))

    run(write(here, "" if "list" in design else AXES, more=f"curves = no\n[design]\n{design}"))
    found = by_point(here / "out.h5")
    assert found and found.items() <= by_point(recorded / "out.h5").items()


def test_loops_and_recordings_mix_on_several_cpus(run, here, recorded):
    result = run(write(here, "rob_size = 32", cpu="skylake, znver3",
                       kernels=f"files = sort.trace, {COPY}\nwindows = 8"))
    assert result.stdout.count("or per instruction of a recording") == 2
    with h5py.File(here / "out.skylake.h5") as mixed, h5py.File(recorded / "out.h5") as alone:
        assert mixed["baseline_cycles"][0] == alone["baseline_cycles"][0]
        assert mixed["baseline_sampling_error"][1] == 0
    assert "sort" in run("compare", "out.skylake.h5", "out.znver3.h5").stdout


def test_ctrl_c_saves_the_work(run, program, here):
    write(here, "rob_size = 8..400", kernels="files = sort.trace\nwindows = all")
    with subprocess.Popen([program, "study.ini", "-j1"], cwd=here, stderr=subprocess.DEVNULL,
                          env={**os.environ, "MCA_SWEEP_SAVE_SECONDS": "0.05"}) as process:
        wait_for(lambda: len(list(here.glob("out.h5.parts/*"))) > 3)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert "still to do" in run("study.ini", "--dry-run").stdout


@pytest.mark.system
def test_python_gives_the_commands_values(program, here, recorded):
    write(here, kernels="files = sort.trace\nwindows = 8\nrecord.own = --limit 50K true")
    script = ("import mca_sweep; study = mca_sweep.Study.from_config('study.ini'); "
              "point = study.evaluate({'rob_size': [8], 'l1d.size': [1024]}); "
              "print(*study.kernels, point['cycles'][0, 0], "
              "int(mca_sweep.run('study.ini').cycles[0, 0]))")
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=here, text=True,
                                      env={**os.environ, "PYTHONPATH": program.parent / "python"})
    with h5py.File(recorded / "out.h5") as file:
        assert printed.split() == ["sort", "own"] + 2 * [str(file["cycles"][0, 0])]


@pytest.mark.system
def test_ranks_record_once_and_give_the_same_values(program, here, recorded):
    require("mpirun")
    if not (program.parent / "lib/mca-sweep/mpi.so").exists():
        pytest.skip("needs a build with MPI")
    write(here, kernels="files = sort.trace\nwindows = 8\nrecord.own = --limit 20K true")
    with Namespace() as namespace:
        result = namespace.run("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2, program,
                               "study.ini", cwd=here)
    assert (result.stdout + result.stderr).count("recording out-recordings") == 1
    with h5py.File(here / "out.h5") as file, h5py.File(recorded / "out.h5") as alone:
        assert np.array_equal(file["cycles"][0], alone["cycles"][0])


@pytest.mark.system
def test_slurm_gives_the_same_values(program, here, expected):
    with slurm_cluster() as slurm:
        slurm.run(program, "submit", write(here), "--shards", 2, cwd=here)
        wait_for(lambda: not queue(slurm))
    assert_same_values(here / "out.h5", expected)


def test_a_study_records_once_what_it_lacks(run, program, recorded, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/two words").write_text("b\na\n")
    write(tmp_path / "own", "rob_size = 8, 64",
          kernels='record.sort = --limit 100K sort "two words"')
    trace = tmp_path / "out-recordings/sort.trace"
    assert "would first record" in run("own/study.ini", "--dry-run").stderr
    assert not trace.parent.exists()

    shards = [subprocess.Popen([program, "own/study.ini", "--shard", f"{i}/3"], cwd=tmp_path,
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
              for i in range(3)]
    told = "".join(shard.communicate()[0] for shard in shards)
    assert told.count("recording out-recordings/sort.trace") == 1 and "a\nb\n" not in told
    run("merge", "out.h5")
    assert answers_of(run)["kernels"][0]["kernel"] == "sort"

    first = trace.read_bytes()
    other = ["own/study.ini", "--set", "kernels.record.sort=--limit 50K true"]
    assert "another command" in run(*other, status=2).stderr
    assert trace.read_bytes() == first
    run(*other, "--force")
    assert trace.read_bytes() != first
    trace.unlink()
    run("show", "out.h5")
    assert not trace.exists()


@pytest.mark.parametrize("line, message", [
    ("record.a = sort missing", "missing"), ("record.a = no-such-program", "not found in PATH"),
    ("record.a = false", "exit status"), ("record.a = sort 'x", "quote"),
    ("record.a = sort x > y", "no shell"), ("record.../a = true", "also its file's")])
def test_a_command_that_fails_leaves_no_recording(run, recorded, tmp_path, line, message):
    told = run(write(tmp_path, kernels=line), status=2).stderr
    assert "study.ini:5" in told and message in told
    assert not list(tmp_path.glob("**/*.trace*"))


@pytest.mark.parametrize("machine, sweep, warning", [
    ("model = hardware", "l2.size = 1M", "l2.size changes nothing without a recording or a foot"),
    ("model = hardware\nfootprint = 64K", "btb_size = 1K", "btb_size changes nothing without a r"),
    ("", "footprint = 64K", "footprint changes nothing while l1d.size is unlimited"),
    ("footprint = 64K\nl1d.size = 32K", "l2.latency = 9", "nothing while l2.size is 0"),
    ("footprint = 64K\nl1d.size = 32K\nl2.size = unlimited", "memory.latency = 9",
     "nothing while l2.size is unlimited"),
    ("l1d.size = 32K\nl2.latency = 9", "footprint = 64K\nl2.size = 0, 1M", None),
    ("model = hardware", "l1d.latency = 6", None)])
def test_a_parameter_with_nothing_to_act_on_is_told(run, tmp_path, machine, sweep, warning):
    told = run(write(tmp_path, sweep, machine=machine, kernels=f"files = {COPY}"), "--dry-run")
    assert warning in told.stderr if warning else not told.stderr


def test_keys_that_do_nothing_are_told(run, here):
    told = run(write(here, "footprint = 1M"), "--dry-run", "--set=kernels.iterations=7").stderr
    assert "its own addresses" in told and "iterations changes nothing" in told
    (here / "load.s").write_text("movq (%rdi), %rax\n")
    told = run(write(here, "", cpu="atom", machine="footprint = 1M",
                     kernels="files = load.s\nwindows = 8"), "--dry-run").stderr
    assert "windows changes nothing" in told and "footprint changes nothing on atom" in told


def test_all_leaves_out_what_a_loop_never_meets(run, tmp_path):
    write(tmp_path, "all = 200%", machine="model = hardware\nfootprint = 64K\nl3.size = 0",
          kernels=f"files = {COPY}")
    result = run("study.ini", "--dry-run")
    assert "l1d.size: 64K" in result.stdout and not result.stderr
    assert not any(name in result.stdout for name in ("l1i.", "l3.", "predictor", "btb"))


def test_the_staircase_is_told_in_sizes_and_as_an_estimate(run, tmp_path):
    text = run(write(tmp_path, "footprint = 16K, 32K, 64K, 1M",
                     kernels=f"files = {KERNELS / 'skylake/chase.s'}\niterations = steady")).stdout
    knee = next(line for line in text.splitlines() if line.startswith("  footprint")).split()
    assert knee[2:4] == ["<=", "32K"] and knee[-3:] == ["64K", "l1d", "misses"]
    assert "are estimates" in text and "Cheapest" not in text


def test_the_default_cost_prices_no_cache_and_an_unlimited_one(run, tmp_path):
    run(write(tmp_path, "l2.size = 0, 256K, 1M, unlimited", kernels=f"files = {COPY}",
              machine="model = hardware\nfootprint = 64K\nl2.size = 256K"))
    with h5py.File(tmp_path / "out.h5") as file:
        assert np.array_equal(file["cost"], [0, 1, 4, 8])


@pytest.mark.parametrize("footprint, limit", [
    ("4K", "SKLPort"), ("128K", "memory: l2"), ("1M", "memory: l3"),
    ("32M", "memory: main memory")])
def test_the_limit_names_the_level_that_holds_the_footprint(run, tmp_path, footprint, limit):
    run(write(tmp_path, "", machine=f"model = hardware\nfootprint = {footprint}",
              kernels=f"files = {COPY}\niterations = steady"))
    assert answers_of(run)["kernels"][0]["limit"].startswith(limit)


@pytest.mark.slow
def test_the_report_tells_of_estimates_and_misses(run, here):
    run(write(here, "l2.size = 0, 256K, unlimited"))
    run("report", "out.h5")
    page = (here / "out.html").read_text()
    for words in ("Cycles per instruction", "Estimates from samples", "Misses in a thousand",
                  "The wrong path", "The baseline is 256K"):
        assert words in page
    assert "every load hits" not in page
