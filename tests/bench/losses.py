"""Checks the error that the answers give to a recording's loss, against whole replays."""

import math
import statistics
import sys
from pathlib import Path

from harness import print_table
from replays import Replayer, Run

CHANGES = ["rob_size = 128", "prf.int = 112", "l2.size = 128K", "predictor_size = 4K"]


def stated_error(baseline: Run, point: Run) -> float:
    """The rule of docs/answers.md."""
    factor = 2 * math.sqrt(abs(point.cycles / baseline.cycles - 1))
    return max(baseline.error, point.error) * min(max(factor, 0.2), 1)


def report_losses(replayer: Replayer, cpu: str, traces: list[Path]) -> None:
    rows = [["Program", "Change", "Whole loss, %", "Sampled off whole", "Stated error"]]
    misses, covered = [], 0
    for trace in traces:
        print(f"replaying {trace.stem} with changes on {cpu}", file=sys.stderr)
        (baseline, whole_baseline), *points = (
            [replayer.run(trace, cpu, f"{change}\n", rest) for rest in ("", "windows = all\n")]
            for change in ["", *CHANGES])
        for change, (point, whole) in zip(CHANGES, points):
            ratio = whole.cycles / whole_baseline.cycles
            miss, error = point.cycles / baseline.cycles - ratio, stated_error(baseline, point)
            misses.append(100 * abs(miss))
            covered += abs(miss) <= error
            rows.append([trace.stem, change, *(f"{100 * x:.2f}" for x in (ratio - 1, miss, error))])
    print_table(f"Losses on {cpu}; the errors are in percentage points", rows)
    print(f"\nThe stated error covers {covered} of {len(misses)}. The median is off by "
          f"{statistics.median(misses):.2f} and the worst by {max(misses):.2f}.")
