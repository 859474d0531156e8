"""The baseline machine, as `params --json` describes it."""

import json
import subprocess
from pathlib import Path
from typing import TypedDict

from .answers import Setup, Value

# A fitted overlay has thousands of these, and none changes the machine's structure.
TIMINGS = ("latency.", "extra_latency.", "busy.", "uops.")
TARGET_KEYS = ("cpu", "triple", "features", "model")


class Port(TypedDict):
    name: str
    units: int
    is_behind_port: bool
    work: list[str]


class Scheduler(TypedDict):
    name: str
    size: int
    ports: list[str]


class RegisterFile(TypedDict):
    name: str
    size: Value


class Machine(TypedDict):
    cpu: str
    in_order: bool
    parameters: dict[str, Value]
    storage_bits: float
    ports: list[Port]
    schedulers: list[Scheduler]
    register_files: list[RegisterFile]


def portable_name(file: str) -> str:
    """The parameter that stands for a register file on every CPU."""
    return "prf.int" if "int" in file.lower() else "prf.fp"


def baseline_settings(setup: Setup) -> list[tuple[str, str]]:
    """The resolved config spells out what the model and the overlays gave, new ports first."""
    section = setup["resolved_config"].split("\n\n")[0].splitlines()[1:]
    entries = [line.split(" = ", 1) for line in section]
    return [(key, value) for key, values in entries for value in values.split(", ")
            if key not in TARGET_KEYS and not key.startswith(TIMINGS) and value != "stock"]


def read_machine(program: Path, setup: Setup) -> Machine | None:
    """None if this build's LLVM lacks the CPU or a parameter of the study."""
    given = [f"--set={name}={value}" for name, value in baseline_settings(setup)]
    shown = subprocess.run(
        [str(program), "params", "--json", f"--cpu={setup['cpu']}", f"--triple={setup['triple']}",
         f"--features={setup['features']}", *given],
        capture_output=True, check=False)
    machine: Machine | None = None if shown.returncode else json.loads(shown.stdout)
    return machine
