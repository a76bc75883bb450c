"""numba's own cache, which stands in for `cache` on an untested release."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

from xcsmix.core.compiler.sources import DIGEST


def compile_cached(function: Any, options: dict[str, Any]) -> Any:
    # numba names its files after the function, and would not see an edit to a callee.
    function.__qualname__ += f"_{DIGEST}"
    with suppress(RuntimeError):  # No folder can be written.
        return numba.njit(cache=True, **options)(function)
    return numba.njit(**options)(function)


class StockCache:
    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled

    @property
    def folder(self) -> Path | None:
        path = self._compiled.stats.cache_path
        return Path(path) if path else None
