"""What the views say of a loop with a footprint."""

import json

import pytest

CHASE = "1: movq (%rax), %rax\ndecq %rcx\njne 1b\n"
FILL = "1: addq $64, %rax\nvmovaps %ymm1, (%rsi,%rax)\ncmpq %rax, %rdx\njne 1b\n"


@pytest.fixture
def mca(run):
    return lambda code, footprint, *words: run(
        "mca", "-mcpu=znver4", "--model=hardware", "--set", f"footprint={footprint}", *words,
        input=code).stdout


@pytest.mark.parametrize("footprint, level, last_missed", [("512K", "l2", "l1d"),
                                                           ("16M", "l3", "l2"),
                                                           ("4G", "memory", "l3")])
def test_a_chase_waits_for_the_level_that_holds_it(mca, footprint, level, last_missed):
    (region,) = json.loads(mca(CHASE, footprint, "-json"))["CodeRegions"]
    miss, caches = region["TopDownView"]["CriticalMiss"], region["TopDownView"]["Caches"]
    assert (miss["Instruction"], miss["Level"]) == (0, level)
    hit_latency = 4
    assert miss["CyclesPerIteration"] == pytest.approx(
        region["SummaryView"]["TotalCycles"] / 100 - hit_latency, abs=0.1)
    assert caches[last_missed]["Misses"] > 80
    assert level == "memory" or caches[level]["Misses"] == 0


def test_what_fits_the_first_cache_has_no_critical_miss(mca):
    report = mca(CHASE, "8K", "-timeline")
    assert "Data caches" in report and "Critical miss" not in report and "its line" not in report
    assert "cycles for its line" in mca(CHASE, "512K", "-timeline")


def test_a_store_that_fills_its_queue_is_the_critical_miss(mca):
    assert "Critical miss:     1. vmovaps" in mca(FILL, "512K", "-iterations=1000")


def test_a_run_that_is_cut_short_reports_the_iterations_that_ran(mca):
    long, short = (json.loads(mca(FILL, "512K", "-json", f"-iterations={count}"))
                   ["CodeRegions"][0]["SummaryView"] for count in (10**9, 4000))
    assert long["Iterations"] == 2**17 // 4
    assert long["IPC"] == pytest.approx(short["IPC"], rel=0.05)


def test_a_contrast_charges_the_difference_to_the_misses(run, tmp_path):
    (tmp_path / "k.s").write_text(CHASE)
    (tmp_path / "k.ini").write_text("[machine]\ncpu = znver4\nmodel = hardware\nfootprint = 8K\n"
                                    "[kernels]\nfiles = k.s\n")
    run("k.ini", "-o", "k.h5")
    words = ["explain", "k.h5", "--versus", "footprint=16M"]
    assert "0. movq (%rax), %rax, waiting for a line from l3" in run(*words).stdout
    contrast = json.loads(run(*words, "--json").stdout)["Contrast"]
    assert contrast["A"]["CriticalPath"]["Miss"] == 0
    assert contrast["B"]["CriticalPath"]["Miss"] * 100 == pytest.approx(
        contrast["B"]["TotalCycles"] - contrast["A"]["TotalCycles"], rel=0.01)
