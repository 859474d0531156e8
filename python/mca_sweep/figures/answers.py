"""The members of `show --json` that are read here. A loss is a fraction of the baseline."""

from typing import Literal, TypedDict

Value = float | Literal["unlimited"]


class Setup(TypedDict):
    file: str
    cpu: str
    triple: str
    features: str
    model: Literal["llvm", "hardware"]
    settings: dict[str, Value]
    derived: list[str]
    method: str
    kernels: int
    points: int
    iterations: int | Literal["steady"]
    max_loss: float
    applies_to: Literal["every-kernel", "suite"]
    seed: int
    version: str
    llvm_version: str
    config_path: str
    config: str
    resolved_config: str


class Curve(TypedDict):
    start: int
    values: list[Value]
    loss: list[float | None]
    worst_loss: list[float | None]


class Parameter(TypedDict):
    name: str
    units: str
    baseline: Value | None
    is_delay: bool
    is_switch: bool
    is_binary: bool
    curve: Curve | None


class Gain(TypedDict):
    parameter: str
    value: Value
    loss: float


class Outcome(TypedDict):
    kernel: str | None
    baseline: float | None
    best: float | None
    worst: float | None
    gains_most_from: Gain | None
    weight: float  # of a kernel only
    topdown: dict[str, float] | None  # these three only where the file has `topdown`
    topdown_front_end: dict[str, float] | None
    limit: str | None
    elements: float | None  # these two only where the file has `elements`
    role: str | None
    sampling_error: float | None  # these only where the file has `cache_misses`
    divisor: float | None
    is_recording: bool  # and these of a kernel only
    instructions: float | None
    ipc: float | None
    misses_per_thousand: dict[str, float | None]
    mispredicts_per_thousand: float | None
    doubts: list[str]


class Cause(TypedDict):
    kernel: str
    value: Value
    loss: float | None
    stall: str | None
    limit: str | None
    suite_loss: float | None  # in the suite's knee only


class Knee(TypedDict):
    parameter: str
    kernel: str | None
    smallest_safe: Value | None
    saturates_at: Value | None
    largest_safe: Value | None  # of a delay only
    safe_values: list[float]  # of a switch only
    set_by: Cause | None
    doubts: list[str]
    saturation_doubts: list[str]


class Share(TypedDict):
    parameter: str
    kernel: str | None
    first_order: float | None
    total: float | None
    first_order_interval: list[float] | None  # only where there is one
    total_interval: list[float] | None


class Pair(TypedDict):
    parameters: list[str]
    share: float


class Cost(TypedDict):
    expression: str | None
    baseline: Value | None


class Choice(TypedDict):
    point: int
    parameters: dict[str, Value]
    cost: Value
    loss: float
    worst_loss: float
    worst_kernel: str


class Answers(TypedDict):
    study: Setup
    parameters: list[Parameter]
    suite: Outcome
    kernels: list[Outcome]
    knees: list[Knee]
    sensitivity_method: str | None
    sensitivity: list[Share]
    pairs: list[Pair]
    cost: Cost
    safe_points: int
    cheapest: Choice | None
    cheapest_doubts: list[str]
    pareto: list[Choice]
    doubts: list[str]
    warnings: list[str]


def number(value: Value | None) -> float:
    return float("nan") if value is None else float("inf") if value == "unlimited" else value


def shown_cycles(outcome: Outcome, cycles: float | None) -> float | None:
    """A recording's are shown for each instruction."""
    return None if cycles is None else cycles / divisor_of(outcome)


def divisor_of(outcome: Outcome) -> float:
    return outcome.get("divisor") or 1


def sampling_error(outcome: Outcome) -> float:
    """0 for an exact figure, and NaN if it is unknown."""
    return number(outcome.get("sampling_error", 0))


def has_ceiling(parameter: Parameter) -> bool:
    """Whether its safe values are the lowest, as with a delay or a switch that is off."""
    return parameter["is_delay"] or (parameter["is_switch"] and parameter["baseline"] == 0)


def safe_value(parameter: Parameter, knee: Knee) -> Value | None:
    """Where the safe values begin or, under a ceiling, end."""
    if parameter["is_switch"] and has_ceiling(parameter):
        return max(knee["safe_values"], default=None)
    return knee["largest_safe"] if parameter["is_delay"] else knee["smallest_safe"]
