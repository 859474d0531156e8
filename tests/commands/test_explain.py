"""`explain` rebuilds a point from the results file alone, and contrasts two."""

import csv
import json
import re
import shutil

import pytest
from llvm_mca import assert_same_report, llvm_mca

STUDY = """
[machine]
cpu = btver2
[kernels]
files = gemm.s, divide.s
[sweep]
register_file_size = 24, 25
dispatch_width = 2, 3
"""
DERIVED = """
[machine]
cpu = btver2
rob_size = 40
extra_latency.load = 2
[kernels]
files = gemm.s
iterations = {}
[sweep]
dispatch_width = 1..3
latency.resource.JFPM = 2, 7
[derive]
retire_width = 4 - dispatch_width
"""
IN_ORDER = """
[machine]
cpu = cortex-a55
[kernels]
files = adds.s
[sweep]
dispatch_width = 1, 2
"""


@pytest.fixture(scope="module")
def gemm(root):
    text = (root / "configs/kernels/btver2/gemm.s").read_text()
    return "".join(line for line in text.splitlines(True) if not line.lstrip().startswith("#"))


@pytest.fixture(scope="module")
def results(run_in, tmp_path_factory, gemm):
    """results(config) is a results file whose config and kernels are gone."""
    def make(config):
        folder = tmp_path_factory.mktemp("explain")
        sources = folder / "sources"
        sources.mkdir()
        (sources / "gemm.s").write_text(gemm)
        (sources / "divide.s").write_text("vdivps %xmm0, %xmm1, %xmm2\n")
        (sources / "adds.s").write_text("add x1, x10, x11\nadd x2, x10, x11\n")
        (sources / "study.ini").write_text(config)
        run_in(folder, "sources/study.ini", "-o", "study.h5", "-q")
        shutil.rmtree(sources)
        return folder / "study.h5"
    return make


@pytest.fixture(scope="module")
def study(results):
    return results(STUDY)


@pytest.fixture(scope="module")
def name(run_in, study):
    return next(csv.DictReader(run_in(study.parent, "export", study).stdout.splitlines()))["kernel"]


def cycles(report):
    return int(re.search(r"Total Cycles: +(\d+)", report)[1])


def test_views_are_those_of_llvm_mca(run, study, name, gemm):
    flags = ["-all-views", "--show-encoding"]
    ours = run("explain", study, "--kernel", name, "--at", "register_file_size=25", *flags)
    assert_same_report(ours.stdout, llvm_mca("-mtriple=x86_64", "-mcpu=btver2", *flags,
                                             "-register-file-size=25", input=gemm))
    assert "register_file_size = 25" in ours.stderr


def test_every_point_has_its_stored_cycles(run, results):
    path = results(DERIVED.format(50))
    rows = list(csv.DictReader(run("export", path).stdout.splitlines()))
    assert len({row["cycles"] for row in rows}) > 3
    for row in rows:
        at = ",".join(f"{key}={row[key]}" for key in ("dispatch_width", "latency.resource.JFPM"))
        assert cycles(run("explain", path, "--at", at).stdout) == int(row["cycles"])
    by_number = run("explain", path, "--at", f"point={rows[-1]['point']}")
    assert cycles(by_number.stdout) == int(rows[-1]["cycles"])
    assert "retire_width = 1" in by_number.stderr
    assert "[derive]" in run("explain", path, "--at", "dispatch_width=4", status=2).stderr


def test_a_steady_study_says_how_long_it_runs(run, results):
    result = run("explain", results(DERIVED.format("steady")))
    assert "steady state" in result.stderr and "10000 iterations" in result.stderr
    assert "Iterations:        10000\n" in result.stdout


def test_versus_shows_why_more_registers_are_slower(run, study, name):
    arguments = ["explain", study, "--kernel", name, "--at", "register_file_size=24",
                 "--versus", "register_file_size=25"]
    document = json.loads(run(*arguments, "--json", "--timeline").stdout)
    contrast = document["Contrast"]
    a, b = contrast["A"], contrast["B"]
    assert b["TotalCycles"] > 1.07 * a["TotalCycles"]
    assert b["Stalls"]["RAT"] > a["Stalls"]["RAT"]
    assert (a["LimitingResource"], b["LimitingResource"]) == ("dispatch width", "register file")

    parting = contrast["FirstParting"]
    timelines = [region["TimelineView"]["TimelineInfo"] for region in document["CodeRegions"]]
    first = next(i for i, (x, y) in enumerate(zip(*timelines))
                 if x["CycleDispatched"] != y["CycleDispatched"])
    assert first == 25 * parting["Iteration"] + parting["Instruction"]
    assert [parting["A"], parting["B"]] == [line[first]["CycleDispatched"] for line in timelines]

    text = run(*arguments).stdout
    assert re.search(rf"Total cycles +{a['TotalCycles']} +{b['TotalCycles']}", text)
    assert "in A, the register file is full" in text and "B is ahead there" in text
    assert "Instruction Info" not in text
    assert run(*arguments, "--timeline").stdout.count("Timeline view") == 2


@pytest.mark.parametrize("change, limit", [
    ("rob_size=6", "reorder buffer"),
    ("buffer.JFPU01=2", "scheduler buffer"),
    ("retire_width=1", "retire width"),
    ("dispatch_width=1", "dispatch width"),
    ("latency.resource.JFPA=30", "dependencies"),
    ("busy.mnemonic.vmovaps=12", "JLAGU|JFPU|JFPA|JFPM"),
])
def test_limit_is_named_and_the_path_holds_every_cycle(run, study, name, change, limit):
    text = run("explain", study, "--kernel", name, "--versus", change, "--json").stdout
    contrast = json.loads(text)["Contrast"]
    assert re.match(limit, contrast["B"]["LimitingResource"])
    for point in contrast["A"], contrast["B"]:
        assert min(point["CriticalPath"].values()) >= 0
        assert sum(point["CriticalPath"].values()) * 100 == pytest.approx(point["TotalCycles"] - 1)


def test_versus_starts_from_the_first_point(run, study):
    arguments = ["explain", study, "--kernel", "divide", "--at", "rob_size=50", "--versus"]
    assert "B: rob_size = 50, load_queue = 9\n" in run(*arguments, "load_queue=9").stdout
    assert "timelines are the same" in run(*arguments, "load_queue=9").stdout
    assert "B: the baseline\n" in run(*arguments, "baseline").stdout


def test_versus_on_an_in_order_core(run, results):
    text = run("explain", results(IN_ORDER), "--versus", "dispatch_width=1").stdout
    assert re.search(r"Total cycles +103 +203", text)
    assert "dispatches in cycle 0 in A and 1 in B" in text


@pytest.mark.parametrize("flags, message", [
    ("", "--kernel"),
    ("--kernel divid", "divide"),
    ("--kernel divide --at rob=3", "rob"),
    ("--kernel divide --at point=4", "0 to 3"),
    ("--kernel divide --versus rob_size=-1", "--versus"),
    ("--kernel divide --mcpu=skylake", "unknown option"),
])
def test_wrong_calls(run, study, flags, message):
    result = run("explain", study, *flags.split(), status=2)
    assert message in result.stderr and not result.stdout


def test_the_cheapest_machine_can_be_named(run, study):
    point = json.loads(run("show", "--json", study).stdout)["cheapest"]["point"]
    for option in "--at", "--versus":
        assert run("explain", study, "--kernel=gemm", option, "cheapest").stdout == \
            run("explain", study, "--kernel=gemm", option, f"point={point}").stdout


def test_a_study_without_a_safe_point_has_no_cheapest_machine(run, results):
    study = results(IN_ORDER + "[goal]\nmax_loss = -90%")
    assert "meets its goal" in run("explain", study, "--at=cheapest", status=2).stderr


def test_the_last_kernel_counts_with_a_warning(run, study):
    result = run("explain", study, "--kernel=divide", "--kernel=gemm")
    assert result.stdout == run("explain", study, "--kernel=gemm").stdout
    assert "--versus kernel=NAME" in result.stderr


@pytest.mark.parametrize("words, advice", [
    (["--versus=kernel=gemm", "--versus=divide"], "more than one kernel"),
    (["--versus=a.h5", "--versus=file=b.h5"], "more than one file")])
def test_a_subject_that_is_named_twice_is_refused(run, study, words, advice):
    assert advice in run("explain", study, "--kernel=gemm", *words, status=2).stderr
