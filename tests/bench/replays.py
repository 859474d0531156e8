"""Simulates recordings for the benchmark: sampled and whole, and beside LLVM's own pipeline."""

from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, Results, Usage, print_table, timed

CACHEGRIND_CACHES = ("l1i.size = 32K\nl1i.ways = 8\nl1d.size = 32K\nl1d.ways = 8\n"
                     "l2.size = 1M\nl2.ways = 8\nl3.size = 0\nprefetch_distance = 0\n")
SWEEP = ("[sweep]\nl2.size = 256K..2M x2\nrob_size = 64..256 step 64\n"
         "dispatch_width = 3..6\nload_queue = 24..96 step 24\n")
LLVM_ITERATIONS = 5000


@dataclass
class Run:
    """Of the first point."""
    usage: Usage
    points: int
    instructions: int
    cycles: int
    error: float
    misses: dict[str, int]

    def instructions_a_second(self) -> float:
        """That it stands for, in CPU time."""
        return self.points * self.instructions / self.usage.cpu


@dataclass
class Replayer:
    build: Path
    folder: Path

    def sweep(self, config: str, threads: int = 1) -> tuple[Usage, Results]:
        path, results = self.folder / "replay.ini", self.folder / "replay.h5"
        path.write_text(f"{config}\n[output]\ncurves = no\n")
        results.unlink(missing_ok=True)
        usage = timed([str(self.build / "mca-sweep"), str(path), "-o", str(results),
                       "-j", str(threads)])
        return usage, Results(results)

    def run(self, trace: Path, cpu: str, machine: str = "", rest: str = "",
            threads: int = 1) -> Run:
        usage, results = self.sweep(f"[machine]\ncpu = {cpu}\nmodel = hardware\n{machine}"
                                    f"[kernels]\nfiles = {trace}\n{rest}", threads)
        with results.file as file:
            return Run(usage, results.points, int(file["instructions"][0, 0]),
                       int(file["cycles"][0, 0]), float(file["sampling_error"][0, 0]),
                       dict(zip(file["cache"].asstr(), map(int, file["cache_misses"][0, 0]))))

    def llvm_instructions_a_second(self, cpu: str) -> float:
        """Of LLVM's library in process, on the project's compiled loops."""
        files = sorted(map(str, (ROOT / "configs/kernels/skylake").glob("*.s")))
        _, results = self.sweep(f"[machine]\ncpu = {cpu}\n[kernels]\nfiles = {', '.join(files)}\n"
                                f"iterations = {LLVM_ITERATIONS}\n")
        with results.file:
            rows = "".join(results.row(kernel, 0) for kernel in range(len(results.kernels)))
        answers = timed([str(self.build / "reference_points"), cpu, *files], rows).output
        return results.instructions_a_point / sum(float(line.split()[0])
                                                  for line in answers.splitlines())


def report_sweep(replayer: Replayer, cpu: str, trace: Path) -> None:
    """LLVM is timed before and after each study, since a shared host's speed changes."""
    rows = [["Study", "Points", "CPU s", "LLVM, M a second", "× LLVM", "2 threads", "Peak MiB"]]
    for name, rest in {"Four geometries": SWEEP, "One point": "",
                       "One point, whole": "windows = all\n"}.items():
        before = replayer.llvm_instructions_a_second(cpu)
        one = replayer.run(trace, cpu, rest=rest)
        llvm = (before + replayer.llvm_instructions_a_second(cpu)) / 2
        two = replayer.run(trace, cpu, rest=rest, threads=2)
        rows.append([name, str(one.points), f"{one.usage.cpu:.1f}", f"{llvm / 1e6:.2f}",
                     f"{one.instructions_a_second() / llvm:,.0f}",
                     f"{one.usage.wall / two.usage.wall:.2f}×", f"{two.usage.peak_mib:.0f}"])
    print_table(f"Sweeps of {trace.stem} on {cpu}", rows)
