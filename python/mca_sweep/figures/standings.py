"""The table of `mca-sweep rank`, for a study with variants or several CPUs."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

import h5py

from .markup import Markup, doubt_mark, folded, joined, table, tag
from .study import Study, ask
from .wording import count_text, value_text

MOST_UNFOLDED_ROWS = 24
KERNELS_SECTION = re.compile(r"^\[kernels\]$.*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL)


class Standing(TypedDict):
    """The members of a row of `rank --json` that are read here."""
    cpu: str
    kernel: str
    variant: str | None
    loop: str
    elements: float | None
    cycles_per_iteration: float | None
    cycles_per_element: float | None
    flops_per_cycle: float | None
    peak_flops: float | None
    limit: str | None
    is_best: bool
    doubts: list[str]


def attribute(file: Any, name: str) -> str:
    value = file.attrs[name]
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def origin(file: Any) -> list[str]:
    """Equal for the files that one config gave for its CPUs."""
    return [attribute(file, "config"),
            *KERNELS_SECTION.findall(attribute(file, "resolved_config"))]


def is_sibling(path: Path, stem: str, own: Any) -> bool:
    try:
        with h5py.File(path, "r", locking=False) as file:
            return path.name == f"{stem}.{attribute(file, 'cpu')}.h5" and "elements" in file and \
                origin(file) == origin(own)
    except (OSError, KeyError):
        return False


def files_of_study(study: Study) -> list[Path]:
    """A study of several CPUs writes NAME.CPU.h5 for each."""
    path = Path(study.file.filename)
    stem = path.name.removesuffix(f".{study.answers['study']['cpu']}.h5")
    if stem == path.name:
        return [path]
    return [other for other in sorted(path.parent.iterdir())
            if other.name.startswith(f"{stem}.") and is_sibling(other, stem, study.file)]


def cell(row: Standing | None) -> str:
    if not row:
        return "no loop"
    if row["cycles_per_iteration"] is None:
        return "failed"
    figure = "unknown" if row["cycles_per_element"] is None else f"{row['cycles_per_element']:#.3g}"
    notes = [f"{value_text(row['elements'])} an iteration"] if row["elements"] else []
    if row["limit"]:
        notes.append(f"limited by {row['limit']}")
    if rate := row["flops_per_cycle"]:
        peak = row["peak_flops"]
        notes.append(f"{rate:.3g} flops a cycle" +
                     (f", {rate / peak:.0%} of {value_text(peak)}" if peak else ""))
    return joined([tag("strong", figure, " (best)") if row["is_best"] else figure,
                   doubt_mark(row["doubts"]),
                   tag("div", "; ".join(notes), class_="note", title=row["kernel"])])


def standings_answers(study: Study) -> Iterator[Markup]:
    if not study.has("elements"):
        return
    files = files_of_study(study)
    if len(files) < 2 and not any("@" in name for name in study.names):
        return
    ranked = ask(study.program, "rank", *files)
    rows: list[Standing] = ranked["rows"]
    cpus = [entry["cpu"] for entry in ranked["cpus"]]
    places = {(row["loop"], row["variant"], row["cpu"]): row for row in rows}
    lines = list(dict.fromkeys((row["loop"], row["variant"]) for row in rows))
    yield tag("h3", "Cycles per element")
    whole = table("l" * (2 + len(cpus)), ["Function", "Variant", *cpus],
                  [[loop, variant or "", *(cell(places.get((loop, variant, cpu))) for cpu in cpus)]
                   for loop, variant in lines])
    yield whole if len(lines) <= MOST_UNFOLDED_ROWS else \
        folded(count_text(len(lines), "row"), whole)
    best = [f"Best on {entry['cpu']}: {' and '.join(entry['best_variants'])}. "
            for entry in ranked["cpus"] if entry["best_variants"]]
    yield tag("p", *best, "These are each function's main loops at the baseline, from ",
              ", ".join(file.name for file in files), ".", class_="note")
