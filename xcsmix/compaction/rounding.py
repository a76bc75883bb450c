"""Numbers that are short to write."""

import math
from collections.abc import Iterator

_DATE_STEPS = (86_400.0, 3600.0, 60.0, 1.0)


def roundings(value: float, width: float, is_date: bool) -> Iterator[float]:
    """Yield ever longer numbers around `value`, from steps of about `width` down."""
    steps = [step for step in _DATE_STEPS if is_date]
    for step in steps:
        yield from _nearest_first(value, value // step * step, (value // step + 1) * step)
    coarsest = -math.ceil(math.log10(max(width, 1e-290)))
    for places in range(1 if is_date else coarsest, coarsest + 17):
        near = round(value, places) + 0.0
        other = round(near + math.copysign(10.0**-places, value - near), places) + 0.0
        yield from (near, other)
    yield value


def _nearest_first(value: float, *numbers: float) -> list[float]:
    return sorted(numbers, key=lambda number: abs(number - value))


def shortest_within(low: float, high: float, is_date: bool) -> float:
    """Return a short number from `low` up to, but not including, `high`."""
    near = roundings(low / 2 + high / 2, 10 * (high - low), is_date)
    return next((number for number in near if low <= number < high), low)
