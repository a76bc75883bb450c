"""What the words of a loop over lanes mean, one place at a time."""

import math
from typing import Any

LANES = 4
LEAST_POWER = -700.0


def in_fours(count: int) -> range:
    """Go through the places below `count`."""
    return range(count)


def where(condition: bool, if_true: float, if_false: float) -> float:
    return if_true if condition else if_false


def once(i: int, value: float) -> float:
    """Return place i's part of a sum. Compiled, a lane that repeats the last place has none."""
    return value


def add_up(total: float) -> float:
    """Return a sum after its loop. Compiled, each lane has had a sum of its own."""
    return total


def side_by_side(scratch: Any, i: int) -> Any:
    """Return row i of a scratch array. Compiled, the four rows are interleaved, which is quicker.

    So nothing else may read them, and the array needs a multiple of four rows.
    """
    return scratch[i]


def quick_log(value: float) -> float:
    """Return the logarithm of a positive number: when compiled, to about 14 digits."""
    return math.log(value)


def quick_exp(power: float) -> float:
    """Return e to a power of 0 or less, but no lower than -700: when compiled, to 12 digits."""
    return math.exp(max(power, LEAST_POWER))
