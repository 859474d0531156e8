"""Figures of the whole study: the kernels' ranges, the ranking and the Pareto front."""

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .answers import Share, divisor_of, number, shown_cycles
from .matrix import ROW_HEIGHT, matrix
from .study import Study
from .style import (BLACK, BLUE, GREEN, GREY, PURPLE, SKY, VERMILION, Axes, Drawing, Sheet, dots,
                    percent_ticks)
from .wording import (METHODS, change_text, cost_text, count_text, cycles_text, doubts_text,
                      limit_text, shortened, value_text)

MOST_RANKED = 16


def kernel_ranges(study: Study) -> Drawing:
    kernels = study.kernels()
    outcomes = [study.answers["kernels"][kernel] for kernel in kernels]
    cycles = np.array([(o["baseline"], o["best"], o["worst"]) for o in outcomes], dtype=float)
    baseline, best, worst = cycles.T / [divisor_of(outcome) for outcome in outcomes]
    label = study.cycles_label(kernels)
    setup, rows = study.answers["study"], np.arange(len(kernels))
    note = f"The best and worst of {count_text(setup['points'], 'point')}, over which every " \
           "swept parameter varies." if study.parameters else study.held_at_baseline([])
    height = ROW_HEIGHT * (len(kernels) + 1)
    sheet = Sheet("kernels", f"{label.capitalize()} on {setup['cpu']}",
                  [note, study.estimates_note(kernels), study.kernels_note(kernels),
                   doubts_text(study.answers["suite"]["doubts"])],
                  height + 0.6)
    axes = sheet.axes(2.7, 0.6, 8.0, height)
    if study.parameters:
        axes.plot([best, worst], [rows, rows], color="#B0B0B0", linewidth=2)
        axes.plot(best, rows, "<", color=BLUE, markersize=8, label="best")
        axes.plot(worst, rows, ">", color=VERMILION, markersize=8, label="worst")
    axes.plot(baseline, rows, "o", color=BLACK, mfc="white", markersize=5, label="baseline")
    known = np.concatenate([baseline, best, worst])
    known = known[np.isfinite(known)]
    if known.max(initial=0) > 20 * known.min(initial=np.inf):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.set_xlabel(f"{label}, logarithmic")
    else:
        axes.set_xlim(0, 1.05 * known.max(initial=1))
        axes.set_xlabel(label)
    baselines = [shown_cycles(outcome, outcome["baseline"]) for outcome in outcomes]
    axes.set_yticks(rows, [f"{shortened(study.kernel_label(k), 28)}  ({cycles_text(shown)})"
                           for k, shown in zip(kernels, baselines)])
    axes.set_ylim(len(kernels) - 0.3, -0.7)
    axes.grid(axis="x", color="#E8E8E8")
    sheet.legend(axes)
    return sheet.drawing


def draw_shares(axes: Axes, shares: list[Share], has_totals: bool) -> None:
    series = [("alone (first order)", BLUE,
               [(s["first_order"], s.get("first_order_interval")) for s in shares]),
              ("with its interactions (total)", SKY,
               [(s["total"], s.get("total_interval")) for s in shares])][:1 + has_totals]
    thickness = 0.8 / len(series)
    for i, (label, colour, estimates) in enumerate(series):
        rows = np.arange(len(shares)) + 0.1 + thickness * (i + 0.5)
        axes.barh(rows, [value or 0 for value, _ in estimates], thickness, color=colour,
                  label=label)
        for row, (value, interval) in zip(rows, estimates):
            if interval:
                axes.plot(interval, [row, row], "|-", color=BLACK, linewidth=1,
                          label="95% interval")
            axes.text((interval[1] if interval else value or 0) + 0.008, row,
                      "unknown" if value is None else f"{value:.1%}", va="center", size=8)
    axes.set_yticks(np.arange(len(shares)) + 0.5, [shortened(s["parameter"], 34) for s in shares])
    axes.set(xlim=(0, 1.08), ylim=(len(shares), 0),
             xlabel="share of the variance of the suite's cycles per iteration")
    percent_ticks(axes.xaxis)


def ranked_names(study: Study) -> tuple[list[str], list[str]]:
    """The parameters to show, and notes on the method."""
    names = [parameter["name"] for parameter in study.parameters[:MOST_RANKED]]
    method = study.answers["sensitivity_method"] or ""
    return names, [METHODS[method], "Shares depend on the ranges that were swept.",
                   "" if method == "one-at-a-time" else "No swept parameter is held.",
                   f"Shown: the {len(names)} strongest of {len(study.parameters)} parameters."
                   if len(names) < len(study.parameters) else "",
                   doubts_text(study.answers["suite"]["doubts"])]


def ranking(study: Study) -> Drawing:
    names, notes = ranked_names(study)
    height = 0.42 * len(names)
    sheet = Sheet("sensitivity", "Parameters ranked by effect", notes, height + 0.6)
    axes = sheet.axes(2.5, 0.6, 8.2, height)
    draw_shares(axes, [study.shares[name, None] for name in names],
                study.answers["sensitivity_method"] != "one-at-a-time")
    sheet.legend(axes)
    return sheet.drawing


def ranking_by_kernel(study: Study) -> Drawing:
    names, notes = ranked_names(study)
    kernels = study.kernels()
    columns = [study.names[kernel] for kernel in kernels]
    totals = np.array([[study.shares[name, kernel]["total"] for kernel in columns]
                       for name in names], dtype=float)
    return matrix("sensitivity-by-kernel", "Which parameters matter to each kernel",
                  ["A cell is a total share of that kernel's own variance, however small that is.",
                   notes[0].replace(", with 95% bootstrap intervals", ""), *notes[2:],
                   study.kernels_note(kernels)], totals,
                  [[f"{total:.0%}" if total >= 0.005 else "" for total in row] for row in totals],
                  names, columns)


def pareto_front(study: Study) -> Drawing:
    answers, limit = study.answers, limit_text(study.max_loss)
    cheapest = answers["cheapest"]
    cost, loss, worst = np.array([(number(choice["cost"]), choice["loss"], choice["worst_loss"])
                                  for choice in answers["pareto"]]).T
    answer = f"No point keeps {study.goal_subject} within {limit}."
    if cheapest:
        answer = (f"Cheapest with {study.goal_subject} within {limit}: "
                  f"{study.machine_text(cheapest)} (cost {value_text(cheapest['cost'])}, "
                  f"worst kernel {change_text(cheapest['worst_loss'])}).")
        if cheapest["cost"] == "unlimited":
            answer += " The front holds only machines of finite cost."
        elif not study.judges_mean and \
                all(choice["point"] != cheapest["point"] for choice in answers["pareto"]):
            answer += " It is not on the front, which goes by the mean and not the worst kernel."
    sheet = Sheet("pareto", f"Pareto front of {answers['study']['cpu']}: cost against performance",
                  [answer, doubts_text(answers["cheapest_doubts"]), cost_text(answers["cost"]),
                   "Every swept parameter varies; the front "
                   f"is of the {count_text(answers['study']['points'], 'point')} simulated."], 4.4)
    axes = sheet.axes(1.0, 0.6, 9.7, 3.7)
    axes.step(cost, loss, where="post", color=PURPLE, marker=dots(len(cost) // 3, "s"),
              label="front (geometric mean)")
    if len(study.names) > 1:
        axes.plot(cost, worst, "^", color=BLACK, label="worst kernel at each")
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.axhline(study.max_loss, color=VERMILION, linestyle="--", linewidth=1,
                 label=f"{limit} loss")
    if np.isfinite(number(answers["cost"]["baseline"])):
        axes.plot(answers["cost"]["baseline"], 0, "o", color=BLACK, mfc="white", markersize=8,
                  label="baseline")
    if cheapest and cheapest["cost"] != "unlimited":
        axes.plot(cheapest["cost"], cheapest["loss"], "*", color=GREEN, mec=BLACK, markersize=16,
                  label=f"cheapest within {limit}")
    axes.set(xlabel="cost" if answers["cost"]["expression"] else "cost (sum of relative sizes)",
             ylabel="cycles per iteration against the baseline")
    percent_ticks(axes.yaxis, signed=True)
    if worst.max() > 0.5:
        stretch_near_zero(axes, min(loss.min(), 0), worst.max())
    sheet.legend(axes)
    return sheet.drawing


def stretch_near_zero(axes: Axes, low: float, high: float) -> None:
    """Decisions are made within a few percent of the baseline, which huge losses would flatten."""
    axes.set_yscale("symlog", linthresh=0.1, linscale=0.8)
    axes.set_ylim(1.2 * low - 0.02, 1.3 * high)
    ticks = [t for t in (-0.5, -0.2, -0.1, -0.05, 0, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50)
             if 1.2 * low - 0.02 <= t <= 1.3 * high]
    axes.set_yticks(ticks, [f"{tick:+.0%}" if tick else "0%" for tick in ticks])
    axes.set_ylabel("cycles against the baseline, logarithmic beyond 10%")
