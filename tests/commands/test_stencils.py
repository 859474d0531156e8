"""The pointers of a loop that lead into one array, with the data in memory."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import h5py
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")

C = """
#define AT(k, j, i) (((k) * ny + (j)) * nx + (i))
void five(long nx, long ny, const double *restrict u, double *restrict v)
{
    for (long j = 1; j < ny - 1; j++)
        for (long i = 1; i < nx - 1; i++)
            v[AT(0, j, i)] = u[AT(0, j, i - 1)] + u[AT(0, j, i + 1)] + u[AT(0, j - 1, i)] +
                             u[AT(0, j + 1, i)];
}
void seven(long nx, long ny, long nz, const double *restrict u, double *restrict v)
{
    for (long k = 1; k < nz - 1; k++)
        for (long j = 1; j < ny - 1; j++)
            for (long i = 1; i < nx - 1; i++)
                v[AT(k, j, i)] = u[AT(k, j, i - 1)] + u[AT(k, j, i + 1)] + u[AT(k, j - 1, i)] +
                                 u[AT(k, j + 1, i)] + u[AT(k - 1, j, i)] + u[AT(k + 1, j, i)];
}
void pairs(long nx, long ny, const double *restrict u, double *restrict v)
{
    for (long j = 0; j < ny; j++)
        for (long i = 0; i < nx; i++)
            v[AT(0, j, i)] = u[AT(0, 2 * j, i)] + u[AT(0, 2 * j + 1, i)];
}
void apart(long nx, long ny, const double *u, const double *w, double *restrict v)
{
    for (long j = 0; j < ny; j++)
        for (long i = 0; i < nx; i++)
            v[AT(0, j, i)] = u[AT(0, j, i)] + w[AT(0, j, i)];
}
"""
FORTRAN = """
subroutine seven(nx, ny, nz, u, v)
  integer :: nx, ny, nz, i, j, k
  real(8) :: u(nx, ny, nz), v(nx, ny, nz)
  do k = 2, nz - 1
    do j = 2, ny - 1
      do i = 2, nx - 1
        v(i, j, k) = u(i-1, j, k) + u(i+1, j, k) + u(i, j-1, k) + u(i, j+1, k) &
                     + u(i, j, k-1) + u(i, j, k+1)
      end do
    end do
  end do
end subroutine
"""

# Memory gives a byte in a cycle, so an element's cycles are its traffic. A stored array is read and
# written back, which makes 16 bytes, and each array that is read adds 8.
IN_BYTES = ["--set=footprint=64M", "--set=memory.bandwidth=1", "--set=l3.size=4M"]


def traffic(run: Any, *arguments: str) -> dict[tuple[str, str], int]:
    rows = json.loads(run("rank", "--json", *IN_BYTES, *arguments).stdout)["rows"]
    return {(row["function"].split(":")[-1], row["variant"]):
            8 * round(row["cycles_per_element"] / 8) for row in rows}


@pytest.mark.parametrize("cpu", ["skylake", "neoverse-v2"])
def test_each_array_comes_from_memory_once(run: Any, tmp_path: Path, cpu: str) -> None:
    (tmp_path / "k.c").write_text(C)
    variants = {"O1": "-O1", "O3": "-O3", **({"gcc": "gcc -O3"} if cpu == "skylake" else {})}
    expected = {"five": 24, "seven": 24, "pairs": 32, "apart": 32}
    assert traffic(run, f"--cpu={cpu}", "k.c",
                   *(f"--variant={name}={flags}" for name, flags in variants.items())) == {
        (function, name): size for function, size in expected.items() for name in variants}


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_pointers_that_are_parked_in_vector_registers_are_followed(run: Any,
                                                                   tmp_path: Path) -> None:
    (tmp_path / "k.f90").write_text(FORTRAN)
    assert traffic(run, "--cpu=znver4", "--cflags=-march=x86-64-v4", "--variant=O2=-O2",
                   "--variant=O3=-O3", "k.f90") == {("seven", "O2"): 24, ("seven", "O3"): 24}


def test_planes_that_no_cache_holds_come_from_memory_again(run: Any, tmp_path: Path) -> None:
    (tmp_path / "k.c").write_text(C)
    found = traffic(run, "--cpu=skylake", "--set=l3.size=0", "--select=five", "--select=seven",
                    "--variant=O3=-O3", "k.c")
    assert found == {("five", "O3"): 24, ("seven", "O3"): 40}


def test_a_results_file_keeps_the_arrays(run: Any, tmp_path: Path) -> None:
    (tmp_path / "k.c").write_text(C)
    ranked = run("rank", "--json", *IN_BYTES, "--cpu=skylake", "--select=seven:1", "k.c", "-o",
                 "k.h5")
    cycles = json.loads(ranked.stdout)["rows"][0]["cycles_per_iteration"]
    again = dict(re.findall(r"^(Iterations|Total Cycles): +(\d+)", run("explain", "k.h5").stdout,
                            re.MULTILINE))
    assert int(again["Total Cycles"]) / int(again["Iterations"]) == pytest.approx(cycles, rel=0.02)
    with h5py.File(tmp_path / "k.h5") as results:
        assert " arrays 0.0=" in str(results.attrs["kernel_layouts"])


def test_a_winner_whose_vectors_cannot_all_be_aligned_is_doubted(run: Any, tmp_path: Path) -> None:
    (tmp_path / "k.c").write_text(C)
    call = ["rank", "--cpu=skylake", "--variant=O1=-O1", "--variant=O3=-O3", "k.c"]
    assert "must cross cache lines" in run(*call, "--select=five").stdout
    assert "must cross cache lines" not in run(*call, "--select=apart").stdout


def test_a_tie_in_memory_is_doubted(run: Any, tmp_path: Path) -> None:
    (tmp_path / "k.c").write_text(C)
    call = ["rank", "--cpu=skylake", "--variant=a=-O3", "--variant=b=-O3", "--select=apart", "k.c"]
    assert "tie because they move the same bytes" in run(*call, *IN_BYTES).stdout
    assert "tie because" not in run(*call).stdout
