"""Misses and mispredicts in a thousand instructions, at the baseline."""

from collections.abc import Iterator

import numpy as np

from .answers import Outcome
from .markup import Markup, table, tag
from .matrix import ROW_HEIGHT
from .study import Study
from .style import BLUE, PURPLE, Drawing, Sheet
from .wording import shortened

TITLE = "Misses in a thousand instructions, at the baseline"
MEANING = ("Lines that the prefetcher asks for are not counted as misses, though a program may "
           "still wait for them.")


def rates_of(outcome: Outcome) -> dict[str, float | None]:
    mispredicts = outcome["mispredicts_per_thousand"] if outcome["is_recording"] else None
    return {**outcome["misses_per_thousand"], "mispredicts": mispredicts}


def columns_of(study: Study, kernels: list[int]) -> dict[str, list[float | None]]:
    """Those that some kernel has. None do if the baseline has no addresses."""
    outcomes = [study.answers["kernels"][kernel] for kernel in kernels]
    if not study.has("cache_misses") or not any(
            outcome["is_recording"] or outcome["misses_per_thousand"]["l1d"]
            for outcome in outcomes):
        return {}
    rows = [rates_of(outcome) for outcome in outcomes]
    return {name: [row[name] for row in rows] for name in rows[0]
            if any(row[name] is not None for row in rows)}


def rate_text(rate: float | None) -> str:
    return "" if rate is None else f"{rate:.2f}"


def misses_answers(study: Study, kernels: list[int]) -> Iterator[Markup]:
    columns = columns_of(study, kernels)
    if not columns:
        return
    columns["IPC"] = [study.answers["kernels"][kernel]["ipc"] for kernel in kernels]
    yield tag("h3", TITLE)
    yield table("l" + "r" * len(columns), ["Kernel", *columns],
                [[study.names[kernel], *map(rate_text, rates)]
                 for kernel, rates in zip(kernels, zip(*columns.values()))])
    yield tag("p", MEANING, class_="note")


def miss_rates(study: Study) -> Drawing | None:
    kernels = study.kernels()
    columns = columns_of(study, kernels)
    if not columns:
        return None
    rows, height = np.arange(len(kernels)), ROW_HEIGHT * (len(kernels) + 1)
    sheet = Sheet("misses", TITLE, [MEANING, "Each panel has its own scale.",
                                    study.held_at_baseline([]), study.kernels_note(kernels)],
                  height + 0.4)
    width = 8.5 / len(columns)
    for i, (name, rates) in enumerate(columns.items()):
        axes = sheet.axes(2.3 + i * width, 0.3, width - 0.2, height)
        lengths = [rate or 0 for rate in rates]
        bars = axes.barh(rows, lengths, 0.75, color=PURPLE if name == "mispredicts" else BLUE)
        axes.bar_label(bars, [rate_text(rate) for rate in rates], padding=3, size=8)
        axes.set_title(name, weight="bold")
        axes.set_yticks(rows, [shortened(study.kernel_label(k), 30) * (i == 0) for k in kernels])
        axes.set(xlim=(0, 1.4 * max(lengths) or 1), ylim=(len(kernels) - 0.3, -0.7))
    return sheet.drawing
