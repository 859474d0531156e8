"""Cycles and stalls along one parameter, with a panel for each kernel."""

import numpy as np

from .answers import Knee, Parameter, divisor_of, has_ceiling, number, safe_value, shown_cycles
from .study import Reals, Study, curve_slice
from .style import (BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, Axes, Drawing,
                    Panels, Scale, dots, percent_ticks)
from .wording import cause_text, doubts_text, knee_text, limit_text, safe_text

STALL_STYLES = list(zip([BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK], "os^vDPx"))


def mark_knee(axes: Axes, scale: Scale, parameter: Parameter, knee: Knee) -> str:
    """Shades the safe values, and returns words for them."""
    safe = safe_value(parameter, knee)
    if safe is None:
        return "no knee"
    at, (left, right) = float(scale.place(number(safe))), axes.get_xlim()
    axes.axvspan(*((left, at) if has_ceiling(parameter) else (at, right)), color=GREEN, alpha=0.1,
                 linewidth=0, label="safe")
    if not knee["set_by"]:
        return "all safe"
    axes.axvline(at, color=GREEN, linewidth=1.6, label="knee", zorder=1)
    return safe_text(parameter, knee)


def mark_levels(axes: Axes, baseline: float, threshold: float, max_loss: float) -> None:
    axes.axhline(baseline, color=GREY, linewidth=0.8, zorder=1, label="baseline")
    axes.axhline(threshold, color=VERMILION, linewidth=1, linestyle="--", zorder=1,
                 label=f"{limit_text(max_loss)} loss")


def mark_failures(axes: Axes, x: Reals, y: Reals) -> None:
    failed = x[np.isnan(y)]
    if len(failed):
        axes.plot(failed, np.full(len(failed), 0.95), "x", color=BLACK, label="did not run",
                  transform=axes.get_xaxis_transform())


def fit_range(axes: Axes, values: Reals, least_span: float) -> None:
    """A level curve must look level, so the range never closes in on its ripples."""
    low, high = np.nanmin(values), np.nanmax(values)
    margin = max(0.08 * (high - low), (least_span - (high - low)) / 2)
    axes.set_ylim(low - margin, high + margin)


def draw_suite(axes: Axes, study: Study, parameter: Parameter, x: Reals) -> None:
    curve = parameter["curve"]
    assert curve
    mean, worst = np.array(curve["loss"], dtype=float), np.array(curve["worst_loss"], dtype=float)
    axes.plot(x, worst, color=BLACK, marker=dots(len(x), "^"), label="worst kernel")
    axes.plot(x, mean, color=PURPLE, marker=dots(len(x), "s"), label="geometric mean")
    mark_levels(axes, 0, study.max_loss, study.max_loss)
    mark_failures(axes, x, mean)
    fit_range(axes, np.concatenate([mean, worst, [0, study.max_loss]]), 0.2)
    percent_ticks(axes.yaxis, signed=True)


def draw_kernel(axes: Axes, study: Study, kernel: int, x: Reals, along: slice) -> None:
    outcome = study.answers["kernels"][kernel]
    cycles = study.reals("curve_cycles_per_iteration", kernel, along) / divisor_of(outcome)
    if study.has("curve_sampling_error"):
        error = cycles * np.nan_to_num(study.reals("curve_sampling_error", kernel, along))
        if (error > 0).any():
            axes.fill_between(x, cycles - error, cycles + error, color=BLUE, alpha=0.2,
                              linewidth=0, label="95% interval")
    axes.plot(x, cycles, color=BLUE, marker=dots(len(x)), label="cycles")
    mark_failures(axes, x, cycles)
    baseline = shown_cycles(outcome, outcome["baseline"])
    if baseline is not None:
        threshold = baseline * (1 + study.max_loss)
        mark_levels(axes, baseline, threshold, study.max_loss)
        fit_range(axes, np.append(cycles, [baseline, threshold]), 0.2 * baseline)
    elif np.isnan(cycles).all():
        axes.set_yticks([])


def curve_values(parameter: Parameter) -> Reals:
    assert parameter["curve"]
    return np.array([number(value) for value in parameter["curve"]["values"]])


def cycles_along(study: Study, parameter: Parameter) -> Drawing:
    name, kernels = parameter["name"], study.kernels(parameter)
    scale = Scale(parameter, curve_values(parameter))
    x = scale.place(curve_values(parameter))
    subjects: list[int | None] = [None, *kernels] if len(study.names) > 1 else [*kernels]
    suite_knee = study.knees[name, None]
    sheet = Panels(f"curve-{name}",
                   knee_text(parameter, suite_knee, study.max_loss, study.judges_mean,
                             study.judged_kernel),
                   [cause_text(parameter, suite_knee, study.judges_mean),
                    doubts_text(suite_knee["doubts"]), study.held_at_baseline([name]),
                    "Each panel has its own scale." if len(subjects) > 1 else "",
                    study.estimates_note(kernels), study.kernels_note(kernels)],
                   len(subjects), (scale.label, study.cycles_label(kernels)))
    for axes, kernel in zip(sheet.all, subjects):
        scale.apply(axes)
        if kernel is None:
            draw_suite(axes, study, parameter, x)
        else:
            draw_kernel(axes, study, kernel, x, curve_slice(parameter))
        scale.mark_baseline(axes, parameter)
        subject = None if kernel is None else study.names[kernel]
        sheet.title(axes, "suite's loss" if kernel is None else study.kernel_label(kernel),
                    mark_knee(axes, scale, parameter, study.knees[name, subject]))
    sheet.legend(*reversed(sheet.all))
    return sheet.drawing


def stall_shares(study: Study, parameter: Parameter, kernel: int) -> Reals:
    """[value, cause], as fractions of all cycles; NaN where the run failed."""
    along = curve_slice(parameter)
    cycles = study.reals("curve_cycles_per_iteration", kernel, along) * \
        study.reals("curve_iterations", kernel, along)
    return study.reals("curve_stalls", kernel, along) / cycles[:, np.newaxis]


def starved_shares(study: Study, parameter: Parameter, kernel: int) -> Reals:
    if not study.has("curve_topdown"):
        return np.zeros(0)
    return study.reals("curve_topdown", kernel, curve_slice(parameter),
                       study.strings("slot").index("front_end"))


def stalls_along(study: Study, parameter: Parameter) -> Drawing:
    name, kernels = parameter["name"], study.kernels(parameter)
    scale = Scale(parameter, curve_values(parameter))
    x = scale.place(curve_values(parameter))
    sheet = Panels(f"stalls-{name}", f"Why dispatch stalls as {name} changes",
                   ["Causes overlap: one cycle can count for several, so they do not add up. A "
                    "stall costs no time while the back end is the limit.",
                    study.held_at_baseline([name]), study.kernels_note(kernels)],
                   len(kernels), (scale.label, "share of cycles stalled"))
    causes = study.strings("stall")
    for axes, kernel in zip(sheet.all, kernels):
        scale.apply(axes)
        shares = stall_shares(study, parameter, kernel)
        for cause, column, (colour, marker) in zip(causes, shares.T, STALL_STYLES):
            if (column > 0).any():
                axes.plot(x, column, color=colour, marker=marker, label=cause,
                          markevery=1 + len(x) // 24)
        starved = starved_shares(study, parameter, kernel)
        if (starved > 0).any():
            axes.plot(x, starved, color=GREY, linestyle="--", marker="*",
                      label="front end (share of slots)", markevery=1 + len(x) // 24)
        scale.mark_baseline(axes, parameter)
        mark_failures(axes, x, shares[:, 0])
        axes.set_ylim(-0.04, 1.05 * np.nan_to_num(shares).max(initial=1))
        percent_ticks(axes.yaxis)
        stalls = (shares > 0).any() or (starved > 0).any()
        sheet.title(axes, study.kernel_label(kernel), "" if stalls else "no stalls")
    sheet.legend(*sheet.all)
    return sheet.drawing
