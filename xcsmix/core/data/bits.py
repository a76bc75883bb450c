"""Sets of small integers, held as the bits of 64-bit words."""

import numpy as np

from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.native import count_bits, lowest_bit
from xcsmix.core.data.records import Integers, Words

AT_ONCE = 8  # the most places that `list_bits` writes past its end


@kernel
def bit(position: int) -> np.uint64:
    return np.uint64(1) << np.uint64(position & 63)


@kernel
def without_lowest(word: np.uint64) -> np.uint64:
    return word & (word - np.uint64(1)) if word else word


@kernel
def assign(words: Words, position: int, present: bool) -> None:
    mask = bit(position)
    words[position >> 6] = (words[position >> 6] & ~mask) | (mask if present else np.uint64(0))


@inlined_kernel
def list_bits(word: np.uint64, offset: int, places: Integers, count: int, at_once: int) -> int:
    """Append the positions of a word's bits to `count` places, and return the new count.

    Writing a few whether or not they are there costs less than the processor's wrong guesses.
    """
    place, count = count, count + count_bits(word)
    while True:
        for more in range(at_once):
            places[place + more], word = offset + lowest_bit(word), without_lowest(word)
        place += at_once
        if not word:
            return count
