"""What each instruction means, and what runs when the compiler is off."""

import math
from typing import Any

import numpy as np


def lowest_bit(word: np.uint64) -> int:
    """Return the position of the lowest set bit of a word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1


def highest_bit(word: np.uint64) -> int:
    """Return the position of the highest set bit of a word that is not zero."""
    return int(word).bit_length() - 1


def count_bits(word: np.uint64) -> int:
    return int(word).bit_count()


def root(value: float) -> float:
    """Return a square root. Compiled, it is one instruction, where `math.sqrt` is a call."""
    return math.sqrt(value)


def prefetch(array: Any, row: int) -> None:
    """Ask the processor to start loading `array[row]`, which will be needed soon."""


def bytes_between(codes: Any, word: int, first: int, last: int) -> np.uint64:
    """Return a bit for each of the `word`-th 64 bytes: whether it is from `first` to `last`."""
    own = codes[64 * word : 64 * (word + 1)]
    return np.packbits((first <= own) & (own <= last), bitorder="little").view("<u8")[0]
