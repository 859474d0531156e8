"""The error of model = llvm and model = hardware against measured cycles.

An error is |predicted - measured| / measured, at steady state. A block with no prediction counts
as 100% wrong.
"""

import argparse
import csv
import math
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, print_table

MODELS = ["llvm", "hardware"]
BLOCK_FILES = {"skylake": "measured-skl.csv", "ivybridge": "measured-ivb.csv"}
LOOPS = ROOT / "tests/bench/loops.c"
BLOCK_SETUPS = [("llvm", "none"), ("hardware", "none"), ("hardware", "bhive")]
BUILDS = {"gcc-O2": ["gcc", "-O2", "-march=native"],
          "gcc-O3": ["gcc", "-O3", "-march=native"],
          "clang-O2-sse2": ["clang-22", "-O2"],
          "clang-O3": ["clang-22", "-O3", "-march=native"]}


@dataclass
class Bench:
    program: Path
    folder: Path
    overlays: list[Path]  # over model = hardware

    def run(self, *arguments: object) -> str:
        command = [str(word) for word in (self.program, *arguments)]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if result.returncode not in (0, 3):  # 3: some kernels have no figure
            sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
        return result.stdout

    def predict(self, cpu: str, model: str, measurements: Path, fit: bool,
                harness: str = "none") -> list[dict[str, str]]:
        """The rows of fit's predictions. Without a call, call_latency gives it nothing to move."""
        name = f"{measurements.stem}.{model}.{harness}{'.fit' if fit else ''}"
        overlays = ", ".join(f'"{path}"' for path in self.overlays if model == "hardware")
        (self.folder / f"{name}.ini").write_text(
            f"[machine]\ncpu = {cpu}\nmodel = {model}\noverlay = {overlays}\n"
            f'[fit]\nmeasurements = "{measurements}"\nharness = {harness}\n'
            + ("" if fit else "parameters = call_latency\nholdout = 0%\n"))
        self.run("fit", f"{name}.ini", "-q", "-o", f"{name}.fitted.ini",
                 "--predictions", f"{name}.csv")
        return read_rows(self.folder / f"{name}.csv")


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def errors_of(rows: list[dict[str, str]], column: str) -> list[float]:
    errors = [abs(float(row[column]) / float(row["measured"]) - 1) for row in rows]
    return [1 if math.isnan(error) else error for error in errors]


def summary(errors: list[float]) -> list[str]:
    return [str(len(errors)), f"{statistics.fmean(errors):.2%}", f"{statistics.median(errors):.2%}"]


def block_row(bench: Bench, cpu: str, model: str, harness: str, measurements: Path,
              fit: bool) -> list[str]:
    errors = errors_of(bench.predict(cpu, model, measurements, False, harness), "before")
    errors += [1] * (len(read_rows(measurements)) - len(errors))
    row = [cpu, model, harness, *summary(errors)]
    if fit:
        rows = bench.predict(cpu, model, measurements, True, harness)
        row += summary(errors_of([each for each in rows if each["part"] == "held_out"], "after"))
    return row


def report_blocks(bench: Bench, corpus: Path, fit: bool, only: str) -> None:
    rows = [block_row(bench, cpu, model, harness, corpus / "bhive" / name, fit)
            for cpu, name in BLOCK_FILES.items() for model, harness in BLOCK_SETUPS
            if only in f"blocks {cpu} {model} {harness}"]
    fitted = ["Held out", "Mean after fit", "Median"] if fit else []
    if rows:
        print_table("BHive's basic blocks",
                    [["CPU", "Model", "Harness", "Blocks", "Mean error", "Median", *fitted], *rows])


def main_loops(bench: Bench, assembly: Path) -> list[str]:
    """The longest loop of each function. The others take leftover elements."""
    longest: dict[str, tuple[int, str]] = {}
    for line in bench.run("kernels", "--cpu", "native", assembly).splitlines():
        if found := re.match(r"(\S+?:((?:tuned|held)_\w+)\S*) +(\d+) ", line):
            longest[found[2]] = max(longest.get(found[2], (0, "")), (int(found[3]), found[1]))
    return [name for _, name in longest.values()]


def time_loops(bench: Bench, repeats: int) -> Path:
    """Writes the least of each loop's timings, among them those that the folder already has."""
    path = bench.folder / "loops.csv"
    rows = read_rows(path) if path.exists() else []
    selections = []
    for name, command in BUILDS.items() if repeats else ():
        assembly = bench.folder / f"{name}.s"
        subprocess.run([*command, "-S", "-o", assembly, LOOPS], check=True)
        selections.append([assembly, *(f"--select={loop}" for loop in main_loops(bench, assembly))])
    for selection in selections * repeats:
        rows += csv.DictReader(bench.run("measure", "--loop", *selection).splitlines())
    columns = ["kernel", "hex", "cycles_per_iteration"]
    timed = [row for row in rows if not row.get("error") and not row.get("data_decides")]
    timed.sort(key=lambda row: -float(row["cycles_per_iteration"]))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows({row["hex"]: row for row in timed}.values())
    return path


def report_loops(bench: Bench, repeats: int) -> None:
    measurements = time_loops(bench, repeats)
    predictions = {model: bench.predict("native", model, measurements, False) for model in MODELS}
    rows = [[label, model, *summary(errors_of(
        [row for row in predictions[model] if f":{prefix}_" in row["kernel"]], "before"))]
        for prefix, label in (("tuned", "Studied"), ("held", "Held out")) for model in MODELS]
    host = bench.run("params", "--cpu", "native").split()[0]
    print_table(f"Compiled loops on this host ({host})",
                [["Half", "Model", "Loops", "Mean error", "Median"], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/accuracy", description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/mca-sweep")
    parser.add_argument("--corpus", type=Path, default=os.environ.get("MCA_SWEEP_CORPUS"),
                        help="the folder that holds bhive/; also MCA_SWEEP_CORPUS")
    parser.add_argument("--fit", action="store_true", help="also the held-out error after fit")
    parser.add_argument("--only", default="", metavar="WORDS",
                        help="such as blocks, loops or 'skylake hardware'")
    parser.add_argument("--repeats", type=int, default=5, metavar="N",
                        help="timings of each loop, of which the least counts (5)")
    parser.add_argument("--overlay", type=Path, action="append", default=[],
                        help="try these changes to model = hardware")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="leave each kernel's figures there, the worst first, and use "
                             "the loops' timings again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(options.program.resolve(), folder,
                      [path.resolve() for path in options.overlay])
        if options.corpus:
            report_blocks(bench, options.corpus.resolve(), options.fit, options.only)
        else:
            print("BHive's blocks are skipped: they need --corpus.")
        if platform.machine() != "x86_64":
            print("The loops are skipped: measure needs x86-64.")
        elif options.only in "loops":
            report_loops(bench, options.repeats)


if __name__ == "__main__":
    main()
