"""The types of arrays, and of records: classes that only declare fields, for kernels and mypy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Words = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

# Looked up, because what is inside an `NDArray` differs between numpy's releases.
_ELEMENTS: dict[Any, Any] = {
    Floats: np.float64,
    Integers: np.int64,
    Words: np.uint64,
    Bytes: np.uint8,
    Flags: np.bool_,
    float: np.float64,
    int: np.int64,
    bool: np.bool_,
}


def dtype_of(kind: Any) -> np.dtype:
    """Return the element of an array or a number, or the record that a class describes.

    A class for an array of records names that record as its `element`.
    """
    if kind in _ELEMENTS:
        return np.dtype(_ELEMENTS[kind])
    fields = getattr(kind, "element", kind).__annotations__
    # np.record gives attribute access when the JIT is off. Padding would put stray bytes
    # of memory into pickles.
    return np.dtype((np.record, list(fields.items())))
