"""Every compiled function that Python calls, so that all can be compiled before they are needed."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba import types

from xcsmix.core.compiler.bundle import Bundle
from xcsmix.core.compiler.jit import cache_of
from xcsmix.core.data.records import Floats, Integers, Words
from xcsmix.mixing import _BUILT_IN
from xcsmix.mixing._contract import kept_alive
from xcsmix.plugins.ellipsoids import Ellipsoids
from xcsmix.plugins.genes import Genes
from xcsmix.plugins.views import vary, vary_address

_PACKAGES = ("xcsmix.core", "xcsmix.mixing", "xcsmix.engine")
_ELEMENTS = {Floats: types.float64, Integers: types.int64, Words: types.uint64}
_SCALARS = {float: types.float64, int: types.int64, bool: types.boolean}
# What the annotations do not say: the dimensions of each array that an entry point takes.
_DIMENSIONS = {
    "learn_rows": (2, 2, 1, 2),
    "predict_rows": (2, 2, 2),
    "measure_slopes": (2, 3),
    "compare_sides": (2, 2, 2, 2, 1, 1, 2),
    "learn_steps": (2,),
    "choose_actions": (2,),
    "count_matches": (1, 1),
    "draw": (1,),
    "_teach_row": (1, 1),
    "_weigh_accuracies": (1, 1),
    "_multiply": (2, 1, 2, 1),
    "_accumulate": (2, 1, 1, 2),
}


def compile_all() -> set[Path | None]:
    """Return the folders that hold the code. None stands for code that could not be saved."""
    entries = list(entry_points())
    for entry in entries:
        entry.compile(argument_types(entry))
    for mixer in _BUILT_IN.values():
        mixer.compile()
    Ellipsoids.addresses(), Genes.addresses(), vary_address()
    called = [*kept_alive, *Ellipsoids.operations, *Genes.operations, vary]
    return {cache.folder for cache in map(cache_of, [*entries, *called]) if cache}


def entry_points() -> Iterator[Any]:
    """Yield all but the mixers and plug-ins."""
    for package in map(importlib.import_module, _PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for value in vars(importlib.import_module(module.name)).values():
                if cache_of(value) and value.py_func.__module__ == module.name:
                    yield value


def argument_types(entry: Any) -> tuple[types.Type, ...]:
    dimensions = iter(_DIMENSIONS.get(entry.__name__, ()))
    found: list[Any] = []
    for parameter in inspect.signature(entry.py_func, eval_str=True).parameters.values():
        kind = parameter.annotation
        if kind in _ELEMENTS:
            found.append(types.Array(_ELEMENTS[kind], next(dimensions), "C"))
        else:
            found.append(kind._numba_type_ if issubclass(kind, Bundle) else _SCALARS[kind])
    return tuple(found)
