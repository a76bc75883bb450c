"""The one place that chooses numba's options."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

from xcsmix.core.compiler.linking import ScalarCompiler, VectorCompiler, ignore_literals

Function = TypeVar("Function", bound=Callable[..., Any])

ENABLED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]


def _digest_of_sources() -> str:
    digest = hashlib.sha256()
    core = Path(__file__).parent.parent
    for path in [*sorted(core.rglob("*.py")), core.parent / "_limits.py"]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _digest_of_sources()


def compile_function(function: Function, *, cache: bool, **options: Any) -> Function:
    """Wrap `function` to be compiled at its first call."""
    options |= {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    if cache and ENABLED:
        # numba's cache notices edits to the function's own file, but not to its callees.
        # The qualified name is part of the cache key, so let it carry all the core's sources.
        name = function.__qualname__
        function.__qualname__ = f"{name}_{_DIGEST}"
        try:
            compiled.enable_caching()
        except RuntimeError:
            pass  # No folder is writable, so compile in every process.
        finally:
            function.__qualname__ = name
    return ignore_literals(compiled) if ENABLED else compiled


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk.

    Reference counting is off, here and in kernels, because it made a step many times slower.
    So compiled code cannot allocate: it works in the arrays of the `State`.
    """
    return compile_function(function, cache=True, _nrt=False, fastmath=False)


def direct(function: Function, *arguments: Any) -> Function:
    """Return an entry point that skips numba's look at the arguments' types, a microsecond's work.

    It must only ever be given arguments of the same types as these.
    """
    dispatcher: Any = function
    return dispatcher.compile(tuple(map(numba.typeof, arguments))) if ENABLED else function


def kernel(function: Function) -> Function:
    """Compile a function that only compiled code may call, and whose loops stay scalar."""
    return _link_only(function, pipeline_class=ScalarCompiler, fastmath=False, forceinline=False)


def inlined_kernel(function: Function) -> Function:
    """Compile a `kernel` that is always inlined, so that it sees its caller's constants."""
    return _link_only(function, pipeline_class=ScalarCompiler, fastmath=False, forceinline=True)


def vector_kernel(function: Function) -> Function:
    """Compile a kernel that is always inlined, and whose loops may be unrolled or vectorised."""
    return _link_only(function, pipeline_class=VectorCompiler, fastmath=False, forceinline=True)


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose sums may be reordered, so that they vectorise.

    Rounding then depends on where it is inlined, so nothing on the prediction path is one.
    """
    flags = {"reassoc", "contract", "nsz"}
    return _link_only(function, pipeline_class=VectorCompiler, fastmath=flags, forceinline=False)


def _link_only(function: Function, **options: Any) -> Function:
    return compile_function(function, cache=False, _nrt=False, no_cpython_wrapper=True, **options)
