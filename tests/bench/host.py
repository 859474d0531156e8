"""The error of a calibrated model against this host, beside that of the stock models.

An error is |predicted - measured| / measured. Calibration sees none of this code.
"""

import argparse
import csv
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from accuracy import Bench, errors_of, time_loops
from harness import ROOT, print_table
from programs import ENVIRONMENT, Program, real_programs, write_inputs
from recordings import record
from stencil import report_stencils

MODELS = ["llvm", "hardware", "calibrated"]
REPEATS = 10

# QEMU has no AVX-512, so the C library must not choose it when a program is timed either.
WITHOUT_AVX512 = "glibc.cpu.hwcaps=-AVX512F,-AVX512CD,-AVX512BW,-AVX512DQ,-AVX512VL"

# It prints cycles a second, from the fastest of many short chains of one-cycle additions.
CLOCK_SOURCE = r"""
#include <stdio.h>
#include <time.h>
int main(void) {
    double least = 1;
    for (int turn = 0; turn < 100; turn++) {
        struct timespec start, end;
        long sum = 0;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int i = 0; i < 1000; i++)
            __asm__ volatile(".rept 200\nadd %1, %0\n.endr" : "+r"(sum) : "r"(1L));
        clock_gettime(CLOCK_MONOTONIC, &end);
        double time = (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec);
        least = time < least ? time : least;
    }
    printf("%f\n", 200000 / least);
}
"""


def summary(errors: list[float]) -> list[str]:
    return [f"{statistics.median(errors):.1%}", f"{statistics.fmean(errors):.1%}"]


def report_loops(bench: Bench, cpu: str, overlay: Path, repeats: int) -> None:
    measurements = time_loops(bench, repeats)
    rows = []
    for model in MODELS:
        folder = bench.folder / model
        folder.mkdir(exist_ok=True)
        predictor = Bench(bench.program, folder, [overlay] if model == "calibrated" else [])
        loops = predictor.predict(cpu, "llvm" if model == "llvm" else "hardware", measurements,
                                  False)
        rows.append([model])
        for half in ("held", "tuned"):
            errors = errors_of([row for row in loops if f":{half}_" in row["kernel"]], "before")
            rows[-1] += [str(len(errors)), *summary(errors)]
    print_table("Compiled loops", [["Model", "Held out", "Median error", "Mean", "Studied",
                                    "Median error", "Mean"], *rows])


def report_repeats(bench: Bench) -> None:
    kernels = sorted((ROOT / "configs/kernels/skylake").glob("*.s"))
    rows = [row for _ in range(REPEATS)
            for row in csv.DictReader(bench.run("measure", "--loop", *kernels).splitlines())]
    steady: dict[str, list[float]] = {}
    for row in rows:
        if not row["error"] and not row["unsteady"]:
            steady.setdefault(row["kernel"], []).append(float(row["cycles_per_iteration"]))
    ranges = [max(cycles) / min(cycles) - 1 for cycles in steady.values()] or [math.nan]
    print_table(f"{REPEATS} runs of measure on {len(kernels)} loops",
                [["Rows", "Steady", "Median range of a loop's steady rows", "Largest"],
                 [str(len(rows)), str(sum(map(len, steady.values()))),
                  f"{statistics.median(ranges):.1%}", f"{max(ranges):.1%}"]])


def time_once(program: Program, folder: Path) -> tuple[float, float]:
    """Seconds in the program, and in the kernel for it."""
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(program.command, cwd=folder, stdin=subprocess.DEVNULL,
                                 env={**ENVIRONMENT, "GLIBC_TUNABLES": WITHOUT_AVX512},
                                 stdout=output)
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"{' '.join(program.command)} failed")
    return usage.ru_utime, usage.ru_stime


def user_seconds(runs: list[tuple[float, float]]) -> float:
    """Of the fastest run. Linux knows a run's whole time exactly, but divides it by sampling, so
    the program's share comes from all runs."""
    totals = [user + system for user, system in runs]
    return min(totals) * sum(user for user, _ in runs) / sum(totals)


def build_clock(folder: Path) -> Callable[[], float]:
    """Returns a function that measures the cycles in a second."""
    clock = folder / "clock"
    subprocess.run(["gcc", "-O2", "-xc", "-o", clock, "-"], input=CLOCK_SOURCE, text=True,
                   check=True)
    return lambda: float(subprocess.check_output([clock]))


def measure_cycles(programs: list[Program], folder: Path, rounds: int) -> dict[str, float]:
    """The programs take turns, so that a busy spell costs each one run."""
    clock_rate = build_clock(folder)
    runs: dict[str, list[tuple[float, float]]] = {program.name: [] for program in programs}
    rates = []
    for _ in range(rounds):
        rates.append(clock_rate())
        for program in programs:
            runs[program.name].append(time_once(program, folder))
    rate = statistics.median(rates)
    print(f"\nThe clock ran at {rate / 1e9:.2f} GHz.")
    return {name: rate * user_seconds(timings) for name, timings in runs.items()}


def predict_cycles(bench: Bench, programs: list[Program], machine: str) -> dict[str, float]:
    files = ", ".join(f"{program.name}.trace" for program in programs)
    (bench.folder / "programs.ini").write_text(
        f"[machine]\n{machine}\n[kernels]\nfiles = {files}\n")
    (bench.folder / "programs.h5").unlink(missing_ok=True)
    bench.run("run", "programs.ini", "-q", "-o", "programs.h5")
    rows = csv.DictReader(bench.run("export", "programs.h5").splitlines())
    return {row["kernel"]: float(row["cycles_per_iteration"]) for row in rows}


def report_programs(bench: Bench, cpu: str, overlay: Path, rounds: int) -> None:
    programs = real_programs()
    write_inputs(bench.folder)
    for program in programs:
        trace = bench.folder / f"{program.name}.trace"
        if not trace.exists():
            record(bench.program, program, trace)
    measured = measure_cycles(programs, bench.folder, rounds)
    keys = {"llvm": "model = llvm", "hardware": "model = hardware",
            "calibrated": f'overlay = "{overlay}"'}
    predicted = [predict_cycles(bench, programs, f"cpu = {cpu}\n{keys[model]}") for model in MODELS]
    errors = {name: [each[name] / cycles - 1 for each in predicted]
              for name, cycles in measured.items()}
    rows = [[name, f"{measured[name] / 1e6:.0f}", *(f"{error:+.1%}" for error in errors[name])]
            for name in measured]
    summaries = [summary([abs(error) for error in column]) for column in zip(*errors.values())]
    rows += [[label, "", *row] for label, row in zip(["Median error", "Mean"], zip(*summaries))]
    print_table("Recorded programs", [["Program", "M cycles", *MODELS], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-host",
                                     description=__doc__.partition("\n")[0])
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="FOLDER")
    parser.add_argument("--overlay", type=Path, metavar="HOST.ini",
                        help="judge this one, and do not calibrate")
    parser.add_argument("--cpu", default="native",
                        help="start from this model, as if LLVM had borrowed it for the host")
    parser.add_argument("--only", choices=["repeats", "loops", "stencils", "programs"])
    parser.add_argument("--timings", type=int, default=2, metavar="N",
                        help="timings of each loop, of which the least counts (2)")
    parser.add_argument("--rounds", type=int, default=100, metavar="N",
                        help="runs of each program, of which the fastest counts (100)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="leave the overlay and each loop's figures there, and use the "
                             "recordings and the loops' timings again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(options.build.resolve() / "mca-sweep", folder, [])
        overlay = (options.overlay or folder / "host.ini").resolve()
        if options.only in (None, "repeats"):
            report_repeats(bench)
        if not options.overlay and options.only != "repeats":
            subprocess.run([bench.program, "calibrate", "--cpu", options.cpu, "-o", overlay],
                           check=True)
        if options.only in (None, "loops"):
            report_loops(bench, options.cpu, overlay, options.timings)
        if options.only in (None, "stencils"):
            report_stencils(bench, options.cpu, overlay, build_clock(folder))
        if options.only in (None, "programs"):
            report_programs(bench, options.cpu, overlay, options.rounds)


if __name__ == "__main__":
    main()
