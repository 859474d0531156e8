"""Kernels on a CPU, loaded once and simulated at any points."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from ctypes import c_char_p
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._config import AnyPath, Setting, make_config, snapshot
from ._library import Error, call, call_interruptibly, decode_all, encode, library
from ._result import Result

WORDS = {"unlimited": math.inf, "no": 0, "yes": 1, "false": 0, "true": 1, "off": 0, "on": 1}
SIZE = re.compile(r"(.+?)([kmgt])i?b?")


@lru_cache(maxsize=64)
def name_list(names: tuple[str, ...]) -> Any:
    return (c_char_p * (len(names) + 1))(*(encode(str(name)) for name in names))


def read_number(text: str) -> float:
    word = text.strip().lower()
    if size := SIZE.fullmatch(word):
        return round(math.ldexp(float(size[1]), 10 * (1 + "kmgt".index(size[2]))))
    return float(WORDS.get(word, word))


def number_of(name: str, value: Any) -> float:
    try:
        return read_number(value) if isinstance(value, str) else float(value)
    except (TypeError, ValueError, OverflowError):
        raise Error(f"{name}: {value!r:.40} is not a value; give a number, a size such as '32K', "
                    "'unlimited', 'yes' or 'no', or a flat list of them") from None


def table_of(points: Mapping[str, ArrayLike], names: tuple[str, ...]) -> NDArray[np.float64]:
    """A row for each name. Lists of numbers, all of one length, take the quick way."""
    try:
        table = np.array([points[name] for name in names], dtype=np.float64)
        if table.ndim <= 2:
            return table if table.ndim == 2 else table.reshape(-1, 1)
    except (TypeError, ValueError, OverflowError):
        pass
    lists = [np.array(snapshot(points[name]), dtype=object, ndmin=1) for name in names]
    rows = [[number_of(name, value) for value in values] for name, values in zip(names, lists)]
    if len({len(row) for row in rows} - {1}) > 1:
        lengths = ", ".join(f"{name} has {len(row)}" for name, row in zip(names, rows))
        raise Error(f"the lists of values differ in length: {lengths}; give each parameter one "
                    "value, or one for each point")
    return np.array(np.broadcast_arrays(*rows), dtype=np.float64)


class Study:
    """Kernels on one CPU. It keeps its runs, and reuses them from call to call.

    Any key of a config is a keyword: `iterations="steady"`, `select=["gemm"]`, `rob_size=96`. A
    string is read as in a config file, and a list is taken item by item. A dict gives a section, as
    in `machine={"prf.JFpuPRF": 48}` or `derive={"retire_width": "dispatch_width"}`.

    `assembly` gives kernels by name as text. `threads` and `shortcuts` are the command's -j and
    --no-shortcuts.
    """

    __module__ = "mca_sweep"

    kernels: list[str]
    """The names, in the order of a result's `kernel` dimension."""

    warnings: list[str]
    """What the command would warn of on loading the study."""

    def __init__(self, cpu: str, files: Setting = None, *,
                 assembly: Mapping[str, str] | None = None, threads: int | None = None,
                 shortcuts: bool = True, **keys: Setting) -> None:
        self.__setstate__((None, {"cpu": cpu, "files": files, **keys}, threads, shortcuts,
                           assembly))

    @classmethod
    def from_config(cls, path: AnyPath, *, assembly: Mapping[str, str] | None = None,
                    threads: int | None = None, shortcuts: bool = True, **keys: Setting) -> Study:
        """The machine, kernels, derived parameters and cost of a config; its points are not used.

        Keywords replace its keys, as --set does, and None removes one. `assembly` replaces its
        files.
        """
        study = cls.__new__(cls)
        study.__setstate__((path, keys, threads, shortcuts, assembly))
        return study

    def __getstate__(self) -> tuple[Any, ...]:
        """A copy, such as one for another process, loads the study again."""
        return self._arguments

    def __setstate__(self, arguments: tuple[Any, ...]) -> None:
        self._arguments: tuple[Any, ...] = tuple(map(snapshot, arguments))
        self._handle = call(library().mca_study_open, make_config(*self._arguments))
        self.kernels = decode_all(library().mca_study_kernels(self._handle))
        self.warnings = decode_all(library().mca_study_warnings(self._handle))

    @cached_property
    def baseline(self) -> Mapping[str, float]:
        """The baseline's value of each parameter, with math.inf for no limit."""
        result = self.evaluate()
        return MappingProxyType(dict(zip(result["parameter"], result["baseline_value"].tolist())))

    def evaluate(self, points: Mapping[str, ArrayLike] | None = None) -> Result:
        """Simulates every kernel at every point. Nothing is written, and Ctrl-C stops it.

        Each parameter has a list with a value for each point, or one value for all. Parameters that
        are not named stay at the baseline, and with no `points` the baseline is the one point.
        """
        if points is None:
            points = {}
        elif not hasattr(points, "keys"):
            raise Error("give the points as a dict of lists, such as {'rob_size': [32, 64]}")
        names = tuple(points.keys())
        table = table_of(points, names)
        return Result(call_interruptibly(library().mca_study_evaluate, self._handle,
                                         name_list(names), table.tobytes("F"), table.shape[1]))

    def __repr__(self) -> str:
        return f"<mca_sweep.Study: {len(self.kernels)} kernels, {len(self.warnings)} warnings>"
