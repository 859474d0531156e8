"""The passes over a recording that threads and points share: its survey, and its two warmings."""

import os
import shutil
import subprocess
import sys

import h5py
import pytest

from recorded_sort import record_sort
from recording_file import Recording
from sweeps import assert_same_values, stored_values

# Each half of each geometry is another thread's to warm, so that many meet in the survey.
STUDY = """[machine]
cpu = skylake
model = hardware
[kernels]
files = sort.trace
windows = 12
[sweep]
l1d.size = 1K, 8K
predictor_size = 1K, 8K
uop_cache_size = 64, 1536
[output]
curves = no
"""
DAMAGE_AND_MEND = """
import pathlib, sys, pytest, mca_sweep
study = mca_sweep.Study.from_config("study.ini", threads=int(sys.argv[1]))
points = {"l1d.size": [1024, 2048, 4096, 8192], "predictor_size": [1024, 2048, 4096, 8192]}
trace = pathlib.Path("sort.trace")
sound = trace.read_bytes()
middle = len(sound) // 2
trace.write_bytes(sound[:middle] + bytes(8) + sound[middle + 8:])
with pytest.raises(mca_sweep.Error, match="can no longer be read"):
    study.evaluate(points)
trace.write_bytes(sound)
fresh = mca_sweep.Study.from_config("study.ini").evaluate(points)
assert (study.evaluate(points)["cycles"] == fresh["cycles"]).all() and not fresh["status"].any()
"""


@pytest.fixture(scope="module")
def recorded(run_in, tmp_path_factory):
    """A folder with a recording of several chunks, and the results of one thread."""
    folder = tmp_path_factory.mktemp("recorded")
    record_sort(run_in, folder, "sort.trace", 10000, "--limit", "6M")
    assert len(Recording(folder / "sort.trace").chunks) > 4
    (folder / "study.ini").write_text(STUDY)
    run_in(folder, "study.ini", "-o", "alone.h5", "-j1")
    return folder


@pytest.mark.parametrize("threads", [2, 8])
def test_threads_place_the_windows_as_one_does(run, recorded, tmp_path, threads):
    run(recorded / "study.ini", "-o", "out.h5", "-j", threads)
    assert_same_values(tmp_path / "out.h5", stored_values(recorded / "alone.h5"))


def test_each_half_alone_counts_what_a_whole_run_does(run, recorded, tmp_path):
    run(recorded / "study.ini", "-o", "whole.h5", "--set=kernels.windows=all",
        "--set=sweep.l1d.size=1K", "--set=sweep.predictor_size=1K", "--set=sweep.uop_cache_size=64")
    with h5py.File(recorded / "alone.h5") as sampled, h5py.File(tmp_path / "whole.h5") as whole:
        assert sampled["sampling_error"][0, 0] > 0 == whole["sampling_error"][0, 0]
        for name in "cache_accesses", "cache_misses", "branches", "mispredicts":
            assert sampled[name][0, 0].tolist() == whole[name][0, 0].tolist(), name


@pytest.mark.system
@pytest.mark.parametrize("threads", [1, 8])
def test_a_survey_that_failed_is_tried_again(program, recorded, tmp_path, threads):
    for name in "sort.trace", "study.ini":
        shutil.copy(recorded / name, tmp_path)
    subprocess.run([sys.executable, "-c", DAMAGE_AND_MEND, str(threads)], cwd=tmp_path, check=True,
                   env={**os.environ, "PYTHONPATH": program.parent / "python"}, timeout=120)
