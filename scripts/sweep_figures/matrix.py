"""A table of shaded cells: kernels across, and a row for each parameter or structure."""

import numpy as np

from .study import Reals
from .style import Axes
from .wording import shortened

ROW_HEIGHT = 0.27
LABELS_HEIGHT = 1.35


def draw_matrix(axes: Axes, shades: Reals, texts: list[list[str]], rows: list[str],
                columns: list[str]) -> None:
    """Shades run from 0 to 1; NaN is blank."""
    axes.pcolormesh(shades, cmap="Blues", vmin=0, vmax=1.15,
                    edgecolors="white", linewidth=1)
    for (row, column), shade in np.ndenumerate(shades):
        axes.text(column + 0.5, row + 0.5, texts[row][column], ha="center", va="center",
                  size=8 if len(columns) <= 12 else 6, color="white" if shade > 0.65 else "black")
    axes.set_xticks(np.arange(len(columns)) + 0.5, [shortened(name, 24) for name in columns],
                    rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(rows)) + 0.5, [shortened(name, 34) for name in rows])
    axes.set_ylim(len(rows), 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
