"""Loss over two parameters, with the border of max_loss."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from numpy.typing import NDArray

from .answers import Parameter, number
from .study import Indices, Reals, Study
from .style import BLACK, Axes, Drawing, Panels, parameter_label, tick_text
from .wording import doubts_text, limit_text

ROUNDING = 1e-11

# ColorBrewer's blue-to-red classes: darker is further from the baseline.
GAIN_COLOURS = ["#2166AC", "#67A9CF", "#D1E5F0"]
LOSS_COLOURS = ["#FDDBC7", "#F4A582", "#D6604D", "#B2182B", "#67001F"]


class Bins:
    """An axis of the map: a cell for each value, or for each run of values in a thin sample."""

    def __init__(self, parameter: Parameter, values: Reals, most: int) -> None:
        self.parameter = parameter
        self.levels = np.unique(values)
        self.count = min(len(self.levels), most)
        self.of_level = np.arange(len(self.levels)) * self.count // len(self.levels)
        self.of_point = self.of_level[np.searchsorted(self.levels, values)]

    def apply(self, axis: Axes) -> None:
        cells = np.arange(0, self.count, 1 + (self.count - 1) // 6)
        lowest = self.levels[np.searchsorted(self.of_level, cells)]
        axis.set_ticks(cells + 0.5, [tick_text(self.parameter, value) for value in lowest])

    def baseline_cell(self) -> Reals:
        return np.asarray(self.of_level[self.levels == number(self.parameter["baseline"])] + 0.5)


def cell_bests(losses: Reals, across: Bins, up: Bins) -> Reals:
    """NaN in a cell with no point that ran."""
    cells = np.full((up.count, across.count), np.nan)
    np.fmin.at(cells, (up.of_point, across.of_point), losses)
    return cells


def border(safe: NDArray[np.bool_]) -> list[list[tuple[int, int]]]:
    """Cell edges, as interpolating would draw machines that were never simulated."""
    upright = np.argwhere(safe[:, 1:] != safe[:, :-1])
    level = np.argwhere(safe[1:] != safe[:-1])
    return [[(x + 1, y), (x + 1, y + 1)] for y, x in upright] + \
           [[(x, y + 1), (x + 1, y + 1)] for y, x in level]


def colour_classes(max_loss: float) -> tuple[ScalarMappable, list[float]]:
    losses = [loss for loss in (0.1, 0.25, 0.5, 1.0) if loss > max_loss]
    gains = [gain for gain in (-0.25, -0.1) if gain < -max_loss]
    ticks = [*gains, -max_loss, max_loss, *losses]
    colours = [*GAIN_COLOURS[2 - len(gains):], "#F7F7F7", *LOSS_COLOURS[:len(losses) + 1]]
    bounds = [tick + (ROUNDING if i > len(gains) else -ROUNDING) for i, tick in enumerate(ticks)]
    norm = BoundaryNorm(bounds, len(colours), extend="both")
    return ScalarMappable(norm, ListedColormap(colours)), ticks


def draw_map(axes: Axes, losses: Reals, across: Bins, up: Bins, max_loss: float) -> None:
    colours, _ = colour_classes(max_loss)
    cells = cell_bests(losses, across, up)
    axes.pcolormesh(cells, norm=colours.norm, cmap=colours.cmap,
                    rasterized=cells.size > 400)
    axes.set_facecolor("#A0A0A0")
    axes.add_collection(LineCollection(border(cells <= max_loss + ROUNDING), color=BLACK,
                                       label=f"border of {limit_text(max_loss)} loss"))
    if len(across.baseline_cell()) and len(up.baseline_cell()):
        axes.plot(across.baseline_cell(), up.baseline_cell(), "o", color=BLACK, mfc="white",
                  markersize=6, label="baseline")
    if np.isnan(cells).any():
        axes.plot([], [], "s", color="#A0A0A0", markersize=9, label="no point, or it did not run")
    across.apply(axes.xaxis)
    up.apply(axes.yaxis)


def losses_at(study: Study, kernel: int, points: Indices) -> Reals:
    return study.at_points("cycles_per_iteration", kernel, points) / \
        number(study.answers["kernels"][kernel]["baseline"]) - 1


def judged_losses(study: Study, points: Indices) -> Reals:
    """Those that max_loss applies to: the worst kernel's, or the suite's."""
    weights = {kernel: outcome["weight"] for kernel, outcome in enumerate(study.answers["kernels"])
               if outcome["baseline"] is not None and outcome["weight"] > 0}
    worst, logarithm = np.full(len(points), -1.0), np.zeros(len(points))
    total = sum(weights.values())
    for kernel, weight in weights.items():
        losses = losses_at(study, kernel, points)
        worst = np.maximum(worst, losses)
        logarithm += weight / total * np.log1p(losses)
    return np.expm1(logarithm) if study.judges_mean else worst


def loss_map(study: Study, first: Parameter, second: Parameter) -> Drawing:
    if len(study.levels[first["name"]]) < len(study.levels[second["name"]]):
        first, second = second, first
    names = [first["name"], second["name"]]
    if study.answers["sensitivity_method"] in ("grid", "partial-grid"):
        points, held = study.slice_through_baseline(names)
        most = len(points)
    else:
        points = np.arange(study.answers["study"]["points"])
        held = ("A cell is the best of its sampled points, over which the other parameters vary; "
                "a tick gives its lowest value.")
        most = int(np.clip(np.sqrt(len(points) / 8), 2, 16))
    across, up = (Bins(p, study.reals(p["name"])[points], most) for p in (first, second))
    kernels = study.kernels(first)
    has_suite = len(study.names) > 1
    sheet = Panels(f"map-{'-'.join(names)}", f"Loss over {' and '.join(names)}",
                   [held, study.kernels_note(kernels),
                    doubts_text(study.answers["suite"]["doubts"])], len(kernels) + has_suite,
                   (parameter_label(first), parameter_label(second)), right=1.0)
    if has_suite:
        draw_map(sheet.all[0], judged_losses(study, points), across, up, study.max_loss)
        sheet.title(sheet.all[0], "geometric mean" if study.judges_mean else "worst of all kernels")
    for axes, kernel in zip(sheet.all[has_suite:], kernels):
        draw_map(axes, losses_at(study, kernel, points), across, up, study.max_loss)
        sheet.title(axes, study.kernel_label(kernel))
    colours, ticks = colour_classes(study.max_loss)
    height = min(sheet.body - 0.97, 3.5)
    bar = sheet.figure.colorbar(colours, extendfrac="auto", label="cycles against the baseline",
                                cax=sheet.axes(sheet.right + 0.15, sheet.body - 0.32 - height,
                                               0.15, height))
    bar.set_ticks(colours.norm.boundaries, labels=[f"{100 * tick:+g}%" for tick in ticks])
    sheet.legend(*sheet.all)
    return sheet.drawing
