"""Values and answers in words, for figures and the page alike."""

import math

from .answers import Cost, Knee, Parameter, Value, number, safe_value

STALLS = {"register_file": "registers", "rob": "the reorder buffer", "scheduler": "a scheduler",
          "load_queue": "the load queue", "store_queue": "the store queue",
          "dispatch_group": "dispatch groups", "custom": "target-specific hazards"}

BINARY_NAMES = (".size", "line_size", "footprint", "predictor_size", "btb_size")

METHODS = {
    "grid": "Exact shares, over the full grid.",
    "partial-grid": "Exact for the points that were kept and ran. They are not a full grid, so a "
                    "parameter's share alone includes what it has in common with the others.",
    "saltelli": "Sobol indices from Saltelli's design, with 95% intervals.",
    "sample": "Sobol indices estimated from the sample, with 95% intervals.",
    "one-at-a-time": "Each parameter moves alone, with the others at the baseline, so "
                     "interactions are not seen.",
}


def value_text(value: Value | None) -> str:
    real = number(value)
    if not math.isfinite(real):
        return "none" if math.isnan(real) else "unlimited"
    return f"{real:.0f}" if real == round(real) or abs(real) >= 1e4 else f"{real:.5g}"


def size_text(value: Value | None) -> str:
    """Exact, as a config would spell it: 32K, 1.5M."""
    for power, letter in ((30, "G"), (20, "M"), (10, "K")):
        count = number(value) / 2 ** power
        if count >= 1 and (8 * count).is_integer():
            return f"{count:.15g}{letter}"
    return value_text(value)


def named_text(name: str, value: Value | None) -> str:
    """For a parameter of which only the name is at hand."""
    return size_text(value) if name.endswith(BINARY_NAMES) else value_text(value)


def error_text(error: float) -> str:
    """Nothing for an exact figure."""
    if math.isnan(error):
        return " ± unknown"
    return f" ± {max(error, 0.0001):.{2 if error < 0.001 else 1}%}" if error else ""


def setting_text(parameter: Parameter, value: Value | None) -> str:
    if parameter["is_switch"] and value is not None:
        return "yes" if value else "no"
    return size_text(value) if parameter["is_binary"] else value_text(value)


def cycles_text(cycles: float | None) -> str:
    return "failed" if cycles is None else f"{cycles:.2f}" if cycles >= 1 else f"{cycles:#.3g}"


def change_text(loss: float | None) -> str:
    if loss is None:
        return "failed"
    return "0%" if abs(loss) < 1e-12 else f"{loss:+.2%}" if abs(loss) < 0.001 else f"{loss:+.1%}"


def limit_text(max_loss: float) -> str:
    return f"{100 * max_loss:g}%"


def count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def settings_text(values: dict[str, Value]) -> str:
    return ", ".join(f"{name} = {named_text(name, value)}" for name, value in values.items())


def cost_text(cost: Cost) -> str:
    if cost["expression"]:
        return f"Cost = {cost['expression']}."
    return "Cost is the sum of the sizes relative to the baseline; it is not an area."


def printable(text: str) -> str:
    """Control and direction characters are spelt out."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def shortened(text: str, length: int) -> str:
    text = printable(text)
    return text if len(text) <= length else f"{text[:length // 2]}…{text[1 - length // 2:]}"


def safe_text(parameter: Parameter, knee: Knee) -> str:
    safe = safe_value(parameter, knee)
    if parameter["is_switch"] and safe is not None:
        return "either" if len(knee["safe_values"]) > 1 else f"= {setting_text(parameter, safe)}"
    if safe is None or safe == "unlimited":
        return value_text(safe)
    return f"{'≤' if parameter['is_delay'] else '≥'} {setting_text(parameter, safe)}"


def doubts_text(doubts: list[str], opening: str = "In doubt") -> str:
    return f"{opening}: {'; '.join(doubts)}." if doubts else ""


def cause_text(parameter: Parameter, knee: Knee, of_mean: bool) -> str:
    """What sets the suite's knee."""
    cause = knee["set_by"]
    if not cause:
        return ""
    effect = "does not run" if cause["loss"] is None else f"loses {cause['loss']:.1%}"
    stall = f", stalling on {STALLS[cause['stall']]}" if cause["stall"] else ""
    if cause["limit"]:
        stall = f", limited by {cause['limit']}"
    mean = f"the suite loses {cause['suite_loss']:.1%}; " \
        if of_mean and cause["suite_loss"] is not None else ""
    return (f"At {setting_text(parameter, cause['value'])}, {mean}"
            f"{shortened(cause['kernel'], 60)} {effect}{stall}.")


def knee_text(parameter: Parameter, knee: Knee, max_loss: float, of_mean: bool,
              kernel: str) -> str:
    """The suite's knee as a sentence."""
    name, limit = parameter["name"], limit_text(max_loss)
    safe, baseline = safe_value(parameter, knee), parameter["baseline"]
    every, some, none = ("the suite", "the suite", "the suite no") if of_mean else \
        (f"every {kernel}", f"any {kernel}", f"no {kernel}")
    if parameter["is_switch"] and knee["set_by"]:
        stays = setting_text(parameter, baseline)
        return f"{name} must stay at {stays} to keep {every} within {limit}"
    if safe is None:
        end = "smallest" if parameter["is_delay"] else "largest"
        return f"{name} is not within {limit} on {every} even at its {end} swept value"
    verb, bound = ("grow", "at most") if parameter["is_delay"] else ("shrink", "at least")
    if not knee["set_by"]:
        return f"{name} costs {none} more than {limit} at any swept value"
    if number(safe) > number(baseline) if parameter["is_delay"] else \
            number(safe) < number(baseline):
        return (f"{name} can {verb} from {setting_text(parameter, baseline)} to "
                f"{setting_text(parameter, safe)} before {some} loses {limit}")
    if safe == "unlimited":
        return f"No finite swept value of {name} keeps {every} within {limit}"
    if safe == baseline:
        return (f"{name} cannot {verb} to the next swept value, "
                f"{setting_text(parameter, knee['set_by']['value'])}, and keep {every} within "
                f"{limit}")
    return (f"Of the swept values of {name}, those of {bound} {setting_text(parameter, safe)} "
            f"keep {every} within {limit}")
