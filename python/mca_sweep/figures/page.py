"""The report: one HTML page with no scripts, which loads nothing."""

import base64
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from . import catalogue, diagram, style
from .answers import Choice, Outcome, Parameter, sampling_error, shown_cycles
from .blind_spots import blind_spots, introduction
from .markup import Markup, doubt_mark, doubt_note, folded, joined, table, tag
from .misses import misses_answers
from .standings import standings_answers
from .study import Study
from .wording import (METHODS, cause_text, change_text, cost_text, count_text, cycles_text,
                      error_text, knee_text, limit_text, named_text, safe_text, setting_text,
                      settings_text, value_text)

MOST_PAIRS, MOST_UNFOLDED_ROWS = 5, 12

# A stored instruction ends with its exact form in LLVM, which is for `explain` and not for readers.
LOWERING_NOTE = re.compile(r" +\S+ mc: .*")

HEAD = Markup("""<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white;
       max-width: 66rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 }
h2 { border-bottom: 1px solid #ccc; margin-top: 2.5rem }
nav a { margin-right: 1.2rem; display: inline-block }
a { color: #0072b2 }
li { margin: .3rem 0 }
.answer { background: #eef6fb; border-left: 4px solid #0072b2; padding: .7rem 1rem }
.doubt { display: block; background: #fff6e5; border-left: 4px solid #e69f00;
         padding: .3rem .7rem; margin: .3rem 0; font-size: .92rem }
mark { background: #fff6e5; color: inherit; padding: 0 .3rem; white-space: nowrap;
       font-size: .85rem; font-weight: normal }
.note { color: #555 }
.wide, pre { overflow-x: auto }
table { border-collapse: collapse; margin: .6rem 0; font-size: .92rem }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #e2e2e2; text-align: left;
         vertical-align: top; min-width: 5rem }
.r { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; min-width: 0 }
figure { margin: 1.5rem 0; break-inside: avoid }
img, svg { width: 100% }
svg text { font-family: "DejaVu Sans", sans-serif !important }
pre { background: #f5f5f5; padding: .7rem; font-size: .85rem }
summary { cursor: pointer; padding: .15rem 0 }
</style>
""")


def long_table(noun: str, layout: str, headings: list[str], rows: list[list[str]]) -> Markup:
    whole = table(layout, headings, rows)
    return whole if len(rows) <= MOST_UNFOLDED_ROWS else folded(count_text(len(rows), noun), whole)


def long_list(noun: str, items: list[Markup]) -> Iterator[Markup]:
    yield tag("ul", *items[:MOST_UNFOLDED_ROWS])
    if rest := items[MOST_UNFOLDED_ROWS:]:
        yield folded(count_text(len(rest), f"more {noun}"), tag("ul", *rest))


def limits(study: Study) -> Iterator[Markup]:
    yield tag("p", introduction(study))
    yield tag("ul", *(tag("li", text) for text in blind_spots(study)))
    if study.answers["doubts"]:
        yield tag("p", "More is known against this study. The answers that rest on it are marked "
                  "as in doubt.")
        yield from long_list("doubt", [tag("li", text) for text in study.answers["doubts"]])


def cheapest_answer(study: Study) -> Iterator[Markup]:
    answers, limit = study.answers, limit_text(study.max_loss)
    cheapest = answers["cheapest"]
    if not cheapest:
        yield tag("p", f"No point keeps {study.goal_subject} within {limit} of the baseline.",
                  doubt_note(answers["cheapest_doubts"]), class_="answer")
        return
    worst = f"no {study.judged_kernel} is slower" if cheapest["worst_loss"] <= 0 else \
        f"{cheapest['worst_kernel']} loses most: {cheapest['worst_loss']:.2%}"
    yield tag("p", f"Of the {count_text(answers['study']['points'], 'point')} simulated, the "
              f"cheapest that keeps {study.goal_subject} within {limit} of the baseline is ",
              tag("strong", study.machine_text(cheapest)),
              f". It costs {value_text(cheapest['cost'])} against the baseline's "
              f"{value_text(answers['cost']['baseline'])}. The suite's cycles change by "
              f"{change_text(cheapest['loss'])}, and {worst}. ",
              cost_text(answers["cost"]), doubt_note(answers["cheapest_doubts"]), class_="answer")


def knee_item(study: Study, axis: Parameter) -> Markup:
    knee = study.knees[axis["name"], None]
    saturation = "" if axis["is_delay"] or axis["is_switch"] or knee["saturates_at"] is None else \
        f" It saturates at {setting_text(axis, knee['saturates_at'])}."
    untold = [doubt for doubt in knee["saturation_doubts"] if doubt not in knee["doubts"]]
    text = knee_text(axis, knee, study.max_loss, study.judges_mean, study.judged_kernel)
    baseline = f"The baseline is {setting_text(axis, axis['baseline'])}. "
    return tag("li", tag("strong", text, ". "),
               baseline * (axis["baseline"] is not None), cause_text(axis, knee, study.judges_mean),
               saturation, doubt_note(knee["doubts"]),
               doubt_note(untold, "Where it saturates is in doubt"))


def knee_answers(study: Study) -> Iterator[Markup]:
    items = [knee_item(study, axis) for axis in study.parameters if axis["curve"]]
    if not items:
        return
    yield tag("h3", "Knees")
    yield from long_list("knee", items)
    yield tag("p", "Each knee moves one parameter with the others at the baseline, so several "
              f"taken together can lose more. A parameter saturates where {study.goal_subject} is "
              f"within {limit_text(study.max_loss)} of its own best.", class_="note")


def share_text(value: float | None, interval: list[float] | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:.1%}" + (f" ({interval[0]:.1%} to {interval[1]:.1%})" if interval else "")


def effect_answers(study: Study) -> Iterator[Markup]:
    method = study.answers["sensitivity_method"]
    if not method or len(study.parameters) < 2:
        return
    shares = [study.shares[axis["name"], None] for axis in study.parameters]
    yield tag("h3", "Parameters by effect")
    yield tag("p", "Shares of the variance of the suite's cycles per iteration. ", METHODS[method],
              doubt_mark(study.answers["suite"]["doubts"]), class_="note")
    yield long_table("parameter", "lr" if method == "one-at-a-time" else "lrr",
                     ["Parameter", "Alone", "With its interactions"],
                     [[s["parameter"], share_text(s["first_order"], s.get("first_order_interval")),
                       share_text(s["total"], s.get("total_interval"))] for s in shares])
    pairs = [pair for pair in study.answers["pairs"][:MOST_PAIRS] if pair["share"] >= 0.0005]
    if pairs:
        yield table("lr", ["Strongest pairs", "Interaction"],
                    [[" and ".join(pair["parameters"]), f"{pair['share']:.1%}"] for pair in pairs])


def choice_row(study: Study, choice: Choice) -> list[str]:
    return [value_text(choice["cost"]), change_text(choice["loss"]),
            change_text(choice["worst_loss"]), choice["worst_kernel"],
            study.machine_text(choice)]


def top_down_answers(study: Study, kernels: list[int]) -> Iterator[Markup]:
    if not study.has("baseline_topdown"):
        return
    slots = study.strings("slot")
    outcomes = [study.answers["kernels"][kernel] for kernel in kernels]
    yield tag("h3", "Dispatch slots at the baseline, top-down")
    yield table("l" + "r" * len(slots) + "l",
                ["Kernel", *(slot.replace("_", " ").capitalize() for slot in slots), "Limited by"],
                [[outcome["kernel"] or "",
                  *(share_text((outcome["topdown"] or {}).get(slot), None) for slot in slots),
                  outcome["limit"] or ""] for outcome in outcomes])


def answers_section(study: Study) -> Iterator[Markup]:
    answers = study.answers
    if study.has_choices:
        yield from cheapest_answer(study)
    if answers["warnings"]:
        yield tag("p", "Read these with the ",
                  tag("a", count_text(len(answers["warnings"]), "warning"), href="#warnings"), ".")
    yield from standings_answers(study)
    yield from knee_answers(study)
    yield from effect_answers(study)
    if study.has_choices and answers["pareto"]:
        yield tag("h3", f"Pareto front of {answers['study']['cpu']}",
                  doubt_mark(answers["suite"]["doubts"]))
        yield long_table("machine", "rrrll", ["Cost", "Suite", "Worst", "Worst kernel", "Machine"],
                         [choice_row(study, choice) for choice in answers["pareto"]])
    kernels = study.kernels()
    yield tag("h3", study.cycles_label(kernels).capitalize())
    if estimates := study.estimates_note(kernels):
        yield tag("p", estimates, " The shares of the dispatch slots are estimates too.",
                  class_="note")
    yield table("lrrrl" if study.parameters else "lr",
                ["Kernel", "Baseline", "Best", "Worst", "Gains most from"],
                [outcome_row(answers["kernels"][k], f"#kernel-{k}") for k in kernels] +
                [outcome_row(answers["suite"], "")] * (len(study.names) > 1))
    if len(study.names) > 1 and answers["suite"]["doubts"]:
        yield tag("p", doubt_note(answers["suite"]["doubts"],
                                  "The mean is in doubt, and so are the shares and the front"))
    yield from top_down_answers(study, kernels)
    yield from misses_answers(study, kernels)
    yield tag("p", study.kernels_note(kernels), class_="note")


def weight_text(outcome: Outcome) -> str:
    return " (weight 0: decides nothing)" if outcome["weight"] == 0 else ""


def baseline_text(outcome: Outcome) -> str:
    return (cycles_text(shown_cycles(outcome, outcome["baseline"]))
            + error_text(sampling_error(outcome)))


def outcome_row(outcome: Outcome, link: str) -> list[str]:
    def against_baseline(cycles: float | None) -> str:
        shown = cycles_text(shown_cycles(outcome, cycles))
        if cycles is None or outcome["baseline"] is None:
            return shown
        return f"{shown} ({change_text(cycles / outcome['baseline'] - 1)})"
    gain = outcome["gains_most_from"]
    name = joined([tag("a", outcome["kernel"], href=link), weight_text(outcome)]) \
        if outcome["kernel"] else tag("em", "weighted geometric mean")
    return [joined([name, doubt_mark(outcome["doubts"])]), baseline_text(outcome),
            against_baseline(outcome["best"]), against_baseline(outcome["worst"]),
            f"{settings_text({gain['parameter']: gain['value']})} ({change_text(gain['loss'])})"
            if gain else ""]


def figures_section(study: Study) -> Iterator[Markup]:
    if machine := diagram.block_diagram(study):
        yield tag("figure", Markup(style.inline_svg(machine)), id="machine")
    else:
        yield tag("p", "The machine is not drawn: this build lacks its model.", class_="note")
    for drawing in catalogue.drawings(study):
        image = base64.b64encode(style.render(drawing, "svg")).decode()
        yield tag("figure", tag("img", alt=drawing.title,
                                src=Markup(f"data:image/svg+xml;base64,{image}")))
    yield tag("p", " ".join(catalogue.omissions(study)), class_="note")


def kernel_entry(study: Study, kernel: int, assembly: str, unfolded: bool) -> Markup:
    name, outcome = study.names[kernel], study.answers["kernels"][kernel]
    knees = [(axis, study.knees[axis["name"], name]) for axis in study.parameters if axis["curve"]]
    needs = [f"{axis['name']} {safe_text(axis, knee)}" for axis, knee in knees if knee["set_by"]]
    cycles = "the baseline failed" if outcome["baseline"] is None else \
        f"{baseline_text(outcome)} {study.cycles_label([kernel])}"
    if outcome.get("limit"):
        cycles += f", limited by {outcome['limit']}"
    if elements := outcome.get("elements"):
        role = f" of a {outcome['role']} loop" if outcome["role"] else ""
        cycles += f"; an iteration{role} does {count_text(int(elements), 'element')}"
    return tag("details", tag("summary", tag("strong", name), f": {cycles}", weight_text(outcome)),
               doubt_note(outcome["doubts"]),
               tag("p", f"Safe values: {', '.join(needs)}.") if needs else "", tag("pre", assembly),
               id=f"kernel-{kernel}", **({"open": ""} if unfolded else {}))


def kernels_section(study: Study) -> Iterator[Markup]:
    texts = [LOWERING_NOTE.sub("", text) for text in study.strings("kernel_text")]
    shown = study.kernels()
    for kernel in shown:
        yield kernel_entry(study, kernel, texts[kernel], len(shown) <= 3)
    others = [kernel for kernel in range(len(texts)) if kernel not in shown]
    if others:
        yield folded(count_text(len(others), "other kernel"),
                     *(kernel_entry(study, kernel, texts[kernel], False) for kernel in others))


def warnings_section(study: Study) -> Iterator[Markup]:
    warnings = study.answers["warnings"]
    yield tag("ul", *(tag("li", text) for text in warnings)) if warnings else tag("p", "None.")


def repeat_section(study: Study) -> Iterator[Markup]:
    setup = study.answers["study"]
    yield table("ll", ["Setting", "Value"], [
        ["Results", setup["file"]], ["Versions", f"mca-sweep {setup['version']}, "
                                                 f"LLVM {setup['llvm_version']}"],
        ["Target", " ".join([setup["cpu"], setup["triple"], setup["features"]])],
        ["Model", setup["model"]],
        ["Baseline", settings_text(setup["settings"]) or "the stock model"],
        ["Design", f"{setup['method']}, seed {setup['seed']}"]])
    yield tag("p", "The resolved config has every default and command-line setting spelt out. "
              f"Save it as repeat.ini beside {setup['config_path']}, with the same kernels, "
              "and run:")
    repeat = Path(setup["config_path"]).parent / "repeat.ini"
    yield tag("pre", shlex.join(["mca-sweep", str(repeat)]))
    yield tag("details", tag("summary", "The resolved config"),
              tag("pre", setup["resolved_config"]), open="")
    yield folded("The config as given", tag("pre", setup["config"]))
    yield folded("Every parameter of the baseline", table(
        "lr", ["Parameter", "Value"],
        [[name, named_text(name, value)] for name, value in study.baseline.items()]))


def render(study: Study) -> str:
    setup = study.answers["study"]
    title = f"{Path(setup['file']).stem}: a sweep of {setup['cpu']}"
    iterations = "in the steady state" if setup["iterations"] == "steady" else \
        f"for {count_text(setup['iterations'], 'iteration')}"
    if all(outcome.get("is_recording") for outcome in study.answers["kernels"]):
        iterations = "as they were recorded"
    sections = {"answers": ("Answers", answers_section), "figures": ("Figures", figures_section),
                "kernels": ("Kernels", kernels_section), "warnings": ("Warnings", warnings_section),
                "repeat": ("Repeating the study", repeat_section)}
    body = tag("body", tag("h1", title),
               tag("p", f"{count_text(setup['kernels'], 'kernel')} at "
                   f"{count_text(setup['points'], 'point')} ({setup['method']}), simulated "
                   f"{iterations}.", class_="note"),
               tag("aside", tag("h2", "What the model does not see"), *limits(study), id="limits"),
               tag("nav", *(tag("a", name, href=f"#{key}") for key, (name, _) in sections.items())),
               *(tag("section", tag("h2", name), *content(study), id=key)
                 for key, (name, content) in sections.items()))
    return joined([Markup("<!DOCTYPE html>\n"),
                   tag("html", tag("head", HEAD, tag("title", title)), body, lang="en"), "\n"])
