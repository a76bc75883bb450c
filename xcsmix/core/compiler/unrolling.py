"""Copies of a kernel for small local models, whose loops LLVM can then unroll."""

from collections.abc import Callable
from typing import Any

from xcsmix.core.compiler.jit import inlined_kernel, kernel


def unrolled(function: Callable[..., None]) -> Callable[..., None]:
    """Compile a kernel whose first argument is the number of terms, once for each small number."""
    inlined = inlined_kernel(function)

    def dispatch(n_terms: int, *arguments: Any) -> None:
        if n_terms == 1:
            inlined(1, *arguments)
        elif n_terms == 2:
            inlined(2, *arguments)
        elif n_terms == 3:
            inlined(3, *arguments)
        elif n_terms == 4:
            inlined(4, *arguments)
        elif n_terms == 5:
            inlined(5, *arguments)
        elif n_terms == 6:
            inlined(6, *arguments)
        elif n_terms == 7:
            inlined(7, *arguments)
        elif n_terms == 8:
            inlined(8, *arguments)
        elif n_terms == 9:
            inlined(9, *arguments)
        elif n_terms == 10:
            inlined(10, *arguments)
        elif n_terms == 11:
            inlined(11, *arguments)
        else:
            inlined(n_terms, *arguments)

    dispatch.__qualname__ = f"{function.__qualname__}_by_terms"
    return kernel(dispatch)
