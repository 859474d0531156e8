"""What the benchmarks share: timing a command, reading its results and printing a table."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Usage:
    cpu: float
    wall: float
    peak_mib: float
    output: str


def timed(command: list[str], text: str = "") -> Usage:
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as printed:
        given.write(text)
        given.seek(0)
        start = time.monotonic()
        process = subprocess.Popen(command, stdin=given, stdout=printed, stderr=printed)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        output = printed.read()
    if process.returncode not in (0, 3):  # 3: some points are stuck or invalid
        sys.exit(f"{' '.join(command)} failed:\n{output}")
    return Usage(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, output)


def print_table(title: str, rows: list[list[str]]) -> None:
    print(f"\n{title}\n")
    rows = [rows[0], ["---"] + ["--:"] * (len(rows[0]) - 1)] + rows[1:]
    widths = [max(len(row[i]) for row in rows) for i in range(len(rows[0]))]
    for row in rows:
        cells = [row[0].ljust(widths[0])] + [c.rjust(w) for c, w in zip(row[1:], widths[1:])]
        print(f"| {' | '.join(cells)} |")


class Results:
    def __init__(self, path: Path) -> None:
        import h5py  # Late: a child's peak memory counts that of the process that started it.
        self.file = h5py.File(path)
        self.kernels = list(self.file["kernel"].asstr())
        self.points: int = self.file["cycles"].shape[1]
        self.simulations = self.points * len(self.kernels)
        self.cpu, self.triple = self.file.attrs["cpu"], self.file.attrs["triple"]
        self.iterations = int(self.file["baseline_iterations"][:].max())
        self.instructions_a_point = self.iterations * int(self.file["kernel_length"][:].sum())
        self.baseline = list(zip(self.file["parameter"].asstr(), self.file["baseline_value"]))
        self.axes = {name: self.file[name][:] for name in self.file.attrs["point_parameters"]}

    def is_good(self, kernel: int, point: int) -> bool:
        return bool(self.file["status"][kernel, point] == 0)

    def assembly(self, kernel: int) -> str:
        return str(self.file["kernel_text"].asstr()[kernel])

    def row(self, kernel: int, point: int) -> str:
        settings = self.baseline + [(name, values[point]) for name, values in self.axes.items()]
        return "\t".join([self.kernels[kernel], str(self.iterations),
                          *(f"{name}={value}" for name, value in settings)]) + "\n"

    def answer(self, kernel: int, point: int) -> list[int]:
        return [int(self.file["cycles"][kernel, point]),
                *map(int, self.file["stalls"][kernel, point])]
