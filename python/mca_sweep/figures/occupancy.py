"""How full the reorder buffer, register files, scheduler buffers and queues get."""

from dataclasses import dataclass

import numpy as np

from .answers import Parameter
from .machine import portable_name
from .matrix import matrix
from .study import Indices, Reals, Study
from .style import BLUE, ORANGE, VERMILION, Drawing, Panels, Scale, dots
from .wording import value_text


@dataclass
class Structure:
    peak: str  # variables of the results
    mean: str | None
    label: tuple[int, ...]


def structures(study: Study) -> dict[str, Structure]:
    """By the parameter that is their capacity; none with `statistics = summary`."""
    if not study.has("rob_peak"):
        return {}
    found = {"rob_size": Structure("rob_peak", "rob_mean", ())}
    for i, name in enumerate(study.strings("register_file")):
        capacity = portable_name(name) if study.has(portable_name(name)) else f"prf.{name}"
        found[capacity if i else "register_file_size"] = Structure("mappings_peak", None, (i,))
    for i, name in enumerate(study.strings("buffer") if study.has("buffer") else []):
        found[f"buffer.{name}"] = Structure("buffer_peak", "buffer_mean", (i,))
    if study.has("load_queue_peak"):
        for name in ("load_queue", "store_queue"):
            found[name] = Structure(f"{name}_peak", f"{name}_mean", ())
    return found


def in_use(study: Study, variable: str, structure: Structure, kernel: int,
           points: Indices) -> Reals:
    ran = np.isfinite(study.at_points("cycles_per_iteration", kernel, points))
    return np.where(ran, study.at_points(variable, kernel, points, *structure.label), np.nan)


def greatest_at_each(level_of_point: Indices, values: Reals) -> Reals:
    greatest = np.full(level_of_point.max() + 1, np.nan)
    np.fmax.at(greatest, level_of_point, values)
    return greatest


def occupancy_along(study: Study, parameter: Parameter, structure: Structure) -> Drawing:
    name, kernels = parameter["name"], study.kernels(parameter)
    points, held = study.slice_through_baseline([name])
    if 2 * len(np.unique(study.reals(name)[points])) <= len(study.levels[name]):
        points = np.arange(study.answers["study"]["points"])
        held = "The other parameters vary: each value shows the greatest among its points."
    levels, level_of_point = np.unique(study.reals(name)[points], return_inverse=True)
    scale = Scale(parameter, levels)
    x = scale.place(levels)
    sheet = Panels(f"occupancy-{name}", f"Occupancy against capacity: {name}",
                   ["Where the peak meets the capacity the structure fills, which need not cost "
                    "time.", held, study.kernels_note(kernels)],
                   len(kernels), (scale.label, f"{parameter['units']} in use"))
    for axes, kernel in zip(sheet.all, kernels):
        scale.apply(axes)
        axes.plot(x, levels, color=VERMILION, linestyle="--", linewidth=1, label="capacity",
                  zorder=3)
        for variable, label, colour, marker in ((structure.peak, "peak", BLUE, "o"),
                                                (structure.mean, "mean", ORANGE, "s")):
            if variable:
                used = in_use(study, variable, structure, kernel, points)
                axes.plot(x, greatest_at_each(level_of_point, used), color=colour, label=label,
                          marker=dots(len(x), marker))
        scale.mark_baseline(axes, parameter)
        axes.set_ylim(bottom=0)
        sheet.title(axes, study.names[kernel])
    sheet.legend(*sheet.all)
    return sheet.drawing


def occupancy_overview(study: Study) -> Drawing | None:
    points, held = study.slice_through_baseline([])
    point, kernels = points[:1], study.kernels()
    rows, peaks, capacities = [], [], []
    for name, structure in structures(study).items():
        capacity = study.reals(name)[point[0]] if study.has(name) else study.baseline.get(name, 0)
        peak = [in_use(study, structure.peak, structure, kernel, point)[0] for kernel in kernels]
        # An in-order core has no reorder buffer, and its rob_size of 1 limits nothing.
        least = 1 if name == "rob_size" else 0
        if least < capacity < np.inf and any(entries > 0 for entries in peak):
            rows.append(f"{name} = {value_text(capacity)}")
            peaks.append(peak)
            capacities.append([capacity])
    if not rows:
        return None
    return matrix("occupancy", "Peak occupancy against capacity",
                  ["A cell gives the most entries in use; the darkest are full.", held,
                   study.kernels_note(kernels)],
                  np.minimum(np.array(peaks) / np.array(capacities), 1),
                  [["failed" if np.isnan(peak) else value_text(peak) for peak in row]
                   for row in peaks], rows, [study.names[kernel] for kernel in kernels])
