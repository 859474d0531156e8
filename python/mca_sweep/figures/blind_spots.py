"""What the model in use leaves out."""

import math
from collections.abc import Iterator

from .study import Study

FRONT_END_WIDTHS = ("fetch_bytes", "predecode_width", "decode_width", "complex_decoders",
                    "decoder_uops", "uop_cache_width", "taken_branches")

EVERY_LOAD_HITS = "Caches and memory: every load hits the first-level cache."
MEMORY_SYSTEM = "Address translation, other cores, and the banks and rows of main memory."


def values_of(study: Study, name: str, stock: float) -> set[float]:
    """At the baseline and at every point."""
    swept = set(study.reals(name).tolist()) if study.has(name) else set()
    return {study.baseline.get(name, stock)} | swept


def can_have_mechanisms(study: Study) -> bool:
    """They do nothing on an in-order core, and a study of one has no top-down variables."""
    return study.has("topdown")


def limits_front_end(study: Study) -> bool:
    return can_have_mechanisms(study) and (
        any(min(values_of(study, name, math.inf)) < math.inf for name in FRONT_END_WIDTHS)
        or max(values_of(study, "length_prefix_penalty", 0)) > 0)


def addresses(study: Study) -> str:
    follows = values_of(study, "memory_dependences", 0) if can_have_mechanisms(study) else {0}
    ignored = "a load never waits for a store, even to the same place" \
        if study.baseline.get("noalias", 1) else \
        "a load waits for every earlier store, even to another place"
    if follows == {0}:
        return f"Addresses: {ignored}."
    return ("Addresses that depend on the data: unrelated pointers never overlap."
            + f" Where memory_dependences is off, {ignored}." * (0 in follows))


def introduction(study: Study) -> str:
    is_hardware = study.answers["study"]["model"] == "hardware" and can_have_mechanisms(study)
    model = "LLVM's scheduling model" + " with the mechanisms of model = hardware" * is_hardware
    return f"These are predictions of {model}, not measurements. It leaves out:"


def blind_spots(study: Study) -> Iterator[str]:
    recorded = [outcome.get("is_recording", False) for outcome in study.answers["kernels"]]
    if any(recorded):
        yield from recorded_blind_spots(study)
    if not all(recorded):
        for text in loop_blind_spots(study):
            yield f"In loops, {text[0].lower()}{text[1:]}" if any(recorded) else text


def has_caches(study: Study) -> bool:
    return min(values_of(study, "l1d.size", math.inf)) < math.inf


def recorded_blind_spots(study: Study) -> Iterator[str]:
    yield MEMORY_SYSTEM if has_caches(study) else EVERY_LOAD_HITS
    yield ("The wrong path: a mispredicted branch stops fetch until it resolves, and nothing runs "
           "meanwhile." if min(values_of(study, "predictor_size", math.inf)) < math.inf else
           "Branches: no direction is mispredicted.")
    yield "The operating system, and any thread but the first: they were not recorded."


def loop_blind_spots(study: Study) -> Iterator[str]:
    walks = study.has("cache_misses") and max(values_of(study, "footprint", 0)) > 0
    yield MEMORY_SYSTEM if walks and has_caches(study) else EVERY_LOAD_HITS
    yield "Branches: none is mispredicted, and every iteration takes the same path."
    yield ("The instruction cache: fetch never misses it." if limits_front_end(study) else
           "Fetch and the instruction cache: the next instruction is always at hand.")
    yield addresses(study)
