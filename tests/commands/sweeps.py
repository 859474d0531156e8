"""What the tests of sweeps share."""

import csv
import io
import re
from pathlib import Path

import h5py
import numpy as np

KERNELS = Path(__file__).resolve().parents[2] / "configs/kernels"


def write_study(folder, sweep="rob_size = 16..64 step 16\ndispatch_width = 1..3", *, name="study",
                cpu="btver2", kernels=("dot", "hash", "gemm"), kernel_set="btver2", iterations=100,
                machine="", more=""):
    """Writes NAME.ini, whose results go to out.h5, and returns its name."""
    files = ", ".join(f'"{KERNELS / kernel_set / kernel}.s"' if "." not in kernel else kernel
                      for kernel in kernels)
    (folder / f"{name}.ini").write_text(
        f"[machine]\ncpu = {cpu}\n{machine}\n[kernels]\nfiles = {files}\n"
        f"iterations = {iterations}\n[sweep]\n{sweep}\n[output]\nfile = out.h5\n{more}\n")
    return f"{name}.ini"


def stored_values(path):
    """Every variable and the warnings, in a form that compares exactly, NaN included."""
    with h5py.File(path) as file:
        values = {name: (data.shape, data.dtype.str,
                         data[...].tolist() if data.dtype == object else data[...].tobytes())
                  for name, data in file.items()}
        return {**values, "warnings": np.atleast_1d(file.attrs["warnings"]).tolist()}


def assert_same_values(path, expected):
    found = stored_values(path)
    assert found.keys() == expected.keys()
    assert [name for name in found if found[name] != expected[name]] == []


def tally(result):
    """(simulated, extrapolated, reused) of a run."""
    found = re.search(r"(\d+) simulated, (\d+) extrapolated, (\d+) reused", result.stdout)
    return tuple(map(int, found.groups()))


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))
