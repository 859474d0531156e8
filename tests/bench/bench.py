"""Times sweeps beside LLVM's pipeline in process and beside a loop over llvm-mca.

Every ratio is of CPU seconds in this run: the other side's, on a sample of the same points and
scaled up, over those of the whole mca-sweep process with its results file written.
"""

import argparse
import configparser
import csv
import glob
import io
import os
import random
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from calls import call_rows
from harness import ROOT, Results, Usage, print_table, timed
from programs import real_programs, write_inputs
from recordings import record
from replays import Replayer, report_sweep

LONG = ["--set", "kernels.iterations=1000"]
BARE = ["--no-shortcuts"]
HARDWARE = ["--set", "machine.model=hardware"]
BLOCKS = 30
BLOCK_SIZES = range(6, 51)
BLOCK_POINTS = 800
LEVER_POINTS = 200
COUNTED_INSTRUCTIONS = 2_000_000  # under Callgrind
FEWEST_COUNTED_POINTS = 20  # enough for all the work that a sweep does once
TURNS = 6  # that our sweep and the reference take
RECORDED_PROGRAM = "zstd"  # of the twelve, the nearest to 150 million instructions
SAMPLED_INSTRUCTIONS = 5_000_000  # for the reference: a few seconds a workload


@dataclass
class Workload:
    name: str
    config: Path
    options: list[str]
    runs: dict[int, Usage] = field(default_factory=dict)  # by thread count
    results: Path = Path()


def kernel_files(config: Path) -> list[str]:
    parser = configparser.ConfigParser(inline_comment_prefixes=(";",), interpolation=None)
    parser.read(config)
    patterns = parser["kernels"]["files"].split(",")
    return [path for pattern in patterns
            for path in sorted(glob.glob(str(config.parent / pattern.strip())))]


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder
        self.program = str(arguments.build / "mca-sweep")
        self.checked = 0
        self.disagreements: list[str] = []

    def sweep(self, config: Path, results: Path, options: list[str], threads: int = 1) -> Usage:
        results.unlink(missing_ok=True)
        return timed([self.program, str(config), "-o", str(results), "-j", str(threads), *options])

    def choose_blocks(self) -> Path:
        """Writes a seeded sample of BHive's blocks of 6 to 50 instructions."""
        with open(self.arguments.corpus / "bhive/blocks.csv") as source:
            blocks = random.Random(1).sample([row["hex"] for row in csv.DictReader(source)], 300)
        path = self.folder / "blocks.csv"
        path.write_text("\n".join(["hex", *blocks, ""]))
        config = self.folder / "sizes.ini"
        config.write_text("[machine]\ncpu = skylake\n[kernels]\nfiles = blocks.csv\n"
                          "iterations = 1\n")
        self.sweep(config, self.folder / "sizes.h5", [])
        sizes = timed([self.program, "export", str(self.folder / "sizes.h5")]).output
        chosen = [blocks[int(row["kernel"].split(":")[1]) - 1]
                  for row in csv.DictReader(io.StringIO(sizes))
                  if int(row["instructions"]) in BLOCK_SIZES]
        path.write_text("\n".join(["hex", *chosen[:BLOCKS], ""]))
        return path

    def config_for(self, cpu: str, files: str) -> Path:
        """Random points over the CPU's own widths and sizes, up to one and a half times stock."""
        table = timed([self.program, "params", "--cpu", cpu]).output
        sizes = re.findall(r"^ *(\w+_width|rob_size|prf\.\w+|buffer\.\w+|\w+_queue) +([1-9]\d*) ",
                           table, re.MULTILINE)
        axes = "".join(f"{name} = {max(2, int(stock) // 8)}..{int(stock) * 3 // 2}\n"
                       for name, stock in sizes)
        path = self.folder / f"{cpu}.ini"
        path.write_text(f"[machine]\ncpu = {cpu}\n[kernels]\nfiles = {files}\n[sweep]\n{axes}"
                        f"[design]\nmethod = random\nsamples = {BLOCK_POINTS}\nseed = 1\n"
                        "[output]\ncurves = no\n")
        return path

    def workloads(self) -> list[Workload]:
        files = (str(self.choose_blocks()) if self.arguments.corpus
                 else ", ".join(kernel_files(self.arguments.random)))
        source = "BHive" if self.arguments.corpus else "random"
        configs = {"random": self.arguments.random,
                   **{f"{cpu} {source}": self.config_for(cpu, files)
                      for cpu in ("skylake", "znver3")}}
        chosen = [Workload("grid", self.arguments.grid, [])]
        for name, config in configs.items():
            chosen += [Workload(f"{name}, bare engine", config, BARE),
                       Workload(f"{name}, 1,000 iterations", config, LONG)]
        return [workload for workload in chosen if self.arguments.only in workload.name]

    def run(self, workload: Workload, number: int) -> None:
        print(f"running {workload.name}", file=sys.stderr)
        workload.results = self.folder / f"{number}.h5"
        for threads in (2, 1):
            runs = [self.sweep(workload.config, workload.results, workload.options, threads)
                    for _ in range(self.arguments.repeats)]
            workload.runs[threads] = min(runs, key=lambda run: run.wall)

    def seconds_a_point(self, workload: Workload, options: list[str]) -> float:
        """On few, scattered points, which leave next to nothing to reuse. Start-up drops out."""
        def seconds(points: int) -> float:
            design = ["--set", "design.method=random", "--set", f"design.samples={points}"]
            return min(self.sweep(workload.config, self.folder / "lever.h5",
                                  workload.options + design + options).cpu
                       for _ in range(self.arguments.repeats))
        return (seconds(LEVER_POINTS + 1) - seconds(1)) / LEVER_POINTS

    def host_instructions(self, workload: Workload) -> float:
        """For each simulated one, by Callgrind. Start-up drops out of the difference."""
        stripped = str(self.folder / "stripped")  # Valgrind cannot read LLVM's debug information.
        timed(["objcopy", "--strip-debug", self.program, stripped])

        def counts(points: int) -> tuple[int, int]:
            path = self.folder / f"counted{points}.h5"
            path.unlink(missing_ok=True)
            output = timed(["valgrind", "--tool=callgrind", f"--callgrind-out-file={os.devnull}",
                            stripped, str(workload.config), "-o", str(path), "-q", "-j1",
                            *BARE, "--set", f"design.samples={points}"]).output
            (host,) = re.findall(r"Collected : (\d+)", output)
            return int(host), points * Results(path).instructions_a_point
        host, simulated = counts(FEWEST_COUNTED_POINTS)
        more_host, more_simulated = counts(
            FEWEST_COUNTED_POINTS * (simulated + COUNTED_INSTRUCTIONS) // simulated)
        return (more_host - host) / (more_simulated - simulated)

    def report_bare(self, workloads: list[Workload]) -> None:
        """Without shortcuts, both models simulate the same instructions."""
        rows = [["Workload", "Host instructions each", "llvm, CPU s", "hardware, CPU s", "Ratio"]]
        for workload in workloads:
            llvm, hardware = (
                min(self.sweep(workload.config, self.folder / "model.h5", BARE + model).cpu
                    for _ in range(self.arguments.repeats))
                for model in ([], HARDWARE))
            rows.append([workload.name, f"{self.host_instructions(workload):.0f}", f"{llvm:.2f}",
                         f"{hardware:.2f}", f"{hardware / llvm:.2f}"])
        print_table("The bare engine, and the two models on the same points", rows)

    def report_recording(self) -> None:
        print(f"recording and replaying {RECORDED_PROGRAM}", file=sys.stderr)
        (program,) = (each for each in real_programs() if each.name == RECORDED_PROGRAM)
        trace = self.folder / f"{program.name}.trace"
        write_inputs(self.folder)
        record(Path(self.program).resolve(), program, trace)
        report_sweep(Replayer(self.arguments.build, self.folder), "znver4", trace)

    def expect(self, what: str, ours: list[int], theirs: list[int]) -> None:
        self.checked += 1
        if ours != theirs:
            self.disagreements.append(f"{what}: ours {ours}, LLVM's {theirs}")

    def seconds_in_turns(self, workload: Workload, results: Results) -> tuple[float, float]:
        """Of our sweep, and what LLVM's pipeline would take for all the points, from as many for
        each kernel. The two take turns, since a shared host's speed changes by the second."""
        count = max(2, SAMPLED_INSTRUCTIONS // results.instructions_a_point)
        # LLVM's speed depends much on the point, so each kernel draws its own.
        draw = random.Random(1).sample
        cases = [(kernel, point) for kernel in range(len(results.kernels))
                 for point in draw(range(results.points), min(count, results.points))
                 if results.is_good(kernel, point)]
        ours, answers = 0.0, []
        for turn in range(TURNS):
            ours += self.sweep(workload.config, self.folder / "turn.h5", workload.options).cpu
            share = cases[turn * len(cases) // TURNS:(turn + 1) * len(cases) // TURNS]
            answers += timed([str(self.arguments.build / "reference_points"), results.cpu,
                              *kernel_files(workload.config)],
                             "".join(results.row(*case) for case in share)).output.splitlines()
        for case, answer in zip(cases, answers, strict=True):
            self.expect(f"{workload.name}, kernel and point {case}", results.answer(*case),
                        [int(word) for word in answer.split()[1:]])
        mean = sum(float(answer.split()[0]) for answer in answers) / len(answers)
        return ours / TURNS, mean * results.simulations

    def llvm_mca_seconds(self, workload: Workload, results: Results) -> float:
        """It has no options for these parameters, so it runs the stock machine each time."""
        total = 0.0
        for kernel, name in enumerate(results.kernels):
            usage = timed([self.arguments.llvm_mca, f"-mtriple={results.triple}",
                           f"-mcpu={results.cpu}", f"-iterations={results.iterations}"],
                          results.assembly(kernel))
            cycles = re.findall(r"Total Cycles: +(\d+)", usage.output)
            self.expect(f"{workload.name}, llvm-mca on {name}",
                        [int(results.file["baseline_cycles"][kernel])], list(map(int, cycles)))
            total += usage.cpu
        return total * results.points

    def report(self, workloads: list[Workload]) -> None:
        speeds = [["Workload", "Simulations", "CPU s", "× LLVM in process", "× llvm-mca loop",
                   "2 threads", "Peak MiB", "File, bytes each"]]
        levers = [["Workload", "LLVM in process", "Bare engine", "Extrapolating", "Whole sweep",
                   "Engine", "Extrapolation", "Reuse"]]
        for workload in workloads:
            print(f"checking {workload.name}", file=sys.stderr)
            results = Results(workload.results)
            one, two = workload.runs[1], workload.runs[2]
            ours, reference = self.seconds_in_turns(workload, results)
            speeds.append([workload.name, f"{results.simulations:,}", f"{ours:.2f}",
                           f"{reference / ours:,.0f}",
                           f"{self.llvm_mca_seconds(workload, results) / ours:,.0f}",
                           f"{one.wall / two.wall:.2f}×", f"{max(one.peak_mib, two.peak_mib):.0f}",
                           f"{workload.results.stat().st_size / results.simulations:.1f}"])
            if workload.options != BARE:
                totals = [reference, self.seconds_a_point(workload, BARE) * results.points,
                          self.seconds_a_point(workload, []) * results.points, ours]
                levers.append([workload.name,
                               *(f"{1e6 * total / results.simulations:,.1f}" for total in totals),
                               *(f"{a / b:.1f}×" for a, b in zip(totals, totals[1:]))])
        print_table("Speed, in CPU seconds on one thread; two threads against one in wall time",
                    speeds)
        print_table("Microseconds a simulation, and what each lever gains", levers)
        print(f"\n{self.checked} answers checked, {len(self.disagreements)} differ")
        print(*self.disagreements[:10], sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--random", type=Path, default=ROOT / "tests/bench/random.ini",
                        metavar="CONFIG", help="the study of scattered points")
    parser.add_argument("--grid", type=Path, default=ROOT / "tests/bench/grid.ini",
                        metavar="CONFIG", help="the study of a full grid")
    parser.add_argument("--corpus", type=Path, default=os.environ.get("MCA_SWEEP_CORPUS"),
                        metavar="FOLDER", help="has bhive/blocks.csv, for skylake and znver3")
    parser.add_argument("--only", default="", metavar="WORD", help="only workloads with this word")
    parser.add_argument("--repeats", type=int, default=2, metavar="N",
                        help="runs of each sweep, of which the fastest counts (2)")
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="FOLDER")
    parser.add_argument("--llvm-mca", metavar="PROGRAM",
                        default=shutil.which("llvm-mca-22") or "llvm-mca")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(parser.parse_args(), Path(folder))
        workloads = bench.workloads()
        for number, workload in enumerate(workloads):
            bench.run(workload, number)
        if workloads:
            bench.report(workloads)
        if bare := [workload for workload in workloads if workload.options == BARE]:
            bench.report_bare(bare)
        if bench.arguments.only in "Python":
            print_table("A call from Python, in wall time",
                        call_rows(bench.arguments.build, bench.folder, bench.arguments.repeats))
        if bench.arguments.only in "recording":
            bench.report_recording()
    return 1 if bench.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
