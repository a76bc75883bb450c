"""The one place that chooses numba's options."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

from xcsmix.core.compiler.cache import DiskCache

Function = TypeVar("Function", bound=Callable[..., Any])

ENABLED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]

# `linking` overrides numba's private methods, which another release may use in another way.
_TESTED_NUMBAS = {(0, 68)}
_LINKS = ENABLED and numba.version_info.short in _TESTED_NUMBAS
if _LINKS:
    from xcsmix.core.compiler import linking


def _hold_compiler() -> None:
    global_compiler_lock.acquire()
    ffi.lib._lock.__enter__()


def _release_compiler() -> None:
    ffi.lib._lock.__exit__()
    global_compiler_lock.release()


# A fork waits for a compile in another thread, or the child would inherit its locks for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_hold_compiler, after_in_parent=_release_compiler, after_in_child=_release_compiler
    )


def compile_function(function: Function, *, cache: bool, **options: Any) -> Function:
    """Wrap `function` to be compiled at its first call."""
    options |= {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    if cache and ENABLED:
        compiled._cache = DiskCache(function)
    return linking.ignore_literals(compiled) if _LINKS else compiled


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk.

    Reference counting is off, here and in kernels, because it made a step many times slower.
    So compiled code cannot allocate: it works in the scratch arrays of the parts.
    """
    return compile_function(function, cache=True, _nrt=False, fastmath=False)


def cache_of(value: Any) -> DiskCache | None:
    """Return the cache of an entry point, and None for anything else."""
    cache = getattr(value, "_cache", None) if isinstance(value, Dispatcher) else None
    return cache if isinstance(cache, DiskCache) else None


def direct(function: Function, *arguments: Any) -> Function:
    """Return an entry point that skips numba's look at the arguments' types, a microsecond's work.

    It must only ever be given arguments of the same types as these.
    """
    dispatcher: Any = function
    return dispatcher.compile(tuple(map(numba.typeof, arguments))) if ENABLED else function


def kernel(function: Function) -> Function:
    """Compile a function that only compiled code may call, and whose loops stay scalar."""
    return _link_only(function, vectorises=False, fastmath=False, forceinline=False)


def inlined_kernel(function: Function) -> Function:
    """Compile a `kernel` that is always inlined, so that it sees its caller's constants."""
    return _link_only(function, vectorises=False, fastmath=False, forceinline=True)


def vector_kernel(function: Function) -> Function:
    """Compile a kernel that is always inlined, and whose loops may be unrolled or vectorised."""
    return _link_only(function, vectorises=True, fastmath=False, forceinline=True)


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose sums may be reordered, so that they vectorise.

    Rounding then depends on where it is inlined, so nothing on the prediction path is one.
    """
    flags = {"reassoc", "contract", "nsz"}
    return _link_only(function, vectorises=True, fastmath=flags, forceinline=False)


def _link_only(function: Function, *, vectorises: bool, **options: Any) -> Function:
    if _LINKS:
        options["pipeline_class"] = linking.VectorCompiler if vectorises else linking.ScalarCompiler
    return compile_function(function, cache=False, _nrt=False, no_cpython_wrapper=True, **options)
