"""The same results from ordinary arithmetic, which any numba compiles."""

import numpy as np
from numba.extending import overload, register_jitable

from xcsmix.core.compiler.native.plain import (
    bytes_between,
    count_bits,
    highest_bit,
    lowest_bit,
    prefetch,
    root,
)

_ONE = np.uint64(1)
_LOW_BITS, _LOW_PAIRS, _LOW_NIBBLES, _BYTE_ONES = (
    np.uint64(0x0101010101010101 * byte) for byte in (0x55, 0x33, 0x0F, 0x01)
)

register_jitable(root)
register_jitable(prefetch)


@overload(count_bits)
def _count_bits(word):  # type: ignore[no-untyped-def]
    def count(word):  # type: ignore[no-untyped-def]
        """Count in each pair of bits, then each nibble, then each byte, and add the bytes up."""
        pairs = word - ((word >> _ONE) & _LOW_BITS)
        nibbles = (pairs & _LOW_PAIRS) + ((pairs >> np.uint64(2)) & _LOW_PAIRS)
        in_bytes = (nibbles + (nibbles >> np.uint64(4))) & _LOW_NIBBLES
        return np.int64((in_bytes * _BYTE_ONES) >> np.uint64(56))

    return count


@overload(lowest_bit)
def _lowest_bit(word):  # type: ignore[no-untyped-def]
    return lambda word: count_bits(~word & (word - _ONE))


@overload(highest_bit)
def _highest_bit(word):  # type: ignore[no-untyped-def]
    def find(word):  # type: ignore[no-untyped-def]
        for shift in (1, 2, 4, 8, 16, 32):
            word |= word >> np.uint64(shift)
        return count_bits(word) - 1

    return find


@overload(bytes_between)
def _bytes_between(codes, word, first, last):  # type: ignore[no-untyped-def]
    def compare(codes, word, first, last):  # type: ignore[no-untyped-def]
        found = np.uint64(0)
        for place in range(64):
            found |= np.uint64(first <= codes[64 * word + place] <= last) << np.uint64(place)
        return found

    return compare
