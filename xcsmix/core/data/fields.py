"""Declaring a part's fields by annotation, as in `span: Annotated[Floats, Saved("features")]`."""

import math
import mmap
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

CACHE_LINE, LARGE = 64, 2**23  # bytes
FINITE = (-1e250, 1e250)  # with room for sums
ANY_NUMBER = (-math.inf, math.inf)
PAST = (-sys.maxsize // 8, "time")
COUNT = (0, sys.maxsize // 8)

# How the models' values, stacked along a new first axis, become one. It is given their rows too.
Merge = Callable[[np.ndarray, np.ndarray], Any]


def afresh(values: np.ndarray, rows: np.ndarray) -> Any:
    """Leave it as a new model has it."""
    return None


def first(values: np.ndarray, rows: np.ndarray) -> Any:
    return values[0]


def average(values: np.ndarray, rows: np.ndarray) -> Any:
    return np.average(values, axis=0, weights=rows + 1e-9)


def least(values: np.ndarray, rows: np.ndarray) -> Any:
    return values.min(axis=0)


def greatest(values: np.ndarray, rows: np.ndarray) -> Any:
    return values.max(axis=0)


def summed(values: np.ndarray, rows: np.ndarray) -> Any:
    return values.sum(axis=0)


def union(values: np.ndarray, rows: np.ndarray) -> Any:
    return np.bitwise_or.reduce(values)


class Role:
    """What a field is for. It gives the axes, by name or length, and the value to start with."""

    def __init__(self, *axes: str | int, fill: Any = 0) -> None:
        self.axes, self.fill = axes, fill


class Saved(Role):
    """A model file holds it, so a change needs a new format version: see `storage.upgrades`.

    Parameters
    ----------
    merge
        What becomes of it when models are merged. What belongs to a rule or a row goes with that.
    resets
        Whether `Part.reset` clears it.
    within
        The limits of what a file may hold. "time" is the rows learned, "window" the most rows
        held, "place" the last of their places and "feature" the last feature.
    """

    def __init__(
        self,
        *axes: str | int,
        fill: Any = 0,
        merge: Merge = afresh,
        resets: bool = False,
        within: tuple[Any, Any] | None = None,
    ) -> None:
        super().__init__(*axes, fill=fill)
        self.merge, self.resets, self.within = merge, resets, within


class Setting(Role):
    """A number that the options give under the field's name, or a record of such numbers."""


class Derived(Role):
    """It is worked out from the options and the saved fields."""


class Scratch(Role):
    """Room to work in, which holds nothing from one row to the next."""


class Field(NamedTuple):
    dtype: np.dtype
    role: Any

    @property
    def axes(self) -> tuple[str | int, ...]:
        return self.role.axes

    def blank(self, shape: tuple[int, ...]) -> np.ndarray:
        if not (shape or self.dtype.names):
            return np.array(self.role.fill, self.dtype)
        size = math.prod(shape) * self.dtype.itemsize
        room = _zeros(size + CACHE_LINE)
        start = -room.ctypes.data % CACHE_LINE  # so that a rule's row spans the fewest lines
        array = np.ndarray(shape, self.dtype, room, start)
        if self.role.fill:
            array.fill(self.role.fill)
        return array


def _zeros(size: int) -> np.ndarray:
    """A large array gets pages of its own, which cost nothing until used or once it is freed."""
    if size < LARGE:
        return np.zeros(size, np.uint8)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)
