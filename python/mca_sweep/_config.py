"""Python's values as the keys of a config."""

import math
import os
import shlex
from collections.abc import Iterable, Mapping
from typing import Union, cast

import numpy as np

from ._library import ConfigHandle, Error, encode, library

AnyPath = Union[str, "os.PathLike[str]"]
Item = Union[AnyPath, float]
Setting = Union[Item, None, Iterable[Item], Mapping[str, "Setting"]]

# Their mappings are from kernels to numbers. Any other mapping holds the rest of a key's name.
FACTORS = {"weights", "work"}
COMMAND_LINES = {"compiler", "cflags"}  # Their lists are of words, which no comma parts.


def spell(item: object) -> bytes:
    if isinstance(item, (str, bytes, os.PathLike)):
        return encode(item)
    if isinstance(item, (bool, np.bool_)):
        return b"yes" if item else b"no"
    if isinstance(item, (float, np.floating)) and (item == math.inf or float(item).is_integer()):
        return b"unlimited" if item == math.inf else b"%d" % item
    return encode(str(item))


def snapshot(value: object) -> object:
    """A copy that can be used twice and pickled, as a generator such as Path.glob's cannot."""
    if isinstance(value, Mapping):
        return {name: snapshot(inner) for name, inner in value.items()}
    if getattr(value, "ndim", None) == 0:
        return np.asarray(value).item()
    is_list = isinstance(value, Iterable) and not isinstance(value, (str, bytes))
    return list(cast(Iterable[object], value)) if is_list else value


def set_key(config: ConfigHandle, key: str, value: object) -> None:
    kind = key.removeprefix("kernels.").partition(".")[0]
    if isinstance(value, Mapping) and kind in FACTORS:
        value = [f"{kernel} {factor}" for kernel, factor in value.items()]
    elif isinstance(value, list) and kind in COMMAND_LINES:
        value = [shlex.join(map(str, value))]
    elif isinstance(value, list) and kind == "record":  # Its value is never an item in quotes.
        value = shlex.join(map(str, value))
    elif isinstance(value, (bytes, os.PathLike)):
        value = [value]

    if isinstance(value, Mapping):
        for name, inner in value.items():
            set_key(config, f"{key}.{name}", inner)
    elif isinstance(value, Iterable) and not isinstance(value, str):
        library().mca_config_set(config, encode(key), b"")
        for item in value:
            library().mca_config_add(config, encode(key), spell(item))
    else:
        library().mca_config_set(config, encode(key), b"" if value is None else spell(value))


def make_config(path: "AnyPath | None", keys: Mapping[str, Setting], threads: "int | None",
                shortcuts: bool, assembly: "Mapping[str, str] | None" = None) -> ConfigHandle:
    config: ConfigHandle = library().mca_config_new(None if path is None else encode(path))
    for key, value in keys.items():
        set_key(config, key, snapshot(value))
    if assembly is not None and not (isinstance(assembly, Mapping) and all(
            isinstance(text, (str, bytes)) for pair in assembly.items() for text in pair)):
        raise Error("assembly: give a name to each text, as in {'sum': 'addq %rbx, %rax'}")
    if threads is not None and not isinstance(threads, (int, np.integer)):
        raise Error(f"threads: {threads!r:.40} is not an integer")
    for name, text in (assembly or {}).items():
        library().mca_config_add_assembly(config, encode(name), encode(text))
    # ctypes would cut a number that does not fit down to one that the library accepts.
    library().mca_config_set_threads(config, max(-1, min(threads or 0, 2**31 - 1)))
    library().mca_config_set_shortcuts(config, shortcuts)
    return config
