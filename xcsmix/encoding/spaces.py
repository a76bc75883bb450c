"""Gymnasium's spaces as the core sees them: a row of features, and actions counted from 0."""

import math
import operator
from typing import Any

import numpy as np

from xcsmix._limits import MAX_FEATURES, MAX_MAGNITUDE, MAX_OUTPUTS
from xcsmix.core.data.records import Floats
from xcsmix.encoding.columns import Columns

MAX_SYMBOLS = 62  # a discrete entry with more values is spelled out in bits


class Actions:
    """The `count` whole numbers from `start`."""

    def __init__(self, count: int, start: int) -> None:
        if not 1 <= count <= MAX_OUTPUTS:
            raise ValueError(f"the agent takes 1 to {MAX_OUTPUTS} actions, not {count}")
        self.count, self.start = operator.index(count), operator.index(start)

    @classmethod
    def of(cls, space: Any) -> "Actions":
        from gymnasium import spaces  # slow to import, and only agents need it

        if not isinstance(space, spaces.Discrete):
            raise TypeError(
                f"the action space must be Discrete, not {space!r}; "
                "gymnasium.wrappers.DiscretizeAction makes a Box discrete"
            )
        return cls(int(space.n), int(space.start))

    def describe(self) -> dict[str, Any]:
        return {"count": self.count, "start": self.start}

    def index(self, action: Any) -> int:
        try:
            index = operator.index(action) - self.start
        except TypeError:
            raise TypeError(f"an action is a whole number, not {action!r}") from None
        if not 0 <= index < self.count:
            last = self.start + self.count - 1
            raise ValueError(f"the action must be from {self.start} to {last}, not {action}")
        return index


class Observations:
    """Arrays of one shape. A discrete entry i has `counts[i]` values from `starts[i]`."""

    def __init__(self, shape: Any, counts: Any = None, starts: Any = None) -> None:
        self.shape = tuple(map(operator.index, shape))
        entries = math.prod(self.shape)
        _check_width(entries)
        self.is_discrete = counts is not None
        self._counts = np.array(counts if self.is_discrete else 0, np.int64) + np.zeros(
            entries, int
        )
        self._starts = np.array(starts if self.is_discrete else 0, np.int64) + np.zeros(
            entries, int
        )
        if self._counts.max() + np.abs(self._starts).max() > 2**53:
            raise ValueError("the values of a discrete observation must be within ±2**53")
        # For each feature, the entry that it comes from, and which bit of that; -1 for all.
        layout = [
            (entry, bit)
            for entry, count in enumerate(self._counts.tolist())
            for bit in (range((count - 1).bit_length()) if count > MAX_SYMBOLS else [-1])
        ]
        _check_width(len(layout))
        self._entries, self._bits = np.array(layout).T
        self.symbol_count = np.where(self._bits < 0, self._counts[self._entries], 2)
        self._is_plain = not self._starts.any() and bool((self._bits < 0).all())

    @classmethod
    def of(cls, space: Any) -> "Observations":
        from gymnasium import spaces

        if isinstance(space, spaces.Box):
            return cls(space.shape)
        if isinstance(space, spaces.MultiBinary):
            return cls(space.shape, 2, 0)
        if isinstance(space, spaces.Discrete):
            return cls((), space.n, space.start)
        if isinstance(space, spaces.MultiDiscrete):
            return cls(space.shape, space.nvec.ravel(), space.start.ravel())
        raise TypeError(
            "the observation space must be MultiBinary, Discrete, MultiDiscrete or Box, not "
            f"{space!r}; gymnasium.wrappers.FlattenObservation converts a Tuple or a Dict"
        )

    def describe(self) -> dict[str, Any]:
        """Return the constructor's arguments, as JSON can hold them."""
        values = {"counts": self._counts.tolist(), "starts": self._starts.tolist()}
        return {"shape": list(self.shape), **(values if self.is_discrete else {})}

    def columns(self) -> Columns:
        """Name the features and their symbols, for printed rules."""
        if self._is_plain:
            return Columns.positional(len(self._entries))
        names: list[str] = []
        categories: list[tuple[Any, ...]] = []
        for entry, bit in zip(self._entries.tolist(), self._bits.tolist(), strict=True):
            values = range(self._starts[entry], self._starts[entry] + self._counts[entry])
            names.append(f"x{entry}" if bit < 0 else f"x{entry}.bit{bit}")
            categories.append(tuple(values) if bit < 0 else ())
        return Columns(tuple(names), tuple(not known for known in categories), tuple(categories))

    def write(self, observation: Any, features: Floats, name: str) -> None:
        """Copy an observation's features. The kernels check plain values; see `check`."""
        values = self._as_array(observation, name)
        if self._is_plain:
            features[...] = values if values.ndim < 2 else values.ravel()
            return
        self.check(observation, name)
        codes = (values.ravel().astype(np.int64) - self._starts)[self._entries]
        features[:] = np.where(self._bits < 0, codes, codes >> self._bits & 1)

    def check(self, observation: Any, name: str) -> None:
        """Raise an error that names the first entry that is not allowed, if there is one."""
        values = self._as_array(observation, name).ravel().astype(np.float64)
        ends = self._starts + self._counts
        if self.is_discrete:
            is_bad = ~((self._starts <= values) & (values < ends) & (values == np.floor(values)))
        else:
            is_bad = np.abs(values) > MAX_MAGNITUDE
        if is_bad.any():
            i = int(is_bad.argmax())
            whole = f"a whole number from {self._starts[i]} to {ends[i] - 1}"
            allowed = whole if self.is_discrete else f"within ±{MAX_MAGNITUDE:g}"
            raise ValueError(f"entry {i} of {name} must be {allowed}, not {values[i]:g}")

    def _as_array(self, observation: Any, name: str) -> np.ndarray:
        try:
            values = np.asarray(observation)
        except ValueError:
            raise TypeError(
                f"{name} must be one array of numbers; note that env.reset() returns "
                "(observation, info)"
            ) from None
        if values.dtype.kind not in "biuf":
            raise TypeError(f"{name} must hold numbers, not {observation!r}")
        if values.shape != self.shape:
            raise ValueError(f"{name} has the shape {values.shape}; the space's is {self.shape}")
        return values


def _check_width(features: int) -> None:
    if not 1 <= features <= MAX_FEATURES:
        raise ValueError(f"an observation must have 1 to {MAX_FEATURES} features, not {features}")
