"""Machine instructions that numba has no word for, each with its meaning in plain Python."""

from xcsmix.core.compiler.jit import ENABLED
from xcsmix.core.compiler.native.plain import (
    bytes_between,
    count_bits,
    highest_bit,
    lowest_bit,
    prefetch,
    root,
)
from xcsmix.core.compiler.release import IS_TESTED

if ENABLED and IS_TESTED:
    from xcsmix.core.compiler.native import instructions  # noqa: F401 (it teaches numba)
elif ENABLED:
    from xcsmix.core.compiler.native import portable  # noqa: F401

__all__ = ["bytes_between", "count_bits", "highest_bit", "lowest_bit", "prefetch", "root"]
