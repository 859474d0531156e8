"""A results file with its answers, and the kernels and parameters chosen for figures."""

import json
import subprocess
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from .answers import Answers, Choice, Outcome, Parameter, Value, divisor_of, number, sampling_error
from .machine import Machine, read_machine
from .wording import error_text, printable, settings_text

Reals = NDArray[np.float64]
Indices = NDArray[np.intp]

BAD_POINTS_STATUS = 3
MOST_LISTED_VALUES = 8
MOST_PANELS = 23
PANELS_OF_A_LARGE_SUITE = 11


class Refusal(Exception):
    """A message for the user, and the exit status that goes with it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def matching(names: list[str], patterns: list[str], kind: str) -> list[int]:
    chosen: list[int] = []
    for pattern in patterns:
        found = [i for i, name in enumerate(names) if name == pattern] or \
                [i for i, name in enumerate(names) if fnmatchcase(name.lower(), pattern.lower())]
        if not found:
            raise Refusal(f"--{kind}: the study has no {kind} '{printable(pattern)}'; "
                          "'mca-sweep show --all' lists them", 2)
        chosen += found
    return list(dict.fromkeys(chosen))


def spread(outcome: Outcome) -> tuple[float, float]:
    return ((outcome["worst"] or 0) / (outcome["best"] or 1),
            (outcome["baseline"] or 0) / divisor_of(outcome))


class Study:
    def __init__(self, program: Path, answers: Answers, file: Any, kernel_patterns: list[str],
                 parameter_patterns: list[str]) -> None:
        self.program = program
        self.answers = answers
        self.file = file
        self.max_loss = answers["study"]["max_loss"]
        self.judges_mean = answers["study"]["applies_to"] == "suite"
        all_weighted = all(outcome["weight"] > 0 for outcome in answers["kernels"])
        self.judged_kernel = "kernel" if all_weighted else "weighted kernel"
        self.goal_subject = "the suite" if self.judges_mean else f"every {self.judged_kernel}"
        self.names = [outcome["kernel"] or "" for outcome in answers["kernels"]]
        self.knees = {(knee["parameter"], knee["kernel"]): knee for knee in answers["knees"]}
        self.shares = {(share["parameter"], share["kernel"]): share
                       for share in answers["sensitivity"]}
        self.baseline = dict(zip(self.strings("parameter"), self.reals("baseline_value")))

        axes = answers["parameters"]
        self.parameters_were_named = bool(parameter_patterns)
        self.candidates = matching(self.names, kernel_patterns, "kernel") or \
            list(range(len(self.names)))
        named = matching([axis["name"] for axis in axes], parameter_patterns, "parameter")
        self.parameters = sorted([axes[i] for i in named] or axes, key=self.effect, reverse=True)
        # One change at a time explores no trade-offs, unless the user prices them.
        self.has_choices = bool(axes) and (answers["cost"]["expression"] is not None
                                           or answers["study"]["method"] != "one-at-a-time")
        if self.has_choices and self.has("cache_misses"):  # a footprint is no choice of machine
            self.has_choices = bool(self.reals("cost").any())

    def cycles_label(self, kernels: list[int]) -> str:
        recorded = [self.answers["kernels"][k].get("is_recording", False) for k in kernels]
        return ("cycles per iteration" if not any(recorded) else
                "cycles per instruction" if all(recorded) else
                "cycles per iteration, or per instruction of a recording")

    def estimates_note(self, kernels: list[int]) -> str:
        errors = [sampling_error(self.answers["kernels"][k]) for k in kernels]
        if not any(errors):
            return ""
        return ("Estimates from samples; the largest 95% error of a baseline's cycles is"
                f"{error_text(float(np.max(errors)))}.")

    @cached_property
    def machine(self) -> Machine | None:
        return read_machine(self.program, self.answers["study"])

    def machine_text(self, choice: Choice) -> str:
        values = choice["parameters"]
        if len(values) <= MOST_LISTED_VALUES:
            return settings_text(values)
        changed = {name: value for name, value in values.items()
                   if number(value) != self.baseline.get(name)}
        return f"the baseline with {settings_text(changed)}" if changed else "the baseline"

    def kernel_label(self, kernel: int) -> str:
        """For a figure: "?" marks one that is in doubt."""
        outcome = self.answers["kernels"][kernel]
        return (self.names[kernel] + (" (weight 0)" if outcome["weight"] == 0 else "")
                + (" ?" if outcome["doubts"] else ""))

    def effect(self, parameter: Parameter) -> float:
        share = self.shares.get((parameter["name"], None))
        return (share["total"] or 0) if share else 0

    def reals(self, variable: str, *index: int | slice) -> Reals:
        return np.asarray(self.file[variable][index], dtype=np.float64)

    def strings(self, variable: str) -> list[str]:
        return list(self.file[variable].asstr(errors="replace")[:])

    def has(self, variable: str) -> bool:
        return variable in self.file

    def at_points(self, variable: str, kernel: int, points: Indices, *label: int) -> Reals:
        """`points` ascend. One read of their whole range is faster than a read for each."""
        rows = slice(int(points[0]), int(points[-1]) + 1)
        return np.asarray(self.reals(variable, kernel, rows, *label)[points - points[0]])

    def kernels(self, parameter: Parameter | None = None) -> list[int]:
        """All that fit a figure. Else those that lose most along the curve, or vary most."""
        if len(self.candidates) <= MOST_PANELS:
            return self.candidates
        if parameter and parameter["curve"]:
            cycles = self.reals("curve_cycles_per_iteration", slice(None), curve_slice(parameter))
            losses = np.nan_to_num(np.fmax.reduce(cycles, axis=1) / np.fmin.reduce(cycles, axis=1))
            cause = self.knees[parameter["name"], None]["set_by"]
            setter = cause["kernel"] if cause else None
            order = sorted(self.candidates, key=lambda k: (self.names[k] != setter, -losses[k]))
        else:
            order = sorted(self.candidates, key=lambda k: spread(self.answers["kernels"][k]),
                           reverse=True)
        return order[:PANELS_OF_A_LARGE_SUITE]

    def kernels_note(self, shown: list[int]) -> str:
        if len(shown) == len(self.candidates):
            return ""
        which = "vary most" if self.parameters else "are slowest"
        return f"Shown: the {len(shown)} of {len(self.candidates):,} kernels that {which}."

    @cached_property
    def levels(self) -> dict[str, Reals]:
        return {axis["name"]: np.unique(self.reals(axis["name"]))
                for axis in self.answers["parameters"]}

    def slice_through_baseline(self, moving: list[str]) -> tuple[Indices, str]:
        """The points whose other axes are as near the baseline as any, and words for those."""
        points = np.arange(self.answers["study"]["points"])
        held: dict[str, Value] = {}
        moved = False
        for axis in self.answers["parameters"]:
            if axis["name"] not in moving:
                values = self.reals(axis["name"])[points]
                held[axis["name"]] = nearest = nearest_to(number(axis["baseline"]), values)
                moved = moved or nearest != number(axis["baseline"])
                points = points[values == nearest]
        if not moved:
            return points, self.held_at_baseline(moving)
        return points, (f"Held at the simulated values nearest the baseline: {settings_text(held)}"
                        f"{self.derived_clause()}.")

    def derived_clause(self) -> str:
        derived = self.answers["study"]["derived"]
        return f"; [derive] sets {', '.join(derived)}" if derived else ""

    def held_at_baseline(self, moving: list[str]) -> str:
        others = {axis["name"]: axis["baseline"] for axis in self.answers["parameters"]
                  if axis["name"] not in moving and axis["baseline"] is not None}
        values = f" ({settings_text(others)})" if 0 < len(others) <= MOST_LISTED_VALUES else ""
        return (f"{'Other' if moving else 'All'} parameters are held at the "
                f"{self.answers['study']['cpu']} baseline{values}{self.derived_clause()}.")


def nearest_to(target: float, values: Reals) -> float:
    if not np.isfinite(target):
        return float(values.max() if target > 0 else values.min())
    return float(values[np.argmin(np.abs(values - target))])


def curve_slice(parameter: Parameter) -> slice:
    curve = parameter["curve"]
    assert curve
    return slice(curve["start"], curve["start"] + len(curve["values"]))


def ask(program: Path, command: str, *files: Path) -> Any:
    """What a command prints with --json. Failed points are no reason to refuse."""
    shown = subprocess.run([program, command, "--json",
                            *(file.absolute() if str(file).startswith("-") else file
                              for file in files)], capture_output=True, check=False)
    if shown.returncode not in (0, BAD_POINTS_STATUS):
        raise Refusal(shown.stderr.decode(errors="replace").rstrip(), max(shown.returncode, 1))
    return json.loads(shown.stdout)


def open_study(program: Path, results: Path, kernels: list[str], parameters: list[str]) -> Study:
    return Study(program, ask(program, "show", results), h5py.File(results, "r", locking=False),
                 kernels, parameters)
