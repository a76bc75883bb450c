"""Checks on single values, with errors that say what is allowed."""

import math
import numbers
from typing import Any, NamedTuple

import numpy as np


class Range(NamedTuple):
    kind: type
    low: float
    high: float = math.inf
    excludes_low: bool = False


def check(name: str, value: Any, allowed: Range | tuple[Any, ...]) -> Any:
    """Return `value` as a plain Python value, or raise an error that says what is allowed."""
    if not isinstance(allowed, Range):
        if isinstance(value, str | bool | np.bool_) and value in allowed:
            return allowed[allowed.index(value)]
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    kind = "a whole number" if allowed.kind is int else "a number"
    limits = f"{'above' if allowed.excludes_low else 'at least'} {allowed.low:g}"
    if allowed.high < math.inf:
        limits += f" and at most {allowed.high:g}"
    message = f"{name} must be {kind} {limits}, not {value!r}"
    wanted = numbers.Integral if allowed.kind is int else numbers.Real
    if isinstance(value, bool) or not isinstance(value, wanted):
        raise TypeError(message)
    number: Any = value
    if not allowed.low <= number <= allowed.high or (allowed.excludes_low and value == allowed.low):
        raise ValueError(message)
    return allowed.kind(value)


def check_seed(seed: Any) -> int | None:
    return None if seed is None else check("seed", seed, Range(int, 0))


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_within(what: str, values: Any, low: float, high: float) -> None:
    values = np.asarray(values)
    require(bool(((low <= values) & (values <= high)).all()), f"{what} is out of range")
