"""What became of each kernel's dispatch slots at the baseline."""

import numpy as np

from .matrix import ROW_HEIGHT
from .study import Study
from .style import BLUE, GREEN, ORANGE, PURPLE, SKY, Drawing, Sheet, percent_ticks
from .wording import shortened

SLOT_COLOURS = {"retiring": GREEN, "front_end": ORANGE, "bad_speculation": PURPLE, "memory": BLUE,
                "core": SKY}
LEAST_LABELLED = 0.07


def stacks(study: Study) -> Drawing | None:
    if not study.has("baseline_topdown"):
        return None
    kernels = study.kernels()
    rows, height = np.arange(len(kernels)), ROW_HEIGHT * (len(kernels) + 1)
    sheet = Sheet("topdown", "Dispatch slots at the baseline, top-down",
                  ["A slot retires a micro-op, or stays empty for want of an instruction (front "
                   "end), after a mispredicted branch (bad speculation) or because the back end is "
                   "full (memory, core). Beside each stack is what limits the kernel.",
                   study.estimates_note(kernels), study.held_at_baseline([]),
                   study.kernels_note(kernels)],
                  height + 0.6)
    axes = sheet.axes(2.3, 0.6, 5.3, height)
    shares = np.nan_to_num(study.reals("baseline_topdown")[kernels])
    starts = shares.cumsum(axis=1) - shares
    for slot, widths, lefts in zip(study.strings("slot"), shares.T, starts.T):
        if widths.any():
            bars = axes.barh(rows, widths, 0.75, lefts, color=SLOT_COLOURS[slot],
                             label=slot.replace("_", " "))
            labels = [f"{width:.0%}" if width >= LEAST_LABELLED else "" for width in widths]
            axes.bar_label(bars, labels, label_type="center", size=8,
                           color="white" if slot == "memory" else "black")
    for row, kernel in zip(rows, kernels):
        limit = study.answers["kernels"][kernel]["limit"] or "the baseline failed"
        axes.text(1.02, row, shortened(limit, 50), va="center", size=8)
    axes.set_yticks(rows, [shortened(study.kernel_label(kernel), 30) for kernel in kernels])
    axes.set(xlim=(0, 1), ylim=(len(kernels) - 0.3, -0.7), xlabel="share of the dispatch slots")
    percent_ticks(axes.xaxis)
    sheet.legend(axes)
    return sheet.drawing
