"""Which figures a study gets, in the order in which to read them."""

import re
from collections.abc import Iterator
from itertools import combinations

from . import curves, heat_map, misses, occupancy, overview, top_down
from .answers import Parameter
from .study import MOST_PANELS, PANELS_OF_A_LARGE_SUITE, Study
from .style import Drawing

MOST_CURVES, MOST_DETAILED, MOST_MAPS = 8, 3, 3


def strongest(study: Study, parameters: list[Parameter], most: int) -> list[Parameter]:
    return parameters if study.parameters_were_named else parameters[:most]


def mapped_pairs(study: Study) -> list[tuple[Parameter, Parameter]]:
    """The strongest interactions, then the strongest parameters."""
    if study.answers["sensitivity_method"] in (None, "one-at-a-time"):
        return []
    shares = {frozenset(pair["parameters"]): pair["share"] for pair in study.answers["pairs"]}
    varied = [axis for axis in study.parameters if len(study.levels[axis["name"]]) > 1]
    return sorted(combinations(varied, 2), reverse=True,
                  key=lambda pair: (shares.get(frozenset(axis["name"] for axis in pair), 0),
                                    study.effect(pair[0]) * study.effect(pair[1])))[:MOST_MAPS]


def every_drawing(study: Study) -> Iterator[Drawing | None]:
    with_curves = [axis for axis in study.parameters if axis["curve"]]
    for axis in strongest(study, with_curves, MOST_CURVES):
        yield curves.cycles_along(study, axis)
    if study.answers["sensitivity"]:
        yield overview.ranking(study)
        if len(study.names) > 1 and len(study.parameters) > 1:
            yield overview.ranking_by_kernel(study)
    if study.has_choices and study.answers["pareto"]:
        yield overview.pareto_front(study)
    for pair in mapped_pairs(study):
        yield heat_map.loss_map(study, *pair)
    yield top_down.stacks(study)
    yield misses.miss_rates(study)
    for axis in strongest(study, with_curves, MOST_DETAILED):
        yield curves.stalls_along(study, axis)
    structures = occupancy.structures(study)
    sized = [axis for axis in study.parameters if axis["name"] in structures]
    for axis in strongest(study, sized, MOST_DETAILED):
        yield occupancy.occupancy_along(study, axis, structures[axis["name"]])
    yield occupancy.occupancy_overview(study)
    yield overview.kernel_ranges(study)


def drawings(study: Study) -> Iterator[Drawing]:
    """One at a time, as each holds much memory. Names are fit for files."""
    for drawing in filter(None, every_drawing(study)):
        drawing.name = re.sub(r"[^\w.-]", "_", drawing.name)[:200]
        yield drawing


def omissions(study: Study) -> Iterator[str]:
    if len(study.candidates) > MOST_PANELS:
        yield (f"Figures show {PANELS_OF_A_LARGE_SUITE} of {len(study.candidates):,} kernels; "
               f"choose up to {MOST_PANELS} with --kernel.")
    if len(study.parameters) > MOST_DETAILED and not study.parameters_were_named:
        yield (f"Of {len(study.parameters)} parameters, the {MOST_DETAILED} strongest get stall "
               f"and occupancy figures and up to {MOST_CURVES} get curves; choose others with "
               "--parameter.")
    if study.parameters and not any(axis["curve"] for axis in study.parameters):
        yield "Knees and stalls are not drawn: the study has curves = no."
    if not study.has("rob_peak"):
        yield "Occupancy is not drawn: the study has statistics = summary."
