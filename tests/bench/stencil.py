"""What `rank` says of two Fortran stencils, beside the times of the same code in a program."""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from accuracy import Bench
from bench import print_table

SOURCE = Path(__file__).with_name("stencil.f90")
FUNCTIONS = ["jacobi2d", "heat3d"]
FOOTPRINTS = {"in cache": "0", "in memory": "256M"}
ROUNDS = 7
VARIANTS = {
    "gfortran-scalar": "gfortran -O2 -march=x86-64-v3",
    "gfortran-256": "gfortran -O3 -march=x86-64-v3",
    "gfortran-512": "gfortran -O3 -march=x86-64-v4 -mprefer-vector-width=512",
    "flang-scalar": "flang-22 -O1 -march=x86-64-v3",
    "flang-256": "flang-22 -O3 -march=x86-64-v3",
    "flang-512": "flang-22 -O3 -march=znver4",  # It ignores -mprefer-vector-width.
}

# It prints the seconds of an element for each footprint and function. Two arrays of the large grids
# fill that footprint.
DRIVER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
void jacobi2d_(int *, int *, double *, double *);
void heat3d_(int *, int *, int *, double *, double *, double *, double *);
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}
static void run(int nx, int ny, int nz, int calls, int turns) {
    size_t count = ((size_t)nx * ny * nz + 511) / 512 * 512;
    double *u = aligned_alloc(4096, 16 * count + 4096), *v = u + count + 256;
    double c0 = 0.4, c1 = 0.1, least = 1e9;
    for (size_t i = 0; i < count; i++)
        u[i] = v[i] = 1 + i % 7;
    while (turns--) {
        double start = now();
        for (int call = 0; call < calls; call++)
            nz > 1 ? heat3d_(&nx, &ny, &nz, &c0, &c1, u, v) : jacobi2d_(&nx, &ny, u, v);
        double time = now() - start;
        least = time < least ? time : least;
    }
    printf("%g\n", least / calls / (nx - 2) / (ny - 2) / (nz > 1 ? nz - 2 : 1));
    free(u);
}
int main(void) {
    run(514, 4, 1, 20, 1000);
    run(258, 4, 4, 20, 1000);
    run(4098, 4098, 1, 1, 4);
    run(258, 258, 258, 1, 4);
}
"""


def usable_variants() -> dict[str, str]:
    has_avx512 = " avx512vl" in Path("/proc/cpuinfo").read_text()
    return {name: command for name, command in VARIANTS.items()
            if shutil.which(command.split()[0]) and (has_avx512 or "512" not in name)}


def time_variants(variants: dict[str, str], folder: Path,
                  clock_rate: Callable[[], float]) -> dict[str, list[float]]:
    """Cycles per element in the driver's order. The variants take turns, and the least counts."""
    for name, command in variants.items():
        subprocess.run([*command.split(), "-c", SOURCE, "-o", f"{name}.o"], cwd=folder, check=True)
        subprocess.run(["gcc", "-O2", "-no-pie", f"{name}.o", "-xc", "-", "-o", name], cwd=folder,
                       input=DRIVER, text=True, check=True)
    runs: dict[str, list[list[float]]] = {name: [] for name in variants}
    for name in list(variants) * ROUNDS:
        rate = clock_rate()
        runs[name].append([rate * float(word)
                           for word in subprocess.check_output([folder / name]).split()])
    return {name: [min(column) for column in zip(*timings)] for name, timings in runs.items()}


def report_stencils(bench: Bench, cpu: str, overlay: Path, clock_rate: Callable[[], float]) -> None:
    variants = usable_variants()
    measured = time_variants(variants, bench.folder, clock_rate)
    rows = {name: [name] for name in variants}
    for footprint in FOOTPRINTS.values():
        ranking = json.loads(bench.run(
            "rank", "--json", f"--cpu={cpu}", f"--set=overlay={overlay}",
            f"--set=footprint={footprint}", SOURCE,
            *(f"--variant={name}={command}" for name, command in variants.items())))
        predicted = {(row["function"].split(":")[-1].rstrip("_"), row["variant"]):
                     row["cycles_per_element"] for row in ranking["rows"]}
        for function in FUNCTIONS:
            for name, row in rows.items():
                row.append(f"{predicted[function, name]:.2f} / {measured[name][len(row) - 1]:.2f}")
    headings = [f"{function} {place}" for place in FOOTPRINTS for function in FUNCTIONS]
    print_table("Stencils: predicted / measured cycles per element",
                [["Variant", *headings], *rows.values()])
