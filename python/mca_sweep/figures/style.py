"""What all figures share: colours, the sheet with its title and notes, and a parameter's axis."""

import io
import math
import textwrap
import warnings
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .answers import Parameter, number
from .study import Reals
from .wording import printable, shortened, size_text, value_text

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
SKY, PURPLE, BLACK, GREY = "#56B4E9", "#CC79A7", "#000000", "#707070"

# Layout is in inches, and by hand: Matplotlib's own takes longer than all the drawing.
WIDTH, MARGIN, LINE = 11.0, 0.2, 0.18

Axes = Any


@dataclass
class Drawing:
    name: str
    title: str
    figure: Any


def configure() -> None:
    matplotlib.rcdefaults()
    matplotlib.rcParams.update({
        "font.size": 9, "axes.titlesize": 9, "axes.titlelocation": "left", "axes.titley": 1,
        "axes.titlepad": 5, "xtick.labelsize": 8, "ytick.labelsize": 8,
        "axes.spines.top": False, "axes.spines.right": False, "axes.formatter.useoffset": False,
        "legend.frameon": False, "lines.markersize": 4, "lines.linewidth": 1.4,
        "text.parse_math": False, "svg.hashsalt": "mca-sweep", "savefig.dpi": 130})
    warnings.filterwarnings("ignore", "Glyph .* missing")


def render(drawing: Drawing, suffix: str) -> bytes:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    content = io.BytesIO()
    drawing.figure.savefig(content, format=suffix, metadata=undated.get(suffix))
    return content.getvalue()


def inline_svg(drawing: Drawing) -> str:
    """An element for a page, in which the words stay text that can be searched and copied."""
    content = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        drawing.figure.savefig(content, format="svg")
    opening, _, body = content.getvalue().partition("</metadata>")
    view_box = opening.split('viewBox="')[1].split('"')[0]
    return f'<svg viewBox="{view_box}">{body}'


class Sheet:
    """A title and notes, a line for the legend, and a body of the given height."""

    def __init__(self, name: str, title: str, notes: list[str], body: float) -> None:
        titles = textwrap.wrap(printable(title), 100)
        lines = textwrap.wrap(printable(" ".join(filter(None, notes))), 155)
        self.body = body
        self.height = MARGIN + 0.27 * len(titles) + LINE * len(lines) + 0.4 + body
        self.figure = Figure(figsize=(WIDTH, self.height))
        self.drawing = Drawing(name, title, self.figure)
        top = self.height - MARGIN
        self.text(MARGIN, top, "\n".join(titles), size=12, weight="bold", va="top")
        self.text(MARGIN, top - 0.27 * len(titles), "\n".join(lines), color="#404040", va="top",
                  linespacing=1.4)

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(x / WIDTH, y / self.height, text, **style)

    def axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        return self.figure.add_axes((left / WIDTH, bottom / self.height, width / WIDTH,
                                     height / self.height))

    def legend(self, *sources: Axes) -> None:
        entries = {label: handle for axes in sources
                   for handle, label in zip(*axes.get_legend_handles_labels())}
        if entries:
            self.figure.legend(entries.values(), entries.keys(), ncol=len(entries), borderpad=0,
                               borderaxespad=0, loc="lower left", columnspacing=1.4,
                               bbox_to_anchor=(MARGIN / WIDTH, (self.body + 0.1) / self.height))


class Panels(Sheet):
    """A sheet of small plots with one label for all their x axes, and one for their y axes."""

    def __init__(self, name: str, title: str, notes: list[str], count: int,
                 labels: tuple[str, str], right: float = 0) -> None:
        columns = count if count <= 3 else 2 if count == 4 else 3 if count in (5, 6, 9) else 4
        rows = math.ceil(count / columns)
        self.right = WIDTH - MARGIN - right
        width, height = (self.right - 0.4) / columns, 1.95 if columns == 4 else 2.8
        super().__init__(name, title, notes, rows * height + 0.35)
        self.title_length = int((width - 0.5) * 13)
        self.all = [self.axes(0.95 + i % columns * width, self.body - (i // columns + 1) * height
                              + 0.3, width - 0.6, height - 0.62) for i in range(count)]
        self.text((self.right + 0.9) / 2, 0.14, labels[0], ha="center", size=10)
        self.text(MARGIN, self.body / 2 + 0.15, labels[1], va="center", rotation=90, size=10)

    def title(self, axes: Axes, name: str, remark: str = "") -> None:
        axes.set_title(shortened(name, self.title_length - len(remark) - 2), weight="bold")
        if remark:
            axes.set_title(remark, loc="right", color="#404040")


def parameter_label(parameter: Parameter) -> str:
    return parameter["name"] + ("" if parameter["units"] == "1" else f" ({parameter['units']})")


def tick_text(parameter: Parameter, value: float) -> str:
    if math.isinf(value):
        return "∞"
    return size_text(value) if parameter["is_binary"] else value_text(value)


def percent_ticks(axis: Any, signed: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(
        lambda y, _: f"{round(100 * y, 6):{'+' if signed and abs(y) > 1e-9 else ''}g}%"))


class Scale:
    """Places a parameter's values: by ratio if they were swept so, and `unlimited` past the end.

    The sizes of caches and footprints always go by ratio, and their 0 lies before the start.
    """

    def __init__(self, parameter: Parameter, values: Reals) -> None:
        swept = np.unique(values[np.isfinite(values)])
        known = np.unique(np.append(values, number(parameter["baseline"])))
        self.finite = known[np.isfinite(known)]
        self.has_unlimited = bool(np.isinf(known).any())
        steps = np.diff(swept)
        self.parameter = parameter
        is_size = parameter["is_binary"] and bool((self.finite > 0).any())
        self.by_ratio = is_size or bool(len(swept) > 3 and self.finite[0] > 0
                                        and steps[-1] >= 4 * steps[0] and swept[-1] >= 8 * swept[0])
        self.has_zero = is_size and bool(self.finite[0] == 0)
        self.finite = self.finite[int(self.has_zero):]
        ends = self.stretch(self.finite) if len(self.finite) else np.zeros(1)
        self.low, self.high = float(ends[0]), float(ends[-1])
        self.gap = (self.high - self.low) / 6 or 1
        self.label = parameter_label(parameter) + (", logarithmic" if self.by_ratio else "") + \
            ("; ∞ is unlimited" if self.has_unlimited else "")

    def stretch(self, values: Reals) -> Reals:
        return np.asarray(np.log2(values)) if self.by_ratio else values

    def place(self, values: Reals | float) -> Reals:
        reals = np.asarray(values, dtype=np.float64)
        is_zero = (reals == 0) & self.has_zero
        places = self.stretch(np.where(is_zero, 1, reals))
        return np.where(np.isinf(reals), self.high + self.gap,
                        np.where(is_zero, self.low - self.gap, places))

    def ticks(self) -> list[float]:
        """Swept values that are far enough apart to read."""
        ticks: list[float] = []
        candidates = self.finite
        if len(candidates) > 8 and not self.by_ratio:
            rounded = MaxNLocator(5, integer=True, steps=[1, 2, 4, 5, 10]).tick_values(self.low,
                                                                                       self.high)
            candidates = rounded[(rounded >= self.low) & (rounded <= self.high)]
        elif len(candidates) > 8 and self.parameter["is_binary"]:
            candidates = 2 ** np.arange(np.ceil(self.low), np.floor(self.high) + 1)
        for value in candidates:
            if not ticks or self.place(value) - self.place(ticks[-1]) >= 0.8 * self.gap:
                ticks.append(value)
        return [0.0] * self.has_zero + ticks + [math.inf] * self.has_unlimited

    def apply(self, axes: Axes) -> None:
        ticks = self.ticks()
        axes.set_xticks(self.place(np.array(ticks)),
                        [tick_text(self.parameter, tick) for tick in ticks])
        axes.set_xlim(self.low - self.gap * (self.has_zero + 0.25),
                      self.high + self.gap * (self.has_unlimited + 0.25))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))

    def mark_baseline(self, axes: Axes, parameter: Parameter) -> None:
        if parameter["baseline"] is not None:
            axes.axvline(self.place(number(parameter["baseline"])), color=GREY, linewidth=0.8,
                         label="baseline", zorder=1)


def dots(count: int, marker: str = "o") -> str:
    """A marker, unless the points are so many that they would merge."""
    return marker if count <= 40 else ""
