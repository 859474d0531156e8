"""Records real programs and replays them, beside Cachegrind and LLVM's pipeline.

A Case holds what is known of one program, and each Column prints something of it. With --keep,
the recordings and their figures are used again.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

from harness import ROOT, print_table
from losses import report_losses
from programs import ENVIRONMENT, Program, real_programs, write_inputs
from replays import CACHEGRIND_CACHES, Replayer, Run, report_sweep

CACHEGRIND = ["--tool=cachegrind", "--vex-guest-chase=no", "--cache-sim=yes",
              "--I1=32768,8,64", "--D1=32768,8,64", "--LL=1048576,8,64"]
Figures = dict[str, float]


@dataclass
class Case:
    name: str
    trace: Path
    recorded: Figures  # instructions, and the cpu and wall seconds of QEMU and the recorder
    cachegrind: Figures  # by its names of events: Ir, Dr, Dw, I1mr, D1mr, D1mw, DLmr, DLmw
    runs: dict[str, Run] = field(default_factory=dict)

    def millions_a_second(self, clock: str) -> float:
        return self.recorded["instructions"] / self.recorded[clock] / 1e6


@dataclass
class Column:
    title: str
    value: Callable[[Case], float]
    form: str


def percent_off(value: float, reference: float) -> float:
    return 100 * (value / reference - 1)


COLUMNS = [
    Column("M instructions", lambda case: case.recorded["instructions"] / 1e6, ".1f"),
    Column("M a CPU second", lambda case: case.millions_a_second("cpu"), ".0f"),
    Column("M a second", lambda case: case.millions_a_second("wall"), ".0f"),
    Column("Bytes each", lambda case: case.trace.stat().st_size / case.recorded["instructions"],
           ".3f"),
    Column("Off Cachegrind, %",
           lambda case: percent_off(case.recorded["instructions"], case.cachegrind["Ir"]), ".2f"),
]


def miss_column(level: str, events: list[str]) -> Column:
    return Column(f"{level} off Cachegrind, %",
                  lambda case: percent_off(case.runs["caches"].misses[level],
                                           sum(case.cachegrind[event] for event in events)), ".2f")


MISS_COLUMNS = [miss_column("l1d", ["D1mr", "D1mw"]), miss_column("l1i", ["I1mr"]),
                miss_column("l2", ["DLmr", "DLmw", "ILmr"])]


def sampling_miss(case: Case) -> float:
    return percent_off(case.runs["sampled"].cycles, case.runs["whole"].cycles)


def replay_columns(llvm: float) -> list[Column]:
    def whole(case: Case) -> Run:
        return case.runs["whole"]

    return [
        Column("IPC", lambda case: whole(case).instructions / whole(case).cycles, ".2f"),
        Column("Sampled off whole, %", sampling_miss, ".2f"),
        Column("Interval, %", lambda case: 100 * case.runs["sampled"].error, ".2f"),
        Column("Covered",
               lambda case: abs(sampling_miss(case)) <= 100 * case.runs["sampled"].error, ".2f"),
        Column("Whole, M a second", lambda case: whole(case).instructions_a_second() / 1e6, ".1f"),
        Column("× LLVM", lambda case: whole(case).instructions_a_second() / llvm, ".1f")]


def kept(path: Path, measure: Callable[[], Figures]) -> Figures:
    if not path.exists():
        path.write_text(json.dumps(measure()))
    figures: Figures = json.loads(path.read_text())
    return figures


def run(command: list[str], folder: Path) -> str:
    """Returns what it printed as errors. Output goes to a file, as grep spares itself the work
    for /dev/null."""
    with tempfile.TemporaryFile() as output:
        result = subprocess.run(command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                                stdout=output, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stderr


def cpu_seconds() -> float:
    usage = getrusage(RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def record(mca_sweep: Path, program: Program, trace: Path) -> Figures:
    cpu, wall = cpu_seconds(), time.monotonic()
    messages = run([str(mca_sweep), "record", "-o", trace.name, "--", *program.command],
                   trace.parent)
    cpu, wall = cpu_seconds() - cpu, time.monotonic() - wall
    print(messages, end="", file=sys.stderr)
    (count,) = re.findall(r"Recorded (\d+) instructions", messages)
    return {"instructions": int(count), "cpu": cpu, "wall": wall}


def run_cachegrind(program: Program, folder: Path) -> Figures:
    with tempfile.NamedTemporaryFile("r") as counts:
        run([shutil.which("valgrind") or "valgrind", *CACHEGRIND,
             f"--cachegrind-out-file={counts.name}", *program.command], folder)
        events, totals = re.findall(r"^(?:events|summary): (.*)", counts.read(), re.MULTILINE)
    return dict(zip(events.split(), map(int, totals.split())))


def make_case(mca_sweep: Path, program: Program, folder: Path) -> Case:
    trace = folder / f"{program.name}.trace"
    figures = trace.with_suffix(".json")
    if not trace.exists():
        figures.unlink(missing_ok=True)
    return Case(program.name, trace, kept(figures, lambda: record(mca_sweep, program, trace)),
                kept(trace.with_suffix(".cachegrind.json"),
                     lambda: run_cachegrind(program, folder)))


def report(title: str, columns: list[Column], cases: list[Case]) -> None:
    rows = [["Program", *(column.title for column in columns)]]
    rows += [[case.name, *(format(column.value(case), column.form) for column in columns)]
             for case in cases]
    summaries: dict[str, Callable[[list[float]], float]] = {
        "Median, unsigned": statistics.median, "Mean, unsigned": statistics.mean,
        "Largest, unsigned": max}
    for name, summarise in summaries.items():
        rows.append([name, *(format(summarise([abs(column.value(case)) for case in cases]),
                                    column.form) for column in columns)])
    print_table(title, rows)


def report_replays(replayer: Replayer, cpu: str, cases: list[Case]) -> None:
    for case in cases:
        print(f"replaying {case.name} on {cpu}", file=sys.stderr)
        case.runs["sampled"] = replayer.run(case.trace, cpu)
        case.runs["whole"] = replayer.run(case.trace, cpu, rest="windows = all\n")
    report(f"Replay on {cpu}", replay_columns(replayer.llvm_instructions_a_second(cpu)), cases)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-recordings",
                                     description=__doc__.partition("\n")[0])
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="FOLDER")
    parser.add_argument("--only", default="", metavar="WORD", help="programs with this in the name")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="leave the recordings here, and use those that are here already")
    parser.add_argument("--cpu", default="znver4", metavar="A,B", help="to replay on (znver4)")
    parser.add_argument("--tables", default="misses,replay,sweep", metavar="A,B",
                        help="those to make after that of recording: misses,replay,sweep, "
                        "which is the default, and losses")
    arguments = parser.parse_args()
    programs = [program for program in real_programs() if arguments.only in program.name]
    if not programs:
        parser.error(f"no installed program has '{arguments.only}' in its name")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        write_inputs(folder)
        mca_sweep = arguments.build.resolve() / "mca-sweep"
        cases = [make_case(mca_sweep, program, folder) for program in programs]
        report("Recording", COLUMNS, cases)
        replayer, cpus = Replayer(mca_sweep.parent, Path(scratch)), arguments.cpu.split(",")
        if "misses" in arguments.tables:
            for case in cases:
                case.runs["caches"] = replayer.run(case.trace, cpus[0], CACHEGRIND_CACHES)
            report("Misses, with Cachegrind's caches", MISS_COLUMNS, cases)
        for cpu in cpus if "replay" in arguments.tables else []:
            report_replays(replayer, cpu, cases)
        for cpu in cpus if "losses" in arguments.tables else []:
            report_losses(replayer, cpu, [case.trace for case in cases])
        if "sweep" in arguments.tables:
            report_sweep(replayer, cpus[0], min(
                cases, key=lambda case: abs(case.recorded["instructions"] - 150e6)).trace)


if __name__ == "__main__":
    main()
