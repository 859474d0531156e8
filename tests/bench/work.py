"""Checks the work that mca-sweep reads from code against C loops whose counts are known.

Each function's comment gives the flops and bytes of one trip. A function is right if it has one
main loop, and that loop's counts are those of the comment times its `elements`. Bytes may be more,
since compilers spill and reload, provided that another count confirms the elements.
"""

import argparse
import csv
import io
import math
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import h5py

KNOWN = re.compile(r"/\* flops (\S+), loaded (\S+), stored (\S+) \*/\n[^(]*?(\w+)\(")
COUNTS = ("flops", "bytes_loaded", "bytes_stored")
LEVELS = {"O1": "-O1", "Os": "-Os", "O2": "-O2", "O3": "-O3",
          "fast": "-O3 -ffast-math -funroll-loops"}
Row = dict[str, str]


class Build(NamedTuple):
    cpu: str
    compiler: str
    flags: str = ""


BUILDS = [
    Build("skylake", "clang-22"),
    Build("skylake", "x86_64-linux-gnu-gcc"),
    Build("nehalem", "clang-22"),
    Build("nehalem", "x86_64-linux-gnu-gcc"),
    Build("skylake-avx512", "clang-22", "-mprefer-vector-width=512"),
    Build("skylake-avx512", "x86_64-linux-gnu-gcc", "-mprefer-vector-width=512"),
    Build("neoverse-n1", "clang-22"),
    Build("neoverse-n1", "aarch64-linux-gnu-gcc"),
    Build("neoverse-v1", "clang-22"),
    Build("neoverse-v1", "aarch64-linux-gnu-gcc"),
    Build("sifive-x280", "clang-22"),
    Build("sifive-u74", "riscv64-linux-gnu-gcc", "-march=rv64gc"),
]


class Verdict(NamedTuple):
    kind: str  # right, unknown or wrong
    text: str


def loops_of(program: Path, source: Path, build: Build,
             levels: Iterable[str]) -> dict[str, list[Row]]:
    """By "function@level"."""
    variants = "".join(f"cflags.{name} = {LEVELS[name]}\n" for name in levels)
    with tempfile.TemporaryDirectory() as folder:
        config, results = Path(folder, "work.ini"), Path(folder, "work.h5")
        config.write_text(f"[machine]\ncpu = {build.cpu}\n[kernels]\nfiles = {source.resolve()}\n"
                          f"compiler = {build.compiler}\ncflags = -ffreestanding {build.flags}\n"
                          f"iterations = 1\n{variants}")
        run = subprocess.run([program, config, "-q", "-o", results], capture_output=True, text=True)
        if run.returncode:
            raise SystemExit(run.stderr)
        table = subprocess.check_output([program, "export", results], text=True)
        with h5py.File(results) as file:
            roles = list(file["kernel_role"].asstr())
    loops = defaultdict(list)
    for row, role in zip(csv.DictReader(io.StringIO(table)), roles):
        loops[re.sub(r"^\w+:|:\d+", "", row["kernel"])].append({**row, "role": role})
    return loops


def judge(loops: list[Row], known: list[str]) -> Verdict:
    # An outer loop that is unrolled repeats the inner one, and each copy is a main loop.
    mains = list({tuple(loop[name] for name in ("elements", *COUNTS)): loop
                  for loop in loops if loop["role"] == "main"}.values())
    text = "; ".join(" ".join([loop["kernel"], loop["role"], loop["elements"],
                               *(loop[count] for count in COUNTS)]) for loop in loops)
    if len(mains) != 1:
        return Verdict("wrong", text)
    excess = {count: float(mains[0][count]) / float(mains[0]["elements"]) - float(each)
              for count, each in zip(COUNTS, known) if each != "?"}
    is_confirmed = any(excess.get(count) == 0 and each != "0" for count, each in zip(COUNTS, known))
    if any(more < 0 or (more > 0 and (count == "flops" or not is_confirmed))
           for count, more in excess.items()):
        return Verdict("wrong", text)
    return Verdict("unknown" if any(map(math.isnan, excess.values())) else "right", text)


def verdicts(program: Path, source: Path, build: Build,
             levels: Iterable[str]) -> Iterator[Verdict]:
    known = {name: counts for *counts, name in KNOWN.findall(source.read_text())}
    for name, loops in loops_of(program, source, build, levels).items():
        yield judge(loops, known[name.split("@")[0]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--only", default="", help="the builds that have this in their name")
    parser.add_argument("--list", action="store_true", help="print the loops that are not right")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    for build in BUILDS:
        name = f"{build.cpu} {build.compiler}"
        if options.only not in name:
            continue
        found = list(verdicts(options.program, options.source, build, LEVELS))
        tally = Counter(verdict.kind for verdict in found)
        total += tally
        print(f"{name}: {dict(tally)}")
        for verdict in found:
            if options.list and verdict.kind != "right":
                print(f"  {verdict.kind}: {verdict.text}")
    print(", ".join(f"{kind} {total[kind]} ({total[kind] / total.total():.1%})"
                    for kind in ("right", "unknown", "wrong")))


if __name__ == "__main__":
    main()
