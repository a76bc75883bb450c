"""Tries bundles and calls by address on an untested numba. No kernel compiles without them."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np

from xcsmix.core.compiler.bundle import Bundle, Entry
from xcsmix.core.compiler.release import TESTED

_FLOAT, _RECORD = np.dtype(float), np.dtype((np.record, [("level", float)]))


def passes(compile_function: Callable[..., Any], kernel: Callable[..., Any]) -> bool:
    """Return whether they work with these decorators, and warn if they do not."""
    try:
        _try(lambda function: compile_function(function, cache=False, _nrt=False), kernel)
    except Exception as error:  # There is no telling what a change in numba will raise.
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        warnings.warn(
            f"xcsmix cannot compile with numba {numba.__version__} ({reason}), so it runs as plain "
            f"Python, hundreds of times slower. It was tested with numba {TESTED}: upgrade xcsmix, "
            f"or run: pip install 'numba=={TESTED}.*'",
            RuntimeWarning,
            stacklevel=1,
        )
        return False
    return True


class _Inner(Bundle):
    pass


class _Outer(Bundle):
    pass


def _try(entry: Callable[..., Any], kernel: Callable[..., Any]) -> None:
    from xcsmix.core.compiler import bundle_lowering  # noqa: F401 (it teaches numba)
    from xcsmix.core.compiler.pointers import ask_pointer, call_pointer, pointer_to

    _Inner.lay_out({"table": Entry(_FLOAT, 2), "record": Entry(_RECORD, 0)})
    _Outer.lay_out({"total": Entry(_FLOAT, 0), "present": _Inner, "absent": _Inner})
    inner = _Inner({"table": np.arange(6.0).reshape(2, 3), "record": np.ones((), _RECORD)})
    outer: Any = _Outer({"total": 10.0, "present": inner, "absent": None})

    @entry
    def read(inner: Any, row: int) -> float:
        return inner.table[row, 2] + inner.record.level

    @entry
    def refuse(inner: Any, row: int) -> None:
        raise StopIteration

    @kernel
    def add(outer: Any, reader: int) -> None:
        if outer.present and not outer.absent:
            outer.total += ask_pointer(reader, (outer.present, 1))  # type: ignore[call-arg]

    @entry
    def run(outer: Any, reader: int, refuser: int) -> None:
        add(outer, reader)
        call_pointer(refuser, (outer.present, 1))  # type: ignore[call-arg]
        outer.total = 0.0

    kinds = numba.typeof(inner), numba.int64
    with suppress(StopIteration):
        run(outer, pointer_to(read, kinds, numba.float64), pointer_to(refuse, kinds, numba.void))
    if outer.total != 16.0:
        raise ArithmeticError("compiled code gave a wrong answer")
